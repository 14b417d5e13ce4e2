"""Hands each effect to the performer of its family."""

from importlib import import_module
from typing import Any

from stepwell.engine.effects import Effect
from stepwell.host.context import EffectContext, HostSettings, Performer

# From a module of `engine.effects` to its performer, which is imported when first needed.
FAMILIES = {
    "system": "stepwell.host.system:System",
    "shell": "stepwell.host.targets:Targets",
    "models": "stepwell.host.models:Models",
    "editor": "stepwell.host.editor:Editor",
}


def family_of(effect: Effect[Any]) -> str:
    return type(effect).__module__.rpartition(".")[2]


class Host(Performer):
    def __init__(self, settings: HostSettings) -> None:
        super().__init__(settings)
        self._performers: dict[str, Performer] = {}

    async def perform(self, effect: Effect[Any], context: EffectContext) -> Any:
        family = family_of(effect)
        if family not in self._performers:
            module, _, name = FAMILIES[family].partition(":")
            self._performers[family] = getattr(import_module(module), name)(self.settings)
        return await self._performers[family].perform(effect, context)

    async def holds_something(self) -> bool:
        return any([await performer.holds_something() for performer in list(self._performers.values())])

    async def release(self, task: int) -> None:
        for performer in list(self._performers.values()):
            await performer.release(task)

    async def close(self) -> None:
        for performer in list(self._performers.values()):
            await performer.close()
