"""Times each built-in task beside EnvPool's, on one thread, with uniform random actions and whole episodes.

    make bench-tasks [ARGS='--tasks cheetah-run dog-run']

Both are timed by the CPU time that they use. fac's figure is that of `fac check`, which also looks at every
number. EnvPool's is the best that one thread could do: only its worker is counted, not the Python that feeds
it, and a batch is large enough to hide the waking of the worker.
"""

import json
import math
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import envpool  # type: ignore[import-not-found]
import numpy as np

from bench.support import parser_for

FAC = "build/fac"
EPISODE_FRAMES = 1000
BATCH_SECONDS = 0.0005


def fac(*words: str) -> Any:  # noqa: ANN401
    return json.loads(subprocess.run([FAC, *words, "--json"], capture_output=True, text=True).stdout)


def time_fac(task: str, *options: str) -> float:
    return float(fac("check", task, *options)["frames_per_cpu_second"])


def small_assets(folder: Path) -> str:
    """EnvPool's models with tiny textures. It would take 40 ms to draw them for each environment."""
    models = Path("mujoco/assets_dmc")
    shutil.copytree(Path(envpool.make_spec("CheetahRun-v1").config.base_path) / models, folder / models)
    for path in (folder / models).rglob("*.xml"):
        path.write_text(re.sub(r'width="\d+"\s+height="\d+"', 'width="2" height="2"', path.read_text()))
    return str(folder)


def worker_seconds() -> float:
    return time.process_time() - time.thread_time()


def time_envpool(task: str, episodes: int, assets: str) -> float:
    name = "".join(word.capitalize() for word in re.split("[-_]", task)) + "-v1"
    pool = envpool.make_dm(name, num_envs=episodes, num_threads=1, base_path=assets)
    spec = pool.action_spec()
    actions = np.random.default_rng(0).uniform(
        spec.minimum, spec.maximum, (EPISODE_FRAMES, episodes, *spec.shape)
    )
    start = worker_seconds()
    pool.reset()
    for action in actions:
        step = pool.step(action)
    seconds = worker_seconds() - start
    assert step.last().all()
    return episodes * EPISODE_FRAMES / seconds


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--tasks", nargs="+", default=[task["name"] for task in fac("tasks")])
    args = parser.parse_args()
    print("| task | fac, frames a second | EnvPool | ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        assets = small_assets(Path(folder))
        for task in args.tasks:
            episodes = min(math.ceil(time_fac(task, "--longest", "200") * BATCH_SECONDS), 256)
            ours = time_fac(task, "--episodes", str(episodes))
            theirs = time_envpool(task, episodes, assets)
            print(f"| {task} | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    main()
