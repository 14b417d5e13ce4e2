"""The closing account: what came back and why, and what stayed deleted."""

import enum
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from stepwell.boil.deletions.damage import Damage
from stepwell.boil.deletions.pieces import FILE, Piece, Selection, in_order
from stepwell.boil.wording import count, listing, printable, shortened

_SCREEN_LINES, _SCREEN_COLUMNS = 24, 100
_MOST_RESTORED_FILES, _MOST_DELETED_FILES = 7, 4


class Outcome(enum.Enum):
    REPAIRED = "repaired"
    PASSING = "already passing"
    PLANNED = "planned"  # a preview: nothing was changed
    DECLINED = "declined"
    STOPPED = "stopped at the limit"
    INTERRUPTED = "interrupted"
    FLAKY = "flaky"
    FAILED = "failed"


@dataclass(frozen=True)
class Item:
    """One line of the account: a piece, with all that is inside it."""

    path: str
    label: str  # such as "file", "run bit" or "function parse"
    lines: int
    reason: str = ""


Items = tuple[Item, ...]


@dataclass(frozen=True)
class Account:
    """The result of a repair, or of a preview."""

    outcome: Outcome
    message: str
    restored: Items = ()
    still_deleted: Items = ()
    runs: int = 0
    minimal: bool = False  # without any one piece, the command fails or a reference dangles
    notes: tuple[str, ...] = ()
    suggested_ref: str = ""  # a commit that still has what a later one deleted

    @property
    def ok(self) -> bool:
        """Whether the command passes now."""
        return self.outcome in (Outcome.REPAIRED, Outcome.PASSING)

    def text(self, *, verbose: bool = False) -> str:
        """Every piece with its reason, if that fits on a screen or `verbose` is set. Otherwise a line for each file."""
        full = self._text(_each_piece, _each_piece)
        if verbose or not (self.restored or self.still_deleted):
            return full
        text = self._text(
            lambda items: (shortened(line, _SCREEN_COLUMNS) for line in _each_piece(items)), _deleted_files
        )
        if text.count("\n") < _SCREEN_LINES:
            return text
        option = "--dry-run" if self.outcome is Outcome.PLANNED else "--check"
        hint = f"`stepwell boil {option} --verbose` lists every piece, with its reason."
        return self._text(lambda items: _each_file(items, _MOST_RESTORED_FILES), _deleted_files, hint)

    def _text(
        self, restored: Callable[[Items], Iterable[str]], deleted: Callable[[Items], Iterable[str]], *hints: str
    ) -> str:
        is_plan = self.outcome is Outcome.PLANNED
        sections = [
            [self.message],
            _section("Would restore" if is_plan else "Restored", self.restored, restored),
            _section("Not in this plan" if is_plan else "Still deleted", self.still_deleted, deleted),
            [*hints, *self.notes],
        ]
        return printable("\n\n".join("\n".join(lines) for lines in sections if lines))


class RepairEnded(Exception):
    """Ends a repair early, with the user's tree as it was."""

    def __init__(self, outcome: Outcome, message: str, *notes: str, suggested_ref: str = "") -> None:
        self.account = Account(outcome, message, notes=notes, suggested_ref=suggested_ref)


def itemize(damage: Damage, chosen: Selection, reasons: Mapping[Piece, str]) -> tuple[Items, Items]:
    """What is restored and what is not. A file or class that is all on one side is one item."""
    labels = Counter((piece.path, piece.label) for piece in damage.everything)

    def items(side: Selection) -> Iterator[Item]:
        split = {outer for piece in damage.everything - side for outer in piece.with_parents()}
        lines: Counter[Piece] = Counter()
        for piece in in_order(side):
            whole = [outer for outer in piece.with_parents() if outer not in split] or [piece]
            lines[whole[-1]] += piece.size
        for piece, total in lines.items():
            label = piece.label + (f" at line {piece.line}" if labels[piece.path, piece.label] > 1 else "")
            yield Item(piece.path, label + (" (in part)" if piece in split else ""), total, reasons.get(piece, ""))

    return tuple(items(chosen)), tuple(items(damage.everything - chosen))


def _section(title: str, items: Items, lines: Callable[[Items], Iterable[str]]) -> list[str]:
    amount = f"{count(_lines(items), 'line')} in {count(len({item.path for item in items}), 'file')}"
    return [f"{title} ({amount}):", *lines(items)] if items else []


def _lines(items: Iterable[Item]) -> int:
    return sum(item.lines for item in items)


def _by_file(items: Items) -> dict[str, list[Item]]:
    return {path: list(group) for path, group in groupby(items, lambda item: item.path)}


def _each_piece(items: Items) -> Iterator[str]:
    for path, group in _by_file(items).items():
        yield f"  {path}"
        yield from (f"    {item.label}: {item.reason}" if item.reason else f"    {item.label}" for item in group)


def _deleted_files(items: Items) -> Iterator[str]:
    return _each_file(items, _MOST_DELETED_FILES)


def _each_file(items: Items, most: int) -> Iterator[str]:
    """The files with the most lines, each with its largest pieces."""
    files = sorted(_by_file(items).items(), key=lambda file: -_lines(file[1]))
    shown = files if len(files) <= most + 1 else files[:most]
    for path, group in shown:
        labels = [item.label for item in sorted(group, key=lambda item: -item.lines) if not item.label.startswith(FILE)]
        yield f"  {path}: {listing(labels, _SCREEN_COLUMNS - len(path) - 4)}" if labels else f"  {path}"
    if len(files) > len(shown):
        yield f"  and {count(len(files) - len(shown), 'more file')}"
