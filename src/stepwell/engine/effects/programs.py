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
    """Evaluate an expression that may take long, or is over secrets, of which the engine has only references."""

    keeps_turn = True
    expression: str
    values: Mapping[str, Any]
    evaluate: Callable[[str, Mapping[str, Any]], Any] = field(compare=False)
    #: Whether it is over so soon, with these values, that it need not leave the loop.
    is_quick: Callable[[str, Mapping[str, Any]], bool] = field(compare=False)


@record
class Calculate(Effect[None]):
    """Do slow work in a thread, such as hashing. It reads nothing outside the engine, and keeps its result itself."""

    keeps_turn = True
    name: str
    work: Callable[[], None] = field(compare=False)
