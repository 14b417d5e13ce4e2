"""From a file, a text or a Program to all that a run starts with. Whatever is wrong is found here, before it starts."""

import json
import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from stepwell.engine.effects.shell import NOTHING
from stepwell.engine.frames import as_text
from stepwell.engine.notices import Remarked
from stepwell.engine.places import Source, is_url
from stepwell.engine.text import BadInput, decode
from stepwell.host.system import read_bytes
from stepwell.moo import check_syntax

if TYPE_CHECKING:
    from stepwell.runbook.program import Input, Problem, Program

BY_SUFFIX = {".neuro": "neuro", ".neurorc": "neuro", ".moo": "moo"}  # any other file is a runbook


class Part(NamedTuple):
    """How much of a runbook to run, and where."""

    only: Sequence[str] = ()
    start: str | None = None
    hosts: Sequence[str] = ()
    parallel: int | None = None
    max_failures: int | None = None


WHOLE = Part()
IN_SLOTS = ("placeholder", "example")  # the kinds of input that are no variables


class Launch(NamedTuple):
    name: str
    source: Source
    directory: Path
    path: str = ""  # absolute; empty for a program that came as text
    program: "Program | None" = None
    variables: Mapping[str, Any] = NOTHING
    events: Sequence[Any] = ()  # that its journal begins with, such as the alert
    starter: str = ""  # what starts it, if no person does: "an alert"


def from_file(path: Path, directory: Path | None = None, part: Part = WHOLE) -> Launch:
    language = BY_SUFFIX.get(path.suffix.lower()) or BY_SUFFIX.get(path.name)
    if language is None:
        from stepwell.runtime.launch.loading import load_runbook

        return from_program(load_runbook(path), directory, part, path.resolve())
    if part != WHOLE:
        raise BadInput("--only, --from, --on and --hosts are for runbooks", str(path))
    source = Source(language, decode(read_bytes(path, str(path)), str(path)), str(path))
    if language == "moo":
        check_syntax(source)
    return Launch(path.name, source, _folder(directory), str(path.resolve()))


def from_text(language: str, text: str, directory: Path | None = None, name: str = "-c") -> Launch:
    return Launch(name, Source(language, text), _folder(directory))


def from_program(program: "Program", directory: Path | None, part: Part = WHOLE, path: Path | None = None) -> Launch:
    from stepwell.runbook import analysis, serial

    runnable(program)
    for flag, texts in (("--on", part.hosts), ("--only", part.only), ("--from", [part.start])):
        if any(text is not None and not text.strip() for text in texts):  # as from `--on "$UNSET"`
            raise BadInput(f"{flag} is empty")
    if part.only and part.start:
        raise BadInput("give --only or --from, not both")
    for name in filter(None, (*part.only, part.start)):
        analysis.locate(program, name)
    home = path.parent if path else _folder(directory)
    if program.cwd and (directory is None or path is None):
        directory = home / Path(program.cwd).expanduser()
    given: dict[str, Any] = {"only": list(part.only), "from": part.start, "hosts": list(dict.fromkeys(part.hosts))}
    given |= {"parallel": part.parallel, "max_failures": part.max_failures}
    options = {"path": str(path or home / program.name.replace("/", " "))} | {k: v for k, v in given.items() if v}
    source = Source("runbook", json.dumps(serial.to_json(program)), program.file, options=options)
    return Launch(program.name, source, _folder(directory), str(path or ""), program)


def within(launch: Launch, anchor: str) -> Launch:
    """Only the section that a link points to, unless a part has been picked. The next may be another alert's."""
    program, options = launch.program, launch.source.options
    if program is None or not anchor or "only" in options or "from" in options:
        return launch
    from stepwell.runbook.analysis import locate
    from stepwell.runbook.reader.outline import anchor_of

    anchor = anchor.removeprefix("user-content-")  # as GitHub spells it within its page
    line = re.fullmatch(r"L(\d+)(?:C\d+)?(?:-L?[\dC]+)?", anchor)
    try:
        section = locate(program, line[1] if line else anchor)[0]
    except BadInput:
        if anchor_of(anchor) == anchor_of(program.name):
            return launch
        warning = Remarked(0, f"The page has no section #{anchor}, so this is all of it.", "warning")
        return launch._replace(events=(*launch.events, warning))
    if section is program.procedures[0]:
        return launch
    note = Remarked(0, f"The link is to the section {section.title}, so the others are left out.")
    source = replace(launch.source, options={**options, "only": [section.id]})
    return launch._replace(source=source, events=(*launch.events, note))


def runnable(program: "Program") -> "Program":
    if error := next((problem for problem in program.problems if problem.severity == "error"), None):
        raise BadInput(error.message, program.file or program.name, error.line)
    return program


def stored_program(source: Source) -> "Program | None":
    if source.language != "runbook":
        return None
    from stepwell.runbook.serial import from_text

    return from_text(source.text)


