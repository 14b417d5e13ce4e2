"""What a server holds, and what one user may see of it."""

import asyncio
import hmac
import time
from collections.abc import Collection
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from stepwell.debugger import Debugger
from stepwell.engine.text import BadInput, visible
from stepwell.runtime.secrets.vault import map_text
from stepwell.service.access.authority import ServerAuthority
from stepwell.service.access.roles import Role, Rules, at_least
from stepwell.service.config import Config
from stepwell.service.errors import Forbidden, NotFound, Unauthenticated
from stepwell.service.listing.markdown import markdown_rows
from stepwell.service.notifying.watching import Announcer
from stepwell.service.server.folder import Folder
from stepwell.service.server.registry import Limits, Registry
from stepwell.service.server.terminal import terminal_of
from stepwell.store import RunInfo, Store
from stepwell.store.accounts import TEAM, Access, Accounts
from stepwell.store.approvals import PendingApprovals
from stepwell.store.events import Steered, timestamp
from stepwell.store.ownership import account
from stepwell.store.users import Users, new_token

ENDED = ("completed", "failed", "stopped", "handed_over")
RANKS: tuple[Access, ...] = ("watch", "drive", "own")
AS_THEY_ARE = ("editable", "suggestion", "default", "output", "prose", "fields", "picks", "detours")
# Or the first step of each kind would stop everyone while they load.
NEEDED_BY_STEPS = (
    "runbook.execution",
    "runbook.expressions",
    "runtime.bridges",
    "moo.scripts.script",
    "moo.scripts.stored",
    "host.targets",
    "host.system",
    "host.consoles.performer",
    "host.shell.remote.piped",
    "host.shell.remote.on_terminal",
)


class Workspace:
    """A folder of runbooks, the store, the live runs and the users. Without a token, it makes one."""

    def __init__(self, folder: Path, token: str, limits: Limits, config: Config) -> None:
        if token and token == config.alerts.token:
            raise BadInput("the token under [alerts] must not be STEPWELL_TOKEN, which can run any command")
        self.config = config
        self.store = Store()
        self.folder = Folder(folder)
        self.accounts = Accounts(self.store)
        self.users = Users(self.store)
        self.approvals = PendingApprovals(self.store)
        self.rules = Rules(self.store, self.folder.root, config)
        self.authority = ServerAuthority(self.store, self.folder.root, config, self.rules)
        self.registry = Registry(self.store, limits, self.authority)
        self.announcer = Announcer(config)
        self.registry.on_admit.append(self.announcer.watch)
        self.account = account()
        self.token = token or new_token()
        for module in NEEDED_BY_STEPS:
            import_module(f"stepwell.{module}")

    def names(self) -> list[str]:
        return [self.account, *(user.name for user in self.users.all())]

    async def close(self) -> None:
        await self.registry.close()
        await asyncio.to_thread(self.announcer.close)
        await self.registry.placement.close()


