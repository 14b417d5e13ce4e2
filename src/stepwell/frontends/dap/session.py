"""One launched run: requests become calls of its debugger, and its stops become events."""

import time
from collections.abc import Awaitable
from pathlib import Path

from stepwell.frontends import typed_answers
from stepwell.frontends.dap.arguments import Arguments
from stepwell.frontends.dap.client import Body, Client
from stepwell.frontends.dap.configuration import Configuration
from stepwell.frontends.dap.console import Console, answer_in, asks_secret, choices, form_values, is_form
from stepwell.frontends.dap.inspection import Inspection
from stepwell.frontends.dap.marks import Marks
from stepwell.frontends.dap.sources import Sources
from stepwell.frontends.terminal.summary import summarize
from stepwell.service import debugging
from stepwell.service.debugging import CODE_MARKS, NOT_UNDONE, Debugger, Motion, Refused
from stepwell.service.errors import BadInput
from stepwell.service.events import Record, TaskBegan, TaskEnded
from stepwell.service.progress import omissions_of

NO_RESULT = {"result": "", "variablesReference": 0}


class Session:
    def __init__(
        self, client: Client, sources: Sources, marks: Marks, debugger: Debugger, wanted: Configuration
    ) -> None:
        self._replaced = False
        self._client = client
        self._sources = sources
        self._marks = marks
        self._stop_on_entry = wanted.stop_on_entry
        self._console = Console(client)
        self._began = time.monotonic()
        self._threads: set[int] = set()
        self._arriving = ""  # the reason to give for the next plain stop
        self._resumed = wanted.stored is not None
        self.debugger = debugger
        self.debugger.fills_forms = wanted.forms
        self.inspection = Inspection(self.debugger, sources)
        self.debugger.run.journal.listeners += self._console.hear, self._track_tasks
        self.debugger.on_stop.append(self._stopped)
        sources.folder, sources.own = wanted.launch.directory, (wanted.launch.source.file, wanted.launch.path)
        marks.attach(self.debugger, wanted.debugging)

    def begin(self) -> None:
        run, console = self.debugger.run, self._console
        console.display.expect_hosts(run.launch.source)
        console.say(console.style(f"{run.info.name}  run {run.info.id}"))
        for problem in run.launch.program.problems if run.launch.program else ():
            console.say(console.style(f"{run.launch.source.file}:{problem.line}: {problem.message}"))
        for task in self.debugger.threads():
            self._thread_began(task)
        if self._resumed:  # it stays where it stood
            self._stopped()
            return
        self.debugger.step("step_into" if self._stop_on_entry else "continue")
        self._arriving = "entry" if self._stop_on_entry else ""

    def give_way(self) -> None:
        """To a restart. The editor must drop the stop that it shows, and not hear that the run has ended."""
        self._replaced = True
        self._announce_running()

    def move(self, motion: Motion, arguments: Arguments) -> Body:
        in_the_past = self.debugger.viewing is not None
        # Every task goes on, and the one that the editor names may have ended.
        self.debugger.step(motion, None if motion == "continue" else arguments.number("threadId"))
        if in_the_past:
            self._moved_in_time()
        return {"allThreadsContinued": True} if motion == "continue" else {}

    def step_back(self, arguments: Arguments) -> None:
        self._go_back(to_breakpoint=False)

    def reverse_continue(self, arguments: Arguments) -> None:
        self._go_back(to_breakpoint=True)

    def pause(self, arguments: Arguments) -> None:
        self.debugger.pause()

    def goto_targets(self, arguments: Arguments) -> Body:
        """A target's id is its line."""
        launch, line = self.debugger.run.launch, self._sources.line_in(arguments.need("line", int))
        if str(self._sources.file_of(arguments.within("source"))) != launch.path:
            raise BadInput("a jump goes only to a line of the launched file")
        found = debugging.parse_breakpoint(launch, str(max(line, 0))).line
        return {"targets": [{"id": found, "label": f"line {found}", "line": self._sources.line_out(found)}]}

    def goto(self, arguments: Arguments) -> None:
        self.debugger.jump(f"{self.debugger.run.launch.source.file}:{arguments.need('targetId', int)}")
        self._arriving = "goto"

    def terminate_threads(self, arguments: Arguments) -> None:
        for task in arguments.items("threadIds", int):
            self.debugger.kill(task)

    def exception_info(self, arguments: Arguments) -> Body:
        failure = self.debugger.state()["error_state"]
        if not failure or not self.debugger.asking:
            raise Refused("the run has not stopped at a failure")
        text = f"{self._console.style(failure['message'])}\n{choices(self.debugger.asking.prompt.actions)}"
        return {"exceptionId": f"{failure['kind']} failure", "description": text, "breakMode": "unhandled"}

    def evaluate(self, arguments: Arguments) -> Body | Awaitable[Body]:
        text, frame = arguments.need("expression", str).strip(), arguments.number("frameId")
        context, asking = arguments.get("context", "repl"), self.debugger.asking
        if context != "repl":
            return self.inspection.result(self.debugger.peek(text, frame), whole=context == "clipboard")
        if asking is not None and (answer := answer_in(text, asking.prompt)):
            self.debugger.answer(*answer, asking.id)
            return self._went_on()
        word, _, rest = text.partition(" ")
        if asking is not None and is_form(asking.prompt) and word.lower() in ("yes", "all"):
            values = form_values(rest, asking.prompt)
            self._console.say(self._console.command(self.debugger.preview(values, asking.id)))
            self.debugger.answer(word.lower(), question=asking.id, values=values)
            return self._went_on()
        if word in typed_answers.DETOURS:
            return self._detour(word, rest.strip())
        if text == "interrupt":
            self.debugger.interrupt()
            return self._went_on()
        if word == ":reveal":  # in the reply alone, and not among the output
            return {**NO_RESULT, "result": self._console.style(self.debugger.reveal(rest))}
        if word == ":note":
            self.debugger.run.note(rest)
            return NO_RESULT
        if word == ":report" and rest.strip():
            debugging.save_report(self.debugger, file := self._sources.folder / Path(rest.strip()).expanduser())
            return {**NO_RESULT, "result": f"Saved {file}."}
        if asking is not None and asks_secret(asking.prompt):  # it may be the bare secret
            raise Refused(choices(asking.prompt.actions))
        return self._run(text, frame) if text else NO_RESULT

    def _detour(self, word: str, text: str) -> Body:
        if (asking := self.debugger.asking) is None:
            raise Refused("the run is not asking anything")
        if reply := typed_answers.read_detour(self._console, asking.prompt, word, text):
            self.debugger.answer(reply.action, reply.text, asking.id, values=reply.values)
        return self._went_on()

    async def _run(self, text: str, frame: int | None) -> Body:
        """What code prints, its result included, has gone to the console as it came."""
        value, _, error = await self.debugger.evaluate(text, frame)
        if error and (asking := self.debugger.asking):
            error += f"\n{choices(asking.prompt.actions)}"
        if error:
            raise BadInput(self._console.style(error))
        return NO_RESULT if text.startswith(CODE_MARKS) else self.inspection.result(value)

    def _went_on(self) -> Body:
        if self.debugger.status == "running":
            self._announce_running()
        return NO_RESULT

    def _announce_running(self) -> None:
        self._client.event("continued", threadId=self.debugger.task.id, allThreadsContinued=True)

    def _go_back(self, to_breakpoint: bool) -> None:
        from_the_present = self.debugger.viewing is None
        at_breakpoint = to_breakpoint and debugging.reverse_continue(self.debugger)
        if not to_breakpoint:
            self.debugger.step_back()
        if from_the_present:
            self._console.say(NOT_UNDONE)
        self._moved_in_time("breakpoint" if at_breakpoint else "entry" if to_breakpoint else "step")

    def _moved_in_time(self, reason: str = "step") -> None:
        if self.debugger.viewing is not None:
            self._announce(reason, self.debugger.viewing.task, description="Paused in the past")
            return
        self._console.say("Back in the present.")
        if self.debugger.asking is not None:
            self._stopped()
        else:
            self._announce(reason, self.debugger.task.id)

    def _stopped(self) -> None:
        debugger, arriving, self._arriving = self.debugger, self._arriving, ""
        task = debugger.task
        if debugger.run.closed is None and task.upcoming is not None:  # to step onto it is consent
            self._console.display.show_prose(task.id, task.upcoming)
        if debugger.run.closed is not None:
            self._ended()
        elif debugger.asking is not None:
            reason, description = ("exception", "Failed") if debugger.status == "error" else ("question", "Asking")
            text = self._console.put(debugger.asking.prompt)
            self._announce(reason, task.id, description=f"{description}: answer in the debug console", text=text)
        elif debugger.reason == "breakpoint" and not arriving and task.upcoming is not None:
            hit = self._marks.at(task.upcoming, {frame.procedure for frame in task.frame.chain()})
            reason = "breakpoint" if any(mark.file for mark in hit) else "function breakpoint"
            self._announce(reason, task.id, hitBreakpointIds=[mark.id for mark in hit])
        else:
            self._announce(arriving or debugger.reason, task.id)

    def _announce(self, reason: str, task: int, **more: object) -> None:
        self.inspection.forget()
        self._client.event("stopped", reason=reason, threadId=task, allThreadsStopped=True, **more)

    def _ended(self) -> None:
        run = self.debugger.run
        assert run.closed is not None
        seconds, runbook = time.monotonic() - self._began, run.launch.program is not None
        omissions = omissions_of(run.store, run.info)
        summarize(self._console.display, run.closed, run.info.id, seconds, run.usage, runbook, omissions=omissions)
        for task in sorted(self._threads):
            self._thread_ended(task)
        if not self._replaced:
            self._client.event("exited", exitCode=run.closed.exit_status)
            self._client.event("terminated")

    def _track_tasks(self, record: Record) -> None:
        aside = self.debugger.run.machine.scheduler.aside
        if isinstance(event := record.event, TaskBegan) and (aside is None or aside.id != event.task):
            self._thread_began(event.task)
        elif isinstance(event, TaskEnded) and event.task in self._threads:
            self._thread_ended(event.task)

    def _thread_began(self, task: int) -> None:
        self._threads.add(task)
        self._client.event("thread", reason="started", threadId=task)

    def _thread_ended(self, task: int) -> None:
        self._threads.remove(task)
        self._client.event("thread", reason="exited", threadId=task)
