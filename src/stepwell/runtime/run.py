"""One run, owned by this process: a machine, its driver and its journal."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from stepwell.engine.effects.shell import ShellResult
from stepwell.engine.frames import as_text
from stepwell.engine.inputs import Interrupt, Start
from stepwell.engine.signals import Abort, Failure, Killed, Stop
from stepwell.engine.tasks import Task
from stepwell.engine.text import BadInput
from stepwell.host.context import Terminal
from stepwell.runtime import context
from stepwell.runtime.authority import Authority
from stepwell.runtime.dispatcher import EffectDispatcher
from stepwell.runtime.driver import Driver, Halt
from stepwell.runtime.journal import Listener
from stepwell.runtime.launch import launching
from stepwell.runtime.launch.launching import Launch
from stepwell.runtime.questions.routing import Person
from stepwell.runtime.secrets.replies import mask_typed
from stepwell.runtime.state import RunState
from stepwell.store import RunInfo, Store, StoreError, annotations
from stepwell.store.events import Closed, Noted, Opened, Record, SecretRevealed, Settled
from stepwell.store.options import Options
from stepwell.store.ownership import Ownership, account

INTERRUPTED = 130


class Attendees(NamedTuple):
    """Who is there for a run."""

    person: Person | None = None
    terminal: Terminal | None = None
    listener: Listener | None = None
    actor: str = ""  # their name in the journal, if it is not the account's
    authority: Authority = Authority()
    owner: str = ""  # of a new run, if that is not the actor
    takes_over: bool = False  # from a worker that is gone, and at nobody's request


class Run(RunState):
    def __init__(
        self,
        store: Store,
        info: RunInfo,
        ownership: Ownership,
        launch: Launch,
        options: Options,
        attendees: Attendees,
    ) -> None:
        actor = attendees.actor or account()
        super().__init__(store, info, ownership, launch, options, actor, attendees.terminal, attendees.authority)
        self.closed: Closed | None = None
        self._takes_over = attendees.takes_over
        self.journal.listeners += filter(None, (self._track_context, attendees.listener))
        self.journal.screen = attendees.listener
        self.dispatcher = EffectDispatcher(self, attendees.person)
        self.questions = self.dispatcher.questions
        self.driver = Driver(self.machine, self.dispatcher, self.journal)
        self.questions.submit = self.driver.submit
        self.checks_inputs = True  # before its first step, if nobody is there to ask
        self.journal.on_fault = lambda error: self.driver.stop(error, at_once=False)
        self.context = context.current(self.settings)

    @classmethod
    def start(cls, store: Store, launch: Launch, options: Options, attendees: Attendees) -> "Run":
        """A new run, which does nothing until `execute` is awaited. Call it on the event loop."""
        owner = attendees.owner or attendees.actor or account()
        info, ownership = store.create(launch.name, launch.path, launch.source.language, str(launch.directory), owner)
        run = cls(store, info, ownership, launch, options, attendees)
        run.learn_environment()
        variables = run.masked(launch.variables)
        run.open(resumed=False, actor=launch.starter)
        source = launch.source
        if hosts := source.options.get("hosts"):  # --on "sshpass -p $PASSWORD ssh db1"
            source = replace(source, options={**source.options, "hosts": run.vault.mask(hosts)})
        run.driver.submit(Start(source, variables), launch.starter or run.actor)
        for event in launch.events:
            run.journal.record(event)
        return run

    def learn_environment(self) -> None:
        declared = {name.upper() for name in self.vault.declared}
        self.vault.declared |= declared & self.environment.keys()
        for name, value in self.environment.items():
            self.vault.learn(name, value, "environment")
        self.dispatcher.learn_file_keys()

    def masked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        texts = {name: as_text(value) for name, value in given.items() if self.vault.is_secret(name)}
        named = launching.named_for(self.launch.program, {**given, **texts})
        for name, value in named.items():  # all of them first: one may hold another
            self.vault.learn(name.strip("<>"), value, "input")
        return {name: self.vault.consider(name.strip("<>"), value, "input") for name, value in named.items()}

    def open(self, resumed: bool, actor: str = "") -> None:
        debugged = self.questions.person is not None and self.questions.person.sees_all
        options = self.vault.mask(self.policy.options._asdict())
        self.journal.record(Opened(resumed, options, debugged, resumed and self._takes_over), actor or self.actor)
        self.journal.record(self.context)
        self.dispatcher.approvals.open(resumed)

    def reveal_secret(self, label: str, actor: str = "") -> str:
        """The value of `[secret:LABEL]`, for this person's screen alone. The journal has their name first.

        Raises BadInput if this process does not hold it.
        """
        if self.closed is not None:  # the journal is no longer ours to write
            raise BadInput(f"run {self.info.id} has stopped, and its secrets were not kept")
        label, value = self.vault.lookup(label)
        self.journal.record(SecretRevealed(label), actor or self.actor)
        self.journal.secure()
        return value

    def note(self, text: str, actor: str = "") -> None:
        """A person's note for whoever reads the report. Raises BadInput if it is empty or too long."""
        self.vault.learn_assignments(text)
        noted = Noted.checked(mask_typed(self.vault, "", text) if self.closed is None else self.vault.hide(text))
        if self.closed is not None:  # the journal is no longer ours to write
            annotations.add(self.store, self.info, noted, actor or self.actor)
            return
        self.journal.record(noted, actor or self.actor)
        self.journal.secure()

    async def execute(self) -> Closed:
        """Until the run ends or must wait. Then it is let go, and another process may resume it."""
        closed = Closed("interrupted", INTERRUPTED)
        try:
            if self.checks_inputs:
                self._check_inputs()
            await self.driver.run()
            closed = self._ending()
        except Halt as halt:
            closed = Closed("interrupted" if halt.status == INTERRUPTED else "waiting", halt.status, str(halt))
        except StoreError as error:
            closed = Closed("interrupted", 1, f"{error}. No further command was started")
        except BaseException:
            self.journal.patient = False
            raise
        finally:
            try:
                with suppress(StoreError):
                    await self.journal.commit()  # the last outcome must outlast a restart of the database too
            finally:
                self.close(closed)
        return closed

    def close(self, closed: Closed) -> None:
        self.closed, self.journal.status = closed, closed.status
        if (main := self.machine.main) and main.failed_state and main.failed_state.place:
            self.journal.step = main.failed_state.place.address  # where it goes on, and not a clean-up that ran since
        try:
            self.journal.record(closed)
            with suppress(StoreError):  # the next resume then takes the run for crashed, which is safe
                self.journal.secure()
        finally:
            self.journal.let_go()

    def interrupt(self, task: Task | None = None, actor: str = "") -> None:
        """Ctrl-C with somebody there: stop what the task is doing, and let them choose how to go on."""
        task = task or self.machine.main
        if task is not None and not task.done:
            began = bool(getattr(task.waiting_for, "touches_world", False))
            failure = Failure("interrupted", "system", INTERRUPTED, interrupted=True, may_have_run=began)
            self.driver.submit(Interrupt(task.id, failure), actor or self.actor)

    def leave(self, message: str = "interrupted") -> None:
        """Stop now, and keep the run as it stands."""
        self.journal.patient = False
        self.driver.stop(Halt(message, INTERRUPTED))

    def _check_inputs(self) -> None:
        options = self.policy.options
        if self.questions.person is not None or self.machine.started or self.machine.main is None or options.read_only:
            return
        known = [*self.machine.main.frame.variables, *self.store.recall(self.launch.path)]
        if missing := launching.missing_inputs(self.launch, known, self.environment):
            file = self.launch.source.file
            lines = "".join(f"\n  {file}:{each.line}: --var '{each.name}=VALUE'" for each in missing)
            raise Halt(f"the runbook needs inputs, and there is no terminal to ask on:{lines}")

    def _ending(self) -> Closed:
        match self.machine.ending:
            case Abort(requested=True):
                return Closed("stopped", 1)
            case Abort(failure):
                where = (
                    self.machine.main.failed_state.place
                    if self.machine.main and self.machine.main.failed_state
                    else None
                )
                message = f"{where.location}: {failure.message}" if where else failure.message
                return Closed(
                    "failed", INTERRUPTED if failure.status == INTERRUPTED and failure.interrupted else 1, message
                )
            case Killed():
                return Closed("failed", 1, "the main task was killed")
            case Stop(status):
                return Closed("completed", status)
        return Closed("completed", 0)

    def _track_context(self, record: Record) -> None:
        """The run's own commands may switch it, and that is no reason for a warning."""
        if type(record.event) is Settled and type(record.event.value) is ShellResult:
            now = context.after(self.machine.requests.get(record.event.request), self.context, self.settings)
            if now != self.context:
                self.context = now
                self.journal.follow_with(now)
