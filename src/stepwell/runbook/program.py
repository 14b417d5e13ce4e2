"""A runbook as data: what `plan` shows, what `run` runs, and what a run stores.

Field names are the JSON's keys, and `TYPE` is a step's "type". Both are a released format.
"""

from collections.abc import Iterator
from typing import ClassVar, Literal, NamedTuple

from stepwell.engine.effects.people import ApprovalLevel, Doubt, Risk
from stepwell.engine.records import keyword_record


class Slot(NamedTuple):
    """Where an input's value goes in a command. Slots of one name share a value, and `--var` goes by that name.

    A placeholder (`<pod>`, `YOUR_NAME`, `{{ $labels.pod }}`) cannot run as it stands. An example (`web-7d9f`) could, so
    its text is offered, and never taken unasked. An assignment is the literal in `REGION=eu`: it runs as it stands,
    unless the person gave that variable a value.
    """

    name: str
    start: int
    end: int
    nested: bool = False  # inside a string that ssh, eval or sh -c reads as shell again
    kind: Literal["placeholder", "example", "assignment"] = "placeholder"
    reason: str = ""
    noun: str = ""  # what sort of thing it is ("pod", "pid"), by which a column of earlier output is picked
    within: Literal["", "string", "code"] = ""  # in a script that is not shell: one of its strings, or outside them


class Command(NamedTuple):
    """One top-level shell command: the unit that is run, stepped into and retried."""

    text: str
    line: int
    risk: Risk = "change"
    slots: tuple[Slot, ...] = ()
    reads: tuple[str, ...] = ()  # variables that it expands before setting them, with no fallback as in ${x:-y}
    sets: tuple[str, ...] = ()
    pipeline: tuple[str, ...] = ()  # the program of each top-level stage; "grep -q" for a quiet grep
    opens_shell: bool = False  # the commands after it belong in that shell
    leaves_shell: bool = False  # a bare `exit` or `logout`
    changes_context: bool = False  # cd, a switch of kube context, project or account
    endless: bool = False
    interactive: bool = False
    sets_unknown: bool = False  # source or eval, which may set any variable
    console: str = ""  # the language of the console that it opens: "sql" for psql
    status_read: bool = False  # the next command reads its `$?`, so no status of it is a failure


@keyword_record
class Step:
    TYPE: ClassVar[str]

    id: str  # step_1, step_2... in document order within the procedure, nested steps included
    line: int
    end_line: int
    text: str = ""  # its sentence as written
    prose: str = ""  # Markdown: all of the page since the step before, which is shown first
    prose_lines: tuple[int, int] = (0, 0)
    doubts: tuple[Doubt, ...] = ()  # what the reader could not settle, such as a condition in prose
    on_failure: "tuple[Step, ...] | None" = None  # "If that fails"

    def blocks(self) -> "Iterator[tuple[Step, ...]]":
        """The lists of steps nested in it."""
        for name in ("body", "otherwise", "on_failure"):
            if (block := getattr(self, name, None)) is not None:
                yield block


@keyword_record
class PlacedStep(Step):
    """A step that acts on some machine."""

    elsewhere: bool = False  # meant, wholly or partly, for another machine or for a shell that was opened
    machine: str = ""  # what the prose or the prompt calls that machine, which makes the step a question about where
    local: bool = False  # the prose says that it runs on the reader's own machine, whatever shell is open
    on: str = ""  # a command that opens the shell for it
    moved_on: bool = False  # a shell is still open, but the page seems to have left it: whether to stay is a question
    place_reason: str = ""


@keyword_record
class CommandStep(PlacedStep):
    TYPE = "command"

    command: str  # without prompts and sample output
    commands: tuple[Command, ...]
    decision: Literal["run", "send", "ask"] = "run"  # "run" as shell, or "send" to a console
    risk: Risk = "change"
    reason: str = ""
    language: str = ""  # of the console that it is typed into, if not a shell; `commands` then holds it all as one
    values: tuple[str, ...] = ()  # the texts of its placeholders and examples, as they stand
    save: str = ""
    timeout: float | None = None
    retries: int = 0
    name: str = ""
    cwd: str = ""
    background: bool = False
    terminal: bool = True  # false with `interactive=false`: its input is empty even in a terminal
    interpreter: str = ""  # then `commands` holds the whole script as one
    excluded: bool = False  # runs only if asked for by name
    every: float | None = None  # "Wait until": repeat at this interval until it succeeds, for `timeout` in all


@keyword_record
class FileStep(PlacedStep):
    """A fence that the page says to save. `line` is the first line of its content."""

    TYPE = "file"

    path: str  # empty if the page names none, which makes it a question
    content: str
    path_slots: tuple[Slot, ...] = ()
    slots: tuple[Slot, ...] = ()  # in the content
    append: bool = False
    by_hand: bool = False  # it is a change within the file, whose place only a person can find: nothing is written
    reason: str = ""


class Option(NamedTuple):
    """One alternative of a choice: steps of its own, or sections."""

    title: str
    line: int
    end_line: int
    body: tuple[Step, ...] = ()
    sections: tuple[str, ...] = ()  # ids, among the subsections of the procedure that has the choice
    prose: str = ""  # what follows the last step of its body
    prose_lines: tuple[int, int] = (0, 0)


