"""A shell on a target that was opened as by hand. Its one terminal carries keys, output, our messages and reports."""

import re
import signal
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from stepwell.host.context import EffectContext, Sink
from stepwell.host.shell.dialects import Bash, script
from stepwell.host.shell.leftovers import Leftovers
from stepwell.host.shell.remote.login import Login
from stepwell.host.shell.remote.session import KNOCK, FarSession
from stepwell.host.shell.session import Session, WrongKind
from stepwell.host.shell.stopping import stop
from stepwell.host.shell.terminal.keyboard import Keyboard
from stepwell.host.shell.terminal.pty import CTRL_C, NO_PAGERS, SIGNAL_ROWS, Size
from stepwell.shellsyntax import literals, openers

REPORTS = 8  # the descriptor that terminal.sh gives the shell
PIECE_BYTES = 900  # a terminal in line mode takes 1,024 on macOS and 4,096 on Linux
WATCH_SECONDS = 0.3  # a little more than terminal.sh takes between two looks at the window's size
ANSWER_SECONDS = 1.0
UNPRINTABLE = re.compile(rb"[^ -\[\]-~]")
NO_TERMINAL = re.compile(rb"PTY allocation request failed|Unable to use a TTY")
# It is the one line that the knock reads.
RECEIVER = """__sw_mark='{mark}'; {receive}
usable() {{ for tool in dd od sleep cat; do command -v $tool >/dev/null || return; done; [ -t 0 ] && [ -t 1 ]; }}
if usable && (: </dev/tty) 2>/dev/null && modes=$(stty -g) && stty -echo
then printf '\\036%s flushed\\037' "$__sw_mark"
else printf '\\036%s mixed\\037' "$__sw_mark"; exit; fi
__sw_receive && eval "$__sw_line\""""
FEEDS = {"bash": '\\__sw_next; \\builtin eval "\\builtin unset __sw_line; $__sw_line"', "sh": "______"}


