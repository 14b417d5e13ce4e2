"""The life of a debug session, and which request goes where.

The run sets out once it is both launched and configured, which editors do in either order. However it is stopped, it is
left as SIGTERM leaves `stepwell run`: nothing more runs, and it can be resumed.
"""

import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from stepwell.frontends.dap.arguments import Arguments
from stepwell.frontends.dap.client import Body, Client
from stepwell.frontends.dap.configuration import Configuration, configuration
from stepwell.frontends.dap.marks import Marks
from stepwell.frontends.dap.session import Session
from stepwell.frontends.dap.sources import Sources
from stepwell.service import debugging
from stepwell.service.debugging import Debugger, Refused
from stepwell.service.errors import BadInput
from stepwell.service.runs import Attendees, Store, StoredRun

Result = Body | Awaitable[Body | None] | None
Handler = Callable[[Arguments], Result]

CAPABILITIES = (
    "supportsCancelRequest",
    "supportsClipboardContext",
    "supportsConditionalBreakpoints",
    "supportsConfigurationDoneRequest",
    "supportsDelayedStackTraceLoading",
    "supportsEvaluateForHovers",
    "supportsExceptionInfoRequest",
    "supportsFunctionBreakpoints",
    "supportsGotoTargetsRequest",
    "supportsRestartRequest",
    "supportsSetVariable",
    "supportsStepBack",
    "supportsTerminateRequest",
    "supportsTerminateThreadsRequest",
)
OF_A_RUN: dict[str, Callable[[Session, Arguments], Result]] = {
    "continue": lambda session, arguments: session.move("continue", arguments),
    "next": lambda session, arguments: session.move("step_over", arguments),
    "stepIn": lambda session, arguments: session.move("step_into", arguments),
    "stepOut": lambda session, arguments: session.move("step_out", arguments),
    "stepBack": Session.step_back,
    "reverseContinue": Session.reverse_continue,
    "pause": Session.pause,
    "gotoTargets": Session.goto_targets,
    "goto": Session.goto,
    "terminateThreads": Session.terminate_threads,
    "exceptionInfo": Session.exception_info,
    "evaluate": Session.evaluate,
    "stackTrace": lambda session, arguments: session.inspection.stack_trace(arguments),
    "scopes": lambda session, arguments: session.inspection.scopes(arguments),
    "variables": lambda session, arguments: session.inspection.variables(arguments),
    "setVariable": lambda session, arguments: session.inspection.set_variable(arguments),
}


class Adapter:
    def __init__(self, client: Client) -> None:
        self.disconnected = False
        self._client = client
        self._environment = dict(os.environ)
        self._handlers: dict[str, Handler] = {}  # empty until `initialize`
        self._configured = False
        self._launched_with = Arguments(None)
        self._store: Store | None = None
        self._session: Session | None = None

    def handler(self, command: str) -> Handler:
        if command in ("initialize", "disconnect"):
            return self._initialize if command == "initialize" else self._disconnect
        if not self._handlers:
            raise Refused("the first request must be initialize")
        if command in self._handlers:
            return self._handlers[command]
        if command not in OF_A_RUN:
            raise BadInput(f"stepwell does not support the request {command[:100]!r}")
        if self._session is None or not self._configured:
            raise Refused("there is no run until both launch and configurationDone have come")
        return partial(OF_A_RUN[command], self._session)

    def interrupt(self) -> Body:
        """What was typed in the console, and never a step's command."""
        if self._session is not None and self._session.debugger.run.machine.scheduler.aside is not None:
            with suppress(Refused):
                self._session.debugger.interrupt()
        return {}

    async def close(self) -> None:
        if self._session is not None:
            await self._session.debugger.close()

    def _initialize(self, arguments: Arguments) -> Body:
        if self._handlers:
            raise Refused("initialize may be sent only once")
        self._sources = Sources(arguments)
        self._marks = Marks(self._client, self._sources)
        self._handlers = {
            "launch": self._launch,
            "configurationDone": self._configuration_done,
            "setBreakpoints": self._marks.on_lines,
            "setFunctionBreakpoints": self._marks.on_procedures,
            "setExceptionBreakpoints": lambda _: None,  # there are no filters: a failure always stops
            "threads": self._threads,
            "restart": self._restart,
            "terminate": self._terminate,
        }
        self._client.event("initialized")
        return dict.fromkeys(CAPABILITIES, True)

    def _launch(self, arguments: Arguments) -> Awaitable[None] | None:
        if self._session is not None:
            raise Refused("a program is launched already; restart it, or disconnect")
        if (wanted := configuration(arguments)).stored is not None:
            return self._resume(wanted, wanted.stored, arguments)
        self._start(wanted, arguments)
        return None

    def _configuration_done(self, arguments: Arguments) -> None:
        if self._session is not None and not self._configured and self._session.debugger.run.closed is None:
            self._session.begin()
        self._configured = True

    def _threads(self, arguments: Arguments) -> Body:
        threads = self._session.debugger.threads() if self._session else {}
        return {"threads": [{"id": number, "name": thread.name} for number, thread in threads.items()]}

    async def _restart(self, arguments: Arguments) -> None:
        if self._session is None:
            raise Refused("nothing has been launched")
        latest = arguments.within("arguments") if "arguments" in arguments else self._launched_with
        wanted = configuration(latest)  # first, so that a slip in the edited file costs no run
        if wanted.stored is not None:
            wanted = wanted._replace(launch=debugging.reloaded(wanted.launch), stored=None, stop_on_entry=True)
        self._session.give_way()
        await self.close()
        self._session = None
        self._start(wanted, latest)

    def _terminate(self, arguments: Arguments) -> None:
        if self._session is None:
            self._client.event("terminated")
        else:
            self._session.debugger.run.leave("stopped from the editor")

    async def _disconnect(self, arguments: Arguments) -> None:
        self.disconnected = True
        await self.close()

    def _start(self, wanted: Configuration, arguments: Arguments) -> None:
        self._store = self._store or Store()
        self._set_environment(wanted)
        self._attach(debugging.start(wanted.launch, wanted.options, Attendees(), self._store), wanted, arguments)

    async def _resume(self, wanted: Configuration, stored: StoredRun, arguments: Arguments) -> None:
        self._set_environment(wanted)
        debugger = await debugging.resume(stored, wanted.options, Attendees(), wanted.launch.variables)
        self._attach(debugger, wanted, arguments)

    def _set_environment(self, wanted: Configuration) -> None:
        os.environ.clear()
        os.environ.update(self._environment | wanted.environment)

    def _attach(self, debugger: Debugger, wanted: Configuration, arguments: Arguments) -> None:
        self._sources.learn(Path(wanted.launch.source.file))
        self._session = Session(self._client, self._sources, self._marks, debugger, wanted)
        self._launched_with = arguments
        if self._configured:
            self._session.begin()
