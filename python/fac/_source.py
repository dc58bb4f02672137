"""From a task's name to the function that makes its environment."""

import functools
import importlib
import os
import pickle
import sys
from collections.abc import Callable
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import gymnasium

from ._adapter import Refusal

Maker = Callable[..., gymnasium.Env[Any, Any]]

FORMAT = b"fac environment 1\n"


def pack(make_env: Maker) -> bytes:
    """What a script or a notebook defines goes by value. What it imports goes by name, with the path."""
    folders = [os.path.abspath(folder) for folder in sys.path]
    # A script may register the environment that its function makes.
    registered = {}
    for name, spec in gymnasium.registry.items():
        if not str(spec.entry_point).startswith("gymnasium."):
            try:
                registered[name] = cloudpickle.dumps(spec)
            except (TypeError, pickle.PicklingError):
                continue  # if it is needed, Gymnasium will say that it is missing
    return FORMAT + pickle.dumps((sys.version_info[:2], folders, registered, cloudpickle.dumps(make_env)))


def unpack(path: str) -> Maker:
    try:
        with open(path, "rb") as file:
            if file.read(len(FORMAT)) != FORMAT:
                raise Refusal("it is not an environment that this version's fac.train has saved")
            version, folders, registered, code = pickle.load(file)
    except (OSError, EOFError, pickle.UnpicklingError) as error:
        raise Refusal(f"it cannot be read: {error}") from None
    if version != sys.version_info[:2]:
        raise Refusal(
            f"it needs Python {version[0]}.{version[1]}, which saved it. FAC_PYTHON names the one to use."
        )
    sys.path[:] = dict.fromkeys([*folders, *sys.path])
    maker: Maker = pickle.loads(code)
    for name, spec in registered.items():
        if name not in gymnasium.registry:
            gymnasium.registry[name] = pickle.loads(spec)
    return maker


def import_module(where: str) -> None:
    """`where` is a module's name, with its folder in front unless Python already finds it."""
    folder, name = os.path.split(where.removesuffix(".py"))
    if folder:
        sys.path.insert(0, folder)
    try:
        importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name and f"{name}.".startswith(f"{error.name}."):
            raise Refusal(f"{sys.executable} finds no module '{error.name}'") from None
        raise


def make_registered(name: str, /, **options: Any) -> gymnasium.Env[Any, Any]:  # noqa: ANN401
    try:
        return gymnasium.make(name, **options)
    except gymnasium.error.Error as error:
        raise Refusal(str(error)) from None


@functools.cache
def find_maker(task: str) -> Maker:
    if os.path.isabs(task):
        return unpack(task)
    module, _, name = task.removeprefix("gym:").rpartition(":")
    if module:
        import_module(module)
    return functools.partial(make_registered, name)
