"""One command's use of the person's terminal: which keys are its own, and where its output goes."""

import termios
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from stepwell.host.context import EffectContext, discard
from stepwell.host.shell.terminal.prompts import READS_KEYS, is_question
from stepwell.host.shell.terminal.pty import CTRL_C, LOCAL, Modes, Pty

if TYPE_CHECKING:
    from stepwell.host.shell.terminal.transcript import Transcript

RETURN_KEY = b"\x1d"  # Ctrl-]
# Cursor keys, the keypad, the cursor, bracketed paste and the mouse, as a shell expects them.
USUAL_MODES = b"\x1b[?1l\x1b>\x1b[?25h\x1b[?2004l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l"
TAIL_BYTES = 300

#: Ctrl-C is stepwell's in a "plain" command, ends an "endless" one, and is an "interactive" one's own key.
#: An "answer" is one line, for a question at login. An "opener" is attached only once it writes to its terminal.
Kind = Literal["plain", "endless", "interactive", "answer", "opener"]


class Attachment:
    """A command that the person sees and types to. One that begins to read single keys turns interactive."""

    def __init__(self, pty: Pty, context: EffectContext, kind: Kind, wake: Callable[[], None]) -> None:
        self.pty = pty
        self.kind = kind
        #: The key with which the person has ended it: Ctrl-], Ctrl-C if it is endless, or Enter after an answer.
        self.ended_by = b""
        self.got_ctrl_c, self.last_key = False, b""
        #: It is waiting for the person, so it comes before a command that merely runs.
        self.asking = kind in ("interactive", "answer")
        #: Is called before each output, while the person's terminal is joined to it.
        self.follow: Callable[[], None] | None = None
        self.on_asking: Callable[[], None] = lambda: None
        self._is_raw = False
        self._context = context
        self._wake = wake
        self._transcript: Transcript | None = None
        self._tail = self._unechoed = self._question = b""
        self.is_queued = kind == "opener"  # its question must wait, as keys would go to another

    @property
    def takes_ctrl_c(self) -> bool:
        return self.kind in ("endless", "interactive") or self._is_raw

    def open(self) -> None:
        self.pty.before_output = self._before_output
        if self.kind == "opener":
            self.pty.on_output = self.write
        if self.kind == "interactive":
            self.turn_interactive()

    def turn_interactive(self) -> None:
        """From here on its output is drawn, and stored as text."""
        if self._transcript is None and self.kind not in ("answer", "opener"):
            from stepwell.host.shell.terminal.transcript import Transcript  # pyte is slow to import

            self._transcript = Transcript(self.pty.size, self._context.keep)
            self.kind = "endless" if self.kind == "endless" else "interactive"
            self.pty.verbatim = self.asking = True
            self.on_asking()

    def notice_modes(self, modes: Modes) -> None:
        """Line editors and pagers read single keys, and leave Ctrl-C a signal. sudo and ssh merely pass all on."""
        if not self.pty.is_far:
            self._is_raw = not modes[LOCAL] & termios.ISIG
            if self.kind == "plain" and not self._is_raw and not modes[LOCAL] & termios.ICANON:
                self.turn_interactive()

    def notice_far_mode(self, mode: str) -> None:
        self._is_raw = mode == "raw"
        if self.kind == "plain" and mode == "keys":
            self.turn_interactive()

    def _before_output(self, data: bytes) -> None:
        if self._transcript is None and b"\x1b" in data and READS_KEYS.search(data):
            self.turn_interactive()
        if self.follow:
            self.follow()

    def write(self, data: bytes) -> None:
        if self._transcript is not None:
            if self.pty.is_disguised and self._transcript.is_full_screen:
                return  # it is being stopped, and redraws for a window that nobody has
            is_echo = self._unechoed.startswith(data)
            self._unechoed = self._unechoed[len(data) :] if is_echo else b""
            (self._context.echo if is_echo else self._context.draw)(data)
            self._transcript.feed(data, self.pty.size)
            return
        self._tail = (self._tail + data[-TAIL_BYTES:])[-TAIL_BYTES:]
        if self.kind != "answer":
            self.asking = (self.kind == "opener" and self.is_queued) or is_question(self._tail)
        if self.asking and self.is_queued and len(self._question) < 2**16:
            self._question += data
            self.on_asking()
        else:
            self.show_question()
            self._context.write(data)

    def show_question(self) -> None:
        if question := self._question:
            self._question = b""
            self._context.write(question)

    def type(self, keys: bytes) -> None:
        if self.ended_by:
            return
        endings = {"endless": (RETURN_KEY, CTRL_C), "answer": (b"\r", b"\n"), "opener": ()}.get(
            self.kind, (RETURN_KEY,)
        )
        if found := [keys.index(key) for key in endings if key in keys]:
            end = min(found)
            keys, self.ended_by = keys[: end + (self.kind == "answer")], keys[end : end + 1]
            self._wake()
        self.got_ctrl_c, self.last_key = self.got_ctrl_c or CTRL_C in keys, keys[-1:]
        self._unechoed = (self._unechoed + keys)[-TAIL_BYTES:]
        self.pty.type(keys)

    def close(self, cut_short: bool) -> None:
        """A program that was `cut_short` has had no chance to put the person's screen right."""
        self.pty.before_output, self.pty.verbatim = discard, False
        if self.kind == "opener":
            self.pty.on_output = discard
        self.show_question()
        if transcript := self._transcript:
            self._transcript = None
            if cut_short:
                self._context.draw(b"\x1b[?1049l" * transcript.is_full_screen + USUAL_MODES)
            transcript.close()
