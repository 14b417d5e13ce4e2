"""Driving a run on a server. A stored run is taken up as soon as somebody drives it."""

import asyncio
from collections.abc import Mapping
from typing import Any, Literal

from stepwell.debugger import Debugger, Refused
from stepwell.debugger.stepping import Motion
from stepwell.runtime.driver import Halt
from stepwell.service.errors import Conflict, Invalid, blaming
from stepwell.service.server.workspace import ENDED, Caller
from stepwell.store.options import Options

Snapshot = dict[str, Any]


async def start(caller: Caller, kind: str, given: Any, inputs: Mapping[str, Any], options: Options) -> Snapshot:
    """A new run, paused at `main:start`. `kind` says what is given: a program, markdown or a file."""
    folder = caller.workspace.folder
    read = {"program": folder.launch_program, "markdown": folder.launch_markdown, "file": folder.launch_file}[kind]
    with blaming(kind):
        launch = await asyncio.to_thread(read, given)
    return caller.snapshot(caller.workspace.registry.start(launch._replace(variables=inputs), options, caller.user))


class Execution:
    """One run, in the hands of a user who may drive it. With `wait`, a move returns when the run next stops."""

    def __init__(self, caller: Caller, execution_id: str, wait: bool = True) -> None:
        self._caller = caller
        self._user = caller.user
        self._registry = caller.workspace.registry
        self._info = caller.execution(execution_id, "drive")
        self._wait = wait

    async def move(self, motion: Motion, task: int | None = None, expect: str | None = None) -> Snapshot:
        debugger = before = self._registry.at_hand(self._info)
        if debugger is None or debugger.viewing is None:
            debugger = await self._driven()
            if debugger is not before and debugger.asking is not None:  # such as whether a cut-off command ran
                return self._caller.snapshot(debugger)
        if expect is not None:
            place = "{procedure_id}:{step_id}".format_map(debugger.state()["current_step"])
            if place != expect:
                raise Conflict(f"the run has moved to {place}", "expect")
        if debugger.viewing is not None and motion != "continue":
            await self._registry.move_view(debugger, earlier=False)
            return self._caller.snapshot(debugger)
        with blaming("task"):
            debugger.step(motion, task, self._user)
        if debugger.status == "running":  # and has not only come back from a view of the past
            self._caller.sign(debugger, motion)
        return await self._arrival(debugger)

    async def answer(self, action: str, text: str, question: int | None, field: str = "action") -> Snapshot:
        debugger = await self._driven()
        with blaming(field):
            debugger.answer(action, text, question, self._user)
        return await self._arrival(debugger)

    async def pause(self) -> Snapshot:
        if (debugger := await self._inspected()).status == "running":
            self._caller.sign(debugger, "pause")
            debugger.pause()
        return await self._arrival(debugger)

    async def interrupt(self) -> Snapshot:
        (debugger := await self._inspected()).interrupt(self._user)
        return await self._arrival(debugger)

    async def step_back(self) -> Snapshot:
        # Only a live run keeps its view. If one that can go on lost it, the next step would be a real one.
        self._registry.require_ours(self._info)
        debugger = await (self._inspected() if self._info.status in ENDED else self._driven())
        await self._registry.move_view(debugger, earlier=True)
        return await self._arrival(debugger)

    async def reset(self) -> Snapshot:
        return self._caller.snapshot(await self._registry.reset(self._info, self._user))

    async def close(self) -> Snapshot:
        debugger = await self._inspected()
        if self._info.id in self._registry.live:
            self._caller.sign(debugger, "close")
            await debugger.close()
        return await self._arrival(debugger)

    async def set_breakpoint(self, place: str, condition: str = "", remove: bool = False) -> Snapshot:
        debugger = await self._inspected()
        self._caller.workspace.folder.check_place(debugger.run.launch, place)
        with blaming("step_id"):
            if remove:
                debugger.remove_breakpoint(place)
            else:
                debugger.set_breakpoint(place, condition)
        self._registry.keep_breakpoints(debugger)
        return self._caller.snapshot(debugger)

    async def jump(self, place: str) -> Snapshot:
        debugger = await self._driven()
        self._caller.workspace.folder.check_place(debugger.run.launch, place)
        with blaming("step_id"):
            debugger.jump(place, self._user)
        return await self._arrival(debugger)

    async def set_variable(self, name: str, value: Any, frame: int | None) -> Snapshot:
        debugger = await self._driven()
        with blaming("frame"):
            debugger.set_variable(name, value, frame, self._user)
        return self._caller.snapshot(debugger)

    async def evaluate(self, text: str, frame: int | None) -> Snapshot:
        """A run that has ended takes only expressions."""
        debugger = await (self._registry.look(self._info) if self._info.status in ENDED else self._driven())
        with blaming("frame"):
            outcome = await debugger.evaluate(text, frame, self._user)
        return outcome._asdict() | self._caller.snapshot(debugger)

    async def kill(self, task: int) -> Snapshot:
        debugger = await self._driven()
        with blaming("task"):
            debugger.kill(task, self._user)
        return self._caller.snapshot(debugger)

    async def resume(self, inputs: Mapping[str, Any]) -> Snapshot:
        return self._caller.snapshot(await self._take_up(inputs))

    async def _inspected(self) -> Debugger:
        self._registry.require_ours(self._info)
        return await self._registry.look(self._info)

    async def _driven(self) -> Debugger:
        """An aborted run comes back only through `resume`, so that a late request cannot undo the abort."""
        info = self._info
        if info.id in self._registry.live:
            return self._registry.live[info.id]
        if info.status in ENDED:
            raise Refused(f"the run has {info.status}; {'resume or ' * (info.status == 'failed')}reset it")
        return await self._take_up({})

    async def _take_up(self, inputs: Mapping[str, Any]) -> Debugger:
        try:
            return await self._registry.take_up(self._info, self._user, inputs)
        except Halt as halt:  # the rest of its message is advice for the command line
            needed = str(halt).partition(". ")[0]
            raise Conflict(f"{needed}. Resume it with them as inputs", "inputs") from None

    async def _arrival(self, debugger: Debugger) -> Snapshot:
        if self._wait:
            with self._registry.pacer.awaiting(debugger.run.info.id):
                await debugger.stopped()
        return self._caller.snapshot(debugger)


def share(caller: Caller, execution_id: str, user: str, access: Literal["watch", "drive", "none"]) -> dict[str, Any]:
    """Only the owner may."""
    workspace, info = caller.workspace, caller.execution(execution_id, "own")
    if user == caller.user or user not in workspace.names():
        raise Invalid(f"there is no other user called {user}", "user")
    workspace.accounts.share(info, user, None if access == "none" else access)
    return {"shares": workspace.accounts.shares(info)}
