"""Python's environments behind the table of a plug-in, which actor/tasks/python.c finds at TABLE_ADDRESS."""

import contextlib
import faulthandler
import os
import sys
import traceback
from ctypes import addressof, memmove

from . import _plugin
from ._adapter import Adapter, Refusal
from ._fields import action_names, field_name, read_value
from ._repeatable import is_repeatable
from ._source import find_maker

STANDARD_ERROR = 2


class Served:
    """An environment, and the memory that C points to."""

    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self.action_at, self.action_bytes = adapter.action.ctypes.data, adapter.action.nbytes
        self.observation_at, self.observation_bytes = (
            adapter.observation.ctypes.data,
            adapter.observation.nbytes,
        )
        box = adapter.actions
        parts = [_plugin.Observation(field_name(part.keys).encode(), part.size) for part in adapter.parts]
        names = map(str.encode, action_names(box.shape))
        actions = list(map(_plugin.Action, names, box.low.flat, box.high.flat))
        self.description = _plugin.Description(
            observations=(_plugin.Observation * len(parts))(*parts),
            actions=(_plugin.Action * len(actions))(*actions),
            observation_count=len(parts),
            action_count=len(actions),
            control_period=adapter.control_period(),
        )


class Bridge:
    """Its methods are the table's. No exception may leave them, and their pointers are addresses."""

    def __init__(self) -> None:
        self.served: dict[int, Served] = {}
        self.repeatable: dict[tuple[tuple[str, str], ...], bool] = {}
        self.shown: set[str] = set()

    def report(self, exception: BaseException, error: int) -> None:
        """Shows a trace the first time that it occurs."""
        message = str(exception)
        if not isinstance(exception, Refusal):
            message = f"{type(exception).__name__}: {message}"
            place = "".join([type(exception).__name__, *traceback.format_tb(exception.__traceback__)])
            if place not in self.shown:
                self.shown.add(place)
                sys.stderr.write("".join(traceback.format_exception(exception)))
        whole_characters = message.encode(errors="replace")[: _plugin.Error.message.size - 1].decode(
            errors="ignore"
        )
        _plugin.Error.from_address(error).message = whole_characters.encode()

    def make(self, options: tuple[tuple[str, str], ...]) -> Served:
        """The first option's value is the task."""
        maker = find_maker(options[0][1])
        arguments = {key: read_value(value) for key, value in options[1:]}
        served = Served(Adapter(maker(**arguments)))
        if options not in self.repeatable:
            with contextlib.closing(Adapter(maker(**arguments))) as other:
                self.repeatable[options] = is_repeatable(served.adapter, other)
        served.description.repeatable = self.repeatable[options]
        return served

    def create(self, options: int, count: int, description: int, error: int) -> int | None:
        try:
            # Not before: it passes a crash on to the handler that it finds, which is then the actor's.
            faulthandler.enable(STANDARD_ERROR, all_threads=False)
            given = (_plugin.Option * count).from_address(options)
            served = self.make(
                tuple((os.fsdecode(option.key), os.fsdecode(option.value)) for option in given)
            )
        except BaseException as exception:
            self.report(exception, error)
            return None
        (_plugin.Description * 1).from_address(description)[0] = served.description
        self.served[id(served)] = served
        return id(served)

    def reset(self, handle: int, reset: int, observation: int, error: int) -> bool:
        served = self.served[handle]
        try:
            served.adapter.reset(_plugin.Reset.from_address(reset).seed)
        except BaseException as exception:
            self.report(exception, error)
            return False
        memmove(observation, served.observation_at, served.observation_bytes)
        return True

    def step(self, handle: int, action: int, frame_at: int, error: int) -> bool:
        served = self.served[handle]
        frame = _plugin.Frame.from_address(frame_at)
        memmove(served.action_at, action, served.action_bytes)
        try:
            frame.reward, frame.terminated, frame.truncated = served.adapter.step()
        except BaseException as exception:
            self.report(exception, error)
            return False
        memmove(frame.observation, served.observation_at, served.observation_bytes)
        return True

    def destroy(self, handle: int) -> None:
        try:
            self.served.pop(handle).adapter.close()
        except BaseException:
            traceback.print_exc()


_bridge = Bridge()
_table = _plugin.Table(
    _plugin.VERSION,
    _plugin.CREATE(_bridge.create),
    _plugin.PLAY(_bridge.reset),
    _plugin.PLAY(_bridge.step),
    _plugin.DESTROY(_bridge.destroy),
)
TABLE_ADDRESS = addressof(_table)
