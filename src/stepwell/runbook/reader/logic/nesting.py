"""What an author meant to nest, and Markdown did not. Left where it is, it would escape the condition above it."""

from collections.abc import Iterator

from stepwell.runbook.reader.logic import directives
from stepwell.runbook.reader.markup.blocks import Block, Code, Item, Listing, Panels, Paragraph, Settings, parts

MAX_DEPTH = 100  # more than the builder accepts


def mended(blocks: list[Block], depth: int = 0) -> list[Block]:
    if depth > MAX_DEPTH:
        return blocks
    found: list[Block] = []
    for block in blocks:
        if isinstance(block, Paragraph):
            found += _with_lines_nested(block)
        elif isinstance(block, Code):
            _home_of_code(found).append(block)
        elif isinstance(block, Panels):
            found.append(block)
        else:
            for item in block.items:
                _append(_home_of_item(found, item, block.numbered), item, block.numbered, block.settings)
    for part in (part for block in found for part in parts(block)):
        part.blocks = mended(part.blocks, depth + 1)
    return found


def _with_lines_nested(paragraph: Paragraph) -> Iterator[Block]:
    """The lines under "If `x`:" are in its paragraph, however they are indented. They end at an Otherwise."""
    sentences, start = paragraph.sentences, 0
    for at, sentence in enumerate(sentences[:-1]):
        if at < start or not directives.awaits_steps(sentence):
            continue
        later = range(at + 1, len(sentences))
        end = next((each for each in later if sentences[each].shape.lower().startswith("otherwise")), len(sentences))
        yield paragraph._replace(sentences=sentences[start : at + 1])
        if end > at + 1:
            yield Listing(False, [Item(0, [paragraph._replace(sentences=sentences[at + 1 : end])])])
        start = end
    if start < len(sentences):
        yield paragraph._replace(sentences=sentences[start:])


def _announces(block: Block) -> bool:
    return isinstance(block, Paragraph) and block.sentences[-1].shape.endswith(":")


def _home_of_code(blocks: list[Block]) -> list[Block]:
    """A fence that was not indented under its list item still belongs to it, unless the item wants no more."""
    while blocks and isinstance(listing := blocks[-1], Listing) and (last := listing.items[-1].blocks):
        if not _announces(_last_of(last)) and (not listing.numbered or _is_finished(last)):
            break
        blocks = last
    return blocks


def _last_of(blocks: list[Block]) -> Block:
    last = blocks[-1]
    return _last_of(last.items[-1].blocks) if isinstance(last, Listing) and last.items[-1].blocks else last


def _is_finished(item: list[Block]) -> bool:
    """Whether it has its code already, or ends in a sentence that says exactly what to do."""
    last = _last_of(item)
    has_code = any(isinstance(each, Code) for each in item)
    return has_code or (isinstance(last, Paragraph) and directives.is_complete(last.sentences[-1]))


def _home_of_item(blocks: list[Block], item: Item, numbered: bool) -> list[Block]:
    """An item that announces a list has it, also if the list is indented too little."""
    if blocks and isinstance(listing := blocks[-1], Listing) and (above := listing.items[-1]).blocks:
        is_set_off = item.indent > above.indent + 1 or (numbered != listing.numbered and item.indent >= above.indent)
        if is_set_off and any(map(_announces, above.blocks[:1])):
            return above.blocks
    return blocks


def _append(blocks: list[Block], item: Item, numbered: bool, settings: Settings) -> None:
    if (
        blocks
        and isinstance(last := blocks[-1], Listing)
        and last.numbered == numbered
        and (not settings or settings is last.settings)
    ):
        last.items.append(item)
    else:
        blocks.append(Listing(numbered, [item], settings))
