"""Tasks that have started and now wait, into a textdump and back.

Each is saved as one MOO map, whose keys are part of the format. `compiler/resuming.py` says what a verb's "at" and
"held" mean, and `runtime/builtin.py` what a builtin's "stage" and "state" do.
"""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from stepwell.engine.effects.system import Sleep
from stepwell.engine.entries import Work
from stepwell.engine.traps import Suspend
from stepwell.moo.builtins.catalog import CONTINUATIONS
from stepwell.moo.compiler.functions import translate
from stepwell.moo.compiler.resuming import LAYOUT, Layout, temporaries
from stepwell.moo.runtime.activation import Activation, activation
from stepwell.moo.runtime.errors import Leave
from stepwell.moo.runtime.frames import BuiltinFrame, Context, Frame, Level, Origin, as_value, variables_in
from stepwell.moo.runtime.realm import Runner
from stepwell.moo.runtime.tasks import MooTask
from stepwell.moo.server.realm import ServerRealm, ServerTask
from stepwell.moo.syntax import BadSyntax, tree
from stepwell.moo.syntax.parser import parse
from stepwell.moo.values import MAX_INT, Err, MooError, MooList, MooMap, Obj, Value, adopt
from stepwell.moo.values.indexing import each_between, remaining
from stepwell.moo.values.text import to_literal
from stepwell.moo.world.objects import DEBUG, Verb

DAMAGE = (BadSyntax, LookupError, MooError, TypeError, ValueError)
# A function that resumes, and for each temporary that it needs: the name, the node, and that node's number.
Variant = tuple[Runner, list[tuple[str, Any, int]]]


def save(task: MooTask) -> MooMap:
    running = {frame.f_locals["act"]: frame for frame in task.python_frames()}
    chain = list(task.top.chain())[::-1]
    frames = [
        _save_verb(frame, running[frame].f_globals[LAYOUT], running[frame].f_locals)
        if isinstance(frame, Activation)
        else _save_builtin(frame)
        for frame in chain
    ]
    origin = chain[0].caller
    saved = {"id": task.id, "player": task.player, "frames": frames, "origin": [origin.this, list(origin.context)]}
    if task.local is not None:
        saved["local"] = task.local
    if task.state in ("reading", "executing"):  # what it waits for will not outlive this server
        saved["result"] = Err.INTRPT
    elif isinstance(task.until, int | float):
        saved["until"] = task.until
    else:
        saved["result"] = task.engine.inbox if task.state == "suspended" else 0
    result: MooMap = adopt(saved)
    return result


def _save_builtin(frame: Frame) -> dict[str, Value]:
    assert isinstance(frame, BuiltinFrame)
    return {"builtin": frame.name, "stage": frame.stage, "state": list(frame.state), "context": list(frame.context)}


def _save_verb(act: Activation, layout: Layout, python_locals: Mapping[str, Any]) -> dict[str, Value]:
    at, held = layout.read(python_locals)
    return {
        "source": layout.source,
        "first_line": layout.program.body[0].line.printed,
        "debug": layout.debug,
        "at": layout.number(at),
        "held": {layout.number(node): _save_held(node, value) for node, value in held},
        "variables": variables_in(python_locals),
        "definer": act.verb.definer,
        "names": act.verb.names,
        "this": act.this,
        "name": act.name,
        "args": as_value(act.args),
        "context": list(act.context),
        "programmer": act.programmer,
        "threaded": getattr(act, "threaded", True),
    }


def _save_held(node: Any, value: Any) -> Value:
    if isinstance(node, tree.ForEach | tree.ForRange):
        return remaining(value)
    if not isinstance(node, tree.TryFinally):
        return value
    if isinstance(value, MooError):
        levels = [[*level[:-1], level.verb.names if level.verb else 0] for level in value.levels or ()]
        return ["raise", value.code, value.message, value.value, levels]
    return ["leave", value.label, value.value] if isinstance(value, Leave) else []


def _restore_held(node: Any, value: Value) -> Any:
    if isinstance(node, tree.ForRange) and value:
        return each_between(*value)
    if isinstance(node, tree.ForEach | tree.ForRange):
        return iter(value)
    if not isinstance(node, tree.TryFinally):
        return value
    match value:
        case ["raise", code, str(message), detail, levels]:
            error = MooError(code, message, detail)
            error.levels = [_level(*level) for level in levels]
            return error
        case ["leave", int(label), result]:
            return Leave(label, result)
        case []:
            return None
    raise ValueError(value)


def _level(
    this: Value, name: str, programmer: Obj, definer: Obj, player: Obj, line: int, depth: int, names: Value
) -> Level:
    verb = Verb(names, programmer, DEBUG, definer) if type(names) is str else None
    return Level(this, name, programmer, definer, player, line, depth, verb)


