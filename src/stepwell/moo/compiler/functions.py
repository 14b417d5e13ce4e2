"""The Python function around a program's statements.

A verb's function is called by other verbs, and makes its own activation. If it cannot wait it is no generator, and if
nothing in it needs the activation, that is made only for an error's sake. An *entered* function is handed an activation
and variables: a fork's body, a run's script, or a saved task's verb.
"""

import ast
import warnings
from collections.abc import Mapping
from typing import Any

from stepwell.moo.compiler import resuming, survey
from stepwell.moo.compiler.emitter import Lines, Unit
from stepwell.moo.compiler.facts import COUNT, TRUTH, Fact
from stepwell.moo.compiler.statements import Statements
from stepwell.moo.runtime.builtin import Builtin
from stepwell.moo.runtime.frames import CODE_FILE, CONSTANTS, Context
from stepwell.moo.runtime.realm import Runner
from stepwell.moo.syntax import room_to_recurse, tree
from stepwell.moo.values import MooList, Obj

CALLED = """
def run(task, caller, this, name, args):
    if False: DECLARE
    if caller.depth >= task.max_depth: raise too_deep()
    START
    BODY
"""
ACTIVATE = """
act = Activation()
act.realm = realm
act.task = task
act.caller = caller
act.verb = verb
act.this = this
act.name = name
act.args = args
act.context = caller.context
act.depth = caller.depth + 1
act.programmer = verb.owner
"""
ENTERED = """
def run(act, variables, held=None, waiting=None):
    if False: DECLARE
    task = act.task
    START
    BODY
"""
BODY = """
try:
    LINES
    return 0
except Leave as leave:
    return leave.value
except unwinding as error:
    raise with_stack(ACTIVATION, error) from None
"""
LOADER = "def load(variables):\n SHARE\n LOADS"
TRACED = """
trace = enter(act, FORKED)
try: BODY
finally: trace.leave(locals())
"""
# The variables that every activation starts with: in a function that is called, and in one that is entered.
PRESETS = {
    **{name: (f"caller.context.{name}", f"act.context.{name}") for name in Context._fields},
    "this": ("this", "act.this"),
    "verb": ("name", "act.name"),
    "args": ("args if type(args) is MooList else MooList(args)", "as_value(act.args)"),
    "caller": ("caller.this", "act.caller.this"),
}
PRESET_FACTS = {name: Fact(type(value)) for name, value in CONSTANTS.items()} | dict.fromkeys(PRESETS, Fact())
PRESET_FACTS |= {"verb": Fact(str), "args": Fact(MooList), "player": Fact(Obj)}


def translate(unit: Unit, *, entered: bool) -> "Function":
    program, nodes = unit.program, list(tree.walk(unit.program.body))
    from_outside = entered or unit.stepping is not None  # its variables can be set
    with room_to_recurse():
        if unit.debug:
            results = {name: _result(unit.inline[name]) for name in program.builtins if name in unit.inline}
            unpacks = "args" in program.variables and survey.only_unpacks_args(nodes, unit.inline)
            presets = PRESET_FACTS | {"args": Fact(tuple)} if unpacks else PRESET_FACTS
            unit.facts.infer(program, nodes, None if from_outside else presets, results)
        waits = from_outside or survey.can_wait(nodes, unit.inline)
        return Function(unit, program.body, entered=entered, waits=waits)


def _result(builtin: Builtin) -> Fact:
    if not builtin.is_pure:  # a verb may come to stand in for it
        return Fact()
    if builtin.result is bool or builtin.name == "length":
        return TRUTH if builtin.result is bool else COUNT
    return Fact(builtin.result if builtin.result in (int, float, str, Obj) else None)


class Function(Statements):
    def __init__(self, unit: Unit, body: tree.Block, *, entered: bool, waits: bool) -> None:
        super().__init__(unit, waits=waits)
        self._entered = entered
        self.line = first_line = body[0].line.printed if body else 1
        with self.captured() as lines:
            if waits:
                self.check_limits()
            self.statements(body)
        self.line = first_line
        self.layout = resuming.Layout(unit.program._replace(body=body), unit.debug, self.sites, self.namespace)
        self._wrap(lines, forked=body is not unit.program.body)

    def runner(self) -> Runner:
        made: dict[str, Runner] = {}
        self.namespace[resuming.LAYOUT] = self.layout
        with room_to_recurse(), warnings.catch_warnings(action="ignore", category=SyntaxWarning):  # of `5[1]`
            exec(compile(ast.Module(self.lines, []), CODE_FILE, "exec", dont_inherit=True), self.namespace, made)
        return made["run"]

    def fork_body(self, body: tree.Block) -> Runner:
        return Function(self.unit, body, entered=True, waits=True).runner()

    def _wrap(self, lines: Lines, *, forked: bool) -> None:
        has_activation = self.needs_activation or self.waits
        with self.captured() as start:
            if has_activation and not self._entered:
                self.emit(ACTIVATE)
            self._set_variables()
            if self.entry is not None:
                resuming.enter_at(self, lines, *self.entry)
        with self.captured() as body:
            late = "activation(realm, task, caller, verb, this, name, args)"
            self.emit(BODY, LINES=lines, ACTIVATION=self.code("act" if has_activation else late))
        if self.unit.stepping == "trace":
            with self.captured() as traced:
                self.emit(TRACED, BODY=body, FORKED=forked)
            body = traced
        with self.captured() as declarations:
            for name in self.names:
                self.emit("NAME = None", NAME=self.name(name))
            if self.waits:
                self.emit("yield")
        self.emit(ENTERED if self._entered else CALLED, DECLARE=declarations, START=start, BODY=body)

    def _set_variables(self) -> None:
        variables: Mapping[str, Any] = self.unit.program.variables
        for name in variables:
            if name in CONSTANTS:
                value = self.constant(CONSTANTS[name])
            elif name == "args" and self.facts.of_variable(name).kind is tuple:
                value = self.code("act.args" if self._entered else "args")
            elif name in PRESETS:
                value = self.code(PRESETS[name][self._entered])
            else:
                continue
            self.emit("VARIABLE = VALUE", VARIABLE=self.variable(name), VALUE=value)
        if not self._entered and self.unit.stepping is None:
            return
        with self.captured() as loads:
            for name in variables:
                self.emit("if NAME in variables: VARIABLE = variables[NAME]", NAME=name, VARIABLE=self.variable(name))
        if self.unit.stepping is None:
            self.lines += loads
        else:
            self.emit(LOADER + "\nload(variables)" * self._entered, SHARE=self.shared(), LOADS=loads)
