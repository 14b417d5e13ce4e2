"""Markdown to a Program. The result depends on the text alone.

`document` finds the blocks, `prose` their sentences, and `nesting` what belongs under what. `builder` goes through them
in order, asking `blocks` and `inline` what is a command, `directives` what is logic, and `targets` where it runs.
`finish` settles the rest.
"""

import re

from stepwell.engine.text import BadInput
from stepwell.runbook.program import CallStep, CommandStep, ManualStep, Procedure, Program, walk
from stepwell.runbook.reader import outline
from stepwell.runbook.reader.builder import Builder
from stepwell.runbook.reader.finish import Finisher, inputs_of
from stepwell.runbook.reader.logic import nesting
from stepwell.runbook.reader.logic.forms_in_use import FormsInUse
from stepwell.runbook.reader.markup import front_matter
from stepwell.runbook.reader.markup.document import Document
from stepwell.shellsyntax.risk import Risks

MAX_CHARACTERS = 16_000_000
MAX_LINES = 200_000


def read(text: str, file: str = "", risks: Risks | None = None) -> Program:
    """Raises BadInput if the file as a whole is unusable. A fault in one step is among the Program's problems."""
    text = _clean(text, file)
    front, text = front_matter.split(text, file)
    document = Document(text, file)
    sections = document.sections
    for section in sections:
        section.blocks = nesting.mended(section.blocks)
    first = sections[1].title if sections[1:] and sections[1].level == 1 else ""
    name = outline.take_title(sections) or front.title or first or _stem(file)
    forms = FormsInUse(sections, text)
    builder = Builder(forms, risks, file)
    procedures = [
        procedure._replace(steps=builder.section(section))
        for procedure, section in zip(outline.outline(sections, name), sections, strict=True)
    ]
    finisher = Finisher(procedures, front.inputs, forms.has_logic)
    procedures = [finisher.finished(procedure) for procedure in procedures]
    if forms.has_logic or forms.has_run or _has_logic(procedures):
        procedures = outline.with_turns(procedures)
    problems = sorted({*document.problems, *builder.problems, *finisher.problems})
    return Program(name, tuple(procedures), inputs_of(procedures, front.inputs), file, front.cwd, tuple(problems))


def _clean(text: str, file: str) -> str:
    if len(text) > MAX_CHARACTERS or text.count("\n") > MAX_LINES:
        raise BadInput(f"a runbook may have at most {MAX_LINES:,} lines and {MAX_CHARACTERS:,} characters", file)
    text = re.sub(r"\r\n?", "\n", text.lstrip("\ufeff"))
    if not text.isascii():
        text = re.sub("[\xa0\u2007\u202f]", " ", text)
    if not text.strip():
        raise BadInput("the file is empty", file, 1)
    return text.replace("\0", "\ufffd")


def _stem(file: str) -> str:
    return file.rpartition("/")[2].partition(".")[0] or "runbook"


def _has_logic(procedures: list[Procedure]) -> bool:
    """Whether an everyday sentence, such as If or Stop, turned out to be logic."""
    steps = (step for procedure in procedures for step in walk(procedure.steps))
    plain = CallStep | CommandStep | ManualStep
    return any(step.on_failure or not (isinstance(step, plain) or step.doubts or step.TYPE == "code") for step in steps)
