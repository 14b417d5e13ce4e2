"""A shell on a target that was opened without a terminal. Its stdout carries output, and its stderr reports."""

import re
import signal

from stepwell.host.context import EffectContext, Sink
from stepwell.host.process_table import Process
from stepwell.host.shell.dialects import script
from stepwell.host.shell.remote.session import KNOCK, QUIET_SECONDS, FarSession
from stepwell.host.shell.session import WrongKind
from stepwell.shellsyntax import literals, openers

PROMPT_SECONDS = 3.0  # for su to ask for a password, if it is going to
PASSWORD_TRIES = 3
SUDO = re.compile(r"(^|[\s;&|(`])sudo\s+(?!-[nSA]\b)")
WANTS_TERMINAL = re.compile(rb"\b([pt]ty|terminal|ioctl|interactive)\b(?!.*password)", re.IGNORECASE)


class PipedSession(FarSession):
    """A relay in front of the shell passes our lines on, and sends signals for us while a command runs."""

    _spared: frozenset[int] = frozenset()
    _sudo_password: str | None = None

    def _note_jobs(self) -> None:
        """If the link drops, the relay hangs up on all that the shell started, but for what was disowned."""
        spared = (self.earlier_jobs | self.snapshots.jobs) - self.snapshots.listed_jobs
        if spared != self._spared:
            self._spared = spared
            self._order(f"spared='{' '.join(map(str, spared))}'")

    async def open(self, opener: str, context: EffectContext) -> None:
        link, outer = self.link, self._outer
        show = link.guarded(context.write)
        await outer.prepare(opener, show)
        link.said, link.on_output, link.on_aside = b"", link.remember, link.remember
        with context.starting():
            outer.inner = self
            outer.begin(outer.dialect.opening(openers.without_terminal(opener)), role="opener")
        await outer.wait_until_started()
        if openers.program(opener) == "su" and not outer.is_root:
            await self._answer_su(show)
        link.send(KNOCK.format(mark=self.mark))
        if not await self._hears("answer", "mixed", seconds=QUIET_SECONDS) and self._connected:
            show(link.said)
            link.on_aside = _both(link.remember, show)
        if await self._hears("answer", "mixed") and "mixed" in self._heard:
            raise WrongKind(self.refusal("it mixes stderr with stdout"))
        link.on_aside = link.remember
        self._send_relay_script()
        if not (dialect := await self._dialect()) or not await self.greet(dialect):
            refusal = await self._no_shell()
            raise WrongKind(refusal) if WANTS_TERMINAL.search(link.said) else refusal
        link.said = b""
        self._order(f"shell={self.pid}")

    def _send_relay_script(self) -> None:
        if self._connected:
            text = f"mark='{self.mark}'\n{script('remote/processes.sh')}{script('remote/relay.sh')}"
            self.link.send(text.replace("\\", "\\\\").replace("\n", "\\n"))

    async def _answer_su(self, show: Sink) -> None:
        """It reads the password from its input, where it would take our first line for one."""
        link = self.link
        for _ in range(round(PROMPT_SECONDS / 0.02)):
            if link.said.rstrip().endswith(b":") or await self._outer.wait(0.02):
                break
        if self._connected and link.said.rstrip().endswith(b":"):
            if self._keyboard is None:
                raise self.refusal("it wants a password, and there is no terminal to ask on")
            link.send(await self._keyboard.ask_password(show, f"Password for {self._where}: "))

    async def prepare(self, command: str, show: Sink) -> None:
        """sudo has no terminal to ask on here, so it is given its password beforehand. It remembers that per shell."""
        if self._keyboard is None or self.is_root or self._sudo_password == "" or not SUDO.search(command):
            return
        if "password is required" not in await self.output_of("LC_ALL=C command sudo -n true"):
            return
        for _ in range(PASSWORD_TRIES):
            question = f"Password for sudo on {self._where}: "
            password = self._sudo_password or await self._keyboard.ask_password(show, question)
            offer = f"\\printf '%s\\n' {literals.quote(password)} | \\sudo -S -p '' -v && echo accepted"
            if not password or (await self.output_of(offer)).endswith("accepted\n"):
                self._sudo_password = password
                return
            self._sudo_password = None

    def _order(self, command: str) -> None:
        if self._connected:
            self.link.send(f"{self.mark} relay {command}")

    def _ask_for_listing(self) -> None:
        self._order("list_processes")

    def interrupt(self) -> None:
        self.signal(signal.SIGINT, [Process(self.pid, 0, 0)])
        if self.alive and self.dialect.reminder:
            self.link.send(self.dialect.reminder)

    def press_interrupt_key(self) -> None:
        """Not here: it would reach the opener."""

    def reset_terminal(self) -> None:
        """It has none."""

    async def _free_outer(self, opener_has_ended: bool) -> None:
        if opener_has_ended:
            self.link.send(f"\n{self._outer.mark} back")
        else:
            self.abandon()


def _both(first: Sink, second: Sink) -> Sink:
    def write(data: bytes) -> None:
        first(data)
        second(data)

    return write
