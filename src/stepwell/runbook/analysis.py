"""Questions about a Program that can be answered without running it."""

from collections.abc import Collection, Iterator

from stepwell.engine.text import BadInput
from stepwell.runbook import program as model
from stepwell.runbook.program import Input, Procedure, Program, Step, walk
from stepwell.runbook.variables import Need, input_key, may_set_anything, needs, sets

__all__ = ["input_key", "locate", "optional_sections", "steps_of", "sure_inputs"]

MAX_CALLS_FOLLOWED = 20


def steps_of(program: Program) -> Iterator[tuple[Procedure, Step]]:
    return ((procedure, step) for procedure in program.procedures for step in walk(procedure.steps))


def optional_sections(procedure: Procedure) -> set[str]:
    """Those of its subsections that run only if they are picked."""
    return {name for choice in procedure.choices for option in choice.options for name in option.sections}


def locate(program: Program, name: str) -> tuple[Procedure, Step | None]:
    """The place that a section's id, title or anchor, a fence's name, `section:step_3` or a line number names."""
    name = name.strip()
    if procedure := _section(program, name, exactly=True):
        return procedure, None
    if name.isascii() and name.isdigit() and len(name) < 10:
        return _at_line(program, int(name))
    for procedure, step in steps_of(program):
        if isinstance(step, model.CommandStep) and step.name == name and name:
            return procedure, step
    if procedure := _section(program, name):
        return procedure, None
    section, _, part = name.rpartition(":")
    if part.isascii() and part.isdigit() and len(part) < 10 and section:
        if program.file.endswith(section) or _section(program, section):
            return _at_line(program, int(part))
    elif procedure := _section(program, section or "main"):
        steps = {step.id: step for step in walk(procedure.steps)}
        if part in steps:
            return procedure, steps[part]
        if section:
            raise BadInput(f"{procedure.id} has no {part}; it has {len(steps)} steps", program.file)
    raise BadInput(f"there is no section or step called {name!r}{_suggestion(program, name)}", program.file)


def _section(program: Program, name: str, exactly: bool = False) -> Procedure | None:
    found = [each for each in program.procedures if name == each.id]
    if not exactly:
        found += [each for each in program.procedures if each.anchor and name.removeprefix("#") == each.anchor]
        key = input_key(name)
        found += [each for each in reversed(program.procedures) if key == each.id]
        found += [each for each in program.procedures if key == input_key(each.title)]
    return found[0] if found else None


def _at_line(program: Program, line: int) -> tuple[Procedure, Step | None]:
    """The innermost step on that line, else the next one in its section."""
    if holding := [found for found in steps_of(program) if found[1].line <= line <= found[1].end_line]:
        return next((found for found in holding if found[1].line == line), holding[-1])
    procedure = next((each for each in reversed(program.procedures) if each.line <= line), program.procedures[0])
    if procedure.line == line:
        return procedure, None
    if line and (step := next((step for step in walk(procedure.steps) if step.line > line), None)):
        return procedure, step
    raise BadInput(f"there is no step at line {line}; `stepwell plan` lists the steps", program.file)


def _suggestion(program: Program, name: str) -> str:
    from difflib import get_close_matches

    names = [each.id for each in program.procedures]
    names += [step.name for _, step in steps_of(program) if isinstance(step, model.CommandStep) and step.name]
    if close := get_close_matches(input_key(name.partition(":")[0]), names, 1):
        return f"; did you mean {close[0]}?"
    return f"; there are {', '.join(names[:12])}" + ("..." if len(names) > 12 else "")


def sure_inputs(program: Program, sections: Collection[str] | None = None) -> list[Input]:
    """The inputs, without a default, that a run of everything or of just those procedures cannot do without."""
    flow = _Flow(program, sections)
    flow.turn(program.procedures[0], sure=True)
    return list(flow.found.values())


class _Flow:
    """Goes through the steps in the order of a run, noting what may have been set by then."""

    def __init__(self, program: Program, sections: Collection[str] | None) -> None:
        self.procedures = {procedure.id: procedure for procedure in program.procedures}
        self.sections = sections
        self.declared = {input_key(each.name): each for each in program.inputs if each.kind == "declared"}
        steps = [step for _, step in steps_of(program)]
        self.settable = {name for step in steps for name in sets(step)}
        self.known = {step.name for step in steps if isinstance(step, model.RememberStep)}  # from an earlier run
        self.found: dict[str, Input] = {}
        self.called: set[str] = set()
        self.depth = 0
        self.may_have_stopped = False
        self.sourced = False

    def turn(self, procedure: Procedure, sure: bool, called: bool = False) -> None:
        chosen = called or self.sections is None or procedure.id in self.sections
        if chosen:
            sure = self._steps(procedure.steps, sure)
        optional = optional_sections(procedure)
        for section in map(self.procedures.__getitem__, procedure.sections):
            # One that was asked for by name runs whatever its title says, and even if it has no turn.
            named = not chosen and self.sections is not None and section.id in self.sections
            if section.in_turn or named or not chosen:
                self.turn(section, sure and (named or not (section.conditional or section.id in optional)), called)

    def _steps(self, steps: tuple[Step, ...], sure: bool) -> bool:
        """Returns whether what follows them is still sure to be reached."""
        for step in sorted(steps, key=lambda step: isinstance(step, model.AlwaysStep)):
            if getattr(step, "excluded", False):
                continue
            certain = sure and not step.doubts and not getattr(step, "machine", "")
            if certain and not self.may_have_stopped:
                for need in needs(step):
                    self._need(need, step)
            self.known.update(sets(step))
            self.sourced |= may_set_anything(step)
            self._inside(step, certain)
            ends = {each.how for each in walk((step,)) if isinstance(each, model.EndStep)}
            self.may_have_stopped |= "stop" in ends
            sure = sure and "return" not in ends and not (isinstance(step, model.EndStep) and not step.doubts)
        return sure

    def _inside(self, step: Step, certain: bool) -> None:
        always_entered = isinstance(step, model.AlwaysStep | model.OnStep | model.TaskStep)
        for block in step.blocks():
            self._steps(block, certain and always_entered and block is not step.on_failure)
        if not isinstance(step, model.CallStep):
            return
        self.sourced |= bool(step.file)  # the other file shares the shell
        self.known.update(name for name, _ in step.arguments)
        callee = None if step.file else self.procedures.get(step.procedure)
        if callee and callee.id not in self.called and self.depth < MAX_CALLS_FOLLOWED:
            self.called.add(callee.id)
            self.depth += 1
            self.turn(callee, certain, called=True)
            self.depth -= 1

    def _need(self, need: Need, step: Step) -> None:
        if need.how == "example":  # its value is often in the output of an earlier step
            return
        key = input_key(need.name)
        declared = self.declared.get(key)
        if need.how != "placeholder" and declared and declared.name != need.name:
            declared = None  # to bash, $HOST is not $host
        is_set = need.name in self.known or (need.how == "placeholder" and key in self.known)
        if is_set or (declared and declared.default is not None):
            return
        if need.how != "placeholder" and not declared:
            may_be_there = self.sourced or may_set_anything(step) or getattr(step, "elsewhere", False)
            if may_be_there or (need.how != "variable" and need.name not in self.settable):
                return
        found = declared or Input(need.name, "placeholder" if need.how == "placeholder" else "variable", need.line)
        self.found.setdefault(f"<{key}>" if found.kind == "placeholder" else found.name, found._replace(line=need.line))
