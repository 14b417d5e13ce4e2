"""Driving a run on a server. A stored run is taken up as soon as somebody drives it."""

import asyncio
from collections.abc import Mapping
from typing import Any, Literal

from stepwell.debugger import Debugger, Refused
from stepwell.debugger.stepping import Motion
from stepwell.engine.text import visible
from stepwell.gradual import gradually
from stepwell.history import past
from stepwell.runtime.launch.launching import check_values, chosen, stored_program
from stepwell.runtime.secrets.needs import SecretsNeeded
from stepwell.service import open_runs
from stepwell.service.errors import Conflict, Forbidden, Invalid, NeedsSecrets, NotFound, blaming
from stepwell.service.server.terminal import terminal_of
from stepwell.service.server.workspace import ENDED, Caller
from stepwell.store import RunInfo
from stepwell.store.options import Options

Snapshot = dict[str, Any]
Grant = Literal["watch", "drive", "none"]


async def start(caller: Caller, kind: str, given: Any, inputs: Mapping[str, Any], options: Options) -> Snapshot:
    """A new run, paused at `main:start`. `kind` says what is given: a program, markdown or a file."""
    folder = caller.workspace.folder
    read = {"program": folder.launch_program, "markdown": folder.launch_markdown, "file": folder.launch_file}[kind]
    if kind != "program":
        caller.require("operator", given if kind == "file" else "", kind)
    with blaming(kind):
        launch = await asyncio.to_thread(read, given)
    caller.require("operator", launch.path, kind)
    with blaming("inputs"):
        check_values(launch.program, inputs)
    with blaming("choose"):
        options = options._replace(choices=chosen(launch.program, options.choices))
    await gradually(lambda: stored_program(launch.source))  # or the engine would read it at one go
    registry = caller.workspace.registry
    launch = open_runs.announced(caller.workspace.store, launch._replace(variables=inputs))
    debugger = registry.start(launch, options, caller.user)
    registry.parking.touch(debugger.run.info.id, by_person=True)
    return caller.snapshot(debugger)


