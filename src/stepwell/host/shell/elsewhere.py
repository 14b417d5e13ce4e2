"""A shell that an opener gives. The opener runs as one long command of the shell around it."""

import re
import signal
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager

from stepwell.engine.signals import Failure
from stepwell.host.process_table import Process, parse_ps
from stepwell.host.shell import openers, words
from stepwell.host.shell.dialects import Bash, Posix, script
from stepwell.host.shell.link import Sink
from stepwell.host.shell.session import CUT_OFF, Session
from stepwell.host.shell.stopping import family

#: Asks the person for a password. None if there is nobody to ask.
AskPassword = Callable[[str], Awaitable[str]] | None

QUIET_SECONDS = 3.0  # an opener that takes longer may be waiting for the person to act on what it said
PROMPT_SECONDS = 3.0  # for su to ask for a password, if it is going to
LISTING_SECONDS = 5.0
PARTING_SECONDS = 5.0
PASSWORD_TRIES = 3
SUDO = re.compile(r"(^|[\s;&|(`])sudo\s+(?!-[nSA]\b)")

# The first line suits any login shell, csh and fish too. Nothing follows until it is answered, as dash reads ahead.
ANSWER = """'printf "\\036%s\\037" "{mark} answer" >&2; IFS= read -r l; eval "$(printf %b "$l")"'"""
KNOCK = f"test -x /bin/bash && exec /bin/bash --norc -c {ANSWER} || exec sh -c {ANSWER}"


