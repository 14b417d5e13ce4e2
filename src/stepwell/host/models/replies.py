"""One streamed request: the reply as it comes, what it cost, and in plain words what went wrong."""

import asyncio
from collections.abc import Callable
from typing import Any, cast

from genai_prices import calc_price
from pydantic_ai import exceptions as errors
from pydantic_ai import messages
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from stepwell.engine.effects.models import CallModel, ModelReply, Usage, harmless
from stepwell.engine.signals import Failure
from stepwell.host.models.choice import GEMINI, LOCAL, Endpoint

SETTINGS = ("temperature", "max_tokens", "top_p", "top_k", "presence_penalty", "frequency_penalty", "seed")
MAX_DETAIL = 300
# The first that fits is used.
ERRORS = (
    (errors.ModelRateLimitError, "is rate limited"),
    (errors.ModelQuotaExceededError, "has used up its quota"),
    (errors.ModelAuthenticationError, "did not accept the key in {key}"),
    (errors.ModelNotFoundError, "was not found"),
    (errors.ModelContextWindowExceededError, "cannot take this much text"),
    (errors.ContentFilterError, "refused to answer"),
    (errors.ModelTimeoutError, "timed out"),
    (errors.ModelConnectionError, "cannot be reached"),
    (errors.ModelUnavailableError, "is unavailable"),
    (errors.ModelRequestRejectedError, "rejected the request"),
    (Exception, "failed"),
)
ENDINGS = {
    "length": "was cut off at its limit of tokens",
    "content_filter": "refused to answer",
    "error": "failed in the middle of its reply",
    "": "was cut off before the end of its reply",
}


class Echo:
    """Passes the reply's text on as it arrives."""

    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write
        self._line_open = False

    def show(self, event: messages.ModelResponseStreamEvent) -> None:
        match event:
            case (
                messages.PartStartEvent(part=messages.TextPart(content=text))
                | messages.PartDeltaEvent(delta=messages.TextPartDelta(content_delta=text))
            ) if text:
                self._write(harmless(text).encode(errors="replace"))
                self._line_open = not text.endswith("\n")

    def end(self) -> None:
        if self._line_open:
            self._write(b"\n")


async def request(
    model: Model, endpoint: Endpoint, call: CallModel, write: Callable[[bytes], None], limit: float | None
) -> ModelReply:
    label = f"{endpoint.provider.name}:{model.model_name}"
    patience, echo = call.parameters.get("timeout", endpoint.timeout), Echo(write)
    settings, shape = _settings(call, endpoint), _shape(model, call)
    whole, silence = asyncio.timeout(limit), asyncio.timeout(patience)
    stream: StreamedResponse | None = None
    try:
        opening = model_request_stream(model, _history(call), model_settings=settings, model_request_parameters=shape)
        async with whole, silence, opening as stream:
            async for event in stream:
                silence.reschedule(asyncio.get_running_loop().time() + patience)
                if call.stream:
                    echo.show(event)
    except TimeoutError:
        failure = Failure(f"{label} timed out after {limit if whole.expired() else patience:g} s", "tool")
    except Exception as error:  # the clients let many kinds through when a server talks nonsense
        failure = _explained(error, label, endpoint)
    else:
        return _reply(stream.get(), endpoint, label)
    finally:
        echo.end()
    if stream is None or not stream.get().usage.total_tokens:
        raise failure
    return _reply(stream.get(), endpoint, label)._replace(error=failure.message)


def _history(call: CallModel) -> list[messages.ModelMessage]:
    history: list[messages.ModelMessage] = []
    if call.system:
        history.append(messages.ModelRequest([messages.SystemPromptPart(call.system)]))
    for role, content in call.turns:
        if role == "user":
            history.append(messages.ModelRequest([messages.UserPromptPart(content)]))
        else:
            history.append(messages.ModelResponse([messages.TextPart(content)]))
    return history


def _settings(call: CallModel, endpoint: Endpoint) -> ModelSettings:
    settings: dict[str, Any] = {name: value for name, value in call.parameters.items() if name in SETTINGS}
    extra = {name: value for name, value in call.parameters.items() if name not in (*SETTINGS, "timeout")}
    if endpoint.provider is LOCAL and call.schema is not None:
        settings.setdefault("temperature", 0)  # to copy facts faithfully; many hosted models reject the setting
    if endpoint.provider.name == "anthropic" and settings.keys() & {"temperature", "top_p", "top_k"}:
        settings["extra_headers"] = {"anthropic-version": "2023-06-01"}  # later versions of its API take none of them
    if endpoint.provider is GEMINI:  # its client takes no fields that it does not know
        settings |= {f"google_{name}": value for name, value in extra.items()}
    elif extra:
        settings["extra_body"] = extra
    return cast(ModelSettings, settings)


def _shape(model: Model, call: CallModel) -> ModelRequestParameters:
    if call.schema is None:
        return ModelRequestParameters()
    return ModelRequestParameters(
        output_mode="native" if model.profile.get("supports_json_schema_output") else "prompted",
        output_object=OutputObjectDefinition(dict(call.schema), name="answer", strict=True),
    )


def _reply(response: messages.ModelResponse, endpoint: Endpoint, label: str) -> ModelReply:
    text = "".join(part.content for part in response.parts if isinstance(part, messages.TextPart))
    thinking = tuple(
        part.content for part in response.parts if isinstance(part, messages.ThinkingPart) and part.content
    )
    ending = response.finish_reason or (response.provider_details or {}).get("finish_reason") or ""
    problem = ENDINGS.get(ending) or ("" if text.strip() else "gave an empty reply")
    usage = Usage(response.usage.input_tokens, response.usage.output_tokens, _cost(response, endpoint), label)
    return ModelReply(text.encode(errors="replace").decode(), usage, thinking, problem and f"{label} {problem}")


def _cost(response: messages.ModelResponse, endpoint: Endpoint) -> float | None:
    # A local server may answer to a hosted model's name, and a reply without counts was not free.
    if endpoint.provider is LOCAL or not response.usage.total_tokens:
        return None
    try:
        price = calc_price(response.usage, response.model_name or endpoint.name, provider_id=endpoint.provider.protocol)
    except (LookupError, ValueError):
        return None
    return float(price.total_price)


def _explained(error: Exception, label: str, endpoint: Endpoint) -> Failure:
    words = next(words for kind, words in ERRORS if isinstance(error, kind)).format(key=endpoint.key_name)
    if wait := getattr(error, "retry_after", None):
        words += f" (try again in {wait:g} s)"
    detail = " ".join(_detail(error).split())
    if endpoint.key:
        detail = detail.replace(endpoint.key, "[key]")
    return Failure(f"{label} {words}: {harmless(detail[:MAX_DETAIL])}", "tool", getattr(error, "status_code", None))


def _detail(error: Exception) -> str:
    """The provider's own message, if it sent one."""
    body = getattr(error, "body", None)
    while isinstance(body, dict):
        body = body.get("error") or body.get("message")
    return body if isinstance(body, str) and body else str(error) or type(error).__name__
