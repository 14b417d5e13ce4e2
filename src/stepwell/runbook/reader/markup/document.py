"""Markdown as sections of paragraphs, code and lists."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from textwrap import dedent
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token

from stepwell.engine.text import BadInput
from stepwell.runbook.program import Problem
from stepwell.runbook.reader.markup.sentences import Sentence, plain_text, sentences

MAX_NESTING = 30  # of lists and quotations
MAX_PARAGRAPH = 1_000_000


class Paragraph(NamedTuple):
    source: str
    sentences: list[Sentence]
    aside: bool = False  # a quotation or a note, which does not introduce what follows it


class Code(NamedTuple):
    text: str
    line: int  # of its first line of text
    info: str = ""
    flaw: str = ""  # why it may not be what its author meant


class Item:
    def __init__(self, indent: int, blocks: list["Block"]) -> None:
        self.indent = indent  # of its marker
        self.blocks = blocks


class Listing:
    def __init__(self, numbered: bool, items: list[Item]) -> None:
        self.numbered = numbered
        self.items = items


Block = Paragraph | Code | Listing


class Section:
    def __init__(self, title: str, line: int, level: int, anchors: Sequence[str] = ()) -> None:
        self.title = title
        self.line = line
        self.level = level
        self.anchors = anchors  # given by its author
        self.blocks: list[Block] = []


def paragraphs(blocks: list[Block]) -> Iterator[Paragraph]:
    for block in blocks:
        if isinstance(block, Paragraph):
            yield block
        elif isinstance(block, Listing):
            for item in block.items:
                yield from paragraphs(item.blocks)


def raw_html(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Other tags, such as <details>, would swallow a fence that follows with no blank line."""
    position = state.bMarks[start] + state.tShift[start]
    is_raw = state.src.startswith(("<!--", "<pre>", "<pre ", "<script>", "<script ", "<style"), position)
    return is_raw and html_block(state, start, end, silent)


class Document:
    def __init__(self, text: str, file: str) -> None:
        self.file = file
        self.sections = [Section("", 0, 0)]
        self.problems: list[Problem] = []
        self._markdown = MarkdownIt("commonmark", {"maxNesting": 2 * MAX_NESTING + 4}).disable("inline")
        self._markdown.block.ruler.at("html_block", raw_html, {"alt": ["paragraph", "reference", "blockquote"]})
        self._rows = text.split("\n")
        self._comment_ends = [row for row, line in enumerate(self._rows, 1) if "-->" in line]
        self._hidden_until = 0
        self._open: list[Listing] = []
        self._quoted = 0
        self._anchors: list[str] = []
        environment: dict[str, Any] = {}
        tokens = self._markdown.parse(text, environment)
        self._references = {name: link["href"] for name, link in environment.get("references", {}).items()}
        self._read(tokens, 0, "")

    @property
    def _blocks(self) -> list[Block]:
        return self._open[-1].items[-1].blocks if self._open else self.sections[-1].blocks

    def _read(self, tokens: list[Token], offset: int, flaw: str) -> None:
        for index, token in enumerate(tokens):
            line = offset + token.map[0] + 1 if token.map else 0
            if token.type.endswith(("list_open", "list_close", "item_open", "quote_open", "quote_close")):
                self._container(token.type, line)
            elif line <= self._hidden_until:
                continue
            elif token.type == "inline" and tokens[index - 1].type == "heading_open" and not (self._open or flaw):
                self._heading(token.content, line, int(tokens[index - 1].tag[1]))
            elif token.type == "inline":
                self._paragraph(token.content, line)
            elif token.type == "fence":
                self._fence(token, line, flaw)
            elif token.type == "code_block" and not flaw and re.search(r"(?m)^\s*(```|~~~)", token.content):
                self._read(self._markdown.parse(dedent(token.content)), line - 1, "the fence is indented too far")
            elif token.type == "code_block":
                self._blocks.append(Code(token.content, line))
            elif token.type == "html_block":
                self._html(token.content, line)

    def _container(self, kind: str, line: int) -> None:
        if kind.endswith("list_open"):
            self._blocks.append(listing := Listing(kind.startswith("ordered"), []))
            self._open.append(listing)
        elif kind.endswith("list_close"):
            self._open.pop()
        elif kind == "list_item_open":
            row = self._rows[line - 1][:200].expandtabs(4)
            self._open[-1].items.append(Item(len(row) - len(row.lstrip("> ")), []))
        else:
            self._quoted += 1 if kind == "blockquote_open" else -1
        if len(self._open) + self._quoted > MAX_NESTING:
            raise BadInput(f"lists and quotations may be nested at most {MAX_NESTING} deep", self.file, line)

    def _heading(self, source: str, line: int, level: int) -> None:
        anchors = [*self._anchors, *_anchors(source)]
        self._anchors = []
        title = plain_text(re.sub(r"\{#[^{}]*\}", "", source[:2000])).replace("`", "")
        self.sections.append(Section(title, line, level, anchors=anchors))

    def _paragraph(self, source: str, line: int) -> None:
        if len(source) > MAX_PARAGRAPH:
            raise BadInput(f"a paragraph may have at most {MAX_PARAGRAPH:,} characters", self.file, line)
        self._anchors = _anchors(source)
        if "<!--" in source:
            source = self._before_open_comment(source, line)
        found = sentences(source, line, self._references)
        if found:
            is_note = re.match(r"(?i)\W*(note|warning|important|caution|tip)\b", found[0].plain)
            self._blocks.append(Paragraph(source, found, bool(self._quoted or is_note)))
        for token in found[0].tokens if found else ():
            if token.kind == "skip":
                info, _, text = token.text.partition("\n")
                self._blocks.append(
                    Code(dedent(text.rstrip(" \t")), token.line + 1, info, "the fence is indented too far")
                )

    def _before_open_comment(self, source: str, line: int) -> str:
        """Markdown ends a comment with its paragraph or list item, but its author meant to hide all of it."""
        start = source.rfind("<!--")
        if start < 0 or "-->" in source[start:] or source.count("`", 0, start) % 2:
            return source
        later = bisect_left(self._comment_ends, line + source.count("\n") + 1)
        if later < len(self._comment_ends):
            self._hidden_until = self._comment_ends[later]
        else:
            self.problems.append(Problem(line + source.count("\n", 0, start), "this comment is never closed"))
        return source[:start]

    def _fence(self, token: Token, line: int, flaw: str) -> None:
        rows = token.content.count("\n") + (not token.content.endswith("\n"))
        if token.map and rows >= token.map[1] - token.map[0] - 1 and token.content.strip():
            flaw = "the fence is never closed"
            self.problems.append(Problem(line, "this fence is never closed"))
        self._blocks.append(Code(token.content, line + 1, token.info.strip(), flaw))

    def _html(self, source: str, line: int) -> None:
        if found := re.match(r"\s*<pre[^>]*>(?:<code[^>]*>)?(.*?)(?:</code>)?\s*</pre>", source, re.DOTALL):
            from html import unescape

            self._blocks.append(Code(unescape(found[1]), line + source.count("\n", 0, found.start(1))))
        elif source.lstrip().startswith("<!--"):
            _, closed, after = source.partition("-->")
            rows = source.count("\n", 0, len(source) - len(after)) if closed else 0
            self._paragraph(after.strip() if closed else source.strip(), line + rows)


def _anchors(source: str) -> list[str]:
    return (
        re.findall(r"(?:\{#|<a\s+(?:name|id)=[\"'])([^\"'{}\s]+)", source) if "{#" in source or "<a" in source else []
    )
