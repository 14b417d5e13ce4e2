"""What the person is looking at: a task, one of its frames, and the source there. Each stop moves it to the step."""

from collections.abc import Sequence

from stepwell.frontends.debug_prompt import views
from stepwell.frontends.debug_prompt.views import View
from stepwell.frontends.terminal.screen import Screen
from stepwell.service.debugging import Debugger
from stepwell.service.errors import BadInput
from stepwell.service.listing.sources import Sources, numbered

BEFORE, AFTER = 4, 2  # lines around the step at a stop
PAGE = 11  # lines


class Focus:
    def __init__(self, debugger: Debugger, screen: Screen, sources: Sources) -> None:
        self._debugger = debugger
        self._screen = screen
        self._sources = sources
        self.follow()

    def follow(self) -> None:
        self.task: int | None = None  # unless it is the one that stopped
        self._level = 0  # frames below the top one
        self._next_line: int | None = None  # where a listing goes on

    @property
    def stack(self) -> Sequence[View]:
        """Outermost first, and up to the chosen frame."""
        stack = self._view["stack"]
        return list(stack[: max(len(stack) - self._level, 1)])

    @property
    def frame(self) -> int | None:
        return self.stack[-1]["id"] if self.task or self._level else None

    def choose_task(self, number: int) -> None:
        if self._debugger.viewing or all(each["id"] != number for each in self._debugger.state()["tasks"]):
            raise BadInput(f"there is no task {number}{' in a view of the past' if self._debugger.viewing else ''}")
        self.follow()
        self.task = number

    def move(self, levels: int) -> None:
        if not 0 <= self._level + levels < len(self._view["stack"]):
            raise BadInput(f"this is the {'outermost' if levels > 0 else 'innermost'} frame")
        self._level, self._next_line = self._level + levels, None

    def qualified(self, place: str) -> str:
        """A bare number is a line of the file in view."""
        file = self.stack[-1]["file"]
        elsewhere = place.isdigit() and file not in ("", self._debugger.run.launch.source.file)
        return f"{file}:{place}" if elsewhere else place

    def show_place(self, *notes: str, source: bool = True) -> None:
        view, step = self._view, self._step
        task = f"task {view['name']}" if view["name"] != "main" else ""
        where = f"on {view['where']}" if view["where"] not in ("", view["name"]) else ""
        views.heading(self._screen, step, (task, where, *notes), self._risk(step))
        if source and step["line"]:
            self._list(step, range(step["line"] - BEFORE, step["end_line"] + AFTER + 1))

    def show_stack(self) -> None:
        views.backtrace(self._screen, self._view["stack"], len(self.stack) - 1)

    def show_source(self, first: int | None = None, last: int | None = None) -> None:
        """Around one line, or between two. With none, around the step, and then onward from the last listing."""
        step = self._step
        if first is None or last is None:
            around = max((first or step["line"]) - PAGE // 2, 1)
            first = around if first else self._next_line or around
            last = first + PAGE - 1
        end = max(self._sources.lines(step["file"]), default=step["end_line"])
        if first > end:
            self._screen.say("That is the end of the file.")
        self._list(step, range(first, min(last, end) + 1))
        self._next_line = last + 1

    def rewind(self) -> None:
        self._next_line = None

    @property
    def _view(self) -> View:
        """A task, as the state view lists one."""
        state = self._debugger.state()
        task = next((each for each in state["tasks"] if each["id"] == (self.task or state["task"])), None)
        if task is not None and task["id"] != state["task"]:
            return dict(task)
        facts = {"name": task["name"] if task else "main", "where": "" if state["viewing"] else state["shell"]["where"]}
        return facts | {"stack": state["stack"], "current_step": state["current_step"]}

    @property
    def _step(self) -> View:
        step, frame = self._view["current_step"], self.stack[-1]
        if self._level:
            step |= {"procedure_id": frame["procedure"], "step_id": "start", "number": 0, "text": ""}
            step |= {"file": frame["file"], "line": frame["line"], "end_line": frame["line"]}
        return {**step, "file": step["file"] or self._debugger.run.launch.source.file}

    def _list(self, step: View, shown: range) -> None:
        lines = self._sources.lines(step["file"]) or numbered(step["text"], step["line"])
        marked = {each.line for each in self._debugger.breakpoints.values() if each.is_in(step["file"])}
        shown = shown if self._sources.lines(step["file"]) else range(step["line"], max(lines) + 1)
        views.listing(self._screen, lines, shown, range(step["line"], step["end_line"] + 1), marked)

    def _risk(self, step: View) -> str:
        return self._sources.risk(step["file"], "{procedure_id}:{step_id}".format_map(step))
