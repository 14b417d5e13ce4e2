"""Starting a run, and taking up a stored one. Call these on the event loop that is to drive it."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any

from stepwell.engine.notices import TaskBegan, TaskEnded
from stepwell.engine.places import Source, is_url
from stepwell.engine.text import BadInput
from stepwell.runtime.launch import launching
from stepwell.runtime.launch.launching import (
    WHOLE,
    Launch,
    Part,
    addressed,
    chosen,
    from_file,
    from_text,
    missing_callees,
    unused,
)
from stepwell.runtime.launch.var_files import read_hosts, read_variables
from stepwell.runtime.questions.prompt import Prompt
from stepwell.runtime.run import Attendees, Run
from stepwell.service import open_runs
from stepwell.store import Store
from stepwell.store.options import Confirm, Interrupted, OnError, Options
from stepwell.store.usage import UsageTotals

__all__ = [
    "WHOLE",
    "Attendees",
    "Confirm",
    "Interrupted",
    "Launch",
    "OnError",
    "Options",
    "Part",
    "Run",
    "Store",
    "StoredRun",
    "UsageTotals",
    "addressed",
    "chosen",
    "dry_run",
    "final_variables",
    "for_prompt",
    "from_address",
    "from_file",
    "from_text",
    "home",
    "host_results",
    "missing_callees",
    "openers",
    "read_hosts",
    "read_variables",
    "relaunch",
    "start",
    "unused",
]  # fmt: skip


def start(launch: Launch, options: Options, attendees: Attendees, store: Store | None = None) -> Run:
    """A new run, which does nothing until its `execute` is awaited."""
    launching.check_values(launch.program, launch.variables)
    store = store or Store()
    return Run.start(store, open_runs.announced(store, launch), options, attendees)


def dry_run(
    launch: Launch, options: Options, attendees: Attendees, show: Callable[[Prompt], None]
) -> AbstractContextManager[Run]:
    """One that performs nothing and is not stored. `show` gets each question that a person would have to answer."""
    from stepwell.runtime import dry_run

    launching.check_values(launch.program, launch.variables)
    return dry_run.dry_run(launch, options, attendees, show)


def from_address(address: str, directory: Path | None, part: Part, trust: bool) -> Launch:
    """A file or a URL, either of which may end in an #anchor."""
    if is_url(address):
        from stepwell.runtime.launch.remote import from_url

        return from_url(address, directory, part, trust)
    file, _, anchor = address.rpartition("#")
    if os.path.lexists(address) or not file:
        return from_file(Path(address), directory, part)
    return launching.within(from_file(Path(file), directory, part), anchor)


def relaunch(loaded: Launch, directory: Path | None, part: Part) -> Launch:
    """A program that was read earlier, to be run as it was then, in another directory or in part."""
    if loaded.program is not None:
        return launching.from_program(loaded.program, directory, part, Path(loaded.path))
    if part != WHOLE:
        raise BadInput("only a runbook can be run in part, or on hosts", loaded.source.file)
    return loaded._replace(directory=from_text(loaded.source.language, "", directory).directory)


def for_prompt(launch: Launch, startup_file: str, startup_text: str) -> Launch:
    """A run that executes the start-up file, and then keeps asking for a line."""
    return launch._replace(source=Source("neuro", startup_text, startup_file, options={"prompt": True}))


def home() -> Path:
    """The store's folder, which is made if need be."""
    with closing(Store()) as store:
        return store.home


def final_variables(run: Run) -> dict[str, Any]:
    """Their values where the run ended, or where it failed."""
    from stepwell.debugger.evaluating import readable

    main = run.machine.main
    assert main is not None
    frame = main.failed_state.frame if main.failed_state else main.frame
    return {name: each.value for name, each in readable(run, frame, main.shell.state).items()}


def host_results(run: Run) -> dict[str, str]:
    """For a run on several hosts, how it went on each: success, failed, killed, unfinished or not started."""
    hosts = run.launch.source.options.get("hosts", ())
    results, names = dict.fromkeys(hosts if len(hosts) > 1 else (), "not started"), {}
    for record in run.store.records(run.info, kinds=(TaskBegan, TaskEnded)) if results else ():
        if isinstance(event := record.event, TaskBegan):
            names[event.task] = event.name
        if (host := names.get(event.task)) in results:
            results[host] = getattr(event, "result", "unfinished")
    return results


def openers(hosts: Path | Sequence[str]) -> list[str]:
    """The commands that open a shell on each host of a hosts file, or of a list of names."""
    if isinstance(hosts, Path):
        return read_hosts(hosts)
    if (odd := next((host for host in hosts if not re.fullmatch(r"\w[\w@.:%-]*", host)), None)) is not None:
        raise BadInput(f"{odd!r} is not a host name")
    return [f"ssh {host}" for host in hosts]


class StoredRun:
    """A run that is to be taken up, by its id or the start of it. With none, the latest."""

    def __init__(self, run_id: str | None, store: Store | None = None) -> None:
        from stepwell.runtime.resume import resuming

        self.store = store or Store()
        self.info = self.store.find(run_id)
        self.launch = resuming.stored_launch(self.store, self.info)
        self.options = resuming.options_outside_debugger(self.store, self.info)

    @property
    def edited(self) -> bool:
        """Whether its file was saved after it stopped."""
        from stepwell.runtime.resume import resuming

        return resuming.edited_since(self.info)

    async def resume(
        self,
        options: Options,
        attendees: Attendees,
        variables: Mapping[str, Any],
        directory: Path | None = None,
        reload: bool = False,
    ) -> Run:
        """The run as it stood, ready for `execute`."""
        from stepwell.runtime.resume import resuming

        launching.check_values(self.launch.program, variables)
        launch = self.launch._replace(variables=variables, directory=(directory or self.launch.directory).resolve())
        return await resuming.resume(self.store, self.info, launch, options, attendees, reload)
