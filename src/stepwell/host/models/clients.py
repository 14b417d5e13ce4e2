"""A client for each protocol. None retries by itself: a script or a person decides whether to pay for another try.

Each provider's SDK takes seconds to import, so only the one in use is.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pydantic_ai.models import Model

from stepwell.engine.effects.providers import LOCAL
from stepwell.engine.signals import Failure
from stepwell.host.models.choice import Endpoint
from stepwell.host.models.parameters import uses_responses_api
from stepwell.host.models.transport import Transport

if TYPE_CHECKING:
    from openai import AsyncOpenAI


async def connect(endpoint: Endpoint, transport: Transport, parameters: Mapping[str, Any]) -> Model:
    # Given no key at all, each SDK would look for its provider's credentials by itself.
    key = endpoint.key.value if endpoint.key else "none"
    match endpoint.provider.protocol:
        case "anthropic":
            return _anthropic(endpoint, key, transport)
        case "google":
            return _google(endpoint, key, transport)
    return await _openai(endpoint, key, transport, parameters)


def _anthropic(endpoint: Endpoint, key: str, transport: Transport) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    url = endpoint.url.rstrip("/").removesuffix("/v1")  # which this client adds itself
    client = AsyncAnthropic(
        api_key=key, base_url=url, max_retries=0, timeout=transport.timeout, http_client=transport.client
    )
    return AnthropicModel(endpoint.name, provider=AnthropicProvider(anthropic_client=client))


def _google(endpoint: Endpoint, key: str, transport: Transport) -> Model:
    from google.genai.types import HttpRetryOptions
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    once = HttpRetryOptions(attempts=1)
    provider = GoogleProvider(api_key=key, base_url=endpoint.url, retry_options=once, http_client=transport.client)
    return GoogleModel(endpoint.name, provider=provider)


async def _openai(endpoint: Endpoint, key: str, transport: Transport, parameters: Mapping[str, Any]) -> Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile, openai_model_profile
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    client = AsyncOpenAI(
        api_key=key, base_url=endpoint.url, max_retries=0, timeout=transport.timeout, http_client=transport.client
    )
    name = endpoint.name or await _only_model(client)
    if uses_responses_api(endpoint.provider, name, parameters):
        return OpenAIResponsesModel(name, provider=OpenAIProvider(openai_client=client))
    # Ollama reads only max_tokens, which OpenAI's reasoning models refuse wherever they are served.
    new_limit = endpoint.hosted or bool((openai_model_profile(name) or {}).get("openai_supports_reasoning"))
    profile = OpenAIModelProfile(
        openai_chat_supports_max_completion_tokens=new_limit,
        openai_chat_streaming_requires_finish_reason=True,  # or a stream that breaks off passes for a whole reply
    )
    if endpoint.provider is not LOCAL:
        return OpenAIChatModel(name, provider=OpenAIProvider(openai_client=client), profile=profile)
    provider = OpenAICompatibleProvider("local", openai_client=client, profile={"supports_json_schema_output": True})
    return OpenAIChatModel(name, provider=provider, profile=profile)


async def _only_model(client: "AsyncOpenAI") -> str:
    try:
        names = [model.id for model in (await client.models.list()).data]
    except Exception as error:  # whatever listens there may be no model server at all
        problem = " ".join(str(error).split())[:200]
        raise Failure(f"cannot ask the server at the model's URL which model it has: {problem}", "system") from None
    if len(names) != 1:
        raise Failure(f"choose one of the server's models with --model: {', '.join(names) or 'it has none'}", "system")
    return names[0]
