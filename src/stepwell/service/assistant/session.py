"""One assistant's session with a folder of runbooks.

No answer of the assistant's ever reaches a question. A run that it starts either ends at the first one, for a person to
take up, or is read-only from its start to its end. Only that second kind takes its values and its choice of sections.
"""

import asyncio
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from stepwell.engine.effects.people import Reply
from stepwell.engine.text import BadInput
from stepwell.runbook.program import Program
from stepwell.runtime.driver import Halt
from stepwell.runtime.launch import launching
from stepwell.runtime.launch.launching import Launch, Part
from stepwell.runtime.questions.prompt import Prompt
from stepwell.runtime.run import Attendees, Run
from stepwell.runtime.secrets.vault import Vault, map_text
from stepwell.service import runs
from stepwell.service.assistant import views
from stepwell.service.finding import Index
from stepwell.service.server.folder import Folder
from stepwell.store import NO_END, RunInfo, Store
from stepwell.store.accounts import TEAM, Accounts
from stepwell.store.options import Options
from stepwell.store.ownership import account

T = TypeVar("T")

MOST_RUNNING = 8
RECENT_RUNS = 500  # that are looked through for those of this folder
MARKDOWN = (".md", ".markdown")  # a script runs unasked, and a Program in JSON states its own risks
# It can be no option, path or code, and no address but a neighbour's: curl takes 2130706433 and 0x7f000001 for one.
PLAIN_NAME = re.compile(r"(?!\d{8,}$|0[xX])[A-Za-z0-9][A-Za-z0-9_-]{0,127}")


class _Absent:
    """The `Person` of an assistant's run. It leaves each question open, or in a read-only run leaves the step out."""

    sees_all = fills_forms = False

    def __init__(self, skips: bool) -> None:
        self._skips = skips

    async def ask(self, prompt: Prompt) -> Reply:
        if self._skips and "skip" in prompt.actions:
            return Reply("skip", by="--read-only")
        place = prompt.question.place
        raise Halt(f"{f'{place.location}: ' if place else ''}an assistant ran it this far, and a person must go on")


