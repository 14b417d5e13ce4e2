"""The variables that a command expands, as bash would find them."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from stepwell.engine.effects.shell_text import ShellText
from stepwell.runbook.program import Command
from stepwell.shellsyntax.behaviour import Behaviour
from stepwell.shellsyntax.places import HOLE, places
from stepwell.shellsyntax.risk import Risks
from stepwell.shellsyntax.syntax import parse
from stepwell.shellsyntax.words import BLANK, Line, ShellError

PLAIN_WORD = re.compile(r"[\w@%+=:,./-]+")
PARAMETER = re.compile(r"\\.|\$\$|\$(?:(?P<bare>\w+)|\{(?P<braced>\w+)\}|\{[#!]?(?P<modified>\w+))", re.DOTALL)
ARITHMETIC = frozenset({"arithmetic", "subscript", "range", "tested name"})
MAY_COUNT = re.compile(r"\(\(|\[|\blet\b|\$\{")


class Expansion(NamedTuple):
    name: str
    start: int
    end: int
    plain: bool  # `$x` or `${x}`, and not `${x:-d}`, `${x%/}` or `${a[0]}`


def expanded(command: Command) -> list[str]:
    """Their names, in order."""
    return list(dict.fromkeys([*(each.name for each in _find(_without_slots(command))), *command.reads]))


def evaluated(command: Command) -> set[str]:
    """Those whose values another shell reads as code, as after `eval`, `sh -c` or `ssh`."""
    return set(_evaluated(_without_slots(command)))


@lru_cache(maxsize=256)
def _evaluated(text: str) -> frozenset[str]:
    stretches = [stretch for line in _lines(text) for stretch in Behaviour(line, Risks(), {}).reread]
    return frozenset(each.name for each in _find(text) if any(start <= each.start < end for start, end in stretches))


def is_counted_with(command: Command, name: str) -> bool:
    """Whether bash takes its value as arithmetic, as in `$((x + 1))` or `[[ $x -gt 1 ]]`."""
    text = re.sub(rf"\$\{{{name}\}}|\$?\b{name}\b", HOLE, _without_slots(command))
    return any(not ARITHMETIC.isdisjoint(place.kinds) for place in places(text))


def is_split(command: Command, name: str) -> bool:
    """Whether it expands the variable outside quotes, where bash makes words of its value."""
    text = re.sub(rf"\$\{{{re.escape(name)}\b[^{{}}]*\}}|\${re.escape(name)}\b", HOLE, _without_slots(command))
    return any(not place.is_quoted for place in places(text))


def substituted(text: ShellText, values: Mapping[str, str], marks: Mapping[str, str] | None = None) -> ShellText:
    """The text with these values put in, wherever bash is sure to come to the same word.

    A variable in `marks` becomes a value part that holds its mark.
    """
    if not (values or marks) or any("<<" in source for source in text.parts[::2]):
        return text
    whole = "".join(BLANK if index % 2 else part for index, part in enumerate(text.parts))
    waiting = [each for each in reversed(_find(whole)) if each.plain] if _lines(whole) else []
    parts, done = [""], 0
    for index, part in enumerate(text.parts):
        if index % 2:
            parts, done = [*parts, part, ""], done + 1
            continue
        end = done + len(part)
        while waiting and waiting[-1].end <= end:
            each = waiting.pop()
            parts[-1] += whole[done : each.start]
            if marks and each.name in marks:
                parts += [marks[each.name], ""]
            else:
                value = values.get(each.name, "")
                parts[-1] += value if PLAIN_WORD.fullmatch(value) else whole[each.start : each.end]
            done = each.end
        parts[-1] += whole[done:end]
        done = end
    return ShellText(tuple(parts))


def _without_slots(command: Command) -> str:
    text = command.text
    for slot in command.slots:
        if slot.kind != "assignment":  # that is the page's own shell text
            text = text[: slot.start] + BLANK * (slot.end - slot.start) + text[slot.end :]
    return text


@lru_cache(maxsize=256)  # each step asks several times
def _lines(text: str) -> list[Line]:
    try:
        return list(parse(text)) if "$" in text else []
    except ShellError:
        return []


@lru_cache(maxsize=256)
def _find(text: str) -> tuple[Expansion, ...]:
    literal = bytearray(len(text))
    for start, end in (span for line in _lines(text) for span in line.quoted):
        literal[start:end] = b"\1" * len(literal[start:end])
    return tuple(
        Expansion(name, *found.span(), plain=not found["modified"])
        for found in PARAMETER.finditer(text)
        if (name := found["bare"] or found["braced"] or found["modified"] or "").isidentifier()
        and not literal[found.start()]
    )
