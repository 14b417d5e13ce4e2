"""The `.debug` command. Its words are those of `stepwell debug`."""

import json
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from stepwell.debugger.breakpoints import Breakpoint
from stepwell.debugger.stepping import Motion
from stepwell.engine.entries import Work
from stepwell.engine.text import BadInput
from stepwell.moo.runtime.activation import Activation
from stepwell.moo.runtime.connections import Connection
from stepwell.moo.runtime.tasks import MooTask
from stepwell.moo.server.realm import ServerRealm
from stepwell.moo.values import NOTHING, Obj, Value, fold
from stepwell.moo.world.commands import named_object
from stepwell.moo.world.objects import Verb
from stepwell.service.moo.debugging.sessions import Session, VerbBreakpoint, next_to_run
from stepwell.service.moo.debugging.stops import evaluate, expression, label, shown

HELP = """\
.debug b OBJECT:VERB[:LINE] [for PLAYER|all] [if EXPRESSION]   stop there; only your own tasks, unless you say whose
.debug b | clear [ID]     list the breakpoints; remove one, or all
.debug n | s | r | c      next line; step into a call; return from this verb; continue
.debug p EXPRESSION       print it, with the verb's variables
.debug set NAME = EXPRESSION
.debug v | l | bt         variables; code; call stack
.debug up | down          choose the verb that p, set, v and l act on
.debug tasks | task ID    list the stopped tasks; choose one
.debug kill | state       end the task; print everything as JSON
.debug q                  let every task go, and detach"""
PLACE = re.compile(r"([^:]+):(\S+?)(?::(\d{1,9}))?(?: +for +(.+?))?(?:(?: +if|,) +(.+))?")
AROUND = 5  # lines that `l` shows on each side
MOTIONS: dict[str, Motion] = {
    "n next": "step_over",
    "s step": "step_into",
    "r return": "step_out",
    "c continue": "continue",
}


class LiveDebugger:
    """What the server calls. Each wizard's connection has a session of its own."""

    def __init__(self, server: ServerRealm) -> None:
        self._server = server
        self._sessions: dict[Connection, Session] = {}
        self._breaks: dict[Verb, set[int]] = {}

    @property
    def attached(self) -> bool:
        return bool(self._sessions)

    def command(self, task: MooTask, connection: Connection, text: str) -> None:
        session = self._sessions.get(connection) or Session(self._server, connection)
        word, _, rest = text.strip().partition(" ")
        if fold(word) in ("q", "quit"):
            self.disconnected(connection)
            session.tell("Detached.")
            return
        try:
            Commands(session, task).run(fold(word), rest.strip())
        except BadInput as error:
            session.tell(f"Cannot do that: {error}")
        if session.breakpoints and connection not in self._sessions:
            self._attach(session)
        self._update_breaks()

    def breaks(self, verb: Verb) -> set[int]:
        lines = set() if verb.definer == NOTHING else self._breaks.setdefault(verb, set())
        lines.clear()
        lines.update(*(session.lines_in(verb) for session in self._sessions.values()))
        return lines

    def reach(self, act: Activation, python_locals: Mapping[str, Any]) -> Work[None]:
        for connection, session in list(self._sessions.items()) if act.task.may_wait else ():
            if not self._server.world.is_wizard(connection.player):
                self.disconnected(connection)
            elif reason := session.reason_to_stop(act, python_locals):
                yield from session.hold(act, reason)
                return

    def disconnected(self, connection: Connection) -> None:
        if (session := self._sessions.pop(connection, None)) is not None:
            self._server.log(f"DEBUG: {connection.player} detached")
            session.close()
            self._update_breaks()
            if not self._sessions:
                self._breaks.clear()
                self._server.world.forget_compiled_code()

    def _attach(self, session: Session) -> None:
        self._server.log(f"DEBUG: {session.connection.player} attached")
        if not self._sessions:
            self._server.world.forget_compiled_code()
        self._sessions[session.connection] = session

    def _update_breaks(self) -> None:
        for verb in self._breaks:
            self.breaks(verb)


