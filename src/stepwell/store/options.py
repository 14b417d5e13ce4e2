"""How a run is conducted. None of this reaches the engine, so it may all change when a run is resumed."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from stepwell.engine.effects.shell import NOTHING


class Options(NamedTuple):
    confirm: Literal["change", "destroy", "never"] = "change"
    print_manual: bool = False
    read_only: bool = False
    assume_no: bool = False
    run_doubtful: bool = False
    answers: Mapping[str, bool] = NOTHING  # by address; a section's own question is at SECTION:start
    targets: Mapping[str, str] = NOTHING
    on_error: Literal["abort", "skip", "repair"] | None = None  # None: ask, if there is anyone to ask
    interrupted: Literal["retry", "skip"] | None = None
    step_timeout: float | None = None
    model: str | None = None
    model_url: str | None = None
    judge: bool = False
    max_tokens: int | None = None
    max_cost: float | None = None
    choices: Sequence[str] = ()  # the titles of the alternatives to take
