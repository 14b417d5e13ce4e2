"""Starts the runs of the schedules that are due. Each process that owns runs has one, and the store picks one."""

import asyncio
import logging
import time
from contextlib import suppress

from stepwell.debugger import Refused
from stepwell.engine.notices import Remarked
from stepwell.engine.text import visible
from stepwell.runtime.launch.launching import Launch, check_values
from stepwell.service.errors import BadInput, NoWorker, RequestError, StoreError
from stepwell.service.schedules.defining import digest_of, launch_of, next_time
from stepwell.service.server import unattended
from stepwell.service.server.placement import Elsewhere
from stepwell.service.server.workspace import ENDED, Caller, Workspace
from stepwell.store.events import timestamp
from stepwell.store.options import Options
from stepwell.store.schedules import Schedule, Schedules

TICK_SECONDS = 1.0
LATEST_SECONDS = 600  # after its time. What was meant for the night must not run at noon
CHANGED = "The page has changed since it was scheduled, so the schedule's consent does not hold. Schedule it anew."


class Scheduler:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._schedules = Schedules(workspace.store)

    async def run(self) -> None:
        """Until cancelled."""
        while True:
            await asyncio.sleep(TICK_SECONDS)
            with suppress(StoreError):
                for schedule in self._schedules.all(due_by=time.time()):
                    if self._workspace.folder.holds(schedule.file):
                        await self._take_turn(schedule)

    async def _take_turn(self, schedule: Schedule) -> None:
        workspace, is_late, problem = self._workspace, time.time() > schedule.due + LATEST_SECONDS, ""
        try:
            launch, options = await asyncio.to_thread(self._prepared, schedule)
            caller = Caller.named(workspace, schedule.owner or workspace.account)
            workspace.registry.require_here(launch, options)
        except (Elsewhere, NoWorker) as error:
            if not is_late:  # another process may yet take it
                return
            problem = str(error) if isinstance(error, NoWorker) else ""
        except (BadInput, RequestError) as error:
            problem = str(error)
        if is_late:
            problem = problem or f"nothing was there to start it at {timestamp(schedule.due)}"
        problem, run_id = problem or self._overlap(schedule), schedule.last_run
        if not self._schedules.claim(schedule, next_time(schedule.cron, schedule.timezone, time.time())):
            return
        if not problem:
            try:
                run_id = unattended.start(caller, launch, options).run.info.id
            except (BadInput, RequestError, Refused) as error:
                problem = str(error)
        self._schedules.settle(schedule, run_id, problem)
        if problem and problem != schedule.problem:
            name = workspace.folder.name_of(schedule.file)
            logging.getLogger(__name__).warning("%s", visible(f"The schedule of {name} started no run: {problem}"))
            workspace.announcer.not_started(name, problem)

    def _prepared(self, schedule: Schedule) -> tuple[Launch, Options]:
        folder, options = self._workspace.folder, schedule.options
        launch = launch_of(folder, schedule.file, schedule.section)
        check_values(launch.program, schedule.variables)
        events = [Remarked(0, f"Started by the schedule {schedule.id}: {schedule.cron} ({schedule.timezone}).")]
        if schedule.consented and schedule.consented != digest_of(folder, launch):
            options = Options(targets=options.targets, step_timeout=options.step_timeout, worker=options.worker)
            events.append(Remarked(0, CHANGED, "warning"))
        return launch._replace(variables=schedule.variables, events=tuple(events)), options

    def _overlap(self, schedule: Schedule) -> str:
        """Reads may begin anew beside a run that was left. Changes may not: it could be halfway through them."""
        registry = self._workspace.registry
        last = registry.find(registry.latest(schedule.last_run)) if schedule.last_run else None
        if last is None or last.status in ENDED or (schedule.options.read_only and last.status != "running"):
            return ""
        return f"its run {last.id} has not ended"