class Execution:
    """One run, in the hands of a user who may drive it.

    With `wait`, a move returns when the run next stops. With `seen`, the `seq` of the state that the user was looking
    at, nothing is done if the run has moved since. With `forms`, they say whether they can fill in a form, and
    with `terminal` whether they can show one.
    """

    def __init__(
        self,
        caller: Caller,
        execution_id: str,
        wait: bool = True,
        seen: int | None = None,
        forms: bool | None = None,
        terminal: bool | None = None,
    ) -> None:
        self._caller = caller
        self._user = caller.user
        self._registry = caller.workspace.registry
        self._info = caller.execution(execution_id, "drive")
        self._wait, self._seen, self._forms, self._terminal = wait, seen, forms, terminal
        if seen is not None and self._info.id != execution_id:
            raise Conflict("the run has been reset since you last saw it", "seq")

    async def move(self, motion: Motion, task: int | None = None, expect: str | None = None) -> Snapshot:
        await self._wake()
        debugger = before = self._registry.at_hand(self._info)
        if debugger is None or debugger.viewing is None or self._info.status not in ENDED:
            debugger = await self._driven()
            if debugger is not before and debugger.asking is not None:  # such as whether a cut-off command ran
                return await self._reply(debugger)
        if expect is not None:
            place = "{procedure_id}:{step_id}".format_map(debugger.state()["current_step"])
            if place != expect:
                raise Conflict(f"the run has moved to {place}", "expect")
        if debugger.viewing is not None and motion != "continue":
            await self._registry.move_view(debugger, earlier=False)
            return await self._reply(debugger)
        with blaming("task"):
            debugger.step(motion, task, self._user)
        if debugger.status == "running":  # and has not only come back from a view of the past
            self._caller.sign(debugger, motion)
        return await self._arrival(debugger)

    async def answer(
        self, action: str, text: str, question: int | None, values: Mapping[str, str], field: str = "action"
    ) -> Snapshot:
        debugger = await self._driven()
        with blaming(field):
            debugger.answer(action, text, question, self._user, values)
        return await self._arrival(debugger)

    async def preview(self, values: Mapping[str, str], question: int | None) -> dict[str, str]:
        with blaming("values"):
            return {"command": visible((await self._inspected()).preview(values, question))}

    async def reveal(self, secret: str) -> dict[str, str]:
        with blaming("secret"):
            return {"value": (await self._inspected()).reveal(secret, self._user)}

    async def pause(self) -> Snapshot:
        self._call_off()
        if (debugger := await self._inspected()).status == "running":
            self._caller.sign(debugger, "pause")
            debugger.pause()
        return await self._arrival(debugger)

    async def interrupt(self) -> Snapshot:
        (debugger := await self._inspected()).interrupt(self._user)
        return await self._arrival(debugger)

    async def step_back(self) -> Snapshot:
        await self._registry.move_view(debugger := await self._viewed(), earlier=True)
        return await self._arrival(debugger)

    async def reverse_continue(self) -> Snapshot:
        await self._registry.move_view(debugger := await self._viewed(), earlier=True, to_breakpoint=True)
        return await self._arrival(debugger)

    async def present(self) -> Snapshot:
        """Leave a view of the past. Unlike `continue`, this can never run anything."""
        (debugger := await self._inspected()).viewing = None
        return await self._reply(debugger)

    async def reset(self, reload: bool = False) -> Snapshot:
        if reload and not self._info.file:
            raise Invalid("this program has no file to read again", "reload")
        with blaming("reload"):
            read = self._caller.workspace.folder.launch_file
            present = await asyncio.to_thread(read, self._info.file) if reload else None
        return await self._reply(await self._registry.reset(self._info, self._user, present))

    async def close(self) -> Snapshot:
        self._call_off()
        debugger = await self._inspected()
        if self._info.id in self._registry.live:
            self._caller.sign(debugger, "close")
            await debugger.close()
        return await self._arrival(debugger)

    async def set_breakpoint(self, place: str, condition: str = "", remove: bool = False) -> Snapshot:
        debugger = await self._inspected()
        self._check_place(debugger, place)
        with blaming("step_id"):
            if remove:
                debugger.remove_breakpoint(place)
            else:
                debugger.set_breakpoint(place, condition)
        self._registry.keep_breakpoints(debugger)
        return await self._reply(debugger)

    async def jump(self, place: str) -> Snapshot:
        debugger = await self._driven()
        self._check_place(debugger, place)
        with blaming("step_id"):
            debugger.jump(place, self._user)
        return await self._arrival(debugger)

    async def set_variable(self, name: str, value: Any, frame: int | None) -> Snapshot:
        debugger = await self._driven()
        with blaming("frame"):
            await debugger.assign(name, value, frame, self._user)
        return await self._reply(debugger)

    async def evaluate(self, text: str, frame: int | None, at: int | None = None) -> Snapshot:
        """A run that has ended takes only expressions, and so does an earlier event that is named with `at`."""
        only_reads = at is not None or self._info.status in ENDED
        debugger = await (self._registry.look(self._info) if only_reads else self._driven())
        with blaming("frame"):
            if at is None:
                outcome = await debugger.evaluate(text, frame, self._user)
            elif view := await self._registry.read_apart(lambda store: past.view_at(store, self._info, at)):
                outcome = await debugger.evaluate_in(view, text, frame)
            else:
                raise NotFound("no step had begun by then", "at")
        return outcome._asdict() | {"expression": debugger.run.vault.hide(text)} | await self._reply(debugger)

    async def kill(self, task: int) -> Snapshot:
        debugger = await self._driven()
        with blaming("task"):
            debugger.kill(task, self._user)
        return await self._reply(debugger)

    async def resume(self, inputs: Mapping[str, Any]) -> Snapshot:
        await self._registry.is_parked(self._info)
        return await self._reply(await self._take_up(inputs, first=False))

    def _call_off(self) -> None:
        if self._info.id not in self._registry.live:
            self._registry.placement.call_off(self._info)

    async def _wake(self) -> None:
        """A parked run is to behave as if it had stayed live."""
        if await self._registry.is_parked(self._info):
            await self._take_up({}, first=False)

    async def _inspected(self) -> Debugger:
        await self._wake()
        self._registry.require_ours(self._info)
        return await self._registry.look(self._info)

    async def _viewed(self) -> Debugger:
        """Only a live run keeps its view. If one that can go on lost it, the next step would be a real one."""
        await self._wake()
        self._registry.require_ours(self._info)
        return await (self._inspected() if self._info.status in ENDED else self._driven())

    async def _driven(self) -> Debugger:
        """An aborted run comes back only through `resume`, so that a late request cannot undo the abort."""
        await self._wake()
        info, seen = self._info, self._seen
        if (debugger := self._registry.live.get(info.id)) is not None:
            self._require(seen is None or debugger.unchanged_since(seen))
        elif info.status in ENDED:
            raise Refused(
                f"the run has {info.status.replace('handed_', 'been handed ')}; {'resume or ' * info.resumable}reset it"
            )
        else:
            self._require(seen is None or seen == (await self._registry.look(info)).run.journal.seq)
            debugger = await self._take_up({}, first=seen is not None)
        if self._forms is not None:
            debugger.fills_forms = self._forms
        if self._terminal is not None:
            terminal_of(debugger).attend(debugger.run, self._terminal)
        return debugger

    def _check_place(self, debugger: Debugger, place: str) -> None:
        if file := self._caller.workspace.folder.file_of_place(debugger.run.launch, place):
            self._caller.require("viewer", file, "step_id")

    def _require(self, unchanged: bool) -> None:
        if not unchanged:
            raise Conflict("the run has moved since you last saw it, so nothing was done", "seq")

    async def _take_up(self, inputs: Mapping[str, Any], first: bool) -> Debugger:
        try:
            return await self._registry.take_up(self._info, self._user, inputs, first)
        except SecretsNeeded as needed:  # its own message has advice for the command line
            raise NeedsSecrets(list(needed.names)) from None

    async def _reply(self, debugger: Debugger) -> Snapshot:
        await debugger.ready_to_show()
        self._registry.parking.touch(debugger.run.info.id, by_person=True)
        self._registry.announce(self._info.id)
        return self._caller.snapshot(debugger)

    async def _arrival(self, debugger: Debugger) -> Snapshot:
        if self._wait:
            with self._registry.pacer.awaiting(debugger.run.info.id):
                await debugger.stopped()
                await debugger.run.journal.share_commit()
        return await self._reply(debugger)


