"""`stepwell check`: pages, folders of them, and the alerts that should lead to them. Nothing runs."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from stepwell.engine.text import BadInput
from stepwell.runbook.check import Finding
from stepwell.runbook.check.markup import Markup
from stepwell.runtime.launch.loading import load_text
from stepwell.service.checking.formats import as_annotation, as_sarif, as_text
from stepwell.service.checking.pages import Checker, Page, unreadable
from stepwell.service.checking.settings import unknown_rule
from stepwell.service.finding.files import MARKDOWN, walk

__all__ = ["Finding", "as_annotation", "as_sarif", "as_text", "check_paths"]

NOT_THE_TEAMS = frozenset({"vendor", "third_party", "site-packages", "testdata", "fixtures", "archetypes"})  # folders
LEAST_BATCH = 8  # pages, for which a process is worth starting
BATCHES_PER_JOB = 8  # so that all finish together, though pages differ in size


def check_paths(
    paths: Sequence[str],
    rule_paths: Sequence[str],
    enabled: Collection[str],
    ignored: Collection[str],
    jobs: int | None,
) -> Iterator[tuple[str, Finding]]:
    """Each finding with its file, in the same order however many processes work. Raises BadInput for bad settings."""
    if problem := unknown_rule((*enabled, *ignored)):
        raise BadInput(problem)
    checker = Checker(enabled, ignored)
    pages = _files(paths, (*MARKDOWN, ".neuro", ".moo"), checker)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if (jobs := min(jobs or cores, len(pages) // LEAST_BATCH)) > 1:
        yield from _in_parallel(pages, enabled, ignored, jobs)
    else:
        yield from ((page.file, finding) for page in pages for finding in checker.page(page))
    if rule_paths:
        yield from _alerts(_files(rule_paths, (".yml", ".yaml", ".rules"), checker), paths, checker)


def _files(paths: Sequence[str], suffixes: tuple[str, ...], checker: Checker) -> list[Page]:
    pages: dict[str, Page] = {}
    for path in paths:
        found = [Page(path)]
        if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises for a folder that may not be entered
            names = (name for name, _ in walk(Path(path).resolve(), suffixes))
            found = [Page(str(Path(path, name)), path) for name in names if NOT_THE_TEAMS.isdisjoint(name.split("/"))]
        if not found:
            raise BadInput(f"this folder has no file that ends in {', '.join(suffixes)}", path)
        pages |= {os.path.normpath(page.file): page for page in found if not checker.excludes(page.file)}
    return list(pages.values())


def _in_parallel(
    pages: list[Page], enabled: Collection[str], ignored: Collection[str], jobs: int
) -> Iterator[tuple[str, Finding]]:
    import signal
    from concurrent.futures import ProcessPoolExecutor

    size = max(len(pages) // (jobs * BATCHES_PER_JOB), LEAST_BATCH)
    batches = [pages[start : start + size] for start in range(0, len(pages), size)]
    pool = ProcessPoolExecutor(jobs, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_DFL))
    try:
        for found in pool.map(partial(_check_batch, enabled, ignored), batches):
            yield from found
    finally:
        pool.shutdown(cancel_futures=True)


def _check_batch(enabled: Collection[str], ignored: Collection[str], pages: list[Page]) -> list[tuple[str, Finding]]:
    checker = Checker(enabled, ignored)
    return [(page.file, finding) for page in pages for finding in checker.page(page)]


def _alerts(files: list[Page], paths: Sequence[str], checker: Checker) -> Iterator[tuple[str, Finding]]:
    from stepwell.service.checking import alert_rules
    from stepwell.service.finding.index import Index

    folders = dict.fromkeys(path if path.is_dir() else path.parent for path in map(Path, paths) if path.exists())
    with ExitStack() as stack:
        indexes = [stack.enter_context(Index(folder)) for folder in folders]
        for file, folder in files:
            text = ""
            try:
                text = load_text(Path(file))
                rules = alert_rules.rules_in(text, file) if not folder or "alert:" in text else None
                if rules is None and not folder:
                    raise BadInput("this is neither a Prometheus rule file nor a PrometheusRule", file)
                findings = list(alert_rules.missing(rules or (), indexes))
            except BadInput as error:
                findings = [unreadable(file, error)]
            yield from ((file, finding) for finding in checker.kept(file, Markup(text), findings))
