"""What every peer runs on: the environments, the clock and the evaluations."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, SupportsFloat

import fac
import gymnasium
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
Environment = gymnasium.Env[Any, Any]
EPISODES = 10


class Held(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Takes actions in [-1, 1], and holds each for some frames."""

    def __init__(self, environment: Environment, frames: int) -> None:
        super().__init__(environment)
        space = environment.action_space
        assert isinstance(space, gymnasium.spaces.Box)
        self.frames = frames
        self.centre, self.scale = (space.high + space.low) / 2, (space.high - space.low) / 2
        self.action_space = gymnasium.spaces.Box(-1, 1, space.shape)

    def step(self, action: Array) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        action, total = self.centre + self.scale * action, 0.0
        for _ in range(self.frames):
            observation, reward, terminated, truncated, _ = self.env.step(action)
            total += float(reward)
            if terminated or truncated:
                break
        return observation, total, terminated, truncated, {}


class Course:
    """The heat that bench.race describes on the command line."""

    def __init__(self) -> None:
        heat = json.loads(sys.argv[1])
        self.task: str = heat["task"]
        self.seed: int = heat["seed"]
        self.settings: dict[str, Any] = heat["settings"]
        self.repeat, self.episode_steps = (1, 200) if self.task.startswith("gym:") else (2, 500)
        self.mark, self.every, self.limit = heat["mark"], heat["every"], heat["limit"]
        self.start = heat["launched"]
        self.curve: list[tuple[int, float, float]] = []
        with self.off_the_clock():
            self.judges = [self.environment() for _ in range(EPISODES)]

    def environment(self) -> Environment:
        """The MuJoCo tasks are fac's, which are faster than dm_control's."""
        name = self.task.removeprefix("gym:")
        return Held(fac.make(name) if name == self.task else gymnasium.make(name), self.repeat)

    @contextmanager
    def off_the_clock(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        self.start += time.monotonic() - began

    def evaluate(self, policy: Callable[[Array], Array]) -> float:
        first = 1000 * (1000 * self.seed + len(self.curve))
        seen = [judge.reset(seed=first + i)[0] for i, judge in enumerate(self.judges)]
        total = 0.0
        for _ in range(self.episode_steps):
            actions = policy(np.array(seen, np.float32))
            steps = [judge.step(action) for judge, action in zip(self.judges, actions, strict=True)]
            seen = [step[0] for step in steps]
            total += sum(float(step[1]) for step in steps)
        return total / EPISODES

    def goes_on(self, steps: int, policy: Callable[[Array], Array]) -> bool:
        """Call it after every step. At the mark or the time limit, it prints the curve and says no."""
        frames, seconds = steps * self.repeat, time.monotonic() - self.start
        late = seconds > self.limit
        if frames < (len(self.curve) + 1) * self.every and not late:
            return True
        with self.off_the_clock():
            self.curve.append((frames, round(seconds, 2), round(self.evaluate(policy), 1)))
        if self.curve[-1][2] < self.mark and not late:
            return True
        print("\n" + json.dumps(self.curve), flush=True)
        return False
