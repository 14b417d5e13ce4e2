"""Finds, starts or restores the shell that a command is for."""

import asyncio
import re
from collections import defaultdict
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from stepwell.engine.effects import Effect
from stepwell.engine.effects.shell import CloseShell, RunShell, Shell, ShellResult
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.signals import Failure
from stepwell.host.context import EffectContext, HostSettings, Performer
from stepwell.host.shell.commands import Command, Limit, check_lent, source_of
from stepwell.host.shell.leftovers import Leftovers
from stepwell.host.shell.link import Link
from stepwell.host.shell.session import Session
from stepwell.host.shell.terminal import Keyboard, Pty

ABSOLUTE_CD = re.compile(r"""\s*(mkdir [^;&|]*&&\s*)?cd\s+["']?[/~$]|\s*cd\s*$""")
# Prints what a fresh shell would lack: a clean-up that closing would run, or a file that a step opened, as for a lock.
UNRESTORED = (
    "builtin trap -p EXIT; (cd /proc/$$/fd && for n in [3-9] [1-9][0-9]; do "
    '[[ ! -f $n && ! -S $n && ! -d $n ]] || echo "$n"; done)'
)


class Shells(Performer):
    """The performer of shell effects, which keeps each task's live shells."""

    def __init__(self, settings: HostSettings, endless_seconds: float = 30.0, opening_seconds: float = 120.0) -> None:
        super().__init__(settings)
        self._endless_seconds = endless_seconds
        self._opening_seconds = opening_seconds
        self._any_keyboard = Keyboard(settings.terminal) if settings.terminal else None
        self._sessions: dict[int, dict[tuple[ShellText, ...], Session]] = defaultdict(dict)
        # A link outlives a shell that died, for the sake of the jobs that it left.
        self._links: dict[int, list[Link]] = defaultdict(list)
        self._locks = WeakValueDictionary[int, asyncio.Lock]()

    @property
    def _keyboard(self) -> Keyboard | None:
        return self._any_keyboard if self.settings.attended else None

    async def perform(self, effect: Effect[Any], context: EffectContext) -> Any:
        assert isinstance(effect, RunShell | CloseShell)
        async with self._sole_use(effect.shell.task):
            if isinstance(effect, RunShell):
                return await self._run(effect, context)
            if session := self._sessions[effect.shell.task].pop(effect.shell.route, None):
                await session.close()
            return None

    def _sole_use(self, task: int) -> asyncio.Lock:
        """Code typed into a debugger borrows the task's shells, maybe while an interrupted command is still leaving."""
        return self._locks.setdefault(task, asyncio.Lock())

    async def _run(self, effect: RunShell, context: EffectContext) -> ShellResult:
        source = source_of(effect)
        on_terminal = self._keyboard is not None and not effect.background and not effect.shell.opener
        if effect.interactive and not on_terminal:
            raise Failure(f"this command is interactive, and {self._why_no_terminal(effect)}", "system")
        session = await self._session(effect.shell, effect, context)
        await _make_ready(session, effect.shell, effect, source, context)
        on_terminal = on_terminal and session.link.pty is not None
        async with self._attention(session.link, context, on_terminal):
            await session.prepare(source)
            result = await Command(effect, source, session, context.write).run(
                on_terminal and effect.terminal, self._limit(effect)
            )
        return result._replace(environment=session.environment) if effect.quiet and effect.shell.opener else result

    def _why_no_terminal(self, effect: RunShell) -> str:
        if effect.shell.opener:
            return f"commands on {effect.shell.where} have no terminal: run it there yourself"
        return "background steps have no terminal" if self._keyboard else "there is no terminal: run stepwell in one"

    def _limit(self, effect: RunShell) -> Limit:
        if effect.background:
            return Limit(effect.timeout)
        seconds = effect.timeout or self.settings.step_timeout
        if effect.endless and not self._keyboard and (seconds is None or seconds >= self._endless_seconds):
            return Limit(self._endless_seconds, is_failure=False)
        return Limit(seconds)

    def _attention(self, link: Link, context: EffectContext, at_once: bool) -> AbstractAsyncContextManager[None]:
        if self._keyboard is None or link.pty is None or not (at_once or link.is_carrier):
            return nullcontext()
        return self._keyboard.attending(link.pty, link.guarded(context.write), at_once)

    async def _session(self, shell: Shell, effect: RunShell, context: EffectContext) -> Session:
        sessions = self._sessions[shell.task]
        if session := sessions.get(shell.route):
            await session.reclaim()
            session.link.notice_death()
            if self._has_changed_hands(session) and not effect.background:
                session.abandon()
            if session.alive:
                return session
            del sessions[shell.route]
            if not session.here:
                await session.close()
        if shell.opener:
            session = await self._open(shell, effect, context)
        else:
            session = await self._start(shell, with_pty=not effect.background, is_carrier=False)
        sessions[shell.route] = session
        return session

    def _has_changed_hands(self, session: Session) -> bool:
        """A person has taken the run over from a program, or handed it back. A login that will do is kept."""
        return session.link.pty is None if self._keyboard else session.here and session.link.pty is not None

    async def _start(self, shell: Shell, with_pty: bool, is_carrier: bool) -> Session:
        link = Link(Pty(self._keyboard.size) if self._keyboard and with_pty else None, is_carrier)
        link.start(self.settings)
        self._links[shell.task].append(link)
        session = Session(link, self._report)
        if not await session.greet(reports=link.reports_descriptor):
            raise Failure(f"bash ended as soon as it started: {link.said.decode(errors='replace').strip()}", "system")
        await session.restore(shell.state)
        return session

    async def _open(self, shell: Shell, effect: RunShell, context: EffectContext) -> Session:
        from stepwell.host.shell.elsewhere import FarSession  # most runs stay here

        assert shell.opener and shell.outer
        opener = shell.opener.render()
        if shell.outer.opener:
            outer = await self._session(shell.outer, effect, context)
        else:
            # A copy of the local shell carries the connection, so the real one stays free for other steps.
            outer = await self._start(shell.outer, with_pty=True, is_carrier=True)
        await _make_ready(outer, shell.outer, effect, opener, context)
        show = outer.link.guarded(context.write)
        session = FarSession(outer, shell.where, partial(self._keyboard.ask_password, show) if self._keyboard else None)
        seconds = effect.timeout or self.settings.step_timeout or self._opening_seconds
        try:
            async with self._attention(outer.link, context, at_once=False), asyncio.timeout(seconds):
                await session.open(opener, show)
                await session.restore(shell.state)
        except BaseException as error:
            await session.close()
            if isinstance(error, TimeoutError):
                raise session.refusal(f"no shell answered within {seconds:g} s") from None
            raise
        return session

    async def holds_something(self) -> bool:
        for task, links in list(self._links.items()):
            async with self._sole_use(task):
                if any(each.pid != link.child.pid for link in links for each in link.child.processes()):
                    return True
                sessions = [session for session in self._sessions[task].values() if session.alive]
                if any([not session.here or await session.output_of(UNRESTORED) for session in sessions]):
                    return True
        return False

    async def release(self, task: int) -> None:
        try:
            async with self._sole_use(task):
                sessions = self._sessions.pop(task, {})
                for route in sorted(sessions, key=len, reverse=True):
                    await sessions[route].close()
        finally:
            for left in await asyncio.gather(*(link.close() for link in self._links.pop(task, []))):
                self._report("", left)

    def _report(self, where: str, left: Leftovers) -> None:
        for sentence in left.sentences(where):
            self.settings.warn(sentence)

    async def close(self) -> None:
        await asyncio.gather(*map(self.release, list(self._links)))


async def _make_ready(session: Session, shell: Shell, effect: RunShell, source: str, context: EffectContext) -> None:
    if session.lost_directory:
        await session.enter(session.lost_directory)
    # A command with relative paths must not run in some other directory.
    if session.lost_directory and not ABSOLUTE_CD.match(source):
        raise Failure(
            f"this command did not run: the shell was in {session.lost_directory}, which cannot be entered now. "
            "Make that directory again, or begin the command with a cd to a full path",
            "system",
        )
    session.lost_directory = None
    check_lent(await session.lend(effect.variables, shell.state, source), effect, source)
    context.started(session.token)
    context.starting()
