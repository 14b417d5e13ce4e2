"""What a server holds, and what one user may see of it."""

import hmac
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from stepwell.debugger import Debugger
from stepwell.engine.text import visible
from stepwell.runtime.secrets.vault import map_text
from stepwell.service.config import Config
from stepwell.service.errors import Forbidden, NotFound, Unauthenticated
from stepwell.service.listing.markdown import markdown_rows
from stepwell.service.server.folder import Folder
from stepwell.service.server.registry import Limits, Registry
from stepwell.service.server.terminal import terminal_of
from stepwell.store import RunInfo, Store
from stepwell.store.accounts import Access, Accounts, new_token
from stepwell.store.events import Steered, timestamp
from stepwell.store.ownership import account

ENDED = ("completed", "failed", "stopped", "handed_over")
RANKS: tuple[Access, ...] = ("watch", "drive", "own")
AS_THEY_ARE = ("editable", "suggestion", "default", "output", "prose", "fields", "picks", "detours")
NEEDED_BY_STEPS = ("runbook.execution", "host.shell")  # or the first step would stop everyone while they load


class Workspace:
    """A folder of runbooks, the store, the live runs and the users. Without a token, it makes one."""

    def __init__(self, folder: Path, token: str, limits: Limits, config: Config) -> None:
        self.config = config
        self.store = Store()
        self.folder = Folder(folder)
        self.accounts = Accounts(self.store)
        self.registry = Registry(self.store, limits)
        self.account = account()
        self.token = token or new_token()
        for module in NEEDED_BY_STEPS:
            import_module(f"stepwell.{module}")

    def holder(self, token: str) -> str:
        if hmac.compare_digest(token.encode(), self.token.encode()):
            return self.account
        if (name := self.accounts.holder(token)) is None:
            raise Unauthenticated("send a valid token, as 'Bearer TOKEN'", "Authorization")
        return name

    def names(self) -> list[str]:
        return [self.account, *(user.name for user in self.accounts.users())]

    async def close(self) -> None:
        await self.registry.close()


class Caller(NamedTuple):
    """A user who has shown a valid token."""

    workspace: Workspace
    user: str
    token: str

    @classmethod
    def holding(cls, workspace: Workspace, token: str) -> "Caller":
        return cls(workspace, workspace.holder(token), token)

    def run(self, run_id: str, needs: Access = "watch") -> RunInfo:
        """To someone who may not see it, a run is as if it did not exist."""
        info = self.workspace.registry.find(run_id)
        access = info and self.workspace.accounts.access(info, self.user)
        if info is None or access is None:
            raise NotFound("there is no such run", "execution_id")
        if RANKS.index(access) < RANKS.index(needs):
            raise Forbidden(f"{info.owner} owns this run, and lets you only {access} it", "execution_id")
        return info

    def execution(self, execution_id: str, needs: Access = "watch") -> RunInfo:
        """An execution's id stays good through resets: it names the latest run that came of it."""
        return self.run(self.workspace.registry.latest(execution_id), needs)

    def summary(self, info: RunInfo) -> dict[str, Any]:
        accounts, debugger = self.workspace.accounts, self.workspace.registry.live.get(info.id)
        access = accounts.access(info, self.user)
        return {
            **{name: getattr(info, name) for name in ("id", "number", "name", "language", "owner", "step")},
            "file": self.workspace.folder.name_of(info.file),
            "started": timestamp(info.started),
            "updated": timestamp(info.updated),
            "status": debugger.status if debugger else info.status,
            "live": debugger is not None,
            "terminal": terminal_of(debugger).view() if debugger else None,
            "access": "watch" if debugger is None and info.status == "running" else access,
            "owned": access == "own",
            "shares": accounts.shares(info) if access == "own" else {},
            "successor": None if debugger else accounts.successor(info) or None,
        }

    def snapshot(self, debugger: Debugger) -> dict[str, Any]:
        """The usual reply. Whatever it tells of is in the store before it is sent."""
        run = debugger.run
        run.journal.secure()
        summary = self.summary(self.workspace.registry.find(run.info.id) or run.info)
        return {"execution_id": run.info.id, "state": _legible(debugger.state()), "run": summary}

    def sign(self, debugger: Debugger, command: str) -> None:
        """Where it need not be the owner who moves a run, the journal says who did."""
        if self.workspace.accounts.shares(debugger.run.info):
            debugger.run.journal.record(Steered(command), self.user)


def _legible(state: dict[str, Any]) -> dict[str, Any]:
    """What a person consents to must not be able to disguise itself. Text to be edited or sent back stays as it is."""
    for part in ("current_step", "question", "error_state"):
        if (found := state[part]) is not None:
            raw = {name: found[name] for name in AS_THEY_ARE if name in found}
            state[part] = map_text(found, visible) | raw
    if state["question"] is not None:
        state["question"]["prose_rows"] = list(markdown_rows(state["question"]["prose"], ()))
    return state
