"""A stopped run as threads, frames, scopes and variables."""

import json
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from stepwell.frontends.dap.arguments import Arguments, require_storable
from stepwell.frontends.dap.client import Body
from stepwell.frontends.dap.sources import Sources
from stepwell.service.debugging import (
    LONGEST_VALUE,
    Debugger,
    Frame,
    Refused,
    Thread,
    Variable,
    call_site,
    typed_value,
    variable_view,
)
from stepwell.service.errors import BadInput
from stepwell.service.events import Place
from stepwell.service.text import visible


class Holder(NamedTuple):
    """A scope, list or map that the editor can open. It is read anew each time, so an edit shows everywhere."""

    read: Callable[[], Any]
    write: Callable[[Any, Any], Awaitable[None]] | None = None  # takes a key and a value


class Inspection:
    def __init__(self, debugger: Debugger, sources: Sources) -> None:
        self._debugger = debugger
        self._sources = sources
        self._holders: dict[int, Holder] = {}
        self._last_reference = 0

    def forget(self) -> None:
        """References last for one stop, and no number is used again."""
        self._holders.clear()

    def stack_trace(self, arguments: Arguments) -> Body:
        number = arguments.need("threadId", int)
        if (thread := self._debugger.threads().get(number)) is None:
            raise BadInput(f"there is no task {number}")
        place, frames = thread.place, list[tuple[Frame, Place | None]]()
        for frame in thread.frame.chain():
            if place is not None or not frames:  # the frame under a runbook's sections has no line
                frames.append((frame, place))
            place = call_site(frame)
        shown = [self._frame_view(*each) for each in frames[arguments.page("startFrame", "levels")]]
        return {"stackFrames": shown, "totalFrames": len(frames)}

    def scopes(self, arguments: Arguments) -> Body:
        number, debugger = arguments.need("frameId", int), self._debugger
        frame = self._find(number)[1]

        async def assign(name: str, value: Any) -> None:
            holder = next((each for each in frame.scopes() if name in each.variables), frame)
            await debugger.assign(name, value, holder.id)

        def of_the_shell() -> dict[str, Any]:
            own = {name: each.value for name, each in self._find(number)[0].shell.variables.items() if each}
            return own | {name: each for name, each in frame.visible().items() if name in own}

        write = None if frame is debugger.frame_left else assign
        holders = {
            "Variables": Holder(frame.visible, write),
            "Shell": Holder(of_the_shell, write),
            "Memory": Holder(lambda: debugger.run.machine.memory),
            "Run": Holder(self._about_the_run),
        }
        scopes = [
            {"name": name, "variablesReference": self._refer(holder), "expensive": False}
            for name, holder in holders.items()
            if name == "Variables" or holder.read()
        ]
        scopes[0]["presentationHint"] = "locals"
        return {"scopes": scopes}

    def variables(self, arguments: Arguments) -> Body:
        holder = self._holder(arguments)
        held = holder.read()
        if arguments.get("filter", "") == ("named" if isinstance(held, list) else "indexed"):
            return {"variables": []}
        keys = _keys(held)[arguments.page("start", "count")]
        return {"variables": [{"name": str(key), **self._member(holder, key, held[key])} for key in keys]}

    async def set_variable(self, arguments: Arguments) -> Body:
        holder, name = self._holder(arguments), arguments.need("name", str)
        if holder.write is None:
            raise Refused("this can only be read")
        held = holder.read()
        key = next((each for each in _keys(held) if str(each) == name), name)
        if isinstance(held, list) and isinstance(key, str):
            raise BadInput(f"the list has no item {name}")
        await holder.write(key, _typed(arguments.need("value", str)))
        return self._member(holder, key, holder.read()[key])

    def result(self, value: Any, whole: bool = False) -> Body:
        view = self._value_view(value, Holder(lambda: _plain(value)))
        shown = view.pop("value")
        return {"result": Variable(_plain(value)).text if whole else shown, **view}

    def _find(self, number: int) -> tuple[Thread, Frame]:
        for thread in self._debugger.threads().values():
            for frame in thread.frame.chain():
                if frame.id == number:
                    return thread, frame
        raise BadInput(f"there is no frame {number}")

    def _frame_view(self, frame: Frame, place: Place | None) -> Body:
        view: Body = {"id": frame.id, "name": frame.procedure, "line": 0, "column": 0}
        if place is None:
            return view
        if (source := self._sources.source(place.file)) is None:
            return view | {"name": f"{frame.procedure}, line {place.line}: {visible(place.text)}"}
        return view | {
            "source": source,
            "line": self._sources.line_out(place.line),
            "column": self._sources.first_column,
        }

    def _about_the_run(self) -> dict[str, Any]:
        view = self._debugger.state()
        if view["viewing"]:
            return {}
        about = {"id": view["run"], **view["shell"], **view["heap"]["temp_objects"]}
        about |= {"outputs": view["heap"]["tool_outputs"], "tokens": view["memory"]["token_usage"]}
        return {name: value for name, value in about.items() if value}

    def _member(self, holder: Holder, key: Any, value: Any) -> Body:
        def read() -> Any:
            try:
                return _plain(holder.read()[key])
            except (LookupError, TypeError):
                return None

        async def write(inner: Any, new: Any) -> None:
            assert holder.write is not None
            changed = read().copy()  # values are shared with forks and the history
            changed[inner] = new
            await holder.write(key, changed)

        view = self._value_view(value, Holder(read, holder.write and write))
        # An edit of a value that was shown in part would drop the rest.
        if holder.write is None or len(view["value"]) > LONGEST_VALUE:
            view["presentationHint"] = {"attributes": ["readOnly"]}
        return view

    def _value_view(self, value: Any, opened: Holder) -> Body:
        variable = value if isinstance(value, Variable) else Variable(value)
        kind, value = variable_view(variable)["type"], variable.value
        own_notation = isinstance(value, str) and kind != "string"  # MOO's #5 and E_PERM
        text = visible(value if own_notation else json.dumps(value, ensure_ascii=False, default=str))
        view: Body = {"value": text, "type": kind, "variablesReference": 0}
        if len(text) > LONGEST_VALUE:
            view["value"] = f"{text[:LONGEST_VALUE]}… ({len(variable.text)} characters)"
        if isinstance(value, list | dict) and value:
            view["variablesReference"] = self._refer(opened)
            view["indexedVariables" if isinstance(value, list) else "namedVariables"] = len(value)
        return view

    def _refer(self, holder: Holder) -> int:
        self._last_reference += 1
        self._holders[self._last_reference] = holder
        return self._last_reference

    def _holder(self, arguments: Arguments) -> Holder:
        holder = self._holders.get(arguments.need("variablesReference", int))
        if holder is None or not isinstance(holder.read(), list | dict):
            raise BadInput("these variables are no longer there")
        return holder


def _plain(value: Any) -> Any:
    return value.value if isinstance(value, Variable) else value


def _keys(held: list[Any] | dict[Any, Any]) -> list[Any] | range:
    return range(len(held)) if isinstance(held, list) else list(held)


def _typed(text: str) -> Any:
    require_storable(value := typed_value(text))
    return value
