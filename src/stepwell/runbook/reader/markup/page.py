"""The text of a page, in order. Steps claim their own parts of it, and the rest is handed out as prose."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import NamedTuple

from stepwell.runbook.reader.markup import commonmark
from stepwell.runbook.reader.markup.blocks import Code, Panel
from stepwell.runbook.reader.markup.sentences import Sentence

QUOTE = "> "
MAX_CLAUSES = 50  # on one line


class Wrapper(NamedTuple):
    """A list item or a quotation."""

    marker: str
    line: int
    first: int  # the index of its first passage


@dataclass
class Passage:
    """A paragraph, a fence or a table."""

    index: int
    line: int
    end_line: int
    text: str
    wrappers: tuple[Wrapper, ...]
    sentences: Sequence[Sentence] = ()


class Prose(NamedTuple):
    text: str = ""
    lines: tuple[int, int] = (0, 0)


class Page:
    def __init__(self) -> None:
        self.references: Mapping[str, str] = {}
        self.passages: list[Passage] = []
        self._claimed: dict[int, set[str]] = {}  # by line, the sentences and clauses that are some step's own
        self._opened: set[int] = set()  # the lines of panels that became options, and so need no quoting
        self._next = 0

    def add(
        self, line: int, end_line: int, text: str, wrappers: Sequence[Wrapper], sentences: Sequence[Sentence] = ()
    ) -> None:
        self.passages.append(Passage(len(self.passages), line, end_line, text, tuple(wrappers), sentences))

    def _between(self, first: int, last: int) -> list[Passage]:
        start = bisect_left(self.passages, first, key=lambda passage: passage.line)
        return self.passages[start : bisect_right(self.passages, last, key=lambda passage: passage.line)]

    def claim_sentence(self, line: int, text: str) -> None:
        if text:
            self._claimed.setdefault(line, set()).add(text)

    def claim_lines(self, first: int, last: int) -> Prose:
        """For a manual step. One item needs no number, and none needs what it is nested in."""
        passages = self._between(first, last)
        depth = len(passages[0].wrappers) if passages else 0
        is_one = len({passage.wrappers[:depth] for passage in passages}) == 1
        for passage in passages:
            passage.wrappers = passage.wrappers[max(depth - 1, 0) + is_one :]
        prose = self.rendered(passages)
        for passage in passages:
            passage.text = ""
        return prose

    def claim_code(self, code: Code, used: Collection[int]) -> None:
        """`used` are the lines that its steps hold. The others are sample output, which is still shown."""
        left = [(line, row) for line, row in enumerate(code.text.split("\n"), code.line) if line not in used]
        lines = [line for line, row in left if row.strip()]
        for passage in self._between(code.line, code.line)[-1:]:
            passage.text = ""
            if lines:
                rows = "\n".join(row for line, row in left if lines[0] <= line <= lines[-1])
                # Output follows the block's steps. Comments may be warnings, so they come first.
                are_comments = all(row.lstrip()[:1] in "#" or row.lstrip().startswith("-- ") for _, row in left)
                label = "Comments in the page's code" if are_comments else "Sample output from the page"
                passage.text = f"*{label}:*\n\n{commonmark.fenced(rows, 'text')}"
                passage.line, passage.end_line = code.line if are_comments else lines[0], lines[-1]

    def claim_panel(self, panel: Panel) -> None:
        self._opened.add(panel.line)
        for title in self._between(panel.line, panel.line)[:1]:
            title.text = ""

    def take(self, last: int) -> list[Passage]:
        """The passages that start by that line, and have not been taken yet."""
        start = self._next
        while self._next < len(self.passages) and self.passages[self._next].line <= last:
            self._next += 1
        return self.passages[start : self._next]

    def rendered(self, passages: Sequence[Passage]) -> Prose:
        shown = [(passage, text) for passage in passages if (text := self.text(passage))]
        rows: list[str] = []
        before: list[Wrapper] = []
        for passage, text in shown:
            # What is left of an item that began before the last step is no longer indented.
            kept = [each for each in passage.wrappers if self._is_kept(each, passage, before)]
            shared = [ours for ours, _ in takewhile(lambda pair: pair[0] == pair[1], zip(kept, before, strict=False))]
            new, old = kept[len(shared) :], before[len(shared) :]
            is_next_item = new and old and QUOTE not in (new[0].marker, old[0].marker)
            if rows and not is_next_item:
                rows.append(_indent(shared).rstrip())
            first, *rest = text.split("\n")
            rows.append(_indent(shared) + "".join(each.marker for each in new) + first)
            rows += [_indent(kept) + row if row else _indent(kept).rstrip() for row in rest]
            before = kept
        return Prose("\n".join(rows), (shown[0][0].line, shown[-1][0].end_line)) if shown else Prose()

    def _is_kept(self, wrapper: Wrapper, passage: Passage, before: list[Wrapper]) -> bool:
        if wrapper.marker == QUOTE:
            return wrapper.line not in self._opened
        return wrapper.first == passage.index or wrapper in before

    def text(self, passage: Passage) -> str:
        rest = [each.text for each in passage.sentences if not self._is_claimed(each)]
        if len(rest) == len(passage.sentences) or not passage.text:
            return passage.text
        return commonmark.plain(" ".join(rest), self.references)

    def _is_claimed(self, sentence: Sentence) -> bool:
        texts = self._claimed.get(sentence.line, ())
        return sentence.text in texts or any(text in sentence.text for text in islice(texts, MAX_CLAUSES))


def _indent(wrappers: Sequence[Wrapper]) -> str:
    return "".join(QUOTE if each.marker == QUOTE else " " * len(each.marker) for each in wrappers)
