"""The functions of python/binding/binding.h, and how fac's options and errors look in Python."""

import ctypes
import json
import os
from ctypes import c_bool, c_char, c_char_p, c_int, c_size_t, c_void_p

import numpy as np

from ._fields import read_value
from ._installation import installed

BAD_INPUT = 2

# PyDLL keeps the interpreter's lock, so threads that share a task or a policy take turns.
library = ctypes.PyDLL(installed("lib/fac/binding.so"), ctypes.RTLD_LOCAL)

for name, result, *arguments in [
    ("version", c_char_p),
    ("task_new", c_void_p, c_char_p, c_void_p, c_int, c_void_p),
    ("task_free", None, c_void_p),
    ("task_about", c_char_p, c_void_p),
    ("task_reset", c_bool, c_void_p, c_void_p, c_void_p, c_void_p),
    ("task_step", c_bool, c_void_p, c_void_p, c_void_p, c_void_p),
    ("policy_new", c_void_p, c_char_p, c_void_p),
    ("policy_free", None, c_void_p),
    ("policy_about", c_char_p, c_void_p),
    ("policy_act", None, c_void_p, c_int, c_size_t, c_void_p, c_void_p),
]:
    function = getattr(library, f"binding_{name}")
    function.restype, function.argtypes = result, arguments


def version() -> str:
    return str(library.binding_version().decode())


def exception(status: int, message: str) -> Exception:
    return ValueError(message) if status == BAD_INPUT else RuntimeError(message)


class Error(ctypes.Structure):
    """common/error.h"""

    _fields_ = [("status", c_int), ("message", c_char * 1024)]

    def exception(self) -> Exception:
        return exception(self.status, self.message.decode(errors="replace"))


def option_text(task: object, value: object) -> str:
    """Python's environments read an option as JSON if they can, so text such as "2" needs its quotes."""
    named = os.fsdecode(task).lower() if isinstance(task, str | os.PathLike) else ""
    is_python = callable(task) or named.startswith("gym:") or named.endswith(".pickle")
    text = as_text(value)
    if is_python and isinstance(value, str | os.PathLike) and read_value(text) != text:
        return json.dumps(text)
    return text


def as_text(value: object) -> str:
    """A setting or an option, as a command line would have it."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    return os.fsdecode(value) if isinstance(value, str | os.PathLike) else json.dumps(value)
