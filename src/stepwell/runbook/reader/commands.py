"""Command steps, from the verdict on a piece of code."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

from stepwell.engine.effects.people import Doubt
from stepwell.runbook.program import CommandStep
from stepwell.runbook.reader.blocks import Verdict
from stepwell.runbook.reader.transcript import Piece
from stepwell.runbook.reader.whereabouts import Where, Whereabouts
from stepwell.runbook.shell import Analysed, Analyser, Risks, gravest, script_command
from stepwell.runbook.shell.words import ShellError

SAME_NAME = ("name", "cwd", "background", "save", "timeout", "retries", "on")


class Placed(NamedTuple):
    analysed: Analysed
    where: Where


class Commands:
    def __init__(self, risks: Risks | None) -> None:
        self.analyser = Analyser(risks)
        self.whereabouts = Whereabouts()
        self.to_replace: dict[str, str] = {}  # words, each with the code that the prose gives for it
        self.console_opened = False

    def steps(
        self, verdict: Verdict, example: str = "", attributes: Mapping[str, Any] | None = None
    ) -> list[CommandStep]:
        """One step, unless its commands are for different machines. `example` is the sentence that calls it one."""
        attributes = attributes or {}
        whereabouts = Whereabouts() if "on" in attributes else self.whereabouts
        placed = [
            Placed(analysed, whereabouts.place(analysed, piece.prompt))
            for piece in verdict.pieces
            for analysed in self._analyse(piece, verdict)
        ]
        self.console_opened |= any("console" in each.analysed.traits for each in placed)
        elsewhere = "on" in attributes or any(each.where.elsewhere for each in placed)
        groups = _by_machine(placed)
        steps = [_step(group, verdict, elsewhere, whole=len(groups) == 1) for group in groups]
        steps = [_with_attributes(step, attributes) for step in steps] if attributes else steps
        doubt = Doubt("example", example)
        return [replace(s, doubts=(*s.doubts, doubt)) if example and s.risk != "read" else s for s in steps]

    def _analyse(self, piece: Piece, verdict: Verdict) -> list[Analysed]:
        line = verdict.line + piece.row
        if verdict.interpreter:
            return [Analysed(script_command(piece.text, line), (verdict.interpreter,))]
        # "Replace `a` with `b`" may describe what the command does.
        words = [
            word for word, new in self.to_replace.items() if word in piece.text and not (new and new in piece.text)
        ]
        try:
            return self.analyser.analyse(piece.text, line, words)
        except ShellError:
            return [self.analyser.salvage(piece.text.strip(), line, words)]


def _by_machine(placed: list[Placed]) -> list[list[Placed]]:
    """A shell that a command opens takes the rest of its block with it."""
    groups: list[list[Placed]] = []
    inside = False
    for machine, group in groupby(placed, key=lambda each: each.where.machine):
        if groups and inside and not machine:
            groups[-1] += group
        else:
            groups.append(list(group))
        inside = groups[-1][-1].analysed.command.opens_shell
    return groups


def _step(placed: Sequence[Placed], verdict: Verdict, elsewhere: bool, whole: bool) -> CommandStep:
    commands = tuple(each.analysed.command for each in placed)
    rows = [(command.line, command.text) for command in commands]
    if whole:
        rows = sorted(rows + [(verdict.line + each.row, each.text.strip()) for each in verdict.comments])
    return CommandStep(
        id="",
        line=commands[0].line,
        end_line=commands[-1].line + commands[-1].text.count("\n"),
        command="\n".join(text for _, text in rows),
        commands=commands,
        decision=verdict.decision,
        risk=gravest(command.risk for command in commands),
        reason=verdict.reason,
        doubts=(Doubt("doubtful", verdict.reason),) if verdict.decision == "ask" else (),
        elsewhere=elsewhere,
        machine=placed[0].where.machine,
        local=placed[0].where.local,
        interpreter=verdict.interpreter,
    )


def _with_attributes(step: CommandStep, attributes: Mapping[str, Any]) -> CommandStep:
    changes = {name: attributes[name] for name in SAME_NAME if name in attributes}
    commands = step.commands
    if risk := attributes.get("risk"):
        changes["risk"] = risk
        commands = tuple(command._replace(risk=risk) for command in commands)
    terminal = attributes.get("interactive", True)
    if not terminal:
        commands = tuple(command._replace(interactive=False) for command in commands)
    excluded = attributes.get("excludeFromRunAll", False)
    return replace(step, commands=commands, terminal=terminal, excluded=excluded, **changes)
