"""The performer of shell effects."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from typing import Any
from weakref import WeakValueDictionary

from stepwell.engine.effects import Effect
from stepwell.engine.effects.shell import CloseShell, RunShell, Shell, ShellResult
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.signals import Failure
from stepwell.host.context import EffectContext, HostSettings, Performer
from stepwell.host.shell.commands import Command, Limit, source_of
from stepwell.host.shell.programs import Program
from stepwell.host.shell.sessions import Route, Sessions, make_ready
from stepwell.host.shell.terminal.attachment import Kind
from stepwell.host.shell.terminal.keyboard import Keyboard

SHELL_COST = 2**14  # to a throttle, as so many bytes of output
# Prints what a fresh shell would lack: a clean-up that closing would run, or a file that a step opened, as for a lock.
UNRESTORED = (
    "builtin trap -p EXIT; (cd /proc/$$/fd && for n in [3-9] [1-9][0-9]; do "
    '[[ ! -f $n && ! -S $n && ! -d $n ]] || echo "$n"; done)'
)


class Shells(Performer):
    """Runs each command in its task's live shell, here or on a target."""

    def __init__(self, settings: HostSettings, endless_seconds: float = 30.0, opening_seconds: float = 120.0) -> None:
        super().__init__(settings)
        self._endless_seconds = endless_seconds
        self._any_keyboard = Keyboard(settings.terminal) if settings.terminal else None
        self._turn = asyncio.Lock()
        self._tasks = defaultdict[int, Sessions](
            lambda: Sessions(settings, self._keyboard, opening_seconds, self._stagger)
        )
        self._programs: dict[Program, Shell] = {}
        self._locks = WeakValueDictionary[int, asyncio.Lock]()

    def _keyboard(self) -> Keyboard | None:
        return self._any_keyboard if self.settings.attended else None

    async def perform(self, effect: Effect[Any], context: EffectContext) -> Any:
        assert isinstance(effect, RunShell | CloseShell)
        async with self._sole_use(effect.shell.task):
            if isinstance(effect, RunShell):
                return await self._run(effect, context)
            await self._close_programs(effect.shell.task, effect.shell.route)
            await self._tasks[effect.shell.task].close_route(effect.shell.route)
            return None

    async def _stagger(self) -> None:
        """A shell takes milliseconds to start or end. A hundred hosts' must not all do so in one round of the loop."""
        async with self._turn:
            await asyncio.sleep(self.settings.throttle(SHELL_COST))

    def _sole_use(self, task: int) -> asyncio.Lock:
        """Code typed into a debugger borrows the task's shells, maybe while an interrupted command is still leaving."""
        return self._locks.setdefault(task, asyncio.Lock())

    async def _run(self, effect: RunShell, context: EffectContext) -> ShellResult:
        source, sessions = source_of(effect), self._tasks[effect.shell.task]
        keyboard = None if effect.background else self._keyboard()
        if effect.interactive and keyboard is None:
            why = (
                "background steps have no terminal" if self._keyboard() else "there is no terminal: run stepwell in one"
            )
            raise Failure(f"this command is interactive, and {why}", "system")
        session = await sessions.get(effect, context)
        link = session.link
        if effect.interactive and link.is_piped:
            raise Failure(f"this command is interactive, and {effect.shell.where} gives no terminal", "system")
        await make_ready(session, effect.shell, effect, source, context)
        attachment = link.attachment(context, _kind(effect)) if keyboard and not link.is_piped else None
        limit = self._limit(effect, has_terminal=attachment is not None)
        async with (
            keyboard.attending(attachment) if keyboard and attachment else sessions.openers_questions(link, context)
        ):
            await session.prepare(source, link.guarded(context.write))
            result = await Command(effect, source, session, context, attachment).run(limit)
        return result._replace(environment=session.environment) if effect.quiet and effect.shell.opener else result

    def _limit(self, effect: RunShell, has_terminal: bool) -> Limit:
        if effect.background:
            return Limit(effect.timeout)
        seconds = effect.timeout or self.settings.step_timeout
        if effect.endless and not has_terminal and (seconds is None or seconds >= self._endless_seconds):
            return Limit(self._endless_seconds, is_failure=False)
        return Limit(seconds)

    async def start_program(
        self, shell: Shell, command: ShellText, variables: Mapping[str, str], context: EffectContext
    ) -> Program:
        """On a terminal, whether or not anybody is there, and with the shell's state. Steps can go on beside it."""
        effect = RunShell(command, shell, variables, interactive=True)
        source, sessions = source_of(effect), self._tasks[shell.task]

        async def forget() -> None:
            del self._programs[program]
            await release()

        async with self._sole_use(shell.task):
            session, release = await sessions.reserve(effect, context)
            try:
                await make_ready(session, shell, effect, source, context)
                program = Program(session, self._keyboard, forget)
                with context.starting():
                    program.start(source)
            except BaseException:
                await release()
                raise
        self._programs[program] = shell
        return program

    async def _close_programs(self, task: int, route: Route) -> None:
        for program, shell in list(self._programs.items()):
            if shell.task == task and shell.route[: len(route)] == route:
                await program.close()

    async def holds_something(self) -> bool:
        if any(not program.ended for program in self._programs):
            return True
        for task, sessions in list(self._tasks.items()):
            async with self._sole_use(task):
                if any(each.pid != link.child.pid for link in sessions.links for each in link.child.processes()):
                    return True
                live = [session for session in sessions.live.values() if session.alive]
                if any([not session.here or await session.output_of(UNRESTORED) for session in live]):
                    return True
        return False

    async def release(self, task: int) -> None:
        if task not in self._tasks:
            return
        try:
            await self._stagger()
            async with self._sole_use(task):
                await self._close_programs(task, ())
                await self._tasks[task].close_shells()
        finally:
            if sessions := self._tasks.pop(task, None):
                await sessions.close_links()

    async def close(self) -> None:
        await asyncio.gather(*map(self.release, list(self._tasks)))


def _kind(effect: RunShell) -> Kind:
    return "endless" if effect.endless else "interactive" if effect.interactive else "plain"
