"""A whole run in one call, with nobody to ask: `stepwell run` without a terminal."""

import asyncio
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, Unpack

from stepwell.frontends.api.errors import public_errors
from stepwell.frontends.api.output import Output
from stepwell.frontends.api.programs import Runnable
from stepwell.frontends.api.settings import Settings, prepare
from stepwell.frontends.api.worker import Worker
from stepwell.service import runs
from stepwell.service.runs import Attendance, Store


@dataclass(frozen=True, kw_only=True)
class Result:
    id: str  # for `stepwell resume` and `stepwell report`
    status: str  # completed, failed, waiting or interrupted
    exit_status: int
    message: str  # why it did not complete
    output: str = field(repr=False)
    variables: dict[str, Any] = field(repr=False)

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
        launch, options = prepare(program, settings, confirm="change")
    output, worker = Output(settings.get("echo")), Worker()

    async def execute() -> Result:
        store = worker.clean_ups.enter_context(closing(Store()))
        run = runs.start(launch, options, Attendance(listener=output), store)
        execution = asyncio.create_task(run.execute())
        worker.clean_ups.push_async_callback(asyncio.wait, [execution])
        worker.clean_ups.callback(run.leave)
        closed, variables = await execution, deepcopy(runs.final_variables(run))
        return Result(id=run.info.id, **closed._asdict(), output=output.text, variables=variables)

    with closing(worker):
        return worker.wait_for(execute)
