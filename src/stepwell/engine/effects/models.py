"""A call to a language model, and what it cost."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from stepwell.engine.effects import Effect
from stepwell.engine.signals import Failure


class Turn(NamedTuple):
    role: Literal["user", "assistant"]
    content: str


class Usage(NamedTuple):
    """As the provider reported it."""

    input_tokens: int
    output_tokens: int
    cost: float | None  # in US dollars; None for a model with no known price
    model: str  # PROVIDER:NAME


class ModelReply(NamedTuple):
    text: str
    usage: Usage
    thinking: tuple[str, ...] = ()
    error: str = ""  # why the text is no answer, although tokens were spent on it: refused, cut off

    def answer(self) -> str:
        """The text, if it can be used."""
        if self.error:
            raise Failure(self.error, "tool")
        return self.text


@dataclass(frozen=True)
class CallModel(Effect[ModelReply]):
    """One request. If it fails before the provider has counted any tokens, that raises Failure."""

    touches_world = True
    turns: tuple[Turn, ...]
    system: str = ""
    model: str = ""  # PROVIDER:NAME, in place of the run's own
    parameters: Mapping[str, Any] = field(default_factory=dict)  # temperature, max_tokens...
    schema: Mapping[str, Any] | None = None  # the JSON schema that the reply is asked to follow; the caller checks it
    stream: bool = False  # the reply goes to the output as it arrives, and then ends its line
