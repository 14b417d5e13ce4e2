"""Calls to language models. `choice` says where a call goes, `clients` connects, and `replies` reads what comes."""

import asyncio
from contextlib import AsyncExitStack
from importlib import import_module
from typing import TYPE_CHECKING, Any

from stepwell.engine.effects import Effect
from stepwell.engine.effects.models import CallModel, ModelReply
from stepwell.engine.signals import Failure
from stepwell.host.context import EffectContext, HostSettings, Performer
from stepwell.host.models.choice import Endpoint, choose

if TYPE_CHECKING:
    from pydantic_ai.models import Model


class Models(Performer):
    def __init__(self, settings: HostSettings) -> None:
        super().__init__(settings)
        self._clients: dict[Endpoint, Model] = {}
        self._connections = AsyncExitStack()

    async def perform(self, effect: Effect[Any], context: EffectContext) -> ModelReply:
        assert isinstance(effect, CallModel)
        environment = {**self.settings.environment, **effect.keys}
        endpoint = choose(self.settings._replace(environment=environment), effect.model)
        if endpoint not in self._clients:
            await _import_libraries(endpoint)
            from stepwell.host.models.clients import connect

            self._clients[endpoint] = await connect(endpoint, self._connections)
        from stepwell.host.models.replies import request

        return await request(self._clients[endpoint], endpoint, effect, context.write, self.settings.step_timeout)

    async def close(self) -> None:
        await self._connections.aclose()


async def _import_libraries(endpoint: Endpoint) -> None:
    """This takes seconds, during which Ctrl-C and other runs must still be heard."""
    try:
        for module in ("genai_prices", "pydantic_ai.direct", f"pydantic_ai.models.{endpoint.provider.protocol}"):
            await asyncio.to_thread(import_module, module)
    except ImportError:
        raise Failure("models need an extra that is not installed: pip install 'stepwell[llm]'", "system") from None
