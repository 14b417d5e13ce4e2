"""Carries out one RunShell in a live session."""

import asyncio
import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from stepwell.engine.effects.shell import RunShell, ShellResult
from stepwell.engine.signals import Failure
from stepwell.host.processes import MAX_OUTPUT_BYTES
from stepwell.host.shell import words
from stepwell.host.shell.link import Sink, discard
from stepwell.host.shell.session import Session
from stepwell.host.shell.stopping import stop
from stepwell.host.shell.verdicts import judge

TIMED_OUT = 124  # as timeout(1) says it
STILL_RUNNING = "it may still be running"
SHELLS = re.compile(r"(\S*/)?(env +)?(ba|da|k|z)?sh\b")


def source_of(effect: RunShell) -> str:
    """The command as the shell gets it."""
    text = effect.command.render()
    if "\0" in text:
        raise Failure("a command cannot hold a NUL character")
    if effect.interpreter:
        text = _through_interpreter(effect, effect.interpreter, text)
    return f"\\__sw_visit {words.quote(effect.directory)}\n{text}" if effect.directory else text


def _through_interpreter(effect: RunShell, interpreter: str, text: str) -> str:
    """From a private file, since its input is the terminal's and its arguments are public."""
    if not SHELLS.match(interpreter) and text != "".join(effect.command.parts):
        raise Failure(f"only plain words can be put into a script for {interpreter}; read this value from a variable")
    exports = "".join(f"export {name}; " for name in effect.variables if name.isidentifier() and mentions(text, name))
    return (
        '( __sw_folder=$(mktemp -d) || exit; trap \'rm -rf "$__sw_folder"\' EXIT; trap "exit 130" INT TERM HUP; '
        f'printf "%s\\n" {words.quote(text)} >"$__sw_folder/script"; {exports}{interpreter} "$__sw_folder/script" )'
    )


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
        return result._replace(output=os.fsdecode(bytes(kept)).removesuffix("\n"))


class Command:
    def __init__(self, effect: RunShell, source: str, session: Session, write: Sink) -> None:
        self._effect = effect
        self._source = source
        self._session = session
        self._write = session.link.guarded(write)

    async def run(self, on_terminal: bool, limit: float | None, may_fail_by_time: bool) -> ShellResult:
        session, link = self._session, self._session.link
        show = discard if self._effect.quiet else self._write
        capture = Capture(show) if self._effect.capture else None
        link.on_output = show
        try:
            async with self._stdout_for(capture) as output:
                session.begin(self._source, "/dev/tty" if on_terminal else None, output)
                result = await self._finish(limit, may_fail_by_time)
        finally:
            link.on_output = self._write
        result = result._replace(changes=session.take_changes())
        return capture.finish(result) if capture else result

    @asynccontextmanager
    async def _stdout_for(self, capture: Capture | None) -> AsyncIterator[str | None]:
        if capture is None:
            yield None
        else:
            with self._session.side_channel(capture.write) as target:
                yield target

    async def _finish(self, limit: float | None, may_fail_by_time: bool) -> ShellResult:
        session = self._session
        directory = session.snapshots.directory
        try:
            in_time = await session.wait(limit)
        except BaseException:
            if not await self._stop():
                with suppress(Exception):
                    self._write(f"\nstepwell could not stop this command: {STILL_RUNNING}\n".encode())
            raise
        if not in_time and session.alive:
            stopped = await self._stop()
            if stopped and not may_fail_by_time:
                return ShellResult(note=f"ended after {limit:g} s, as there is no terminal to stop it from")
            return ShellResult(
                TIMED_OUT, True, f"timed out after {limit:g} s" + ("" if stopped else f"; {STILL_RUNNING}")
            )
        if session.outcome is None:
            raise session.death()
        moved = session.snapshots.directory != directory
        return judge(session.outcome, self._source, () if self._effect.interpreter else self._effect.pipeline, moved)

    async def _stop(self) -> bool:
        """Goes on to its end however often it is cancelled, which takes a few seconds at most."""
        stopping = asyncio.ensure_future(stop(self._session))
        cancelled = None
        while not stopping.done():
            try:
                await asyncio.shield(stopping)
            except asyncio.CancelledError as error:
                cancelled = error
        if self._session.link.pty:
            self._session.link.pty.reset()
        if cancelled:
            raise cancelled
        return stopping.result()
