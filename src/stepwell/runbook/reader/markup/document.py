"""Markdown as sections of blocks, and as a page of text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from textwrap import dedent
from typing import Any

from markdown_it.token import Token

from stepwell.engine.text import BadInput
from stepwell.runbook.program import Problem
from stepwell.runbook.reader.markup import attributes, commonmark, dialects, site_tags
from stepwell.runbook.reader.markup.blocks import Block, Code, Item, Listing, Panel, Panels, Paragraph, Section
from stepwell.runbook.reader.markup.dialects import MAX_NESTING, Container
from stepwell.runbook.reader.markup.page import QUOTE, Page, Wrapper
from stepwell.runbook.reader.markup.sentences import plain_text, sentences

MAX_PARAGRAPH = 1_000_000
TOO_FAR = "the fence is indented too far"
FENCE_IN_PARAGRAPH = r"(?ms)^[ \t]*(`{3,9})([^`\n]*)\n(.{1,20000}?)^[ \t]*\1[ \t]*$"
# Two commands in one block, with an "or" between them.
ONE = r"\s*+(?:#.*+\n)*+(?:.*\\\n)*+.++\n"
EITHER = rf"(?P<first>{ONE}\n*+)[ \t]*(?:#+ *)?(?P<word>(?<=# )(?i:or\b.{{0,80}})|OR|or):?[ \t]*\n(?P<rest>{ONE}\s*)"


class Document:
    def __init__(self, text: str, file: str, title: str = "") -> None:
        self.file = file
        self.title = title  # from the front matter, which a heading may refer to
        self.sections = [Section("", 0, 0)]
        self.page = Page()
        self.problems: list[Problem] = []
        self._text = text
        self._markdown = dialects.parser()
        self._environment: dict[str, Any] = {}
        self._rows = text.split("\n")
        self._hidden_until, self._closer = 0, ""  # of the comment that is open
        self._never_closed: set[str] = set()
        self._lists: list[tuple[Listing, int]] = []  # each with its first number
        self._targets: list[list[Block]] = []  # of the items and panels that are open
        self._wrappers: list[Wrapper] = []
        self._asides: list[str] = []  # the titles of the quotations and admonitions that are open
        self._depth = 0
        self._anchors: list[str] = []
        self._settings: dict[str, Any] = {}  # from a comment, for the next block
        self._read(self._parse(text), text, 0, "")
        ends = [section.line - 1 for section in self.sections[1:]]
        for section, end in zip(self.sections, [*ends, len(self._rows)], strict=True):
            section.end_line = end

    def _parse(self, text: str) -> list[Token]:
        known = len(self._environment.get("references", ()))
        tokens = self._markdown.parse(text, self._environment)
        if len(references := self._environment.get("references", {})) > known:
            self.page.references = {name: link["href"] for name, link in references.items()}
        return tokens

    @property
    def _blocks(self) -> list[Block]:
        return self._targets[-1] if self._targets else self.sections[-1].blocks

    def _take_settings(self) -> dict[str, Any]:
        settings, self._settings = self._settings, {}
        return settings

    def _read(self, tokens: list[Token], text: str, offset: int, flaw: str) -> None:
        rows, in_table = text.split("\n"), False
        for index, token in enumerate(tokens):
            line, end_line = (offset + token.map[0] + 1, offset + token.map[1]) if token.map else (0, 0)
            if token.type.startswith("table_"):
                in_table = token.nesting > 0
                if in_table and line > self._hidden_until:
                    self._table(rows[line - offset - 1 : end_line - offset], line)
            elif token.type.startswith(("bullet_", "ordered_", "list_item", "blockquote", "admonition_")):
                self._structure(token, line)
            elif in_table or token.nesting or end_line < self._hidden_until:
                continue
            elif line <= self._hidden_until:
                before, _, after = token.content.partition(self._closer)
                if token.type == "inline":
                    self._paragraph(after, line + before.count("\n"))
            elif token.type == "inline":
                self._inline(token.content, tokens[index - 1], line, flaw)
            else:
                self._leaf(token, line, end_line, flaw)

    def _inline(self, source: str, opening: Token, line: int, flaw: str) -> None:
        if opening.type == "heading_open" and not (self._targets or flaw):
            self._heading(source, line, int(opening.tag[1]))
        elif opening.type == "paragraph_open":
            self._paragraph(source, line)
        else:
            self._title(source, line)

    def _leaf(self, token: Token, line: int, end_line: int, flaw: str) -> None:
        if token.type in ("fence", "colon_fence", "container") and (found := dialects.container(token)):
            self._container(found, line, end_line, flaw)
        elif token.type == "fence":
            self._fence(token, line, flaw)
        elif token.type == "code_block" and not flaw and re.search(r"(?m)^\s*(?:```|~~~|!!! |=== \")", token.content):
            text = dedent(token.content)
            self._read(self._parse(text), text, line - 1, TOO_FAR)
        elif token.type == "code_block":
            self._code(token.content, line)
        elif token.type == "html_block":
            self._html(token.content, line)

    def _structure(self, token: Token, line: int) -> None:
        kind = token.type
        if kind.endswith("list_open"):
            self._blocks.append(listing := Listing(kind.startswith("ordered"), [], self._take_settings()))
            self._lists.append((listing, int(token.attrs.get("start", 1))))
        elif kind.endswith("list_close"):
            self._lists.pop()
        elif kind == "list_item_open":
            listing, start = self._lists[-1]
            row = self._rows[line - 1][:200].expandtabs(4)
            self._enter(line, f"{start + len(listing.items)}. " if listing.numbered else "- ")
            listing.items.append(Item(len(row) - len(row.lstrip("> ")), []))
            self._targets.append(listing.items[-1].blocks)
        elif kind in ("blockquote_open", "admonition_open"):
            self._enter(line, QUOTE)
            self._asides.append(f"{token.meta.get('tag', '')} {token.content}".strip())
        elif "title" not in kind:
            self._leave()
            (self._targets if kind == "list_item_close" else self._asides).pop()

    def _enter(self, line: int, marker: str) -> None:
        self._wrappers.append(Wrapper(marker, line, len(self.page.passages)))
        self._check_depth(line)

    def _leave(self) -> None:
        self._wrappers.pop()

    def _check_depth(self, line: int) -> None:
        if max(len(self._wrappers), self._depth) > MAX_NESTING:
            message = f"lists, quotations and containers may be nested at most {MAX_NESTING} deep"
            raise BadInput(message, self.file, line)

    def _container(self, container: Container, line: int, end_line: int, flaw: str) -> None:
        kind, title, content, offset = container
        if kind == "code":
            self._code(content, line + offset, title, flaw)
            return
        self._depth += 1
        self._check_depth(line)
        tokens = self._parse(content)
        has_sections = not self._targets and any(each.type == "heading_open" and not each.level for each in tokens)
        if kind == "code tabs":
            self._code_tabs(tokens, content, line + offset - 1)
        elif kind in ("group", "picture") or (has_sections and kind != "tab"):
            (self._paragraph if kind == "picture" else self._title)(
                f"![]({title})" if kind == "picture" else title, line
            )
            self._read(tokens, content, line + offset - 1, flaw)
        else:
            with self._aside(title, line) if kind == "admonition" else self._panel(container, line, end_line):
                self._read(tokens, content, line + offset - 1, flaw)
        self._depth -= 1

    def _code_tabs(self, tokens: list[Token], content: str, offset: int) -> None:
        for token in tokens:
            if token.type == "fence" and token.map:
                title = re.sub(r".*\[(.*)\].*", r"\1", token.info).strip()
                with self._panel(Container("tab", title, "", 0), offset + token.map[0] + 1, offset + token.map[1]):
                    self._fence(token, offset + token.map[0] + 1, "")
            elif token.type == "inline" and token.map:
                self._paragraph(token.content, offset + token.map[0] + 1)

    @contextmanager
    def _aside(self, title: str, line: int) -> Iterator[None]:
        self._enter(line, QUOTE)
        self._asides.append(title)
        self._title(title, line)
        yield
        self._asides.pop()
        self._leave()

    @contextmanager
    def _panel(self, container: Container, line: int, end_line: int) -> Iterator[None]:
        group = Panels("tabs" if container.kind == "tab" else "details", [], self._take_settings())
        title = plain_text(site_tags.without_tags(container.title, self.title)).replace("`", "") or "Details"
        last = self._blocks[-1] if self._blocks else None
        # Two sets of the same tabs may follow each other with nothing between them.
        if isinstance(last, Panels) and last.kind == group.kind and last.panels[0].title != title:
            group = last
        else:
            self._blocks.append(group)
        group.panels.append(Panel(title, line, end_line, []))
        self._enter(line, QUOTE)
        self.page.add(line, line, f"**{commonmark.plain(title, {})}**", self._wrappers)
        self._targets.append(group.panels[-1].blocks)
        yield
        self._targets.pop()
        self._leave()

    def _title(self, title: str, line: int) -> None:
        if title.strip():
            self._paragraph(f"**{title.replace('**', '').strip()}**", line)

    def _heading(self, source: str, line: int, level: int) -> None:
        anchors = [*self._anchors, *_anchors(source)]
        self._anchors, self._settings = [], {}
        self.sections.append(section := Section("", line, level, anchors))
        source = site_tags.without_tags(self._uncommented(source[:2000], line), self.title)
        section.title = plain_text(re.sub(r"\{#[^{}]*\}", "", source)).replace("`", "")

    def _paragraph(self, source: str, line: int) -> None:
        if len(source) > MAX_PARAGRAPH:
            raise BadInput(f"a paragraph may have at most {MAX_PARAGRAPH:,} characters", self.file, line)
        self._anchors = _anchors(source)
        source, position = self._uncommented(source, line), 0
        for fence in re.finditer(FENCE_IN_PARAGRAPH, source) if "```" in source else ():
            self._prose(source[position : fence.start()], line)
            line += source.count("\n", position, fence.start())
            self._code(dedent(fence[3]), line + 1, fence[2].strip(), TOO_FAR)
            line, position = line + fence[0].count("\n"), fence.end()
        self._prose(source[position:], line)

    def _prose(self, source: str, line: int) -> None:
        line += source.count("\n", 0, len(source) - len(source.lstrip()))
        source = source.strip()
        bare = site_tags.without_tags(source, self.title)
        found = sentences(bare, line, self.page.references)
        if text := self._plain(source):
            self.page.add(line, line + source.count("\n"), text, self._wrappers, found)
        if found:
            is_note = re.match(r"(?i)\W*(note|warning|important|caution|tip)\b", found[0].plain)
            self._blocks.append(Paragraph(bare, found, bool(self._asides or is_note), self._take_settings()))

    def _plain(self, source: str) -> str:
        return commonmark.plain(site_tags.without_tags(source, self.title, for_reading=True), self.page.references)

    def _table(self, rows: list[str], line: int) -> None:
        indent = len(re.findall(r"[>\s]*", rows[1])[0])
        cells = [commonmark.cells(row[indent:] if at == 0 else row.lstrip("> \t")) for at, row in enumerate(rows)]
        cells = [[site_tags.without_comments(cell)[0] for cell in row] for row in cells]
        text = commonmark.table([list(map(self._plain, row)) for row in [cells[0], *cells[2:]]])
        self.page.add(line, line + len(rows) - 1, text, self._wrappers)
        self._blocks.append(table := Panels("table", [], self._take_settings()))
        for at, row in enumerate(cells[2:], line + 2):
            marked = (cell for cell in row if "`" in cell or "[" in cell or "<code>" in cell)
            found = [(cell, sentences(cell, at, self.page.references)) for cell in marked]
            blocks: list[Block] = [Paragraph(*each, True, table.settings, True) for each in found if each[1]]
            if blocks:
                table.panels.append(Panel(plain_text(row[0]).replace("`", ""), at, at, blocks))

    def _uncommented(self, source: str, line: int) -> str:
        """Markdown ends a comment with its paragraph or list item, but its author meant to hide all of it."""
        text, comments, closer = site_tags.without_comments(source)
        for comment in comments:
            settings, problems = attributes.from_comment(comment, line)
            self.problems += problems
            for key, value in settings.items():
                (self.sections[-1].settings if key in attributes.OF_SECTIONS else self._settings)[key] = value
        if not closer:
            return text
        later = range(line + source.count("\n"), 0 if closer in self._never_closed else len(self._rows))
        if end := next((at + 1 for at in later if closer in self._rows[at]), 0):
            self._hidden_until, self._closer = end, closer
            return text
        self._never_closed.add(closer)
        self.problems.append(Problem(line + text.count("\n"), "this comment is never closed"))
        return text

    def _fence(self, token: Token, line: int, flaw: str) -> None:
        rows = token.content.count("\n") + (not token.content.endswith("\n"))
        if token.map and rows >= token.map[1] - token.map[0] - 1 and token.content.strip():
            flaw = "the fence is never closed"
            self.problems.append(Problem(line, "this fence is never closed"))
        self._code(token.content, line + 1, token.info.strip(), flaw)

    def _code(self, text: str, line: int, info: str = "", flaw: str = "") -> None:
        text = _unpadded(text)
        if (
            not (flaw or self._settings or "{" in info)
            and (parts := re.fullmatch(EITHER, text))
            and attributes.language(info) in ("", "sh", "bash", "shell", "console")
        ):
            self._code(parts["first"], line, info)
            line += parts["first"].count("\n")
            self._prose(parts["word"], line)
            self._code(text[parts.start("rest") :], line + 1, info)
            return
        self._blocks.append(code := Code(text, line, info, flaw, self._take_settings(), "".join(self._asides[-1:])))
        if text.strip():
            self.page.add(line, code.end_line, commonmark.fenced(text, attributes.language(info)), self._wrappers)

    def _html(self, source: str, line: int) -> None:
        if found := re.match(r"\s*<pre[^>]*>(?:<code([^>]*)>)?(.*?)(?:</code>)?\s*</pre>", source, re.DOTALL):
            from html import unescape

            language = "".join(re.findall(r"language-([\w-]+)", found[1] or "")[:1])
            self._code(unescape(found[2]), line + source.count("\n", 0, found.start(2)), language)
            self._paragraph(source[found.end() :], line + found[0].count("\n"))
        elif not source.lstrip().startswith(("<script", "<style")):
            self._paragraph(source, line)


def _unpadded(code: str) -> str:
    """Blanks after a here-document's end marker are never meant, and show that the block's others are not either."""
    markers = set(re.findall(r"<<-? *[\\'\"]?([\w.-]+)", code)) if "<<" in code else None
    rows = code.split("\n") if markers else []
    if markers and any(row.endswith((" ", "\t")) and row.strip("> \t") in markers for row in rows):
        return "\n".join(row.rstrip(" \t") for row in rows)
    return code


def _anchors(source: str) -> list[str]:
    if "#" not in source and "<a" not in source and ")=" not in source:
        return []
    return re.findall(r"(?m)(?:\{#|<a\s+(?:name|id)=[\"']|^\((?=\S+\)=$))([^\"'{}()\s]+)", source)
