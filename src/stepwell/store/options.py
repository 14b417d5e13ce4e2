"""How a run is conducted. None of this reaches the engine, so it may all change when a run is resumed."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from stepwell.engine.effects.shell import NOTHING

Confirm = Literal["change", "destroy", "never"]
OnError = Literal["abort", "skip", "repair"]
Interrupted = Literal["retry", "skip"]


class Options(NamedTuple):
    confirm: Confirm = "change"
    print_manual: bool = False
    read_only: bool = False
    assume_no: bool = False
    run_doubtful: bool = False
    answers: Mapping[str, bool] = NOTHING  # by address; a section's own question is at SECTION:start
    targets: Mapping[str, str] = NOTHING
    on_error: OnError | None = None  # None: ask, if there is anyone to ask
    interrupted: Interrupted | None = None
    step_timeout: float | None = None
    model: str | None = None
    model_url: str | None = None
    judge: bool = False
    max_tokens: int | None = None
    max_cost: float | None = None
    choices: Sequence[str] = ()  # the titles of the alternatives to take
    worker: str = ""  # on a server, the label of the workers that may own it
    caution: str = ""  # if set, the reason why every command needs consent
    by_assistant: bool = False  # an assistant started it, so only a person can take it up, and not a flag alone
