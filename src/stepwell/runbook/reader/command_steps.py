"""Command steps, from the verdict on a piece of code."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from stepwell.engine.effects.people import Doubt
from stepwell.runbook.analyser import Analysed, Analyser, Risks, gravest, script_command
from stepwell.runbook.program import CommandStep
from stepwell.runbook.reader.code.fences import Verdict
from stepwell.runbook.reader.code.prompts import Prompt
from stepwell.runbook.reader.code.transcript import Piece
from stepwell.runbook.reader.cues.prose import words_to_replace
from stepwell.runbook.reader.target_inference import TargetTracker, Where
from stepwell.shellsyntax.words import ShellError

SAME_NAME = ("name", "cwd", "background", "save", "timeout", "retries", "on")


class Placed(NamedTuple):
    analysed: Analysed
    prompt: Prompt | None
    where: Where


class Commands:
    def __init__(self, risks: Risks | None) -> None:
        self.analyser = Analyser(risks)
        self.targets = TargetTracker()
        self.to_replace: dict[str, str] = {}  # words, each with the code that the prose gives for it
        self.console_opened = False

    def steps(
        self, verdict: Verdict, example: str = "", attributes: Mapping[str, Any] | None = None
    ) -> list[CommandStep]:
        """One step, unless its commands are for different machines. `example` is the sentence that calls it one."""
        attributes = attributes or {}
        targets = TargetTracker() if "on" in attributes else self.targets
        for comment in verdict.comments:
            self.to_replace.update(words_to_replace(comment.text))
        found = [(analysed, piece.prompt) for piece in verdict.pieces for analysed in self._analyse(piece, verdict)]
        self.console_opened |= any("console" in analysed.traits for analysed, _ in found)
        groups = _by_machine([Placed(*each, where) for each, where in zip(found, targets.place(found), strict=True)])
        steps = [_step(group, verdict, whole=len(groups) == 1) for group in groups]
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
    """A block is split only where a prompt shows that it has moved to another machine."""
    groups = [placed[:1]] if placed else []
    for before, each in pairwise(placed):
        if each.prompt and each.prompt.machine and each.where.machine != before.where.machine:
            groups.append([])
        groups[-1].append(each)
    return groups


def _step(placed: Sequence[Placed], verdict: Verdict, whole: bool) -> CommandStep:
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
        elsewhere=any(each.where.elsewhere for each in placed),
        machine=next((each.where.machine for each in placed if each.where.machine), ""),
        local=all(each.where.local for each in placed),
        interpreter=verdict.interpreter,
    )


def _with_attributes(step: CommandStep, attributes: Mapping[str, Any]) -> CommandStep:
    changes = {name: attributes[name] for name in SAME_NAME if name in attributes}
    changes["elsewhere"] = step.elsewhere or "on" in attributes
    commands = step.commands
    if risk := attributes.get("risk"):
        changes["risk"] = risk
        commands = tuple(command._replace(risk=risk) for command in commands)
    terminal = attributes.get("interactive", True)
    if not terminal:
        commands = tuple(command._replace(interactive=False) for command in commands)
    excluded = attributes.get("excludeFromRunAll", False)
    return replace(step, commands=commands, terminal=terminal, excluded=excluded, **changes)
