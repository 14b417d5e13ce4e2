"""The shapes of requests."""

import json
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from stepwell.service.access.tokens import LONGEST_LABEL, MOST_DAYS, USUAL_DAYS
from stepwell.service.debugging import Motion, check_expression
from stepwell.service.runs import Confirm
from stepwell.service.server.driving import Grant

DEEPEST_VALUE = 50


def _storable(value: Any) -> Any:
    level = [value]
    for _ in range(DEEPEST_VALUE):
        holders = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [item for holder in holders for item in holder]
    if level:
        raise ValueError(f"it is nested more than {DEEPEST_VALUE} deep")
    try:
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except ValueError:
        raise ValueError("it holds half a character, or a number that is not finite") from None
    return value


def _trimmed(name: str) -> str:
    if name != name.strip():
        raise ValueError("it starts or ends with a space")
    return name


def _expression(text: str) -> str:
    if text:
        check_expression(text)
    return text


Value = Annotated[Any, AfterValidator(_storable)]
Text = Annotated[str, AfterValidator(_storable)]
Name = Annotated[str, Field(min_length=1, max_length=1000)]
Recovery = Literal["retry", "skip", "abort", "manual"]


class Body(BaseModel):
    # A misspelt `confirm` or `condition` must not pass for one that was left out.
    model_config = ConfigDict(extra="forbid", strict=True)


class Start(Body):
    """Exactly one of `program`, `markdown` and `file`."""

    program: dict[str, Any] | None = Field(None, description="As `stepwell plan --json` prints it.")
    markdown: Text | None = None
    file: Name | None = Field(None, description="Relative to the served folder.")
    inputs: dict[Name, Value] = {}
    choose: list[Name] = Field([], description="The titles of the alternatives to take, as for `--choose`.")
    confirm: Confirm = Field("change", description="The least risk that needs consent.")
    worker: str = Field("", description="The label of the workers to run it on. Default: the runbook's.")


class Addressed(Body):
    execution_id: Name


class Running(Addressed):
    terminal: bool = Field(False, description="The commands that this starts get a terminal, which you will show.")


class Guarded(Running):
    seq: int | None = Field(None, description="The `seq` of the state that you saw. Refuse if the run has moved since.")
    forms: bool | None = Field(None, description="From now on, ask for a step's values and its consent at once.")


class Waiting(Guarded):
    wait: bool = Field(True, description="Reply when the run next stops, and not at once.")


class Answering(Waiting):
    text: Text = Field("", description="For `answer`, `edit` and `manual`.")
    question: int | None = Field(None, description="The `id` of the question or error. Any other is left open.")
    values: dict[Name, Text] = Field({}, description="For the question's `fields`, by name.")


class Step(Answering):
    command: Literal[
        Motion, Recovery, "pause", "interrupt", "step_back", "reverse_continue", "present", "reset", "close"
    ]
    reload: bool = Field(False, description="For `reset`: run the file as it is now.")
    task: int | None = Field(None, description="The task to step. Default: the one that stopped last.")
    expect: Name | None = Field(None, description="Refuse unless the run stands here, as in `verify_dns:step_1`.")


class Answer(Answering):
    action: Name = Field(description="One of the question's or the error's `options` or `detours`.")


class Breakpoint(Addressed):
    step_id: Name = Field(description="A procedure, `procedure:step_1`, a line, or `file:line`.")
    action: Literal["set", "remove"]
    condition: Annotated[Text, AfterValidator(_expression)] = ""


class Jump(Guarded):
    step_id: Name


class Variable(Addressed):
    name: Annotated[Name, AfterValidator(_trimmed)]
    value: Value
    frame: int | None = Field(None, description="A frame's `id`. Default: the one that has the name, else the top.")


class Evaluate(Running):
    expression: Text = Field(
        min_length=1, description="Or `!` and a shell command, a .neuro command, `;` and MOO code."
    )
    frame: int | None = None
    at: int | None = Field(None, ge=1, le=2**62, description="An expression's variables are those at this `seq`.")


class Kill(Addressed):
    task: int


class Resume(Addressed):
    inputs: dict[Name, Value] = Field({}, description="Secrets are never stored, so give them again here.")


class Preview(Addressed):
    values: dict[Name, Text]
    question: int | None = None


class Reveal(Addressed):
    secret: Name = Field(description="One of the state's `secrets`.")


class Pasted(Body):
    markdown: Text


class Note(Body):
    text: Text


class RunShare(Body):
    user: Name
    access: Grant


class Share(RunShare, Addressed):
    pass


class Verdict(Body):
    approval: str = Field(description="Of the open question. It stands for the command, its values and its target.")
    verdict: Literal["approve", "refuse"]
    comment: Text = Field("", max_length=1000)


class NewToken(Body):
    label: Text = Field("", max_length=LONGEST_LABEL, description="What it is for.")
    days: float = Field(USUAL_DAYS, gt=0, le=MOST_DAYS)
