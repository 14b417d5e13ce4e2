"""The part of a runbook that `--only`, `--from` or a jump picks."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from stepwell.runbook.execution.book import Book, Library, Scope, sets
from stepwell.runbook.program import Command, CommandStep, Program, Step, walk


class Selection(NamedTuple):
    steps: frozenset[str]  # the addresses of top-level steps
    named: frozenset[str]  # sections and steps that were asked for by name, and so run without a question
    read: frozenset[str] = frozenset()  # sections whose closing text is on the path
    onward: bool = False  # all that follows a named step is picked too

    def enters(self, scope: Scope) -> bool:
        return any(self.takes(each) for each in scope.family())

    def takes(self, scope: Scope) -> bool:
        """Whether any of the section's own steps is picked."""
        return any(scope.address(step) in self.steps for step in scope.procedure.steps)

    def omitted_names(self, book: Book) -> frozenset[str]:
        """What the steps that are left out would have set."""
        steps = [
            s for scope in book.scopes.values() for s in scope.procedure.steps if scope.address(s) not in self.steps
        ]
        return frozenset(name for step in walk(tuple(steps)) for name in sets(step))

    def omitted_moves(self, book: Book) -> list[Command]:
        """The changes of directory or context that would have come before a picked step."""
        steps = [(scope.address(s) in self.steps, s) for scope in book.scopes.values() for s in scope.procedure.steps]
        last = max((step.line for picked, step in steps if picked), default=0)
        omitted = walk(tuple(step for picked, step in steps if not picked and step.line < last))
        return [
            each for step in omitted if isinstance(step, CommandStep) for each in step.commands if each.changes_context
        ]


def pick(book: Book, names: Sequence[str], start: str | None) -> Selection | None:
    if names:
        return only(book, names)
    return onward(*book.locate(start)) if start else None


def whole_sections(program: Program, names: Sequence[str], start: str | None) -> set[str] | None:
    """The sections that are picked with all their steps, or None if nothing is left out."""
    book = Book(Library({}, lambda: None), program, "")
    if (picked := pick(book, names, start)) is None:
        return None
    scopes = book.scopes.items()
    return {name for name, scope in scopes if picked.steps.issuperset(map(scope.address, scope.procedure.steps))}


def only(book: Book, names: Iterable[str]) -> Selection:
    steps: set[str] = set()
    named: set[str] = set()
    read: set[str] = set()
    for name in names:
        scope, step = book.locate(name)
        if step is None:
            steps.update(each.address(s) for each in scope.family() for s in each.procedure.steps)
            read.update(each.procedure.id for each in scope.family())
        else:
            steps.add(scope.address(outermost(scope, step)))
            named.add(scope.address(step))
        named.update(_ancestry(scope))
    return Selection(frozenset(steps), frozenset(named), frozenset(read))


def onward(scope: Scope, step: Step | None, asks: bool = False) -> Selection:
    """If it `asks`, the section keeps its own question, and the choice that it belongs to."""
    scopes = list(scope.book.scopes.values())
    own = scope.procedure.steps
    first = 0 if step is None else [each.id for each in own].index(outermost(scope, step).id)
    later = scopes[list(scope.book.scopes).index(scope.procedure.id) + 1 :]
    steps = {*map(scope.address, own[first:]), *(each.address(s) for each in later for s in each.procedure.steps)}
    named = {*_ancestry(scope), *([scope.address(step)] if step else [])} - ({scope.procedure.id} if asks else set())
    read = frozenset(each.procedure.id for each in (scope, *later))
    return Selection(frozenset(steps), frozenset(named), read, onward=True)


def outermost(scope: Scope, step: Step) -> Step:
    """A nested step is never picked without the condition, loop or target around it."""
    return next(top for top in scope.procedure.steps if any(each is step for each in walk((top,))))


def _ancestry(scope: Scope) -> set[str]:
    own = scope.procedure.id
    return {name for name, each in scope.book.scopes.items() if any(m.procedure.id == own for m in each.family())}
