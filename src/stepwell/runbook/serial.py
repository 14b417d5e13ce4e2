"""A Program as JSON, and back. The records in `program` are the schema."""

import json
import re
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass, replace
from functools import cache, lru_cache
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from stepwell.engine.effects.people import Doubt
from stepwell.engine.text import BadInput
from stepwell.gradual import breathe
from stepwell.runbook.analyser import analyse, console_command, gravest, script_command
from stepwell.runbook.program import (
    ChoiceStep,
    CommandStep,
    FileStep,
    OnStep,
    PlacedStep,
    Procedure,
    Program,
    Slot,
    Step,
)

FORMAT = 2
FORMATS = (1, 2)  # the second only adds to the first
MAX_DEPTH = 150  # of steps within steps; above what the reader can produce
STEP_TYPES: Mapping[str, type[Step]] = {
    kind.TYPE: kind for kind in (*PlacedStep.__subclasses__(), *Step.__subclasses__()) if kind is not PlacedStep
}
ALWAYS_WRITTEN = frozenset({"decision", "risk", "elsewhere", "reason", "inputs", "steps", "kind", "severity"})
KINDS = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}


class _Within(NamedTuple):
    format: int
    depth: int  # of steps


def to_json(program: Program) -> dict[str, Any]:
    return {"program": {"format": FORMAT, **_written(program)}}


def from_json(data: Any) -> Program:
    """Raises BadInput, naming the field at fault."""
    if isinstance(data, dict) and "program" in data:
        data = data["program"]
    if not isinstance(data, dict):
        raise BadInput("program: this must be an object, as `stepwell plan --json` prints")
    if (version := data.get("format", 1)) not in FORMATS:
        raise BadInput(f"program.format: this release reads formats 1 and 2, not {version!r}")
    given = {"name": "", **{key: value for key, value in data.items() if key != "format"}}
    return _with_main(_record(Program, given, "program", _Within(version, 0)))


@lru_cache(maxsize=4)  # a server reads it ahead of the engine, and a resume twice; a long one takes a while
def from_text(text: str) -> Program:
    """JSON that a run has stored."""
    return from_json(json.loads(text))


@cache
def _defaults(kind: Any) -> Mapping[str, Any]:
    if is_dataclass(kind):
        return {each.name: each.default for each in fields(kind)}
    return {name: kind._field_defaults.get(name, MISSING) for name in kind._fields}


@cache
def _hints(kind: Any) -> Mapping[str, Any]:
    return get_type_hints(kind)


def _written(value: Any) -> Any:
    if type(value) is tuple:
        return [_written(each) for each in value]
    if not isinstance(value, tuple | Step):
        return value
    record = {"id": value.id, "type": value.TYPE} if isinstance(value, Step) else {}
    kind: Any = type(value)
    for name, default in _defaults(kind).items():
        if (field := getattr(value, name)) != default or name in ALWAYS_WRITTEN:
            record[name] = _written(field)
    return record


def _read(hint: Any, value: Any, path: str, within: _Within) -> Any:
    if hint in KINDS:
        fits = type(value) is hint or (hint is float and type(value) is int)
        if not fits or (hint in (int, float) and not 0 <= value < 1e12):
            raise BadInput(f"{path}: this must be {KINDS[hint]}" + (", and not negative or huge" if fits else ""))
        return value
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return None if value is None and NoneType in parts else _read(parts[0], value, path, within)
    if origin is Literal:
        if value not in parts:
            raise BadInput(f"{path}: this must be one of {', '.join(parts)}")
        return value
    if origin is tuple:
        if not isinstance(value, list) or (parts[-1] is not ... and len(value) != len(parts)):
            raise BadInput(f"{path}: this must be a list" + ("" if parts[-1] is ... else f" of {len(parts)}"))
        return tuple(_read(parts[0], each, f"{path}[{index}]", within) for index, each in enumerate(value))
    if not isinstance(value, dict):
        raise BadInput(f"{path}: this must be an object")
    if hint is Procedure:
        value = {"title": value.get("id", ""), "line": 0, **value}
    if hint is ChoiceStep:
        value = {"type": "choice", **value}
    if hint not in (Step, ChoiceStep):
        return _record(hint, value, path, within)
    if not isinstance(step := _step(value, path, within._replace(depth=within.depth + 1)), hint):
        raise BadInput(f"{path}.type: this must be choice")
    return step


def _record(kind: Any, given: Mapping[str, Any], path: str, within: _Within) -> Any:
    defaults, hints = _defaults(kind), _hints(kind)
    if unknown := given.keys() - defaults.keys():  # a misspelt `elsewhere` or `doubts` must not remove a guard
        raise BadInput(f"{path}.{min(unknown)}: there is no such field")
    for name, default in defaults.items():
        if default is MISSING and name not in given:
            raise BadInput(f"{path}.{name}: this is missing")
    return kind(**{name: _read(hints[name], value, f"{path}.{name}", within) for name, value in given.items()})


