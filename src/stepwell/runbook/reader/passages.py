"""How far a sentence's say goes among the blocks that follow it, and the questions that it puts them behind."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from stepwell.engine.effects.people import Doubt
from stepwell.runbook.program import ChoiceStep, IfStep, ManualStep, Option, Step
from stepwell.runbook.reader.cues import sentences as cues
from stepwell.runbook.reader.cues.grammar import starts_with_order
from stepwell.runbook.reader.markup import attributes
from stepwell.runbook.reader.markup.blocks import Block, Code, Listing, Panel, Panels, Paragraph, Settings, sentences_of
from stepwell.runbook.reader.markup.sentences import Sentence, literal

MAX_LOOKAHEAD = 200
REASONS = {
    "tabs": "they are tabs",
    "details": "they are folded parts side by side",
    "table": "they are rows of a table",
}


def introduced(blocks: Sequence[Block], index: int) -> Code | None:
    """The code that the paragraph at `index` leads to, with only notes between them."""
    for block in blocks[index + 1 : index + 5]:
        if not (isinstance(block, Paragraph) and block.aside):
            first = block.panels[0].blocks[0] if isinstance(block, Panels) and block.kind == "text" else block
            return first if isinstance(first, Code) else None
    return None


def next_code(blocks: Sequence[Block], index: int) -> str:
    """The block in which a command that the paragraph at `index` only names may be spelled out."""
    for block in blocks[index + 1 : index + 5]:
        if not isinstance(block, Paragraph):
            return block.text if isinstance(block, Code) else ""
    return ""


def ends_in_command(sentences: Sequence[Sentence]) -> bool:
    """ "Remove the node. `knife node delete db1`": an order, and then nothing but the code that carries it out."""
    if len(sentences) < 2 or not re.fullmatch(r"<code\d+>", sentences[-1].shape):
        return False
    lead = sentences[-2]
    is_doubtful = cues.FORBIDS.of(lead) or cues.SUGGESTS_OUTPUT.of(lead) or cues.GIVES_EXAMPLE.of(lead)
    return starts_with_order(lead.shape.lower()) and not (is_doubtful or holds_condition(lead))


def nested_end(blocks: Sequence[Block], index: int, in_item: bool) -> int:
    """Where what is nested under an understood sentence ends: with its item, or with the block after its colon."""
    paragraph = blocks[index]
    assert isinstance(paragraph, Paragraph)
    if in_item and index == 0:
        return len(blocks)
    end = index + 1
    if paragraph.sentences[-1].shape.endswith((":", ",", "then")):
        while end < len(blocks) and isinstance(block := blocks[end], Paragraph) and block.aside:
            end += 1
        if end < len(blocks) and isinstance(blocks[end], Listing | Panels):
            return end + 1
        while end < len(blocks) and isinstance(blocks[end], Code):
            end += 1
    return end


def condition_end(blocks: Sequence[Block], index: int, in_item: bool, condition: Sentence) -> int:
    """Where the blocks that a condition in prose covers end."""
    paragraph = blocks[index]
    assert isinstance(paragraph, Paragraph)
    announces = paragraph.sentences[-1].shape.endswith(":")
    if paragraph.aside and not announces and not cues.QUALIFIES_STEP.of(condition):
        return index + 1
    if in_item:
        return len(blocks)
    end, found = index + 1, False
    for block in blocks[index + 1 : index + MAX_LOOKAHEAD]:
        if isinstance(block, Listing):
            return end + bool(not found and (announces or block.numbered or cues.REACHES_FAR.of(condition)))
        if isinstance(block, Paragraph) and not (block.aside and not block.sentences[-1].shape.endswith(":")):
            first = block.sentences[0]
            if not found and cues.REACHES_FAR.of(condition):
                return len(blocks)
            if not (
                (cues.CONTINUES.of(first) or cues.LABELS_OUTPUT.of(first))
                if found
                else announces or _says_how(first, paragraph)
            ) or cues.OPENS_CONDITION.of(first):
                break
        found |= isinstance(block, Code | Panels)
        end += 1
    return end


def _says_how(sentence: Sentence, before: Paragraph) -> bool:
    """ "If it is stale, delete it." is carried on by "To delete it:" and "To do so:"."""
    purpose = re.match(r"to (do (?:so|this|that|it)|\w+)\b", sentence.shape.lower())
    return bool(purpose and (" " in purpose[1] or purpose[1] in before.sentences[-1].shape.lower().split()))


def stands_alone(condition: Sentence, blocks: Sequence[Block]) -> bool:
    """Whether it opens the blocks, and no later paragraph turns to another case."""
    later = (each.sentences[0] for each in blocks[1:] if isinstance(each, Paragraph) and not each.aside)
    return bool(cues.OPENS_CONDITION.of(condition)) and not any(map(cues.OPENS_CONDITION.of, later))


def guarded(steps: Sequence[Step], condition: Sentence) -> list[Step]:
    """The steps, behind one question."""
    doubt = Doubt("condition", condition.plain if "](" in condition.text or "][" in condition.text else condition.text)
    if all(isinstance(step, ManualStep) for step in steps):
        return list(steps)
    if _only_suggests(condition) and all(getattr(step, "risk", "") == "read" for step in steps):
        return list(steps)
    if len(steps) == 1:
        return [replace(steps[0], doubts=(doubt, *steps[0].doubts))]
    line, end_line = min(condition.line, steps[0].line), steps[-1].end_line
    return [IfStep(id="", line=line, end_line=end_line, doubts=(doubt,), body=tuple(steps))]


def _only_suggests(sentence: Sentence) -> bool:
    is_firm = cues.OPENS_CONDITION.of(sentence) or cues.QUALIFIES_STEP.of(sentence) or holds_condition(sentence, False)
    return bool(cues.SUGGESTS.of(sentence)) and not is_firm


def holds_condition(sentence: Sentence, or_suggests: bool = True) -> bool:
    words = sentence.shape.lower()
    unasked = re.sub(cues.NO_CONDITION, "", words) if "if" in words or "case" in words else words
    return bool(cues.HOLDS_CONDITION.of(sentence, unasked=unasked) or (or_suggests and cues.SUGGESTS.of(sentence)))


def said(paragraph: Paragraph, following: Code | None) -> bool | None:
    """Whether the author calls it optional, or the block that it introduces required."""
    if following and "optional" in attributes.fence(following.info, 0, following.settings).attributes:
        return False  # if it is optional, it has a question of its own
    return paragraph.settings.get("optional")


def said_optional(settings: Settings, line: int) -> Sentence | None:
    return literal("The author marks this as optional.", line) if settings.get("optional") else None


def own_condition(code: Code, guarded: bool) -> Sentence | None:
    """A block in a tip is no part of the procedure."""
    settings = attributes.fence(code.info, 0, code.settings).attributes
    if "optional" not in settings and not guarded and re.match(cues.ASIDE, code.within.lower()):
        return literal(f'This stands in an aside: "{code.within}".', code.line)
    return said_optional(settings, code.line)


def closing_condition(block: Block) -> Sentence | None:
    """ "Only run this if ..." as the last bullet above a block is about that block."""
    last = block.items[-1].blocks if isinstance(block, Listing) and block.items else []
    is_prose = all(isinstance(each, Paragraph) for each in last)
    return next(filter(cues.QUALIFIES_STEP.of, sentences_of(last)), None) if is_prose else None


def labels(panel: Panel) -> list[int]:
    """The ids of the sentences for which picking the panel is the answer."""
    first = [each.sentences[0] for each in panel.blocks[:1] if isinstance(each, Paragraph) and panel.label]
    return [id(panel.label), *(id(each) for each in first if cues.OFFERS_ALTERNATIVE.of(each))]


def choice(panels: Panels, bodies: Sequence[tuple[Step, ...]]) -> ChoiceStep | None:
    options = [
        Option(each.title, each.line, each.end_line, body) for each, body in zip(panels.panels, bodies, strict=True)
    ]
    if panels.kind == "table":
        options = [option for option in options if option.body]
    needed = 2 if panels.kind == "details" else 1
    if len(options) < 2 or sum(map(bool, bodies)) < needed or panels.settings.get("alternative") is False:
        return None
    if panels.unsure and all(getattr(step, "risk", "") == "read" for body in bodies for step in body):
        return None
    return ChoiceStep(
        id="",
        line=options[0].line,
        end_line=options[-1].end_line,
        options=_distinct(options),
        reason=panels.reason or REASONS[panels.kind],
        sequence=panels.unsure or panels.kind in ("details", "table"),
        group=" | ".join(option.title.lower() for option in options) if panels.kind == "tabs" else "",
    )


def _distinct(options: list[Option]) -> tuple[Option, ...]:
    """`--choose` goes by title."""
    counts = Counter(option.title for option in options)
    return tuple(
        each._replace(title=f"{each.title} (line {each.line})") if counts[each.title] > 1 else each for each in options
    )