async def decide(caller: Caller, run_id: str, approval: str, approved: bool, comment: str) -> Snapshot:
    """A second person's verdict. That takes no right to drive the run, and it does not wait for the command."""
    workspace, info = caller.workspace, caller.run(run_id)
    if (asked := next((each for each in workspace.approvals.of(info) if each.id == approval), None)) is None:
        raise Conflict("that command no longer awaits approval, so nothing was done", "approval")
    caller.require("operator", info.file, "approval")
    if not caller.may_decide(info, asked.involved):
        raise Forbidden("you have had a hand in this run, so someone else must decide", "approval")
    registry = workspace.registry
    await registry.is_parked(info)  # so that it is not parked from under the verdict
    try:
        debugger = await registry.take_up(info, caller.user, {})
    except SecretsNeeded:
        raise Conflict(f"the run has lost its secrets, so {info.owner} must resume it first", "approval") from None
    if debugger.fills_forms:  # it was driven from the page, and parking has forgotten that this has a terminal
        terminal_of(debugger).attend(debugger.run, True)
    debugger.decide(approval, approved, caller.user, comment)
    if not workspace.rules.folders and caller.user not in workspace.accounts.shares(info):
        workspace.accounts.share(info, caller.user, "watch")  # or they could not see what came of it
    await debugger.run.dispatcher.approvals.concluded(asked.request)
    registry.announce(info.id)
    return caller.snapshot(debugger)


def share(caller: Caller, run_id: str, user: str, access: Grant) -> dict[str, Any]:
    """Only the owner may. A share that is withdrawn is withdrawn also from the runs that resets made of this one."""
    workspace, info = caller.workspace, caller.run(run_id, "own")
    if user == caller.user or user not in workspace.names():
        raise Invalid(f"there is no other user called {user}", "user")
    if access != "none" and not Caller.named(workspace, user).may(
        "viewer" if access == "watch" else "operator", info.file
    ):
        raise Invalid(f"{user}'s role in this run's folder does not let them {access} it", "user")
    each: RunInfo | None = info
    while each is not None:
        workspace.accounts.share(each, user, None if access == "none" else access)
        workspace.registry.announce(each.id)
        successor = workspace.accounts.successor(each) if access == "none" else ""
        each = workspace.registry.find(successor) if successor else None
    return {"shares": workspace.accounts.shares(info)}


def share_execution(caller: Caller, run_id: str, user: str, access: Grant) -> dict[str, Any]:
    """The same, of the latest run that came of this one."""
    if access == "none":
        share(caller, run_id, user, access)
    return share(caller, caller.execution(run_id, "own").id, user, access)
