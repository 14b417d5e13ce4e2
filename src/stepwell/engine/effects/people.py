"""Questions. The engine always asks; whether a flag or a person answers is the driver's business.

A front end gets a question inside a `Prompt` (runtime/questions/prompt.py), which says how to answer each kind.
"""

from dataclasses import field
from typing import Literal, NamedTuple

from stepwell.engine.effects import Effect
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.places import Place
from stepwell.engine.records import record
from stepwell.engine.signals import Failure

Risk = Literal["read", "change", "destroy"]
ApprovalLevel = Literal["none", "destroy", "change"]  # the least risk that needs a second person
APPROVAL_LEVELS: tuple[ApprovalLevel, ...] = ("none", "destroy", "change")  # the strictest is last
DoubtKind = Literal[
    "doubtful", "example", "condition", "unset", "empty", "nested", "manual", "stay", "here", "repair",
    "console",  # the person types it into a console, and no flag but --answer says that they did
    "transaction",  # a console has lost what the statement relies on, and no flag may run it all the same
    "guard",  # a sentence that is nearly a check; going on past it needs a yes, and a no fails the step
    "assigned",  # the page assigns a second, different value to a variable that the person gave
    "untrusted",  # the page was fetched, and its source is not trusted
    "caution",  # the run has a value that may be hostile
    "changed",  # why consent is asked again; alone, it needs no more consent than the step's risk does
]  # fmt: skip


class Doubt(NamedTuple):
    """A reason to ask, whatever the consent."""

    kind: DoubtKind
    text: str


class Reply(NamedTuple):
    """An answer to a question."""

    action: str  # one of the prompt's `actions` or `detours`
    text: str = ""
    by: str = ""  # a person's name, or the flag that answered
    reason: str = ""  # a model's, for an answer that it proposed
    values: dict[str, str] | None = None  # by the name of each field; for a choice, the keys of the options picked
    origins: dict[str, str] | None = None  # set by the runtime: where a value was picked from
    restarts: bool = True  # a retry also restarts the tasks that the step waited for; one stored in format 1 did not
    agrees: bool = False  # to a question about where


class Field(NamedTuple):
    """A value that a step still needs."""

    name: str  # its key in `Reply.values`, and its name for --var
    label: str  # as the page writes it: `<pod>`, `YOUR_NAME`, `REGION`
    default: str | None = None  # an earlier answer, to prefill
    origin: str = ""  # of the default
    example: str = ""  # the page's own text, to offer and never to prefill
    description: str = ""
    secret: bool = False
    choices: tuple[str, ...] = ()  # if there are any, the value must be one of them
    pattern: str = ""  # a regular expression that the whole value must match
    noun: str = ""  # what sort of thing it is: "pod"


class KnownValue(NamedTuple):
    """A value that is in a command, and where it came from."""

    label: str
    value: str
    origin: str


class Alternative(NamedTuple):
    """One option of a choice."""

    key: str  # "1", "2"...
    title: str
    line: int
    summary: str = ""  # Markdown: how its text begins


class Question(Effect[Reply]):
    __slots__ = ()

    place: Place | None

    @property
    def actions(self) -> tuple[str, ...]:
        raise NotImplementedError


@record
class Consent(Question):
    """The one prompt before a step, with all there is to say about it.

    With `fields` it is a form. "yes" with a value for each field is consent to `filled(values)`. A "yes" without them
    gives no consent: each value is then asked for in turn, and consent after that.
    """

    place: Place
    command: str = ""  # with the values that are known filled in
    risk: Risk = "read"
    doubts: tuple[Doubt, ...] = ()
    editable: str | None = None
    where: str = ""
    values: tuple[tuple[str, str], ...] = ()  # of the variables that could not be filled in
    changes_context: bool = False  # later steps would act on the wrong thing if this one were left out
    screening: bool = False  # inputs are still missing; with no `fields`, only say whether the flags skip the step
    fields: tuple[Field, ...] = ()
    template: tuple[str, ...] = ()  # of a form: text and names, alternating; a name that is no field's is in `known`
    known: tuple[tuple[str, str], ...] = ()
    sources: tuple[KnownValue, ...] = ()
    language: str = ""  # if `command` is not shell: a console's ("psql"), "file" for a file's content, or "diff"
    path: str = ""  # of the file that is written
    upcoming: str = ""  # only in stored runs of formats 1 and 2
    nested: bool = False  # at "Stay?": there is another opened shell around this one

    @property
    def actions(self) -> tuple[str, ...]:
        if any(doubt.kind == "stay" for doubt in self.doubts):
            return ("yes", *(("leave",) if self.nested else ()), "here", "skip", "quit")
        return ("yes", "all", "skip", *(("edit",) if self.editable is not None else ()), "quit")

    def filled(self, values: dict[str, str]) -> str:
        """A form's command as it would run. Raises Failure where a value cannot be quoted."""
        texts = {each.name: each.label for each in self.fields} | dict(self.known) | values
        parts, is_code = [""], self.language not in ("file", "diff")
        for index, part in enumerate(self.template or (self.command,)):
            if index % 2 and is_code and (part in values or part in dict(self.known)):
                parts += [texts[part], ""]
            else:
                parts[-1] += texts[part] if index % 2 else part
        return ShellText(tuple(parts), self.language).render()


@record
class AskText(Question):
    """An input's value, or an answer. The kind "line" is the prompt of `stepwell shell`."""

    place: Place | None
    prompt: str
    name: str = ""
    kind: Literal["input", "answer", "line"] = "answer"
    default: str | None = None
    secret: bool = False
    field: Field | None = None  # of an input

    @property
    def actions(self) -> tuple[str, ...]:
        return ("answer", "skip", "quit")


@record
class AskWhere(Question):
    """The runbook names another machine. The answer is a command that opens a shell there.

    Its `values` may fill `fields`. One that `agrees` is also consent to `step` there, which must have been shown whole.
    """

    place: Place
    name: str
    command: str
    fields: tuple[Field, ...] = ()
    step: Consent | None = field(default=None, compare=False)
    console: str = ""  # "a sql console on db1": the answer opens that, and "here" means that the person types the step
    flags_only: bool = False  # nobody is asked, and "skip" says that no flag names it

    @property
    def actions(self) -> tuple[str, ...]:
        return ("answer", "here", "skip", "quit")


@record
class Choose(Question):
    """Alternatives. "choose" picks one or several, "all" takes them in order, and "skip" takes none."""

    place: Place
    options: tuple[Alternative, ...]
    reason: str = ""  # why the page was read as a choice
    sequence: bool = False  # they may be a sequence after all

    @property
    def actions(self) -> tuple[str, ...]:
        return ("choose", *(("all",) if self.sequence else ()), "skip", "quit")


@record
class AskGiven(Question):
    """Which of these variables did the person give with --var? The flags always answer it, in `values`."""

    keeps_turn = True
    place: Place
    names: tuple[str, ...]


@record
class Recover(Question):
    """A step has failed."""

    failure: Failure
    place: Place | None
    editable: str | None = None
    again: bool = False  # it was aborted here before, and the person has come back to it
    assigns: tuple[str, ...] = ()  # the names that a typed result goes to
    secret: bool = False  # one of them is a secret
    risk: Risk = "change"  # of a retry: one that is `destroy` must look like it, and take a deliberate answer

    @property
    def actions(self) -> tuple[str, ...]:
        return ("retry", *(("edit",) if self.editable is not None else ()), "skip", "manual", "abort")