@keyword_record
class ChoiceStep(Step):
    """Alternatives, of which the person picks one, several or none. Those picked run in the page's order."""

    TYPE = "choice"

    options: tuple[Option, ...]
    reason: str = ""
    sequence: bool = False  # they may be a sequence after all, so "all, in order" is on offer
    group: str = ""  # choices of one group have the same titles and share an answer, as linked tabs do

    def blocks(self) -> "Iterator[tuple[Step, ...]]":
        yield from (option.body for option in self.options)
        yield from Step.blocks(self)


@keyword_record
class CodeStep(Step):
    """A `moo` or `neuro` fence. `line` is the first line of its code."""

    TYPE = "code"

    language: str
    code: str
    decision: Literal["run", "ask"] = "run"
    reason: str = ""
    save: str = ""


@keyword_record
class ManualStep(Step):
    TYPE = "manual"


@keyword_record
class SetStep(Step):
    TYPE = "set"

    name: str
    expression: str
    append: bool = False


@keyword_record
class RememberStep(Step):
    TYPE = "remember"

    name: str


@keyword_record
class IfStep(Step):
    """With no expression, the condition is prose: it is among the doubts, and one answer covers the body."""

    TYPE = "if"

    expression: str = ""
    body: tuple[Step, ...]
    otherwise: tuple[Step, ...] | None = None


@keyword_record
class ForEachStep(Step):
    TYPE = "for_each"

    name: str
    expression: str
    body: tuple[Step, ...]


@keyword_record
class CallStep(Step):
    TYPE = "procedure_call"

    procedure: str  # an id here; in another file, the link's anchor, or "main"
    file: str = ""  # relative to this runbook
    arguments: tuple[tuple[str, str], ...] = ()  # names and expressions
    save: str = ""


@keyword_record
class EndStep(Step):
    TYPE = "end"

    how: Literal["return", "stop", "fail"]
    expression: str = ""  # to return
    message: str = ""  # to fail with; $name is filled in


@keyword_record
class AlwaysStep(Step):
    TYPE = "always"

    body: tuple[Step, ...]


@keyword_record
class ExpectStep(Step):
    TYPE = "expect"

    expression: str


@keyword_record
class TaskStep(Step):
    TYPE = "task"

    action: Literal["start", "wait", "stop"]
    name: str
    body: tuple[Step, ...] | None = None  # what is started: one command step or one call
    save: str = ""


@keyword_record
class TalkStep(Step):
    """ "Say" and "Ask". In the message, $name is filled in."""

    TYPE = "talk"

    action: Literal["say", "ask"]
    message: str
    save: str = ""


@keyword_record
class ModelStep(Step):
    """ "Ask the model", or with `extract`, "Extract"."""

    TYPE = "model"

    message: str = ""
    about: tuple[str, ...] = ()
    extract: tuple[str, ...] = ()
    save: str = ""


@keyword_record
class OnStep(Step):
    TYPE = "on"

    opener: Command
    body: tuple[Step, ...]


class Procedure(NamedTuple):
    """A section. Its steps run first, then its subsections, each in its turn."""

    id: str
    title: str
    line: int
    steps: tuple[Step, ...] = ()
    sections: tuple[str, ...] = ()  # ids
    anchor: str = ""  # as links spell it
    in_turn: bool = True  # false for one that runs only when called
    conditional: bool = False  # by its title: "If the server rebooted", "Rollback"
    prose: str = ""  # what follows its last step, or all of its text if it has none; shown before its subsections
    prose_lines: tuple[int, int] = (0, 0)
    choices: tuple[ChoiceStep, ...] = ()  # among its subsections; each is asked when its first section comes up
    reason: str = ""  # why it is conditional


class Input(NamedTuple):
    name: str
    kind: Literal["placeholder", "example", "variable", "declared"] = "variable"
    line: int = 0  # of its first use
    default: str | None = None
    description: str = ""
    secret: bool = False
    choices: tuple[str, ...] = ()
    choices_from: str = ""  # a command whose lines are the choices
    pattern: str = ""  # a regular expression that the whole value must match


class Link(NamedTuple):
    """A link to another runbook, which the person may follow and come back from."""

    text: str
    target: str  # a path relative to this file, with its #anchor
    line: int


class Problem(NamedTuple):
    line: int
    message: str
    severity: Literal["error", "warning"] = "warning"  # with an error, the runbook does not run


class Program(NamedTuple):
    name: str
    procedures: tuple[Procedure, ...]  # `main` first, then in document order
    inputs: tuple[Input, ...] = ()
    file: str = ""
    cwd: str = ""  # relative to the file
    problems: tuple[Problem, ...] = ()  # found while reading, such as a sentence that nearly matches
    links: tuple[Link, ...] = ()
    worker: str = ""  # the label of the workers that a server gives its runs to
    approval: ApprovalLevel = "none"


def walk(steps: tuple[Step, ...]) -> Iterator[Step]:
    """Each step and all that are nested in it, in document order."""
    for step in steps:
        yield step
        for block in step.blocks():
            yield from walk(block)
