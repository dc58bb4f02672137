"""The parts of an observation or an action, their names in a task's description, and options' values."""

import json
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

Keys = tuple[Any, ...]
PYTHON_WORDS = {"True": True, "False": False, "None": None}


def read_value(text: str) -> object:
    """Of task.KEY=VALUE: JSON if it can be, and otherwise text."""
    try:
        return json.loads(text)
    except ValueError:
        return PYTHON_WORDS.get(text, text)


def field_name(keys: Keys) -> str:
    """Of the part that these keys lead to, in nested dictionaries and tuples."""
    return "/".join(map(str, keys)) or "observation"


def put(out: NDArray[Any], name: str, value: object, one_hot: bool) -> None:
    """Copies a part into its place in the flat observation."""
    array = np.asarray(value)
    if one_hot:
        if not 0 <= array.item() < out.size:
            raise ValueError(f"the observation '{name}' is {value}, and must be from 0 to {out.size - 1}")
        out[:] = 0
        out[int(array.item())] = 1  # a bool would be a mask
    elif array.size == out.size:
        out[:] = array.ravel()
    else:
        raise ValueError(f"the observation '{name}' has {array.size} values, and should have {out.size}")


def action_names(shape: tuple[int, ...]) -> list[str]:
    return [f"action[{','.join(map(str, index))}]" for index in np.ndindex(shape)]


def action_shape(names: list[str]) -> tuple[int, ...]:
    """The shape that gave these names. The actions of other tasks are a vector."""
    shape = tuple(int(index) + 1 for index in re.findall(r"\d+", names[-1]))
    return shape if np.prod(shape) == len(names) and action_names(shape) == names else (len(names),)
