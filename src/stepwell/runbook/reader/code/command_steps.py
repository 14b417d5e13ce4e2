"""Command steps, from the verdict on a piece of code."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from stepwell.engine.effects.people import Doubt
from stepwell.runbook.analyser import Analysed, Analyser, Risks, console_command, gravest, script_command
from stepwell.runbook.program import Command, CommandStep, FileStep
from stepwell.runbook.reader.code import consoles, values
from stepwell.runbook.reader.code.fences import Verdict
from stepwell.runbook.reader.code.files import File
from stepwell.runbook.reader.code.prompts import Prompt
from stepwell.runbook.reader.code.target_inference import TargetTracker, Where
from stepwell.runbook.reader.code.transcript import Piece
from stepwell.runbook.reader.code.values import Hints, ValueFinder
from stepwell.runbook.reader.markup.blocks import Code, Settings
from stepwell.shellsyntax.consoles import LEAVES
from stepwell.shellsyntax.words import ShellError

SAME_NAME = ("name", "cwd", "background", "save", "timeout", "retries", "on")
READS_STATUS = r"(?:(?![;|&\n]|\$\().)*\$(?:\?|\{\?\}|\{?PIPESTATUS)"  # before it has run anything of its own


class Placed(NamedTuple):
    command: Command
    prompt: Prompt | None
    where: Where


class CommandSteps:
    """Holds what the commands so far have left behind: functions, shells, consoles and values."""

    def __init__(self, risks: Risks | None, page: str) -> None:
        self.analyser = Analyser(risks)
        self.targets = TargetTracker(page)
        self.values = ValueFinder(page)
        self.console: Command | None = None  # that opened the console which is open
        self.consoles_opened: set[str] = set()  # their languages
        self.last_console = ""  # the language of the one that the last shell command opened, until it is left
        self._console_where = Where()
        self._own_consoles = set(re.findall(r"""\bconsole=["']?([\w+-]+)""", page) if "console=" in page else ())
        self._level = self._console_level = 0  # of this section, and of the one that opened it

    def enter_section(self, title: str, level: int) -> None:
        self.values.enter_section()
        self.console = self.console if level > self._console_level else None
        self._level = level
        self.targets.enter_section(title, level)

    def steps(self, verdict: Verdict, example: str, hints: Hints) -> list[CommandStep]:
        """One step, unless its commands are for different machines. `example` is the sentence that calls it one."""
        settings = hints.settings
        for comment in verdict.comments:
            self.values.hear(comment.text)
            self.targets.hear_comment(comment.text)
        if verdict.language:
            steps = [self._console_step(verdict, hints)]
        else:
            groups = _by_machine(self._placed(verdict, hints), whole=not set(SAME_NAME).isdisjoint(settings))
            steps = [_step(group, verdict, whole=len(groups) == 1) for group in groups]
        steps = [_with_settings(step, settings) for step in steps] if settings else steps
        doubt = Doubt("example", example)
        return [replace(s, doubts=(*s.doubts, doubt)) if example and s.risk != "read" else s for s in steps]

    def _placed(self, verdict: Verdict, hints: Hints) -> list[Placed]:
        found = [(each, piece.prompt) for piece in verdict.pieces for each in self._analyse(piece, verdict, hints)]
        places = (TargetTracker() if "on" in hints.settings else self.targets).place(found)
        if verdict.interpreter:
            commands = [self.values.in_script(each.command, verdict.interpreter, hints) for each, _ in found]
        else:
            commands = [
                self.values.in_command(each, hints)._replace(console=consoles.opened_by(each, self._own_consoles))
                for each, _ in found
            ]
        commands = _with_statuses(commands)
        self.console = next((each for each in commands[-1:] if each.console), None)
        self.last_console = self.console.console if self.console else ""
        self._console_where = places[-1] if places else Where()
        self.consoles_opened.update(each.console for each in commands if each.console)
        self._console_level = max(self._level, 1)
        return [Placed(command, each[1], where) for command, each, where in zip(commands, found, places, strict=True)]

    def _analyse(self, piece: Piece, verdict: Verdict, hints: Hints) -> list[Analysed]:
        line = verdict.line + piece.row
        if verdict.interpreter:
            return [Analysed(script_command(piece.text, line), (verdict.interpreter,))]
        try:
            return self.analyser.analyse(piece.text, line, self.values.finder(hints.settings))
        except ShellError:
            return [self.analyser.salvage(piece.text.strip(), line, self.values.finder(hints.settings))]

    def _console_step(self, verdict: Verdict, hints: Hints) -> CommandStep:
        text = "\n".join(piece.text for piece in verdict.pieces).strip()
        slots = consoles.slots_of(text, verdict.language, self.values.in_text(text, hints, is_code=True), hints)
        command = console_command(text, verdict.line + verdict.pieces[0].row, verdict.language, slots)
        self.consoles_opened.update([verdict.language] if verdict.decision == "run" else [])
        where = self._where(command._replace(text="", risk="change"))
        if self.console and self.console.console == verdict.language:
            is_moved = where.machine not in ("", self._console_where.machine) and self.targets.direct
            where = (
                where
                if is_moved
                else self._console_where._replace(reason=f"line {self.console.line} opens its console", moved_on=False)
            )
        if LEAVES.fullmatch(text.rpartition("\n")[2].strip()):
            self.console, self.last_console = None, ""
        step = _step([Placed(command, None, where)], verdict, whole=True)
        return replace(step, language=verdict.language, end_line=verdict.line + verdict.pieces[-1].row)

    def go_on(self, opener: str, line: int) -> None:
        """For what is nested under "On `ssh db1`:" or "On `psql`:"."""
        command = self.analyser.whole(opener, line).command
        self.console, self._console_where = command if command.console else None, Where()
        self.targets = TargetTracker() if command.console else TargetTracker.inside(opener)

    def opener(self, text: str, line: int, settings: Settings) -> Command:
        return self.values.in_command(self.analyser.whole(text, line), Hints(settings=settings))

    def _where(self, command: Command) -> Where:
        return self.targets.place([(Analysed(command, ("cat",)), None)])[0]

    def file_step(self, code: Code, file: File, hints: Hints) -> FileStep:
        where = self._where(Command(file.path, code.line))
        doubts = [Doubt("doubtful", file.doubt)] if file.doubt else []
        step = FileStep(
            id="",
            line=code.line,
            end_line=code.end_line,
            path=file.path,
            content=file.content,
            path_slots=() if file.by_hand else tuple(self.values.finder(hints.settings)(file.path)),
            slots=() if file.by_hand else self.values.in_text(file.content, hints),
            by_hand=file.by_hand,
            append=file.append,
            reason=file.reason,
            doubts=tuple(doubts),
            **_place([where]),
        )
        return replace(step, **_said_place(hints.settings))