class FarSession(Session):
    here = False

    def __init__(self, outer: Session, where: str, ask_password: AskPassword) -> None:
        super().__init__(outer.link)
        self._outer = outer
        self._where = where
        self._ask_password = ask_password
        self._sudo_password: str | None = None
        self._heard: dict[str, str] = {}
        self._table: list[Process] = []
        self._family: set[int] = set()

    @property
    def _connected(self) -> bool:
        return self._outer.inner is self and self._outer.alive and self._outer.outcome is None

    @property
    def alive(self) -> bool:
        return self._connected and "died" not in self._heard

    def _hear(self, kind: str, text: str) -> None:
        if kind == "process":
            self._table += filter(None, [parse_ps(text.encode())])
        elif kind in ("answer", "mixed", "dialect", "listed", "died"):
            self._heard[kind] = text
        else:
            super()._hear(kind, text)

    async def _hears(self, *kinds: str, seconds: float | None = None) -> bool:
        def heard() -> bool:
            return any(kind in self._heard for kind in kinds)

        await self.link.until(lambda: heard() or not self._connected, seconds)
        return heard()

    async def open(self, opener: str, show: Sink) -> None:
        """Raises Failure if no shell answers. Banners, and what profiles print, are dropped."""
        link, outer = self.link, self._outer
        await outer.prepare(opener)
        link.said, link.on_output, link.on_aside = b"", link.remember, link.remember
        outer.inner = self
        outer.begin(outer.dialect.opening(openers.without_terminal(opener)), role="opener")
        await outer.wait_until_started()
        if openers.program(opener) == "su" and not outer.is_root:
            await self._answer_su()
        link.send(KNOCK.format(mark=self.mark))
        if not await self._hears("answer", "mixed", seconds=QUIET_SECONDS) and self._connected:
            show(link.said)
            link.on_aside = _both(link.remember, show)
        if await self._hears("answer", "mixed") and "mixed" in self._heard:
            raise self.refusal("it insists on a terminal, or mixes stderr with stdout")
        link.on_aside = link.remember
        self._send_relay_script()
        if not await self._hears("dialect") or not await self.greet(
            Bash() if self._heard["dialect"] == "bash" else Posix()
        ):
            await outer.wait(PARTING_SECONDS)
            status = f" (status {outer.outcome.status})" if outer.outcome else ""
            raise self.refusal(f"it gave no shell{status}")
        link.said = b""
        self._order(f"shell={self.pid}")

    def _send_relay_script(self) -> None:
        if self._connected:
            text = f"mark='{self.mark}'\n{script('relay.sh')}"
            self.link.send(text.replace("\\", "\\\\").replace("\n", "\\n"))

    async def _answer_su(self) -> None:
        """It reads the password from its input, where it would take our first line for one."""
        link = self.link
        for _ in range(round(PROMPT_SECONDS / 0.02)):
            if link.said.rstrip().endswith(b":") or await self._outer.wait(0.02):
                break
        if self._connected and link.said.rstrip().endswith(b":"):
            if self._ask_password is None:
                raise self.refusal("it wants a password, and there is no terminal to ask on")
            link.send(await self._ask_password(f"Password for {self._where}: "))

    def refusal(self, reason: str) -> Failure:
        status = self._outer.outcome.status if self._outer.outcome else None
        return Failure(f"cannot enter {self._where}: {reason}{self._quotation()}", "system", status, may_have_run=True)

    async def death(self) -> Failure:
        if "died" in self._heard:
            reason = f"the shell on {self._where} ended with status {self._heard['died']} {CUT_OFF}"
        else:
            await self._outer.wait(PARTING_SECONDS)  # for the rest of the output
            reason = f"the connection to {self._where} was lost {CUT_OFF}{self._quotation()}"
        return Failure(reason, "system", may_have_run=True)

    def _quotation(self) -> str:
        lines = [line.strip() for line in self.link.said.decode(errors="replace").splitlines() if line.strip()]
        return ". It said: " + "\n".join(lines[-6:]) if lines else ""

    async def prepare(self, command: str) -> None:
        """sudo has no terminal to ask on here, so it is given its password beforehand. It remembers that per shell."""
        if self._ask_password is None or self.is_root or self._sudo_password == "" or not SUDO.search(command):
            return
        if "password is required" not in await self.output_of("LC_ALL=C command sudo -n true"):
            return
        for _ in range(PASSWORD_TRIES):
            password = self._sudo_password or await self._ask_password(f"Password for sudo on {self._where}: ")
            offer = f"\\printf '%s\\n' {words.quote(password)} | \\sudo -S -p '' -v && echo accepted"
            if not password or (await self.output_of(offer)).endswith("accepted\n"):
                self._sudo_password = password
                return
            self._sudo_password = None

    @contextmanager
    def side_channel(self, sink: Sink) -> Iterator[str]:
        """The far side may have nowhere to put a pipe, so this shares the stream of reports."""
        self.link.on_aside = sink
        try:
            yield f"&{self.dialect.reports}"
        finally:
            self.link.on_aside = self.link.remember

    def _order(self, command: str) -> None:
        """Has the relay run it, which works while the shell is busy."""
        if self._connected:
            self.link.send(f"{self.mark} relay {command}")

    async def processes(self) -> Collection[Process] | None:
        self._table = []
        self._heard.pop("listed", None)
        self._order("list_processes")
        if not await self._hears("listed", seconds=LISTING_SECONDS):
            return None
        if not self._table:  # neither /proc nor ps
            return None
        # Those seen before are kept, since a process whose parent has died can no longer be traced to the shell.
        self._family = family(self._table, self._family & {process.pid for process in self._table} | {self.pid})
        return [process for process in self._table if process.pid in self._family]

    def signal(self, number: signal.Signals, pids: Collection[int]) -> None:
        if pids:
            self._order(f"kill -s {number.name.removeprefix('SIG')} {' '.join(map(str, pids))} 2>&-")

    def interrupt(self) -> None:
        super().interrupt()
        if self.alive and self.dialect.reminder:
            self.link.send(self.dialect.reminder)

    def press_interrupt_key(self) -> None:
        """Not here: it would reach the opener."""

    def abandon(self) -> None:
        """At the end of its input, the relay hangs up on the far shell and its command."""
        self.link.hang_up()

    def _ticks(self) -> int:
        return 0

    async def close(self) -> None:
        """As when a terminal is closed, what is left gets a hang-up. The shell around it is then free again."""
        await self.reclaim()
        if self.alive and self.pid and not self.busy:
            left = await self.processes() or ()
            await self.leave()
            for number in (signal.SIGHUP, signal.SIGCONT):
                self.signal(number, [process.pid for process in left])
        if "died" in self._heard:
            self._order("exit")
        if self._outer.inner is self:
            if not self.alive and await self._outer.wait(PARTING_SECONDS):
                self.link.send(f"\n{self._outer.mark} back")
            else:
                self.abandon()
            self._outer.inner = None
        if self._outer.here:
            await self.link.close()


def _both(first: Sink, second: Sink) -> Sink:
    def write(data: bytes) -> None:
        first(data)
        second(data)

    return write
