"""Jumps and reloads, each tried on a copy of the stack first, so that a refusal changes nothing."""

from pathlib import Path

from stepwell.engine.entries import Entry
from stepwell.engine.places import Source
from stepwell.engine.signals import Failure
from stepwell.engine.tasks import Task
from stepwell.engine.text import BadInput
from stepwell.runs import launching
from stepwell.runs.run import Run


def pending(task: Task) -> list[Entry]:
    """Top first, the one in progress included."""
    if task.done and task.wreck is not None:
        return list(task.wreck.entries)
    return [*filter(None, [task.entry]), *task.stack]


def reloaded(run: Run) -> Source:
    """The Source that takes up the run's file as it is now."""
    if not run.info.file or run.machine.main is None:
        raise BadInput("this run did not come from a file, so there is nothing to reload")
    launch = launching.from_file(Path(run.info.file), run.launch.directory)
    source = Source(
        launch.source.language, launch.source.text, run.launch.source.file, 1, {**launch.source.options, "reload": True}
    )
    _rehearse(run, run.machine.main, source)
    return source


def jump(run: Run, task: Task, place: str) -> Source:
    source = Source(run.launch.source.language, "", run.launch.source.file, options={"jump": place})
    _rehearse(run, task, source)
    return source


def _rehearse(run: Run, task: Task, source: Source) -> None:
    entry = run.machine.languages(source.language).entry(source)
    rehearse = getattr(entry, "rehearse", None)
    if rehearse is None:
        raise BadInput(f"a {source.language} program cannot be changed or jumped in while it runs")
    try:
        rehearse(pending(task))
    except Failure as refusal:
        raise BadInput(refusal.message) from None
