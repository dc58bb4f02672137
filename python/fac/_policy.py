"""Trained policies."""

import json
import os
import weakref
from collections.abc import Iterator, Mapping
from ctypes import byref
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._binding import Error, library
from ._fields import Keys, action_shape, field_name, put


class Policy:
    """Call it with an observation, for the noise-free action in the task's own units.

    The observation is the environment's own (an array, or nested dictionaries and tuples), or all of it as
    one vector. A matrix of such vectors gives an action for each row. Hold each for `action_repeat` frames.
    """

    def __init__(self, path: str | os.PathLike[str], member: int | None, dtype: DTypeLike) -> None:
        error = Error()
        self._handle = library.binding_policy_new(os.fsencode(path), byref(error))
        if not self._handle:
            raise error.exception()
        weakref.finalize(self, library.binding_policy_free, self._handle).atexit = False
        about = json.loads(library.binding_policy_about(self._handle))
        self.path: str = os.path.abspath(path)
        self.task: str = about["task"]
        self.frames: int = about["frames"]
        self.action_repeat: int = about["action_repeat"]
        self.description: dict[str, Any] = about["description"]
        self.members: int = about["members"]
        self._member: int = about["best_member"] if member is None else member
        if not 0 <= self._member < self.members:
            raise ValueError(f"member must be from 0 to {self.members - 1}, not {member}")

        self._places: dict[str, slice] = {}
        self._size = 0
        for field in self.description["observations"]:
            if not field["critic_only"]:
                self._places[field["name"]] = slice(self._size, self._size + field["size"])
                self._size += field["size"]

        actions = self.description["actions"]
        self._shape = action_shape([action["name"] for action in actions])
        self._centre, self._scale = (np.array([a[key] for a in actions]) for key in ("centre", "scale"))
        # Rounding to `dtype` must not take an action out of its range.
        low, high = self._centre - self._scale, self._centre + self._scale
        inside_low, inside_high = low.astype(dtype), high.astype(dtype)
        self._low = np.where(inside_low < low, np.nextafter(inside_low, inside_high), inside_low)
        self._high = np.where(inside_high > high, np.nextafter(inside_high, inside_low), inside_high)

    @property
    def member(self) -> int:
        return self._member

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy reads the file again."""
        return Policy, (self.path, self.member, self._low.dtype), {"frames": self.frames}

    def __setstate__(self, state: dict[str, int]) -> None:
        if state["frames"] != self.frames:
            raise ValueError(f"{self.path} has changed since this policy was loaded from it")

    def __repr__(self) -> str:
        return f"<fac.Policy for {self.task}: member {self.member}, after {self.frames} frames>"

    def _parts(self, value: object, keys: Keys = ()) -> Iterator[tuple[str, object]]:
        if keys and field_name(keys) in self._places:
            yield field_name(keys), value
        elif isinstance(value, Mapping | tuple):
            for key, inner in value.items() if isinstance(value, Mapping) else enumerate(value):
                yield from self._parts(inner, (*keys, key))

    def _flatten(self, observation: object) -> NDArray[np.float32]:
        parts = dict(self._parts(observation))
        if not parts and not isinstance(observation, Mapping):
            array = np.asarray(observation)
            if array.ndim == 2 and array.shape[1] == self._size:
                return np.ascontiguousarray(array, np.float32)
            if len(self._places) > 1 and array.size != self._size:
                raise ValueError(f"the observation has {array.size} values, and should have {self._size}")
            if array.size == self._size:
                return np.ascontiguousarray(array, np.float32).ravel()
            parts = dict.fromkeys(self._places, array)
        flat = np.empty(self._size, np.float32)
        for name, place in self._places.items():
            if name not in parts:
                raise ValueError(f"the observation lacks '{name}'")
            value, out = np.asarray(parts[name]), flat[place]
            put(out, name, value, one_hot=value.size == 1 and value.dtype.kind in "iub" and out.size > 1)
        return flat

    def __call__(self, observation: object) -> NDArray[np.floating[Any]]:
        flat = self._flatten(observation)
        if not np.isfinite(flat).all():
            raise ValueError("the observation is not finite")
        rows = flat.shape[:-1]
        raw = np.empty((*rows, self._centre.size), np.float32)
        library.binding_policy_act(
            self._handle, self._member, flat.size // self._size, flat.ctypes.data, raw.ctypes.data
        )
        action: NDArray[np.floating[Any]] = (self._centre + self._scale * raw).astype(self._low.dtype)
        np.minimum(np.maximum(action, self._low), self._high, out=action)
        return action.reshape(rows + self._shape)


def load(path: str | os.PathLike[str], member: int | None = None, dtype: DTypeLike = np.float32) -> Policy:
    """The policy of a run's folder or a policy file. Loading runs no code of the file's choosing.

    `member` is by default the best in the run's last evaluation. `dtype` is that of the actions.
    """
    return Policy(path, member, dtype)