class TerminalSession(FarSession):
    """We type to it only when it has said that it is ready, with echo off. Otherwise the terminal is its command's."""

    def __init__(self, outer: Session, where: str, keyboard: Keyboard | None) -> None:
        super().__init__(outer, where, keyboard)
        assert self.link.pty
        self.attended = keyboard is not None
        self._pty = self.link.pty
        #: A window of SIGNAL_ROWS and this many columns, plus a signal's number, asks this shell of the link for it.
        self._orders: int = outer._orders + 20 if isinstance(outer, TerminalSession) else 200
        self._read_reports = self.link.report_reader()
        self._unsent_orders: deque[str] = deque()
        self._unsent_step = ""
        self._outer_output: Sink = self.link.on_output
        self._is_ready = False
        self._quoted: list[str] = []

    async def open(self, opener: str, context: EffectContext) -> None:
        link, outer = self.link, self._outer
        if (command := openers.with_terminal(opener)) is None:
            raise WrongKind(self.refusal("it asks for no terminal"))
        login = Login(link, context, lambda: "answer" in self._heard or not self._connected)
        link.said, link.on_output, link.on_aside = b"", login.hear, link.remember
        with context.starting():
            outer.inner, self._pty.is_far = self, True
            outer.begin_on_terminal(command)
        await self._knock(login)
        if "answer" not in self._heard:
            refusal = await self._no_shell()
            raise WrongKind(refusal) if login.saw_shell_prompt or NO_TERMINAL.search(link.said) else refusal
        link.said, link.on_output = b"", link.remember
        receiver = RECEIVER.format(mark=self.mark, receive=script("remote/receive.sh"))
        self.type(_escaped(receiver) + b"\n")
        self._send(f"orders={self._orders} attended={'1' * self.attended}\n{script('remote/terminal.sh')}")
        if await self._hears("dialect", "mixed") and "mixed" in self._heard:
            link.said = b""
            raise WrongKind(self.refusal("it has no terminal, or lacks stty, dd, od, sleep or cat"))
        if not (dialect := await self._dialect()) or not await self.greet(dialect, REPORTS, self._more()):
            raise await self._no_shell()
        link.said = b""

    async def _knock(self, login: Login) -> None:
        while (state := await login.next_state()) != "over":
            if state == "full screen":  # such as tmux, in whose window anything may be running
                raise WrongKind(self.refusal("it starts a full-screen program"))
            if state == "unanswered":
                raise WrongKind(self.refusal("its prompt is not that of a shell"))
            if state != "question":
                self.type(f" unset HISTFILE; {KNOCK.format(mark=self.mark)}\n".encode())
            elif self._keyboard is not None:
                await login.ask(self._keyboard)
            elif not await login.moves_on():
                raise self.refusal("it asks a question, and there is no terminal to ask on")

    def _more(self) -> str:
        pagers = "export " + " ".join(f"{name}={value}" for name, value in NO_PAGERS.items())
        names = ["next.bash"] if self._heard["dialect"] == "bash" else ["receive.sh", "next.sh"]
        return "\n".join([pagers, *(script(f"remote/{name}") for name in names)])

    @property
    def terminal(self) -> str:
        return f"&{self.dialect.input}"

    def _send_greeting(self, greeting: str) -> None:
        self.type(self._in_pieces(greeting) + self._in_pieces(FEEDS[self._heard["dialect"]]))

    def _send(self, line: str) -> None:
        self._unsent_step = line
        self._send_next()

    def _send_next(self) -> None:
        if self._is_ready and (self._unsent_orders or self._unsent_step) and self._connected:
            self._is_ready = False
            if self._unsent_orders:
                line = self._unsent_orders.popleft()
            else:
                line, self._unsent_step = self._unsent_step, ""
            if self.pid and self.alive and isinstance(self.dialect, Bash):
                self.type(b"\n    %s +%s\x1f" % (self.mark.encode(), _escaped(line)))
            else:
                self.type(self._in_pieces(line))

    def _in_pieces(self, line: str) -> bytes:
        text, mark = _escaped(line), self.mark.encode()
        pieces = (b"%s +%s\n" % (mark, text[start : start + PIECE_BYTES]) for start in range(0, len(text), PIECE_BYTES))
        return b"\n%s%s .\n" % (b"".join(pieces), mark)

    def _hear(self, kind: str, text: str) -> None:
        if kind == "hex":
            try:
                reports = bytes.fromhex(text)
            except ValueError:  # something on the way has written into it
                self.abandon()
            else:
                self._read_reports(reports)
        elif kind == "quoted":
            self._quoted.append(text)
        elif kind == "unquote":
            quoted, self._quoted = "".join(self._quoted), []
            if str(len(quoted)) == text:  # or the snapshot is empty, which counts as broken
                self._snapshot[:] = literals.to_bytes(literals.unquote(quoted).replace(f"\x1d{self.mark}", "\0"))
        elif kind == "mode":
            self.on_far_mode(text)
        elif kind == "interrupted":
            self._heard[kind] = text
        elif kind == "flushed":
            self._is_ready, self._flushed = True, not self._unsent_step
            self._send_next()
        else:
            super()._hear(kind, text)

    def _order(self, command: str) -> None:
        """The shell runs it between two steps."""
        self._unsent_orders.append(command)
        self._send_next()

    @contextmanager
    def side_channel(self, sink: Sink) -> Iterator[str]:
        self._assignments += "__sw_saving=1; "
        with super().side_channel(sink) as target:
            yield target

    def _ask_for_listing(self) -> None:
        listing = f"mark='{self.mark}'\n{script('remote/processes.sh')}tell \"lister $$\"; list_processes"
        self._order(f'"${{__sw_sh:-sh}}" -c {literals.quote(listing)}')

    def interrupt(self) -> None:
        """It is idle by now."""

    def press_interrupt_key(self) -> None:
        """It is idle by now."""

    async def regain(self, escalation: Sequence[tuple[int, float]]) -> bool:
        for number, patience in escalation:
            with self._pty.disguised_as(Size(SIGNAL_ROWS, self._orders + number)):
                if number == signal.SIGINT:
                    # The far side does not answer while the shell itself has the terminal, as in a loop of builtins.
                    self._heard.pop("interrupted", None)
                    await self.link.until(lambda: "interrupted" in self._heard or not self.busy, ANSWER_SECONDS)
                    self.type(CTRL_C * self.busy)
                if await self.wait(WATCH_SECONDS + patience):
                    return self.alive
        return False

    def abandon(self) -> None:
        self.link.on_output = self.link.remember
        super().abandon()

    def reset_terminal(self) -> None:
        if self.alive:
            self._order(f'"$__sw_stty" "$__sw_usual" <{self.terminal}')

    async def _hang_up_jobs(self) -> Leftovers:
        left = await super()._hang_up_jobs()
        # From here on it is the opener that speaks: "Connection to db1 closed."
        self._outer_output, self.link.on_output = self.link.on_output, self.link.remember
        return left

    async def _free_outer(self, opener_has_ended: bool) -> None:
        if not opener_has_ended and (self.pid or self._outer.here or not await stop(self._outer)):
            self.abandon()
        elif not self._outer.here:
            self.link.on_output = self._outer_output


def _escaped(text: str) -> bytes:
    """In printable ASCII, which no terminal or client on the way acts on, for `printf %b`."""
    return UNPRINTABLE.sub(
        lambda byte: b"\\\\" if byte[0] == b"\\" else b"\\0%03o" % byte[0][0], literals.to_bytes(text)
    )
