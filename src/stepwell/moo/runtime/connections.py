"""One client: its options, and the lines that wait to be run or read.

One line is under way at a time, until its task's first burst ends. Only then is it known whose the next line is: the
task may have logged a player in, or called `read()`.
"""

from collections import deque
from io import StringIO
from typing import NamedTuple, Protocol

from stepwell.engine.entries import Work
from stepwell.engine.traps import Suspend
from stepwell.moo.runtime import telnet
from stepwell.moo.runtime.frames import VerbFrame
from stepwell.moo.runtime.tasks import MooTask
from stepwell.moo.values import SYSTEM, Err, MooError, MooList, MooMap, Obj, Value, fold
from stepwell.moo.values.text import from_binary, raw_bytes, to_binary
from stepwell.moo.world.objects import Verb
from stepwell.moo.world.world import World

OUT_OF_BAND, QUOTED = "#$#", '#$"'
INTRINSIC_COMMANDS = (".program", "PREFIX", "SUFFIX", "OUTPUTPREFIX", "OUTPUTSUFFIX")
MAX_WAITING_BYTES = 2**16  # of input, before we stop reading from the client
MAX_UNSENT_BYTES = 2**20  # of output
MESSAGES = {
    "boot_msg": "*** Disconnected ***",
    "connect_msg": "*** Connected ***",
    "create_msg": "*** Created ***",
    "recycle_msg": "*** Recycled ***",
    "redirect_from_msg": "*** Redirecting connection to new port ***",
    "redirect_to_msg": "*** Redirecting old connection to this port ***",
    "server_full_msg": "*** The server is full; try again later. ***",
    "timeout_msg": "*** Timed-out waiting for login. ***",
}


class Listener(NamedTuple):
    """A port, and the object whose verbs are told of what comes through it."""

    handler: Obj = SYSTEM
    port: int = 0
    interface: str = ""
    print_messages: bool = True


class Endpoints(NamedTuple):
    local_host: str
    local_port: int
    remote_host: str
    remote_port: int


class Transport(Protocol):
    """The socket. None of these waits."""

    endpoints: Endpoints

    def send(self, data: bytes, *, flush: bool = True) -> bool:
        """If too much is unsent, drops the oldest; or, without `flush`, refuses this and says so."""

    def unsent(self) -> int: ...

    def set_reading(self, wanted: bool) -> None: ...

    def close(self) -> None: ...


class NullTransport:
    """The transport of an object that is made to type, though no client is connected as it."""

    endpoints = Endpoints("", 0, "", 0)

    def send(self, data: bytes, *, flush: bool = True) -> bool:
        return True

    def unsent(self) -> int:
        return 0

    def set_reading(self, wanted: bool) -> None:
        pass

    def close(self) -> None:
        pass


class ConnectionOwner(Protocol):
    """What a connection needs of its server."""

    world: World

    def take_input(self, connection: "Connection") -> None:
        """Start a task for its next line."""

    def wake(self, task: MooTask, value: Value) -> None: ...

    def log_in(self, connection: "Connection", player: Obj, *, created: bool = False, silent: bool = False) -> None: ...

    def disconnect(self, connection: "Connection", hook: str | None) -> None: ...


