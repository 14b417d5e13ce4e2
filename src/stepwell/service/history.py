"""Stored runs: listing them, reporting on them, and pruning them."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from stepwell.engine.text import BadInput
from stepwell.store import RunInfo, Store, database_url, default_home, needing_psycopg

__all__ = ["Pruned", "RunInfo", "copy_store", "latest", "prune", "report_text", "save_report", "suggest"]


SUFFIXES = {".html": "html", ".htm": "html", ".json": "json", ".xml": "junit"}


class Pruned(NamedTuple):
    chosen: list[RunInfo]
    removed: int
    kept: int  # since they can be resumed


def latest(limit: int) -> list[RunInfo]:
    """Newest first."""
    return Store(looking=True).runs(limit)


def save_report(
    run_id: str | None, form: str | None, path: Path | None, store: Store | None = None, full: bool = False
) -> None:
    """To a file, or else to stdout. By default, in the format that the file's name says, or else in Markdown."""
    from stepwell.history import report

    store = store or Store(looking=True)
    report.save(store, store.find(run_id), form or SUFFIXES.get(path.suffix.lower() if path else "", "md"), path, full)


def report_text(run_id: str | None, form: str, full: bool = False) -> str:
    from stepwell.history import report

    if form not in report.WRITERS:
        raise BadInput(f"the format must be one of {', '.join(report.WRITERS)}")
    with closing(Store(looking=True)) as store:
        return "".join(report.render(store, store.find(run_id), form, full))


def suggest(run_id: str | None, file: Path | None) -> tuple[bytes, Path, list[str]]:
    """A patch with what people changed during the run, the folder in which it applies, and what it leaves out."""
    from stepwell.history.suggest import suggest

    with closing(Store(looking=True)) as store:
        return suggest(store, store.find(run_id), file)


def prune(run_ids: Sequence[str], age: float, unfinished: bool, dry_run: bool) -> Pruned:
    """The runs that are named, or else those idle for `age` seconds. A live run is never removed."""
    from stepwell.store import pruning

    store = Store(looking=True)
    found = list(dict.fromkeys(map(store.find, run_ids)) if run_ids else pruning.idle(store, age))
    if live := next((run for run in found if run.status == "running"), None):
        raise BadInput(f"run {live.id} is still running; nothing was removed")
    chosen = [run for run in found if run_ids or unfinished or not run.resumable]
    return Pruned(chosen, len(chosen) if dry_run else pruning.prune(store, chosen), len(found) - len(chosen))


def copy_store(home: Path | None) -> dict[str, int]:
    """From SQLite into the PostgreSQL database that the environment names. Gives the number of rows in each table."""
    if not (url := database_url()):
        raise BadInput("set STEPWELL_DATABASE_URL to the empty PostgreSQL database to copy into")
    with needing_psycopg():
        from stepwell.store.postgres import copying
    return copying.copy(home or default_home(), url)
