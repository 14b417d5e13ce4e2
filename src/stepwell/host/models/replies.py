"""One streamed request, and the reply as it comes."""

import asyncio
from collections.abc import Callable
from datetime import date

from pydantic_ai import messages
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.output import OutputObjectDefinition

from stepwell.engine.effects.models import THINKING_END, THINKING_START, CallModel, ModelReply, harmless
from stepwell.engine.effects.providers import Retirement
from stepwell.engine.signals import Failure
from stepwell.host.models import errors
from stepwell.host.models.choice import Endpoint
from stepwell.host.models.clients import connect
from stepwell.host.models.parameters import Translation
from stepwell.host.models.transport import Transport
from stepwell.host.models.usage import measure


class Echo:
    """Passes the reply on as it arrives, with each block of thinking between tags."""

    def __init__(self, write: Callable[[bytes], None], show_thinking: bool) -> None:
        self._write = write
        self._show_thinking = show_thinking
        self._line_open = False
        self._thinking_part: int | None = None  # the one whose tag is open

    def show(self, event: messages.ModelResponseStreamEvent) -> None:
        match event:
            case (
                messages.PartStartEvent(part=messages.TextPart(content=text))
                | messages.PartDeltaEvent(delta=messages.TextPartDelta(content_delta=text))
            ) if text:
                self._end_thinking()
                self._print(text)
            case (
                messages.PartStartEvent(part=messages.ThinkingPart(content=thought))
                | messages.PartDeltaEvent(delta=messages.ThinkingPartDelta(content_delta=thought))
            ) if thought and self._show_thinking:
                if event.index != self._thinking_part:
                    self.end()
                    self._print(THINKING_START)
                    self._thinking_part = event.index
                self._print(thought)

    def end(self) -> None:
        self._end_thinking()
        if self._line_open:
            self._print("\n")

    def _end_thinking(self) -> None:
        if self._thinking_part is not None:
            self._print(THINKING_END)
            self._thinking_part = None

    def _print(self, text: str) -> None:
        self._write(harmless(text).encode(errors="replace"))
        self._line_open = not text.endswith("\n")


async def request(
    endpoint: Endpoint, call: CallModel, write: Callable[[bytes], None], limit: float | None
) -> ModelReply:
    """Raises Failure if the call cannot have cost anything. Any other fault is the reply's `error`."""
    transport = Transport(endpoint)
    async with transport.client:
        model = await connect(endpoint, transport, call.parameters)
        translation = Translation(call, endpoint.provider, model)
        response, error = await _stream(model, call, translation, Echo(write, call.show_thinking), limit)
    label = f"{endpoint.provider.name}:{model.model_name}"
    retirement = _retirement(model, label) if endpoint.hosted else []
    text = "".join(part.content for part in response.parts if isinstance(part, messages.TextPart))
    if error is None:
        problem = errors.explain_ending(errors.ending(response)) or ("" if text.strip() else "gave an empty reply")
    elif isinstance(error, TimeoutError) and limit is not None:
        problem = f"timed out after {limit:g} s"
    else:
        problem = errors.explain_error(error, endpoint, transport.status)
    refused = transport.status is not None and transport.status >= 300
    if error is not None and (refused or not transport.body or errors.never_connected(error)):
        raise Failure(". ".join([f"{label} {problem}".rstrip("."), *retirement]), "tool", transport.status)
    whole = error is None and bool(errors.ending(response))
    return ModelReply(
        _encodable(text),
        measure(call, response, endpoint.provider, model.model_name, whole=whole),
        tuple(_encodable(p.content) for p in response.parts if isinstance(p, messages.ThinkingPart) and p.content),
        problem and f"{label} {problem}",
        (*endpoint.warnings, *retirement, *translation.warnings(transport.body)),
        transport.exchange(),
    )


async def _stream(
    model: Model, call: CallModel, translation: Translation, echo: Echo, limit: float | None
) -> tuple[messages.ModelResponse, Exception | None]:
    """As much of the response as came, and what cut it short."""
    stream: StreamedResponse | None = None
    error = None
    try:
        opening = model_request_stream(
            model, _history(call), model_settings=translation.settings, model_request_parameters=_shape(model, call)
        )
        async with asyncio.timeout(limit), opening as stream:
            async for event in stream:
                if call.stream:
                    echo.show(event)
    except Exception as caught:  # the clients let many kinds through when a server talks nonsense
        error = caught
    finally:
        echo.end()
    return stream.get() if stream else messages.ModelResponse([]), error


def _retirement(model: Model, label: str) -> list[str]:
    if (deprecation := model.profile.get("deprecation")) is None:
        return []
    retirement = Retirement(str(deprecation.retirement_date or ""), deprecation.replacement or "")
    return [retirement.notice(label, date.today().isoformat())]


def _encodable(text: str) -> str:
    """JSON can spell half a character."""
    return text.encode(errors="replace").decode()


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


def _shape(model: Model, call: CallModel) -> ModelRequestParameters:
    if call.schema is None:
        return ModelRequestParameters()
    return ModelRequestParameters(
        output_mode="native" if model.profile.get("supports_json_schema_output") else "prompted",
        output_object=OutputObjectDefinition(dict(call.schema), name="answer", strict=True),
    )
