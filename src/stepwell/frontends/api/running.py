"""A whole run in one call, with nobody to ask: `stepwell run` without a terminal."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, Literal, TextIO, Unpack

from stepwell.frontends.api.errors import public_errors
from stepwell.frontends.api.output import Output
from stepwell.frontends.api.programs import Runnable
from stepwell.frontends.api.settings import Settings, prepare, prepare_again
from stepwell.frontends.api.worker import Worker
from stepwell.service import history, notes, progress, runs
from stepwell.service.runs import Attendees, Run, Store, StoredRun


@dataclass(frozen=True, kw_only=True)
class Result:
    id: str  # for `stepwell resume` and `stepwell report`
    status: str  # completed, failed, stopped, waiting or interrupted
    exit_status: int
    message: str  # why it did not complete
    output: str = field(repr=False)
    variables: dict[str, Any] = field(repr=False)
    hosts: dict[str, str] = field(repr=False)  # how it went on each, if there were several
    not_done: list[dict[str, Any]] = field(repr=False)

    @property
    def ok(self) -> bool:
        return self.exit_status == 0

    def __bool__(self) -> bool:
        """Or `if stepwell.run(...)` would hold for a run that failed."""
        return self.ok


def run(program: Runnable, **settings: Unpack[Settings]) -> Result:
    """Run a file or a Program until it ends, fails, or needs a person. Only `read` steps run without `confirm`.

    KeyboardInterrupt stops the command that is under way, and leaves the run to be resumed.
    """
    with public_errors():
        launch, options = prepare(program, settings)

    async def start(store: Store, attendees: Attendees) -> Run:
        return runs.start(launch, options, attendees, store)

    return _execute(start, settings.get("echo"))


def resume(run_id: str | None = None, *, reload: bool = False, **settings: Unpack[Settings]) -> Result:
    """Go on with a stored run, by default the latest, as `run` would. `reload` takes up its edited file."""

    async def take_up(store: Store, attendees: Attendees) -> Run:
        stored = StoredRun(run_id, store)
        launch, options = prepare_again(stored.launch, stored.options, settings)
        return await stored.resume(options, attendees, launch.variables, launch.directory, reload)

    return _execute(take_up, settings.get("echo"))


def report(
    run_id: str | None = None, format: Literal["md", "html", "json", "junit"] = "md", *, full: bool = False
) -> str:
    """What `stepwell report` writes. In Markdown that is a summary, unless it is `full`."""
    with public_errors():
        return history.report_text(run_id, format, full)


def note(text: str, run_id: str | None = None) -> None:
    """Add a note to the report of a run, live or over. By default that is the latest."""
    with public_errors():
        notes.add_to(run_id, text)


def _execute(begin: Callable[[Store, Attendees], Awaitable[Run]], echo: TextIO | None) -> Result:
    output, worker = Output(echo), Worker()

    async def execute() -> Result:
        run = await begin(worker.clean_ups.enter_context(closing(Store())), Attendees(listener=output))
        execution = asyncio.create_task(run.execute())
        worker.clean_ups.push_async_callback(asyncio.wait, [execution])
        worker.clean_ups.callback(run.leave)
        closed = await execution
        return Result(
            id=run.info.id,
            **closed._asdict(),
            output=output.text,
            variables=deepcopy(runs.final_variables(run)),
            hosts=runs.host_results(run),
            not_done=progress.not_done(run.store, run.info),
        )

    with closing(worker):
        return worker.wait_for(execute)
