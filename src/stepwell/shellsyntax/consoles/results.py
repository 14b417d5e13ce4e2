"""The tables in which psql, mysql and sqlite3 show a query's rows."""

import re
from itertools import pairwise, takewhile, zip_longest
from typing import NamedTuple

BORDER = re.compile(r"\+[-+]+\+|[┌├└][─-╿]+")
UNDERLINE = re.compile(r"-{3,}(?:\+-+)*")  # psql's, whose tables have no frame
RECORD = re.compile(r"-\[ RECORD \d+ \][-+]*|\*+ \d+\. row \*+")
FIELD = re.compile(r" *([^\s|:][^|:]*?) *[|:] ?(.*)")

Row = tuple[str, ...]


class Table(NamedTuple):
    header: Row
    rows: list[Row]


def table_in(output: str) -> Table | None:
    """The one that the output begins with, in columns or as one record after another."""
    first, second, *rest = [*output.split("\n"), ""]
    if first[:1] == " " and UNDERLINE.fullmatch(second):
        lines = [first, *takewhile(lambda line: line[:1] == " ", rest)]
        return _columns([f"|{line}" for line in lines], f"+{second}+", wraps=True)
    if BORDER.fullmatch(first):
        framed = [line for line in (second, *rest) if line[:1] in ("|", "│")]
        has_header = sum(bool(BORDER.fullmatch(line)) for line in rest) > 1
        return _columns(framed if has_header else ["|", *framed], first, wraps=False)
    return _records([first, second, *rest]) if RECORD.fullmatch(first) else None


def _columns(lines: list[str], border: str, wraps: bool) -> Table:
    """With `wraps`, a + at a cell's right edge says that its text goes on in the next line."""
    edges = [at for at, sign in enumerate(border) if sign not in "-─"]
    rows: list[Row] = []
    going_on: list[bool] = []
    for line in lines:
        bars = [line[at : at + 1] for at in edges[1:-1]]
        if is_aligned := all(bar in ("|", "│") for bar in bars):
            cells = [line[left + 1 : right] for left, right in pairwise([*edges[:-1], len(line) - (not wraps)])]
        else:  # some characters are two columns wide
            cells = re.split(r"(?<=[ +])[|│](?= |$)", line[1:])[: len(edges) - 1]
        is_full = not (is_aligned and line.isascii()) or len(line) >= len(border) - 1  # psql leaves the last cell short
        marks = [wraps and cell.endswith("+") and (at < len(cells) - 1 or is_full) for at, cell in enumerate(cells)]
        row = tuple(cell[: len(cell) - mark].strip() for cell, mark in zip(cells, marks, strict=True))
        if any(going_on):
            parts = zip_longest(rows.pop(), row, going_on, fillvalue="")
            row = tuple(f"{old}\n{new}" if more else str(old) for old, new, more in parts)
        rows.append(row + ("",) * (len(edges) - 1 - len(row)))
        going_on = marks
    return Table(rows[0], rows[1:])


def _records(lines: list[str]) -> Table:
    records: list[dict[str, str]] = []
    for line in lines:
        if RECORD.fullmatch(line):
            records.append({})
        elif field := FIELD.fullmatch(line):
            records[-1].setdefault(field[1], field[2].rstrip())
    header = tuple(records[0])
    return Table(header, [tuple(record.get(name, "") for name in header) for record in records])
