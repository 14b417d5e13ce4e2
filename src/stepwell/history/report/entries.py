"""What a timeline is made of. Output is only pointed to, and read when it is written out."""

from dataclasses import dataclass, field

from stepwell.engine.effects.models import Usage
from stepwell.engine.places import Place
from stepwell.store.usage import UsageTotals


@dataclass
class Output:
    """What a task printed, or one of its requests wrote, within these events."""

    task: int
    first: int
    last: int
    request: int | None = None


@dataclass
class Action:
    """A command, a model call, or anything else that touched the world."""

    at: float
    kind: str  # command, model or advice
    text: str
    where: str
    result: str = "unfinished"  # or success, failed, stopped, may have run, not run
    task: str = ""  # if it is part of no step, as a command in the background is
    seconds: float | None = None
    status: int | None = None
    note: str = ""
    usage: Usage | None = None
    output: Output | None = None
    reply: str = ""  # a model's, unless that was streamed as output
    by_hand: bool = False  # a person's own command, which says nothing of how the step went


@dataclass
class Choice:
    at: float
    question: str
    answer: str = ""  # empty while it waits
    text: str = ""
    by: str = ""  # a person or a flag; empty for what an unattended run does by itself
    reason: str = ""


@dataclass
class Note:
    at: float
    level: str
    text: str


@dataclass
class Event:
    """What was done to the run from outside its program."""

    at: float
    action: str
    text: str
    by: str = ""


Part = Action | Choice | Note | Output


@dataclass(eq=False)
class Step:
    seq: int
    at: float
    place: Place
    task: str  # empty for the main one
    depth: int
    result: str = "unfinished"  # or success, failed, skipped, killed, reloaded, put back
    seconds: float | None = None
    error: str = ""
    parts: list[Part] = field(default_factory=list)
    encloses: bool = False  # other steps
    continued: bool = False  # in a later entry, after a resume
    over: bool = False  # nothing more will be learnt of it

    @property
    def counts(self) -> bool:
        """Each step that did work of its own counts once, with its last result."""
        return not (self.encloses or self.continued or self.result in ("reloaded", "put back"))

    @property
    def where(self) -> list[str]:
        commands = (part for part in self.parts if isinstance(part, Action) and part.kind == "command")
        return list(dict.fromkeys(command.where for command in commands))

    @property
    def usage(self) -> UsageTotals:
        tally = UsageTotals()
        for part in self.parts:
            if isinstance(part, Action) and part.usage is not None:
                tally.add(part.usage)
        return tally


Entry = Step | Event | Part
