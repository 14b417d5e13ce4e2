"""Tokens and cost, summed as the providers reported them."""

from dataclasses import dataclass
from typing import Any

from stepwell.store.events import Advised, Record, Settled
from stepwell.store.options import Options


@dataclass
class UsageTotals:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    priced: float = 0.0
    unpriced: bool = False

    def __call__(self, record: Record) -> None:
        event = record.event
        if isinstance(event, Settled | Advised) and (usage := getattr(event.value, "usage", None)) is not None:
            self.add(usage)

    def add(self, usage: Any) -> None:
        self.calls += 1
        self.input_tokens += usage.input_tokens
        self.output_tokens += usage.output_tokens
        self.priced += usage.cost or 0.0
        self.unpriced |= usage.cost is None

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def cost(self) -> str:
        if self.unpriced:
            return "unknown"
        return f"${self.priced:.6f}".rstrip("0") if 0 < self.priced < 0.1 else f"${self.priced:.2f}"

    def view(self) -> dict[str, Any]:
        counts = {name: getattr(self, name) for name in ("total_tokens", "input_tokens", "output_tokens", "calls")}
        return counts | {"cost_estimate": self.cost}

    def overspent(self, options: Options) -> str:
        """Why the model may not be called again, if it may not."""
        if options.max_tokens is not None and self.total_tokens >= options.max_tokens:
            return f"{self.total_tokens} tokens are spent, which reaches --max-tokens {options.max_tokens}"
        if options.max_cost is not None and self.unpriced:
            return "this model has no known price, so --max-cost cannot be kept to; use --max-tokens"
        if options.max_cost is not None and self.priced >= options.max_cost:
            return f"{self.cost} is spent, which reaches --max-cost {options.max_cost:g}"
        return ""