class Assistant:
    """All that its methods return is plain JSON, masked. `page` is the address of a server with the same store."""

    def __init__(self, folder: Path, page: str = "") -> None:
        self._folder = Folder(folder)
        self._page = page.partition("#")[0].rstrip("/")  # the link that `serve` prints ends in its token
        self._store = Store()
        self._accounts = Accounts(self._store)
        self._user = account()
        self._running: dict[str, tuple[Run, asyncio.Task[Any]]] = {}

    async def find(self, words: str, limit: int) -> dict[str, Any]:
        def search() -> list[dict[str, str]]:
            with Index(self._folder.root) as index:
                return [match._asdict() for match in index.search(words, limit)]

        return self.masked({"runbooks": await asyncio.to_thread(search)})

    async def read(self, file: str) -> dict[str, Any]:
        launch = await asyncio.to_thread(self._launch, file)
        assert launch.program is not None
        return self.masked(views.runbook(launch.program, launch.source.options["markdown"]), launch.program)

    async def start(self, file: str) -> str:
        """The whole page, in order, up to the first step that needs a person. Returns the run's id."""
        return self._begin(await asyncio.to_thread(self._launch, file), Options(), "An assistant started this run.")

    async def start_read_only(
        self, file: str, values: Mapping[str, str], sections: Sequence[str], alternatives: Sequence[str]
    ) -> str:
        """Every `read` step that needs no person, and no other. Returns the run's id."""
        launch = await asyncio.to_thread(self._launch, file)
        program = launch.program
        assert program is not None
        for name, value in values.items():
            _check_value(program, name, value)
        launch = launching.from_program(program, launch.directory, Part(only=sections), Path(launch.path))
        launch = launch._replace(variables=values)
        choices = launching.chosen(program, alternatives)
        options = Options(read_only=True, assume_no=True, on_error="skip", choices=choices)
        given = "".join(f" It gave {name} = {value}." for name, value in values.items())
        return self._begin(launch, options, f"An assistant started this read-only run.{given}")

    async def state(self, run_id: str, skip: int = 0, patience: float = 0.0) -> dict[str, Any]:
        """Without the first `skip` entries. It first waits that many seconds for a run of its own to stop."""
        if run_id in self._running:
            run, execution = self._running[run_id]
            await asyncio.wait([execution], timeout=patience)
            if run.closed is None:
                run.journal.secure()
        info = self._visible(run_id)
        view = await asyncio.to_thread(self._store.read_apart, lambda store: views.run(store, info, skip, self._page))
        return self.masked(view)

    async def stop(self, run_id: str) -> None:
        """One that it started, which a person can then take up."""
        if self._visible(run_id).id not in self._running:
            raise BadInput("this session is not running that run")
        run, execution = self._running[run_id]
        run.leave("the assistant stopped it")
        await asyncio.wait([execution])

    def recent(self, limit: int) -> dict[str, Any]:
        found = filter(self._is_here, self._accounts.runs(self._user, (), False, RECENT_RUNS, NO_END))
        return self.masked({"runs": [views.summary(info, self._folder.root) for info in found][:limit]})

    async def close(self) -> None:
        """Its runs are left as they stand."""
        running = list(self._running.values())
        for run, _ in running:
            run.leave("the assistant went away")
        await asyncio.gather(*(execution for _, execution in running))
        self._store.close()

    def masked(self, value: T, program: Program | None = None) -> T:
        """A run masks what it stores, but not a secret that is written into the runbook itself."""
        vault = _vault(program)
        hidden: T = map_text(value, vault.hide)
        return hidden

    def _launch(self, file: str) -> Launch:
        if self._folder.file(file).suffix.lower() not in MARKDOWN:
            raise BadInput("an assistant can use only Markdown runbooks", file)
        return self._folder.launch_file(file)

    def _begin(self, launch: Launch, options: Options, note: str) -> str:
        if len(self._running) >= MOST_RUNNING:
            raise BadInput(f"{MOST_RUNNING} runs are under way, which is the limit: wait for one, or stop it")
        attendees = Attendees(person=_Absent(skips=options.read_only))
        run = runs.start(launch, options._replace(by_assistant=True), attendees, self._store)
        run.note(note, self._user)
        execution = asyncio.create_task(run.execute())
        self._running[run.info.id] = run, execution
        execution.add_done_callback(lambda _: self._running.pop(run.info.id))
        return run.info.id

    def _visible(self, run_id: str) -> RunInfo:
        """A run of this folder that is the account's own, or is shared with it."""
        info = self._store.find(run_id)
        if not (self._is_here(info) and {self._user, TEAM} & {info.owner, *self._accounts.shares(info)}):
            raise BadInput(f"there is no run {run_id} of a runbook in this folder")
        return info

    def _is_here(self, info: RunInfo) -> bool:
        return Path(info.file).is_relative_to(self._folder.root)


def _vault(program: Program | None) -> Vault:
    vault = Vault(lambda secret: None)
    declared = [each for each in (program.inputs if program else ()) if each.secret]
    vault.declared.update(name for each in declared for name in (each.name, each.name.upper()))
    for name, value in (*os.environ.items(), *((each.name, each.default) for each in declared)):
        vault.learn(name, value, "environment")
    return vault


def _check_value(program: Program, name: str, value: str) -> None:
    meant = [each for each in program.inputs if each.name == name]
    if not meant:
        names = ", ".join(dict.fromkeys(each.name for each in program.inputs)) or "none"
        raise BadInput(f"{name} is not an input of this runbook, which has: {names}")
    if _vault(program).is_secret(name):
        raise BadInput(f"{name} is a secret, which only a person can give")
    if not (PLAIN_NAME.fullmatch(value) or all(value in each.choices for each in meant)):
        raise BadInput(
            f"the value of {name} is not a plain name, of letters, digits, - and _. "
            "A path, an address or anything else could alter what a command does, so only a person can give it"
        )
