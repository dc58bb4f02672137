"""A Gymnasium environment as flat arrays of doubles."""

import dataclasses
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import Env, spaces
from numpy.typing import NDArray

from ._fields import Keys, field_name, put

FLATTEN = "gymnasium.wrappers.FlattenObservation"
MAX_NESTING = 16


class Refusal(Exception):
    """A reason that needs no trace."""


@dataclasses.dataclass(slots=True)
class Part:
    keys: Keys
    size: int
    one_hot: bool = False


def is_image(space: spaces.Box) -> bool:
    side = 8 if space.dtype == np.uint8 else 32
    return sum(length >= side for length in space.shape) >= 2


def find_parts(space: object, keys: Keys = ()) -> Iterator[Part]:
    what = f"its observation '{field_name(keys)}'" if keys else "its observation"
    if len(keys) > MAX_NESTING:
        raise Refusal(f"its observations are nested more than {MAX_NESTING} deep")
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, inner in space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces):
            yield from find_parts(inner, (*keys, key))
    elif isinstance(space, spaces.Box) and is_image(space):
        raise Refusal(
            f"{what} is an image, of shape {space.shape}, and fac learns from states only. "
            f"If it is not one, use {FLATTEN}."
        )
    elif isinstance(space, spaces.Box | spaces.MultiBinary):
        if size := math.prod(space.shape):
            yield Part(keys, size)
    elif isinstance(space, spaces.Discrete) and space.start == 0:
        yield Part(keys, int(space.n), one_hot=bool(space.n > 1))
    else:
        raise Refusal(f"{what} is {space}, which fac cannot read; {FLATTEN} may make a Box of it")


def check_actions(space: object) -> spaces.Box:
    discrete = spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary
    if isinstance(space, discrete) or (isinstance(space, spaces.Box) and np.dtype(space.dtype).kind != "f"):
        raise Refusal(f"its actions are discrete, {space}, and fac needs continuous ones")
    if not isinstance(space, spaces.Box):
        raise Refusal(
            f"its actions are {space}, and fac needs one Box of Gymnasium's; "
            "gymnasium.wrappers.TransformAction can make one"
        )
    return space


class Adapter:
    """The caller fills `action` before a step, and finds `observation` filled after it."""

    def __init__(self, env: Env[Any, Any]) -> None:
        if hasattr(env, "single_action_space"):
            raise Refusal("it is a vector of environments; give fac one, and it makes as many as it needs")
        if not all(hasattr(env, name) for name in ("action_space", "observation_space", "reset", "step")):
            raise Refusal(f"it made a {type(env).__name__}, which is not a Gymnasium environment")
        self.env = env
        self.actions = check_actions(env.action_space)
        self.parts = list(find_parts(env.observation_space))
        self.action: NDArray[np.float64] = np.zeros(self.actions.shape)
        self.observation: NDArray[np.float64] = np.zeros(sum(part.size for part in self.parts))
        self._dtype = np.dtype(self.actions.dtype)
        places = np.split(self.observation, np.cumsum([part.size for part in self.parts[:-1]], dtype=int))
        self._places = [
            (part.keys, place, field_name(part.keys), part.one_hot)
            for part, place in zip(self.parts, places, strict=False)
        ]

    def control_period(self) -> float:
        """Gymnasium has no word for it, but these are customary."""
        period = getattr(getattr(self.env, "unwrapped", self.env), "dt", None)
        if isinstance(period, float | int | np.floating) and 0 < period < math.inf:
            return float(period)
        rate = getattr(self.env, "metadata", {}).get("render_fps")
        return 1 / rate if isinstance(rate, float | int) and 0 < rate < math.inf else 1.0

    def _take(self, observation: object) -> None:
        for keys, place, name, one_hot in self._places:
            value: Any = observation
            for key in keys:
                value = value[key]
            put(place, name, value, one_hot)

    def reset(self, seed: int) -> None:
        # Many environments hand the seed to a generator that takes 32 bits.
        result = self.env.reset(seed=seed & 0xFFFFFFFF)
        if not isinstance(result, tuple) or len(result) != 2:
            raise TypeError("reset must return (observation, info)")
        self._take(result[0])

    def step(self) -> tuple[float, bool, bool]:
        """The reward, terminated and truncated."""
        # The environment gets a copy, which it may keep or change.
        observation, reward, terminated, truncated, _ = self.env.step(self.action.astype(self._dtype))
        self._take(observation)
        return (
            float(reward.item() if isinstance(reward, np.ndarray) else reward),
            bool(terminated),
            bool(truncated),
        )

    def close(self) -> None:
        if hasattr(self.env, "close"):
            self.env.close()
