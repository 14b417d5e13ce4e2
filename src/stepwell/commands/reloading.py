"""Taking up an edited main script. Its pending lines lie at the bottom of the stack, under the line in progress."""

from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from stepwell.commands.lines import Line, Lines
from stepwell.commands.parsing import script_lines
from stepwell.commands.registry import Registry
from stepwell.commands.scripts import procedure_name
from stepwell.commands.sealing import as_source
from stepwell.engine.boundaries import StepEnd
from stepwell.engine.edits import counterpart
from stepwell.engine.entries import Entry
from stepwell.engine.places import Place, Source
from stepwell.engine.recovery import Recovery
from stepwell.engine.services import Services
from stepwell.engine.signals import Failure, Skip


class Rebased(NamedTuple):
    entries: list[Entry]
    dropped: list[Entry]  # the open blocks of a line that starts afresh


class Reload(Entry):
    """The Source is the edited script, and its option `before` the text that the run had."""

    def __init__(self, source: Source, registry: Registry) -> None:
        self.source = source
        self.registry = registry
        self._like = Place(source.file, 1, procedure_name(source.file))
        self._old, self._new = (script_lines(as_source(text)) for text in (source.options["before"], source.text))

    def rehearse(self, stack: Iterable[Entry]) -> None:
        self._rebased(list(stack))

    def run(self, services: Services) -> None:
        rebased = self._rebased(list(services.stack))
        for entry in rebased.dropped:
            entry.unwind(services, Skip())
        services.stack.replace(rebased.entries)

    def _rebased(self, stack: list[Entry]) -> Rebased:
        pending = list(takewhile(_is_pending, reversed(stack)))
        under_way = stack[: len(stack) - len(pending)]
        begun = len(self._old) - sum(len(each.texts()) if isinstance(each, Lines) else 1 for each in pending)
        if not begun or (under_way and not isinstance(under_way[-1], StepEnd | Recovery)):  # it had yet to start
            return Rebased([self._from(0)], [])
        if not under_way:
            last = self._match(begun - 1)
            if last is not None and self._new[last][1] == self._old[begun - 1][1]:
                return Rebased([self._from(last + 1)], [])
            return Rebased([self._from(self._find(begun))], [])

        index, failed = self._find(begun - 1), under_way[0]
        rest, changed = self._from(index + 1), self._new[index][1] != self._old[begun - 1][1]
        if not isinstance(failed, Recovery) or (under_way[1:] and (not changed or self._has_called(under_way))):
            return Rebased([*under_way, rest], [])
        # What failed may lie inside \if or \retry. A retry must run the line as it is now, and not that old part.
        (number, text), end = self._new[index], under_way[1:][-1:]
        place = self._like._replace(line=number, end_line=number, text=text, kind="neuro")
        again = Recovery(Line(text, self.registry, place, step=not end), failed.failure, failed.where, failed.again)
        return Rebased([again, *end, rest], under_way[1:-1])

    def _has_called(self, under_way: list[Entry]) -> bool:
        """A file of the user's, whose finished commands must not be run again."""
        places = (each.where if isinstance(each, Recovery) else getattr(each, "step", None) for each in under_way)
        files = {place.file for place in places if isinstance(place, Place)}
        return any(file != self._like.file and not file.startswith("stdlib/") for file in files)

    def _from(self, index: int) -> Lines:
        return Lines(self._new, self.registry, self._like, index)

    def _match(self, index: int) -> int | None:
        return counterpart([text for _, text in self._old], [text for _, text in self._new], index)

    def _find(self, index: int) -> int:
        if (found := self._match(index)) is None:
            number = self._old[min(index, len(self._old) - 1)][0]
            raise Failure(f"line {number}, where the run stands, cannot be found in the edited file")
        return found


def _is_pending(entry: Entry) -> bool:
    return isinstance(entry, Lines) or (isinstance(entry, Line) and entry.place is not None and not entry.place.inner)
