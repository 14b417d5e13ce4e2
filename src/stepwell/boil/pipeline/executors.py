"""Stage 3: plans become changes. Each goes through `Draft.add`, which checks the safety rules."""

from collections.abc import Callable
from types import MappingProxyType

from stepwell.boil.deletions.pieces import MODE, Piece
from stepwell.boil.errors import Unsafe
from stepwell.boil.pipeline.draft import Draft
from stepwell.boil.pipeline.models import RepairPlan, RepairResult


def restore_full(plan: RepairPlan, draft: Draft) -> RepairResult:
    """All that the file lacks. Whatever the user wrote in it stays."""
    return _restore(plan, draft, lambda _: True)


def restore_permissions(plan: RepairPlan, draft: Draft) -> RepairResult:
    return _restore(plan, draft, lambda piece: piece.kind == MODE)


def restore_pieces(plan: RepairPlan, draft: Draft) -> RepairResult:
    wanted = set(plan.params.get("pieces", ()))
    return _restore(plan, draft, lambda piece: piece.id in wanted)


def _restore(plan: RepairPlan, draft: Draft, is_wanted: Callable[[Piece], bool]) -> RepairResult:
    path = plan.target_file
    file = draft.damage.files.get(path)
    pieces = list(filter(is_wanted, file.pieces)) if file else []
    try:
        if not pieces:
            raise Unsafe(draft.damage.blocked.get(path, f"the ref has nothing of that kind which {path} lacks"))
        draft.add(path, pieces)
    except Unsafe as refusal:
        return RepairResult(False, [plan], [], str(refusal))
    return RepairResult(True, [plan], [path])


EXECUTORS = MappingProxyType(
    {
        "restore_full": restore_full,
        "restore_permissions": restore_permissions,
        "restore_symbol": restore_pieces,
        "restore_hunk": restore_pieces,
    }
)
