"""What the journal holds: the engine's inputs, requests and notices, and these, which only the driver knows."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from stepwell.engine.effects.people import ApprovalLevel, Reply, Risk
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.inputs import Aside, Edit, Interrupt, Kill, Redirect, Start
from stepwell.engine.notices import StepEnded
from stepwell.engine.signals import Failure
from stepwell.engine.text import BadInput
from stepwell.store.options import Confirm

LONGEST_NOTE = 10_000


class Record(NamedTuple):
    seq: int
    at: float
    actor: str  # who did it, if a person did
    event: Any


class Settled(NamedTuple):
    """An Outcome as it is stored. An instant request is not stored itself, so its digest is."""

    task: int
    digest: str
    request: int
    value: Any = None
    failure: Failure | None = None


class Withheld(NamedTuple):
    """The run stopped after this intent was recorded, and before anything was done about it."""

    request: int
    still: bool = True  # false once a resume is about to perform it after all


class Context(NamedTuple):
    """What the same command could mean differently under."""

    host: str
    user: str
    kube_context: str = ""


class Opened(NamedTuple):
    """A process took the run up."""

    resumed: bool
    options: Mapping[str, Any]
    debugged: bool = False
    taken_over: bool = False  # by a worker, which goes on for the actor, who did nothing


class VariablesProvided(NamedTuple):
    """Values given to a resume, which also answer the questions that are still to come."""

    variables: Mapping[str, Any]


class Closed(NamedTuple):
    """The process let the run go."""

    status: str  # completed, failed, stopped, waiting or interrupted
    exit_status: int
    message: str = ""


class Paused(NamedTuple):
    """A debugger stopped before a step, which is where a run that then crashes is taken up."""


class Driven(NamedTuple):
    """How a debugger moves the run from now on, so that a worker that takes it over can do the same."""

    continuing: bool  # and not stepping
    forms: bool
    confirm: Confirm  # which the answer "all" lowers
    actor: str


class Parked(NamedTuple):
    """A server is about to close the run, which only waits for a person."""

    since: int  # the seq at its latest stop or edit
    view: Mapping[str, Any]  # the fields of the state view that a closed run would lack


class Viewed(NamedTuple):
    """A debugger's view went to an earlier event, or with 0 back to the present."""

    seq: int


class Steered(NamedTuple):
    """Someone moved or stopped a run that several people can drive. That is no input, so nothing else says who."""

    command: str


class Noted(NamedTuple):
    """A person's note for whoever reads the report."""

    text: str

    @classmethod
    def checked(cls, text: str) -> "Noted":
        if not text.strip():
            raise BadInput("the note is empty")
        if len(text) > LONGEST_NOTE:
            raise BadInput(f"a note may have at most {LONGEST_NOTE:,} characters")
        return cls(text.strip())


class Exported(NamedTuple):
    """The run was written to a file for another store, and goes on there."""

    host: str
    status: str  # that it had


class Imported(NamedTuple):
    """The run came into this store from a file."""

    host: str
    directory: str  # these two as they were in the store that it left
    file: str


class Alerted(NamedTuple):
    """An alert fired, or was resolved. A run's first one started it, and later ones may come after it has closed."""

    name: str
    status: str  # firing or resolved
    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    starts: str = ""  # as the sender wrote it, which is in RFC 3339
    ends: str = ""
    url: str = ""  # of the rule that raised it
    fingerprint: str = ""  # of its labels


class Running(NamedTuple):
    """The session or process that does a task's work from now on."""

    task: int
    process: str
    request: int = 0  # the one that it was started for


class Wrote(NamedTuple):
    """A command's output, masked. Bytes that are not UTF-8 stand as lone surrogates."""

    task: int
    request: int
    text: str


class Spilled(NamedTuple):
    """The rest of this command's output is kept apart from the journal."""

    task: int
    request: int


class SecretUsed(NamedTuple):
    """A reference entered the run. The value is never stored."""

    label: str
    name: str
    origin: str  # environment, input or step; or output, if nothing but its shape is known of it
    command: ShellText | None = None  # that produced it
    captured: bool = False  # as that command's output, and not as a variable that it set
    field: str = ""  # it is only this part of the named value, as the password of a URL is


class SecretRevealed(NamedTuple):
    """A person had a secret shown on their own screen."""

    label: str


class ApprovalRequired(NamedTuple):
    """From here on the run needs a second person, wherever it is taken up."""

    level: ApprovalLevel


class ApprovalRequested(NamedTuple):
    """All that a second person is shown of a command, which is withheld meanwhile. Its actor is who asked."""

    request: int
    id: str
    command: str
    where: str
    directory: str
    values: Mapping[str, str]
    context: Context
    risk: Risk
    reason: str
    involved: tuple[str, ...]  # those who cannot be the second person


class ApprovalDecided(NamedTuple):
    """Its actor is the second person."""

    request: int
    approved: bool
    requester: str
    comment: str = ""


class Advised(NamedTuple):
    """A model was asked to judge a condition or explain a failure. That is advice to a person, and no input."""

    task: int
    value: Any  # its ModelReply


class Spent(NamedTuple):
    """The totals of the run's calls to models so far, which spare a resume from reading them all."""

    totals: Mapping[str, Any]


class Lost(NamedTuple):
    """The store lost the end of this run, in which these steps began commands: how often, by task and location."""

    steps: Mapping[str, int]
    #: Each task that is in such a step again, with the commands that were questioned so far.
    asked: tuple[tuple[int, tuple[str, ...]], ...] = ()


MOMENTS = (
    *(Start, Edit, Aside, Redirect, Interrupt, Kill, Steered, SecretRevealed, Noted, StepEnded, Closed),
    *(ApprovalRequested, ApprovalDecided),
)


def is_moment(record: Record) -> bool:
    """Whether it is worth a line of history."""
    match record.event:
        case Settled(value=Reply(by=by)):
            return bool(by)
        case Opened(resumed=resumed):
            return resumed
        case event:
            return isinstance(event, MOMENTS)


def doer(record: Record) -> str:
    """The person who did it, if any did."""
    return "" if type(record.event) is Opened and record.event.taken_over else record.actor


def timestamp(at: float) -> str:
    second, microseconds = divmod(round(at * 1e6), 10**6)
    return f"{_second(second)}.{microseconds // 1000:03}Z"


@lru_cache(maxsize=4096)  # each state view has dozens
def _second(second: int) -> str:
    return datetime.fromtimestamp(second, UTC).isoformat().removesuffix("+00:00")
