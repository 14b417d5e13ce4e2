"""Markdown and code as rows of styled text. No HTML is ever made of them, so none can be smuggled in."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from pygments import token as kinds
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from stepwell.engine.text import visible
from stepwell.runbook.reader.markup import dialects

Span = list[str]  # text, styles, and for a link its address
Row = dict[str, Any]

LONGEST_COLOURED = 50_000
LEXERS = {"sh": "bash", "shell": "bash", "moo": "moocode"}
BOXES = {"[ ] ": "☐", "[x] ": "☑", "[X] ": "☑"}
CALLOUT = re.compile(r"\[!(\w+)\][+-]?")
CAUTIONS = ("warning", "caution", "danger", "important")
COLOURS = (
    (kinds.Comment, "comment"),
    (kinds.String, "string"),
    (kinds.Name.Variable, "variable"),
    (kinds.Name.Tag, "keyword"),
    (kinds.Keyword, "keyword"),
    (kinds.Generic.Output, "comment"),
    (kinds.Generic.Prompt, "comment"),
)
NEURO = re.compile(
    r"(?P<comment>^[ \t]*%%.*)|(?P<keyword>\\[\w./-]+)|(?P<variable>\$\{[^{}\n]*\})|[^\\$\n]+|.|\n", re.M
)


def markdown_rows(text: str, starts: Collection[int]) -> Iterator[Row]:
    """In the reader's dialects. A paragraph is cut at each line in `starts`, so that every step can be pointed at."""
    if not text.strip():
        return iter(())
    markdown = dialects.parser().enable(["inline", "strikethrough"]).disable("html_inline")
    return _rows(markdown, text, starts, 0, 0)


def _rows(markdown: MarkdownIt, text: str, starts: Collection[int], offset: int, nesting: int) -> Iterator[Row]:
    tokens = markdown.parse(text)
    for token in tokens:
        token.map = token.map and [token.map[0] + offset, token.map[1] + offset]
    depth = quoted = 0
    marker = ""
    for index, token in enumerate(tokens):
        if token.type == "list_item_open":
            depth, marker = depth + 1, f"{token.info}." if token.info else "•"
        elif token.type == "list_item_close":
            depth, marker = depth - 1, ""
        elif token.tag == "blockquote" or token.type in ("admonition_open", "admonition_close"):
            quoted += token.nesting
        elif token.type in ("fence", "colon_fence", "container") and (found := dialects.container(token)):
            for row in _container(markdown, found, token, starts, nesting):
                yield row | {"depth": depth + row.get("depth", 0), "quoted": quoted > 0 or row.get("quoted", False)}
            continue
        elif token.type == "paragraph_open" and tokens[index - 1].type == "blockquote_open":
            _title_callout(tokens[index + 1])
        for row in _block(tokens, index, starts):
            if marker and row["kind"] == "text" and row["spans"] and (box := BOXES.get(row["spans"][0][0][:4])):
                marker, row["spans"][0][0] = box, row["spans"][0][0][4:]
            yield row | {"depth": depth, "marker": marker, "quoted": quoted > 0}
            marker = ""


def _title_callout(inline: Token) -> None:
    """GitHub's `[!WARNING]`, at the start of a quotation, becomes its title."""
    if inline.children and (found := CALLOUT.match(inline.children[0].content)) and inline.children[0].type == "text":
        inline.children[0].content = inline.children[0].content[found.end() :]
        title = Token("text", "", 0, content=found[1].capitalize())
        style = "caution" if found[1].lower() in CAUTIONS else "note"
        inline.children[:0] = Token("callout_open", style, 1), title, Token("callout_close", style, -1)


def _container(
    markdown: MarkdownIt, found: dialects.Container, token: Token, starts: Collection[int], nesting: int
) -> Iterator[Row]:
    """A tab, an admonition or the like is a quotation under its title."""
    line = token.map[0] + 1 if token.map else 0
    if found.kind == "code" or nesting > dialects.MAX_NESTING:
        yield from code_rows(found.content, line + found.line, found.title.partition(" ")[0])
        return
    aside = found.kind not in ("group", "code tabs")
    if found.title:
        title = f"[picture] ({found.title})" if found.kind == "picture" else found.title
        yield new_row("text", line, [[visible(title), "strong"]], quoted=aside)
    for row in _rows(markdown, found.content, starts, line + found.line - 1, nesting + 1):
        yield row | {"quoted": aside or row["quoted"]}


