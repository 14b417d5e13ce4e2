"""A debugger on a real file, store and bash, which a test drives without awaiting."""

import asyncio
import textwrap
import time

from stepwell.debugger import Debugger
from stepwell.engine.notices import Printed, Remarked
from stepwell.runtime.launch import launching
from stepwell.runtime.run import Attendees
from stepwell.store import Store
from stepwell.store.events import Wrote
from stepwell.store.options import Options

PATIENCE = 60


def write(path, text):
    path.write_text(textwrap.dedent(text).lstrip("\n"))
    return path


class Session:
    def __init__(self, folder, runner):
        self.folder = folder
        self.store = Store()
        self.output = self.remarks = ""
        self._runner = runner

    def start(self, text, name="book.md", variables=None, hosts=(), **options):
        path, part = write(self.folder / name, text), launching.Part(hosts=hosts)
        launch = launching.from_file(path, self.folder, part)._replace(variables=variables or {})
        options = Options(**{"confirm": "destroy"} | options)
        self.debugger = self.call(Debugger.start, self.store, launch, options, Attendees(listener=self._hear))
        return self

    def resume(self):
        self.do("close")
        self.debugger = self.call(Debugger.resume, self.store, self.store.find(), Attendees(listener=self._hear))
        return self.at

    def call(self, function, *arguments, **keywords):
        async def on_loop():
            result = function(*arguments, **keywords)
            return await asyncio.wait_for(result, PATIENCE) if asyncio.iscoroutine(result) else result

        return self._runner.run(on_loop())

    def do(self, method, *arguments, **keywords):
        return self.call(getattr(self.debugger, method), *arguments, **keywords)

    def go(self, method, *arguments, **keywords):
        """Do it, and say where the run stops."""
        self.do(method, *arguments, **keywords)
        self.do("stopped")
        return self.at

    def over(self, times=1):
        return [self.go("step", "step_over") for _ in range(times)][-1]

    def into(self):
        return self.go("step", "step_into")

    def out(self):
        return self.go("step", "step_out")

    def proceed(self):
        return self.go("step", "continue")

    def run_to(self, place):
        made = self.do("set_breakpoint", place)
        self.proceed()
        self.do("remove_breakpoint", made.id)
        return self.at

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline
            self.call(asyncio.sleep, 0.01)

    def value(self, expression, frame=None):
        result = self.do("evaluate", expression, frame)
        assert not result.error
        return result.value

    @property
    def state(self):
        return self.debugger.state()

    @property
    def at(self):
        step = self.state["current_step"]
        return self.state["ended"]["status"] if self.state["ended"] else f"{step['procedure_id']}:{step['step_id']}"

    @property
    def line(self):
        return self.state["current_step"]["line"]

    @property
    def printed(self):
        return self.output.split()

    def _hear(self, record):
        if isinstance(record.event, Wrote | Printed):
            self.output += record.event.text
        elif isinstance(record.event, Remarked):
            self.remarks += f"{record.event.text}\n"
