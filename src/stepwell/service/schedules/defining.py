"""Adding, listing and removing schedules, and what a schedule's run is."""

import hashlib
import os
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from stepwell.host.system import read_bytes
from stepwell.runbook.analysis import locate
from stepwell.runtime.launch import launching
from stepwell.runtime.launch.launching import Launch
from stepwell.runtime.secrets.vault import Vault
from stepwell.service.errors import BadInput, RequestError
from stepwell.service.server.folder import Folder
from stepwell.service.server.placement import checked_label
from stepwell.store import Store
from stepwell.store.events import timestamp
from stepwell.store.options import Options
from stepwell.store.schedules import Schedule, Schedules
from stepwell.store.users import Users

# A failure ends the run, so that it is told of. With nobody there, a step that only looks like a command is left out.
READS_ONLY = Options(read_only=True, assume_no=True, on_error="abort")
ANYWHERE = Path("/")


def next_time(cron: str, timezone: str, after: float) -> float:
    try:
        zone = ZoneInfo(timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise BadInput(f"there is no time zone {timezone}; write one such as Europe/Berlin or UTC") from None
    try:
        return next(
            moment.timestamp()
            for moment in CronSim(cron, datetime.fromtimestamp(after, zone))
            if moment.timestamp() > after
        )
    except (CronSimError, StopIteration, ValueError) as error:
        cause = str(error).lower() or "that time never comes"
        raise BadInput(f"{cron!r} is not a cron line such as '0 6 * * MON': {cause}") from None


def launch_of(folder: Folder, file: str, section: str = "") -> Launch:
    """The page as it is now."""
    try:
        launch = folder.launch_file(file)
    except RequestError as error:
        raise BadInput(str(error)) from None
    if launch.program is None:
        raise BadInput("only a runbook can be scheduled: a script's commands have no ratings", file)
    if not section:
        return launch
    locate(launch.program, section)
    return launch._replace(source=replace(launch.source, options={**launch.source.options, "only": [section]}))


def digest_of(folder: Folder, launch: Launch) -> str:
    """Of the page and all that it calls."""
    own = (launch.source.options["markdown"] or launch.source.text).encode(errors="surrogateescape")
    texts = [own, *(read_bytes(path, str(path)) for path in folder.called_by(launch))]
    return hashlib.sha256(b"".join(hashlib.sha256(text).digest() for text in texts)).hexdigest()


def read_page(file: Path, section: str) -> Launch:
    return launch_of(Folder(ANYWHERE), str(file.absolute()), section)


def add(
    launch: Launch, section: str, cron: str, timezone: str, owner: str, variables: Mapping[str, Any], options: Options
) -> dict[str, Any]:
    due = next_time(cron, timezone, time.time())
    launching.check_values(launch.program, variables)
    if unknown := launching.unused(launch, variables):
        raise BadInput(f"the runbook has no use for {', '.join(unknown)}", launch.path)
    _refuse_secrets(launch, {**variables, **options.targets})
    if options.worker:
        checked_label(options.worker)
    consented = "" if options.read_only else digest_of(Folder(ANYWHERE), launch)
    schedule = Schedule(
        os.urandom(4).hex(), launch.path, cron, timezone, owner, section, variables, options, consented, due
    )
    with closing(Store()) as store:
        if owner and Users(store).named(owner) is None:
            raise BadInput(f"there is no user {owner}; 'stepwell user list' lists them")
        Schedules(store).add(schedule)
        return _view(store, schedule)


def listed() -> list[dict[str, Any]]:
    with closing(Store()) as store:
        return [_view(store, schedule) for schedule in Schedules(store).all()]


def remove(schedule_id: str) -> None:
    with closing(Store()) as store:
        if not Schedules(store).remove(schedule_id):
            raise BadInput(f"there is no schedule {schedule_id}; 'stepwell schedule list' lists them")


def _view(store: Store, schedule: Schedule) -> dict[str, Any]:
    status = None
    with suppress(BadInput):  # it has had no run, or that was pruned
        status = store.find(schedule.last_run).status
    overdue = "no server or worker has started it" if schedule.due < time.time() - 60 else ""
    return {
        **{name: getattr(schedule, name) for name in ("id", "file", "section", "cron", "timezone", "owner")},
        "confirm": None if schedule.options.read_only else schedule.options.confirm,
        "next": timestamp(schedule.due),
        "last_run": schedule.last_run or None,
        "last_status": status,
        "problem": overdue or schedule.problem,
    }


def _refuse_secrets(launch: Launch, values: Mapping[str, Any]) -> None:
    assert launch.program is not None
    vault = Vault(lambda secret: None)
    vault.declared.update(each.name for each in launch.program.inputs if each.secret)
    for name, value in launching.named_for(launch.program, values).items():
        vault.learn(name.strip("<>"), value, "input")
        if vault.secrets or vault.is_secret(name):
            raise BadInput(f"{name} holds a secret, and none is stored: put it in the environment of whatever runs it")
