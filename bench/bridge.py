"""Times what the bridge adds to a step of an environment in Python.

    python -m bench.bridge

Each environment does nothing, and is shaped like a real one. Its clock runs over whole episodes of
`fac eval`, so the figure includes the actor's checks and a tiny policy. The environment's own time, in a bare
loop, is taken off.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict

STEPS = 5000
EPISODES = 15
SHAPES = {"Small": ([17], 6), "Large": ([348], 17), "Parts": ([25, 3, 3], 4)}
TINY = "--actors=1 threads=1 envs=1 actor_hidden=2 frames=1 warmup_frames=1 round_iterations=1".split()


class Idle(gymnasium.Env[Any, Any]):
    """At the end of an episode it prints the CPU time of a step, in microseconds."""

    def __init__(self, sizes: list[int], actions: int) -> None:
        boxes = [Box(-1, 1, (size,), np.float64) for size in sizes]
        self.observation_space = Dict({str(i): box for i, box in enumerate(boxes)}) if boxes[1:] else boxes[0]
        self.action_space = Box(-1, 1, (actions,), np.float32)
        self.observation = self.observation_space.sample()
        self.steps, self.began, self.microseconds = 0, 0.0, 0.0

    def reset(self, *, seed: int | None = None, options: object = None) -> tuple[object, dict[str, Any]]:
        self.steps, self.began = 0, time.thread_time()
        return self.observation, {}

    def step(self, action: object) -> tuple[object, float, bool, bool, dict[str, Any]]:
        self.steps += 1
        if self.steps == STEPS:
            self.microseconds = (time.thread_time() - self.began) * 1e6 / STEPS
            if "fac" in sys.modules:
                print(f"step {self.microseconds}")
        return self.observation, 0.0, False, self.steps == STEPS, {}


def register() -> None:
    for name, (sizes, actions) in SHAPES.items():
        arguments = {"sizes": sizes, "actions": actions}
        gymnasium.register(
            name, f"{__name__}:Idle", kwargs=arguments, order_enforce=False, disable_env_checker=True
        )


def own_time(name: str) -> float:
    env = Idle(*SHAPES[name])
    times = []
    for _ in range(EPISODES):
        env.reset()
        for _ in range(STEPS):
            env.step(None)
        times.append(env.microseconds)
    return statistics.median(times)


def bridged_time(fac: Path, name: str) -> float:
    task = f"gym:{__file__}:{name}"
    environment = os.environ | {"FAC_PYTHON": sys.executable}
    with tempfile.TemporaryDirectory() as run:
        for words in (
            ["train", task, "--out", run, *TINY],
            ["eval", run, "--task", task, f"--episodes={EPISODES}"],
        ):
            log = subprocess.run(
                [fac, *words], env=environment, capture_output=True, text=True, check=True
            ).stderr
    return statistics.median(map(float, re.findall(r"^step (.*)", log, re.MULTILINE)))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--fac", type=Path, default=Path("build/fac"))
    args = parser.parse_args()
    print("| observations | actions | added to a step |\n|---|---|---|")
    for name, (sizes, actions) in SHAPES.items():
        added = bridged_time(args.fac, name) - own_time(name)
        print(f"| {' + '.join(map(str, sizes))} | {actions} | {added:.1f} µs |", flush=True)


if __name__ == "__main__":
    main()
else:
    register()
