"""A client for each protocol. None retries by itself: a script or a person decides whether to pay for another try."""

from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from pydantic_ai.models import Model

from stepwell.engine.signals import Failure
from stepwell.host.models.choice import LOCAL, Endpoint

if TYPE_CHECKING:
    from openai import AsyncOpenAI

# Given no key at all, each client would take its provider's from the environment and send that.
NO_KEY = "none"


async def connect(endpoint: Endpoint, connections: AsyncExitStack) -> Model:
    build = {"anthropic": _anthropic, "google": _google, "openai": _openai}[endpoint.provider.protocol]
    return await build(endpoint, connections)


async def _anthropic(endpoint: Endpoint, connections: AsyncExitStack) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    url = endpoint.url and endpoint.url.rstrip("/").removesuffix("/v1")  # which this client adds itself
    client = AsyncAnthropic(api_key=endpoint.key or NO_KEY, base_url=url, max_retries=0)
    connections.push_async_callback(client.close)
    return AnthropicModel(endpoint.name, provider=AnthropicProvider(anthropic_client=client))


async def _google(endpoint: Endpoint, connections: AsyncExitStack) -> Model:
    from google.genai.types import HttpRetryOptions
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    once = HttpRetryOptions(attempts=1)
    provider = GoogleProvider(api_key=endpoint.key or NO_KEY, base_url=endpoint.url, retry_options=once)
    return GoogleModel(endpoint.name, provider=await connections.enter_async_context(provider))


async def _openai(endpoint: Endpoint, connections: AsyncExitStack) -> Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    client = AsyncOpenAI(api_key=endpoint.key or NO_KEY, base_url=endpoint.url, max_retries=0)
    connections.push_async_callback(client.close)
    # Otherwise a stream that breaks off passes for a whole reply.
    strict = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
    if endpoint.provider is not LOCAL:
        return OpenAIChatModel(endpoint.name, provider=OpenAIProvider(openai_client=client), profile=strict)
    provider = OpenAICompatibleProvider("local", openai_client=client, profile={"supports_json_schema_output": True})
    return OpenAIChatModel(
        endpoint.name or await _only_model(client, endpoint.timeout), provider=provider, profile=strict
    )


async def _only_model(client: "AsyncOpenAI", timeout: float) -> str:
    try:
        names = [model.id for model in (await client.models.list(timeout=timeout)).data]
    except Exception as error:  # whatever listens there may be no model server at all
        problem = " ".join(str(error).split())[:200]
        raise Failure(f"cannot ask the server at the model's URL which model it has: {problem}", "system") from None
    if len(names) != 1:
        raise Failure(f"choose one of the server's models with --model: {', '.join(names) or 'it has none'}", "system")
    return names[0]
