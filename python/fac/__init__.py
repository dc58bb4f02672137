"""fac trains policies for continuous control.

policy = fac.train(lambda: gymnasium.make("Pendulum-v1"), frames=30_000)
policy = fac.load("runs/pendulum")
env = fac.make("cheetah-run")
"""

import importlib
from typing import TYPE_CHECKING

from ._installation import include_folder

if TYPE_CHECKING:
    from ._policy import Policy, load
    from ._task import Task, make
    from ._train import train

__all__ = ["Policy", "Task", "include_folder", "load", "make", "train"]

# Each is imported when first used, so that the command `fac` starts without NumPy.
_HOMES = {"Policy": "_policy", "load": "_policy", "Task": "_task", "make": "_task", "train": "_train"}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return importlib.import_module("._binding", __name__).version()
    if name in _HOMES:
        return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
    raise AttributeError(f"module 'fac' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
