"""The tokens that a call used, and their price."""

import math
from dataclasses import replace

from genai_prices import calc_price
from pydantic_ai.messages import ModelResponse, TextPart, ThinkingPart

from stepwell.engine.effects.models import CallModel, Usage
from stepwell.engine.effects.providers import LOCAL, Provider

BYTES_PER_TOKEN = 3  # fewer than in English prose, since an estimate that a budget rests on should err upwards


def measure(call: CallModel, response: ModelResponse, provider: Provider, name: str, *, whole: bool) -> Usage:
    """The provider's counts. Those come at a stream's end, so for one that broke, or had none, they are estimated."""
    usage = response.usage
    if estimated := not (whole and usage.total_tokens):
        received = (part.content for part in response.parts if isinstance(part, TextPart | ThinkingPart))
        usage = replace(
            usage,
            input_tokens=usage.input_tokens or _estimate(call.system, *(turn.content for turn in call.turns)),
            output_tokens=max(usage.output_tokens, _estimate(*received)),
        )
    cost = None
    if provider is not LOCAL:  # a local server may answer to a hosted model's name
        try:
            cost = float(calc_price(usage, response.model_name or name, provider_id=provider.protocol).total_price)
        except (LookupError, ValueError):
            cost = None
    return Usage(usage.input_tokens, usage.output_tokens, cost, f"{provider.name}:{name}", estimated)


def _estimate(*texts: str) -> int:
    return math.ceil(sum(len(text.encode(errors="replace")) for text in texts) / BYTES_PER_TOKEN)
