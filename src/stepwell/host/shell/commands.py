"""Carries out one RunShell in a live session."""

import asyncio
import re
from contextlib import nullcontext, suppress
from typing import NamedTuple

from stepwell.engine.effects.shell import RunShell, ShellResult
from stepwell.engine.signals import Failure
from stepwell.host.context import EffectContext, Sink
from stepwell.host.processes import MAX_OUTPUT_BYTES
from stepwell.host.shell.dialects import is_ours_to_set
from stepwell.host.shell.session import Session
from stepwell.host.shell.stopping import stop
from stepwell.host.shell.terminal.attachment import RETURN_KEY, Attachment
from stepwell.host.shell.terminal.pty import CTRL_D
from stepwell.host.shell.verdicts import judge
from stepwell.shellsyntax import literals

TIMED_OUT = 124  # as timeout(1) says it
INTERRUPTED = 130
STILL_RUNNING = "it may still be running"
RESTARTED = "going on in a fresh shell, with the same directory and variables; like the first, it reads no profile"
SHELLS = re.compile(r"(\S*/)?(env +)?(ba|da|k|z)?sh\b")
SUDO_HAS_NO_TERMINAL = re.compile(
    rb"sudo: .*(terminal is required|no tty present|must have a tty|no password was prov)"
)
SUDO_NOTE = "sudo wants a password or a terminal, and there is no terminal to ask on"
# sudo drops the variables that turn pagers off, so these get a pipe for their output.
PAGES_UNDER_SUDO = re.compile(
    r"\b(?:sudo|su|doas|runuser) [^\n|]{0,200}?\b(?:(?:system|journal|login|network|resolve|coredump)ctl|man|dpkg -l"
    r"|git\b[^\n|]{0,200}? (?:log|diff|show|branch|tag|grep|blame)|psql\b[^\n|]{0,200}? -(?:\w*[cfl]|-command|-file))\b"
)
ASKS_FOR_PAGER = re.compile(r"\|\s*(?:less|more)\b")
END_OF_INPUT_SECONDS = 0.5


def source_of(effect: RunShell) -> str:
    """The command as the shell gets it."""
    text = effect.command.render()
    if "\0" in text:
        raise Failure("a command cannot hold a NUL character")
    if effect.interpreter:
        text = _through_interpreter(effect, effect.interpreter, text)
    elif "exec " in text:
        from stepwell.shellsyntax.restarts import with_restarts_as  # most runs of a stored Program need no parser

        text = with_restarts_as("\\__sw_restart", text)
    return f"\\__sw_visit {_path(effect.directory)}\n{text}" if effect.directory else text


def _path(path: str) -> str:
    """Quoted, but for a ~ at its start."""
    home = re.match(r"(~[\w.-]*(/|$))?", path)
    assert home
    return home[0] + (literals.quote(path[home.end() :]) if path[home.end() :] else "")


def _through_interpreter(effect: RunShell, interpreter: str, text: str) -> str:
    """From a private file, since its input is the terminal's and its arguments are public."""
    if not SHELLS.match(interpreter) and text != "".join(effect.command.parts):
        raise Failure(f"only plain words can be put into a script for {interpreter}; read this value from a variable")
    exports = "".join(f"export {name}; " for name in effect.variables if name.isidentifier() and mentions(text, name))
    return (
        '( __sw_folder=$(mktemp -d) || exit; trap \'rm -rf "$__sw_folder"\' EXIT; trap "exit 130" INT TERM HUP; '
        f'printf "%s\\n" {literals.quote(text)} >"$__sw_folder/script"; {exports}{interpreter} "$__sw_folder/script" )'
    )


def check_lent(refused: list[str], effect: RunShell, source: str) -> None:
    """A command must not see another value than the run has. Most commands have no use for most variables."""
    for name in refused:
        if re.search(rf"\$\{{?{re.escape(name)}(?!\w)", source) and is_ours_to_set(name):
            why = "its value holds a NUL character" if "\0" in effect.variables[name] else "it is read-only there"
            raise Failure(f"this command did not run: the shell cannot be given ${name}, as {why}", "variable")


def mentions(text: str, name: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) is not None


class Capture:
    """A command's stdout, kept apart from its stderr and from what earlier jobs print."""

    def __init__(self, show: Sink) -> None:
        self._show = show
        self._kept: bytearray | None = bytearray()

    def write(self, data: bytes) -> None:
        if self._kept is not None and len(self._kept) + len(data) <= MAX_OUTPUT_BYTES:
            self._kept += data
        else:
            self._kept = None
        self._show(data)

    def finish(self, result: ShellResult) -> ShellResult:
        kept, self._kept = self._kept, None
        if kept is None:
            note = f"its output is over the limit of {MAX_OUTPUT_BYTES // 2**20} MB for saving"
            return result._replace(failed=True, note=note)
        return result._replace(output=literals.to_text(kept))


class Limit(NamedTuple):
    seconds: float | None
    is_failure: bool = True


