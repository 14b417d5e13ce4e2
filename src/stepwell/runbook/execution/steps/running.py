"""Running a step's commands, one at a time. Each pushes the next, so a retry repeats only the one that failed."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from stepwell.engine.effects.people import Consent
from stepwell.engine.effects.shell import NOTHING, RunShell, ShellResult
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.effects.system import Now, Sleep
from stepwell.engine.entries import Entry, Work
from stepwell.engine.places import is_url
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure, Skip
from stepwell.runbook import placeholders
from stepwell.runbook.analyser import console_command
from stepwell.runbook.execution import consoles, targets
from stepwell.runbook.execution.asking import insist
from stepwell.runbook.execution.book import Scope, saves
from stepwell.runbook.execution.values import consent, inputs, slots, variables
from stepwell.runbook.execution.values.consent import Facts
from stepwell.runbook.program import Command, CommandStep, Slot

RETRY_PAUSE = 1.0
MAX_SAVED = 16 * 2**20
BROKEN_PIPE = 141
TIMED_OUT = 124


class CommandEntry(Entry):
    hands_on = True

    def __init__(self, scope: Scope, step: CommandStep, index: int, output: str, agreed: Facts = NOTHING) -> None:
        self.scope = scope
        self.step = step = _as_one(step, index)
        self.index = index
        self.output = output  # of the commands before it, if the step saves that
        self.agreed = agreed  # the values and the target that had consent
        self.command = command = step.commands[index]
        self.editable, self.risk = command.text, command.risk
        self.assigns = (*saves(step), *command.sets)
        self.whole = scope.place(step)
        if len(step.commands) > 1:
            last = command.line + command.text.count("\n")
            self.place = self.whole._replace(line=command.line, end_line=last, text=command.text, inner=True, prose="")

    @property
    def is_as_written(self) -> bool:
        """Whether its command is the page's own, and no edit of it."""
        written = self.scope.book.steps.get((self.scope.procedure.id, self.step.id))
        if not isinstance(written, CommandStep):
            return False
        joined = _as_one(written, self.index).commands
        return self.command.text in (command.text for command in (*written.commands, *joined))

    def run(self, services: Services) -> Work[None]:
        command = self.command
        try:
            agreed = yield from self._prepare(services)
        except Skip:
            self.give_up(services, failed=False)
            raise
        text = self._text(services)
        try:
            if (result := (yield from self._perform(services, text))) is not None:
                variables.note_success(services, command)
                self._go_on(services, result.output or "", agreed, result.changes.variables, last=result.exited)
                return
        except Failure as failure:
            failure.command = failure.command or text.render()
            if failure.may_have_run and not failure.interrupted:
                targets.forget_answer(services, self.step)
            if any(entry.catches(failure) for entry in services.stack):
                self.give_up(services)
            elif self.place is None:  # however the step ends, the history has this attempt
                services.end_step(self.whole._replace(inner=True, prose=""), failure)
            raise
        self._go_on(services, "", agreed, None)

    def _text(self, services: Services) -> ShellText:
        return slots.filled(services, self.command)

    def _perform(self, services: Services, text: ShellText) -> Work[ShellResult | None]:
        """None if it only moves to another target."""
        command = self.command
        if command.opens_shell:
            yield from targets.enter(services, text, self.scope.book.has_consoles)
        elif command.console and self.scope.book.has_steps(command):
            yield from consoles.enter(services, text, command.console, command.line)
        elif command.leaves_shell and targets.can_leave(services):
            yield from targets.leave(services)
        else:
            yield from consoles.make_way(services, self.scope.book, command.line)
            return (yield from (self._poll if self.step.every else self._attempts)(services, text))
        return None

    def moved(self, step: CommandStep, index: int, output: str, agreed: Facts) -> "CommandEntry":
        """An entry of this kind for another command."""
        return CommandEntry(self.scope, step, index, output, agreed)

    def give_up(self, services: Services, failed: bool = True) -> None:
        give_up(services, self.step, self.index)

    def skip(self, services: Services) -> None:
        """The rest of the block goes too: it was written to follow a command that worked."""
        self.give_up(services)
        raise Skip

    def supply(self, services: Services, result: str) -> None:
        targets.pass_over(services, [self.command])
        if len(self.command.sets) == 1:
            variables.save(services, self.command.sets[0], result)
        self._go_on(services, "" if self.command.sets else f"{result}\n", self.agreed, self.command.sets)

    def edited(self, text: str) -> Entry:
        step = rewritten(self.scope, self.step, self.index, self.index + 1, text)
        return self.moved(step, self.index, self.output, self.agreed)

    def _prepare(self, services: Services) -> Work[Facts]:
        """Ask about what was not known at consent: an edit's inputs, earlier commands' results, and any change."""
        book, command, place = self.scope.book, self.command, self.place or self.whole
        yield from inputs.require(services, book, place, command.reads, [command])
        fresh = {name for earlier in self.step.commands[: self.index] for name in earlier.sets}
        doubts = [*variables.doubts(services, command, [name for name in command.reads if name in fresh], ())]
        agreed = self.agreed
        if (
            command.risk == "read" and not doubts and not any(consent.arithmetic_doubts(services, command, fresh))
        ):  # it needs no consent, whatever has changed
            return agreed
        if fresh:
            doubts += consent.code_doubts(services, book, command, set(re.findall(r"\w+", command.text)) - fresh)
        while (changes := consent.changes(agreed, now := (yield from consent.facts(services, [command])))) or doubts:
            question = Consent(place, command.text, command.risk, (*changes, *doubts), where=services.task.shell.where)
            question = yield from consent.describe(services, book, question, [command])
            insist((yield from question))
            agreed, doubts = {**agreed, **now}, []
        return agreed

    def _attempts(self, services: Services, text: ShellText) -> Work[ShellResult]:
        for left in range(self.step.retries, -1, -1):
            result = yield from self._once(services, self._request(services, text))
            if self.command.status_read and result.failed and not result.exited and result.status != TIMED_OUT:
                return result  # the next command judges it
            if not result.failed:
                if result.note or result.status not in (0, BROKEN_PIPE):
                    services.output.remark(result.note or f"Its status was {result.status}, which is no failure here.")
                return result
            if left:
                services.output.remark(f"{_trouble(result)}; trying again ({left} left).", "warning")
                yield from Sleep(RETRY_PAUSE)
        raise Failure(_trouble(result), "tool", result.status)

    def _poll(self, services: Services, text: ShellText) -> Work[ShellResult]:
        limit, every = self.step.timeout, self.step.every or 0
        began, spent = (yield from Now()).seconds, 0.0
        while True:
            patience = None if limit is None else max(limit - spent, min(limit, 1.0))
            # Here a grep that matches nothing has not succeeded.
            result = yield from self._once(
                services, replace(self._request(services, text), timeout=patience, pipeline=())
            )
            if not result.failed and result.status in (0, BROKEN_PIPE):
                return result
            spent = (yield from Now()).seconds - began
            if limit is not None and spent >= limit:
                raise Failure(f"it did not succeed within {limit:g} s ({_trouble(result)})", "tool", result.status)
            pause = every if limit is None else min(every, limit - spent)
            yield from Sleep(pause)
            spent += pause

    def _once(self, services: Services, request: RunShell) -> Work[ShellResult]:
        try:
            result = yield from request
        except Failure as failure:  # where the command has no terminal, Ctrl-C comes as an interrupt of the task
            if not (request.endless and failure.interrupted and failure.status and _only_follows(request)):
                raise
            return ShellResult(note="ended with Ctrl-C")
        variables.absorb(services, result.changes)
        return result

    def _request(self, services: Services, text: ShellText) -> RunShell:
        step, command, book, shell = self.step, self.command, self.scope.book, services.task.shell
        as_written = shell.opener or step.cwd.startswith("~") or is_url(book.path)
        folder = step.cwd if as_written else book.beside(book.program.cwd, step.cwd)
        return RunShell(
            *(text, shell, variables.shared(services), shell.where),
            capture=bool(step.save),
            assigns=self.assigns,
            timeout=step.timeout,
            directory=folder if step.cwd else None,
            interpreter=step.interpreter or None,
            pipeline=command.pipeline,
            endless=command.endless,
            interactive=command.interactive,
            terminal=step.terminal,
            background=services.task.daemon,
            for_consoles=shell.opener is not None and book.has_consoles,
        )

    def _go_on(
        self,
        services: Services,
        printed: str,
        agreed: Facts,
        changed: Collection[str] | None,
        last: bool = False,
    ) -> None:
        """What the command itself has `changed` was part of the consent. None is a move to another shell."""
        output = self.output + printed
        if len(output) > MAX_SAVED:
            raise Failure("its output is over the limit of 16 MB for saving", "system")
        if not last and self.index + 1 < len(self.step.commands):
            agreed = consent.updated(services, agreed, changed)
            services.stack.push(self.moved(self.step, self.index + 1, output, agreed))
        elif self.step.save:
            services.task.result = output.removesuffix("\n")
            variables.save(services, self.step.save, services.task.result)


