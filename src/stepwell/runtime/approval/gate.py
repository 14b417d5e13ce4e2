"""Holds an effect back until a second person has approved it. The dispatcher sends every effect through here."""

import asyncio
import hashlib
import json
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from stepwell.engine import inputs
from stepwell.engine.effects import Effect
from stepwell.engine.effects.people import APPROVAL_LEVELS, ApprovalLevel, Reply
from stepwell.engine.effects.shell import RunShell
from stepwell.engine.notices import Cancel, Remarked, TaskEnded
from stepwell.engine.signals import Failure
from stepwell.engine.tasks import Task
from stepwell.runtime import context
from stepwell.runtime.driver import Halt
from stepwell.runtime.questions.prompt import Approval
from stepwell.runtime.secrets.vault import map_text
from stepwell.runtime.state import RunState
from stepwell.store.approvals import PendingApprovals
from stepwell.store.events import (
    ApprovalDecided,
    ApprovalRequested,
    ApprovalRequired,
    Record,
    Settled,
    Steered,
    VariablesProvided,
    Withheld,
)

if TYPE_CHECKING:
    from stepwell.runtime.approval.rules import Action, Rating, Rules

#: Whoever did one of these has had a hand in what the run does.
STEERING = (inputs.Start, inputs.Edit, inputs.Aside, inputs.Redirect, VariablesProvided, Settled, Steered)
WHAT_NEEDS_IT = {"destroy": "steps that destroy", "change": "every change"}
PAGERS = ("PAGER", "GIT_PAGER", "MANPAGER", "SYSTEMD_PAGER", "PSQL_PAGER", "AWS_PAGER")
ON_A_SERVER = "A teammate can approve it in 'stepwell serve', which then takes the run up"
VOID = "the run was edited while this awaited approval, so it did not run. A retry asks anew"

#: Puts the question to whoever is there for a task. None if nobody is.
Ask = Callable[[Approval, int], Awaitable[Reply | None]]


