"""Rebuilding a stored run: its last checkpoint, and then the few events after it. Nothing touches the world.

The journal leads. For each event, the task that it names is run until it has done that same thing, in however many
turns. An effect is known by its task, by the step and the visit in which it comes, and by what it asks. A release that
asks for something harmless more, or less, still fits. One that would act differently does not, and a person is asked.
"""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterable, Awaitable, Callable
from typing import Any, NamedTuple

from stepwell.engine import inputs
from stepwell.engine.checkpoints import Checkpointer
from stepwell.engine.effects import Effect
from stepwell.engine.effects.descriptions import describe_effect
from stepwell.engine.effects.people import Consent, Question, Reply
from stepwell.engine.effects.system import Remember, Sleep
from stepwell.engine.machine import Machine
from stepwell.engine.notices import Cancel, Notice, Remarked, Request, StepBegan, StepEnded, TaskBegan, TaskEnded
from stepwell.engine.places import Place
from stepwell.engine.signals import Failure
from stepwell.engine.tasks import Task
from stepwell.runtime.journal import is_instant
from stepwell.store import codec
from stepwell.store.checkpoints import Decoder
from stepwell.store.events import Paused, Record, Settled

SLICE = 100  # turns of the machine between chances for everything else on the loop
UNRECORDED = -(2**40)  # the ids of requests start here until the journal has given them theirs


class Diverged(Exception):
    """The journal goes on past a step that no longer fits, so the state that it led to cannot be had."""

    def __init__(self, place: Place | None) -> None:
        self.place = place


class UnmatchedOutcome(NamedTuple):
    """A recorded outcome that the machine has not asked for, so far."""

    effect: Effect[Any] | None  # None for an instant one, which has its digest
    settled: Settled


class Mismatch(NamedTuple):
    place: Place | None
    commands: list[str]  # that the journal has for the step since
    passed: bool = False  # the journal has gone on to another step


