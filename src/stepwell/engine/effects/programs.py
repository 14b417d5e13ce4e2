"""Work on programs and their trees that only the wiring above the host can do."""

from collections.abc import Callable, Mapping
from dataclasses import field
from typing import Any

from stepwell.engine.effects import Effect
from stepwell.engine.records import record


@record
class LoadRunbook(Effect[str]):
    """Its Program as JSON, which the run thereby stores."""

    keeps_turn = True
    path: str


@record
class Compute(Effect[Any]):
    """Evaluate an expression over secrets. The engine has only references to them, so the result is an input."""

    keeps_turn = True
    expression: str
    values: Mapping[str, Any]
    evaluate: Callable[[str, Mapping[str, Any]], Any] = field(compare=False)
