"""The one debugger, for synchronous code."""

import asyncio
import weakref
from collections.abc import Awaitable, Callable, Mapping
from contextlib import closing, suppress
from copy import deepcopy
from typing import Any, Self, Unpack

from stepwell.frontends.api.errors import Error, public_errors
from stepwell.frontends.api.output import Output
from stepwell.frontends.api.programs import Runnable
from stepwell.frontends.api.settings import Settings, as_json, prepare, prepare_again
from stepwell.frontends.api.worker import Worker
from stepwell.service import debugging, progress
from stepwell.service.debugging import CODE_MARKS, Evaluation
from stepwell.service.runs import Attendees, Store, StoredRun


class Debugger:
    """A new run, paused at `main:start`. Use it in `with`, or `close` it. Any thread may call it.

    A method that lets the run go returns when the run next stops. After `timeout` seconds, or at KeyboardInterrupt,
    the run is paused; a command that is under way then goes on.
    """

    def __init__(self, program: Runnable, *, forms: bool = False, **settings: Unpack[Settings]) -> None:
        with public_errors():
            launch, options = prepare(program, settings)

        async def start(store: Store, attendees: Attendees) -> debugging.Debugger:
            return debugging.start(launch, options, attendees, store)

        self._open(start, forms, settings)

    @classmethod
    def resume(cls, run_id: str | None = None, *, forms: bool = False, **settings: Unpack[Settings]) -> Self:
        """A stored run, by default the latest, paused where it stood."""

        async def take_up(store: Store, attendees: Attendees) -> debugging.Debugger:
            if settings.get("cwd") is not None:
                raise Error("a run that is resumed in the debugger keeps its directory")
            stored = StoredRun(run_id, store)
            launch, options = prepare_again(stored.launch, debugging.resume_options(stored), settings)
            return await debugging.resume(stored, options, attendees, launch.variables)

        resumed = cls.__new__(cls)
        resumed._open(take_up, forms, settings)
        return resumed

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop any command, and leave the run as it stands. Unless it has ended, it can be resumed."""
        self._worker.close()

    @property
    def state(self) -> dict[str, Any]:
        """The state view that every front end shows, as plain JSON."""
        return self._worker.call(lambda: deepcopy(self._debugger.state()))

    @property
    def id(self) -> str:
        """That of the stored run."""
        return self._debugger.run.info.id

    @property
    def status(self) -> str:
        """paused, running, error or completed."""
        return self._worker.call(lambda: self._debugger.status)

    @property
    def place(self) -> str:
        """Where the run stands, such as `verify_dns:step_1`."""
        return "{procedure_id}:{step_id}".format_map(self.state["current_step"])

    @property
    def output(self) -> str:
        """What the run has printed so far."""
        return self._output.text

    @property
    def not_done(self) -> list[dict[str, Any]]:
        """The page's steps that have not succeeded so far, each with the reason."""
        return self._worker.call(lambda: progress.not_done(self._debugger.run.store, self._debugger.run.info))

    def step_over(self, *, timeout: float | None = None) -> None:
        self._go(lambda: self._debugger.step("step_over"), timeout)

    def step_into(self, *, timeout: float | None = None) -> None:
        self._go(lambda: self._debugger.step("step_into"), timeout)

    def step_out(self, *, timeout: float | None = None) -> None:
        self._go(lambda: self._debugger.step("step_out"), timeout)

    def continue_(self, *, timeout: float | None = None) -> None:
        self._go(lambda: self._debugger.step("continue"), timeout)

    def answer(
        self, choice: str, text: str = "", *, values: Mapping[str, str] | None = None, timeout: float | None = None
    ) -> None:
        """One of the options or detours in the state's `question` or `error_state`. `values` fill its `fields`."""
        texts = {name: str(value) for name, value in (values or {}).items()}
        self._go(lambda: self._debugger.answer(choice, str(text), values=texts), timeout)

    def preview(self, values: Mapping[str, str]) -> str:
        """The open form's command, as it would run with these values."""
        return self._worker.call(lambda: self._debugger.preview({name: str(each) for name, each in values.items()}))

    def reveal(self, secret: str) -> str:
        """The value of `[secret:NAME]`. The run's history says that it was asked for."""
        return self._worker.call(lambda: self._debugger.reveal(secret))

    def note(self, text: str) -> None:
        """Add a note to the report."""
        self._worker.call(lambda: self._debugger.run.note(text))

    def jump(self, place: str | int) -> None:
        """Stop before that step, without running those in between."""
        self._go(lambda: self._debugger.jump(str(place)))

    def step_back(self) -> None:
        """View the state before the previous step. Nothing is undone, and `continue_` returns to the present."""
        self._worker.call(self._debugger.step_back)

    def reverse_continue(self) -> None:
        """View the latest earlier step that has a breakpoint, or else the first step."""
        self._worker.call(lambda: debugging.reverse_continue(self._debugger))

    def pause(self) -> None:
        self._worker.call(self._debugger.pause)

    def interrupt(self) -> None:
        """Stop the command that is under way. Its step fails, as one that may have run."""
        self._go(self._debugger.interrupt)

    def kill(self, task: int) -> None:
        self._go(lambda: self._debugger.kill(task))

    def reset(self, *, reload: bool = False) -> None:
        """A fresh run, with the same breakpoints, inputs and memory. With `reload`, of the file as it is now."""
        self._worker.wait_for(lambda: self._debugger.reset(reload=bool(reload)))
        self._worker.call(self._output.clear)

    def set_breakpoint(self, place: str | int, condition: str = "") -> None:
        self._worker.call(lambda: self._debugger.set_breakpoint(str(place), condition))

    def remove_breakpoint(self, place: str | int) -> None:
        self._worker.call(lambda: self._debugger.remove_breakpoint(str(place)))

    def set_variable(self, name: str, value: Any, *, frame: int | None = None) -> None:
        """`frame` is the `id` of one in the state's `stack`."""
        self._worker.wait_for(lambda: self._debugger.assign(name, as_json(value, "a value"), frame))

    def evaluate(self, expression: str, *, frame: int | None = None) -> Any:
        if expression.lstrip().startswith(CODE_MARKS):
            raise Error("that is code and not an expression; execute() runs code")
        return deepcopy(self._evaluation(expression, frame).value)

    def execute(self, code: str, *, frame: int | None = None) -> str:
        """Run `!a shell command`, a backslash command or `;MOO code` in the paused run. Returns what it printed."""
        if not code.lstrip().startswith(CODE_MARKS):
            raise Error("start a shell command with !, a .neuro command with a backslash, and MOO code with ;")
        return self._evaluation(code, frame).output

    def _open(
        self, begin: Callable[[Store, Attendees], Awaitable[debugging.Debugger]], forms: bool, settings: Settings
    ) -> None:
        self._output = output = Output(settings.get("echo"))
        self._worker = worker = Worker()
        weakref.finalize(self, worker.close)  # also at exit, so that no shell is left behind

        async def opened() -> debugging.Debugger:
            debugger = await begin(worker.clean_ups.enter_context(closing(Store())), Attendees(listener=output))
            worker.clean_ups.push_async_callback(debugger.close)
            debugger.fills_forms = forms
            return debugger

        self._debugger = worker.wait_for(opened)

    def _go(self, request: Callable[[], None], timeout: float | None = None) -> None:
        debugger = self._debugger

        async def until_stopped() -> None:
            request()
            try:
                await asyncio.wait_for(debugger.stopped(), timeout)
            except TimeoutError:
                debugger.pause()
            debugger.run.journal.secure()  # for a report, which reads the store

        try:
            self._worker.wait_for(until_stopped)
        except KeyboardInterrupt:
            self.pause()
            raise

    def _evaluation(self, text: str, frame: int | None) -> Evaluation:
        debugger, declined = self._debugger, list[str]()

        def decline() -> None:
            """Its caller waits for it to end, and so cannot answer."""
            if debugger.asking is not None and debugger.evaluation_asks:
                place = debugger.asking.prompt.question.place
                declined.append(f"{f'{place.location}: ' if place else ''}a person must answer here, so it was stopped")
                debugger.answer("quit")

        async def unattended() -> Evaluation:
            debugger.on_stop.append(decline)
            try:
                return await debugger.evaluate(text, frame)
            finally:
                debugger.on_stop.remove(decline)

        try:
            result = self._worker.wait_for(unattended)
        except KeyboardInterrupt:
            with suppress(Error):
                self.interrupt()
            raise
        if declined or result.error:
            raise Error(f"{declined[0] if declined else result.error}\n{result.output}".strip())
        return result
