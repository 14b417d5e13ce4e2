"""Handing a run to another store, as one file. Only one of the two copies can be resumed at a time."""

import os
import tempfile
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path

from stepwell.engine.inputs import Start
from stepwell.engine.text import BadInput
from stepwell.history import archive
from stepwell.history.archive import Archive, Header
from stepwell.runtime.languages import Languages
from stepwell.store import RunInfo, Store, annotations, transfer
from stepwell.store.approvals import PendingApprovals
from stepwell.store.events import Exported, Imported
from stepwell.store.ownership import Ownership, account

HANDED_OVER = "handed_over"


def export_run(run_id: str | None, path: Path | None) -> tuple[RunInfo, Path]:
    """Returns the run as it stood, and the file. A run that has completed is only copied."""
    with closing(Store()) as store, ExitStack() as stack:
        ownership = store.own((found := store.find(run_id)).id)
        stack.callback(ownership.release)
        run, path = _exportable(store, found, ownership), path or Path(f"stepwell-{found.id}.run")
        if path.exists() and not path.is_file():
            raise BadInput("the run can be written only to a regular file", str(path))
        exported = Exported(os.uname().nodename, run.status)
        marks = [transfer.annotation(store, run, exported, account())] * (run.resumable and found.status != HANDED_OVER)
        try:
            draft = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=path.resolve().parent)), "run")
            with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                archive.write(file, run, chain(transfer.pieces(store, run), marks))
                file.flush()
                os.fsync(file.fileno())
            for mark in marks:  # first: a crash must not leave two copies that can go on
                transfer.annotate(store, run, mark)
            if run.resumable:
                _let_go(store, run, ownership)
            draft.replace(path.resolve())
        except OSError as error:
            raise BadInput(f"cannot write the run: {error.strerror}", str(path)) from None
    return run, path


def _exportable(store: Store, found: RunInfo, ownership: Ownership) -> RunInfo:
    """As it stands now that it is ours, with the status that it is to have elsewhere."""
    run = store.find(found.id)
    if store.latest(run, Start) is None:
        raise BadInput(f"run {run.id} was stopped before anything began; start it again")
    with store.database.faults():
        if ownership.marked_after(store.end(run)):
            raise BadInput(f"the store has lost the end of run {run.id}. Resume it here first, which records that")
    if run.status != HANDED_OVER:
        return run._replace(status="crashed") if run.status == "running" else run
    exports = [each for each in annotations.of(store, run) if isinstance(each.event, Exported)]
    if not exports or exports[-1].seq != store.end(run):
        raise BadInput(f"the import of run {run.id} was cut off; import its file again")
    return run._replace(status=exports[-1].event.status)


def _let_go(store: Store, run: RunInfo, ownership: Ownership) -> None:
    transfer.set_status(store, run, ownership, HANDED_OVER)
    for asked in (pending := PendingApprovals(store)).of(run):
        pending.remove(run, asked.request)


def import_run(path: Path, directory: Path | None, runbook: Path | None) -> RunInfo:
    """Nothing is stored unless all of the file can be read. A run that this store handed over is taken back."""
    with ExitStack() as stack:
        try:
            source = Archive(stack.enter_context(path.open("rb")), str(path))
        except OSError as error:
            raise BadInput(str(error.strerror), str(path)) from None
        header, end = source.header, source.verify(Languages().catalog)
        store = stack.enter_context(closing(Store()))
        ownership = store.own(header.id)
        stack.callback(ownership.release)
        known = _earlier_copy(store, source, end)
        run = transfer.register(store, _placed(header, known, directory, runbook))._replace(step=header.step)
        transfer.add_missing(store, run, ownership, source.pieces())
        annotations.add(store, run, Imported(os.uname().nodename, header.directory, header.file), account())
        transfer.set_status(store, run, ownership, header.status)  # last: a part of a journal must never be resumed
        return store.find(run.id)


def _earlier_copy(store: Store, source: Archive, end: int) -> RunInfo | None:
    try:
        known = store.find(source.header.id)
    except BadInput:
        return None
    if known.status != HANDED_OVER:
        raise BadInput(f"this store has run {known.id} already; to replace it, first 'stepwell runs prune {known.id}'")
    theirs = (piece for piece in source.pieces() if isinstance(piece, transfer.EventRow))
    if store.end(known) > end or any(a != b for a, b in zip(transfer.events(store, known), theirs, strict=False)):
        raise BadInput(f"run {known.id} went on here after this file was written; import the latest file")
    return known


def _placed(header: Header, known: RunInfo | None, directory: Path | None, runbook: Path | None) -> RunInfo:
    """In the directory that it had, if that is here, or else in the current one. Its file moves with it."""
    earlier = [each.directory for each in (known, header) if each and os.path.isdir(each.directory)]  # noqa: PTH112
    here = (directory or Path(earlier[0] if earlier else "")).resolve()
    file = known.file if known and directory is None else header.file
    if runbook is not None:
        file = str(runbook.resolve())
    elif file and file == header.file and Path(file).is_relative_to(header.directory):
        file = str(here / Path(file).relative_to(header.directory))
    times = header.started, header.started
    return RunInfo(0, header.id, header.name, file, header.language, str(here), account(), *times, HANDED_OVER, "")