class ApprovalGate:
    """An approval is for one effect, which cannot change, and is used up at once. So nothing stands approved."""

    def __init__(self, run: RunState, ask: Ask) -> None:
        self.held: dict[int, asyncio.Event] = {}  # the requests that wait here, and have not touched the world
        self._run = run
        self._ask = ask
        self._recorded: ApprovalLevel = "none"
        self._rules: Rules | None = None
        self._pending = PendingApprovals(run.store)
        self._listed: dict[int, str] = {}  # of the requests that are pending in the store, the ids
        self._approved: set[int] = set()  # requests
        self._open_routes: set[Any] = set()  # their openers have been approved

    def open(self, resumed: bool) -> None:
        """What a run has once needed, it needs in every process that takes it up."""
        run = self._run
        if resumed and (record := run.store.latest(run.info, ApprovalRequired)):
            self._recorded = record.event.level
            for asked in self._pending.of(run.info):
                self._list(asked)
        if (level := self.level()) != "none" and not run.authority.has_approvers:
            run.warn(f"This run needs a second person for {WHAT_NEEDS_IT[level]}, and will stop before the first.")

    def level(self) -> ApprovalLevel:
        """The strictest of the server's policy and the front matter of every page that the run has read."""
        run = self._run
        programs = (run.launch.program, *(book.program for book in run.languages.loaded_books(run.machine)))
        levels = (self._recorded, run.authority.approval, *(each.approval for each in programs if each))
        if (level := max(levels, key=APPROVAL_LEVELS.index)) != self._recorded:
            self._recorded = level
            run.journal.record(ApprovalRequired(level))
        if level != "none" and run.authority.has_approvers:
            run.environment.update(dict.fromkeys(PAGERS, "cat"))
        return level

    @property
    def allows_keys(self) -> bool:
        """Keys can take a program anywhere, as `!` does in a pager. So only approved commands get any."""
        if self._recorded == "none":
            return True
        requests = (each for each in self._run.machine.requests.values() if each.effect.touches_world)
        return all(each.id in self._approved or getattr(each.effect, "background", False) for each in requests)

    def involved(self) -> list[str]:
        """The people who cannot be the second: the owner, and all who have steered the run. The latest is last."""
        run = self._run
        run.journal.secure()
        actors = [run.info.owner, *(record.actor for record in run.store.notable(run.info, STEERING))]
        return [name for name in dict.fromkeys(reversed(actors)) if name and not name.startswith("--")][::-1]

    async def asked_again(self, execution: "asyncio.Future[Any]") -> None:
        """After a resume: until a command that awaited approval does so here, unless the run stops first."""
        while self._listed.keys() & self._run.machine.requests.keys() and not (self.held or execution.done()):
            await asyncio.sleep(0.005)

    async def concluded(self, request: int) -> None:
        """Until the verdict on it is in the journal."""
        if request in self.held:
            await self.held[request].wait()

    async def admit(self, effect: Effect[Any], task_id: int) -> Effect[Any]:
        """The effect, once it may be performed. Raises Failure if it may not, and Halt if nobody can say."""
        if (level := self.level()) == "none":
            return effect
        task = self._run.machine.tasks.get(task_id)
        if (rating := self._objection(effect, task, level)) is None:
            if task and task.request:  # the risk table may have changed since it was asked about
                self._unlist(task.request)
            if isinstance(effect, RunShell) and self._run.authority.has_approvers:
                return replace(effect, terminal=False)  # it would wait for keys that it is not allowed
            return effect
        if task is None or task.request is None:
            raise Failure("this command needs a second person's approval", "system")
        await self._hold(self._request(effect, task.request, rating), task)
        self._approved.add(task.request)
        if isinstance(effect, RunShell):
            self._open_routes.add(self._run.vault.reveal(effect.route))
        return effect

    def _objection(self, effect: Effect[Any], task: Task | None, level: ApprovalLevel) -> "Rating | None":
        from stepwell.runtime.approval.rules import Rules  # slow to import, and most runs need no approval
        from stepwell.runtime.launch.loading import user_risks

        self._rules = self._rules or Rules(user_risks(), self._run.launch)
        revealed = self._run.vault.reveal(effect)
        return self._rules.objection(revealed, self._action(revealed), task, level, self._open_routes)

    def _action(self, effect: Effect[Any]) -> "Action":
        from stepwell.runtime.approval.rules import action_of

        return action_of(effect, str(self._run.settings.directory), self._run.environment)

    def _request(self, effect: Effect[Any], request: int, rating: "Rating") -> ApprovalRequested:
        """Its id stands for all that the approver is shown, so a verdict cannot land on anything else."""
        run = self._run
        action, here = map_text(self._action(effect), run.vault.hide), context.current(run.settings)
        digest = hashlib.sha256(json.dumps([run.info.id, request, action, here]).encode()).hexdigest()
        command, where, directory, values = action
        people = tuple(self.involved())
        return ApprovalRequested(request, digest[:16], command, where, directory, values, here, *rating, people)

    async def _hold(self, asked: ApprovalRequested, task: Task) -> None:
        run = self._run
        is_typed = task is run.machine.scheduler.aside
        if is_typed and not run.authority.has_approvers:
            raise Failure(f"this command needs a second person's approval, as {asked.reason}", "system")
        run.journal.record(Withheld(asked.request))
        if self._listed.get(asked.request) != asked.id:  # else it was asked before a resume
            run.journal.record(asked, asked.involved[-1])
            self._pending.add(run.info, asked)
            self._list(asked)
        run.journal.secure()
        self.held[asked.request] = asyncio.Event()
        try:
            reply = await self._verdict(Approval(task.place, asked), task) if run.authority.has_approvers else None
        finally:
            self.held.pop(asked.request).set()
        if reply is None:
            where = f"{task.place.location}: " if task.place else ""
            raise Halt(f"{where}this step needs a second person's approval, as {asked.reason}. {ON_A_SERVER}")
        self._unlist(asked.request)
        self._conclude(asked, reply)

    def _list(self, asked: ApprovalRequested) -> None:
        self._listed[asked.request] = asked.id
        if self._notice_cancel not in self._run.journal.listeners:
            self._run.journal.listeners.append(self._notice_cancel)

    def _unlist(self, request: int) -> None:
        if self._listed.pop(request, None):
            self._pending.remove(self._run.info, request)

    def _notice_cancel(self, record: Record) -> None:
        """A kill or a reload takes the command back. A run that is merely let go still awaits its verdict."""
        if type(record.event) is Cancel:
            self._unlist(record.event.id)
        elif type(record.event) is Settled:
            self._unlist(record.event.request)

    def _conclude(self, asked: ApprovalRequested, reply: Reply) -> None:
        run, comment = self._run, self._run.vault.hide(reply.text.strip())
        if reply.action in ("approve", "refuse"):
            run.journal.record(
                ApprovalDecided(asked.request, reply.action == "approve", asked.involved[-1], comment), reply.by
            )
        if reply.action == "approve" and context.current(run.settings) == asked.context:
            run.journal.record(Withheld(asked.request, still=False))
            run.journal.secure()
            return
        why = {
            "approve": "the kube context changed while this awaited approval, so it did not run",
            "refuse": f"{reply.by} refused this command" + f": {comment}" * bool(comment),
            "withdraw": f"{reply.by or run.actor} withdrew the request for approval, so the command did not run",
        }
        # Not having run is no failure that the page's own handlers were written for.
        raise Failure(why.get(reply.action, VOID), "system", command=asked.command, interrupted=True)

    async def _verdict(self, question: Approval, task: Task) -> Reply | None:
        """An edit of the run meanwhile makes it "void". So does typed code that changes anything of the task's."""
        run, before, job = self._run, _state_of(task), asyncio.current_task()
        assert job is not None
        edited = False

        def watch(record: Record) -> None:
            nonlocal edited
            kind = type(record.event)
            if not edited and (kind is inputs.Edit or (kind is TaskEnded and _state_of(task) != before)):
                edited = True
                job.cancel()
                run.journal.follow_with(Remarked(task.id, "The edit has voided the request for approval.", "warning"))

        run.journal.listeners.append(watch)
        try:
            return await self._ask(question, task.id)
        except asyncio.CancelledError:
            if not edited or job.uncancel():
                raise
            return Reply("void")
        finally:
            run.journal.listeners.remove(watch)


def _state_of(task: Task) -> object:
    """Less the variables that hold the latest output and status."""
    return task.shell, {name: each.value for name, each in task.frame.visible().items() if not name.startswith("_")}
