"""Putting values into a command's slots."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from stepwell.engine.effects.people import AskGiven, Doubt
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.entries import Work
from stepwell.engine.frames import Variable
from stepwell.engine.places import Place
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure
from stepwell.runbook.analysis import input_key
from stepwell.runbook.execution.values.expansions import PLAIN_WORD
from stepwell.runbook.execution.values.variables import INHERITED
from stepwell.runbook.program import Command, Slot

OVERRIDES = "runbook.overrides"  # by the name of the variable
# What stays a literal in any script's language, by what its slot is within.
LITERALS = {"string": r"[\w +:,./=-]*(?:(?<=\w)@[\w.-]+)?", "code": r"-?[0-9]+(?:\.[0-9]+)?"}


class Override(NamedTuple):
    """A value from --var that stands in for what the page assigns."""

    literal: str  # the first that the page assigned on this path; another one is not replaced
    value: str
    given: str  # as --var had it, before any change by hand


def each_in(commands: Iterable[Command]) -> list[tuple[Command, Slot]]:
    return [(command, slot) for command in commands for slot in command.slots]


def holder(services: Services, name: str) -> tuple[str, Variable] | None:
    """The variable that fills placeholders of this name: the latest that is spelt like it."""
    key, own = input_key(name), services.task.frame.visible()
    usable = [pair for pair in own.items() if input_key(pair[0]) == key and pair[1].type != INHERITED]
    return max(reversed(usable), key=lambda pair: pair[1].at, default=None)


def read_overrides(services: Services, place: Place, commands: Sequence[Command]) -> Work[None]:
    """Only the runtime knows what a person gave: to the engine, one variable is like another."""
    assigned = [(command, slot) for command, slot in each_in(commands) if slot.kind == "assignment"]
    if not assigned:
        return
    given = (yield from AskGiven(place, tuple(dict.fromkeys(slot.name for _, slot in assigned)))).values or {}
    overrides: dict[str, Override] = dict(services.task.locals.get(OVERRIDES, {}))
    for command, slot in assigned:
        earlier = overrides.get(slot.name)
        if slot.name in given and (earlier is None or earlier.given != given[slot.name]):
            literal = earlier.literal if earlier else _text(command, slot)
            overrides[slot.name] = Override(literal, given[slot.name], given[slot.name])
    services.task.locals[OVERRIDES] = overrides


def value_of(services: Services, command: Command, slot: Slot) -> str | None:
    if slot.kind != "assignment":
        return held[1].text if (held := holder(services, slot.name)) else None
    override: Override | None = services.task.locals.get(OVERRIDES, {}).get(slot.name)
    return override.value if override and override.literal == _text(command, slot) else None


def filled(services: Services, command: Command, instead: Mapping[str, str] | None = None) -> ShellText:
    """The command with its slots' values, or with `instead` by input key. It never runs with a placeholder left in."""
    parts, source, done = [], "", 0
    for slot in command.slots:
        value = value_of(services, command, slot)
        if slot.kind != "assignment" and instead:
            value = instead.get(input_key(slot.name), value)
        if value is None and slot.kind != "assignment":
            raise Failure(f"{label(command, slot)} has no value", "variable")
        if value is not None:
            source, done = source + command.text[done : slot.start], slot.end
            if _is_literal(slot, value):  # the shell's quoting would spoil it
                source += value
            else:
                parts += [source, value]
                source = ""
    return ShellText((*parts, source + command.text[done:]))


def _is_literal(slot: Slot, value: str) -> bool:
    return bool(slot.within and re.fullmatch(LITERALS[slot.within], value))


def joined(texts: Sequence[ShellText]) -> ShellText:
    """One on each line."""
    parts = [""]
    for index, text in enumerate(texts):
        parts[-1] += "\n" * bool(index) + text.parts[0]
        parts += text.parts[1:]
    return ShellText(tuple(parts))


def label(command: Command, slot: Slot) -> str:
    return slot.name if slot.kind == "assignment" else _text(command, slot)


def doubts(services: Services, command: Command) -> Iterator[Doubt]:
    for slot in command.slots:
        value, name = value_of(services, command, slot), label(command, slot)
        if value is None:
            if slot.kind == "assignment" and (override := services.task.locals.get(OVERRIDES, {}).get(slot.name)):
                said = f"{name}={override.value} was given in place of {override.literal}"
                yield Doubt("assigned", f"{said}, but here the page sets it to {_text(command, slot)}.")
        elif not value.strip() and command.risk != "read":
            yield Doubt("empty", f"{name} is empty.")
        elif slot.within and not _is_literal(slot, value):
            yield Doubt("nested", f"The script may read the value of {name} as code.")
        elif slot.nested and not PLAIN_WORD.fullmatch(value):
            yield Doubt("nested", f"{name} is not a plain word, and another shell will read it as code.")


def _text(command: Command, slot: Slot) -> str:
    return command.text[slot.start : slot.end]
