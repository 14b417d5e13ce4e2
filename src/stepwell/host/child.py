"""A program that we start, with its streams. Every process of the host is one: a step's bash, `\\bash`, MOO's exec."""

import asyncio
import fcntl
import os
import signal
import subprocess
import termios
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from stepwell.host import process_table
from stepwell.host.accounts import Account
from stepwell.host.context import Sink, Throttle, unthrottled
from stepwell.host.process_table import Process

CHUNK_BYTES = 2**16  # all that a pipe holds; a larger buffer would be mapped and unmapped at each read
FIRST_CHUNK_BYTES = 2**13
LEAST_CHUNK_BYTES = 2**11
SLOW_CHUNK_SECONDS = 0.005  # as when each line has a secret to mask; such a read counts as one of the largest
GRACE_SECONDS = 2.0  # between asking processes to end and killing them
POLL_SECONDS = 0.01
UNKNOWN_STATUS = 255
# A shell can never catch a signal that was ignored when it started, as under `nohup` or `&`.
CAUGHT_BY_SHELLS = (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP)


class Child:
    """The leader of a process session of its own.

    It is reaped only by `close`, so until then its id, which is also the session's, cannot go to another process.
    asyncio's subprocesses are not used since they reap at once, and race with their own watcher when they are closed.
    """

    def __init__(self, on_exit: Callable[[], None], throttle: Throttle = unthrottled) -> None:
        self.status: int | None = None  # 128 + N for a signal
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()  # each stream has ended
        self._on_exit = on_exit
        self._throttle = throttle
        self._chunk = FIRST_CHUNK_BYTES
        self._loop = asyncio.get_running_loop()
        self._readers: dict[int, Sink] = {}
        self._its_ends: list[int] = []
        self._input = self._pidfd = -1
        self._unsent = bytearray()
        self._input_is_whole = False

    def pipe(self, sink: Sink, lowest: int = 3) -> tuple[int, int]:
        """Our end, which is read into `sink`, and the end to give to `start`."""
        ours, writer = os.pipe()
        self._its_ends.append(fcntl.fcntl(writer, fcntl.F_DUPFD_CLOEXEC, lowest))
        os.close(writer)
        self.watch(ours, sink)
        return ours, self._its_ends[-1]

    def start(
        self, arguments: Sequence[str], directory: Path, environment: Mapping[str, str], stdout: int, stderr: int,
        passed: Collection[int] = (), account: Account | None = None,
    ) -> None:  # fmt: skip
        """If stderr is a terminal, that becomes the session's. Raises OSError or ValueError."""
        its_input, self._input = os.pipe()
        self.account = account
        os.set_blocking(self._input, False)
        takes_terminal = os.isatty(stderr)
        # Without a preexec_fn, Python need not copy this whole process.
        is_plain = not takes_terminal and signal.SIG_IGN not in map(signal.getsignal, CAUGHT_BY_SHELLS)
        try:
            if account is not None:
                for descriptor in (its_input, stdout, stderr, *passed):
                    account.take(descriptor)
            self._process = subprocess.Popen(
                arguments,
                stdin=its_input,
                stdout=stdout,
                stderr=stderr,
                pass_fds=passed,
                cwd=directory,
                env=environment,
                start_new_session=True,
                preexec_fn=None if is_plain else partial(_prepare, takes_terminal),
                **(account.credentials if account else {}),
            )
        except BaseException:
            self.close_input()
            for descriptor in list(self._readers):
                self._forget(descriptor)
            raise
        finally:
            for descriptor in (its_input, *self._its_ends):
                os.close(descriptor)
        self.pid = self._process.pid
        self.token = process_table.session_token(self.pid)
        self._watch_for_exit()

    def _watch_for_exit(self) -> None:
        if (pidfd := process_table.open_pidfd(self.pid)) is not None:
            self._pidfd = pidfd
            self._loop.add_reader(pidfd, self.poll)
            return

        def wait() -> None:
            self._status(0)
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self.poll)

        threading.Thread(target=wait, daemon=True).start()

    def _status(self, flags: int) -> int | None:
        if not hasattr(os, "waitid"):  # macOS before Python 3.13, where to learn the status is to reap
            status = self._process.poll() if flags else self._process.wait()
            return 128 - status if status and status < 0 else status
        try:
            ending = os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT | flags)
        except ChildProcessError:  # we were started with SIGCHLD ignored, so the system has reaped it
            return UNKNOWN_STATUS
        return ending and ending.si_status + 128 * (ending.si_code != os.CLD_EXITED)

    def poll(self) -> None:
        """Notices an exit now, for which the event loop may not have had a turn."""
        if self.status is None and (status := self._status(os.WNOHANG)) is not None:
            self.status = status
            if self._pidfd >= 0:
                self._loop.remove_reader(self._pidfd)
                os.close(self._pidfd)
            self.drain()
            self.exited.set()
            self._on_exit()

    def processes(self) -> list[Process]:
        """The live members of its session."""
        members = process_table.in_session(self.pid)
        is_anothers = self.status is not None and any(member.pid == self.pid for member in members)
        return [] if is_anothers else members

    def signal(self, number: int) -> None:
        if self.status is None:
            process_table.send(number, [Process(self.pid, 0, 0)])

    async def end(self, chosen: Callable[[Process], bool] = lambda process: True) -> None:
        """Asks these members of the session to end, and kills those that stay."""

        def signal_all(*numbers: int) -> bool:
            members = list(filter(chosen, self.processes()))
            for number in numbers:
                process_table.send(number, members)
            return bool(members)

        if signal_all(signal.SIGTERM, signal.SIGHUP, signal.SIGCONT):
            try:
                await self.wait_while(signal_all, GRACE_SECONDS)
            finally:
                signal_all(signal.SIGKILL)

    async def wait_while(self, condition: Callable[[], object], seconds: float) -> None:
        """For processes that are not our own children, of whose ends we are not told."""
        deadline = self._loop.time() + seconds
        while condition() and self._loop.time() < deadline:
            await asyncio.sleep(POLL_SECONDS)

    def write(self, data: bytes, last: bool = False) -> None:
        """Never blocks. After the `last` data, its input ends."""
        if self._input >= 0:
            was_waiting, self._input_is_whole = bool(self._unsent), last
            self._unsent += data
            if not was_waiting and not self._write():
                self._loop.add_writer(self._input, self._write_more)

    def _write_more(self) -> None:
        if self._write() and self._input >= 0:
            self._loop.remove_writer(self._input)

    def _write(self) -> bool:
        try:
            del self._unsent[: os.write(self._input, self._unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self._unsent.clear()
        if self._input_is_whole and not self._unsent:
            self.close_input()
        return not self._unsent

    def close_input(self) -> None:
        if self._input >= 0:
            self._loop.remove_writer(self._input)
            os.close(self._input)
            self._input = -1

    def watch(self, descriptor: int, sink: Sink) -> None:
        """Reads it to its end, or until `close`, and then closes it."""
        os.set_blocking(descriptor, False)
        self._readers[descriptor] = sink
        self._loop.add_reader(descriptor, self._read_in_turn, descriptor)

    def pause_reading(self, descriptor: int) -> None:
        if descriptor in self._readers:
            self._loop.remove_reader(descriptor)

    def resume_reading(self, descriptor: int) -> None:
        if descriptor in self._readers:
            self._loop.add_reader(descriptor, self._read_in_turn, descriptor)
            self._read_in_turn(descriptor)

    def _read_in_turn(self, descriptor: int) -> None:
        """A little at a time, for as long as taking it in is slow: other runs wait meanwhile."""
        began, size = time.monotonic(), self._read(descriptor, self._chunk)
        if size == self._chunk:
            is_slow = time.monotonic() - began > SLOW_CHUNK_SECONDS
            self._chunk, size = (LEAST_CHUNK_BYTES, CHUNK_BYTES) if is_slow else (min(2 * size, CHUNK_BYTES), size)
        if size and (seconds := self._throttle(size)):
            self.pause_reading(descriptor)
            self._loop.call_later(seconds, self.resume_reading, descriptor)

    def _read(self, descriptor: int, most: int = CHUNK_BYTES) -> int:
        try:
            data = os.read(descriptor, most)
        except BlockingIOError:
            return 0
        except OSError:
            data = b""
        if data:
            self._readers[descriptor](data)
        else:
            self._forget(descriptor)
        return len(data)

    def _forget(self, descriptor: int) -> None:
        self._loop.remove_reader(descriptor)
        del self._readers[descriptor]
        os.close(descriptor)
        if not self._readers:
            self.drained.set()

    def drain(self) -> None:
        """Reads what has already been written. That is bounded, since a background job may write for ever."""
        for descriptor in list(self._readers):
            for _ in range(32):
                if descriptor not in self._readers or not self._read(descriptor):
                    break

    def close(self) -> None:
        """Lets go of it, and of whatever it has left running."""
        self.close_input()
        self.drain()
        for descriptor in list(self._readers):
            _discard_from(descriptor)
            self._forget(descriptor)
        self.poll()
        if self.status is not None:
            self._process.wait()
        elif self._pidfd >= 0:  # Popen reaps it later
            self._loop.remove_reader(self._pidfd)
            os.close(self._pidfd)
            self._pidfd, self.status = -1, UNKNOWN_STATUS


def _prepare(takes_terminal: bool) -> None:
    for number in CAUGHT_BY_SHELLS:
        signal.signal(number, signal.SIG_DFL)
    if takes_terminal:
        fcntl.ioctl(2, termios.TIOCSCTTY, 0)


def _discard_from(descriptor: int) -> None:
    """A service that still has this stream would die of SIGPIPE at its next line. So `cat` reads on to its end."""
    os.set_blocking(descriptor, True)
    with suppress(OSError):
        subprocess.run(
            ["/bin/sh", "-c", "exec 3<&0; cat <&3 &"],  # through sh, so that it is no child of ours to reap
            stdin=descriptor,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={"PATH": os.environ.get("PATH", os.defpath)},
            start_new_session=True,
        )
