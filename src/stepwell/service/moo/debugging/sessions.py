"""One wizard's breakpoints and stopped tasks."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from stepwell.debugger.breakpoints import Breakpoint
from stepwell.debugger.stepping import Motion, has_arrived
from stepwell.engine.entries import Work
from stepwell.engine.frames import Frame
from stepwell.engine.text import BadInput
from stepwell.engine.traps import Join, Suspend
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.connections import Connection
from stepwell.moo.runtime.frames import variables_in
from stepwell.moo.runtime.realm import program_of
from stepwell.moo.runtime.tasks import MooTask, asking
from stepwell.moo.server.realm import ServerRealm, ServerTask
from stepwell.moo.syntax import tree
from stepwell.moo.values import MooError, Obj
from stepwell.moo.world.objects import Verb
from stepwell.service.moo.debugging.stops import Stop, evaluate, label, mirrored, place_of


class VerbBreakpoint(NamedTuple):
    point: Breakpoint
    verb: Verb
    wanted: int  # the line that was asked for, from which the real one is found again if the verb is reprogrammed
    player: Obj | None  # whose tasks it stops; None is everyone's
    condition: tree.Program | None


class Stepping(NamedTuple):
    motion: Motion
    start: Frame
    frames: dict[Activation, Frame]


class Session:
    def __init__(self, server: ServerRealm, connection: Connection) -> None:
        self.server = server
        self.connection = connection
        self.breakpoints: dict[str, VerbBreakpoint] = {}
        self.stops: dict[int, Stop] = {}  # by task; the first is the one that commands act on
        self._stepping: dict[MooTask, Stepping] = {}
        self._followed: set[MooTask] = set()

    @property
    def stop(self) -> Stop:
        if not self.stops:
            raise BadInput("no task is stopped")
        return next(iter(self.stops.values()))

    def tell(self, *lines: str) -> None:
        for line in lines:
            self.connection.tell(f"[debug] {line}")

    def name(self, player: Obj) -> str:
        thing = self.server.world.objects.get(player)
        return repr(player) if thing is None else f"{thing.name} ({player})"

    def lines_in(self, verb: Verb) -> set[int]:
        """Those with a breakpoint, in its present code."""
        lines = set()
        for key, each in self.breakpoints.items():
            if each.verb is verb:
                lines.add(line := next_to_run(verb, each.wanted) or 0)
                self.breakpoints[key] = each._replace(point=replace(each.point, line=line, file=label(verb)))
        return lines

    def reason_to_stop(self, act: Activation, python_locals: Mapping[str, Any]) -> str | None:
        place, task = place_of(act), act.task
        for each in self.breakpoints.values():
            applies = each.verb is act.verb and each.player in (None, task.player) and each.point.hit(place, set())
            if applies and self._holds(each, act, python_locals):
                return "breakpoint"
        if (step := self._stepping.get(task)) is None:
            return None
        return "step" if has_arrived(step.motion, step.start, mirrored(act, step.frames)[act]) else None

    def hold(self, act: Activation, reason: str) -> Work[None]:
        task, step = act.task, self._stepping.pop(act.task, None)
        stop = Stop(act, mirrored(act, step.frames if step else {}), reason)
        self.stops = {task.id: stop} | self.stops if step else self.stops | {task.id: stop}
        task.stepped = False
        if task not in self._followed:
            self._follow(task)
        if task.player == self.connection.player:  # or the wizard's next line would wait for this one
            task.pause()
        self.server.spawn(ServerTask(MooTask(self.server), lambda _: self._announce(stop)), "debug", task.player)
        try:
            yield from task.hold(act, "stopped", "debugger", asking(Suspend()))
        finally:
            if self.stops.get(task.id) is stop:  # it was killed
                del self.stops[task.id]

    def go(self, stop: Stop, motion: Motion) -> None:
        del self.stops[stop.task.id]
        if motion != "continue":
            self._stepping[stop.task] = Stepping(motion, stop.frames[stop.verbs[0]], stop.frames)
            stop.task.stepped = True
        self.server.wake(stop.task, 0)

    def close(self) -> None:
        """No task is left behind."""
        for task in self._stepping:
            task.stepped = False
        self._stepping.clear()
        self._followed.clear()
        self.breakpoints.clear()
        while self.stops:
            self.go(self.stop, "continue")

    def _holds(self, each: VerbBreakpoint, act: Activation, python_locals: Mapping[str, Any]) -> bool:
        if each.condition is None:
            return True
        try:
            return bool(evaluate(each.condition, act.task, self.connection.player, act, variables_in(python_locals)))
        except BadInput as error:
            self.tell(f"The condition of {each.point.id} failed: {error}")
            return True

    def _announce(self, stop: Stop) -> Work[None]:
        """In a task of its own, since the stopped one's frames can be read only once it waits."""
        yield from ()
        if self.stops.get(stop.task.id) is stop:
            top, task = stop.verbs[0], stop.task
            where = f"{label(top.verb)}, line {top.line}:  {stop.source(top)[top.line].strip()}"
            self.tell(
                where if stop.reason == "step" else f"Task {task.id} of {self.name(task.player)} stopped at {where}"
            )

    def _follow(self, task: MooTask) -> None:
        def report_end(_: MooTask) -> Work[None]:
            yield Join(task.engine)
            self._followed.discard(task)
            if self._stepping.pop(task, None) is not None:
                self.tell(f"Task {task.id} has ended.")

        self._followed.add(task)
        self.server.log(f"DEBUG: {self.connection.player} stopped task {task.id} of {task.player}")
        self.server.spawn(ServerTask(MooTask(self.server), report_end), "debug", task.player)


def next_to_run(verb: Verb, line: int) -> int | None:
    """A comment, or a line that only closes a block, stands for the next one that does something."""
    with suppress(MooError):
        nodes = (node for node in tree.numbered(program_of(verb).body) if hasattr(node, "line"))
        return min((n.line.printed for n in nodes if n.line.printed >= line and not tree.is_comment(n)), default=None)
    return None