class Command:
    """One run of one command: its output, its time limit and its verdict."""

    def __init__(
        self, effect: RunShell, source: str, session: Session, context: EffectContext, attachment: Attachment | None
    ) -> None:
        self._effect = effect
        self._source = source
        self._session = session
        self._write = session.link.guarded(context.write)
        self._starting = context.starting
        self._attachment = attachment
        self._last_words = b""
        self._timer: asyncio.TimerHandle | None = None

    async def run(self, limit: Limit) -> ShellResult:
        session, link, attachment = self._session, self._session.link, self._attachment
        capture = Capture(self._show_saved) if self._effect.capture else None
        stdout = capture.write if capture else self._show_saved if self._would_page() else None
        link.on_output = self._show
        if attachment:
            session.on_far_mode = attachment.notice_far_mode
        elif not link.is_piped and not session.here:
            self._end_input_soon()
        try:
            with session.side_channel(stdout) if stdout else nullcontext() as output:
                keys = session.terminal if attachment and self._effect.terminal else None
                with self._starting():
                    session.begin(self._source, keys, output)
                result = await self._finish(limit)
        finally:
            link.on_output = self._write if link.alive else link.remember  # for background jobs
            session.on_far_mode = lambda mode: None
            if attachment and attachment.kind != "plain" and not attachment.pty.is_far:
                attachment.pty.take_unread()  # they were meant for neither us nor the next command
            if self._timer:
                self._timer.cancel()
        if result.failed and not attachment and SUDO_HAS_NO_TERMINAL.search(self._last_words):
            result = result._replace(note=SUDO_NOTE)
        result = result._replace(changes=session.take_changes())
        return capture.finish(result) if capture else result

    def _would_page(self) -> bool:
        is_plain = self._attachment is not None and self._attachment.kind == "plain"
        return is_plain and bool(PAGES_UNDER_SUDO.search(self._source)) and not ASKS_FOR_PAGER.search(self._source)

    def _show(self, data: bytes) -> None:
        self._last_words = self._last_words[-300:] + data[-300:]
        if not self._effect.quiet:
            (self._attachment.write if self._attachment else self._write)(data)

    def _show_saved(self, data: bytes) -> None:
        """It has not been through the terminal, which would have ended its lines."""
        self._show(data.replace(b"\n", b"\r\n") if self._attachment and self._attachment.pty.verbatim else data)

    def _end_input_soon(self) -> None:
        """Its target has a terminal, but nobody is at it. Whatever asks there, such as sudo, is not left waiting."""

        def end_input() -> None:
            if self._session.outcome is None:
                self._session.type(CTRL_D)
                self._end_input_soon()

        self._timer = asyncio.get_running_loop().call_later(END_OF_INPUT_SECONDS, end_input)

    @property
    def _ended_by(self) -> bytes:
        return self._attachment.ended_by if self._attachment else b""

    async def _finish(self, limit: Limit) -> ShellResult:
        session = self._session
        directory = session.snapshots.directory
        try:
            in_time = await session.link.until(lambda: not session.busy or bool(self._ended_by), limit.seconds)
        except BaseException:
            if not await self._stop():
                self._write(f"\nstepwell could not stop this command: {STILL_RUNNING}\n".encode())
            raise
        if self._ended_by and session.busy:
            return await self._end_by_key()
        if not in_time and session.busy:
            stopped = await self._stop()
            if stopped and not limit.is_failure:
                return ShellResult(note=f"ended after {limit.seconds:g} s, as there is no terminal to stop it from")
            doubt = "" if stopped else f", and {STILL_RUNNING}"
            return ShellResult(TIMED_OUT, True, f"timed out after {limit.seconds:g} s{doubt}")
        with suppress(asyncio.CancelledError):  # it has run, and that must not be lost to a stop
            await session.read_gradually()
        changed_to = session.snapshots.directory  # this reads the rest, and a broken report voids the outcome
        if session.outcome is None:
            raise await session.death()
        if session.outcome.how == "restart":
            session.restart()
            return ShellResult(note=RESTARTED)
        if session.outcome.status == INTERRUPTED and self._attachment and self._attachment.got_ctrl_c:
            # Python's prompt, when it is left, reports an interrupt that it has long survived.
            if self._attachment.last_key == CTRL_D and not re.search(r"[;&\n]", self._source):
                return ShellResult()
            raise _interruption()
        pipeline = () if self._effect.interpreter else self._effect.pipeline
        return judge(session.outcome, self._source, pipeline, moved=changed_to != directory)

    async def _end_by_key(self) -> ShellResult:
        from stepwell.shellsyntax.following import only_follows  # most runs of a stored Program need no parser

        doubt = "" if await self._stop() else f", and {STILL_RUNNING}"
        if not (self._effect.endless and only_follows(self._effect.command.render())):
            raise _interruption(doubt)
        key = "Ctrl-]" if self._ended_by == RETURN_KEY else "Ctrl-C"
        return ShellResult(failed=bool(doubt), note=f"ended with {key}{doubt}")

    async def _stop(self) -> bool:
        """Goes on to its end however often it is cancelled, which takes a few seconds at most."""
        stopping = asyncio.ensure_future(stop(self._session))
        cancelled = None
        while not stopping.done():
            try:
                await asyncio.shield(stopping)
            except asyncio.CancelledError as error:
                cancelled = error
        self._session.reset_terminal()
        if cancelled:
            raise cancelled
        return stopping.result()


def _interruption(doubt: str = "") -> Failure:
    return Failure(f"interrupted{doubt}", "system", INTERRUPTED, interrupted=True, may_have_run=True)