class Replay:
    def __init__(self, machine: Machine, checkpointer: Checkpointer, read: Callable[[Request], Awaitable[Any]]) -> None:
        """`read` performs a request that only reads, and that the journal lacks."""
        self._machine = machine
        self._checkpointer = checkpointer
        self._read = read
        self._recorded: dict[tuple[int, int], Effect[Any]] = {}  # the journal's open requests, by task and id
        self._matched: dict[tuple[int, int], Request] = {}  # the machine's for those
        self._unmatched: dict[int, list[UnmatchedOutcome]] = defaultdict(list)  # by task, as are the next two
        self._emitted: dict[int, list[Any]] = defaultdict(list)  # notices that the journal has yet to show
        self._mismatches: dict[int, Mismatch] = {}
        self._last_request = self._turns = 0
        self._restoring = False  # each task is brought up to the checkpoint alone
        checkpointer.every_entry, machine.last_request = True, UNRECORDED

    async def restore(self, decoder: Decoder) -> None:
        machine, checkpoint = self._machine, decoder.checkpoint
        decoder.restorer.restore(machine, checkpoint, decoder.shared())
        self._last_request, machine.last_request = machine.last_request, UNRECORDED
        self._restoring = True
        # The one that has the turn comes last, as it may be waiting with it.
        for number, state in sorted(checkpoint.tasks.items(), key=lambda pair: pair[0] == checkpoint.current):
            if state.exchanges is None:
                continue
            await self._turn(machine.tasks[number])
            for item in state.exchanges:
                event = item if isinstance(item, Request) else Settled(number, "", *item)
                await self._follow(Record(0, checkpoint.now, "", event))
            self._emitted.pop(number, None)
        self._restoring = False
        decoder.restorer.restore_order(machine, checkpoint)

    async def follow(self, records: AsyncIterable[Record]) -> None:
        """Raises Diverged."""
        async for record in records:
            await self._follow(record)

    def finish(self) -> list[Any]:
        """Returns what the machine has put out beyond the journal's end, and then a checkpoint if one can be made."""
        machine = self._machine
        for number, (_, commands, _) in self._mismatches.items():
            started = f" Before, it had started `{'`, `'.join(commands)}`, which may have run" if commands else ""
            if number in machine.tasks:
                message = f"this step now asks for something other than what was recorded.{started}"
                machine.cut_off(machine.tasks[number], message.rstrip("."))
        machine.outbox.clear()
        machine.last_request = self._last_request
        known = {request.id: number for (_, number), request in self._matched.items()}
        beyond = [notice for notices in self._emitted.values() for notice in notices]
        for request in list(machine.requests.values()):
            if request.id not in known:
                machine.last_request += 1
            renumbered = request._replace(id=known.get(request.id, machine.last_request))
            machine.requests[renumbered.id] = renumbered
            machine.tasks[request.task].request = renumbered.id
            del machine.requests[request.id]
            self._checkpointer.renumber(request, renumbered)
            beyond += [renumbered] * (request.id not in known)
        self._checkpointer.take()
        self._checkpointer.every_entry = False
        beyond += machine.outbox
        machine.outbox.clear()
        return beyond

    async def _follow(self, record: Record) -> None:
        event, task = record.event, getattr(record.event, "task", None)
        if isinstance(event, Request | Settled):
            self._last_request = max(self._last_request, event.id if isinstance(event, Request) else event.request)
        if task == 0:  # the run's own doing, and no task's
            return
        if task in self._mismatches or not await self._fits(record):
            assert task is not None
            self._note_mismatch(task, event)

    async def _fits(self, record: Record) -> bool:
        match event := record.event:
            case Request():
                return await self._request(event)
            case Settled():
                await self._settle(event, record.at)
            case Cancel(task, number):
                self._recorded.pop((task, number), None)
            case StepBegan(task):
                if not await self._reach_notice(event, force=True):
                    return False
                self._unmatched.pop(task, None)
            case Paused():
                await self._run(None, lambda: False)
            case _ if isinstance(event, Notice):
                await self._reach_notice(event, force=isinstance(event, StepEnded | TaskBegan | TaskEnded))
            case _ if isinstance(event, inputs.Input):
                if isinstance(event, inputs.Revive):
                    await self._run(None, lambda: False)
                self._machine.feed(event, record.at)
                self._collect()
        return True

    async def _request(self, recorded: Request) -> bool:
        task, number, effect = recorded
        self._recorded[task, number] = effect

        def is_asked() -> bool:
            return (asked := self._open_request(task)) is not None and _subject(asked.effect) == _subject(effect)

        if await self._run(task, is_asked, reading=not is_instant(recorded), force=effect.touches_world):
            asked = self._open_request(task)
            assert asked is not None
            self._matched[task, number] = asked
            return True
        return not effect.touches_world

    async def _settle(self, settled: Settled, at: float) -> None:
        key = settled.task, settled.request
        effect, asked = self._recorded.pop(key, None), self._matched.pop(key, None)
        if effect is None:
            await self._run(settled.task, lambda: False, until_blocked=True)
            asked = self._open_request(settled.task)
            asked = asked if asked and is_instant(asked) and codec.digest(asked.effect) == settled.digest else None
        if asked is None or not _covers(effect, settled.value, asked.effect):
            self._unmatched[settled.task].append(UnmatchedOutcome(effect, settled))
        else:
            self._machine.feed(inputs.Outcome(asked.id, settled.value, settled.failure), at)

    async def _reach_notice(self, notice: Notice, force: bool) -> bool:
        emitted = self._emitted[notice.task]

        def index() -> int | None:
            return next((n for n, each in enumerate(emitted) if _same_notice(each, notice)), None)

        if not isinstance(notice, Remarked):  # the runtime makes those too
            await self._run(notice.task, lambda: index() is not None, force, force, isinstance(notice, StepBegan))
        if (found := index()) is not None:
            del emitted[0 if force else found : found + 1]
        return found is not None

    async def _run(
        self,
        number: int | None,
        is_there: Callable[[], bool],
        reading: bool = False,
        force: bool = False,
        begin: bool = False,
        until_blocked: bool = False,
    ) -> bool:
        """Run this task, and any that are ahead of it, until it is there. Only with `begin` may it begin one step.

        With `reading`, instant requests that the journal lacks are answered. With `force`, so are its questions, since
        the journal shows that the step went on.
        """
        machine = self._machine
        while not is_there():
            task = machine.tasks.get(number or 0)
            if until_blocked and task is not None and task.waiting_for is not None:
                return False
            if (runner := self._next(task, begin)) is not None:
                begin &= not (runner is task and task.upcoming)
                await self._turn(runner)
            elif not (reading and await self._improvise(task, force)) and not self._break_deadlock():
                return False
        return True

    def _next(self, task: Task | None, begin: bool) -> Task | None:
        """Whoever is next in line, or else this task: under another release the order may differ."""
        first = task if self._restoring else self._machine.scheduler.peek()
        for each in (first, None if first is None or self._machine.scheduler.aside else task):
            if each is not None and each.waiting_for is None and (not each.upcoming or (begin and each is task)):
                return each
        return None

    def _break_deadlock(self) -> bool:
        machine = self._machine
        if machine.requests or machine.scheduler.peek() is not None or not machine.tasks:
            return False
        machine.advance(1)
        return True

    async def _turn(self, task: Task) -> None:
        self._machine.turn(task)
        self._collect()
        self._turns += 1
        if not self._turns % SLICE:  # a run with no checkpoint takes seconds, and a server has others to attend to
            await asyncio.sleep(0)

    def _collect(self) -> None:
        for item in self._machine.outbox:
            if isinstance(item, Notice):
                self._emitted[item.task].append(item)
        self._machine.outbox.clear()

    def _open_request(self, number: int) -> Request | None:
        """The task's request, unless the journal has that already."""
        task = self._machine.tasks.get(number)
        asked = self._machine.requests.get(task.request or 0) if task else None
        return None if asked is None or any(asked is each for each in self._matched.values()) else asked

    async def _improvise(self, task: Task | None, force: bool) -> bool:
        """Answer a harmless request that the journal does not have at this point."""
        holder = self._machine.scheduler.current  # one that waits for an instant request keeps the turn
        asked = next(filter(None, (self._open_request(each.id) for each in (holder, task) if each)), None)
        if asked is None or asked.effect.touches_world or not (force or is_instant(asked)):
            return False
        outcome, unmatched = inputs.Outcome(asked.id), self._unmatched[asked.task]
        if found := next((each for each in unmatched if _answers(each, asked)), None):
            unmatched.remove(found)
            outcome = inputs.Outcome(asked.id, found.settled.value, found.settled.failure)
        elif isinstance(asked.effect, Consent):
            outcome = inputs.Outcome(asked.id, Reply("yes"))
        elif isinstance(asked.effect, Question) and not is_instant(asked):
            return False
        elif not isinstance(asked.effect, Sleep | Remember):
            try:
                outcome = inputs.Outcome(asked.id, await self._read(asked))
            except Failure as failure:
                outcome = inputs.Outcome(asked.id, failure=failure)
        self._machine.feed(outcome, self._machine.now)
        return True

    def _note_mismatch(self, number: int, event: Any) -> None:
        task = self._machine.tasks.get(number)
        mismatch = self._mismatches.setdefault(number, Mismatch(task.place if task else None, []))
        if isinstance(event, StepBegan) and not event.place.inner:
            self._mismatches[number] = mismatch._replace(passed=True)
        elif isinstance(event, Request) and event.effect.touches_world:
            if mismatch.passed or task is None:
                raise Diverged(mismatch.place)
            mismatch.commands.append(describe_effect(event.effect))


