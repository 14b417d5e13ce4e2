"""Ownership on PostgreSQL: a lease that lapses unless it is renewed, and a token that fences off an earlier owner.

The database's clock alone says when another process may take a run. The owner trusts its lease for a shorter time, by
its own clock, counted from before it asked.
"""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress

from stepwell.engine.text import BadInput
from stepwell.store.database import LeaseLost, StoreError, StoreUnavailable
from stepwell.store.ownership import Ownership
from stepwell.store.postgres.connection import Connection

SECONDS = 15.0
TRUSTED = 0.9  # of that time
RENEWALS = 4  # in that time
AT_ONCE = 1e-6  # seconds, for a timer, to which 0 means never

# While the database was down nobody could renew, so each owner gets its term again from the restart.
HELD = "leases.term > '0' AND greatest(leases.renewed, pg_postmaster_start_time()) + leases.term > clock_timestamp()"
TAKE = f"""INSERT INTO leases VALUES (?, 1, ?, clock_timestamp(), make_interval(secs => ?))
    ON CONFLICT (run) DO UPDATE
    SET token = leases.token + 1, holder = excluded.holder, renewed = excluded.renewed, term = excluded.term
    WHERE NOT ({HELD}) RETURNING token"""
RENEW = """UPDATE leases SET renewed = clock_timestamp()
    WHERE (run, token) IN (SELECT * FROM unnest(?::text[], ?::bigint[])) AND term > '0' RETURNING run, token"""


class Lease(Ownership):
    def __init__(self, run_id: str, token: int, leases: "Leases") -> None:
        super().__init__(run_id)
        self.token = token
        self.lost = False
        self.checkpoints = 0  # stored under it so far
        self._leases = leases
        self._trusted_until = 0.0

    def settle(self, renewed: bool, asked: float) -> None:
        """The database's answer to a renewal that was asked for at this time."""
        self.lost |= not renewed
        self._trusted_until = max(self._trusted_until, asked + self._leases.seconds * TRUSTED)

    def require(self) -> None:
        if self.lost:
            raise LeaseLost(f"another process has taken over run {self.run_id}")
        if time.monotonic() > self._trusted_until:
            raise StoreUnavailable(f"the lease on run {self.run_id} was not renewed in time")

    def fence(self) -> AbstractContextManager[object]:
        unguarded, lapses = super().fence(), self._trusted_until + self._leases.seconds * (1 - TRUSTED)
        return _watchdog(lapses) if self._leases.has_watchdog else unguarded

    def release(self) -> None:
        self._leases.end(self, "UPDATE leases SET term = '0'")

    def discard(self) -> None:
        self._leases.end(self, "DELETE FROM leases")


class Leases:
    """Those that one store holds. A thread renews them, so that a busy event loop loses none."""

    def __init__(self, connection: Connection, connect: Callable[[], Connection]) -> None:
        self.seconds = _seconds()
        self.holder = f"{os.uname().nodename}:{os.getpid()}:{os.urandom(3).hex()}"  # containers may share the rest
        self.writing = threading.Lock()  # two statements that each lock several of them could deadlock
        self.has_watchdog = False
        self._connection = connection
        self._connect = connect
        self._held: dict[tuple[str, int], Lease] = {}
        self._closed = threading.Event()
        self._renewer = threading.Thread(target=self._keep_renewing, name="leases", daemon=True)

    def use_watchdog(self) -> None:
        """For a process that is ours alone, since this takes SIGALRM."""
        is_init = os.getpid() == 1  # as in a container; the kernel spares it any signal that it does not handle
        signal.signal(signal.SIGALRM, (lambda number, _: os._exit(128 + number)) if is_init else signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
        self.has_watchdog = True

    def take(self, run_id: str) -> Lease | None:
        asked = time.monotonic()
        if not (rows := self._connection.rows(TAKE, (run_id, self.holder, self.seconds))):
            return None
        lease = self._held[run_id, rows[0][0]] = Lease(run_id, rows[0][0], self)
        lease.settle(True, asked)
        if self._renewer.ident is None:
            self._renewer.start()
        return lease

    def is_held(self, run_id: str) -> bool:
        return bool(self._connection.rows(f"SELECT 1 FROM leases WHERE run = ? AND {HELD}", (run_id,)))

    def end(self, lease: Lease, statement: str) -> None:
        if self._held.pop(key := (lease.run_id, lease.token), None):
            lease.lost = True
            with suppress(StoreUnavailable):  # it lapses by itself
                self._connection.rows(f"{statement} WHERE run = ? AND token = ?", key)

    def close(self) -> None:
        for lease in list(self._held.values()):
            lease.release()
        self._closed.set()

    def _keep_renewing(self) -> None:
        with closing(self._connect()) as connection:
            while not self._closed.wait(self.seconds / RENEWALS):
                with suppress(StoreError):
                    self._renew(connection)

    def _renew(self, connection: Connection) -> None:
        if not (held := self._held.copy()):
            return
        asked = time.monotonic()
        with self.writing:
            kept = set(connection.rows(RENEW, [list(column) for column in zip(*held, strict=True)]))
        for key, lease in held.items():
            lease.settle(key in kept, asked)


@contextmanager
def _watchdog(deadline: float) -> Iterator[None]:
    """A process can be frozen just after any check. The kernel then ends it as it thaws, before it does anything."""
    signal.setitimer(signal.ITIMER_REAL, max(deadline - time.monotonic(), AT_ONCE))
    try:
        if time.monotonic() > deadline:  # it was frozen before the timer was set, which is therefore late
            signal.raise_signal(signal.SIGALRM)
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _seconds() -> float:
    text = os.environ.get("STEPWELL_LEASE_SECONDS")
    with suppress(ValueError):
        if 1 <= (seconds := float(text or SECONDS)) <= 3600:
            return seconds
    raise BadInput(f"STEPWELL_LEASE_SECONDS is {text!r}; give a number from 1 to 3600")
