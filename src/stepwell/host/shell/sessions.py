"""Finds, starts or restores the shell that a command is for."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial

from stepwell.engine.effects.shell import RunShell, Shell
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.signals import Failure
from stepwell.host.context import EffectContext, HostSettings
from stepwell.host.shell.commands import check_lent
from stepwell.host.shell.leftovers import Leftovers
from stepwell.host.shell.link import Link
from stepwell.host.shell.session import Session, WrongKind
from stepwell.host.shell.terminal.keyboard import Keyboard
from stepwell.host.shell.terminal.pty import Pty, Size

ABSOLUTE_CD = re.compile(r"""\s*(mkdir [^;&|]*&&\s*)?cd\s+["']?[/~$]|\s*cd\s*$""")

Route = tuple[ShellText, ...]


class Sessions:
    """One task's live shells, by the openers that lead to them."""

    def __init__(
        self,
        settings: HostSettings,
        keyboard: Callable[[], Keyboard | None],
        opening_seconds: float,
        stagger: Callable[[], Awaitable[None]],
    ) -> None:
        self.live: dict[Route, Session] = {}
        #: A link outlives a shell that died, for the sake of the jobs that it left.
        self.links: list[Link] = []
        self._settings = settings
        self._keyboard = keyboard
        self._opening_seconds = opening_seconds
        self._stagger = stagger
        self._only_kind: dict[Route, bool] = {}  # targets that give a shell only on a terminal, or only without

    async def get(self, effect: RunShell, context: EffectContext) -> Session:
        """A link is opened on a terminal for a person, and otherwise in pipes, unless a target needs the other."""
        route = effect.shell.route
        if not route:
            return await self._local(effect)
        tried: set[bool] = set()
        while True:
            on_terminal = self._kind_for(effect)
            if (first := self.live.get(route[:1])) and self._must_reopen(first, on_terminal):
                await self.close_route(route[:1])
            try:
                return await self._remote(effect.shell, effect, context, on_terminal)
            except WrongKind as wrong:
                tried.add(on_terminal)
                if len(tried) == 2 or self._kind_for(effect) == on_terminal:
                    self._only_kind.clear()
                    raise wrong.refusal from None

    def _kind_for(self, effect: RunShell) -> bool:
        route = effect.shell.route
        for length in range(len(route), 0, -1):
            if route[:length] in self._only_kind:
                return self._only_kind[route[:length]]
        is_attended, first = self._keyboard() is not None and not effect.background, self.live.get(route[:1])
        if first is None or not first.alive or effect.interactive or (is_attended and first.link.pty is None):
            return is_attended or effect.interactive or effect.for_consoles
        return not first.link.is_piped  # a login that will do is kept

    def _must_reopen(self, first: Session, on_terminal: bool) -> bool:
        return first.link.is_piped == on_terminal or (on_terminal and bool(self._keyboard()) and not first.attended)

    async def _local(self, effect: RunShell) -> Session:
        on_terminal = self._keyboard() is not None and not effect.background
        if session := self.live.get(()):
            session.link.notice_death()
            # A person may have taken the run over from a program, or handed it back.
            if session.attended != on_terminal and not effect.background:
                session.abandon()
            if session.alive:
                return session
        session = self.live[()] = await self.start(effect.shell, on_terminal)
        return session

    async def start(self, shell: Shell, on_terminal: bool, is_carrier: bool = False) -> Session:
        await self._stagger()
        keyboard = self._keyboard()
        has_pty = on_terminal or (is_carrier and keyboard is not None)
        pty = Pty(keyboard.size if keyboard else Size()) if has_pty else None
        link = Link(pty, is_carrier, not on_terminal, self._settings.throttle, self._stagger)
        link.start(self._settings)
        self.links.append(link)
        session = Session(link, self._report)
        if not await session.greet(reports=link.reports_descriptor):
            raise Failure(f"bash ended as soon as it started: {link.said.decode(errors='replace').strip()}", "system")
        await session.restore(shell.state)
        return session

    async def _remote(self, shell: Shell, effect: RunShell, context: EffectContext, on_terminal: bool) -> Session:
        if session := self.live.get(shell.route):
            await session.reclaim()
            session.link.notice_death()
            if session.alive:
                return session
            await self.close_route(shell.route)
        session = self.live[shell.route] = await self._open(shell, effect, context, on_terminal)
        return session

    async def _open(self, shell: Shell, effect: RunShell, context: EffectContext, on_terminal: bool) -> Session:
        from stepwell.host.shell.remote.on_terminal import TerminalSession  # most runs stay here
        from stepwell.host.shell.remote.piped import PipedSession

        assert shell.opener and shell.outer
        opener = shell.opener.render()
        if shell.outer.opener:
            outer = await self._remote(shell.outer, effect, context, on_terminal)
        else:
            # A copy of the local shell carries the connection, so the real one stays free for other steps.
            outer = await self.start(shell.outer, on_terminal, is_carrier=True)
        await make_ready(outer, shell.outer, effect, opener, context)
        session = (TerminalSession if on_terminal else PipedSession)(outer, shell.where, self._keyboard())
        seconds = effect.timeout or self._settings.step_timeout or self._opening_seconds
        try:
            async with self.openers_questions(outer.link, context), asyncio.timeout(seconds):
                await session.open(opener, context)
                await session.restore(shell.state)
        except BaseException as error:
            refusal = session.refusal(f"no shell answered within {seconds:g} s")
            await session.close()
            if isinstance(error, WrongKind):
                self._only_kind[shell.route] = not on_terminal
            if isinstance(error, TimeoutError):
                raise refusal from None
            raise
        return session

    def openers_questions(self, link: Link, context: EffectContext) -> AbstractAsyncContextManager[object]:
        """An opener whose streams are pipes asks on the terminal beside them."""
        if (keyboard := self._keyboard()) is None or link.pty is None or not link.is_piped:
            return nullcontext()
        return keyboard.attending(link.attachment(context, "opener"))

    async def reserve(self, effect: RunShell, context: EffectContext) -> tuple[Session, Callable[[], Awaitable[None]]]:
        """A shell on a terminal that no step finds, and what gives it up. A step that needs it opens another."""
        route = effect.shell.route
        if not route:
            session = await self.start(effect.shell, on_terminal=True)
            return session, session.close
        # Shells in pipes are left as they are, with their jobs, and the program gets a connection beside them.
        first = self.live.get(route[:1])
        piped = self._take(route) if first and first.link.is_piped else {}
        try:
            session = await self.get(effect, context)
        finally:
            taken = self._take(route)
            self.live |= piped
            if route not in taken or taken[route].link.is_piped:
                await self._put_back(taken)
        if session.link.is_piped:
            raise Failure(f"this program needs a terminal, and {effect.shell.where} gives none", "system")
        return session, partial(self._put_back, taken)

    def _take(self, route: Route) -> dict[Route, Session]:
        """All the shells that share a link with this one."""
        return {each: self.live.pop(each) for each in list(self.live) if each[:1] == route[:1]}

    async def _put_back(self, taken: dict[Route, Session]) -> None:
        """They are closed if others have been opened in their place."""
        if taken.keys() & self.live.keys():
            await _close(taken)
        else:
            self.live |= taken

    async def close_route(self, route: Route) -> None:
        if session := self.live.pop(route, None):
            await session.close()

    async def close_shells(self) -> None:
        live, self.live = self.live, {}
        await _close(live)

    async def close_links(self) -> None:
        for left in await asyncio.gather(*(link.close() for link in self.links)):
            self._report("", left)

    def _report(self, where: str, left: Leftovers) -> None:
        for sentence in left.sentences(where):
            self._settings.warn(sentence)


async def _close(sessions: dict[Route, Session]) -> None:
    for route in sorted(sessions, key=len, reverse=True):
        await sessions[route].close()


async def make_ready(session: Session, shell: Shell, effect: RunShell, source: str, context: EffectContext) -> None:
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