class Restorer:
    def __init__(self, server: ServerRealm, now: float) -> None:
        self._server = server
        self._now = now
        self._variants: dict[Hashable, Variant] = {}  # many tasks wait at the same place
        self._ready: list[tuple[MooTask, Value]] = []

    def restore(self, tasks: Iterable[Value]) -> list[str]:
        """Gives the names of those that cannot be. No other task may be ready."""
        lost, count = [], 0
        for saved in tasks:
            try:
                self._task(saved)
                count += 1
            except DAMAGE as error:
                number = saved.get("id") if type(saved) is MooMap else None
                lost.append(
                    f"task {'?' if number is None else to_literal(number)}, whose record is damaged ({error!r})"
                )
        self._server.machine.advance(count)  # each runs up to its wait, so that the first code to look finds it there
        return lost

    def wake_those_ready(self) -> None:
        for task, result in self._ready:
            self._server.machine.wake(task.engine, result)

    def _task(self, saved: Value) -> None:
        server, task = self._server, MooTask(self._server)
        task.id, task.player, task.local = _field(saved, "id", int), _field(saved, "player", Obj), saved.get("local")
        this, context = _field(saved, "origin", MooList)
        frames: list[Frame] = [Origin(_context(context), this)]
        for record in (records := _field(saved, "frames", MooList)):
            frames.append(self._frame(task, frames[-1], record))
        if not isinstance(top := frames[-1], Activation) or task.id in server.tasks:
            raise ValueError(task.id)
        until = _field(saved, "until", int, float) if (result := saved.get("result")) is None else None
        work = task.sleep(
            top, until, Suspend() if until in (None, MAX_INT) else Sleep(max(until - self._now, 0), until)
        )
        for frame, record in zip(frames[:0:-1], records[::-1], strict=True):
            work = self._resume(frame, record, work) if isinstance(frame, Activation) else _finish_builtin(frame, work)
        entry = ServerTask(task, lambda _: server.attempt(task, work))
        server.enroll(task, server.spawn(entry, "suspended", task.player, urgent=False))
        if result is not None:
            self._ready.append((task, result))

    def _frame(self, task: MooTask, caller: Frame, record: Value) -> Frame:
        context = _context(_field(record, "context", MooList))
        if record.get("builtin") is not None:
            name, stage = _field(record, "builtin", str), _field(record, "stage", str)
            return BuiltinFrame(caller, name, stage, tuple(_field(record, "state", MooList)), context)
        permissions = DEBUG if _field(record, "debug", bool) else 0
        programmer, definer = _field(record, "programmer", Obj), _field(record, "definer", Obj)
        verb = Verb(_field(record, "names", str), programmer, permissions, definer)
        this, name, args = _field(record, "this"), _field(record, "name", str), _field(record, "args", MooList)
        act = activation(self._server, task, caller, verb, this, name, args)
        act.context, act.threaded = context, _field(record, "threaded", bool)
        return act

    def _resume(self, act: Activation, record: Value, waiting: Work[Value]) -> Work[Value]:
        source = "\n".join(_field(record, "source", MooList))
        variables = dict(_field(record, "variables", MooMap).items())
        place = source, _field(record, "first_line", int), _field(record, "at", int), tuple(variables)
        if (key := (place, act.verb.permissions)) not in self._variants:
            self._variants[key] = self._compile(act.verb, *place)
        (run, needs), saved = self._variants[key], _field(record, "held", MooMap)
        held = {name: _restore_held(node, _field(saved, number)) for name, node, number in needs}
        work: Work[Value] = run(act, variables, held, waiting)
        return work

    def _compile(self, verb: Verb, source: str, first_line: int, at: int, names: tuple[str, ...]) -> Variant:
        program = parse(source, first_line=first_line)
        program.variables.update({name: name for name in names if name not in program.variables})  # of a fork's parent
        unit = self._server.unit(program, verb)._replace(resume_at=tree.numbered(program.body)[at])
        function = translate(unit, entered=True)
        if function.entry is None:
            raise ValueError(at)
        needs = [(name.id, node, function.layout.number(node)) for node, name in temporaries(function.entry[0])]
        return function.runner(), needs


def _finish_builtin(frame: Frame, call: Work[Value]) -> Work[Value]:
    if not isinstance(frame, BuiltinFrame) or not isinstance(frame.caller, Activation):
        raise TypeError("a builtin that no verb called")
    return _as_value(CONTINUATIONS[frame.name, frame.stage].function(frame.caller, call, *frame.state))


def _as_value(work: Work[Value]) -> Work[Value]:
    return adopt((yield from work))


def _context(values: Value) -> Context:
    if type((context := Context(*values)).player) is not Obj:
        raise TypeError("player")
    return context


def _field(record: Value, key: Value, *kinds: type) -> Any:
    if type(record) is not MooMap or (value := record.get(key)) is None or (kinds and type(value) not in kinds):
        raise KeyError(key)
    return value
