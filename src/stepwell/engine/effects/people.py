"""Questions. The engine always asks; whether a flag or a person answers is the driver's business."""

from typing import Literal, NamedTuple

from stepwell.engine.effects import Effect
from stepwell.engine.places import Place
from stepwell.engine.records import record
from stepwell.engine.signals import Failure

Risk = Literal["read", "change", "destroy"]
DoubtKind = Literal["doubtful", "example", "condition", "unset", "empty", "nested", "manual", "stay", "here", "repair"]


class Doubt(NamedTuple):
    """A reason to ask, whatever the consent."""

    kind: DoubtKind
    text: str


class Reply(NamedTuple):
    action: str  # one of the question's `actions`
    text: str = ""
    by: str = ""  # a person's name, or the flag that answered
    reason: str = ""  # a model's, for an answer that it proposed


class Question(Effect[Reply]):
    __slots__ = ()

    place: Place | None

    @property
    def actions(self) -> tuple[str, ...]:
        raise NotImplementedError


@record
class Consent(Question):
    """The one prompt before a step, with all there is to say about it."""

    place: Place
    command: str = ""  # with its values filled in
    risk: Risk = "read"
    doubts: tuple[Doubt, ...] = ()
    editable: str | None = None
    where: str = ""
    values: tuple[tuple[str, str], ...] = ()  # of the variables that could not be filled in
    changes_context: bool = False  # later steps would act on the wrong thing if this one were left out
    screening: bool = False  # inputs are still missing: only say whether the flags skip the step anyway

    @property
    def actions(self) -> tuple[str, ...]:
        return ("yes", "all", "skip", *(("edit",) if self.editable is not None else ()), "quit")


@record
class AskText(Question):
    """An input's value, or an answer. The kind "line" is the prompt of `stepwell shell`."""

    place: Place | None
    prompt: str
    name: str = ""
    kind: Literal["input", "answer", "line"] = "answer"
    default: str | None = None
    secret: bool = False

    @property
    def actions(self) -> tuple[str, ...]:
        return ("answer", "skip", "quit")


@record
class AskWhere(Question):
    """The runbook names another machine. The answer is a command that opens a shell there."""

    place: Place
    name: str
    command: str

    @property
    def actions(self) -> tuple[str, ...]:
        return ("answer", "here", "skip", "quit")


@record
class Recover(Question):
    failure: Failure
    place: Place | None
    editable: str | None = None
    again: bool = False  # it was aborted here before, and the person has come back to it
    assigns: tuple[str, ...] = ()  # the names that a typed result goes to
    secret: bool = False  # one of them is a secret

    @property
    def actions(self) -> tuple[str, ...]:
        return ("retry", *(("edit",) if self.editable is not None else ()), "skip", "manual", "abort")
