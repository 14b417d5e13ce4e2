"""Shell source as the commands of a Program: where each ends, what it needs, and what it may do."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

from stepwell.engine.effects.people import Risk
from stepwell.engine.text import BadInput
from stepwell.runbook import placeholders
from stepwell.runbook.program import Command, Slot
from stepwell.shellsyntax import consoles
from stepwell.shellsyntax.arguments import has_option, program_name
from stepwell.shellsyntax.behaviour import Behaviour
from stepwell.shellsyntax.risk import Risks, code_risk, gravest, guess
from stepwell.shellsyntax.syntax import parse
from stepwell.shellsyntax.variables import ValueFlow
from stepwell.shellsyntax.words import Call, Line, ShellError
from stepwell.shellsyntax.wrappers import handoffs

__all__ = [
    "Analysed",
    "Analyser",
    "Risks",
    "analyse",
    "blank_risk",
    "blanked",
    "console_command",
    "gravest",
    "script_command",
    "statement_roles",
]


Spans = tuple[tuple[int, int], ...]
Finder = Callable[[str], list[Slot]]  # of placeholders, which must be hidden before the text is parsed


class Analysed(NamedTuple):
    command: Command
    programs: tuple[str, ...] = ()  # those that it starts on this machine, as written
    traits: frozenset[str] = frozenset()
    quoted: Spans = ()  # these count from the start of the command
    comments: Spans = ()
    reread: Spans = ()


def analyse(text: str, line: int = 1, risks: Risks | None = None) -> tuple[Command, ...]:
    """The top-level commands, one for each logical line. Raises BadInput if the text is not valid shell."""
    try:
        return tuple(each.command for each in Analyser(risks).analyse(text, line))
    except ShellError as error:
        row = line + text.count("\n", 0, error.position)
        raise BadInput(f"not valid shell at line {row}: {error}") from None


def script_command(script: str, line: int) -> Command:
    """A script for another interpreter, of which little can be known."""
    return Command(script, line, code_risk(script))


def blanked(command: Command) -> str:
    """Its text, with a word of the same length in each slot."""
    text = list(command.text)
    for slot in command.slots:
        text[slot.start : slot.end] = "x" * (slot.end - slot.start)
    return "".join(text)


def blank_risk(statements: Command, language: str) -> Risk:
    """Of input for a console, before it has its values."""
    return consoles.rate(re.sub(r"\$\{(\w+)\}", r"\1", blanked(statements)), language)


def statement_roles(commands: Sequence[Command], language: str) -> list[str]:
    try:
        return [each.role for command in commands for each in consoles.syntax(language).split(blanked(command))]
    except consoles.Unfinished:
        return []


def console_command(text: str, line: int, language: str, slots: tuple[Slot, ...] = ()) -> Command:
    command = Command(text, line, slots=slots)
    return command._replace(risk=blank_risk(command, language))


class Analyser:
    """Reads the blocks of one runbook, remembering the functions that they define."""

    def __init__(self, risks: Risks | None = None) -> None:
        self.risks = risks or Risks()
        self.functions: dict[str, Risk] = {}
        self.flow = ValueFlow()

    def analyse(self, text: str, row: int = 1, find: Finder = placeholders.candidates) -> list[Analysed]:
        """Raises ShellError."""
        slots = find(text)
        lines = list(parse(placeholders.masked(text, slots)))
        if slots and (kept := placeholders.confirmed(text, slots, lines)) != slots:
            slots, lines = kept, list(parse(placeholders.masked(text, kept)))
        starts = [slot.start for slot in slots]
        found, position = [], 0
        for line, behaviour in [(line, self._behaviour(line)) for line in lines]:
            row += text.count("\n", position, line.start)
            position = line.start
            own = slots[bisect_left(starts, line.start) : bisect_left(starts, line.end)]
            found.append(self._command(text, line, behaviour, row, own))
        return found

    def whole(self, text: str, row: int = 1) -> Analysed:
        """One command, valid or not."""
        try:
            found = self.analyse(text, row)
        except ShellError:
            found = []
        return found[0] if len(found) == 1 else self.salvage(text, row)

    def salvage(self, text: str, row: int = 1, find: Finder = placeholders.candidates) -> Analysed:
        """Text that is not valid shell, as one command that a person can edit. Its lines are rated one by one."""
        risks: list[Risk] = ["change"]
        parts: list[Analysed] = []
        for each in text.split("\n"):
            try:
                parts += self.analyse(each)
            except ShellError:
                risks.append(guess("", each.split()))
        slots = tuple(slot._replace(nested=True) for slot in find(text))
        reads = tuple({name: None for part in parts for name in part.command.reads})
        sets = tuple({name: None for part in parts for name in part.command.sets})
        risk = gravest(risks + [part.command.risk for part in parts])
        command = Command(text, row, risk, slots, tuple(name for name in reads if name not in sets), sets)
        opens = any(part.command.opens_shell for part in parts)
        programs = tuple(program for part in parts for program in part.programs)
        return Analysed(command, programs, frozenset({"fails to open"} if opens else ()), reread=((0, len(text)),))

    def _behaviour(self, line: Line) -> Behaviour:
        behaviour = Behaviour(line, self.risks, self.functions)
        self.functions.update(dict.fromkeys(line.functions, behaviour.risk))
        self.flow.add(line, behaviour.evaluated)
        return behaviour

    def _command(self, text: str, line: Line, behaviour: Behaviour, row: int, slots: list[Slot]) -> Analysed:
        reread = behaviour.reread + self.flow.stretches(line)
        traits = frozenset(() if line.functions else behaviour.traits)
        source = text[line.start : line.end]
        alone = [word.text for word in line.calls[0].words] if len(line.calls) == 1 and not line.compound else []
        command = Command(
            text=source if source.rstrip().endswith("\\") else source.rstrip(" \t"),
            line=row,
            risk=behaviour.risk,
            slots=tuple(
                slot._replace(
                    start=slot.start - line.start,
                    end=slot.end - line.start,
                    nested=any(start <= slot.start < end for start, end in reread),
                )
                for slot in slots
            ),
            reads=tuple(line.reads),
            sets=tuple(line.sets),
            pipeline=tuple(map(_stage, line.stages)),
            opens_shell="opens" in traits,
            leaves_shell=alone in (["exit"], ["logout"]),
            changes_context=not traits.isdisjoint(("context", "opens")),
            endless="endless" in traits and not any(program_name(each) == "timeout" for each in behaviour.programs),
            interactive="interactive" in traits,
            sets_unknown="sets anything" in traits,
            console=behaviour.console,
        )
        spans = (
            tuple(sorted((start - line.start, end - line.start) for start, end in each))
            for each in (line.quoted, line.comments, reread)
        )
        return Analysed(command, tuple(behaviour.programs), traits, *spans)


def _stage(call: Call | None) -> str:
    words = call.words if call else []
    if words and words[0].text in ("sudo", "command", "env", "nice"):
        words = list(handoffs(words[0].text, words[1:])[0].words) or words
    program = words[0].text.rpartition("/")[2] if words else ""
    if program_name(program) == "grep":
        return "grep -q" if has_option([word.text for word in words], "-q", "--quiet", "--silent") else "grep"
    return program if program.isascii() else ""