def _step(data: dict[str, Any], path: str, within: _Within) -> Step:
    breathe()
    if within.depth > MAX_DEPTH:
        raise BadInput(f"{path[:60]}...: steps are nested more than {MAX_DEPTH} deep")
    given = {"line": 0, "end_line": data.get("line", 0), **data}
    name = given.pop("type", None)
    if not isinstance(name, str) or name not in STEP_TYPES:
        raise BadInput(f"{path}.type: this must be one of {', '.join(STEP_TYPES)}")
    if name == "command":
        given.setdefault("commands", [])
    step: Step = _record(STEP_TYPES[name], given, path, within)
    if isinstance(step, OnStep) and not _slots_fit(step.opener.text, step.opener.slots):
        raise BadInput(f"{path}.opener.slots: they do not fit the text")
    if isinstance(step, FileStep) and not (
        _slots_fit(step.path, step.path_slots) and _slots_fit(step.content, step.slots)
    ):
        raise BadInput(f"{path}.slots: they do not fit the text")
    if isinstance(step, ChoiceStep) and not step.options:
        raise BadInput(f"{path}.options: a choice needs at least one")
    if isinstance(step, CommandStep):
        step = _consistent(step, path, within.format, rated="risk" in given)
    if getattr(step, "decision", "") == "ask" and not any(doubt.kind == "doubtful" for doubt in step.doubts):
        step = replace(step, doubts=(*step.doubts, Doubt("doubtful", "it may not be meant to run")))
    return step


def _consistent(step: CommandStep, path: str, version: int, rated: bool) -> CommandStep:
    """What is shown must be what runs, also after someone has edited `command` or `risk`."""
    commands = step.commands
    if not _spells_out(step):
        try:
            commands = (script_command(step.command, step.line),) if step.interpreter else ()
            commands = (console_command(step.command, step.line, step.language),) if step.language else commands
            commands = commands or analyse(step.command, step.line)
        except BadInput as error:
            raise BadInput(f"{path}.command: {error}") from None
        if not commands:
            raise BadInput(f"{path}.command: there is no command in it")
        if version > 1:
            from stepwell.runbook.reader.code.command_steps import with_values  # slow to import

            step = with_values(replace(step, commands=commands))
            commands = step.commands
    found = gravest(command.risk for command in commands)
    risk = gravest((found, step.risk)) if rated else found
    if risk != found:
        commands = tuple(command._replace(risk=risk) for command in commands)
    return step if (commands, risk) == (step.commands, step.risk) else replace(step, commands=commands, risk=risk)


def _spells_out(step: CommandStep) -> bool:
    """Whether `command` is just the `commands`, with blank lines and comments between them."""
    between, position = re.compile(r"(?:\s++|#[^\n]*+)*+"), 0
    for command in step.commands:
        if not step.command.startswith(command.text, position) and (gap := between.match(step.command, position)):
            position = gap.end()
        if not step.command.startswith(command.text, position) or not _slots_fit(
            command.text, command.slots, step.values
        ):
            return False
        position += len(command.text)
        if step.command[position : position + 1].strip():
            return False
    return bool(step.commands and between.fullmatch(step.command, position))


def _slots_fit(text: str, slots: tuple[Slot, ...], values: tuple[str, ...] | None = None) -> bool:
    """After an edit they may point at other text. A slot is known by its name, its variable, or its step's `values`."""
    edges = [0, *(edge for slot in slots for edge in (slot.start, slot.end)), len(text)]
    return edges == sorted(edges) and all(
        slot.name in text[slot.start : slot.end]
        or text.endswith((f"{slot.name}=", f'{slot.name}="', f"{slot.name}='"), 0, slot.start)
        or (slot.reason and (values is None or text[slot.start : slot.end] in values))
        for slot in slots
    )


def _with_main(program: Program) -> Program:
    """A hand-written Program may leave out `main` and `sections`: its procedures then run in order."""
    procedures = {procedure.id: procedure for procedure in program.procedures}
    if len(procedures) < len(program.procedures):
        raise BadInput("program.procedures: two of them have the same id")
    main = procedures.pop("main", Procedure("main", program.name, 0))
    placed: set[str] = set()
    for procedure in (main, *procedures.values()):
        placed.add(procedure.id)
        for section in procedure.sections:
            if section not in procedures or section in placed:
                raise BadInput(f"program.procedures: {section}, a section of {procedure.id}, must follow it, once")
            placed.add(section)
        offered = [name for choice in procedure.choices for option in choice.options for name in option.sections]
        if len(set(offered) & set(procedure.sections)) < len(offered):
            raise BadInput(f"program.procedures: the choices of {procedure.id} may offer only its sections, once each")
    listed = {section for procedure in program.procedures for section in procedure.sections}
    main = main._replace(sections=(*main.sections, *(name for name in procedures if name not in listed)))
    return program._replace(procedures=(main, *procedures.values()))
