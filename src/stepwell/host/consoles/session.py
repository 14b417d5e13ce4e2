"""One live console: waits for it to be ready, types statements into it, and judges what comes back."""

import os
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext

from stepwell.engine.signals import Failure
from stepwell.host.consoles.screen import Screen, ignore
from stepwell.host.consoles.table import MARK, Console, identify, is_known
from stepwell.host.context import EffectContext
from stepwell.host.shell.programs import Program
from stepwell.shellsyntax.consoles import syntax
from stepwell.shellsyntax.literals import to_bytes

READY = re.compile(r"(?:[>#$%*»❯]|In \[\d+\]:|^\(\w+\)) \Z")
ODD_PROMPT = re.compile(r"[^\w.\s] ?\Z")
QUESTION = re.compile(r"[:?\])>] ?\Z")
NEEDS_ANSWER = re.compile(r"(?i)pass(?:word|phrase|code)|\b(?:code|token|pin)\b|\? ?\Z|y(?:es)?/n")
EXCEPTION = re.compile(r"(?m)^[A-Za-z_][\w.:]*(?:: .*|$)")
SETTLING_SECONDS = 0.02  # after what looks like a prompt: a banner can hold one too
PAUSE_SECONDS = 0.25  # after which a line that has not ended may be a question
ODD_PROMPT_SECONDS = 3.0  # after which any other such line is taken for a prompt
PARTING_SECONDS = 3.0
SAID = 4000  # characters

Show = Callable[[str], None]


class Ended(Exception):
    """The person has seen enough of a statement that would never end."""


class Verdict:
    """Reads one statement's output on its way."""

    def __init__(self, console: Console, show: Show) -> None:
        self._console = console
        self._show = show
        self.error = self.lost = self.last_words = ""
        self.succeeded = self.rolled_back = False

    def read(self, lines: str) -> None:
        console = self._console
        if console.success:
            lines, count = re.subn(rf"(?m)^(?:{console.success})\n", "", lines)
            self.succeeded |= bool(count)
        self.error = self.error or _line(console.error, lines)
        self.lost = self.lost or _line(console.lost, lines)
        self.rolled_back |= bool(_line(console.rolled_back, lines))
        self.last_words = "".join(EXCEPTION.findall(lines[-SAID:])[-1:])[:300] or self.last_words
        self._show(lines)


def _line(pattern: str, lines: str) -> str:
    found = re.search(rf"(?m)^(?:{pattern}).*", lines) if pattern else None
    return " ".join(found[0][:300].split()) if found else ""


