"""What a front end is given to show, and how it answers. It needs no logic of its own.

Answer with `Reply(action, text, values=values)`. These settle the question, and are listed in `Prompt.actions`:

    Consent   yes, all      with `Prompt.fields`, `values` holds one for each; show `question.filled(values)` first
              edit          `text` is the new command
              here, leave   at "Stay?": go on on this machine, or in the shell around this one
    AskText   answer        `text`; `Prompt.fields` describes the value, if it is an input
    AskWhere  answer, here  `text` opens the shell; `values` may fill `Prompt.fields`
                            with `agrees`, the reply is also consent to `question.step` there
    Choose    choose        `text` is the options' keys or titles, with commas between; `all` takes them in order
    Recover   retry, skip, abort, repair, explain; edit and manual take `text`
    and skip or quit
    Approval  withdraw      only a server's debugger is asked this, and a second person's verdict is no answer

These leave the path, and are listed in `Prompt.detours`. Unless it is `goto`, the question then comes again.

    shell   `text` is a command, run in the step's shell on its target
    note    `text` goes into the journal and the report
    goto    `text` is a key of `Prompt.outline`, or any name that --from takes
    follow  `text` is a key of `Prompt.links`, or the path of a runbook; `back` returns from it early
    repeat  `text` is a key of `Prompt.repeatable`; with none, the last of them
    change  `text` is a key of `Prompt.earlier`; `values` is {key: new value}, or with none it is asked again

A reply that will not do brings the same question back with `Prompt.error` set.
"""

from typing import NamedTuple, Protocol

from stepwell.engine.effects.people import Field, Question, Reply
from stepwell.engine.places import Place
from stepwell.engine.records import record
from stepwell.store.events import ApprovalRequested


@record
class Approval(Question):
    """A command awaits a second person. The dispatcher asks this, and the engine never hears of it."""

    place: Place | None
    asked: ApprovalRequested

    @property
    def actions(self) -> tuple[str, ...]:
        return ("withdraw",)


class Item(NamedTuple):
    """One line of a menu."""

    key: str
    title: str
    detail: str = ""
    depth: int = 0
    state: str = ""  # in the outline "current", "visited" or ""; among earlier answers "value", "target" or "answer"
    secret: bool = False  # a new value for it is typed without echo


class Picks(NamedTuple):
    """The output above, as rows and cells to pick a field's value from."""

    command: str
    header: tuple[str, ...]  # empty if the output has none
    rows: tuple[tuple[str, ...], ...]
    columns: dict[str, tuple[int, ...]]  # by field, the likeliest first


class Prompt(NamedTuple):
    """A question, with what a person needs to answer it. The page's text before it is `question.place.prose`."""

    question: Question
    task: int
    actions: tuple[str, ...]
    output: str = ""  # the end of a failed command's
    advice: str = ""  # a model's
    suggestion: str = ""  # a command that the model proposes, as the text to edit
    error: str = ""  # why the last reply was refused
    fields: tuple[Field, ...] = ()
    needs_consent: bool = True  # of a form; if not, the step runs once it is filled in
    picks: Picks | None = None
    detours: tuple[str, ...] = ()
    outline: tuple[Item, ...] = ()
    links: tuple[Item, ...] = ()
    repeatable: tuple[Item, ...] = ()  # oldest first
    earlier: tuple[Item, ...] = ()


class Person(Protocol):
    #: Whether a background task's failure is put to them too, and not only to whoever waits for that task.
    sees_all: bool
    #: Whether they are shown a step's values as one form. If not, each value is a question of its own.
    fills_forms: bool

    async def ask(self, prompt: Prompt) -> Reply: ...