def code_rows(text: str, line: int, language: str) -> list[Row]:
    lines: list[list[Span]] = [[]]
    for style, piece in _coloured(text.removesuffix("\n"), language):
        first, *others = map(visible, piece.split("\n"))
        if lines[-1] and lines[-1][-1][1] == style:
            lines[-1][-1][0] += first
        else:
            lines[-1].append([first, style])
        lines += [[[other, style]] for other in others]
    rows = [new_row("code", number, spans) for number, spans in enumerate(lines, line)]
    rows[0]["first"] = rows[-1]["last"] = True
    return rows


def new_row(kind: str, line: int, spans: Sequence[Span] = (), **more: Any) -> Row:
    return {"kind": kind, "line": line, "end_line": line, "spans": list(spans), **more}


def _block(tokens: Sequence[Token], index: int, starts: Collection[int]) -> list[Row]:
    token = tokens[index]
    line, end = (token.map[0] + 1, token.map[1]) if token.map else (0, 0)
    match token.type:
        case "heading_open":
            return [new_row("heading", line, _flat(tokens[index + 1]), level=int(token.tag[1]))]
        case "admonition_title_open":
            return [new_row("text", line, [[text, "strong"] for text, *_ in _flat(tokens[index + 1])])]
        case "paragraph_open":
            return _paragraph(tokens[index + 1], line, end, starts)
        case "fence":
            return code_rows(token.content, line + 1, re.split(r"[\s{]", token.info.strip().lower())[0])
        case "code_block":
            return code_rows(token.content, line, "")
        case "html_block":
            return code_rows(token.content, line, "html")
        case "table_open":
            return [new_row("table", line, cells=_cells(tokens, index), end_line=end)]
        case "hr":
            return [new_row("rule", line)]
    return []


def _paragraph(inline: Token, line: int, end: int, starts: Collection[int]) -> list[Row]:
    rows = [new_row("text", line, end_line=end)]
    for number, spans in enumerate(_lines(inline), line):
        if number > line and number in starts:
            rows[-1]["end_line"] = number - 1
            rows.append(new_row("text", number, end_line=end))
        rows[-1]["spans"] += spans
    return rows


def _cells(tokens: Sequence[Token], index: int) -> list[list[list[Span]]]:
    table: list[list[list[Span]]] = []
    while (token := tokens[index]).type != "table_close":
        if token.type == "tr_open":
            table.append([])
        elif token.type == "inline":
            table[-1].append(_flat(token))
        index += 1
    return table


def _flat(inline: Token) -> list[Span]:
    return [span for spans in _lines(inline) for span in spans]


def _lines(inline: Token) -> list[list[Span]]:
    lines: list[list[Span]] = [[]]
    styles: list[str] = []
    address = ""
    for token in inline.children or ():
        if token.nesting > 0:
            styles.append(token.tag)
            address = str(token.attrs.get("href", address))
        elif token.nesting < 0:
            if styles.pop() == "a":
                if not address.startswith(("http://", "https://", "#")):  # it is no link here, so it is spelled out
                    lines[-1].append([visible(f" ({unquote(address)})"), "comment"])
                address = ""
        elif token.type.endswith("break"):
            lines[-1].append([" ", " ".join(styles)])
            lines.append([])
        elif token.type == "image":  # the page fetches nothing
            lines[-1].append([visible(f"[picture: {token.content or 'untitled'}] ({token.attrs['src']})"), "em"])
        elif token.content:
            own = ["code"] if token.type == "code_inline" else []
            link = [address] if address.startswith(("http://", "https://")) else []
            lines[-1].append([visible(token.content), " ".join(styles + own), *link])
    return lines


def _coloured(text: str, language: str) -> list[tuple[str, str]]:
    if len(text) > LONGEST_COLOURED or not language:
        return [("", text)]
    if language == "neuro":
        return [(found.lastgroup or "", found[0]) for found in NEURO.finditer(text)]
    try:
        lexer = get_lexer_by_name(LEXERS.get(language, language))
    except ClassNotFound:
        return [("", text)]
    pieces = [
        (next((style for family, style in COLOURS if kinds.is_token_subtype(kind, family)), ""), piece)
        for _, kind, piece in lexer.get_tokens_unprocessed(text + "\n")
    ]
    if "".join(piece for _, piece in pieces) != text + "\n":  # what is shown must be what runs, coloured or not
        return [("", text)]
    while not pieces[-1][1]:
        pieces.pop()
    return [*pieces[:-1], (pieces[-1][0], pieces[-1][1][:-1])]
