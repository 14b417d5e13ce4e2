"""Blocks and list items of which the reader is to do only one, grouped as panels."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from stepwell.runbook.reader.code import consoles
from stepwell.runbook.reader.code.command_detection import classify
from stepwell.runbook.reader.code.prompts import prompt
from stepwell.runbook.reader.cues import sentences as cues
from stepwell.runbook.reader.cues import titles
from stepwell.runbook.reader.cues.code import CONSOLE_TAGS
from stepwell.runbook.reader.markup import attributes
from stepwell.runbook.reader.markup.blocks import (
    Block,
    Code,
    Item,
    Listing,
    Panel,
    Panels,
    Paragraph,
    extent,
    leaves,
    parts,
)
from stepwell.runbook.reader.markup.sentences import Sentence

MAX_TITLE = 90
IsLogic = Callable[[Sentence], object]


class Offer(NamedTuple):
    """A block of commands, with the paragraph that leads to it."""

    start: int
    at: int
    code: Code
    command: str  # its first line
    lead: Paragraph | None


def grouped(blocks: list[Block], is_logic: IsLogic) -> list[Block]:
    found: list[Block] = []
    for block in blocks:
        for part in parts(block):
            part.blocks = grouped(part.blocks, is_logic)
        lead = next((each for each in reversed(found[-3:]) if isinstance(each, Paragraph) and not each.aside), None)
        found.append(_of_items(block, lead, is_logic) if isinstance(block, Listing) else block)
    return _of_blocks(found, is_logic)


def _of_items(listing: Listing, lead: Paragraph | None, is_logic: IsLogic) -> Block:
    firsts = [item.blocks[0] for item in listing.items if item.blocks]
    labels = [each.sentences[0] for each in firsts if isinstance(each, Paragraph)]
    said = listing.settings.get("list")
    if (
        len(labels) < max(len(listing.items), 2)
        or said not in (None, "choice")
        or (not said and any(map(is_logic, labels)))
    ):
        return listing
    with_code = [at for at, item in enumerate(listing.items) if _has_code(item)]
    reason = (
        "the author says so"
        if said
        else with_code
        and cues.ITEMS_ARE_ALTERNATIVES.weigh(
            lead=lead.sentences[-1].shape.lower() if lead else "",
            variants=len(with_code) > 1 and {*with_code} <= {*_variants(labels)},
            same_task=not listing.numbered and len(with_code) > 1 and _same_task([labels[at] for at in with_code]),
            later_items="\n".join(label.shape.lower() for label in labels[1:]) if len(labels) < 4 else "",
            has_procedure=listing.numbered and any(map(cues.CONTINUES.of, labels)),
        )
    )
    unsure = not reason and _are_recipes(listing, labels)
    if not (reason or unsure):
        return listing
    pairs = zip(listing.items, labels, strict=True)
    return Panels(
        "text",
        [Panel(_title(label.plain), *extent(item.blocks), item.blocks, label) for item, label in pairs],
        reason=reason or "its items are variations of one command",
        unsure=unsure,
    )


def _are_recipes(listing: Listing, labels: Sequence[Sentence]) -> bool:
    """Bullets that each hold a block, and either state a purpose or differ only at the end of its command."""
    commands = [next((_command(each) for each in item.blocks if isinstance(each, Code)), "") for item in listing.items]
    if listing.numbered or not all(commands) or any(map(cues.CONTINUES.of, labels)):
        return False
    is_alike = len({tuple(each[:40].split()[:3]) for each in commands}) == 1
    return is_alike or all(label.shape.startswith("To ") for label in labels)


def _same_task(labels: Sequence[Sentence]) -> bool:
    """ "Find it by name", "Find it by id"."""
    parts = [
        re.split(r" (?:by|using|via) ", re.sub(r"^\(`[^`]*`\) ", "", each.plain.lower()), maxsplit=1) for each in labels
    ]
    return all(len(each) == 2 for each in parts) and len({each[0] for each in parts}) == 1


def _has_code(item: Item) -> bool:
    return any(
        bool(_command(each))
        if isinstance(each, Code)
        else any(
            token.kind == "code" and " " in token.text and classify(token.text) == "command"
            for token in each.sentences[0].tokens
        )
        for each in leaves(item.blocks)
    )


def _variants(labels: Sequence[Sentence]) -> list[int]:
    kind, found = titles.variants([label.plain for label in labels], titles.LABELLED)
    return [at for at in found if kind != "methods" or len(labels[at].plain) < 60]


def _command(code: Code) -> str:
    """The first line of a block that is likely to be a step."""
    language = attributes.language(code.info)
    first = next((row.strip() for row in code.text.split("\n") if row.strip() and row.lstrip()[0] != "#"), "")
    if language in CONSOLE_TAGS or language not in consoles.GENERAL_TAGS:
        return first if language in CONSOLE_TAGS else ""
    found = prompt(first)
    return first[found.length :] if found else first if classify(first) in ("command", "maybe") else ""


def _of_blocks(blocks: list[Block], is_logic: IsLogic) -> list[Block]:
    offers = _offers(blocks)
    found: list[Block] = []
    done = index = 0
    while index < len(offers):
        run, reasons = [offers[index]], []
        while index + len(run) < len(offers) and (
            reason := _another_way(blocks, run[-1], offers[index + len(run)], is_logic)
        ):
            run.append(offers[index + len(run)])
            reasons.append(reason)
        index += len(run)
        if reasons:
            # A lead that says what all of them are for stays outside.
            is_own = reasons[0].startswith("the blocks") or (
                run[0].lead and cues.OPENS_CONDITION.of(run[0].lead.sentences[-1])
            )
            starts = [run[0].start if is_own else run[0].at, *(offer.start for offer in run[1:])]
            ends = [*starts[1:], _after_output(blocks, run[-1].at)]
            panels = [_panel(offer, blocks[start:end]) for offer, start, end in zip(run, starts, ends, strict=True)]
            found += [*blocks[done : starts[0]], Panels("text", panels, reason=reasons[0])]
            done = ends[-1]
    return found + blocks[done:]


def _offers(blocks: list[Block]) -> list[Offer]:
    offers = []
    for at, code in enumerate(blocks) if sum(isinstance(each, Code) for each in blocks) > 1 else ():
        if isinstance(code, Code) and (command := _command(code)):
            start = at - 1
            while start > 0 and _is_aside(blocks[start]) and isinstance(blocks[start - 1], Paragraph):
                start -= 1
            lead = blocks[start] if start >= 0 else None
            if not isinstance(lead, Paragraph):
                offers.append(Offer(at, at, code, command, None))
            elif not cues.LABELS_OUTPUT.of(lead.sentences[-1]):
                offers.append(Offer(start, at, code, command, lead))
    return offers


def _is_aside(block: Block) -> bool:
    return isinstance(block, Paragraph) and block.aside


def _after_output(blocks: list[Block], at: int) -> int:
    end = at + 1
    lead, code = [*blocks[end : end + 2], None, None][:2]
    if isinstance(lead, Paragraph) and isinstance(code, Code) and cues.LABELS_OUTPUT.of(lead.sentences[-1]):
        return end + 2
    return end + (isinstance(lead, Code) and not _command(lead))


def _another_way(blocks: list[Block], first: Offer, second: Offer, is_logic: IsLogic) -> str:
    settings = {
        **(second.lead.settings if second.lead else {}),
        **attributes.fence(second.code.info, 0, second.code.settings).attributes,
    }
    if "alternative" in settings:
        return "the author says so" if settings["alternative"] else ""
    between = blocks[_after_output(blocks, first.at) : second.start]
    if not second.lead or len(between) > 2 or not all(isinstance(each, Paragraph) for each in between):
        return ""
    leads = [offer.lead.sentences[-1] for offer in (first, second) if offer.lead]
    if any(map(is_logic, [*leads, *second.lead.sentences])):
        return ""
    purposes = {
        re.findall(
            r"^(?:<code\d+>\) )?(to (?!view|list|see|check|get|show|find|display|verify)\w+|for(?= .{0,80}:$))|$",
            each.shape.lower().lstrip("("),
        )[0]
        for each in leads
    }
    evidence = {
        "variants": len(_variants(leads)) == 2,
        "name_variants": titles.variants([each.plain for each in leads])[0] not in ("", "methods"),
        "undoing": _undoes(first.command, second.command),
        "same_purpose": len(leads) == 2 and len(purposes) == 1 and "" not in purposes,
        "similar_commands": first.command.split()[:2] == second.command.split()[:2],
    }
    sentences = second.lead.sentences
    return cues.OFFERS_ALTERNATIVE.of(sentences[-1], **evidence) or cues.OFFERS_ALTERNATIVE.of(sentences[0])


def _undoes(first: str, second: str) -> bool:
    """Whether they differ only in a verb and its opposite. A stop and a start are a restart."""
    ours, theirs = (re.findall(r"[a-z]+|[^a-z\s]+", each[:300]) for each in (first, second))
    differing = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
    if (
        len(ours) != len(theirs)
        or len(differing) != 1
        or differing[0][0] in ("stop", "delete", "remove", "uninstall", "export")
    ):
        return False
    return bool(titles.undoing(list(differing[0])))


def _panel(offer: Offer, blocks: list[Block]) -> Panel:
    label = next((each.sentences[-1] for each in blocks[:1] if isinstance(each, Paragraph)), None)
    words = re.sub(r"(?i)^\W*(?:or|alternatively)\b[,: ]*", "", label.plain) if label else ""
    says_little = not re.sub(r"(?i)\b(?:you|can|run|use|the|following|this|command|with|try|also)\b|\W", "", words)
    return Panel(offer.command[:MAX_TITLE] if says_little else _title(words), *extent(blocks), blocks, label)


def _title(words: str) -> str:
    words = re.sub(r"^\(`[^`]*`\) ", "", words).replace("`", "").strip(" :,")
    return words if len(words) <= MAX_TITLE else f"{words[:MAX_TITLE].rpartition(' ')[0]}..."
