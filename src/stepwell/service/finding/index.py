"""A folder's full-text index. It is a cache: one that is missing, damaged or out of date is made again."""

import hashlib
import os
import re
import sqlite3
import time
from contextlib import suppress
from enum import IntEnum
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, Self

from stepwell.engine.names import loosely
from stepwell.engine.text import BadInput, decode
from stepwell.service.finding.files import MARKDOWN, walk
from stepwell.service.finding.outline import Outline, outline

FORMAT = 1  # raise it whenever the same page would be indexed differently
MOST_PAGES = 50_000
LARGEST_PAGE = 2 * 2**20  # a larger one is found by its name alone
MOST_WORDS = 20
UNUSED_SECONDS = 30 * 86400
FOLDER_PAGES = ("readme", "index", "_index")
SCHEMA = """
    CREATE TABLE IF NOT EXISTS pages (id INTEGER PRIMARY KEY, file BLOB UNIQUE, stamp TEXT, title TEXT);
    CREATE TABLE IF NOT EXISTS names (key TEXT, page INTEGER, claim INTEGER, heading TEXT);
    CREATE INDEX IF NOT EXISTS names_by_key ON names (key);
    CREATE INDEX IF NOT EXISTS names_by_page ON names (page);
    CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (names, folders, headings, commands, text, tokenize = porter);
"""
SEARCH = """SELECT file, title, snippet(words, 4, '', '', '…', 16) FROM words JOIN pages ON id = words.rowid
    WHERE words MATCH ? AND rank MATCH 'bm25(20, 4, 4, 1.5, 1)' ORDER BY rank LIMIT ?"""


class Claim(IntEnum):
    """How a page comes by a name. The lowest is the surest."""

    FRONT_MATTER = 0
    FILE = 1
    TITLE = 2
    HEADING = 3


class Named(NamedTuple):
    claim: Claim
    file: str
    title: str
    heading: str


class Match(NamedTuple):
    file: str  # relative to the folder
    title: str
    excerpt: str


