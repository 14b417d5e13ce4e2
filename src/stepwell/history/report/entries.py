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


@dataclass(eq=False)
class Transaction:
    committed: bool | None = False  # so far as the run has been read. None if nobody saw how its commit ended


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
    language: str = ""  # of the console that it was typed into, if it is not shell
    approval: str = ""  # in words: who asked, and the second person who agreed
    internal: bool = False  # stepwell's own, which changes nothing: it opens a shell, or reads a file
    transaction: Transaction | None = None  # that was open in its console when it ended


@dataclass
class Choice:
    at: float
    question: str
    answer: str = ""  # empty while it waits
    text: str = ""
    by: str = ""  # a person or a flag; empty for what an unattended run does by itself
    reason: str = ""
    kind: str = ""  # of the question: consent, failure, choice, value or where
    command: str = ""  # that it was about, as the page has it
    values: dict[str, str] = field(default_factory=dict)  # given for inputs, or the titles of the options picked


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
    command: str = ""  # a person's own


Part = Action | Choice | Note | Output


@dataclass(eq=False)
class Step:
    seq: int
    at: float
    place: Place
    task: str  # empty for the main one
    depth: int
    result: str = "unfinished"  # or success, failed, skipped, killed, reloaded, put back
    seconds: float | None = None  # less `waited`
    waited: float = 0.0  # seconds: for an answer, or in a pause
    risk: str = ""  # as the run rated it, if it needed consent or could have
    typed: bool = False  # by a person, into a console or a file that stepwell does not see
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