class Connection:
    def __init__(
        self, server: ConnectionOwner, transport: Transport, player: Obj, now: float, listener: Listener
    ) -> None:
        self.server = server
        self.transport = transport
        self.player = player  # negative until someone logs in
        self.listener = listener
        self.outbound = False
        self.host_name = transport.endpoints.remote_host  # its address, until the name is looked up
        self.connected_at = self.active_at = now
        self.prefix = self.suffix = ""
        flush = self._option("default_flush_command")
        self.options: dict[str, Value] = {
            "binary": 0,
            "client-echo": 1,
            "disable-oob": 0,
            "flush-command": ".flush" if flush is None else flush if type(flush) is str else "",
            "hold-input": 0,
            "intrinsic-commands": MooList(INTRINSIC_COMMANDS),
            "keep-alive": 0,
        }
        self.last_task: MooTask | None = None  # the one that its latest line went to
        self.programming: tuple[Verb, StringIO] | None = None
        self.booted = False  # builtins act as if it were closed already
        self.closed = False
        self._decoder = telnet.LineReader()
        self._lines: deque[str] = deque()
        self._waiting = 0  # bytes
        self._reader: MooTask | None = None
        self._busy = False
        self._ending = False

    def received(self, data: bytes, now: float) -> None:
        self.active_at = now
        for line in [to_binary(data)] if self.options["binary"] else self._decoder.feed(data):
            if line is None:
                self.tell(f">> Line ignored: it is longer than the limit of {telnet.MAX_LINE_BYTES} bytes <<")
            elif line and fold(line) == fold(self.options["flush-command"]):
                self.flush(show=True)
            else:
                self.queue(line)

    def ended(self) -> None:
        """The client will send no more. What it has sent is still run, and answered."""
        self._ending = True
        self._advance()

    def tell(self, text: str, *, flush: bool = True, newline: bool = True) -> bool:
        return self.closed or self.transport.send(raw_bytes(text + "\r\n" * newline), flush=flush)

    def notify(self, text: str, *, flush: bool, newline: bool) -> bool:
        if self.options["binary"]:
            return self.transport.send(from_binary(text), flush=flush)
        return self.tell(text, flush=flush, newline=newline)

    def announce(self, option: str) -> None:
        """One of the server's messages, which the database may replace."""
        if not self.listener.print_messages:
            return
        message = self._option(option)
        message = MESSAGES[option] if message is None else message
        for line in message if type(message) is MooList else [message]:
            if type(line) is str:
                self.tell(line)

    def boot(self, task: MooTask, option: str = "boot_msg") -> None:
        """Close it as soon as this task's burst is over."""
        self.booted, earlier = True, task.on_pause

        def close() -> None:
            self.announce(option)
            self.server.disconnect(self, "user_disconnected")
            if earlier is not None:
                earlier()

        task.on_pause = close

    def close(self) -> None:
        self.closed = True
        self.transport.close()
        if self._reader is not None:
            self.server.wake(self._reader, None)

    def queue(self, line: str, *, at_front: bool = False) -> None:
        self._lines.insert(0 if at_front else len(self._lines), line)
        self._count(len(line) + 1)
        self._advance()

    def flush(self, *, show: bool) -> None:
        if show and self._lines:
            self.tell(">> Flushing the following pending input:")
            for line in self._lines:
                self.tell(f">>     {line}")
            self.tell(">> (Done flushing)")
        elif show:
            self.tell(">> No pending input to flush...")
        self._lines.clear()
        self._count(-self._waiting)

    def is_out_of_band(self, line: str) -> bool:
        return line.startswith(OUT_OF_BAND) and not self.options["disable-oob"] and not self.options["binary"]

    def take_command(self) -> str | None:
        """The next line that is for the server to run."""
        place = self._next_command()
        return None if place is None else self._take(place)

    def take_line_for_reader(self) -> Value:
        """0 if there is none."""
        place = next((place for place, line in enumerate(self._lines) if not self.is_out_of_band(line)), None)
        return 0 if place is None else self.unquoted(self._take(place))

    def unquoted(self, line: str) -> str:
        return line if self.options["disable-oob"] or self.options["binary"] else line.removeprefix(QUOTED)

    def read(self, task: MooTask, frame: VerbFrame) -> Work[Value]:
        """Wait for a line. One task at a time may."""
        if self._reader is not None:
            raise MooError(Err.INVARG)
        self._reader = task
        task.reads_from = self.player
        try:
            return (yield from task.wait(frame, "reading", -1, self._next_line()))
        finally:
            task.reads_from = None
            if self._reader is task:
                self._reader = None

    def release(self) -> None:
        """The line under way is done with."""
        self._busy = False
        self._advance()

    def hand_to_reader(self) -> bool:
        """If a task waits in `read()` and there is a line for it, that is the line under way."""
        if (reader := self._reader) is None or self._next_command() == 0 or (line := self.take_line_for_reader()) == 0:
            return False
        self._reader, self.last_task, reader.on_pause = None, reader, self.release
        self.server.wake(reader, line)
        return True

    def set_option(self, name: str, value: Value) -> None:
        if name not in self.options:
            raise MooError(Err.INVARG)
        if name == "flush-command":
            value = value if type(value) is str else ""
        elif name == "intrinsic-commands":
            value = _intrinsic_commands(value)
        elif name != "keep-alive" or type(value) is not MooMap:
            value = int(bool(value))
        self.options[name] = value
        if name == "client-echo":
            self.transport.send(telnet.ECHO_ON if value else telnet.ECHO_OFF)
        self._advance()

    def queue_info(self) -> dict[str, Value]:
        reader = self._reader
        info: dict[str, Value] = {"handler": self.listener.handler}
        info |= {"total_input_length": self._waiting, "last_input_task_id": self.last_task.id if self.last_task else 0}
        info |= {"reading": reader is not None, "reading_task_id": reader.id if reader else 0}
        info |= {"hold_input": bool(self.options["hold-input"]), "disable_oob": bool(self.options["disable-oob"])}
        return info | {"input_suspended": self._waiting > MAX_WAITING_BYTES}

    def _option(self, name: str) -> Value | None:
        """The listening object may have options of its own."""
        world = self.server.world
        own = world.look_up(world.look_up(self.listener.handler, "server_options"), name)
        return world.option(name) if own is None else own

    def _next_line(self) -> Work[Value]:
        self._advance()
        if self.closed or (line := (yield Suspend())) is None:
            raise MooError(Err.INVARG)
        return line

    def _next_command(self) -> int | None:
        if self._reader is None and not self.options["hold-input"]:
            return 0 if self._lines else None
        return next((place for place, line in enumerate(self._lines) if self.is_out_of_band(line)), None)

    def _take(self, place: int) -> str:
        line = self._lines[place]
        del self._lines[place]
        self._count(-len(line) - 1)
        return line

    def _count(self, change: int) -> None:
        was_full = self._waiting > MAX_WAITING_BYTES
        self._waiting += change
        if was_full != (self._waiting > MAX_WAITING_BYTES):
            self.transport.set_reading(was_full)

    def _advance(self) -> None:
        if self._busy or self.closed:
            return
        if self._lines and (self._reader is not None or self._next_command() is not None):
            self._busy = True
            self.server.take_input(self)
        elif self._ending:
            self.server.disconnect(self, "user_client_disconnected")


def _intrinsic_commands(value: Value) -> MooList:
    if type(value) is not MooList:
        return MooList(INTRINSIC_COMMANDS if value else ())
    wanted = {fold(name) if type(name) is str else "" for name in value}
    if not wanted <= set(map(fold, INTRINSIC_COMMANDS)):
        raise MooError(Err.INVARG)
    return MooList(name for name in INTRINSIC_COMMANDS if fold(name) in wanted)
