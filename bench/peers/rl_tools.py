"""rl-tools' SAC, on the course. It compiles its trainer first, which is left off the clock."""

import hashlib
import os
import tempfile
from pathlib import Path

import numpy as np
from gymnasium.wrappers import TimeLimit

from bench.peers.course import Array, Course, Environment

OPENBLAS = Path(".deps/lib/libscipy_openblas.so").absolute()


def main() -> None:
    course = Course()
    seeds = iter(range(1000 * course.seed, 1000 * (course.seed + 1)))

    def seeded() -> Environment:
        environment = TimeLimit(course.environment(), course.episode_steps)
        environment.reset(seed=next(seeds))
        return environment

    # It links whichever library is called blas, which may be the slow reference one. So it gets fac's.
    folder = Path(tempfile.gettempdir(), "rltools")
    folder.mkdir(exist_ok=True)
    (folder / "libblas.so").unlink(missing_ok=True)
    (folder / "libblas.so").symlink_to(OPENBLAS)
    os.environ |= {
        "RL_TOOLS_COMPILER": f"g++ -L{folder} -Wl,-rpath,{OPENBLAS.parent} -Dcblas_sgemm=scipy_cblas_sgemm",
        "OPENBLAS_NUM_THREADS": "1",
    }
    from rltools import SAC

    with course.off_the_clock():
        trainer = SAC(
            seeded,
            interface_name=hashlib.sha256(repr((course.task, course.settings)).encode()).hexdigest()[:16],
            enable_evaluation=False,
            force_blas=True,
            STEP_LIMIT=10**8,
            REPLAY_BUFFER_CAP=10**6,
            **course.settings,
        )
    state = trainer.State(course.seed)

    def policy(seen: Array) -> Array:
        return np.array([state.action(row) for row in seen])

    steps = 0
    while course.goes_on(steps, policy):
        state.step()
        steps += 1


if __name__ == "__main__":
    main()
