"""A patch for a run's pages, with the commands that people edited or added during it. No file is written.

`amendments` reads them from the journal, `page` finds their steps in the file as it is now, `placeholders` takes the
run's values out again, and `editing` writes them as the page would.
"""

import os
from collections.abc import Iterator
from difflib import unified_diff
from pathlib import Path
from typing import NamedTuple

from stepwell.engine.text import BadInput
from stepwell.history.suggest.amendments import Amendments, Visit
from stepwell.history.suggest.editing import split
from stepwell.history.suggest.page import Page
from stepwell.store import RunInfo, Store


class Suggestion(NamedTuple):
    patch: bytes
    root: Path  # where `git apply` takes it
    left_out: list[str]  # each with its place and the reason


def suggest(store: Store, info: RunInfo, file: Path | None = None) -> Suggestion:
    """`file` is where the runbook is now, if not where the run had it."""
    if info.language != "runbook":
        raise BadInput(f"run {info.id} is of a script, and only a runbook can be patched")
    amendments = Amendments()
    for record in store.records(info, until=store.end(info)):
        amendments(record)
    pages: dict[Path, list[Visit]] = {}
    for visit in amendments.visits():
        pages.setdefault(_path(visit, amendments, info, file), []).append(visit)
    left_out: list[str] = []
    texts = {path: _amended(path, visits, amendments, left_out) for path, visits in pages.items()}
    changed = {path: pair for path, pair in texts.items() if pair[0] != pair[1]}
    root = _root(list(changed))
    lines = (line for path, pair in changed.items() for line in _diff(path.relative_to(root), *pair))
    return Suggestion("".join(lines).encode(errors="surrogateescape"), root, left_out)


def _path(visit: Visit, amendments: Amendments, info: RunInfo, file: Path | None) -> Path:
    source = amendments.source
    assert source is not None
    if file is None and not info.file:
        raise BadInput(f"run {info.id} has no file, since its page was fetched or pasted; name a copy with --file")
    main = (file or Path(info.file)).resolve()
    if visit.place.file == source.file:
        return main
    linked = Path(info.directory, visit.place.file)
    return (main.parent / os.path.relpath(linked, Path(source.options["path"]).parent)).resolve()


def _amended(path: Path, visits: list[Visit], amendments: Amendments, left_out: list[str]) -> tuple[str, str]:
    """The file's text, and what it would become."""

    def leave_out(line: int, command: str, reason: str) -> None:
        left_out.append(f"{os.path.relpath(path)}:{line}: left out, since {reason}: {command}")

    if path.suffix.lower() == ".json":
        raise BadInput("this is a Program, and not the page that it came from; name that with --file", str(path))
    try:
        text = path.read_bytes().decode()
    except OSError as error:
        raise BadInput(f"{error.strerror}; if the runbook has moved, name it with --file", str(path)) from None
    except UnicodeDecodeError:
        raise BadInput("git can patch only text in UTF-8: save the file so", str(path)) from None
    page = Page(text, str(path), amendments.secrets, leave_out)
    page.amend(visits)
    return text, page.text


def _root(paths: list[Path]) -> Path:
    """The top of their repository. Without one, the current folder if that holds them, or else their own."""
    here = Path.cwd().resolve()
    common = Path(os.path.commonpath([path.parent for path in paths] or [here]))
    tops = (folder for folder in (common, *common.parents) if (folder / ".git").exists())
    return next(tops, here if common.is_relative_to(here) else common)


def _diff(path: Path, old: str, new: str) -> Iterator[str]:
    before, after = (_quoted(f"{side}/{path}") for side in "ab")
    yield f"diff --git {before} {after}\n"
    for line in unified_diff(split(old), split(new), before, after):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _quoted(name: str) -> str:
    """As git writes a name that is not plain."""
    spelled = "".join(
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in os.fsencode(name)
    )
    return name if spelled == name and " " not in name else f'"{spelled}"'