class Commands:
    def __init__(self, session: Session, task: MooTask) -> None:
        self._session = session
        self._task = task  # the wizard's own, in which expressions are worked out
        self._world = session.server.world
        self._wizard = session.connection.player
        self._tell = session.tell

    def run(self, word: str, rest: str) -> None:
        with_text: dict[str, Callable[[str], None]] = {"b break": self._break, "clear": self._clear}
        with_text |= {"p print": self._print, "set": self._set, "task": self._choose_task}
        bare: dict[str, Callable[[], None]] = {words: partial(self._go, motion) for words, motion in MOTIONS.items()}
        bare |= {"v vars": self._variables, "l list": self._list, "bt where": self._stack, "tasks": self._tasks}
        bare |= {
            "up": partial(self._move, 1),
            "down": partial(self._move, -1),
            "kill": self._kill,
            "state": self._state,
        }
        for words, command in with_text.items():
            if word in words.split():
                return command(rest)
        for words, action in bare.items():
            if word in words.split():
                if rest:
                    raise BadInput(f"{word} takes nothing after it")
                return action()
        return self._tell(*HELP.split("\n"))

    def _break(self, text: str) -> None:
        breakpoints = self._session.breakpoints
        if not text:
            self._tell(*map(self._described, breakpoints.values()) if breakpoints else ["There are no breakpoints."])
            return
        if (found := PLACE.fullmatch(text)) is None:
            raise BadInput("a breakpoint is OBJECT:VERB[:LINE] [for PLAYER|all] [if EXPRESSION]")
        holder, name, wanted, whose, condition = found.groups()
        if (thing := self._world.objects.get(named_object(self._world, self._wizard, holder))) is None:
            raise BadInput(f'I don\'t see "{holder}" here')
        if (verb := next(self._world.verbs_named(thing, name), None)) is None:
            raise BadInput(f"{thing.id} has no verb {name}")
        if (line := next_to_run(verb, int(wanted or 1))) is None:
            raise BadInput(f"there is nothing to run at line {wanted or 1} of {label(verb)} or after it")
        test = expression(condition, self._session.server.builtins) if condition else None
        point = Breakpoint(f"{label(verb)}:{line}", line=line, file=label(verb), condition=condition or "")
        breakpoints[point.id] = VerbBreakpoint(point, verb, int(wanted or 1), self._player(whose), test)
        self._tell(self._described(breakpoints[point.id]))

    def _player(self, name: str | None) -> Obj | None:
        if name is None or fold(name) in ("me", "all"):
            return None if name and fold(name) == "all" else self._wizard
        if re.fullmatch(r"#-?\d{1,18}", name):
            return Obj(name[1:])
        for player in self._world.players():
            if fold(self._world[player].name) == fold(name):
                return player
        raise BadInput(f"no player is called {name}")

    def _described(self, each: VerbBreakpoint) -> str:
        whose = "everyone" if each.player is None else self._session.name(each.player)
        return f"Breakpoint {each.point.id} for {whose}" + (f" if {each.point.condition}" if each.condition else "")

    def _clear(self, key: str) -> None:
        breakpoints = self._session.breakpoints
        if key and key not in breakpoints:
            raise BadInput(f"there is no breakpoint {key}")
        for each in [key] if key else list(breakpoints):
            del breakpoints[each]
        self._tell("Cleared.")

    def _go(self, motion: Motion) -> None:
        self._session.go(stop := self._session.stop, motion)
        if motion == "continue":
            self._tell(f"Task {stop.task.id} goes on.")

    def _value(self, text: str) -> Value:
        stop, program = self._session.stop, expression(text, self._session.server.builtins)
        self._task.player = self._wizard
        self._task.begin_burst(foreground=True)
        return evaluate(program, self._task, self._wizard, stop.chosen, stop.variables(stop.chosen))

    def _print(self, text: str) -> None:
        self._tell(f"=> {shown(self._value(text))}")

    def _set(self, text: str) -> None:
        if (found := re.fullmatch(r"(\w+) *=(.+)", text)) is None:
            raise BadInput("set takes NAME = EXPRESSION")
        stop, value = self._session.stop, self._value(found[2])
        if stop not in self._session.stops.values():
            raise BadInput("that expression ended the task")
        stop.assign(found[1], value)
        self._tell(f"{found[1]} = {shown(value)}")

    def _variables(self) -> None:
        stop = self._session.stop
        variables = stop.view()["stack"][stop.chosen.depth - 1]["variables"]
        lines = [f"{name} = {each['value']}{'...' * each['truncated']}" for name, each in variables.items()]
        self._tell(*lines or ["No variable is set yet."])

    def _list(self) -> None:
        stop = self._session.stop
        near = ((n - stop.chosen.line, n, text) for n, text in stop.source(stop.chosen).items())
        self._tell(*(f"{'  ' if away else '->'}{n:4}  {text}" for away, n, text in near if abs(away) <= AROUND))

    def _stack(self) -> None:
        stop = self._session.stop
        for act in stop.verbs:
            mark = "->" if act is stop.chosen else "  "
            self._tell(f"{mark} {label(act.verb)}, line {act.line} (this == {shown(act.this)})")

    def _move(self, outward: int) -> None:
        stop = self._session.stop
        if not 0 <= (place := stop.verbs.index(stop.chosen) + outward) < len(stop.verbs):
            raise BadInput("the stack ends here")
        stop.chosen = stop.verbs[place]
        self._stack()

    def _tasks(self) -> None:
        chosen = self._session.stop
        for number, stop in self._session.stops.items():
            top, whose = stop.verbs[0], self._session.name(stop.task.player)
            self._tell(f"{'->' if stop is chosen else '  '} {number} of {whose} at {label(top.verb)}, line {top.line}")

    def _choose_task(self, text: str) -> None:
        stops = self._session.stops
        if (number := next((each for each in stops if str(each) == text), None)) is None:
            raise BadInput(f"no task {text} is stopped")
        self._session.stops = {number: stops[number]} | stops
        self._tasks()

    def _kill(self) -> None:
        task = self._session.stop.task
        self._session.server.machine.kill(task.engine)
        self._tell(f"Task {task.id} is killed.")

    def _state(self) -> None:
        session = self._session
        view = {
            "status": "paused" if session.stops else "running",
            "breakpoints": list(session.breakpoints),
            "breakpoint_details": [each.point.view() for each in session.breakpoints.values()],
            "tasks": [stop.view() for stop in session.stops.values()],
        }
        self._tell(json.dumps(view))
