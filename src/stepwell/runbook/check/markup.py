"""A page's links and anchors, and the comments in which its author tells `check` to pass over something."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from html import unescape
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference, unescapeAll
from markdown_it.token import Token

from stepwell.engine.text import BadInput
from stepwell.runbook.check import anchors
from stepwell.runbook.reader.markup import dialects, front_matter, site_tags
from stepwell.runbook.reader.markup.sentences import CODE

LINK = (
    rf"{CODE}|\\."
    r"""|\{\{[<%]\s*(?:rel)?ref\s+["']?(?P<page>[^\s"'{}=]{1,500}?)["']?\s*[>%]\}\}(?P<part>#[\w-]+)?"""
    r"|\]\(\s*(?:<(?P<spaced>[^<>\n]*)>|(?P<plain>(?:[^\s()]|\([^\s()]*\))++))(?:\s+[\"'][^\n]{0,500}?)?\s*\)"
    r"""|<(?:a|img)\s[^<>]{0,500}?\b(?:href|src)=["'](?P<html>[^"'<>]*)"""
)
EXPLICIT = (
    r"""<\w+\s[^<>]{0,500}?\b(?:id|name)=["']?([^\s"'<>]+)|\{:?[^{}\n]{0,80}?#([^\s{}]+)[^{}\n]{0,80}\}|^\((\S+)\)=$"""
)
INCLUDES = r"--8<--|\{[%!]-?\s*include|\{\{[<%]\s*(?:include|readfile)|<%=\s*(?:partial|render)|^:::\s+\w+\.\w"
IGNORE = (
    r"(?:<!--|\{/\*|#)\s*stepwell-check:\s*ignore(?P<all>-file)?\b(?P<rules>(?:[\w\s,]|-(?!->))*+)(?:-->|\*/\}|\(|$)"
)


class Link(NamedTuple):
    line: int
    target: str
    by_name: bool = False  # Hugo's `ref`, which finds a page anywhere in the site


class Ignore(NamedTuple):
    line: int
    lines: range  # that it covers
    rules: tuple[str, ...]  # with none, all


class Markup:
    def __init__(self, text: str) -> None:
        self._text = text
        self._parser = dialects.parser()
        self._environment: dict[str, Any] = {}
        self._title = ""
        with suppress(BadInput):  # it is reported for that page itself
            front, text = front_matter.split(text, "")
            self._title = front.title
        self._body = text

    def links(self) -> Iterator[Link]:
        used: set[str] = set()
        for line, _, _, source in self._prose:
            used.update(map(normalizeReference, re.findall(r"\[([^][]+)\]", source)))
            position = 0
            for found in re.finditer(LINK, source, re.DOTALL):
                line, position = line + source.count("\n", position, found.start()), found.start()
                if target := found["page"] or found["spaced"] or found["plain"] or found["html"]:
                    yield Link(line, unescapeAll(target) + (found["part"] or ""), bool(found["page"]))
        for name, each in self._environment.get("references", {}).items():
            if name in used and not name.startswith("^"):  # that is a footnote
                yield Link(each["map"][0] + 1 + each.get("offset", 0), each["href"])

    @cached_property
    def anchors(self) -> dict[str, None] | None:
        """In lower case. None if the site adds text to the page, which may have more."""
        if re.search(INCLUDES, self._body, re.MULTILINE):
            return None
        inline = MarkdownIt("commonmark").enable("strikethrough")
        headings = (source for _, _, opening, source in self._prose if opening == "heading_open")
        titles = [_shown(inline.parseInline(_untagged(each), self._environment)[0]) for each in headings]
        written = (each for *_, source in self._prose for each in re.findall(EXPLICIT, source, re.MULTILINE))
        explicit = dict.fromkeys(unescape("".join(each)).lower() for each in written)
        return explicit | anchors.of_headings(titles) | anchors.of_headings([self._title]) | {"top": None}

    def ignores(self) -> Iterator[Ignore]:
        """One that stands alone covers the next block, or within a block, the next line."""
        rows = self._text.split("\n") if "stepwell-check" in self._text else []
        for line, found in ((line, re.search(IGNORE, row)) for line, row in enumerate(rows, 1)):
            if found is None:
                continue
            lines = range(len(rows) + 1) if found["all"] else range(line, line + 1)
            if not found["all"] and not found.string[: found.start()].strip(" \t>"):
                lines = range(line, self._end_of_next(line, is_code=found[0][0] == "#") + 1)
            yield Ignore(line, lines, tuple(found["rules"].replace(",", " ").split()))

    def _end_of_next(self, line: int, is_code: bool) -> int:
        at = bisect_right(self._blocks, line, key=lambda block: block[0])
        return line + 1 if is_code or at == len(self._blocks) else self._blocks[at][1]

    @cached_property
    def _prose(self) -> list[tuple[int, int, str, str]]:
        """The blocks that are not code, less their comments."""
        found, closer = [], ""
        for line, end, opening, source in self._blocks:
            if closer:  # of a comment that began in an earlier block
                hidden, closes, source = source.partition(closer)
                line, closer = line + hidden.count("\n"), "" if closes else closer
            if source and not closer:
                source, _, closer = site_tags.without_comments(source)
                found.append((line, end, opening, source))
        return found

    @cached_property
    def _blocks(self) -> list[tuple[int, int, str, str]]:
        """Each one's first and last line, the kind of token that opens it, and its text unless it is code."""
        return list(self._leaves(self._body, 0, 0))

    def _leaves(self, text: str, offset: int, depth: int) -> Iterator[tuple[int, int, str, str]]:
        tokens, lines = self._parser.parse(text, self._environment), (0, 0)
        for each in self._environment.get("references", {}).values():
            each.setdefault("offset", offset)
        for before, token in zip([None, *tokens], tokens, strict=False):
            lines = (offset + token.map[0] + 1, offset + token.map[1]) if token.map else lines
            inner = dialects.container(token) if token.type in ("fence", "colon_fence", "container") else None
            if inner and inner.kind != "code" and depth < dialects.MAX_NESTING:
                yield lines[0], lines[0], "heading_open" * (inner.kind == "tab"), inner.title
                yield from self._leaves(inner.content, lines[0] + inner.line - 1, depth + 1)
            elif token.type == "inline" and before is not None:
                yield *lines, before.type, token.content
            elif token.type == "html_block" and token.content.lstrip().startswith("<!--"):
                yield *lines, "", token.content
            elif inner or token.type in ("fence", "code_block", "html_block"):
                yield *lines, "", ""


def _untagged(heading: str) -> str:
    return re.sub(r"\s*\{:?\s*[#.][^{}]*\}$|\{\{[<%].*?[>%]\}\}", "", heading)


def _shown(inline: Token) -> str:
    """What a renderer makes an anchor of."""
    return "".join(each.content for each in inline.children or () if each.type in ("text", "code_inline"))
