"""Finds, starts or restores the shell that a command is for."""

import asyncio
from collections import defaultdict
from typing import Any

from stepwell.engine.effects import Effect
from stepwell.engine.effects.shell import CloseShell, RunShell, Shell, ShellResult
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.signals import Failure
from stepwell.host.errands import Errand, Performer, Surroundings
from stepwell.host.shell.commands import Command, source_of
from stepwell.host.shell.link import Link
from stepwell.host.shell.session import Session
from stepwell.host.shell.terminal import Keyboard


class Shells(Performer):
    def __init__(self, surroundings: Surroundings, endless_seconds: float = 30.0) -> None:
        super().__init__(surroundings)
        self._endless_seconds = endless_seconds
        self._keyboard = Keyboard(surroundings.terminal) if surroundings.terminal else None
        self._sessions: dict[int, dict[tuple[ShellText, ...], Session]] = defaultdict(dict)
        self._links: dict[int, list[Link]] = defaultdict(list)

    async def perform(self, effect: Effect[Any], errand: Errand) -> Any:
        if isinstance(effect, CloseShell):
            return None
        assert isinstance(effect, RunShell)
        return await self._run(effect, errand)

    async def _run(self, effect: RunShell, errand: Errand) -> ShellResult:
        if effect.shell.opener:
            raise Failure("shells elsewhere are not built yet")
        source = source_of(effect)
        session = await self._session(effect.shell, effect)
        await session.lend(effect.variables, effect.shell.state)
        errand.started(session.token)
        limit = effect.timeout or (None if effect.background else self.surroundings.step_timeout)
        return await Command(effect, source, session, errand.write).run(False, limit, True)

    async def _session(self, shell: Shell, effect: RunShell) -> Session:
        session = self._sessions[shell.task].get(shell.route)
        if session is None or not session.alive:
            link = Link(None)
            await link.start(self.surroundings, True)
            self._links[shell.task].append(link)
            session = self._sessions[shell.task][shell.route] = Session(link)
            await session.greet(reports=link.reports_descriptor)
            await session.restore(shell.state)
        return session

    async def release(self, task: int) -> None:
        for session in self._sessions.pop(task, {}).values():
            await session.leave()
        for link in self._links.pop(task, []):
            await link.close()

    async def close(self) -> None:
        await asyncio.gather(*map(self.release, list(self._links)))