def with_values(step: CommandStep) -> CommandStep:
    """For a step whose text was edited in its Program: its values, as far as they can be told with no page."""
    finder = ValueFinder(step.command)
    if step.language:
        slots = consoles.slots_of(step.command, step.language, finder.in_text(step.command, Hints(), True), Hints())
        commands = [console_command(step.command, step.line, step.language, slots)]
    elif step.interpreter:
        commands = [finder.in_script(step.commands[0], step.interpreter, Hints())]
    else:
        found = Analyser().analyse(step.command, step.line, finder.finder({}))
        commands = _with_statuses([finder.in_command(each, Hints()) for each in found])
    return replace(step, commands=tuple(commands), values=values.texts(commands))


def _with_statuses(commands: list[Command]) -> list[Command]:
    read = [*map(reads_status, commands[1:]), False]
    return [each._replace(status_read=True) if is_read else each for each, is_read in zip(commands, read, strict=False)]


def reads_status(command: Command) -> bool:
    return "$" in command.text and bool(re.match(READS_STATUS, command.text))


def _by_machine(placed: list[Placed], whole: bool) -> list[list[Placed]]:
    """A block is split where a prompt shows that it has moved to another machine, and after it has left this one."""
    groups = [placed[:1]] if placed else []
    for before, each in pairwise(placed):
        has_moved = each.prompt and each.prompt.machine and each.where.machine != before.where.machine
        has_left = before.where.opens and not before.where.elsewhere and not whole
        if has_moved or has_left:
            groups.append([])
        groups[-1].append(each)
    return groups


def _step(placed: Sequence[Placed], verdict: Verdict, whole: bool) -> CommandStep:
    commands = tuple(each.command for each in placed)
    rows = [(command.line, command.text) for command in commands]
    if whole:
        rows = sorted(rows + [(verdict.line + each.row, each.text.strip()) for each in verdict.comments])
    return CommandStep(
        id="",
        line=commands[0].line,
        end_line=commands[-1].line + commands[-1].text.count("\n"),
        command="\n".join(text for _, text in rows),
        commands=commands,
        decision="send" if verdict.language and verdict.decision == "run" else verdict.decision,
        risk=gravest(command.risk for command in commands),
        reason=verdict.reason,
        doubts=(Doubt("doubtful", verdict.reason),) if verdict.decision == "ask" else (),
        interpreter=verdict.interpreter,
        values=values.texts(commands),
        **_place([each.where for each in placed]),
    )


def _place(places: Sequence[Where]) -> dict[str, Any]:
    return {
        "elsewhere": any(each.elsewhere for each in places),
        "machine": next((each.machine for each in places if each.machine), ""),
        "local": all(each.local for each in places),
        "moved_on": places[0].moved_on,
        "place_reason": next(
            (each.reason for each in sorted(places, key=lambda each: not each.machine) if each.reason), ""
        ),
    }


def _said_place(settings: Settings) -> dict[str, Any]:
    """`where=here` is this machine, and `where=shell` whichever shell the run is in."""
    if "on" in settings:
        return {"on": settings["on"], "elsewhere": True}
    if not (where := settings.get("where")):
        return {}
    machine = "" if where in ("here", "shell") else where
    return _place([Where(bool(machine), machine, where == "here", reason="the author says so")])


def _with_settings(step: CommandStep, settings: Settings) -> CommandStep:
    changes = {name: settings[name] for name in SAME_NAME if name in settings} | _said_place(settings)
    commands = step.commands
    if risk := settings.get("risk"):
        changes["risk"] = risk
        commands = tuple(command._replace(risk=risk) for command in commands)
    terminal = settings.get("interactive", True)
    if not terminal:
        commands = tuple(command._replace(interactive=False) for command in commands)
    excluded = settings.get("excludeFromRunAll", False)
    return replace(step, commands=commands, terminal=terminal, excluded=excluded, **changes)
