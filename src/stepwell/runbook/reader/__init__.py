"""Markdown to a Program. The result depends on the text alone.

`markup` finds the blocks and sentences of a page, in any dialect. `builder` goes through them in order, asking `code`
what is a step and `logic` what is a sentence of ours. `alternatives` and `section_choices` find the choices, `finish`
numbers the steps, and `prose` gives each the text above it. Whatever rests on English is a table in `cues`.
"""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from stepwell.engine.text import BadInput
from stepwell.runbook.program import Link, Procedure, Program, walk
from stepwell.runbook.reader import alternatives, manual_steps, outline, section_choices
from stepwell.runbook.reader.builder import Builder
from stepwell.runbook.reader.code.steps import CodeSteps
from stepwell.runbook.reader.code.unmarked import with_bare_commands
from stepwell.runbook.reader.finish import Finisher, inputs_of, numbered
from stepwell.runbook.reader.logic import directives, nesting
from stepwell.runbook.reader.logic.forms_in_use import FormsInUse
from stepwell.runbook.reader.markup import front_matter, other_markups
from stepwell.runbook.reader.markup.blocks import Paragraph, Section, leaves
from stepwell.runbook.reader.markup.document import Document
from stepwell.runbook.reader.prose import ProseWriter
from stepwell.shellsyntax.risk import Risks

# The joiners also build emoji and some scripts' words, so they go only where they stand beside ASCII.
ZERO_WIDTH = "[\u200b\u2060\ufeff\xad]|(?<![^\0-~])[\u200c-\u200f]+|[\u200c-\u200f](?![^\0-~])"
MAX_CHARACTERS = 16_000_000
MAX_LINES = 200_000


def read(text: str, file: str = "", risks: Risks | None = None) -> Program:
    """Raises BadInput if the file as a whole is unusable. A fault in one step is among the Program's problems."""
    other_markups.refuse(file)
    front, text = front_matter.split(_clean(text, file), file)
    document = Document(text, file, front.title)
    sections = document.sections
    for section in sections:
        section.blocks = nesting.mended(with_bare_commands(section.blocks))
    first = sections[1].title if sections[1:] and sections[1].level == 1 else ""
    name = outline.take_title(sections) or front.title or first or _stem(file)
    forms = FormsInUse(sections)
    for section in sections:
        section.blocks = alternatives.grouped(section.blocks, forms.is_logic)
    code = CodeSteps(sections, text, document.page, risks)
    builder = Builder(forms, code, [section.title for section in sections[1:]], file)
    procedures = [
        procedure._replace(
            steps=builder.section(section, section_choices.qualifier(section), section_choices.restatement(section))
        )
        for procedure, section in zip(outline.outline(sections, name), sections, strict=True)
    ]
    finisher = Finisher(procedures, front.inputs, forms.has_logic)
    procedures = [finisher.finished(procedure) for procedure in procedures]
    has_logic = forms.has_logic or _has_logic(procedures)
    if has_logic or forms.has_run:
        procedures = outline.with_turns(procedures)
    procedures = section_choices.arranged(procedures, sections, has_logic, bool(front.inputs))
    if not (has_logic or _is_scripted(procedures)):
        procedures = manual_steps.thinned(procedures, builder.asked_for)
    writer = ProseWriter(document.page)
    procedures = [
        writer.procedure(numbered(each), section.end_line) for each, section in zip(procedures, sections, strict=True)
    ]
    problems = sorted({*document.problems, *builder.problems, *finisher.problems})
    inputs = inputs_of(procedures, front.inputs)
    links = tuple(_links(sections))
    return Program(
        name, tuple(procedures), inputs, file, front.cwd, tuple(problems), links, front.worker, front.approval
    )


def _is_scripted(procedures: list[Procedure]) -> bool:
    """Whether most of its commands are written as "Run `x`.", as they are by someone who has stepwell in mind."""
    commands = [step for procedure in procedures for step in walk(procedure.steps) if step.TYPE == "command"]
    return sum(bool(step.text) for step in commands) * 2 > len(commands)


def _links(sections: list[Section]) -> Iterator[Link]:
    paragraphs = (each for section in sections for each in leaves(section.blocks) if isinstance(each, Paragraph))
    tokens = {(each.line, each.target): each for paragraph in paragraphs for each in paragraph.sentences[0].tokens}
    for token in tokens.values():
        if token.kind == "link" and token.target[:1] != "#" and directives.is_runbook(token.target):
            yield Link(token.text.replace("`", ""), unquote(token.target), token.line)


def _clean(text: str, file: str) -> str:
    if len(text) > MAX_CHARACTERS or text.count("\n") > MAX_LINES:
        raise BadInput(f"a runbook may have at most {MAX_LINES:,} lines and {MAX_CHARACTERS:,} characters", file)
    text = re.sub(r"\r\n?", "\n", text.lstrip("\ufeff"))
    if not text.isascii():
        text = re.sub("[\xa0\u2007\u202f]", " ", re.sub(ZERO_WIDTH, "", text))
    if not text.strip():
        raise BadInput("the file is empty", file, 1)
    return text.replace("\0", "\ufffd")


def _stem(file: str) -> str:
    return file.rpartition("/")[2].partition(".")[0] or "runbook"


def _has_logic(procedures: list[Procedure]) -> bool:
    """Whether an everyday sentence, such as If or Stop, turned out to be logic."""
    steps = (step for procedure in procedures for step in walk(procedure.steps))
    plain = ("procedure_call", "command", "manual", "code", "choice", "file")
    return any(step.on_failure or not (step.TYPE in plain or step.doubts) for step in steps)
