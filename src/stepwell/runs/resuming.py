"""Taking up a stored run: feed its inputs back, performing nothing, and then deal with what was left hanging."""

from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from stepwell.engine import inputs
from stepwell.engine.effects.people import Recover
from stepwell.engine.machine import Machine
from stepwell.engine.notices import Request
from stepwell.engine.signals import Abort, Failure
from stepwell.engine.text import BadInput
from stepwell.host.processes import still_running
from stepwell.runs import codec, context, launching
from stepwell.runs.events import Advised, Context, Opened, Record, Running, SecretUsed, Settled, Withheld
from stepwell.runs.history import describe_effect
from stepwell.runs.launching import Launch
from stepwell.runs.options import Options
from stepwell.runs.regaining import regain_secrets
from stepwell.runs.run import Attendance, Run
from stepwell.runs.steering import reloaded
from stepwell.runs.store import RunInfo, Store

REPLAYED = (*get_args(inputs.Input), Settled, Withheld, Advised, Context, Running, SecretUsed)
RECENT_EVENTS = 600


def stored_launch(store: Store, info: RunInfo) -> Launch:
    """What the run was started with, less its variables."""
    start = next(store.records(info, kinds=[inputs.Start], page=1), None)
    if start is None:
        raise BadInput(f"run {info.id} was stopped before anything began; start it again")
    source = start.event.source
    return Launch(info.name, source, Path(info.directory), info.file, launching.stored_program(source))


def stored_options(store: Store, info: RunInfo) -> Options:
    """Those that it last ran with. What to do about an interrupted command is never decided for good."""
    opened = store.latest(info, Opened)
    return Options(**opened.event.options if opened else {})._replace(interrupted=None)


def stored_variables(run: Run) -> Any:
    """Those that it was started with."""
    start = next(run.store.records(run.info, kinds=[inputs.Start], page=1))
    return run.vault.reveal(start.event.variables)


async def resume(
    store: Store, info: RunInfo, launch: Launch, options: Options, attendance: Attendance, reload: bool = False
) -> Run:
    """The run as it stood, ready for `execute`. `launch` is the stored one, with any variables newly given."""
    ownership = store.own(info.id)
    try:
        if store.find(info.id).status == "completed":
            raise BadInput(f"run {info.id} has finished; to watch it again use 'stepwell replay {info.id}'")
        if not launch.directory.is_dir():
            raise BadInput(f"the run's directory is gone: {launch.directory}; give another with --cwd")
        run = Run(store, info, ownership, launch, options, attendance)
        await _Resumption(run).take_up(reload)
    except BaseException:
        ownership.release()
        raise
    return run


def rebuild(machine: Machine, record: Record) -> bool:
    """Bring the machine to this record, and feed it if it is an input. False if it no longer fits there."""
    while machine.fuel < record.fuel:
        more = machine.advance(min(record.fuel - machine.fuel, 1000))
        machine.outbox.clear()
        if not more and machine.fuel < record.fuel:
            return False
    event = record.event
    if isinstance(event, Settled):
        request = machine.requests.get(event.request)
        if request is None or request.task != event.task or codec.digest(request.effect) != event.digest:
            return False
        event = inputs.Outcome(event.request, event.value, event.failure)
    if isinstance(event, inputs.Input):
        machine.feed(event, record.at)
        machine.outbox.clear()
    return True


class _Resumption:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._withheld: set[int] = set()
        self._context = run.context

    async def take_up(self, reload: bool) -> None:
        run, machine = self._run, self._run.machine
        self._replay()
        edited = reloaded(run) if reload else None  # refused before anything is written
        await regain_secrets(run)
        run.policy.options = run.vault.reveal(run.policy.options)
        run.open(resumed=True)
        for difference in context.differences(self._context, run.context):
            run.warn(difference)

        hanging = list(machine.requests.values())
        if machine.finished and isinstance(machine.ending, Abort):
            run.driver.submit(inputs.Revive(), run.actor)
        for request in hanging:
            self._settle(request)
        if machine.main is not None:
            self._set_variables(machine.main.id)
            if edited is not None:
                run.driver.submit(inputs.Redirect(machine.main.id, edited), run.actor)

    def _replay(self) -> None:
        run, store = self._run, self._run.store
        seq, fuel = store.end(run.info)
        for record in store.records(run.info, max(seq - RECENT_EVENTS, 0)):
            run.recent(record)
        for record in store.records(run.info, kinds=REPLAYED):
            self._rebuild(record)
            run.usage(record)
            match event := record.event:
                case Withheld(request, still):
                    (self._withheld.add if still else self._withheld.discard)(request)
                case Context():
                    self._context = event
                case Running():
                    run.recent(record)
                case SecretUsed():
                    run.vault.secrets[event.label] = event
                    run.vault.recorded.add(event.label)
        self._rebuild(Record(seq, fuel, 0.0, "", None))
        run.vault.in_use = True

    def _rebuild(self, record: Record) -> None:
        run = self._run
        if not rebuild(run.machine, record):
            place = run.machine.main.place if run.machine.main else None
            where = f"at {place.location}" if place else "at its start"
            advice = f"--from {run.info.step} " if run.launch.program and run.info.step else ""
            raise BadInput(
                f"run {run.info.id} cannot be rebuilt: {where} (event {record.seq}) it now asks for something other "
                f"than what was recorded. Nothing was performed. It had reached {run.info.step or 'no step'}; "
                f"go on in a new run with 'stepwell run {advice}{run.info.file}'"
            )

    def _settle(self, request: Request) -> None:
        driver, effect = self._run.driver, request.effect
        if isinstance(effect, Recover):
            driver.launch(request._replace(effect=replace(effect, again=True)))
        elif not effect.touches_world or request.id in self._withheld:
            if effect.touches_world:  # it is about to be performed after all
                self._run.journal.record(Withheld(request.id, still=False))
                self._run.journal.secure()
            driver.launch(request)
        else:
            command = describe_effect(effect)
            failure = Failure(
                self._fate(request, command), "system", None, command, interrupted=True, may_have_run=True
            )
            driver.submit(inputs.Outcome(request.id, failure=failure))

    def _fate(self, request: Request, command: str) -> str:
        run = self._run
        process = run.recent.processes.get(request.task)
        if self._context.host != run.context.host or getattr(request.effect, "where", None):
            state = "it may still be running where it was started"
        else:
            state = "it is still running" if process and still_running(process) else "it is no longer running"
        task = run.machine.tasks[request.task]
        if task is not run.machine.main:
            return f"the task {task.name} was cut off in `{command}`, which may have run; {state}"
        return f"`{command}` was under way when the run stopped, and may have run; {state}"

    def _set_variables(self, task: int) -> None:
        run = self._run
        frames = list(run.machine.tasks[task].frame.scopes()) if task in run.machine.tasks else []
        for name, value in run.masked(run.launch.variables).items() if frames else ():
            frame = next((frame for frame in frames if name in frame.variables), frames[-1])
            run.driver.submit(inputs.Edit(task, frame.id, name, value), run.actor)
