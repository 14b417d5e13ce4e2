"""The terminal that a server lends to a run's commands.

It has a pseudo-terminal only while a command has borrowed it, and keeps only that command's latest output, so a run
that waits costs nothing. Clients read by offset, and nothing is queued for them: one that reconnects just goes on.
"""

import asyncio
import os
import re
import secrets
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Any, NamedTuple

from stepwell.debugger import Debugger
from stepwell.engine.effects import Effect
from stepwell.engine.effects.editor import EditText
from stepwell.engine.effects.shell import RunShell
from stepwell.engine.notices import Request
from stepwell.host.shell.terminal.attachment import RETURN_KEY, TAIL_BYTES
from stepwell.host.shell.terminal.prompts import READS_KEYS, is_question, is_shell_prompt, last_line
from stepwell.host.shell.terminal.pty import CTRL_C, NEWLINES
from stepwell.runtime.authority import Authority
from stepwell.runtime.run import Attendees, Run
from stepwell.runtime.secrets.stream import MaskedStream
from stepwell.runtime.secrets.vault import Vault
from stepwell.service.errors import Conflict, Forbidden
from stepwell.store.events import Record, Wrote

KEPT_BYTES = 2**20
CHUNK_BYTES = 2**16
ECHO_BYTES = 2**10  # this much goes out at once
MOST_UNREAD_KEYS = 2**20

# In seconds.
LINGER = 0.25  # after a loan: a command may borrow it once for a password, and again for itself
GATHER = 0.01  # a flood comes 4 KB at a time, and a message for each would double its cost
QUIET = 0.3  # after which a command that seems to ask something is taken to wait for the answer

MODE = re.compile(rb"\x1b\[\?([\d;]{1,20})[hl]")
MOST_MODES = 64
# What an emulator sends by itself: the cursor's position, its own name, a colour, a change of focus.
REPLY = re.compile(rb"\x1b(?:\[[?>]?[\d;]*(?:[RcntIO]|\$y)|[\]P].+)", re.DOTALL)


class Chunk(NamedTuple):
    """A piece of a screen's output. It starts later than was asked if the bytes in between are no longer kept."""

    start: int
    data: bytes
    size: tuple[int, int]
    #: Where the output stood when keys last came. A program's queries before that must not be answered again.
    answered: int
    #: The codes that put an emulator in the program's modes, for one that has missed them.
    modes: str


class Screen:
    """What one command has shown, masked, as a terminal emulator takes it."""

    def __init__(self, wanted: bool) -> None:
        self.number = 1 + secrets.randbits(48)  # so that it is not that of an earlier one, even in another process
        self.wanted = wanted  # whether the command is known to need the person
        self.end = self.answered = 0
        self.typists: set[str] = set()
        self.client = ""  # the one that typed or resized last
        self.modes: dict[bytes, bytes] = {}
        self.changed = asyncio.Event()
        self._kept = bytearray()
        self._began = self._wrote = monotonic()

    def write(self, data: bytes) -> None:
        self._kept += data
        del self._kept[:-KEPT_BYTES]
        self.end += len(data)
        if b"\x1b" in data and len(self.modes) < MOST_MODES:
            self.modes |= {found[1]: found[0] for found in MODE.finditer(data)}
        self._wrote = monotonic()
        self.notify()

    def notify(self) -> None:
        self.changed.set()
        self.changed.clear()

    def since(self, offset: int) -> tuple[int, bytes]:
        first = self.end - len(self._kept)
        start = min(max(offset, first), self.end)
        return start, bytes(self._kept[start - first : start - first + CHUNK_BYTES])

    def view(self) -> dict[str, Any] | None:
        """None for as long as it may be one of the many commands that are over at once."""
        now = monotonic()
        if not self.wanted and now - self._began > QUIET:
            prompts = now - self._wrote > QUIET and _is_prompt(bytes(self._kept[-TAIL_BYTES:]))
            self.wanted = prompts or any(map(READS_KEYS.match, self.modes.values()))
        return {"id": self.number, "wanted": self.wanted} if self.wanted or now - self._began > QUIET else None


def _is_prompt(output: bytes) -> bool:
    return is_question(output) or (is_shell_prompt(output) and not last_line(output).endswith("%"))  # as progress does


class _Loan:
    """A pseudo-terminal, of which a command has the far end."""

    def __init__(self, size: tuple[int, int], output: MaskedStream) -> None:
        self._master, self.descriptor = os.openpty()
        os.set_blocking(self._master, False)
        self.resize(size)
        self._output = output
        self._unread = bytearray()  # a paste may be more than the kernel holds
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self._master, self._read)

    @property
    def adds_returns(self) -> bool:
        return bool(termios.tcgetattr(self.descriptor)[1] & NEWLINES == NEWLINES)

    @property
    def hides_a_line(self) -> bool:
        local = termios.tcgetattr(self.descriptor)[3]
        return bool(local & (termios.ICANON | termios.ECHO) == termios.ICANON)

    def interrupts(self, keys: bytes) -> bool:
        """No process has this as its controlling terminal, so the kernel has nobody to signal."""
        *_, local, _, _, special = termios.tcgetattr(self.descriptor)
        return bool(local & termios.ISIG) and special[termios.VINTR] != b"\0" and special[termios.VINTR] in keys

    def resize(self, size: tuple[int, int]) -> None:
        termios.tcsetwinsize(self._master, size)

    def type(self, keys: bytes = b"") -> None:
        if len(self._unread) + len(keys) > MOST_UNREAD_KEYS:
            raise Conflict("the command has yet to read what was typed before", "keys")
        self._unread += keys
        with suppress(BlockingIOError):
            del self._unread[: os.write(self._master, self._unread)]
        if self._unread:
            self._loop.add_writer(self._master, self.type)
        else:
            self._loop.remove_writer(self._master)

    def close(self) -> None:
        self._loop.remove_reader(self._master)
        self._loop.remove_writer(self._master)
        self._read()
        self._output.flush()
        os.close(self._master)
        os.close(self.descriptor)

    def _read(self) -> None:
        """An editor writes here itself. What other commands print comes through the journal."""
        with suppress(BlockingIOError):
            self._output.feed(os.read(self._master, CHUNK_BYTES))


