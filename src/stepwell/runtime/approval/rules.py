"""Which effects need a second person, and what that person is shown.

An effect is rated here anew, from the text that would run. The risk that a page or Program states can only raise that.
No table can tell what a disguised command does, so under "destroy" a mere change goes unasked only if it is a step of
a page in a file, as written there. Whatever was typed, edited or sent must be known to change nothing.
"""

import re
from collections import ChainMap
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from stepwell.engine.effects import Effect
from stepwell.engine.effects.descriptions import describe_effect, shown
from stepwell.engine.effects.models import CallModel
from stepwell.engine.effects.people import ApprovalLevel
from stepwell.engine.effects.repair import Repair
from stepwell.engine.effects.shell import RunShell, Shell
from stepwell.engine.effects.shell_text import ShellText
from stepwell.engine.effects.system import RunProcess, WriteFile
from stepwell.engine.frames import as_text
from stepwell.engine.places import is_url
from stepwell.engine.tasks import Task
from stepwell.runbook.execution.steps.files import FileEntry
from stepwell.runbook.execution.steps.running import CommandEntry
from stepwell.runtime.launch.launching import Launch
from stepwell.shellsyntax import consoles
from stepwell.shellsyntax.behaviour import Behaviour
from stepwell.shellsyntax.risk import Risk, Risks, code_risk, gravest
from stepwell.shellsyntax.syntax import parse
from stepwell.shellsyntax.variables import hijacks
from stepwell.shellsyntax.words import ShellError

PLAIN_VALUE = re.compile(r"[\w@%+=:,./ -]*")
EXPANSION = re.compile(r"\$\{(\w+)\}|\$(\w+)")
CODE_IN_SUBSCRIPT = re.compile(r"\[[^\n\]]{0,200}(\$\(|`)")  # arithmetic runs it
ARITHMETIC = re.compile(
    r"\(\(|\$\[|\[\[\s|\b(let|declare|typeset|local)\s"
    r"|\$\{(!|#?\w+(\[[^@*]|:[^-=+?]))|\]\+?=|(test|\[)\s+-v\s"  # subscripts and offsets
)
HANDS_OVER = "it hands over a terminal, in which anything can be typed"


class Action(NamedTuple):
    """What an effect would do, in full."""

    command: str
    where: str
    directory: str
    values: Mapping[str, str]  # the variables, functions and aliases that it depends on


class Rating(NamedTuple):
    risk: Risk
    doubt: str = ""  # why it may do more than that


def action_of(effect: Effect[Any], directory: str, environment: Mapping[str, str]) -> Action:
    """`directory` and `environment` are those that the run's commands start from."""
    match effect:
        case RunShell(command, shell, variables):
            text = shown(effect.console.opener if effect.console and effect.quiet else command)
            place = shell.state.directory or ("" if shell.opener else directory)
            inherited = {} if shell.opener else environment
            values = _values(f"{text} {effect.where}", shell, variables, inherited)
            values |= {"(interpreter)": effect.interpreter} if effect.interpreter else {}
            return Action(text, effect.where if effect.console else shell.where, effect.directory or place, values)
        case Repair(command, shell):
            values = _values(shown(command), shell, {}, environment)
            return Action(describe_effect(effect), "", shell.state.directory or directory, values)
        case RunProcess(input=given):
            values = _named(describe_effect(effect), environment) | dict(effect.environment)
            return Action(describe_effect(effect), "", directory, values | ({"(input)": given} if given else {}))
        case WriteFile(text=text):
            return Action(describe_effect(effect), "", directory, {"(content)": text})
    return Action(describe_effect(effect), "", directory, {})


