"""A paragraph as sentences, with the line of each piece of code. markdown-it gives lines for blocks only."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

CODE = r"(?<!`)(?P<ticks>`{1,9}+)(?!`)(?P<code>.{1,20000}?)(?<!`)(?P=ticks)(?!`)"
INLINE = (
    r"\\(?P<escaped>[!-/:-@\[-`{-~])|<code>(?P<tagged>[^<]+)</code>|" + CODE + r"|"
    r"(?P<image>!?)\[(?P<label>[^\[\]]{0,500})\](?:\(\s*<?(?P<target>(?:[^()\s>]|\([^()\s]*\))*+)>?"
    r"(?:\s[^()]{0,200})?\)"
    r"|\[(?P<reference>[^\[\]]{0,200})\])|(?<!\w)[\"“](?P<quote>(?:\\.|[^\"”\\]){0,2000}+)[\"”]"
    r"|</?(?:br|p|b|i|em|strong|kbd|details|summary|a|div|span)\b[^<>]{0,300}>|[<\n]"
)
MARK = r"<(code|link|quote|line)(\d*)>"
SENTENCE_END = r"(?<!\be\.g)(?<!\bi\.e)(?<!\betc)(?<!\bvs)[.!?][*_)]{0,3}(?= |$)"
SPEECH = r"(?i)\b(?:say|ask|model|fail)[*_:]* $"


class Token(NamedTuple):
    kind: str
    text: str  # the code, the link's label, or what is between the quotes
    line: int
    source: str
    target: str = ""


class Sentence(NamedTuple):
    """In `shape`, markup is gone but for **names**, and each token is a mark such as <code0>."""

    shape: str
    tokens: list[Token]  # of the whole paragraph
    line: int
    end_line: int
    text: str  # as written, on one line
    plain: str  # with code in backquotes, and links as their labels

    def token(self, mark: str) -> Token:
        return self.tokens[int(mark.strip("<>abcdefghijklmnopqrstuvwxyz"))]

    def part(self, shape: str) -> "Sentence":
        return self._replace(shape=shape, text=_written(shape, self.tokens), plain=_plain(shape, self.tokens))


def sentences(source: str, line: int, references: Mapping[str, str]) -> list[Sentence]:
    tokens: list[Token] = []
    marked = _marked(source, line, references, tokens)
    found = []
    for part in _split(marked):
        rows = [int(row) for row in re.findall(r"<line(\d+)>", part)]
        if starts := re.match(r" *<line(\d+)>", part):
            line = int(starts[1])
        end_line = max([line, *rows])
        written = " ".join(re.sub(r"<line\d+>", "", part).split())
        if shape := _shape(written):
            text = _written(written, tokens)
            found.append(Sentence(shape, tokens, line, end_line, text, _plain(shape, tokens)))
        line = end_line
    return found


def literal(text: str, line: int) -> Sentence:
    """A title or a label, as a sentence with no markup."""
    return Sentence(text.replace("<", "‹"), [], line, line, text, text)


def plain_text(source: str) -> str:
    if source.replace(" ", "").isalnum():  # as most headings are, which spares start-up the pattern
        return " ".join(source.split())
    tokens: list[Token] = []
    written = " ".join(re.sub(r"<line\d+>", "", _marked(source, 0, {}, tokens)).split())
    return _plain(_shape(written), tokens)


def _marked(source: str, line: int, references: Mapping[str, str], tokens: list[Token]) -> str:
    parts, position = [], 0
    pattern = re.compile(INLINE, re.DOTALL)
    while found := pattern.search(source, position):
        parts.append(source[position : found.start()])
        position = found.end()
        if found["quote"] and "`" in found[0] and not re.search(SPEECH, parts[-1][-12:]):
            parts.append('"')  # a stray quote must not swallow code
            position = found.start() + 1
            continue
        if token := _token(found, line, references):
            parts.append(f"<{token.kind}{len(tokens)}>")
            tokens.append(token)
        else:
            parts.append((found["escaped"] or "").replace("<", "‹") or {"<": "‹", "\n": " "}.get(found[0], ""))
        if rows := found[0].count("\n"):
            line += rows
            parts.append(f"<line{line}>")
    return "".join(parts) + source[position:]


def _token(found: re.Match[str], line: int, references: Mapping[str, str]) -> Token | None:
    source = re.sub(r"\n\s*", " ", found[0])
    if code := found["code"] or found["tagged"]:
        if found["tagged"]:
            from html import unescape

            code = unescape(code)
        if len(found["ticks"] or "") >= 3 and "\n" in code:  # a broken fence, whose lines must not be joined
            return None
        return Token("code", re.sub(r"(?: ?\\)?\n\s*", " ", code).strip(), line, source)
    if found["quote"] is not None:
        return Token("quote", re.sub(r"\n\s*", " ", re.sub(r'\\(["*_`])', r"\1", found["quote"])), line, source)
    if found["label"] is not None and not found["image"]:
        name = " ".join((found["reference"] or found["label"]).upper().split())
        target = found["target"] if found["target"] is not None else references.get(name, "")
        return Token("link", " ".join(found["label"].split()), line, source, target)
    return None


def _split(marked: str) -> list[str]:
    """At full stops, and at a line that starts a new statement after one that had none."""
    ends = [found.end() for found in re.finditer(SENTENCE_END, marked)]
    fresh = r"(?:(?<=[>:|])|(?<=\*\*)) +(?=<line\d+> *+(?:[A-Z][a-z]|\|))| (?=<line\d+> *+(?:set_memo:|Expect <code))"
    ends += [found.start() for found in re.finditer(fresh, marked)]
    quoted = r"(?i:(?:^|[.,:>] |>)(?:say|fail) <quote\d+>)(?= (?:<line\d+>)?[A-Z])"  # the full stop is inside
    ends += [found.end() for found in re.finditer(quoted, marked)] if "<quote" in marked else []
    edges = [0, *sorted(set(ends)), len(marked)]
    return [marked[start:end] for start, end in pairwise(edges)]


def _shape(written: str) -> str:
    shape = re.sub(r"^\[[ xX]\] |^\[!\w+\] ?(?=.)", "", written)
    if "*" in shape or "__" in shape or shape.startswith("_"):
        shape = re.sub(r"(?<=\s)(\*\*|__)([^\s*]{1,80}?)\1(?!\w)", "\0\\2\0", shape)
        shape = re.sub(r"\*+|(?<![\w\0])_++|(?<!_)_++(?![\w\0])", "", shape).replace("\0", "**")
    return shape.strip(" .!")


def _written(marked: str, tokens: list[Token]) -> str:
    return re.sub(MARK, lambda mark: tokens[int(mark[2])].source, marked).replace("‹", "<")


def _plain(shape: str, tokens: list[Token]) -> str:
    def spelled(mark: re.Match[str]) -> str:
        token = tokens[int(mark[2])]
        return {"code": f"`{token.text}`", "quote": f'"{token.text}"'}.get(token.kind, token.text)

    return re.sub(MARK, spelled, shape.replace("**", "")).replace("‹", "<")
