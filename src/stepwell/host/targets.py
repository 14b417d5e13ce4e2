"""The performer of shell effects: a command goes to a shell, and a statement to a console within one."""

from typing import TYPE_CHECKING, Any

from stepwell.engine.effects import Effect
from stepwell.engine.effects.shell import CheckConsole, CloseShell, RunShell
from stepwell.host.context import EffectContext, HostSettings, Performer
from stepwell.host.shell import Shells

if TYPE_CHECKING:
    from stepwell.host.consoles.performer import Consoles


class Targets(Performer):
    def __init__(self, settings: HostSettings) -> None:
        super().__init__(settings)
        self._shells = Shells(settings)
        self._consoles: Consoles | None = None

    async def perform(self, effect: Effect[Any], context: EffectContext) -> Any:
        if isinstance(effect, CheckConsole):
            return self._consoles is None or await self._consoles.is_lost((effect.task, effect.route))
        assert isinstance(effect, RunShell | CloseShell)
        if isinstance(effect, RunShell) and effect.console:
            from stepwell.host.consoles.performer import Consoles  # most runs open none

            self._consoles = self._consoles or Consoles(self.settings, self._shells)
            return await self._consoles.perform(effect, context)
        if isinstance(effect, CloseShell) and self._consoles:
            own = (effect.console.opener,) if effect.console else ()
            await self._consoles.close(effect.shell.task, (*effect.shell.route, *own))
        return None if effect.console else await self._shells.perform(effect, context)

    async def holds_something(self) -> bool:
        return bool(self._consoles and self._consoles.sessions) or await self._shells.holds_something()

    async def release(self, task: int) -> None:
        try:
            if self._consoles:
                await self._consoles.close(task)
        finally:
            await self._shells.release(task)

    async def close(self) -> None:
        try:
            if self._consoles:
                await self._consoles.close()
        finally:
            await self._shells.close()