class SharedTerminal:
    """The `Terminal` of one debugger on a server, which any number of clients watch."""

    recalled = False

    def __init__(self) -> None:
        self.screen: Screen | None = None
        self.size = (24, 80)
        self.attended = False
        self._vault: Vault | None = None
        self._loans: list[_Loan] = []
        self._closing: asyncio.TimerHandle | None = None
        self._is_new_command = self._needs_keys = False
        self._background: set[int] = set()

    def attendees(self, actor: str, authority: Authority) -> Attendees:
        return Attendees(terminal=self, listener=self._hear, actor=actor, authority=authority)

    def attend(self, run: Run, attended: bool) -> None:
        """Whether whoever now drives the run can show a terminal. If not, its commands get none."""
        self.attended, self._vault = attended, run.vault
        if attended:
            run.environment["TERM"] = "xterm-256color"  # the server's own, if it has one, is not the one in use

    @contextmanager
    def lend(self) -> Iterator[int]:
        if self._closing is not None:
            self._closing.cancel()
        if self.screen is None or (self._is_new_command and not self._loans):
            self._replace(Screen(self._needs_keys))
        self._is_new_command = False
        screen = self.screen
        assert screen is not None and self._vault is not None
        masked = MaskedStream(self._vault, lambda text: screen.write(text.encode(errors="surrogateescape")))
        self._loans.append(loan := _Loan(self.size, masked))
        try:
            yield loan.descriptor
        finally:
            self._loans.remove(loan)
            loan.close()
            if not self._loans:
                self._closing = asyncio.get_running_loop().call_later(LINGER, self._replace, None)

    def view(self) -> dict[str, Any] | None:
        return self.screen.view() if self.screen else None

    async def read(self, number: int, offset: int, size: tuple[int, int] | None, seconds: float) -> Chunk | None:
        """Waits until there is more output than `offset`, or another size. None once that command is over."""
        if (screen := self.screen) is None or screen.number != number:
            return None
        if offset >= screen.end and size == self.size:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await screen.changed.wait()
            if screen.end - offset > ECHO_BYTES:
                await asyncio.sleep(GATHER)
        return Chunk(*screen.since(offset), self.size, screen.answered, b"".join(screen.modes.values()).decode())

    def type(self, number: int, client: str, keys: bytes, freely: bool) -> bool:
        """Returns whether they ask for an interruption. Keys for a command that is over do not reach the next one.

        Unless they may type `freely`, only a password that stepwell itself asks for gets through, and the keys
        that end a command.
        """
        if (screen := self.screen) is None or screen.number != number or not self._loans:
            return False
        if client != screen.client and REPLY.fullmatch(keys):  # every emulator answers, and the program expects one
            return False
        screen.client, screen.answered = client, screen.end
        if self._loans[-1].interrupts(keys):
            return True
        if not (freely or keys in (CTRL_C, RETURN_KEY) or self._loans[-1].hides_a_line):
            raise Forbidden("this run needs approvals, so only a command that was approved takes keys", "keys")
        self._loans[-1].type(keys)
        return False

    def resize(self, number: int, client: str, size: tuple[int, int]) -> None:
        """Later commands start with this size too."""
        if (screen := self.screen) is not None and screen.number == number:
            self.size, screen.client = size, client
            for loan in self._loans:
                loan.resize(size)
            screen.notify()

    def _replace(self, screen: Screen | None) -> None:
        if self.screen is not None:
            self.screen.notify()
        self.screen = screen

    def _hear(self, record: Record) -> None:
        event = record.event
        if type(event) is Wrote and self.screen is not None and event.request not in self._background:
            data = event.text.encode(errors="surrogateescape")
            adds_returns = not self._loans or self._loans[-1].adds_returns
            self.screen.write(data.replace(b"\n", b"\r\n") if adds_returns else data)
        elif type(event) is Request and getattr(event.effect, "background", False):
            self._background.add(event.id)
        elif type(event) is Request and event.effect.touches_world:
            self._is_new_command, self._needs_keys = True, _needs_keys(event.effect)


def _needs_keys(effect: Effect[Any]) -> bool:
    """One that follows a log needs a Ctrl-C."""
    return isinstance(effect, EditText) or (isinstance(effect, RunShell) and (effect.interactive or effect.endless))


def terminal_of(debugger: Debugger) -> SharedTerminal:
    terminal = debugger.run.settings.terminal
    assert isinstance(terminal, SharedTerminal)
    return terminal
