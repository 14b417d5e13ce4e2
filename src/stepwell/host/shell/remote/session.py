"""What is common to the two kinds of shell that an opener gives."""

import asyncio
import signal
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from stepwell.engine.signals import Failure
from stepwell.host.child import POLL_SECONDS
from stepwell.host.context import EffectContext, Sink
from stepwell.host.process_table import Process, family, parse_ps, parse_stat
from stepwell.host.shell.dialects import Bash, Dialect, Posix
from stepwell.host.shell.leftovers import SETTLING_SECONDS, Leftovers, of_jobs
from stepwell.host.shell.session import CUT_OFF, Session
from stepwell.host.shell.terminal.keyboard import Keyboard
from stepwell.host.shell.terminal.prompts import SEQUENCE
from stepwell.shellsyntax import literals

QUIET_SECONDS = 3.0  # an opener that takes longer may be waiting for the person to act on what it said
LISTING_SECONDS = 5.0
PARTING_SECONDS = 5.0

# The first line suits any login shell, csh and fish too. Nothing follows until it is answered, as dash reads ahead.
ANSWER = """'printf "\\036%s\\037" "{mark} answer" >&2; IFS= read -r l; eval "$(printf %b "$l")"'"""
KNOCK = f"test -x /bin/bash && exec /bin/bash --norc -c {ANSWER} || exec sh -c {ANSWER}"


class FarSession(Session):
    """A shell on a target."""

    here = False

    def __init__(self, outer: Session, where: str, keyboard: Keyboard | None) -> None:
        super().__init__(outer.link, outer.report)
        self._outer = outer
        self._where = where
        self._keyboard = keyboard
        self._heard: dict[str, str] = {}
        self._table: list[Process] = []
        self._family: set[int] = set()
        #: Groups that a shell within this one has accounted for, and those of the relays.
        self.accounted: set[int] = set()

    @property
    def _connected(self) -> bool:
        return self._outer.inner is self and self._outer.alive and self._outer.outcome is None

    @property
    def alive(self) -> bool:
        return self._connected and "died" not in self._heard

    def _hear(self, kind: str, text: str) -> None:
        if kind == "process":
            self._table += filter(None, [parse_stat(line := literals.to_bytes(text)) or parse_ps(line)])
        elif kind in ("answer", "mixed", "dialect", "lister", "listed", "died"):
            self._heard[kind] = text
        else:
            super()._hear(kind, text)

    def _note_jobs(self) -> None:
        """They are not the link's."""

    async def open(self, opener: str, context: EffectContext) -> None:
        """Raises Failure or WrongKind if no shell answers. Banners, and what profiles print, are dropped."""
        raise NotImplementedError

    async def _dialect(self) -> Dialect | None:
        return (Bash() if self._heard["dialect"] == "bash" else Posix()) if await self._hears("dialect") else None

    async def _no_shell(self) -> Failure:
        await self._outer.wait(PARTING_SECONDS)
        status = f" (status {self._outer.outcome.status})" if self._outer.outcome else ""
        return self.refusal(f"it gave no shell{status}")

    async def _hears(self, *kinds: str, seconds: float | None = None) -> bool:
        def heard() -> bool:
            return any(kind in self._heard for kind in kinds)

        await self.link.until(lambda: heard() or not self._connected, seconds)
        if not heard() and self._outer.inner is self and self._outer.outcome:  # that comes by a quicker way than output
            await self._outer.wait(PARTING_SECONDS)
        return heard()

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
        said = SEQUENCE.sub("", self.link.said.decode(errors="replace"))
        lines = [line.strip() for line in said.splitlines() if line.strip()]
        return ". It said: " + "\n".join(lines[-6:]) if lines else ""

    @contextmanager
    def side_channel(self, sink: Sink) -> Iterator[str]:
        """The far side may have nowhere to put a pipe, so this shares the stream of reports."""
        self.link.on_aside = sink
        try:
            yield f"&{self.dialect.reports}"
        finally:
            self.link.on_aside = self.link.remember

    def _order(self, command: str) -> None:
        """Has it run there, apart from the steps."""
        raise NotImplementedError

    def _ask_for_listing(self) -> None:
        raise NotImplementedError

    async def _list(self) -> list[Process]:
        """All that run there. Empty if the link is silent, or the far side has neither /proc nor ps."""
        self._table = []
        self._heard.pop("listed", None)
        self._ask_for_listing()
        if not await self._hears("listed", seconds=LISTING_SECONDS):
            return []
        ours = family(self._table, map(int, self._heard.pop("lister", "").split()))
        self._table = [process for process in self._table if process.pid not in ours]
        return self._table

    async def processes(self) -> Collection[Process] | None:
        if not await self._list():
            return None
        # Those seen before are kept, since a process whose parent has died can no longer be traced to the shell.
        self._family = family(self._table, self._family & {process.pid for process in self._table} | {self.pid})
        return [process for process in self._table if process.pid in self._family]

    def signal(self, number: signal.Signals, processes: Collection[Process]) -> None:
        if pids := [process.pid for process in processes if process.pid > 1]:
            self._order(f"kill -s {number.name.removeprefix('SIG')} {' '.join(map(str, pids))} 2>&-")

    def abandon(self) -> None:
        """When the link ends, the far side hangs up on the shell and its command."""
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
            await self._free_outer(not self.alive and await self._outer.wait(patience))
            self._outer.inner = None
        if self._outer.here:
            await self.link.close()

    async def _free_outer(self, opener_has_ended: bool) -> None:
        raise NotImplementedError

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