def _subject(effect: Effect[Any]) -> tuple[Any, ...]:
    """What tells a request from another of its step, however a later release words or rates it."""
    if isinstance(effect, Question):
        details = (getattr(effect, name, None) for name in ("name", "screening"))
        return type(effect), effect.place and effect.place.address, *details
    if effect.touches_world:
        return type(effect), describe_effect(effect), getattr(effect, "where", "")
    return type(effect), codec.digest(effect) if effect.keeps_turn else ""


def _covers(recorded: Effect[Any] | None, reply: Any, asked: Effect[Any]) -> bool:
    """Consent holds for the command, the risk and the doubts that were shown, and for no others."""
    if not (isinstance(recorded, Consent) and isinstance(asked, Consent) and isinstance(reply, Reply)):
        return True
    if reply.action in ("skip", "quit") or (asked.screening and not reply.values):
        return True
    shown = [(each.command, each.risk, each.where, {doubt.kind for doubt in each.doubts}) for each in (recorded, asked)]
    return shown[0] == shown[1]


def _answers(unmatched: UnmatchedOutcome, asked: Request) -> bool:
    if unmatched.effect is not None:
        return _subject(unmatched.effect) == _subject(asked.effect)
    return is_instant(asked) and unmatched.settled.digest == codec.digest(asked.effect)


def _same_place(one: Place | None, other: Place | None) -> bool:
    return one is not None and other is not None and (one.location, one.address) == (other.location, other.address)


def _same_notice(one: Notice, other: Notice) -> bool:
    if isinstance(one, StepBegan | StepEnded) and isinstance(other, StepBegan | StepEnded):
        return type(one) is type(other) and _same_place(one.place, other.place)
    return type(one) is type(other) and getattr(one, "text", "") == getattr(other, "text", "")
