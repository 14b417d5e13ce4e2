"""The closing account: what came back and why, and what stayed deleted."""

import enum
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from stepwell.boil.deletions.damage import Damage
from stepwell.boil.deletions.pieces import FILE, Piece, Selection, in_order

_MOST_FILES, _MOST_NAMES, _LONGEST_REASON = 40, 12, 110
_FILLER = "what is around it cannot be empty"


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
    path: str
    label: str  # such as "file", "run bit" or "function parse"
    lines: int
    reason: str = ""


@dataclass(frozen=True)
class Account:
    outcome: Outcome
    message: str
    restored: tuple[Item, ...] = ()
    still_deleted: tuple[Item, ...] = ()
    runs: int = 0
    minimal: bool = False  # the command was seen to fail without each single piece
    notes: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        """Whether the command passes now."""
        return self.outcome in (Outcome.REPAIRED, Outcome.PASSING)

    def text(self) -> str:
        is_plan = self.outcome is Outcome.PLANNED
        sections = [
            [self.message],
            _section("Would restore" if is_plan else "Restored", self.restored, _with_reasons(self.restored)),
            _section(
                "Not in this plan" if is_plan else "Still deleted", self.still_deleted, _brief(self.still_deleted)
            ),
            list(self.notes),
        ]
        return printable("\n\n".join("\n".join(lines) for lines in sections if lines))


class RepairEnded(Exception):
    """The repair ends here, with the user's tree as it was."""

    def __init__(self, outcome: Outcome, message: str, *notes: str) -> None:
        self.account = Account(outcome, message, notes=notes)


def printable(text: str) -> str:
    """File names and output come from outside, and must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def itemize(
    damage: Damage, chosen: Selection, reasons: Mapping[Piece, str]
) -> tuple[tuple[Item, ...], tuple[Item, ...]]:
    """What is restored and what is not. A file or class that is all on one side is one item."""
    return _items(damage, chosen, reasons), _items(damage, damage.everything - chosen, {})


def _items(damage: Damage, side: Selection, reasons: Mapping[Piece, str]) -> tuple[Item, ...]:
    split = {outer for piece in damage.everything - side for outer in piece.with_parents()}
    lines: dict[Piece, int] = {}
    for piece in in_order(side):
        whole = [outer for outer in piece.with_parents() if outer not in split] or [piece]
        lines[whole[-1]] = lines.get(whole[-1], 0) + piece.size
    return tuple(
        Item(
            piece.path,
            piece.label + (" (in part)" if piece in split else ""),
            total,
            reasons.get(piece, _FILLER) if reasons else "",
        )
        for piece, total in lines.items()
    )


def _section(title: str, items: tuple[Item, ...], lines: Iterable[str]) -> list[str]:
    amount = (
        f"{count(sum(item.lines for item in items), 'line')} in {count(len({item.path for item in items}), 'file')}"
    )
    return [f"{title} ({amount}):", *lines] if items else []


def _by_file(items: tuple[Item, ...]) -> list[tuple[str, list[Item]]]:
    return [(path, list(group)) for path, group in groupby(items, lambda item: item.path)]


def _with_reasons(items: tuple[Item, ...]) -> Iterator[str]:
    for path, group in _by_file(items):
        yield f"  {path}"
        for item in group:
            reason = item.reason if len(item.reason) <= _LONGEST_REASON else item.reason[: _LONGEST_REASON - 3] + "..."
            yield f"    {item.label}: {reason}" if reason else f"    {item.label}"


def _brief(items: tuple[Item, ...]) -> Iterator[str]:
    files = _by_file(items)
    for path, group in files[:_MOST_FILES]:
        labels = [item.label for item in group]
        more = f" and {len(labels) - _MOST_NAMES} more" if len(labels) > _MOST_NAMES else ""
        yield f"  {path}" if labels == [FILE] else f"  {path}: {'; '.join(labels[:_MOST_NAMES])}{more}"
    if len(files) > _MOST_FILES:
        yield f"  and {count(len(files) - _MOST_FILES, 'more file')}"
