"""Stops one command of a shell, and spares the jobs that earlier commands left. A command has no one process group."""

import signal
import time
from collections.abc import Collection

from stepwell.host.process_table import Process, family
from stepwell.host.shell.session import Session

# Each process gets each signal once, since a second interrupt tells many programs to drop their clean-up.
ESCALATION = ((signal.SIGINT, 1.5), (signal.SIGTERM, 1.5), (signal.SIGKILL, 1.5))
POLL_SECONDS = 0.05


async def stop(session: Session) -> bool:
    """Returns whether the command is known to have ended. If the shell does not come back, it is abandoned."""
    left: set[int] | None = None
    # A signal that came before the shell said "started" would be ignored.
    if await session.wait_until_started(ESCALATION[0][1]) and await session.regain(ESCALATION):
        for number, patience in ESCALATION:
            left = await _press(session, number, patience)
            if left == set() and not session.busy:
                return True
            if left is None:
                break
            if left and number == signal.SIGINT:
                session.press_interrupt_key()
    if session.busy:
        session.abandon()
    return left == set()


async def _press(session: Session, number: signal.Signals, patience: float) -> set[int] | None:
    """Returns the processes that are left, or None if they cannot be listed."""
    signalled: set[int] = set()
    deadline = time.monotonic() + patience
    while True:
        # Listed before any signal, while the children of what dies can still be traced.
        table = await session.processes()
        if table is None:
            return None
        left = culprits(table, session.pid, session.earlier_jobs, session.began)
        if (not left and not session.busy) or time.monotonic() > deadline:
            return left
        if session.busy:
            session.interrupt()  # first, or it would go on to the next part of the command
        fresh = [process for process in table if process.pid in left - signalled]
        session.signal(number, fresh)
        session.signal(signal.SIGCONT, fresh)
        signalled |= left
        await session.pause(POLL_SECONDS)


def culprits(table: Collection[Process], shell: int, earlier_jobs: Collection[int], began: int) -> set[int]:
    """Of the shell's processes, those that the command made. `began` is when it did, in clock ticks, or 0."""
    others = [process for process in table if process.pid != shell]
    earlier = [process for process in others if process.pid in earlier_jobs or 0 < process.birth < began]
    shells_group = {process.group for process in table if process.pid == shell}
    groups = {*earlier_jobs, *(process.group for process in earlier)} - shells_group
    spared = family(others, (process.pid for process in others if process in earlier or process.group in groups))
    return {process.pid for process in others} - spared