def give_up(services: Services, step: CommandStep, index: int, here: bool = True) -> None:
    """The step's commands from this one on will not run."""
    rest = step.commands[index:]
    variables.lose(services, [*saves(step), *(name for command in rest for name in command.sets)], saves(step))
    if move := next((command for command in rest if command.changes_context), None):
        services.task.locals[variables.MISSED_MOVE] = move.line
    if here:
        targets.pass_over(services, rest)


def rewritten(scope: Scope, step: CommandStep, start: int, end: int, text: str) -> CommandStep:
    """The step with what a person typed in place of some of its commands."""
    line = step.commands[start].line
    if step.language:
        blanks = (each for each in placeholders.bracketed(text) if placeholders.is_blank_in_text(text, each))
        typed: tuple[Command, ...] = (console_command(text, line, step.language, tuple(blanks)),) * bool(text.strip())
    else:
        typed = (Command(text, line),) if step.interpreter else scope.book.library.analyse(text, line)
    if not typed:
        raise Failure("there is no command in that; to leave the step out, skip it")
    typed = tuple(_with_slots(command, step.commands[start:end]) for command in typed)
    return replace(step, commands=(*step.commands[:start], *typed, *step.commands[end:]))


def _with_slots(typed: Command, originals: Sequence[Command]) -> Command:
    """An example or an assignment that survives an edit still stands for the person's value."""
    found: list[Slot] = list(typed.slots)
    for command, slot in slots.each_in(originals):
        lead = rf"""\b{slot.name}=["']?""" if slot.kind == "assignment" else r"(?<!\w)"
        for match in re.finditer(rf"{lead}({re.escape(command.text[slot.start : slot.end])})(?!\w)", typed.text):
            if all(match.end(1) <= other.start or other.end <= match.start(1) for other in found):
                found.append(slot._replace(start=match.start(1), end=match.end(1)))
    return typed._replace(slots=tuple(sorted(found, key=lambda slot: slot.start)))


def _only_follows(request: RunShell) -> bool:
    from stepwell.shellsyntax.following import only_follows  # most runs of a stored Program need no parser

    return only_follows(request.command.render())


def _trouble(result: ShellResult) -> str:
    return result.note or f"exit status {result.status}"


def _as_one(step: CommandStep, start: int) -> CommandStep:
    """Join a block that is polled, or that moves on from a `cwd` of its own: neither holds beyond one command."""
    rest = step.commands[start:] if step.every or step.cwd else ()
    if len(rest) < 2 or step.language or any(command.opens_shell or command.console for command in rest):
        return step
    if not step.every and not any(command.changes_context for command in rest):
        return step
    text, moved = "{\n", []
    for command in rest:
        moved += [slot._replace(start=slot.start + len(text), end=slot.end + len(text)) for slot in command.slots]
        text += f"{command.text}\n"
    sets = tuple(name for command in rest for name in command.sets)
    joined = Command(f"{text}}}", rest[0].line, step.risk, tuple(moved), sets=sets)
    return replace(step, commands=(*step.commands[:start], joined))
