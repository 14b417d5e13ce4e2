"""How far a sentence's say goes among the blocks that follow it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from stepwell.engine.effects.people import Doubt
from stepwell.runbook.program import IfStep, ManualStep, Step
from stepwell.runbook.reader.cues import prose as cues
from stepwell.runbook.reader.markup.document import Block, Code, Listing, Paragraph
from stepwell.runbook.reader.markup.sentences import Sentence

MAX_LOOKAHEAD = 200


def introduced(blocks: Sequence[Block], index: int) -> Code | None:
    """The code that the paragraph at `index` leads to, with only notes between them."""
    for block in blocks[index + 1 : index + 5]:
        if not (isinstance(block, Paragraph) and block.aside):
            return block if isinstance(block, Code) else None
    return None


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
        if end < len(blocks) and isinstance(blocks[end], Listing):
            return end + 1
        while end < len(blocks) and isinstance(blocks[end], Code):
            end += 1
    return end


def condition_end(blocks: Sequence[Block], index: int, in_item: bool, condition: Sentence) -> int:
    """Where the blocks that a condition in prose covers end."""
    paragraph = blocks[index]
    assert isinstance(paragraph, Paragraph)
    announces = paragraph.sentences[-1].shape.endswith(":")
    if paragraph.aside and not announces and not cues.qualifies_step(condition):
        return index + 1
    if in_item:
        return len(blocks)
    end, found = index + 1, False
    for block in blocks[index + 1 : index + MAX_LOOKAHEAD]:
        if isinstance(block, Listing):
            return end + (not found and (announces or block.numbered or cues.reaches_far(condition)))
        if isinstance(block, Paragraph) and not block.aside:
            first = block.sentences[0]
            if not found and cues.reaches_far(condition):
                return len(blocks)
            if not (cues.continues(first) if found else announces) or cues.opens_condition(first):
                break
        found |= isinstance(block, Code)
        end += 1
    return end


def guarded(steps: Sequence[Step], condition: Sentence) -> list[Step]:
    """The steps, behind one question."""
    doubt = Doubt("condition", condition.text)
    if all(isinstance(step, ManualStep) for step in steps):
        return list(steps)
    if len(steps) == 1:
        return [replace(steps[0], doubts=(doubt, *steps[0].doubts))]
    line, end_line = min(condition.line, steps[0].line), steps[-1].end_line
    return [IfStep(id="", line=line, end_line=end_line, text=condition.text, doubts=(doubt,), body=tuple(steps))]


def is_contents(listing: Listing) -> bool:
    """A table of contents: every item is only a link."""
    firsts = [item.blocks[0] for item in listing.items if item.blocks]
    return all(isinstance(each, Paragraph) and re.fullmatch(r"\[[^\n]*\]\(#[^\n]*\)", each.source) for each in firsts)
