"""A long row's body, stored in pieces. Runs share their commits, and SQLite has one writer, so none may be long.

The pieces are committed first. The row then has the start of its body, "@", their key and number, and "@".
"""

import os

from stepwell.gradual import LARGE, breathe
from stepwell.store.database import Database, PieceRow, StoreError

HEAD = 64  # characters, by which rows are searched


def split(run: int, parts: list[str]) -> tuple[str, list[PieceRow]]:
    """Given a body in short parts: what goes into the row, and the pieces."""
    texts, start, size = [], 0, 0
    for end, part in enumerate(parts, 1):
        if (size := size + len(part)) >= LARGE or end == len(parts):
            texts.append("".join(parts[start:end]))
            start, size = end, 0
            breathe()
    if len(texts) == 1:
        return texts[0], []
    key = os.urandom(8).hex()  # a crash may have left pieces of a row that was never stored
    return f"{texts[0][:HEAD]}@{key}.{len(texts)}@", [(run, f"{key}.{n}", text) for n, text in enumerate(texts)]


def joined(database: Database, run: int, body: str) -> str:
    if not body.endswith("@"):  # as no JSON does
        return body
    key, _, count = body[HEAD + 1 : -1].partition(".")
    texts = []
    for number in range(int(count) if count.isdecimal() else 1):
        if not (rows := database.rows("SELECT body FROM pieces WHERE run = ? AND id = ?", (run, f"{key}.{number}"))):
            raise StoreError("the run is damaged: a piece of a large value is missing")
        texts.append(rows[0][0])
        breathe()
    return "".join(texts)
