"""The hosted models that the installed libraries list as current."""

from datetime import UTC, datetime
from decimal import Decimal

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import TieredPrices
from pydantic_ai.models import known_model_names

from stepwell.engine.effects.models import ListedModel
from stepwell.engine.effects.providers import HOSTED, Provider

IMAGE_MODELS = ("-image", "-banana")


def current_models() -> list[ListedModel]:
    known = [name.split(":", 1) for name in known_model_names() if ":" in name]
    return [
        _describe(provider, name)
        for provider in HOSTED
        for protocol, name in known
        if protocol == provider.protocol and not any(mark in name for mark in IMAGE_MODELS)
    ]


def _describe(provider: Provider, name: str) -> ListedModel:
    model = f"{provider.name}:{name}"
    try:
        _, facts = get_snapshot().find_provider_model(name, None, provider.protocol, None)
    except LookupError:
        return ListedModel(model)
    prices = facts.get_prices(datetime.now(UTC))
    return ListedModel(model, facts.context_window, _dollars(prices.input_mtok), _dollars(prices.output_mtok))


def _dollars(price: Decimal | TieredPrices | None) -> float | None:
    if isinstance(price, TieredPrices):
        return float(price.base)
    return None if price is None else float(price)
