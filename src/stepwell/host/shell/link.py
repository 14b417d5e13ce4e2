"""A local bash process, and the streams between it and us."""

import asyncio
import itertools
import os
import signal
from collections.abc import Awaitable, Callable, Collection

from stepwell.engine.signals import Failure
from stepwell.host import process_table
from stepwell.host.child import Child
from stepwell.host.context import EffectContext, HostSettings, Sink, Throttle, discard
from stepwell.host.shell.leftovers import SETTLING_SECONDS, Leftovers, of_jobs
from stepwell.host.shell.marks import Marks
from stepwell.host.shell.terminal.attachment import Attachment, Kind
from stepwell.host.shell.terminal.pty import NO_PAGERS, Pty
from stepwell.shellsyntax import literals

BASH = ("bash", "--norc", "--noprofile", "--noediting", "-i")
SAID_BYTES = 2000
GATHER_SECONDS = 0.005
TAG = "STEPWELL_SHELL"  # by this variable, a daemon that has left the session is still known to have come from here


class Link:
    """A local bash and its streams. It serves one task, so at most one coroutine waits on it."""

    def __init__(
        self,
        pty: Pty | None,
        is_carrier: bool,
        is_piped: bool,
        throttle: Throttle,
        stagger: Callable[[], Awaitable[None]],
    ) -> None:
        self._stagger = stagger
        self.pty = pty
        #: It carries a connection, and runs no steps itself.
        self.is_carrier = is_carrier
        #: Its output is a pipe. If it has a terminal, that is only for an opener's questions.
        self.is_piped = is_piped
        self.mark = os.urandom(8).hex()
        self._tag = os.urandom(8).hex()
        self.alive = False
        self.on_output: Sink = self.remember
        #: Gets whatever is no message on the report stream: a snapshot, saved output, or an opener's own words.
        self.on_aside: Sink = self.remember
        self.said = b""
        self._loop = asyncio.get_running_loop()
        self._listeners: dict[bytes, Callable[[str, str], None]] = {}
        self._numbers = itertools.count()
        self._waiter: tuple[Callable[[], bool], asyncio.Future[None]] | None = None
        self._gathering: asyncio.TimerHandle | None = None
        self._error: Exception | None = None
        self.child = Child(self._notice_exit, throttle)
        #: The shell's jobs, as it last listed them.
        self.jobs: Collection[int] = ()
        self._openers: set[int] = set()
        self._closed = False

    def start(self, settings: HostSettings) -> None:
        child = self.child
        on_output = Marks(self.mark, lambda data: self.on_output(data), self._deliver_from_output).feed
        _, stdout = _, stderr = child.pipe(on_output)
        self._reports, self.reports_descriptor = child.pipe(
            self.report_reader(), lowest=10
        )  # the prelude uses lower ones
        if self.pty:
            self.pty.on_output = discard if self.is_piped else on_output
            child.watch(os.dup(self.pty.master), self.pty.pass_output)
            stdout, stderr = stdout if self.is_piped else self.pty.slave, self.pty.slave
        # An interactive bash would run the caller's prompt command, and cut their history file to its default size.
        environment = {
            **settings.environment,
            "HISTFILE": "",
            "PROMPT_COMMAND": "",
            TAG: self._tag,
            **({} if self.is_piped else NO_PAGERS),
        }
        try:
            child.start(
                BASH, settings.directory, environment, stdout, stderr, [self.reports_descriptor], settings.account
            )
        except OSError as error:
            if self.pty:
                self.pty.close()
            raise Failure(f"cannot start bash: {error.filename}: {error.strerror}", "system") from None
        self.alive = True

    def report_reader(self) -> Sink:
        """For one stream of reports."""
        return Marks(self.mark, lambda data: self.on_aside(data), self._deliver).feed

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
            self.child.write(literals.to_bytes(line) + b"\n")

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

    def poke(self) -> None:
        """Something other than a message has changed what a waiter's condition says."""
        if self._waiter and self._waiter[0]():
            self._wake()

    def attachment(self, context: EffectContext, kind: Kind) -> Attachment:
        assert self.pty
        write, draw, echo, keep = map(self.guarded, (context.write, context.draw, context.echo, context.keep))
        return Attachment(self.pty, context._replace(write=write, draw=draw, echo=echo, keep=keep), kind, self.poke)

    def _wake(self) -> None:
        if self._waiter and not self._waiter[1].done():
            self._waiter[1].set_result(None)

    def let_reports_gather(self) -> None:
        """bash writes its report line by line, and to wake for each line would cost more than a quick command."""
        if self._gathering is None:
            self.child.pause_reading(self._reports)
            self._gathering = self._loop.call_later(GATHER_SECONDS, self._take_reports)

    def _take_reports(self) -> None:
        if self._gathering is not None:
            self._gathering.cancel()
            self._gathering = None
            self.child.resume_reading(self._reports)

    def _deliver_from_output(self, message: bytes) -> None:
        """In a pipe only one kind belongs here. Any other shows that something on the way has joined two streams."""
        self._take_reports()
        belongs = message.endswith(b" flushed") or not self.is_piped
        self._deliver(message if belongs else message.partition(b" ")[0] + b" mixed")

    def _deliver(self, message: bytes) -> None:
        number, _, text = message.partition(b" ")
        kind, _, rest = literals.to_text(text).partition(" ")
        if listener := self._listeners.get(number):
            listener(kind, rest)
        self.poke()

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

    def _notice_exit(self) -> None:
        self.alive = False
        self._wake()

    def kill_shell(self) -> None:
        """Leaves its jobs running, and their output flowing."""
        if self.alive and self.is_carrier:
            self._openers = {each.pid for each in self.child.processes() if each.parent == self.child.pid}
        self.alive = False
        self.child.signal(signal.SIGKILL)

    def notice_death(self) -> None:
        """The event loop may not have had a turn since the shell, or an opener, died."""
        if self.is_carrier:
            self.child.drain()
        self.child.poll()

    def hang_up(self) -> None:
        """An opener that we may not signal, such as sudo, still ends with its input."""
        self.kill_shell()
        self.child.close_input()

    async def close(self) -> Leftovers:
        if self._closed:
            return Leftovers()
        self._closed, child = True, self.child
        self.hang_up()
        try:
            # An opener may be a script, whose ssh stays for as long as a service on the far side has its output.
            process_table.send(signal.SIGHUP, of_jobs(child.processes(), self._openers) if self._openers else ())
            await child.end(lambda process: process.pid in self._openers)
            await child.exited.wait()
            if self.is_carrier:  # the shell at its far end has seen to its own
                return Leftovers()
            jobs = of_jobs(child.processes(), self.jobs)
            process_table.send(signal.SIGHUP, jobs)
            process_table.send(signal.SIGCONT, jobs)
            await child.wait_while(child.processes, SETTLING_SECONDS)
            await self._stagger()  # what follows reads the whole table of processes
            daemons = process_table.daemons_of(child.token, f"{TAG}={self._tag}")
            return Leftovers.after(jobs, child.processes() + daemons)
        finally:
            self._take_reports()
            if self.pty:
                self.pty.close()
            child.close()