class Index:
    """The folder as it was when this was made. It blocks, and belongs to the thread that made it."""

    def __init__(self, folder: Path) -> None:
        self.root = folder.resolve()
        self._stamps = _stamps(self.root)
        self._cache: Path | None = _cache_file(self.root)
        self._connection: sqlite3.Connection | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    @property
    def files(self) -> list[str]:
        return list(self._stamps)

    def search(self, words: str, limit: int) -> list[Match]:
        """The best first. Pages with all the words; if there are none, those with some of them."""
        if not (given := [word for word in words.split() if _tokens(word)][:MOST_WORDS]):
            return []
        parts = _tokens(spaced(" ".join(given)))[: 2 * MOST_WORDS]
        every = " AND ".join(map(_term, given)) + f' OR "{" ".join(parts)}"'  # side by side, they count twice
        rows = self._rows(SEARCH, every, limit) or self._rows(SEARCH, " OR ".join(f'"{each}"' for each in parts), limit)
        ranked = {os.fsdecode(file): (title, _excerpt(text, title)) for file, title, text in rows}
        named = [each for each in self.named(words) if each.claim < Claim.HEADING or spaced(words) != words]
        found = {each.file: (each.title, "") for each in named} | ranked
        return [Match(file, *about) for file, about in islice(found.items(), limit)]

    def named(self, name: str) -> list[Named]:
        """The pages that go by it, whatever its case and punctuation, the surest first."""
        query = "SELECT claim, file, title, heading FROM names JOIN pages ON id = page WHERE key = ? ORDER BY 1, 2"
        rows = self._rows(query, loosely(name))
        return [Named(Claim(claim), os.fsdecode(file), title, heading) for claim, file, title, heading in rows]

    def _rows(self, query: str, *values: object) -> list[Any]:
        try:
            self._connection = self._connection or self._open()
            return self._connection.execute(query, values).fetchall()
        except (sqlite3.DatabaseError, OSError):
            if self._cache is None:
                raise
        # Damaged, or on a disk that is full or read-only. Memory will do this time, and the next starts afresh.
        self.close()
        with suppress(OSError):
            self._cache.unlink()
        self._cache = None
        return self._rows(query, *values)

    def _open(self) -> sqlite3.Connection:
        if self._cache is not None:
            _prepare(self._cache)
        connection = sqlite3.connect(self._cache or ":memory:", timeout=60, isolation_level=None)
        try:
            connection.executescript(f"PRAGMA synchronous = OFF; {SCHEMA}")
            if _indexed(connection) != self._stamps:
                with connection:
                    connection.execute("BEGIN IMMEDIATE")
                    self._update(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _update(self, connection: sqlite3.Connection) -> None:
        indexed = _indexed(connection)  # again: another process may have done it meanwhile
        for file, _ in indexed.items() - self._stamps.items():
            [(page,)] = connection.execute("DELETE FROM pages WHERE file = ? RETURNING id", (os.fsencode(file),))
            connection.execute("DELETE FROM words WHERE rowid = ?", (page,))
            connection.execute("DELETE FROM names WHERE page = ?", (page,))
        for file, stamp in sorted(self._stamps.items() - indexed.items()):
            _add(connection, file, stamp, _read(self.root / file))


def address(file: str) -> list[str]:
    """A page's path as a site would have it: `disk/README.md` is `disk`."""
    *folders, name = PurePosixPath(file).parts or ("",)
    stem = re.sub(r"(?i)\.(md|markdown|html?)$", "", name)
    return folders if stem.lower() in FOLDER_PAGES else [*folders, stem]


def spaced(text: str) -> str:
    """`KubeAPIDown` as `Kube API Down`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text)


def _excerpt(markdown: str, title: str) -> str:
    return " ".join(re.sub(r"[#*`]+", "", markdown).split()).removeprefix(f"{title} ")


def _tokens(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text)


def _term(word: str) -> str:
    """As a phrase, so that nothing in it is an operator."""
    spellings = {" ".join(_tokens(each)) for each in (word, spaced(word))}
    return "({})".format(" OR ".join(f'"{each}"*' for each in sorted(spellings)))


def _stamps(root: Path) -> dict[str, str]:
    stamps: dict[str, str] = {}
    for name, entry in walk(root, MARKDOWN):
        if len(stamps) == MOST_PAGES:
            raise BadInput(f"it has over {MOST_PAGES:,} pages; give the folder that holds the runbooks", str(root))
        with suppress(OSError):  # it has just gone
            facts = entry.stat()
            stamps[name] = f"{facts.st_ctime_ns} {facts.st_mtime_ns} {facts.st_size}"
    return stamps


def _indexed(connection: sqlite3.Connection) -> dict[str, str]:
    return {os.fsdecode(file): stamp for file, stamp in connection.execute("SELECT file, stamp FROM pages")}


def _read(path: Path) -> Outline:
    with suppress(OSError, BadInput):
        if path.stat().st_size <= LARGEST_PAGE:
            return outline(decode(path.read_bytes(), path.name))
    return Outline()


def _add(connection: sqlite3.Connection, file: str, stamp: str, page: Outline) -> None:
    *folders, stem = address(os.fsencode(file).decode(errors="replace")) or [""]
    row = os.fsencode(file), stamp, page.title or stem
    number = connection.execute("INSERT INTO pages VALUES (NULL, ?, ?, ?)", row).lastrowid
    own = [(Claim.FILE, stem), (Claim.TITLE, page.title), *((Claim.FRONT_MATTER, name) for name in page.alerts)]
    claims = {loosely(name): (claim, "") for claim, name in sorted(own, reverse=True)}
    for heading in page.headings:
        # "Alert: DiskFull" and "DiskFull / DiskFilling" name alerts too.
        for name in (heading, *(word for word in re.findall(r"\w+", heading) if spaced(word).count(" ") > 1)):
            claims.setdefault(loosely(name), (Claim.HEADING, heading))
    rows = [(key, number, *claim) for key, claim in claims.items() if key]
    connection.executemany("INSERT INTO names VALUES (?, ?, ?, ?)", rows)
    columns = map(_both_ways, (" ".join(name for _, name in own), " ".join(folders), "\n".join(page.headings)))
    insert = "INSERT INTO words (rowid, names, folders, headings, commands, text) VALUES (?, ?, ?, ?, ?, ?)"
    connection.execute(insert, (number, *columns, page.commands, page.text))


def _both_ways(text: str) -> str:
    return f"{text}\n{spaced(text)}"


def _cache_file(root: Path) -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "stepwell", "find")
    return folder / f"{hashlib.sha256(bytes(root)).hexdigest()[:32]}-{FORMAT}.db"


def _prepare(cache: Path) -> None:
    """Each new index clears away those that have not been written for long."""
    if not cache.exists():
        cache.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for other in cache.parent.iterdir():
            with suppress(FileNotFoundError):
                if other.stat().st_mtime < time.time() - UNUSED_SECONDS:
                    other.unlink()
