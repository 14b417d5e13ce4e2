"""A local bash process, and the streams between it and us."""

import asyncio
import fcntl
import itertools
import os
import signal
import termios
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from stepwell.engine.signals import Failure
from stepwell.host.context import HostSettings
from stepwell.host.processes import end_session, session_token
from stepwell.host.shell import words
from stepwell.host.shell.marks import Marks
from stepwell.host.shell.terminal import Pty

BASH = ("bash", "--norc", "--noprofile", "--noediting", "-i")
CHUNK_BYTES = 2**16  # all that a pipe holds; a larger buffer would be mapped and unmapped at each read
SAID_BYTES = 2000
GATHER_SECONDS = 0.005

Sink = Callable[[bytes], None]


def discard(data: bytes) -> None:
    pass


class Link(asyncio.SubprocessProtocol):
    """Serves one task, so at most one coroutine waits on it."""

    def __init__(self, pty: Pty | None, is_carrier: bool) -> None:
        self.pty = pty
        #: It carries a connection. Its output is then a pipe, and its terminal is only for an opener's questions.
        self.is_carrier = is_carrier
        self.mark = os.urandom(8).hex()
        self.alive = False
        self.on_output: Sink = self.remember
        #: Gets whatever is no message on the report stream: a snapshot, saved output, or an opener's own words.
        self.on_aside: Sink = self.remember
        self.said = b""
        self._loop = asyncio.get_running_loop()
        self._listeners: dict[bytes, Callable[[str, str], None]] = {}
        self._numbers = itertools.count()
        self._readers: dict[int, Sink] = {}
        self._unsent = bytearray()
        self._waiter: tuple[Callable[[], bool], asyncio.Future[None]] | None = None
        self._gathering: asyncio.TimerHandle | None = None
        self._error: Exception | None = None
        self._exited = asyncio.Event()

    async def start(self, settings: HostSettings) -> None:
        its_input, self._input = os.pipe()
        output, its_output = os.pipe()
        self._reports, self.reports_descriptor = _pipe_above_nine()
        os.set_blocking(self._input, False)
        on_output = Marks(self.mark, lambda data: self.on_output(data), self._deliver_from_output).feed
        self.watch(output, on_output)
        self.watch(self._reports, Marks(self.mark, lambda data: self.on_aside(data), self._deliver).feed)
        if self.pty:
            self.pty.on_output = discard if self.is_carrier else on_output
            self.watch(os.dup(self.pty.master), self.pty.pass_output)
        # An interactive bash would run the caller's prompt command, and cut their history file to its default size.
        environment = {**settings.environment, "HISTFILE": "", "PROMPT_COMMAND": ""}
        try:
            self.alive = True
            self._process, _ = await self._loop.subprocess_exec(
                lambda: self,
                *BASH,
                stdin=its_input,
                stdout=self.pty.slave if self.pty and not self.is_carrier else its_output,
                stderr=self.pty.slave if self.pty else its_output,  # where old bashes look for their terminal
                pass_fds=[self.reports_descriptor],
                cwd=settings.directory,
                env=environment,
                start_new_session=True,
                preexec_fn=partial(_prepare_child, self.pty is not None),
            )
        except BaseException as error:
            self._close_streams()
            if isinstance(error, OSError):
                raise Failure(f"cannot start bash: {error.filename}: {error.strerror}", "system") from None
            raise
        finally:
            for descriptor in (its_input, its_output, self.reports_descriptor):
                os.close(descriptor)
        self.pid = self._process.get_pid()
        self.token = session_token(self.pid)

    @property
    def status(self) -> int | None:
        status = self._process.get_returncode()
        return 128 - status if status and status < 0 else status

    def listen(self, listener: Callable[[str, str], None]) -> str:
        """Returns the mark with which a shell signs its messages to this listener: a kind, and the rest."""
        number = str(next(self._numbers))
        self._listeners[number.encode()] = listener
        return f"{self.mark} {number}"

    def remember(self, data: bytes) -> None:
        """Keeps the last words of the programs that carry the link, to quote them if it fails."""
        self.said = (self.said + data)[-SAID_BYTES:]

    def send(self, line: str) -> None:
        if self.alive:
            waiting = bool(self._unsent)
            self._unsent += words.to_bytes(line) + b"\n"
            if not waiting and not self._write():
                self._loop.add_writer(self._input, lambda: self._write() and self._loop.remove_writer(self._input))

    def _write(self) -> bool:
        try:
            del self._unsent[: os.write(self._input, self._unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self._unsent.clear()
        return not self._unsent

    async def until(self, condition: Callable[[], bool], seconds: float | None = None) -> bool:
        """Waits for messages until the condition holds, the link ends or the time is up. Returns whether it holds."""
        if self.alive and not condition() and not self._error:
            future = self._loop.create_future()
            self._waiter = (condition, future)
            timer = None if seconds is None else self._loop.call_later(seconds, self._wake)
            try:
                await future
            finally:
                self._waiter = None
                if timer:
                    timer.cancel()
        if error := self._error:
            self._error = None
            raise error
        return condition()

    def _wake(self) -> None:
        if self._waiter and not self._waiter[1].done():
            self._waiter[1].set_result(None)

    def let_reports_gather(self) -> None:
        """bash writes its report line by line, and to wake for each line would cost more than a quick command."""
        if self._gathering is None and self._reports in self._readers:
            self._loop.remove_reader(self._reports)
            self._gathering = self._loop.call_later(GATHER_SECONDS, self._take_reports)

    def _take_reports(self) -> None:
        if self._gathering is not None:
            self._gathering.cancel()
            self._gathering = None
            if self._reports in self._readers:
                self._loop.add_reader(self._reports, self._read, self._reports)
                self._read(self._reports)

    def _deliver_from_output(self, message: bytes) -> None:
        """Only one kind belongs here. Any other shows that something on the way has joined the two streams."""
        self._take_reports()
        self._deliver(message if message.endswith(b" flushed") else message.partition(b" ")[0] + b" mixed")

    def _deliver(self, message: bytes) -> None:
        number, _, text = message.partition(b" ")
        kind, _, rest = words.to_text(text).partition(" ")
        if listener := self._listeners.get(number):
            listener(kind, rest)
        if self._waiter and self._waiter[0]():
            self._wake()

    def watch(self, descriptor: int, sink: Sink) -> None:
        """Reads it to its end, or the link's, and then closes it."""
        os.set_blocking(descriptor, False)
        self._readers[descriptor] = sink
        self._loop.add_reader(descriptor, self._read, descriptor)

    def _read(self, descriptor: int) -> bool:
        try:
            data = os.read(descriptor, CHUNK_BYTES)
        except BlockingIOError:
            return False
        except OSError:
            data = b""
        if data:
            self._readers[descriptor](data)
        else:
            self._forget(descriptor)
        return bool(data)

    def _forget(self, descriptor: int) -> None:
        self._loop.remove_reader(descriptor)
        del self._readers[descriptor]
        os.close(descriptor)

    def guarded(self, write: Sink) -> Sink:
        """If showing output fails, as on a full disk, the one who waits is told and the streams stay in step."""

        def write_until_broken(data: bytes) -> None:
            nonlocal write
            try:
                write(data)
            except Exception as error:
                write, self._error = discard, error
                self._wake()

        return write_until_broken

    def drain(self) -> None:
        """Reads what has already been written. That is bounded, since a background job may write for ever."""
        for descriptor in list(self._readers):
            for _ in range(32):
                if not self._read(descriptor):
                    break

    def process_exited(self) -> None:
        self.drain()
        self.alive = False
        self._exited.set()
        self._wake()

    def kill_shell(self) -> None:
        """Leaves its jobs running, and their output flowing."""
        if self.alive:
            self.alive = False
            with suppress(ProcessLookupError, PermissionError):
                os.kill(self.pid, signal.SIGKILL)

    def notice_death(self) -> None:
        """The event loop may not have had a turn since the shell, or an opener, died."""
        if self.is_carrier:
            self.drain()
        with suppress(ChildProcessError):
            if not hasattr(os, "waitid") or not os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                return
        self.alive = False

    def hang_up(self) -> None:
        """An opener that we may not signal, such as sudo, still ends with its input."""
        self.kill_shell()
        if self._input >= 0:
            self._loop.remove_writer(self._input)
            os.close(self._input)
            self._input = -1

    async def close(self) -> None:
        if self._process.is_closing():
            return
        self.hang_up()
        try:
            await end_session(self.pid)
            await self._exited.wait()
            self.drain()
        finally:
            self._process.close()
            self._close_streams()

    def _close_streams(self) -> None:
        self.alive = False
        self.hang_up()
        for descriptor in list(self._readers):
            self._forget(descriptor)
        if self.pty:
            self.pty.close()


def _pipe_above_nine() -> tuple[int, int]:
    """Its writing end has a number that the prelude has no other use for."""
    reader, writer = os.pipe()
    try:
        return reader, fcntl.fcntl(writer, fcntl.F_DUPFD_CLOEXEC, 10)
    finally:
        os.close(writer)


def _prepare_child(take_terminal: bool) -> None:
    # A shell can never catch a signal that was ignored when it started, as under `nohup` or `&`.
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    if take_terminal:
        fcntl.ioctl(2, termios.TIOCSCTTY, 0)
