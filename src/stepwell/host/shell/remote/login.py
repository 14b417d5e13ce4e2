"""Sees an opener through to a shell's prompt, with the person answering what is asked on the way."""

import re
import time
from collections.abc import Callable
from typing import Literal

from stepwell.host.context import EffectContext, Sink, discard
from stepwell.host.shell.link import Link
from stepwell.host.shell.remote.session import QUIET_SECONDS
from stepwell.host.shell.terminal import prompts
from stepwell.host.shell.terminal.keyboard import Keyboard

# How long the terminal must have been silent. A line that is typed at a password prompt counts as a failed login.
SETTLED_SECONDS = 0.03
ODD_PROMPT_SECONDS = 1.0
NO_PROMPT_SECONDS = 5.0
ANSWER_SECONDS = 15.0  # for a shell that has shown its prompt
KEPT_BYTES = 4096
WHAT_TERMINAL, A_VT100 = re.compile(rb"\x1b\[0?c"), b"\x1b[?1;2c"  # fish shows no prompt until it has an answer
MISSED_PROMPT = re.compile(rb"try pressing enter", re.IGNORECASE)  # kubectl and oc, which attach after it was printed

#: "over" if the opener has ended or the shell has answered.
State = Literal["prompt", "silence", "question", "full screen", "unanswered", "over"]


class Login:
    """The output of an opener on a terminal, until its shell answers."""

    def __init__(self, link: Link, context: EffectContext, is_over: Callable[[], bool]) -> None:
        self.saw_shell_prompt = False
        self._link = link
        self._context = context
        self._write = link.guarded(context.write)
        self._is_over = is_over
        self._show: Sink = discard
        self._latest = self._unshown = b""  # since we last typed, and since we last showed it
        self._heard_at = time.monotonic()
        self._has_knocked = self._is_echoing = self._is_full_screen = False
        self._may_knock_blindly = True

    def hear(self, data: bytes) -> None:
        if self._is_echoing:  # our knock, which is no part of what it said
            _, end, data = data.partition(b"\n")
            data, self._is_echoing = end + data, not end
        self._link.remember(data)
        self._heard_at = time.monotonic()
        self._latest = (self._latest + data)[-KEPT_BYTES:]
        self._unshown = (self._unshown + data)[-KEPT_BYTES:]
        if prompts.CHANGE_OF_SCREEN.search(self._latest):
            self._is_full_screen = prompts.is_full_screen(self._latest)
        if self._link.pty and WHAT_TERMINAL.search(data):
            self._link.pty.type(A_VT100)
        self._show(data)
        self._link.poke()

    async def next_state(self) -> State:
        """After "prompt" or "silence" the caller knocks. A knock into silence may be lost, so a prompt gets another."""
        while not await self._link.until(self._is_over, SETTLED_SECONDS):
            if (state := self._state(time.monotonic() - self._heard_at)) is not None:
                self._has_knocked |= state == "prompt"
                self._is_echoing = state == "prompt"
                self._may_knock_blindly &= state == "question"
                self._latest = b""
                return state
        return "over"

    def _state(self, quiet: float) -> State | None:
        latest = self._latest
        if self._is_full_screen:
            return "full screen" if quiet >= SETTLED_SECONDS or len(latest) == KEPT_BYTES else None
        if quiet >= SETTLED_SECONDS and prompts.is_question(latest):
            return "question"
        if self._has_knocked and quiet >= ANSWER_SECONDS and self.saw_shell_prompt:
            return "unanswered"
        if not self._has_knocked:
            if quiet >= SETTLED_SECONDS and prompts.is_shell_prompt(latest):
                self.saw_shell_prompt = True
                return "prompt"
            line = prompts.last_line(latest)
            if quiet >= ODD_PROMPT_SECONDS and ((line and not line.endswith(".")) or MISSED_PROMPT.search(latest)):
                return "prompt"
            if quiet >= QUIET_SECONDS:
                self._show_unshown(self._write)
            if quiet >= NO_PROMPT_SECONDS and self._may_knock_blindly:
                return "silence"
        return None

    def _show_unshown(self, show: Sink) -> None:
        if unshown := self._unshown:
            self._unshown = b""
            show(unshown)

    async def moves_on(self) -> bool:
        """Whether what looked like a question was only a line that took a while."""
        return await self._link.until(lambda: self._has_said_more or self._is_over(), ODD_PROMPT_SECONDS)

    @property
    def _has_said_more(self) -> bool:
        return bool(self._latest.strip(b" "))

    async def ask(self, keyboard: Keyboard) -> None:
        """Shows the question with what led to it, and passes one line on. The terminal echoes it, or does not."""
        attachment = self._link.attachment(self._context, "answer")

        def show_echo(data: bytes) -> None:
            if attachment.last_key:
                echo, end, rest = data.partition(b"\n") if attachment.ended_by else (data, b"", b"")
                attachment.write(echo + end)
                self._latest = self._unshown = rest
                if end:
                    self._show = discard

        def is_settled() -> bool:
            """It may go on unanswered, as when a hardware key is touched."""
            return bool(attachment.ended_by) or self._is_over() or (self._has_said_more and not attachment.last_key)

        try:
            async with keyboard.attending(attachment):
                self._show_unshown(attachment.write)
                self._show = show_echo
                await self._link.until(is_settled)
                if not attachment.ended_by:
                    return
                await self._link.until(lambda: self._show is discard or self._is_over(), ODD_PROMPT_SECONDS)
        finally:
            self._show = discard
        self._has_knocked, self._may_knock_blindly, self._heard_at = False, True, time.monotonic()
