"""The first half of the search: restore more until the command passes."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from stepwell.boil.deletions.pieces import Piece, Selection, in_order
from stepwell.boil.pipeline.proposal import Proposal
from stepwell.boil.search.state import Search

_MOST_CLUE_ROUNDS = 12  # a tool that names one missing thing at a time is slower than bisecting


def grow(search: Search, passing: Selection) -> None:
    """Follow the trace and the clues. When they run out, restore ever more of `passing`."""
    guesses = search.hints.seen_in_use()
    if search.verdict.passed:  # a resumed repair, which may lack what its pieces refer to
        _advance(search, search.propose(search.chosen, None, {}))
    for _ in range(_MOST_CLUE_ROUNDS):
        if search.verdict.passed or not _advance(search, search.propose(search.chosen, search.verdict, guesses)):
            break
        guesses = {}
    explained = search.chosen
    for pieces in _ever_more(search, passing):
        if search.verdict.passed:
            break
        _advance(search, search.propose(search.chosen, None, dict.fromkeys(in_order(pieces), "found by search")))
    search.doubtful = search.chosen - explained


def _ever_more(search: Search, passing: Selection) -> Iterator[list[Piece]]:
    words = set(re.findall(r"\w+", search.verdict.evidence))
    yield [piece for piece in passing if words.intersection(_spellings(piece))]
    yield [piece for piece in passing if piece.path in search.trace.opened]
    yield list(passing)
    yield list(search.damage.everything)


def _spellings(piece: Piece) -> tuple[str, ...]:
    return piece.names or tuple(re.findall(r"\w+", PurePosixPath(piece.path).stem)[-1:])


def _advance(search: Search, proposal: Proposal) -> bool:
    if proposal.selection == search.chosen:
        return False
    search.check_iterations()
    search.adopt(proposal, search.tester.test(proposal.selection, "trying a repair"))
    return True