class Session:
    console: Console

    def __init__(self, program: Program, where: str) -> None:
        self.program = program
        self.where = where
        self.known = True  # False for a program that is not in the table, whose errors cannot be told
        self.in_transaction = False
        self.may_ask = False  # whether a statement that asks something gets the person's keys
        self._autocommit = True
        self._screen = Screen(program)
        self._said = self._unseen = ""  # while it opens: all that it has printed, and what the person has not seen
        self._screen.on_lines = self._remember

    @property
    def dialect(self) -> str:
        return self.console.dialect or self.console.language

    def _remember(self, text: str) -> None:
        self._said = (self._said + text)[-SAID:]
        self._unseen = (self._unseen + text)[-SAID:]

    def refusal(self, reason: str) -> Failure:
        lines = [line.strip() for line in (self._said + self._screen.last_line).splitlines() if line.strip()]
        said = ". It said: " + "\n".join(lines[-6:]) if lines else ""
        return Failure(f"cannot open {self.where}: {reason}{said}", "system", self.program.status)

    async def open(self, language: str, opener: str, context: EffectContext) -> None:
        """Raises Failure if no console answers. Its banner is dropped."""
        screen, mark = self._screen, f"sw{os.urandom(5).hex()}"
        await self._await_first_prompt(language, context)
        console = identify(language, opener, self._said + screen.last_line)
        self.known = console is not None
        prompt = screen.last_line.strip()
        self.console = console or Console("", language, rf"\S*(?:{re.escape(prompt[-1:] or '>')}|[>#]) ?\Z")
        screen.prompt_pattern = re.compile(self.console.prompt.replace(MARK, mark))
        if self.known and _line(self.console.lost, self._said):
            raise self.refusal("it has no connection")
        screen.on_lines, self._unseen = ignore, ""
        for line in self.console.setup:
            # irb ends its echo with no line feed. A prompt that need not end a line is one that no echo holds.
            screen.type(line.replace(MARK, mark), drop_echo=r"\Z" in self.console.prompt)
            while not await screen.wait(ODD_PROMPT_SECONDS):
                if READY.search(screen.last_line):
                    raise self.refusal(f"what answers there is not {self.console.name}")
        if self.program.ended:
            raise self.refusal("it ended at once")

    async def _await_first_prompt(self, language: str, context: EffectContext) -> None:
        screen, quiet = self._screen, 0.0
        while not self.program.ended:
            seconds = SETTLING_SECONDS if READY.search(screen.last_line) else PAUSE_SECONDS
            if await screen.more(seconds):
                quiet = 0
                continue
            line, quiet = screen.last_line, quiet + seconds
            if READY.search(line):
                return
            if quiet >= ODD_PROMPT_SECONDS and self._unseen:  # it may be waiting for the person to act on that
                context.write(to_bytes(self._unseen))
                self._unseen = ""
            if QUESTION.search(line) and not line.endswith(">") and self.program.attended:
                if not await self._let_person_answer(context):
                    return
            elif QUESTION.search(line) and NEEDS_ANSWER.search(line):
                raise self.refusal("it asks a question, and there is no terminal to answer on")
            elif quiet >= ODD_PROMPT_SECONDS and (ODD_PROMPT.search(line) or not is_known(language)):
                return
        status = "" if self.program.status is None else f" (status {self.program.status})"
        raise self.refusal(f"it gave no console{status}")

    async def _let_person_answer(self, context: EffectContext) -> bool:
        """Until the question's line ends. False if they took the keyboard back first."""
        screen, usual, answered = self._screen, self._screen.on_lines, list[str]()
        question, self._unseen = (self._unseen + screen.last_line).replace("\n", "\r\n"), ""
        screen.on_lines = answered.append
        try:
            return await self.program.hand_over(context, lambda: bool(answered or screen.prompt), to_bytes(question))
        finally:
            screen.on_lines = usual
            usual("".join(answered).partition("\n")[2])
            self._unseen = ""

    async def is_connected(self) -> bool:
        """Some consoles connect again by themselves, and would run the next statement in a session that lacks all."""
        # Redis would queue the ping. It runs nothing of a transaction whose connection broke.
        if self.console.ping and not self.program.ended and not (self.in_transaction and self.dialect == "redis"):
            verdict = Verdict(self.console, ignore)
            self._screen.on_lines = verdict.read
            self._screen.type(self.console.ping)
            await self._screen.wait()
            return not self._is_lost(verdict)
        return not self.program.ended

    async def run(self, statement: str, show: Show, context: EffectContext) -> str:
        """Returns the console's error, or "". Raises Failure if the console is of no more use."""
        screen, lines = self._screen, self.console.lines(statement)
        role = next((each.role for each in syntax(self.dialect).split(statement)), "")
        if role == "endless" and self.may_ask and self.program.attended:
            # The person's terminal is then raw, if the way to the console is.
            verdict = await self._type(lines, lambda text: show(text.replace("\n", "\r\n")), self._follow, context)
        else:
            verdict = await self._type(lines, show, self._await_prompt if self.known else self._watch, context)
        if self._is_lost(verdict):
            screen.flush()
            raise self._loss(role)
        if "more" in self._state:
            raise Failure(f"this did not run: {self.console.name} takes it for unfinished{self.fate()}", "system")
        error = self._error(verdict)
        self._follow_transaction(statement, "" if error else role, verdict)
        return error

    async def _type(
        self, lines: Sequence[str], show: Show, wait: Callable[[EffectContext], Awaitable[None]], context: EffectContext
    ) -> Verdict:
        """Only the last line has output to show. The others lead up to it."""
        screen, verdict = self._screen, Verdict(self.console, ignore)
        for number, line in enumerate(lines, 1):
            verdict = Verdict(self.console, show) if number == len(lines) else verdict
            screen.on_lines = verdict.read
            with context.starting() if number == 1 else nullcontext():
                screen.type(line)
            await wait(context)
            screen.on_lines = ignore if screen.prompt else screen.on_lines
            if self._is_lost(verdict) or verdict.error:
                break
        return verdict

    @property
    def _state(self) -> set[str]:
        """What the prompt tells."""
        groups = self._screen.prompt.groupdict() if self._screen.prompt else {}
        return {name for name, text in groups.items() if text is not None}

    def _is_lost(self, verdict: Verdict) -> bool:
        return self.program.ended or "lost" in self._state or (bool(verdict.lost) and "ok" not in self._state)

    def _error(self, verdict: Verdict) -> str:
        if "failed" in self._state:
            return verdict.error or verdict.last_words or "it failed"
        return "" if "ok" in self._state or verdict.succeeded else verdict.error

    def _follow_transaction(self, statement: str, role: str, verdict: Verdict) -> None:
        if setting := re.match(r"(?i)set\b.*\bautocommit\s*=\s*(?:(0|off|false)|\w+)", statement):
            self._autocommit = not setting[1]
        if "transaction" in self._state or "idle" in self._state:
            self.in_transaction = "transaction" in self._state
        elif role in ("commit", "rollback") or verdict.rolled_back or (setting and self._autocommit):
            self.in_transaction = False
        elif role == "begin" or (not self._autocommit and role not in ("setting", "context")):
            self.in_transaction = True

    def fate(self) -> str:
        return ". Its open transaction was rolled back" * self.in_transaction

    def _loss(self, role: str) -> Failure:
        status = self.program.status
        what = (
            f"the connection of {self.where} was lost" if status is None else f"{self.where} ended with status {status}"
        )
        is_unsure = role == "commit" and self.in_transaction
        fate = ". Its transaction was either committed or rolled back" if is_unsure else self.fate()
        return Failure(f"{what} during this statement, which may have run{fate}", "system", status, may_have_run=True)

    async def _await_prompt(self, context: EffectContext) -> None:
        screen = self._screen
        while not await screen.wait(PAUSE_SECONDS):
            if not QUESTION.search(line := screen.last_line):
                continue
            if self.may_ask and self.program.attended:
                await self._let_person_answer(context)
            elif NEEDS_ANSWER.search(line):
                raise Failure(
                    f"it asks `{line.strip()}`, and there is no terminal to answer on", "system", may_have_run=True
                )

    async def _follow(self, context: EffectContext) -> None:
        if not await self.program.follow(context, lambda: self._screen.prompt is not None):
            raise Ended

    async def _watch(self, context: EffectContext) -> None:
        """The person sees what an unknown program makes of the line, and can type until it shows a prompt again."""
        self._screen.on_lines = ignore
        await self.program.hand_over(context, until=lambda: self._screen.prompt is not None)

    async def cancel(self) -> bool:
        """Ends the statement as Ctrl-C would. Returns whether the console is ready for another."""
        screen = self._screen
        if not screen.prompt:
            self.program.interrupt()
            await self.program.until(lambda: screen.prompt is not None, PARTING_SECONDS)
            while screen.prompt and not self.program.ended and await screen.more(2 * PAUSE_SECONDS):
                pass  # it may have been done already, and then shows a second prompt
        screen.on_lines = ignore
        return screen.prompt is not None and "more" not in self._state and not self.program.ended

    async def close(self) -> None:
        """A console that is left properly cleans up after itself, as `kubectl run --rm` does."""
        try:
            self._screen.on_lines = ignore
            if self._screen.prompt and "more" not in self._state:
                self.program.write(self.console.quit.encode())
                await self.program.until(lambda: False, PARTING_SECONDS)
        finally:
            await self.program.close()
