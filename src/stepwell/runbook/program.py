"""A runbook as data: what `plan` shows, what `run` runs, and what a run stores.

Field names are the JSON's keys, and `TYPE` is a step's "type". Both are a released format.
"""

from collections.abc import Iterator
from typing import ClassVar, Literal, NamedTuple

from stepwell.engine.effects.people import Doubt, Risk
from stepwell.engine.records import keyword_record


class Slot(NamedTuple):
    """Where an input's value goes in a command: a `<placeholder>`, or a word that the prose says to replace."""

    name: str
    start: int
    end: int
    nested: bool = False  # inside a string that ssh, eval or sh -c reads as shell again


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


@keyword_record
class Step:
    TYPE: ClassVar[str]

    id: str  # step_1, step_2... in document order within the procedure, nested steps included
    line: int
    end_line: int
    text: str = ""  # its sentence as written
    prose: str = ""  # what is shown before it, for context
    doubts: tuple[Doubt, ...] = ()  # what the reader could not settle, such as a condition in prose
    on_failure: "tuple[Step, ...] | None" = None  # "If that fails"

    def blocks(self) -> "Iterator[tuple[Step, ...]]":
        """The lists of steps nested in it."""
        for name in ("body", "otherwise", "on_failure"):
            if (block := getattr(self, name, None)) is not None:
                yield block


@keyword_record
class CommandStep(Step):
    TYPE = "command"

    command: str  # without prompts and sample output
    commands: tuple[Command, ...]
    decision: Literal["run", "ask"] = "run"
    risk: Risk = "change"
    reason: str = ""
    elsewhere: bool = False  # meant, wholly or partly, for another machine or for a shell that was opened
    machine: str = ""  # what the prose or the prompt calls that machine, which makes the step a question about where
    local: bool = False  # the prose says that it runs on the reader's own machine, whatever shell is open
    on: str = ""  # a command that opens the shell for it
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


class Input(NamedTuple):
    name: str
    kind: Literal["placeholder", "variable", "declared"] = "variable"
    line: int = 0  # of its first use
    default: str | None = None
    description: str = ""
    secret: bool = False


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


def walk(steps: tuple[Step, ...]) -> Iterator[Step]:
    """Each step and all that are nested in it, in document order."""
    for step in steps:
        yield step
        for block in step.blocks():
            yield from walk(block)
