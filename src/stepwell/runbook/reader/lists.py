"""Whether a numbered list tells the reader to do things by hand, or only describes."""

import re
from collections.abc import Collection

from stepwell.runbook.reader.cues import sentences as cues
from stepwell.runbook.reader.cues.grammar import starts_with_order
from stepwell.runbook.reader.markup.blocks import Item, Listing, Paragraph
from stepwell.runbook.reader.markup.sentences import Sentence


def heading_key(text: str) -> str:
    return " ".join(re.findall(r"[a-z]+", text.lower())[:6])


def describes(listing: Listing, lead: Sentence | None, title: str, headings: Collection[str]) -> bool:
    if said := listing.settings.get("list"):
        return bool(said == "prose")
    firsts = [sentences[0] for item in listing.items if (sentences := _own(item))]
    orders, count = sum(map(_has_order, listing.items)), len(listing.items)
    return bool(
        cues.LIST_DESCRIBES.weigh(
            lead=lead.shape.lower() if lead else "",
            title=title.lower(),
            few_orders=sum(map(only_states, listing.items)) * 3 >= count * 2 or (not orders and count > 2),
            some_statements=orders * 2 < count,
            repeats_headings=count > 1 and sum(heading_key(each.plain) in headings for each in firsts) * 3 >= count * 2,
            only_links=all(
                re.fullmatch(r"<link\d+>", each.shape) and each.token(each.shape).target[:1] == "#" for each in firsts
            ),
        )
    )


def only_states(item: Item) -> bool:
    sentences = _own(item)
    return not sentences or bool(cues.STATES.of(sentences[0], order=_has_order(item)))


def _has_order(item: Item) -> bool:
    return any(starts_with_order(each.shape.replace("**", "").lower()) for each in _own(item)[:4])


def _own(item: Item) -> list[Sentence]:
    return [each for block in item.blocks if isinstance(block, Paragraph) for each in block.sentences]
