"""Taking up a stored run: rebuild it, performing nothing, and then deal with the effects that were pending."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from stepwell.engine import inputs
from stepwell.engine.boundaries import Finally
from stepwell.engine.checkpoints import Checkpoint
from stepwell.engine.effects.people import Recover
from stepwell.engine.notices import Request
from stepwell.engine.places import Source
from stepwell.engine.signals import Abort
from stepwell.engine.text import BadInput
from stepwell.host.context import EffectContext
from stepwell.runtime import context
from stepwell.runtime.driver import Halt
from stepwell.runtime.launch import launching
from stepwell.runtime.launch.launching import Launch
from stepwell.runtime.policy import Policy
from stepwell.runtime.questions.routing import Person
from stepwell.runtime.relocation import Relocation
from stepwell.runtime.resume.pending_effects import PendingEffects
from stepwell.runtime.resume.rebuilding import rebuild
from stepwell.runtime.resume.secret_recovery import recover_secrets
from stepwell.runtime.resume.steering import pending, reloaded, reloading
from stepwell.runtime.run import Attendees, Run
from stepwell.store import RunInfo, Store, annotations
from stepwell.store.events import Context, Imported, Lost, Opened, Record, Running, VariablesProvided, Withheld
from stepwell.store.options import Options

T = TypeVar("T")

# Whoever takes a run over gives their own consent, and says for themselves where their model's key may go.
NOT_HANDED_OVER = (
    "confirm", "print_manual", "assume_no", "run_doubtful", "answers", "on_error", "interrupted", "judge", "model_url",
    "worker",
)  # fmt: skip


def stored_launch(store: Store, info: RunInfo) -> Launch:
    """What the run was started with, less its variables, and with its program as it was last taken up."""
    source = _start(store, info).source
    edits = [record.event.source for record in store.records(info, kinds=[inputs.Redirect])]
    source = replace(source, text=next((edit for edit in reversed(edits) if edit.options.get("reload")), source).text)
    return Launch(info.name, source, Path(info.directory), info.file, launching.stored_program(source))


def stored_options(store: Store, info: RunInfo) -> Options:
    """Those that it last ran with. What to do about an interrupted command is never decided for good."""
    opened = store.latest(info, Opened)
    dropped = NOT_HANDED_OVER if opened and _imported_since(store, info, opened.seq) else ("interrupted",)
    return Options(
        **{name: each for name, each in (opened.event.options if opened else {}).items() if name not in dropped}
    )


def since_opened(store: Store, info: RunInfo, kind: type[T]) -> T | None:
    """The latest event of this kind, if it came after the run was last taken up, and in this store."""
    if (record := store.latest(info, kind)) is None or _imported_since(store, info, record.seq):
        return None
    opened = store.latest(info, Opened)
    event: T = record.event
    return event if opened is None or opened.seq < record.seq else None


def options_outside_debugger(store: Store, info: RunInfo) -> Options:
    """A debugger asks only before `destroy` since its user goes step by step. A plain resume must not inherit that."""
    options, opened = stored_options(store, info), store.latest(info, Opened)
    by_default = opened and opened.event.debugged and options.confirm == "destroy" and not options.print_manual
    return options._replace(confirm="change") if by_default else options


def edited_since(info: RunInfo) -> bool:
    """Whether there is something for --reload to take up that was saved after the run stopped."""
    file = Path(info.file)
    return info.language != "moo" and file.is_file() and file.stat().st_mtime > info.updated


def stored_variables(run: Run) -> Any:
    """Those that it was started with, less any secret that is no longer known."""
    return _revealed(run, _start(run.store, run.info).variables)


async def resume(
    store: Store,
    info: RunInfo,
    launch: Launch,
    options: Options,
    attendees: Attendees,
    reload: bool = False,
    successor: Person | None = None,
) -> Run:
    """The run as it stood, ready for `execute`. `launch` is the stored one, with any variables newly given.

    With a `successor`, which cannot be asked before this returns, `attendees.person` is asked only for secrets.
    """
    if options.by_assistant and not (attendees.person or successor):
        raise Halt(f"an assistant started run {info.id}, so a person must take it up: in a terminal, or on the page")
    ownership = store.own(info.id)
    try:
        if (status := store.find(info.id).status) == "completed":  # it may have finished since `info` was read
            raise BadInput(f"run {info.id} has finished; to watch it again use 'stepwell replay {info.id}'")
        if status == "handed_over":
            raise BadInput(
                f"run {info.id} was handed over, and may have gone on elsewhere. To take it back, 'stepwell import' "
                "the latest file of it"
            )
        if not launch.directory.is_dir():
            raise BadInput(f"the run's directory is gone: {launch.directory}; give another with --cwd")
        run = Run(store, info, ownership, launch, options, attendees)
        imports = [record.event for record in _imports(store, info)]
        run.dispatcher.relocation = Relocation(imports, info._replace(directory=str(launch.directory)))
        await _Resumption(run).take_up(reload, successor)
        if str(launch.directory) != info.directory:
            store.move(info, str(launch.directory))
    except BaseException:
        ownership.release()
        raise
    return run


def _imports(store: Store, info: RunInfo) -> list[Record]:
    return [record for record in annotations.of(store, info) if isinstance(record.event, Imported)]


def _imported_since(store: Store, info: RunInfo, seq: int) -> bool:
    return any(record.seq >= seq for record in _imports(store, info))


def _start(store: Store, info: RunInfo) -> inputs.Start:
    record = next(store.records(info, kinds=[inputs.Start], page=1), None)
    if record is None and info.status == "running":
        raise BadInput(f"run {info.id} is still running in another process")
    if record is None:
        raise BadInput(f"run {info.id} was stopped before anything began; start it again")
    start: inputs.Start = record.event
    return start


def _revealed(run: Run, variables: Mapping[str, Any]) -> dict[str, Any]:
    return {name: run.vault.reveal(value) for name, value in variables.items() if not run.vault.missing(value)}


def _unheard(request: Request) -> EffectContext:
    return EffectContext(request.task, lambda output: None, lambda process: None)


class _Resumption:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._withheld: set[int] = set()
        self._context = run.context  # that in which the run last did anything
        self._untried: Context | None = None  # that of a later resume, which has started no command
        self._just_resumed = False
        self._given: dict[str, Any] = {}  # to the run and to earlier resumes, masked

    async def take_up(self, reload: bool, successor: Person | None) -> None:
        run, machine = self._run, self._run.machine
        end = run.journal.seq
        beyond = await rebuild(run, end, lambda request: run.dispatcher.perform(request.effect, _unheard(request)))
        self._recall()
        if run.policy.options.read_only and not stored_options(run.store, run.info).read_only:
            self._refuse_within_step()
        edited = reloaded(run) if reload else None  # refused before anything is written
        if edited is not None:
            self._tell_vault(edited)
        self._find_loss(end)
        differences = context.differences(self._context, run.context)
        await recover_secrets(run, differences)
        run.questions.person = successor or run.questions.person
        given = {**_revealed(run, self._given), **run.launch.variables}
        run.policy = Policy(run.vault.reveal(run.policy.options), given)
        run.open(resumed=True)
        self._catch_up(beyond)
        for difference in differences:
            run.warn(difference)
        self._tell_of_transactions()

        if machine.finished and isinstance(machine.ending, Abort):
            if machine.main is not None and any(isinstance(entry, Finally) for entry in pending(machine.main)):
                run.warn("Its Always steps ran when it ended. What they undid stays undone, and they will run again.")
            run.driver.submit(inputs.Revive(), run.actor)
        same_host = self._context.host == run.context.host
        going_on = PendingEffects(run, self._withheld, same_host).settle(reload)
        if machine.main is not None:
            self._set_variables(machine.main.id)
        if edited is not None and going_on:
            for task in reloading(run):
                if not task.done:
                    run.driver.submit(inputs.Redirect(task.id, edited), run.actor)

    def _tell_of_transactions(self) -> None:
        if self._run.launch.program is not None:  # and so the runbook's modules are loaded
            from stepwell.runbook.execution.consoles import open_transactions

            for task in filter(None, {self._run.machine.main, *self._run.machine.tasks.values()}):
                for sentence in open_transactions(task):
                    self._run.warn(sentence)

    def _refuse_within_step(self) -> None:
        """A step that has had its consent is not asked about again, so nothing would hold its commands back."""
        machine = self._run.machine
        effects = (request.effect for request in machine.requests.values())
        if machine.finished or any(effect.touches_world or isinstance(effect, Recover) for effect in effects):
            raise BadInput(f"run {self._run.info.id} stopped within a step, so it cannot go on with --read-only")

    def _recall(self) -> None:
        """What the driver knew, and the machine does not."""
        run, store = self._run, self._run.store
        records = list(store.records(run.info, kinds=(inputs.Start, VariablesProvided, Opened, Context, Withheld)))
        records += filter(None, [store.latest(run.info, Running)])
        for record in sorted(records, key=lambda record: record.seq):
            match event := record.event:
                case Withheld(request, still):
                    (self._withheld.add if still else self._withheld.discard)(request)
                case Opened(resumed=resumed):
                    self._just_resumed = resumed
                case Context() if self._just_resumed:
                    self._untried, self._just_resumed = event, False
                case Context():
                    self._context, self._untried = event, None
                case Running():
                    self._context, self._untried = self._untried or self._context, None
                case inputs.Start() | VariablesProvided():
                    self._given |= event.variables
        for book in run.languages.loaded_books(run.machine):
            run.vault.declared.update(each.name for each in book.program.inputs if each.secret)
            run.vault.programs.append(book.text)
        for task in filter(None, {run.machine.main, *run.machine.tasks.values(), *run.machine.cut_short}):
            run.vault.programs += run.languages.called_scripts(pending(task))
        run.vault.in_use = True

    def _catch_up(self, beyond: list[Any]) -> None:
        """Record what the rebuilt machine has put out, and the journal lacks."""
        journal = self._run.journal
        for item in beyond:
            journal.checkpointed(item) if isinstance(item, Checkpoint) else journal.told(item)
            if isinstance(item, Request) and item.effect.touches_world:
                self._withheld.add(item.id)
                journal.withheld(item)

    def _find_loss(self, end: int) -> None:
        run = self._run
        with run.store.database.faults():
            found, earlier = run.ownership.marked_after(end), run.store.latest(run.info, Lost)
            run.journal.marks.take_up(earlier.event if earlier else Lost({}), found)
            if found:
                run.journal.record(run.journal.marks.remaining)
                run.warn(
                    f"The store has lost the end of this run, in which {sum(found.values())} steps began commands. "
                    "None of those is run again unasked."
                )
                run.journal.secure()
                run.ownership.clear_marks()

    def _tell_vault(self, source: Source) -> None:
        self._run.vault.programs.append(source.text)
        if (program := launching.stored_program(source)) is not None:
            self._run.vault.declared.update(each.name for each in program.inputs if each.secret)

    def _set_variables(self, task: int) -> None:
        run = self._run
        if not run.launch.variables or task not in run.machine.tasks:
            return
        frames, variables = list(run.machine.tasks[task].frame.scopes()), run.masked(run.launch.variables)
        run.journal.record(VariablesProvided(variables), run.actor)
        for name, value in variables.items():
            frame = next((frame for frame in frames if name in frame.variables), frames[-1])
            run.driver.submit(inputs.Edit(task, frame.id, name, value), run.actor)