class Caller(NamedTuple):
    """A user, and what their roles let them do. Every request to a server is made as one."""

    workspace: Workspace
    user: str
    groups: tuple[str, ...] = ()
    token: str = ""
    signed_in: bool = False  # the token is a session's, and not a personal one

    @classmethod
    def holding(cls, workspace: Workspace, token: str) -> "Caller":
        if hmac.compare_digest(token.encode(), workspace.token.encode()):
            return cls(workspace, workspace.account, (), token)
        if (name := workspace.registry.placement.server_account(token)) is not None:
            return cls(workspace, name, (), token)
        if (held := workspace.users.holding(token)) is None:
            raise Unauthenticated("send a valid token, as 'Bearer TOKEN'", "Authorization")
        found, groups = held
        if found.expires <= time.time():
            what = "session" if found.is_session else "token"
            raise Unauthenticated(f"this {what} expired at {timestamp(found.expires)}", "Authorization")
        return cls(workspace, found.holder, groups, token, found.is_session)

    @classmethod
    def named(cls, workspace: Workspace, user: str) -> "Caller":
        """For what the server does in a user's name, with no request of theirs."""
        if (found := workspace.users.named(user)) is None and user != workspace.account:
            raise Forbidden(f"there is no user {user}", "user")
        return cls(workspace, user, found.groups if found else ())

    @classmethod
    def sending_alerts(cls, workspace: Workspace, token: str) -> "Caller":
        """For the webhook alone."""
        settings = workspace.config.alerts
        if not settings.token:
            raise Unauthenticated("the webhook is shut: give it a token under [alerts] in --config", "Authorization")
        if not hmac.compare_digest(token.encode(), settings.token.encode()):
            raise Unauthenticated("send the token that is under [alerts], as 'Bearer TOKEN'", "Authorization")
        return cls.named(workspace, settings.user or workspace.account)._replace(token=token)

    def renewed(self) -> "Caller":
        """As they stand now. What lasts long asks again and again, since a token can be revoked."""
        return self.holding(self.workspace, self.token) if self.token else self.named(self.workspace, self.user)

    def role(self, path: str) -> Role | None:
        """For a file, by its path in the served folder or its whole one. With "", for what is pasted."""
        return "admin" if self.user == self.workspace.account else self.workspace.rules.role(self.groups, path)

    def may(self, role: Role, path: str) -> bool:
        return at_least(self.role(path), role)

    def require(self, role: Role, path: str, field: str = "file") -> None:
        """To someone who may not see it, a file is as if it did not exist."""
        if path and not self.may("viewer", path) and self.workspace.folder.holds(path):
            raise NotFound(f"there is no file {self.workspace.folder.name_of(path)}", field)
        if not self.may(role, path):
            raise Forbidden(f"this takes the role {role} in {'its' if path else 'the served'} folder", field)

    def access(self, info: RunInfo) -> Access | None:
        """What ownership, a share or a role grants, as far as the role in the run's folder allows."""
        workspace = self.workspace
        granted: Access | None = "own"
        if info.owner != self.user:
            shares = workspace.accounts.shares(info)
            granted = max(filter(None, map(shares.get, (self.user, TEAM))), key=RANKS.index, default=None)
        if not workspace.rules.folders:
            return granted or ("watch" if workspace.approvals.of(info) else None)
        pages = [info.file] if info.owner == self.user else [info.file, *workspace.accounts.pages(info)]
        roles = [self.role(page) for page in pages]
        if None in roles or not (granted or not info.file or workspace.folder.holds(info.file)):
            return None
        if "viewer" in roles:
            return "watch"
        return granted or "watch" if "operator" in roles else "own"

    def may_decide(self, info: RunInfo, involved: Collection[str]) -> bool:
        """Whether they can be the second person for a command of this run."""
        pages = (info.file, *self.workspace.accounts.pages(info))
        return self.user not in involved and all(self.may("operator", page) for page in pages)

    def runs(self, limit: int, before: int) -> list[RunInfo]:
        """Those that they may see, newest first, below a run's `number`."""
        workspace, found = self.workspace, list[RunInfo]()
        folders = [str(path) for path in workspace.rules.folders if self.may("viewer", str(path))]
        folders = [""] if folders and self.may("viewer", "") else folders
        while len(found) < limit:
            page = workspace.accounts.runs(self.user, folders, not workspace.rules.folders, limit, before)
            found += filter(self.access, page)
            if len(page) < limit:
                break
            before = page[-1].number
        return found[:limit]

    def run(self, run_id: str, needs: Access = "watch") -> RunInfo:
        """To someone who may not see it, a run is as if it did not exist."""
        info = self.workspace.registry.find(run_id)
        access = info and self.access(info)
        if info is None or access is None:
            raise NotFound("there is no such run", "execution_id")
        if RANKS.index(access) < RANKS.index(needs):
            self.require("operator", info.file, "execution_id")
            raise Forbidden(f"{info.owner} owns this run, and lets you only {access} it", "execution_id")
        return info

    def execution(self, execution_id: str, needs: Access = "watch") -> RunInfo:
        """An execution's id stays good through resets: it names the latest run that came of it."""
        return self.run(self.workspace.registry.latest(execution_id), needs)

    def summary(self, info: RunInfo) -> dict[str, Any]:
        accounts, debugger = self.workspace.accounts, self.workspace.registry.live.get(info.id)
        access = self.access(info)
        live = debugger.status if debugger else self.workspace.registry.placement.status(info)
        return {
            **{name: getattr(info, name) for name in ("id", "number", "name", "language", "owner", "step")},
            "file": self.workspace.folder.name_of(info.file),
            "started": timestamp(info.started),
            "updated": timestamp(info.updated),
            "status": live or info.status,
            "live": live is not None,
            "terminal": terminal_of(debugger).view() if debugger else None,
            "access": "watch" if live is None and info.status == "running" else access,
            "owned": access == "own",
            "shares": (accounts.recent_shares if debugger else accounts.shares)(info) if access == "own" else {},
            "successor": None if debugger else accounts.successor(info) or None,
        }

    def snapshot(self, debugger: Debugger) -> dict[str, Any]:
        """The usual reply. Whatever it tells of is in the store before it is sent."""
        run = debugger.run
        run.journal.secure()
        info, state = self.workspace.registry.find(run.info.id) or run.info, _legible(debugger.state())
        if (question := state["question"]) and question["kind"] == "approval":
            question["may_decide"] = self.may_decide(info, question["involved"])
        return {"execution_id": run.info.id, "state": state, "run": self.summary(info)}

    def sign(self, debugger: Debugger, command: str) -> None:
        """Where it need not be the owner who moves a run, the journal says who did."""
        if self.user != debugger.run.info.owner or self.workspace.accounts.recent_shares(debugger.run.info):
            debugger.run.journal.record(Steered(command), self.user)


def _legible(state: dict[str, Any]) -> dict[str, Any]:
    """What a person consents to must not be able to disguise itself. Text to be edited or sent back stays as it is."""
    for part in ("current_step", "question", "error_state"):
        if (found := state[part]) is not None:
            state[part] = {
                name: each if name in AS_THEY_ARE else map_text(each, visible) for name, each in found.items()
            }
    if state["question"] is not None:
        state["question"]["prose_rows"] = list(markdown_rows(state["question"]["prose"], ()))
    return state
