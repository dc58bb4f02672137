"""The structures of include/fac/plugin.h."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_uint64,
    c_void_p,
)

VERSION = 1


class Observation(Structure):
    _fields_ = [("name", c_char_p), ("size", c_int), ("critic_only", c_bool)]


class Action(Structure):
    _fields_ = [("name", c_char_p), ("low", c_double), ("high", c_double)]


class Description(Structure):
    _fields_ = [
        ("observations", POINTER(Observation)),
        ("actions", POINTER(Action)),
        ("metrics", POINTER(c_char_p)),
        ("observation_count", c_int),
        ("action_count", c_int),
        ("metric_count", c_int),
        ("control_period", c_double),
        ("repeatable", c_bool),
    ]


class Option(Structure):
    _fields_ = [("key", c_char_p), ("value", c_char_p)]


class Reset(Structure):
    _fields_ = [("seed", c_uint64), ("frames", c_int64), ("evaluation", c_bool)]


class Frame(Structure):
    _fields_ = [
        ("observation", c_void_p),
        ("metrics", c_void_p),
        ("reward", c_double),
        ("terminated", c_bool),
        ("truncated", c_bool),
    ]


class Error(Structure):
    _fields_ = [("message", c_char * 512)]


# Pointers arrive as plain addresses, which is quickest.
CREATE = CFUNCTYPE(c_void_p, c_void_p, c_int, c_void_p, c_void_p)
PLAY = CFUNCTYPE(c_bool, c_void_p, c_void_p, c_void_p, c_void_p)
DESTROY = CFUNCTYPE(None, c_void_p)


class Table(Structure):
    _fields_ = [("version", c_int), ("create", CREATE), ("reset", PLAY), ("step", PLAY), ("destroy", DESTROY)]