class Rules:
    def __init__(self, risks: Risks, launch: Launch) -> None:
        self._risks = risks
        self._sent = launch.source.options.get("path") if launch.source.options.get("sent") or not launch.path else None

    def objection(
        self, effect: Effect[Any], action: Action, task: Task | None, level: ApprovalLevel, open_routes: Collection[Any]
    ) -> Rating | None:
        """The risk of an effect that needs approval, and the reason. Secrets must have their values in both."""
        if isinstance(effect, CallModel):
            return None
        ratings = [self._rate(effect, action, task)]
        if isinstance(effect, RunShell) and effect.route not in open_routes:
            ratings += (self._rate_opener(opener) for opener in effect.route)
        risk = gravest(each.risk for each in ratings)
        if risk in ("destroy", level):
            return Rating(risk, f"it is rated {risk}")
        return next((each for each in ratings if each.risk != "read" and each.doubt), None)

    def _rate(self, effect: Effect[Any], action: Action, task: Task | None) -> Rating:
        entry = task.entry if task else None
        if isinstance(effect, RunShell) and isinstance(entry, FileEntry):
            rating = Rating("read" if effect.quiet else "change" if entry.step.append else "destroy")
        elif isinstance(effect, RunShell):
            rating = self._rate_command(effect, action)
        elif isinstance(effect, RunProcess):
            rating = self._rate_text(action.command, (), action.values)
            if effect.input or any(hijacks(*each) for each in effect.environment.items()):
                rating = Rating(gravest((rating.risk, "change")))
        else:
            rating = Rating("change")
        if isinstance(entry, CommandEntry) and not getattr(effect, "quiet", False):
            rating = rating._replace(risk=gravest((rating.risk, entry.risk)))
        is_own = isinstance(entry, CommandEntry | FileEntry) and isinstance(effect, RunShell) and self._is_own(entry)
        if rating.doubt or is_own:
            return rating
        is_shell = not isinstance(entry, FileEntry) and not getattr(effect, "console", None)
        is_sure = rating.risk != "read" or not is_shell or not self._may_smuggle(action.command)
        return Rating(rating.risk if is_sure else "change", "it is no step of a page, and may change things")

    def _may_smuggle(self, text: str) -> bool:
        """Whether a `read` could be made to run code: by arithmetic, or by a made-up file such as a kubeconfig."""
        traits = (Behaviour(line, self._risks, {}).traits for line in parse(text))
        return bool(ARITHMETIC.search(text)) or "<(" in text or any("is fed" in each for each in traits)

    def _is_own(self, entry: CommandEntry | FileEntry) -> bool:
        path = entry.scope.book.path
        return path != self._sent and not is_url(path) and (isinstance(entry, FileEntry) or entry.is_as_written)

    def _rate_command(self, effect: RunShell, action: Action) -> Rating:
        if effect.interpreter:
            return Rating(code_risk(action.command))
        if effect.console and effect.interactive:
            return Rating(gravest((consoles.rate(action.command, ""), "change")), HANDS_OVER)
        if effect.console:  # a quiet one only opens it, and its opener is rated as part of the route
            return Rating("read" if effect.quiet else consoles.rate(action.command, effect.command.language))
        rating = self._rate_text(action.command, effect.command.parts[1::2], action.values)
        own, doubt = effect.shell.state.variables, ""
        for name, value in action.values.items():
            if name.startswith(("function ", "alias ")):
                rating = rating._replace(risk=gravest((rating.risk, "change", self._rate_text(value, (), {}).risk)))
            elif (
                name in effect.variables
                and hijacks(name, value)
                and not ((set_by := own.get(name)) and set_by.value == value)
            ):
                doubt = f"{name} was given a value that can change what any command does"
        doubt = HANDS_OVER if effect.interactive else doubt
        return Rating(gravest((rating.risk, "change")), doubt) if doubt else rating

    def _rate_opener(self, opener: ShellText) -> Rating:
        risk = self._rate_text(text := shown(opener), (), {}, is_opener=True).risk
        return Rating("change" if risk == "read" and self._may_smuggle(text) else risk, "its opener may change things")

    def _rate_text(
        self, text: str, slots: Collection[str], values: Mapping[str, str], is_opener: bool = False
    ) -> Rating:
        """Also with its variables filled in, since `kubectl $verb` is as grave as its verb."""

        def value_of(found: re.Match[str]) -> str:
            value = values.get(found[1] or found[2])
            return value if value is not None and PLAIN_VALUE.fullmatch(value) else found[0]

        try:
            lines = [Behaviour(line, self._risks, {}) for line in parse(text)]
            filled = [Behaviour(line, self._risks, {}) for line in parse(EXPANSION.sub(value_of, text))]
        except ShellError:
            return Rating(code_risk(text), "it cannot be read as shell")
        risk = gravest([*(each.risk for each in lines), *(each.risk for each in filled if each.risk == "destroy")])
        given = [*slots, *_named(text, values).values()]
        as_code = [values.get(name, "") for each in lines for name in each.evaluated]
        as_code += slots if any(each.reread for each in lines) else ()
        if not all(map(PLAIN_VALUE.fullmatch, as_code)) or any(map(CODE_IN_SUBSCRIPT.search, given)):
            return Rating(gravest((risk, "change")), "it may run a value as code")
        if any("interactive" in each.traits and not (is_opener and each.console) for each in lines):
            return Rating(gravest((risk, "change")), HANDS_OVER)
        return Rating(risk)


def _values(text: str, shell: Shell, lent: Mapping[str, str], inherited: Mapping[str, str]) -> dict[str, str]:
    """Those that the text names, and those that reach its programs unnamed."""
    own = {name: each for name, each in shell.state.variables.items() if each}
    definitions = {
        name: code
        for name, code in shell.state.definitions.items()
        if code and name.startswith(("function ", "alias ")) and name.partition(" ")[2] in _words(text)
    }
    text = " ".join((text, *definitions.values()))
    held = {name: as_text(each.value) for name, each in own.items()}
    exported = {name: held[name] for name, each in own.items() if "x" in each.flags or hijacks(name, held[name])}
    overriding = {name: lent[name] for name in lent if name in exported or name in inherited or hijacks(name, None)}
    expanded = {name: inherited[name] for name in re.findall(r"\$\{?(\w+)", text) if name in inherited}
    return expanded | exported | overriding | _named(text, ChainMap(lent, held)) | definitions  # type: ignore[arg-type]


def _named(text: str, values: Mapping[str, str]) -> dict[str, str]:
    """Arithmetic needs no `$`, and follows the names that it finds in values."""
    follows = ARITHMETIC.search(text)
    names, found = re.findall(r"\w+" if follows else r"\$\{?#?(\w+)", text), {}
    for name in names:
        if name in values and name not in found:
            found[name] = values[name]
            names += re.findall(r"\w+", values[name]) if follows else ()
    return found


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\w.:-]+", text))
