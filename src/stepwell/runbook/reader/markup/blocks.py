"""The blocks that a page is made of, whatever dialect it was written in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from stepwell.runbook.reader.markup.sentences import Sentence

Settings = Mapping[str, Any]  # what the author says outright, in attributes or in a comment
NO_SETTINGS: Settings = MappingProxyType({})


class Paragraph(NamedTuple):
    source: str
    sentences: list[Sentence]
    aside: bool = False  # a quotation or a note, which does not introduce what follows it
    settings: Settings = NO_SETTINGS
    is_cell: bool = False  # of a table


class Code(NamedTuple):
    text: str
    line: int  # of its first line of text
    info: str = ""
    flaw: str = ""  # why it may not be what its author meant
    settings: Settings = NO_SETTINGS  # from a comment
    within: str = ""  # the title of the admonition that holds it

    @property
    def end_line(self) -> int:
        return self.line + self.text.rstrip("\n").count("\n")


@dataclass
class Item:
    indent: int  # of its marker
    blocks: list["Block"]


@dataclass
class Listing:
    numbered: bool
    items: list[Item]
    settings: Settings = field(default_factory=dict)


@dataclass
class Panel:
    title: str
    line: int
    end_line: int
    blocks: list["Block"]
    label: Sentence | None = None  # that its title is taken from


@dataclass
class Panels:
    """Parts that a site shows side by side or one at a time, or that the text offers as alternatives."""

    kind: Literal["tabs", "details", "table", "text"]
    panels: list[Panel]
    settings: Settings = field(default_factory=dict)
    reason: str = ""  # why the text makes them alternatives
    unsure: bool = False  # they may be a sequence after all


Block = Paragraph | Code | Listing | Panels


@dataclass
class Section:
    title: str
    line: int
    level: int
    anchors: Sequence[str] = ()  # given by its author
    blocks: list[Block] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    end_line: int = 0  # before the next heading


def parts(block: Block) -> Sequence[Item | Panel]:
    return block.items if isinstance(block, Listing) else block.panels if isinstance(block, Panels) else ()


def leaves(blocks: Sequence[Block]) -> Iterator[Paragraph | Code]:
    for block in blocks:
        if isinstance(block, Paragraph | Code):
            yield block
        for part in parts(block):
            yield from leaves(part.blocks)


def sentences_of(blocks: Sequence[Block]) -> Iterator[Sentence]:
    return (each for block in leaves(blocks) if isinstance(block, Paragraph) for each in block.sentences)


def extent(blocks: Sequence[Block]) -> tuple[int, int]:
    """Their first and last lines."""
    spans = [
        (each.line, each.end_line) if isinstance(each, Code) else (each.sentences[0].line, each.sentences[-1].end_line)
        for each in leaves(blocks)
    ]
    return (spans[0][0], spans[-1][1]) if spans else (0, 0)
