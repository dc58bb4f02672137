"""fac's tasks as Gymnasium environments."""

import json
import os
import re
import weakref
from ctypes import byref
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import ArrayLike, NDArray

from . import _plugin
from ._binding import Error, library, option_text

Observation = NDArray[np.float64]
SEEDS = 2**32


class Task(gymnasium.Env[Observation, ArrayLike]):
    """An observation is one vector of what a policy may see. `info` has the step's metrics, and under
    "critic_observation" whatever is for critics only."""

    def __init__(self, task: str, options: dict[str, object], render_mode: None = None) -> None:
        if render_mode is not None:
            raise ValueError("fac's tasks have no render modes")
        self._made_from = task, options
        given = [
            _plugin.Option(key.encode(), os.fsencode(option_text(task, value)))
            for key, value in options.items()
        ]
        self._error = Error()
        self._handle = library.binding_task_new(
            os.fsencode(task), (_plugin.Option * len(given))(*given), len(given), byref(self._error)
        )
        if not self._handle:
            raise self._error.exception()
        self._free = weakref.finalize(self, library.binding_task_free, self._handle)
        self.description: dict[str, Any] = json.loads(library.binding_task_about(self._handle))
        self.dt: float = self.description["control_period"]

        fields, actions = self.description["observations"], self.description["actions"]
        self._size = sum(field["size"] for field in fields if not field["critic_only"])
        self._observation = np.zeros(sum(field["size"] for field in fields))
        self._metrics = np.zeros(len(self.description["metrics"]))
        self._action = np.zeros(len(actions))
        self._frame = _plugin.Frame(self._observation.ctypes.data, self._metrics.ctypes.data)
        self._step_arguments = self._handle, self._action.ctypes.data, byref(self._frame), byref(self._error)
        self._in_episode = False

        low, high = (np.array([a["centre"] + s * a["scale"] for a in actions], np.float32) for s in (-1, 1))
        self.action_space = gymnasium.spaces.Box(low, high)
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (self._size,), np.float64)
        self.spec = EnvSpec(
            "fac/" + re.sub(r"[^\w-]", "_", os.path.basename(task)),
            entry_point="fac:Task",
            kwargs={"task": task, "options": options},
            nondeterministic=not self.description["repeatable"],
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is a new environment, which needs a reset."""
        return Task, self._made_from

    def _observe(self, info: dict[str, Any]) -> Observation:
        if self._observation.size > self._size:
            info["critic_observation"] = self._observation[self._size :].copy()
        return self._observation[: self._size].copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Seed S gives the episode of `fac rollout --seed S`. The options are "evaluation" and "frames"."""
        if not self._free.alive:
            raise gymnasium.error.ClosedEnvironmentError("the environment is closed")
        super().reset(seed=seed)
        options = options or {}
        reset = _plugin.Reset(
            int(self.np_random.integers(SEEDS)) if seed is None else seed,
            options.get("frames", 0),
            options.get("evaluation", False),
        )
        self._in_episode = library.binding_task_reset(
            self._handle, byref(reset), self._frame.observation, byref(self._error)
        )
        if not self._in_episode:
            raise self._error.exception()
        info: dict[str, Any] = {}
        return self._observe(info), info

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._in_episode:
            raise gymnasium.error.ResetNeeded("no episode is under way: call reset")
        array = np.asarray(action)
        if array.size != self._action.size:
            raise ValueError(f"the action has {array.size} values, and should have {self._action.size}")
        self._action[:] = array.ravel()
        if not library.binding_task_step(*self._step_arguments):
            self._in_episode = False
            raise self._error.exception()
        frame = self._frame
        self._in_episode = not (frame.terminated or frame.truncated)
        info = dict(zip(self.description["metrics"], self._metrics.tolist(), strict=True))
        return self._observe(info), frame.reward, frame.terminated, frame.truncated, info

    def close(self) -> None:
        self._in_episode = False
        self._free()


def make(task: str | os.PathLike[str], /, render_mode: None = None, **options: object) -> Task:
    """Any task that the command line takes, with its task.KEY=VALUE options, as a Gymnasium environment."""
    return Task(os.fsdecode(task), options, render_mode)
