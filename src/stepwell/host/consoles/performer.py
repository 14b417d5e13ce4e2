"""Finds or opens the console that a statement is for."""

import asyncio
from contextlib import suppress

from stepwell.engine.effects.shell import ConsoleReport, ConsoleTarget, RunShell, ShellResult
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.signals import Failure
from stepwell.host.consoles.screen import ignore
from stepwell.host.consoles.session import Ended, Session
from stepwell.host.context import EffectContext, HostSettings
from stepwell.host.shell import Shells
from stepwell.host.shell.commands import TIMED_OUT, Capture
from stepwell.shellsyntax import literals, openers
from stepwell.shellsyntax.consoles import syntax

OPENING_SECONDS = 120.0
PING_SECONDS = 30.0
ENDLESS_SECONDS = 30.0
SIZE = (1000, 1000)  # so that nothing is wrapped or paged
# What is typed may hold secrets, which a history file would keep.
ENVIRONMENT = "TERM=dumb " + " ".join(
    f"{name}=/dev/null" for name in ("PSQL_HISTORY", "MYSQL_HISTFILE", "SQLITE_HISTORY", "REDISCLI_HISTFILE")
)

Key = tuple[int, tuple[ShellText, ...]]  # a task, and the openers that lead to the console, its own included


class Consoles:
    """The live consoles of one run."""

    def __init__(self, settings: HostSettings, shells: Shells) -> None:
        self._settings = settings
        self._shells = shells
        self.sessions: dict[Key, Session] = {}

    async def perform(self, effect: RunShell, context: EffectContext) -> ShellResult:
        assert effect.console
        key = effect.shell.task, effect.route
        if effect.quiet:
            return await self._open(key, effect, effect.console, context)
        if (session := self.sessions.get(key)) is None or session.program.ended:
            raise Failure(f"this did not run: {effect.where} has been closed since the statement before", "system")
        if not session.known and not session.program.attended:
            raise Failure(f"stepwell does not know {effect.where}, and types there only while you watch", "system")
        return await self._run(key, session, effect, context)

    async def is_lost(self, key: Key) -> bool:
        if (session := self.sessions.pop(key, None)) is None:
            return True
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(PING_SECONDS):
                    if await session.is_connected():
                        self.sessions[key] = session
        finally:
            if key not in self.sessions:
                await session.close()
        return key not in self.sessions

    async def _open(self, key: Key, effect: RunShell, target: ConsoleTarget, context: EffectContext) -> ShellResult:
        await self.close(*key)
        opener = openers.with_terminal(written := target.opener.render()) or written
        command = ShellText.of(f"( export {ENVIRONMENT}; {opener}\n)")
        program = await self._shells.start_program(effect.shell, command, effect.variables, context)
        session = Session(program, effect.where)
        program.resize(*SIZE)
        seconds = max(effect.timeout or 0, OPENING_SECONDS)
        try:
            async with asyncio.timeout(seconds):
                await session.open(target.language, opener, context)
                for setting in target.settings:
                    if error := await session.run(setting.render(), ignore, context):
                        raise Failure(f"cannot set {effect.where} up as it was: {error}", "system")
        except BaseException as error:
            await session.close()
            if isinstance(error, TimeoutError):
                raise session.refusal(f"no console answered within {seconds:g} s") from None
            raise
        self.sessions[key] = session
        return ShellResult(console=_report(session))

    async def _run(self, key: Key, session: Session, effect: RunShell, context: EffectContext) -> ShellResult:
        capture = Capture(context.write) if effect.capture else None
        write = capture.write if capture else context.write
        seconds, is_failure = effect.timeout or self._settings.step_timeout, True
        if effect.endless and not session.program.attended and not 0 < (seconds or 0) < ENDLESS_SECONDS:
            seconds, is_failure = ENDLESS_SECONDS, False
        statement = effect.command.render()
        session.may_ask = effect.terminal and not effect.background
        session.console.lines(statement)  # one that cannot be typed is refused while the console is still in order
        try:
            async with asyncio.timeout(seconds):
                error = await session.run(statement, lambda text: write(literals.to_bytes(text)), context)
            result = ShellResult(int(bool(error)), bool(error), error)
        except Failure:
            await self.sessions.pop(key).close()
            raise
        except Ended:
            await self._cancel(key)
            result = ShellResult()
        except TimeoutError:
            doubt = "" if await self._cancel(key) else f", and the console was closed{session.fate()}"
            result = ShellResult(TIMED_OUT, True, f"timed out after {seconds:g} s{doubt}")
            if not is_failure:
                result = ShellResult(note=f"ended after {seconds:g} s, as there is no terminal to stop it from")
        except BaseException:
            await asyncio.shield(self._cancel(key))
            raise
        result = result._replace(console=_report(session))
        if capture and (result := capture.finish(result)).output is not None:
            return result._replace(output=syntax(session.dialect).result(result.output))
        return result

    async def _cancel(self, key: Key) -> bool:
        session = self.sessions.pop(key)
        if is_ready := await session.cancel():
            self.sessions[key] = session
        else:
            await session.close()
        return is_ready

    async def close(self, task: int | None = None, route: tuple[ShellText, ...] = ()) -> None:
        """Those of this task, or of any, that are reached through this route."""
        for key in [key for key in self.sessions if task in (None, key[0]) and key[1][: len(route)] == route]:
            session = self.sessions.pop(key)
            if session.in_transaction:
                self._settings.warn(f"A transaction was still open in {session.where}, and was rolled back.")
            await session.close()


def _report(session: Session) -> ConsoleReport:
    return ConsoleReport(session.dialect, session.known, session.in_transaction)
