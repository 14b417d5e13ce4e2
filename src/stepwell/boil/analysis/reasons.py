"""Why each piece of a repair is there. Every chain of reasons ends at the command or at surviving code."""

from collections import deque

from stepwell.boil.analysis.dependencies import Dependencies
from stepwell.boil.analysis.hints import Hints
from stepwell.boil.deletions.pieces import FILE, Piece, Reasons, Selection, in_order


def explain(chosen: Selection, clued: Reasons, hints: Hints, dependencies: Dependencies, otherwise: str) -> Reasons:
    """`clued` holds the errors that named pieces. `otherwise` is said of a piece that nothing is known to lead to."""
    reasons: Reasons = {}

    def spread(start: Reasons) -> None:
        """Breadth first, along the certain references before the guessed ones."""
        new = [piece for piece in in_order(start) if piece in chosen and piece not in reasons]
        reasons.update({piece: start[piece] for piece in new})
        certain, guessed = deque(new), deque(new)
        while certain or guessed:
            user = (certain or guessed)[0]
            targets = dependencies.needs(certain.popleft()) if certain else hints.uses[guessed.popleft()]
            for piece in (piece for piece in targets if piece in chosen and piece not in reasons):
                survivor = dependencies.on_behalf_of.get(piece) if user is piece.parent else None
                reasons[piece] = f"{survivor} refers to it" if survivor else _relation(user, piece)
                certain.append(piece)
                guessed.append(piece)

    used = {piece: "the command reads it" if piece.kind == FILE else "the command calls it" for piece in hints.in_use}
    spread(dependencies.roots | used | clued)
    spread(hints.uses[None])
    rest = [piece for piece in in_order(chosen) if piece not in reasons]
    reached = {other for piece in rest for other in (*dependencies.needs(piece), *hints.uses[piece])}
    for piece in sorted(rest, key=reached.__contains__):
        siblings = hints.damage.files[piece.path].blocks
        is_filler = any(chosen.intersection(block) == {piece} for block in siblings)
        spread({piece: "what is around it cannot be empty" if is_filler else otherwise})
    return reasons


def _relation(user: Piece, piece: Piece) -> str:
    if piece is user.parent:
        return f"it holds {user.label}"
    if user.path == piece.path and user.label == piece.label:
        return f"another form of the one at line {user.line}"
    if not user.definition:
        return f"used by {user.path}"
    return f"used by {user.label}" + (f" in {user.path}" if user.path != piece.path else "")
