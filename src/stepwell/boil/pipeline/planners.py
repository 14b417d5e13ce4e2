"""Stage 2: from a clue and the state of the tree to plans. A planner changes nothing."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from types import MappingProxyType

from stepwell.boil.deletions.pieces import FILE, HUNK, MODE, Piece, module_name
from stepwell.boil.languages.javascript import IMPLIED_ENDINGS
from stepwell.boil.pipeline.draft import GitState
from stepwell.boil.pipeline.models import ErrorClue, RepairPlan

_MODULE_ENDINGS = (".py", "/__init__.py", ".rs", "/mod.rs")
_SOURCES = (".c", ".cc", ".cpp", ".s", ".S")
_PLANS = MappingProxyType(  # kind of piece -> type of plan, priority, action
    {
        FILE: ("restore_file", 0, "restore_full"),
        MODE: ("restore_permissions", 1, "restore_permissions"),
        HUNK: ("restore_hunk", 3, "restore_hunk"),
    }
)


def plan_for(pieces: list[Piece], reason: str, clue: ErrorClue | None = None) -> RepairPlan:
    """The plan that restores these pieces of one file."""
    plan_type, priority, action = _PLANS.get(pieces[0].kind, ("repair_symbol", 2, "restore_symbol"))
    params = {} if pieces[0].kind in (FILE, MODE) else {"pieces": [piece.id for piece in pieces]}
    return RepairPlan(plan_type, priority, pieces[0].path, action, params, reason, clue)


def missing_file(clue: ErrorClue, state: GitState) -> list[RepairPlan]:
    found = _files(clue.context["path"], IMPLIED_ENDINGS, state)
    if found:
        return _plans(found, clue, state)
    # To a shell, a deleted function is a program that it cannot find.
    return missing_directory(clue, state) or _plans(_hunks_with(clue.context["path"], state), clue, state)


def missing_directory(clue: ErrorClue, state: GitState) -> list[RepairPlan]:
    """The files in it that a passing run read. Failing that, one file is enough to make a folder."""
    name = PurePosixPath(clue.context["path"]).name
    inside = [piece for piece in state.deleted_files if name in PurePosixPath(piece.path).parts[:-1]]
    read = [piece for piece in inside if piece.path in state.opened]
    return _plans(read or _smallest(inside), clue, state)


def permission_denied(clue: ErrorClue, state: GitState) -> list[RepairPlan]:
    run_bits = [piece for piece in state.missing if piece.kind == MODE]
    return _plans(state.at(clue.context["path"], run_bits), clue, state)


def missing_target(clue: ErrorClue, state: GitState) -> list[RepairPlan]:
    """The target itself, its source, its rule, or the whole makefile."""
    target = clue.context["path"]
    found = (
        _files(target, [""], state)
        or _files(target.removesuffix(".o"), _SOURCES, state)
        or _hunks_with(target, state)
        or _files("", ["Makefile", "makefile", "GNUmakefile"], state)
    )
    return _plans(found, clue, state)


def missing_module(clue: ErrorClue, state: GitState) -> list[RepairPlan]:
    return _plans(_files(clue.context["module"].replace(".", "/"), _MODULE_ENDINGS, state), clue, state)


def missing_name(clue: ErrorClue, state: GitState) -> list[RepairPlan]:
    """Definitions of the name, narrowed by whatever the error says about where it was expected."""
    name, owner = clue.context["name"], clue.context.get("owner", "").rpartition(".")[2]
    found = [piece for piece in state.missing if name in piece.names]
    owned = [
        piece for piece in found if piece.definition and owner in (*piece.definition.scope, module_name(piece.path))
    ]
    found = owned or state.at(clue.context.get("file", ""), found) or found
    if not found and owner:
        found = _files(f"{owner}/{name}", _MODULE_ENDINGS, state)
    return _plans(found or _hunks_with(name, state), clue, state)


def unused_name(clue: ErrorClue, state: GitState) -> list[RepairPlan]:
    """The smallest piece that would use the name again."""
    near = state.at(clue.context["file"], state.missing) if "file" in clue.context else state.missing
    users = _containing(clue.context["name"], near, state)
    return _plans(_smallest(users), clue, state)


def syntax_error(clue: ErrorClue, state: GitState) -> list[RepairPlan]:
    """Lines cut from the middle of something, or else the least that fills a block left empty."""
    lacking = state.at(clue.context["file"], state.missing)
    hunks = [piece for piece in lacking if piece.kind == HUNK]
    fillers = [piece for piece in lacking if piece.definition and piece.definition.block is not None]
    return _plans(hunks or _smallest(fillers), clue, state)


def _files(stem: str, endings: Iterable[str], state: GitState) -> list[Piece]:
    return next(filter(None, (state.at(stem + ending, state.deleted_files) for ending in endings)), [])


def _smallest(pieces: list[Piece]) -> list[Piece]:
    return sorted(pieces, key=lambda piece: piece.size)[:1]


def _hunks_with(word: str, state: GitState) -> list[Piece]:
    return _containing(word, [piece for piece in state.missing if piece.kind == HUNK], state)


def _containing(word: str, pieces: list[Piece], state: GitState) -> list[Piece]:
    pattern = re.compile(rb"(?<!\w)%s(?!\w)" % re.escape(word.encode()))
    lines = (line for path in {piece.path for piece in pieces} for line in state.damage.files[path].lines)
    found = {line.piece for line in lines if line.piece and pattern.search(line.text)}
    return [piece for piece in pieces if piece in found]


def _plans(pieces: list[Piece], clue: ErrorClue, state: GitState) -> list[RepairPlan]:
    return [plan_for([piece], clue.source_line, clue) for piece in state.likeliest(pieces)]


PLANNERS = MappingProxyType(
    {
        "missing_file": missing_file,
        "missing_directory": missing_directory,
        "permission_denied": permission_denied,
        "missing_target": missing_target,
        "missing_module": missing_module,
        "missing_name": missing_name,
        "unused_name": unused_name,
        "syntax_error": syntax_error,
    }
)
