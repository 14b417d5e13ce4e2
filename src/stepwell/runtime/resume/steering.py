"""Jumps and reloads, each tried on a copy of the stack first, so that a refusal changes nothing."""

from pathlib import Path

from stepwell.engine.entries import Entry
from stepwell.engine.places import Source
from stepwell.engine.signals import Failure
from stepwell.engine.tasks import Task
from stepwell.engine.text import BadInput
from stepwell.runtime.launch import launching
from stepwell.runtime.run import Run


def pending(task: Task) -> list[Entry]:
    """Top first, the one in progress included."""
    if task.done and task.failed_state is not None:
        return list(task.failed_state.entries)
    return [*filter(None, [task.entry]), *task.stack]


def reloaded(run: Run) -> Source:
    """The Source that takes up the run's file as it is now."""
    if not run.info.file or run.machine.main is None:
        raise BadInput("this run did not come from a file, so there is nothing to reload")
    if (own := run.launch.source).language == "moo":
        raise BadInput("a MOO program cannot be reloaded, as it is compiled whole; resume it as it was, or run it anew")
    edited = launching.from_file(Path(run.info.file), run.launch.directory).source
    if edited.language != own.language:  # it was reached by a link with another suffix
        raise BadInput(f"its name does not say that it is a {own.language} file, so it is not reloaded", run.info.file)
    before = {"before": own.text} if own.language == "neuro" else {}  # a runbook's entries know their program
    source = Source(own.language, edited.text, own.file, 1, {**edited.options, **before, "reload": True})
    for task in reloading(run):
        _rehearse(run, task, source)
    return source


def reloading(run: Run) -> list[Task]:
    """The main task, and those of the unfinished hosts. A background task goes on as it was written."""
    assert run.machine.main is not None
    if not run.launch.source.options.get("hosts"):
        return [run.machine.main]
    from stepwell.runbook.execution.control.fleet import HOSTS

    hosts = run.machine.main.locals.get(HOSTS, {}).values()
    return [run.machine.main, *(task for task in hosts if pending(task))]


def jump(run: Run, task: Task, place: str) -> Source:
    own = run.launch.source
    if own.language == "moo":
        raise BadInput("there is no jumping in MOO code; set a variable to steer it, or reset to start again")
    # A runbook's entries know their program. A script's do not, and a forked task does not run the script.
    text = own.text if own.language == "neuro" and task is run.machine.main else ""
    source = Source(own.language, text, own.file, options={"jump": place})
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