def named_for(program: "Program | None", given: Mapping[str, Any]) -> dict[str, Any]:
    """Given values under the names that the runbook uses. A value for `<PATH>` must not become the shell's PATH."""
    if program is None or not given:
        return dict(given)
    from stepwell.runbook.analysis import input_key

    named = {}
    for name, value in given.items():
        meant = [each for each in program.inputs if input_key(each.name) == input_key(name)]
        exact = [each for each in meant if each.name == name or each.kind in IN_SLOTS]
        for each in exact if any(each.name == name for each in meant) else meant:
            named[f"<{each.name}>" if each.kind in IN_SLOTS else each.name] = value
        if not meant or (name.isidentifier() and not name.isupper()):
            named[name] = value
    return named


def unused(launch: Launch, names: Collection[str]) -> list[str]:
    """Those that a runbook never mentions. A slip in `--var dry_run=true` would leave the default in force."""
    if launch.program is None or not names:
        return []
    from stepwell.runbook.analysis import input_key

    words = re.findall(r"\\.|(\w+)", launch.source.text)
    known = {input_key(word) for word in {*words, *(each.name for each in launch.program.inputs)}}
    return [name for name in names if name.isascii() and input_key(name) not in known]


def missing_callees(launch: Launch) -> "list[Problem]":
    """Worth knowing before step one, and no reason to refuse: an earlier step may fetch the file."""
    if launch.program is None or is_url(launch.source.file):
        return []
    from stepwell.runbook.analysis import steps_of
    from stepwell.runbook.program import CallStep, Problem

    calls = (step for _, step in steps_of(launch.program) if isinstance(step, CallStep) and step.file)
    missing = (call for call in calls if not os.path.exists(Path(launch.path).parent / call.file))  # noqa: PTH110
    return [Problem(call.line, f"broken link: there is no file {call.file}") for call in missing]


def missing_inputs(launch: Launch, known: Sequence[str], environment: Mapping[str, str]) -> "list[Input]":
    """The inputs that the run is sure to need and has no value for."""
    program, options = launch.program, launch.source.options
    if program is None or not (program.inputs or "only" in options or "from" in options):
        return []
    from stepwell.runbook.analysis import input_key, sure_inputs
    from stepwell.runbook.execution.control.selection import whole_sections

    have = set(map(input_key, known))
    return [
        each
        for each in sure_inputs(program, whole_sections(program, options.get("only", ()), options.get("from")))
        if input_key(each.name) not in have
        and (each.kind in IN_SLOTS or each.name not in environment)
        and not (each.secret and each.name.upper() in environment)
    ]


def addressed(program: "Program | None", answers: Mapping[str, bool]) -> dict[str, bool]:
    """Answers by the address that their question will have."""
    if program is None:
        return dict(answers)
    from stepwell.runbook.analysis import locate

    found = {}
    for name, answer in answers.items():
        try:
            procedure, step = locate(program, name.removesuffix(":start"))
            found[f"{procedure.id}:{step.id if step else 'start'}"] = answer
        except BadInput:
            if ":" not in name or any(name.startswith(f"{each.id}:") for each in program.procedures):
                raise
            found[name] = answer  # in a runbook that this one calls
    return found


def chosen(program: "Program | None", names: Sequence[str]) -> list[str]:
    """The titles that --choose means: each one whole, or by words that only one has."""
    if program is None or not names:
        return list(names)
    from stepwell.runbook.analysis import input_key, steps_of
    from stepwell.runbook.program import CallStep, ChoiceStep

    steps = [*(step for _, step in steps_of(program)), *(each for own in program.procedures for each in own.choices)]
    titles = dict.fromkeys(option.title for step in steps if isinstance(step, ChoiceStep) for option in step.options)
    found = []
    for name in names:
        meant = [title for title in titles if input_key(title) == input_key(name)][:1]
        meant = meant or [name] * (name in ("all", "none"))
        meant = meant or [title for title in titles if f"_{input_key(name)}_" in f"_{input_key(title)}_"]
        if not meant and any(isinstance(step, CallStep) and step.file for step in steps):
            meant = [name]  # it may be in a runbook that this one calls
        if len(meant) != 1:
            there = f"there are {', '.join(map(repr, meant or titles))}" if titles else "the runbook has no choice"
            raise BadInput(f"--choose {name!r} is {'ambiguous' if meant else 'no option'}; {there}", program.file)
        found += meant
    return found


def check_values(program: "Program | None", given: Mapping[str, Any]) -> None:
    """Against the `choices` and `pattern` of the declared inputs."""
    if program is None or not given:
        return
    from stepwell.runbook.validation import objection

    named = named_for(program, given)
    for each in program.inputs:
        if each.name in named and (
            problem := objection(each.name, as_text(named[each.name]), each.choices, each.pattern)
        ):
            raise BadInput(problem, program.file)


def _folder(directory: Path | None) -> Path:
    try:
        folder = (directory or Path.cwd()).resolve()
    except FileNotFoundError:
        raise BadInput("the current directory no longer exists") from None
    if not folder.is_dir():
        raise BadInput("the directory to run in does not exist", str(directory or folder))
    return folder
