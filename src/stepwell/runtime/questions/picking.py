"""Reads a command's output as a table, and ranks its columns for a value that a step needs."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice

from stepwell.engine.effects.people import Field
from stepwell.engine.names import loosely
from stepwell.runtime.questions.prompt import Picks
from stepwell.shellsyntax.consoles.results import table_in

OUTPUTS_TRIED = 3
MAX_ROWS = 200
MAX_COLUMNS = 24
LONGEST_LINE = 1000
COLOUR = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
RULE = re.compile(r"[\s|+=:─-╿-]*|\(\d+ rows?\)|total \d+\S*")
BAR = re.compile(r"\s*[|│]\s*")
TITLE = re.compile(r"[A-Z%#][^a-z]*|[A-Z][A-Za-z%_ -]*")
IDENTIFYING = ("name", "names", "id")
# What a value of this sort looks like.
SHAPES = {
    "pid": r"\d+",
    "port": r"\d{2,5}",
    "ip": r"\d+(\.\d+){3}",
    "address": r"\d+(\.\d+){3}",
    "uuid": r"[0-9a-f-]{36}",
    "path": r"/\S*",
    "file": r"\S*[./]\w+",
    "device": r"/dev/\S+",
}

Row = tuple[str, ...]


def likeliest(outputs: Iterable[tuple[str, str]], fields: Sequence[Field]) -> Picks | None:
    """Of the last few outputs, the latest with a column that fits. A look in between must not hide the listing."""
    tables = [table for each in islice(outputs, OUTPUTS_TRIED if fields else 0) if (table := picks(*each, fields))]

    def fits(table: Picks) -> bool:
        offered = (each for each in fields if each.name in table.columns)
        return any(_score(each, table, table.columns[each.name][0]) > 1 for each in offered)

    return next(filter(fits, tables), tables[0] if tables else None)


def picks(command: str, output: str, fields: Sequence[Field]) -> Picks | None:
    header, rows = _table(output)
    open_fields = [field for field in fields if not field.secret and not field.choices]
    if not rows or not open_fields:
        return None
    table, columns = Picks(command, header, tuple(rows), {}), range(len(rows[0]))
    ranked = {each.name: tuple(sorted(columns, key=partial(_score, each, table), reverse=True)) for each in open_fields}
    return table._replace(columns=ranked)


def _table(output: str) -> tuple[Row, list[Row]]:
    if result := table_in(COLOUR.sub("", output).replace("\r\n", "\n")):
        return result.header[:MAX_COLUMNS], [row[:MAX_COLUMNS] for row in result.rows[:MAX_ROWS]]
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in COLOUR.sub("", output).split("\n"))
    kept = [line for line in lines if len(line) <= LONGEST_LINE and not RULE.fullmatch(line)][: MAX_ROWS + 1]
    if not kept:
        return (), []
    barred = len(kept) > 1 and all(BAR.search(line) for line in kept)
    if barred:
        cells = [BAR.split(line.strip(" |│")) for line in kept]
    elif all("\t" in line for line in kept):
        cells = [line.split("\t") for line in kept]
    else:
        # Aligned columns may hold single spaces, as "CONTAINER ID" and "2 (5m ago)" do.
        cells = [re.split(r"\s{2,}", line.strip()) for line in kept]
        if len({len(row) for row in cells}) > 1 or len(cells[0]) == 1 or len(cells) == 1 or _crowded(cells):
            titles = kept[0].split()
            cells = [line.split(None, len(titles) - 1 if _titles(titles) else -1) for line in kept]
    width = min(max(map(len, cells)), MAX_COLUMNS)
    rows = [tuple(cell.strip() for cell in (*row, *[""] * width)[:width]) for row in cells]
    return (rows[0], rows[1:]) if len(rows) > 1 and (barred or _titles(cells[0])) else ((), rows)


def _crowded(cells: list[list[str]]) -> bool:
    """Whether some column is really two, as "PID TTY" is."""
    return any(all(" " in row[column] for row in cells) for column in range(len(cells[0]) - 1))


def _titles(cells: Sequence[str]) -> bool:
    """`df` has "1K-blocks" and "Mounted on" among its titles."""
    titled = sum(bool(TITLE.fullmatch(cell)) for cell in cells)
    return cells[0].isupper() if len(cells) == 1 else titled > len(cells) * 0.7


def _score(field: Field, table: Picks, column: int) -> float:
    """Over 1 if anything speaks for the column, other than that it tells the rows apart."""
    words = [word for word in re.findall(r"[a-z]+", f"{field.noun} {field.name}".lower()) if word not in ("your", "my")]
    title, cells = loosely(table.header[column]) if table.header else "", [row[column] for row in table.rows]
    points = len(set(filter(None, cells))) / len(cells)
    points += 8 * (bool(title) and title in (loosely(field.name), loosely(field.noun)))
    points += 5 * sum(word in title for word in words if word not in IDENTIFYING and len(word) > 1)
    if title in IDENTIFYING:
        points += 2 + 2 * any(word in table.command.lower() for word in words) + (title in words)
    shapes = (SHAPES[word] for word in words if word in SHAPES)
    points += 3 * any(_share([bool(re.fullmatch(shape, cell)) for cell in cells]) > 0.5 for shape in shapes)
    if field.example:
        points += 10 * (field.example in cells) + 3 * _share([_shape(cell) == _shape(field.example) for cell in cells])
    return points


def _shape(text: str) -> str:
    return "9" if text.isdigit() else re.sub(r"[^\W_]+", "a", text)


def _share(facts: list[bool]) -> float:
    return sum(facts) / len(facts)
