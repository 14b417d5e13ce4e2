"""A shell that an opener gives. The opener runs as one long command of the shell around it."""

import asyncio
import re
import signal
import time
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager

from stepwell.engine.signals import Failure
from stepwell.host.child import POLL_SECONDS, Sink
from stepwell.host.process_table import Process, family, parse_ps, parse_stat
from stepwell.host.shell.dialects import Bash, Posix, script
from stepwell.host.shell.leftovers import SETTLING_SECONDS, Leftovers, of_jobs
from stepwell.host.shell.session import CUT_OFF, Session
from stepwell.shellsyntax import literals, openers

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
        super().__init__(outer.link, outer.report)
        self._outer = outer
        self._where = where
        self._ask_password = ask_password
        self._sudo_password: str | None = None
        self._heard: dict[str, str] = {}
        self._table: list[Process] = []
        self._family: set[int] = set()
        #: Groups that a shell within this one has accounted for, and those of the relays.
        self.accounted: set[int] = set()
        self._spared: frozenset[int] = frozenset()

    @property
    def _connected(self) -> bool:
        return self._outer.inner is self and self._outer.alive and self._outer.outcome is None

    @property
    def alive(self) -> bool:
        return self._connected and "died" not in self._heard

    def _hear(self, kind: str, text: str) -> None:
        if kind == "process":
            self._table += filter(None, [parse_stat(line := literals.to_bytes(text)) or parse_ps(line)])
        elif kind in ("answer", "mixed", "dialect", "listed", "died"):
            self._heard[kind] = text
        else:
            super()._hear(kind, text)

    def _note_jobs(self) -> None:
        """If the link drops, the relay hangs up on all that the shell started, but for what was disowned."""
        spared = (self.earlier_jobs | self.snapshots.jobs) - self.snapshots.listed_jobs
        if spared != self._spared:
            self._spared = spared
            self._order(f"spared='{' '.join(map(str, spared))}'")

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
            offer = f"\\printf '%s\\n' {literals.quote(password)} | \\sudo -S -p '' -v && echo accepted"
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

    async def _list(self) -> list[Process]:
        """All that run there. Empty if the link is silent, or the far side has neither /proc nor ps."""
        self._table = []
        self._heard.pop("listed", None)
        self._order("list_processes")
        return self._table if await self._hears("listed", seconds=LISTING_SECONDS) else []

    async def processes(self) -> Collection[Process] | None:
        if not await self._list():
            return None
        # Those seen before are kept, since a process whose parent has died can no longer be traced to the shell.
        self._family = family(self._table, self._family & {process.pid for process in self._table} | {self.pid})
        return [process for process in self._table if process.pid in self._family]

    def signal(self, number: signal.Signals, processes: Collection[Process]) -> None:
        if pids := [process.pid for process in processes if process.pid > 1]:
            self._order(f"kill -s {number.name.removeprefix('SIG')} {' '.join(map(str, pids))} 2>&-")

    def interrupt(self) -> None:
        self.signal(signal.SIGINT, [Process(self.pid, 0, 0)])
        if self.alive and self.dialect.reminder:
            self.link.send(self.dialect.reminder)

    def press_interrupt_key(self) -> None:
        """Not here: it would reach the opener."""

    def abandon(self) -> None:
        """At the end of its input, the relay hangs up on the far shell and its command."""
        self.link.hang_up()

    def _ticks(self) -> int:
        return 0

    def restart(self) -> None:
        """A new shell would take a new connection, so this one goes on."""

    async def close(self) -> None:
        """The shell around it is then free again."""
        await self.reclaim()
        left = await self._hang_up_jobs() if self.alive and self.pid and not self.busy else Leftovers()
        self.report(self._where, left)
        if isinstance(self._outer, FarSession):  # after sudo or su, it would find the same processes
            self._outer.accounted |= self.accounted | {process.group for process in left.running}
        if "died" in self._heard:
            self._order("exit")
        if self._outer.inner is self:
            # ssh stays for as long as a service there has its output.
            patience = SETTLING_SECONDS if left.running and self._outer.here else PARTING_SECONDS
            if not self.alive and await self._outer.wait(patience):
                self.link.send(f"\n{self._outer.mark} back")
            else:
                self.abandon()
            self._outer.inner = None
        if self._outer.here:
            await self.link.close()

    async def _hang_up_jobs(self) -> Leftovers:
        """Lets the shell exit, hangs up on its jobs, and looks at what is left."""
        started = await self._started_by_shell()
        jobs = of_jobs(started, self.snapshots.listed_jobs)
        await self.leave()
        self.signal(signal.SIGHUP, jobs)
        self.signal(signal.SIGCONT, jobs)
        deadline = time.monotonic() + SETTLING_SECONDS
        while started:
            alive = {(each.pid, each.birth) for each in await self._list()}
            started = [each for each in started if (each.pid, each.birth) in alive]
            if time.monotonic() > deadline:
                break
            await asyncio.sleep(POLL_SECONDS if started else 0)
        return Leftovers.after(jobs, started)

    async def _started_by_shell(self) -> list[Process]:
        """Its descendants, and the orphans that its commands have left in its session."""
        descendants = [each for each in await self.processes() or () if each.pid != self.pid]
        by_pid = {process.pid: process for process in self._table}
        if (shell := by_pid.get(self.pid)) is None or not shell.session:
            return descendants
        self.accounted |= {shell.group, by_pid.get(shell.parent, shell).group}
        return descendants + [
            each
            for each in self._table
            if each.session == shell.session and each.birth >= shell.birth
            if each.group not in self.accounted and each not in descendants
        ]


def _both(first: Sink, second: Sink) -> Sink:
    def write(data: bytes) -> None:
        first(data)
        second(data)

    return write
