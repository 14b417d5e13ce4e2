"""Stepping, breakpoints and recovery for one run. Like the driver, it is used on its event loop only."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from stepwell.debugger import breakpoints, reloading
from stepwell.debugger.breakpoints import Breakpoint
from stepwell.debugger.conditions import Conditions
from stepwell.debugger.evaluating import Expression
from stepwell.debugger.questions import Asking, question_id
from stepwell.debugger.stepping import Motion, Stepper
from stepwell.debugger.stopped import Refused, StoppedRun
from stepwell.engine import inputs
from stepwell.engine.effects.people import Question, Recover, Reply
from stepwell.engine.notices import Shown
from stepwell.engine.places import Place
from stepwell.engine.recovery import Recovery
from stepwell.engine.signals import Failure
from stepwell.engine.tasks import Task
from stepwell.engine.text import BadInput
from stepwell.history import past
from stepwell.runtime.driver import Halt
from stepwell.runtime.launch.launching import Launch
from stepwell.runtime.questions.prompt import Approval, Prompt
from stepwell.runtime.resume import resuming, steering
from stepwell.runtime.run import Attendees, Run
from stepwell.store import RunInfo, Store
from stepwell.store.events import Alerted, Driven, Parked, Paused, Record
from stepwell.store.options import Options

PARKED_FIELDS = ("status", "reason", "ended", "question", "error_state", "passed_prose")


class Debugger(StoppedRun):
    """A run starts paused. Methods that let it go return at once; await `stopped` for where it gets to.

    `actor` is the name under which the journal records a request. Questions wait in `asking` for `answer`, and
    `attendees.person` is asked only for the secrets of a run that is being taken up.
    """

    sees_all = True
    fills_forms = False  # a front end that can show a form says so

    def __init__(self, store: Store, attendees: Attendees) -> None:
        super().__init__()
        self.on_stop: list[Callable[[], None]] = []
        self._store = store
        self._attendance = attendees._replace(person=self)
        self._driven: Driven | None = None  # as the journal has it
        self._arrival: asyncio.Handle | asyncio.Task[None] | None = None  # a stop that waits for notices or a condition
        self._jump_ahead: tuple[str, str] | None = None  # a place, and who asked

    @classmethod
    def start(cls, store: Store, launch: Launch, options: Options, attendees: Attendees) -> "Debugger":
        debugger = cls(store, attendees)
        debugger._adopt(Run.start(store, launch, options, debugger._attendance))
        return debugger

    @classmethod
    async def resume(
        cls,
        store: Store,
        info: RunInfo,
        attendees: Attendees,
        variables: Mapping[str, Any] | None = None,
        options: Options | None = None,
        driven: Driven | None = None,
    ) -> "Debugger":
        """Take up a stored run. Raises Halt if it needs secrets, and has nobody to ask for those that are not given.

        `driven` is how it was last moved, if `carry_on` is to follow.
        """
        debugger = cls(store, attendees)
        debugger.fills_forms = driven is not None and driven.forms
        launch = resuming.stored_launch(store, info)._replace(variables=variables or {})
        options = options or resuming.stored_options(store, info)._replace(on_error=None)
        debugger._adopt(await resuming.resume(store, info, launch, options, attendees, successor=debugger))
        await debugger.run.dispatcher.approvals.asked_again(debugger._execution)
        main = debugger.task
        on_its_way = isinstance(main.inbox, Failure) or isinstance(main.stack.peek(), Recovery)
        if not debugger.asking and (on_its_way or isinstance(main.waiting_for, Question)):  # on to it, running nothing
            debugger._let_go()
            await debugger.stopped()
        return debugger

    async def stopped(self) -> None:
        """Until the run is paused, asks something, or has ended."""
        while not self._still.is_set():  # another caller may have let it go again
            await self._still.wait()
        if self.run.machine.finished:  # a kill or typed code ended it during a pause, and it has yet to close
            await asyncio.shield(self._execution)

    def step(self, motion: Motion, task: int | None = None, actor: str = "") -> None:
        """In a view of the past, this moves the view towards the present, and runs nothing."""
        if self.viewing is not None:
            self.viewing = None if motion == "continue" else self.neighbour(earlier=False)(self._store)
            return
        self._require_still()
        chosen, main = self._live(task), self.run.machine.main
        if motion != "continue" and chosen is not main and main and main.upcoming and self._next_turn is main:
            raise Refused(f"tasks take turns, and task {main.id} is next: step that one, or continue")
        self._task, self._actor = chosen, actor or self.run.actor
        self._stepper.set_out(motion, chosen)
        self._let_go()

    def carry_on(self, driven: Driven) -> None:
        """Go on as another process would have. At a question, that is once it is answered."""
        self.run.policy.options, self._actor = self.run.policy.options._replace(confirm=driven.confirm), driven.actor
        if driven.continuing:
            self._stepper.carry_on(self.task)
            if self.asking is None and self.run.closed is None:
                self._let_go()
        self._record_driving()

    def pause(self) -> None:
        """No task takes another turn. A command that is under way goes on; `interrupt` stops it."""
        if self.status == "running":
            self._hold(self._next_turn or self.task)
            self._stop("pause")

    def interrupt(self, actor: str = "") -> None:
        """Stop the command that is under way. Its step fails as "may have run"."""
        aside = self.run.machine.scheduler.aside
        task = aside or self.task
        # In a paused run, a command that has ended since holds its outcome, which must not be lost.
        busy = task.waiting_for is not None or (task.inbox is None and (aside or self.status == "running"))
        if self.run.closed is not None or (self.asking and not aside) or not busy:
            raise Refused("no command is under way")
        self.run.interrupt(task, actor)
        if aside is None:
            self._let_go()

    def answer(
        self,
        action: str,
        text: str = "",
        question: int | None = None,
        actor: str = "",
        values: Mapping[str, str] | None = None,
    ) -> None:
        """An option or a detour. With the question's id, an answer that comes late cannot land on the next one."""
        asking = self._open_question(question)
        if action not in (choices := (*asking.prompt.actions, *asking.prompt.detours)):
            raise BadInput(f"{action!r} is not one of the choices: {', '.join(choices)}")
        self._settle(asking, Reply(action, text, actor, values=dict(values) if values else None))

    def decide(self, approval: str, approved: bool, actor: str, comment: str = "") -> None:
        """A second person's verdict on the command that they were shown under this id."""
        asking = self.asking
        if asking is None or not isinstance(question := asking.prompt.question, Approval) or asking.reply.done():
            raise Refused("the run is not waiting for approval")
        if question.asked.id != approval:
            raise Refused("the command that awaits approval is not the one that you saw, so nothing was done")
        if actor in self.run.dispatcher.approvals.involved():
            raise Refused("you have had a hand in this run, so someone else must decide")
        self._settle(asking, Reply("approve" if approved else "refuse", comment, actor))

    def _settle(self, asking: Asking, reply: Reply) -> None:
        action = reply.action
        task, aside = self.run.machine.tasks[asking.prompt.task], self.run.machine.scheduler.aside
        if aside not in (None, task):
            raise Refused("an evaluation is under way; wait for it to end, or interrupt it")
        self.asking = self.viewing = None
        asking.reply.set_result(reply)
        if aside is not None:
            return
        if action in ("abort", "quit") and task is self.run.machine.main:  # its clean-ups run through
            self._stepper.set_out("continue", task)
        elif action == "goto":  # as after a jump
            self._stepper.stop_at_next(task)
            self._stepper.by_hand = None
        elif action in asking.prompt.detours:
            self._stepper.take_detour(task, asking.prompt.question.place)
        elif isinstance(asking.prompt.question, Recover):
            self._stepper.stop_after_recovery(task, retrying=action in ("retry", "edit", "repair"))
        self._let_go()

    def jump(self, place: str, actor: str = "") -> None:
        """Stop before another step, without running those in between."""
        self._require_still(asking_is_fine=True)
        task = self._live(None)
        if getattr(task.waiting_for, "touches_world", False):
            raise Refused("a command is under way; let it end or interrupt it first")
        if self.run.launch.program is not None:
            breakpoints.require_step(self.run.launch, place, task.upcoming or task.place)
        if not self.run.machine.started and self.run.launch.program is not None:
            breakpoints.parse(self.run.launch, place)
            self._jump_ahead = place, actor  # there is nothing to jump from before the first step is reached
        else:
            source = steering.jump(self.run, task, place)
            self.run.driver.submit(inputs.Redirect(task.id, source), actor or self.run.actor)
        self.asking = self.viewing = None
        self._stepper.stop_at_next(task)
        self._stepper.by_hand = None
        self._let_go()

    def step_back(self) -> None:
        """Look at the state before the previous step. Nothing in the world is undone."""
        self.viewing = self.neighbour(earlier=True)(self._store)

    def neighbour(self, earlier: bool) -> Callable[[Store], past.View | None]:
        """What finds the next value for `viewing`. It reads the run from its start, and may do so in another thread."""
        if self.status == "running":
            raise Refused("the run is running; pause it first")
        self.run.journal.secure()
        info, seq = self.run.info, self.viewing.seq if self.viewing else self.run.journal.seq + 1

        def find(store: Store) -> past.View | None:
            view = (past.previous_view if earlier else past.next_view)(store, info, seq)
            if view is None and earlier:
                raise Refused("there is no earlier step")
            return view

        return find

    async def reset(self, actor: str = "", reload: bool | Launch = False) -> None:
        """A fresh run, with the same breakpoints and memory. The old one stays in the store.

        It runs the same text, unless `reload` says to read the file again, or is what was read there.
        """
        if self._resetting:
            raise Refused("the run is being reset")
        launch = self.run.launch
        if reload is not False:
            launch = reloading.reloaded(launch, None if reload is True else reload)
        old, self._resetting = self.run, True
        try:
            await self.close()
        finally:
            self._resetting = False
        launch = launch._replace(variables={**resuming.stored_variables(old), **old.launch.variables})
        alerts = [record.event for record in self._store.records(old.info, kinds=[Alerted])]
        launch = launch._replace(events=alerts, starter="")
        attendees = self._attendance._replace(actor=actor or self._attendance.actor, owner=old.info.owner)
        self._adopt(Run.start(self._store, launch, self._options, attendees))
        if reload is not False:
            self._place_breakpoints_again()
        elif reloading.outdated(launch):
            self.run.warn(f"{launch.source.file} has changed. This run has its old text; a reset can reload it.")

    async def close(self) -> None:
        """Let the run go as it stands. Unless it has ended, it can be resumed."""
        if self.asking is not None:
            self.run.driver.stop(Halt("the question was left unanswered"))
        self.run.leave("the debugger was closed")
        await self.closed()

    async def closed(self) -> None:
        """Until the run has been let go."""
        await asyncio.shield(self._execution)

    async def park(self) -> None:
        """Close a run that only waits for a person, with what it takes to show it as it is now."""
        state = self.state()
        self.run.journal.record(Parked(self._changed, {name: state[name] for name in PARKED_FIELDS}))
        self.run.driver.stop(Halt("it waits for a person"))
        await self.closed()

    def unpark(self, parked: Parked) -> None:
        """The run has just been taken up. Unless it now asks something else, it has not moved for those who saw it."""
        asked = parked.view["question"] or parked.view["error_state"]
        if (asked and asked["id"]) == (self.asking and self.asking.id):
            self._changed, self.reason = parked.since, parked.view["reason"]

    def set_breakpoint(self, spec: str, condition: str = "") -> Breakpoint:
        made = breakpoints.parse(self.run.launch, spec, condition)
        self.breakpoints[made.id] = made
        return made

    def remove_breakpoint(self, spec: str) -> None:
        if self.breakpoints.pop(spec, None) is None:
            meant = breakpoints.parse(self.run.launch, spec)
            self.breakpoints = {key: each for key, each in self.breakpoints.items() if each != meant}

    def kill(self, task: int, actor: str = "") -> None:
        """Its clean-ups, if it has any, run when the run goes on."""
        if self.run.closed is not None:
            raise Refused("the run has ended")
        self.run.driver.submit(inputs.Kill(self._live(task).id), actor or self.run.actor)
        if self.asking is not None and self.asking.prompt.task == task:
            self.asking = None

    async def ask(self, prompt: Prompt) -> Reply:
        """The run's side of `answer`."""
        outer, reason = self.asking, self.reason  # code that is typed at a question may have one of its own
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        asking = self.asking = Asking(question_id(self.run, prompt.task), prompt, reply)
        if (task := self.run.machine.tasks[prompt.task]) is not self.run.machine.scheduler.aside:
            self._task = task
        self._stop("error" if isinstance(prompt.question, Recover) else "question")
        try:
            return await asking.reply
        finally:
            if self.asking is asking:
                self.asking = None
            if self.asking is None and outer is not None and not outer.reply.done():
                self.asking, self.reason = outer, reason

    def _adopt(self, run: Run) -> None:
        assert run.machine.main is not None
        self.run, self._task, self._options = run, run.machine.main, run.policy.options
        self._stepper, self._actor = Stepper(run.machine), run.actor
        self.asking = self._viewing = self._jump_ahead = None
        self._conditions = Conditions(run)
        self._driven = Driven(False, False, self._options.confirm, run.actor)
        run.driver.watch = self._watch
        run.journal.listeners.append(self._note_prose)
        self._passed_prose.clear()
        self._execution = asyncio.create_task(run.execute())
        self._execution.add_done_callback(lambda _: None if self._resetting else self._stop("end"))
        self._stop("entry")

    @property
    def _next_turn(self) -> Task | None:
        return self.run.machine.scheduler.peek()

    def _watch(self, task: Task, place: Place) -> bool:
        verdict = self._conditions.verdict(self._stepper.hits(task, place, self.breakpoints.values()), task)
        if isinstance(verdict, Expression):
            self._expect(asyncio.create_task(self._weigh(verdict)))
            return True
        reason = self._stepper.reason(task, place, at_breakpoint=verdict)
        self._pass_consent()
        if reason is not None:
            self._hold(task)
            self._expect(asyncio.get_running_loop().call_soon(self._stop, reason))
        return reason is not None

    def _expect(self, arrival: asyncio.Handle | asyncio.Task[None] | None) -> None:
        if self._arrival is not None:
            self._arrival.cancel()
        self._arrival = arrival

    async def _weigh(self, condition: Expression) -> None:
        """The run stands before a step meanwhile, and has not stopped. It then comes to that step again."""
        await self._conditions.weigh(condition)
        self._unpause()

    def _note_prose(self, record: Record) -> None:
        if type(record.event) is Shown and record.event.place.prose.strip():
            self._passed_prose.append(record.event.place.prose)

    def _pass_consent(self) -> None:
        place = self._stepper.by_hand
        self.run.policy.by_hand = (place.address, self._actor) if place else None

    def _hold(self, task: Task) -> None:
        """If an answer or an interruption lets the run go from here, it must stop again at once."""
        self._task = task
        self._stepper.stop_at_next(task)

    def _stop(self, reason: str) -> None:
        self._expect(None)
        self.reason, self.run.driver.paused = reason, True
        if reason in ("step", "breakpoint") and self.run.closed is None:
            self.run.journal.record(Paused())
        self._record_driving()
        self._changed = self.run.journal.seq
        self._still.set()
        if self._jumps_ahead():
            return
        for listener in self.on_stop:
            listener()

    def _jumps_ahead(self) -> bool:
        wanted, self._jump_ahead = self._jump_ahead, None
        try:
            if wanted is not None:
                self.jump(*wanted)
        except (BadInput, Refused) as refusal:
            self.run.warn(str(refusal))
        return not self._still.is_set()

    def _record_driving(self) -> None:
        now = Driven(self._stepper.continuing, self.fills_forms, self.run.policy.options.confirm, self._actor)
        if now != self._driven and self.run.closed is None:
            self._driven = now
            self.run.journal.record(now)

    def _let_go(self) -> None:
        self._record_driving()
        self._pass_consent()
        self._passed_prose.clear()
        self._still.clear()
        self._unpause()

    def _unpause(self) -> None:
        self.run.driver.paused = False
        self.run.driver.stir()

    def _place_breakpoints_again(self) -> None:
        earlier, self.breakpoints = self.breakpoints, {}
        for each in earlier.values():
            try:
                self.set_breakpoint(each.id, each.condition)
            except BadInput as error:
                self.run.warn(f"The breakpoint at {each.id} is dropped: {error}")

    def _live(self, task: int | None) -> Task:
        if task is not None and task not in self.run.machine.tasks:
            raise BadInput(f"there is no task {task}")
        return self.task if task is None else self.run.machine.tasks[task]
