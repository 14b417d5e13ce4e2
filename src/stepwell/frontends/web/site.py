"""What the routes share, and what one user may see and do with it."""

import hmac
from typing import Annotated, Any, NamedTuple

from fastapi import Request, Security
from fastapi.security import HTTPBearer

from stepwell.debugger import Debugger
from stepwell.engine.text import visible
from stepwell.frontends.web.folder import Folder
from stepwell.frontends.web.replies import Rejected
from stepwell.runtime.secrets.vault import map_text
from stepwell.service.registry import Registry
from stepwell.store import RunInfo, Store
from stepwell.store.accounts import Access, Accounts, account
from stepwell.store.events import Steered, timestamp

ENDED = ("completed", "failed")
RANKS: tuple[Access, ...] = ("watch", "drive", "own")


class Site:
    def __init__(self, store: Store, folder: Folder, token: str, most_runs: int) -> None:
        self.store = store
        self.folder = folder
        self.accounts = Accounts(store)
        self.registry = Registry(store, most_runs)
        self.account = account()
        self._token = token.encode()

    def holder(self, token: str) -> str:
        if hmac.compare_digest(token.encode(), self._token):
            return self.account
        if (name := self.accounts.holder(token)) is None:
            raise Rejected(401, "send a valid token, as 'Bearer TOKEN'", "Authorization")
        return name

    def names(self) -> list[str]:
        return [self.account, *(user.name for user in self.accounts.users())]


class Visit(NamedTuple):
    site: Site
    user: str
    token: str

    def run(self, run_id: str, needs: Access = "watch") -> RunInfo:
        """To someone who may not see it, a run is as if it did not exist."""
        info = self.site.registry.find(run_id)
        access = info and self.site.accounts.access(info, self.user)
        if info is None or access is None:
            raise Rejected(404, "there is no such run", "execution_id")
        if RANKS.index(access) < RANKS.index(needs):
            raise Rejected(403, f"{info.owner} owns this run, and lets you only {access} it", "execution_id")
        return info

    def execution(self, execution_id: str, needs: Access = "watch") -> RunInfo:
        """An execution's id stays good through resets: it names the latest run that came of it."""
        return self.run(self.site.registry.latest(execution_id), needs)

    def summary(self, info: RunInfo) -> dict[str, Any]:
        accounts, debugger = self.site.accounts, self.site.registry.live.get(info.id)
        access = accounts.access(info, self.user)
        return {
            **{name: getattr(info, name) for name in ("id", "number", "name", "language", "owner", "step")},
            "file": self.site.folder.name_of(info.file),
            "started": timestamp(info.started),
            "updated": timestamp(info.updated),
            "status": debugger.status if debugger else info.status,
            "live": debugger is not None,
            "access": "watch" if debugger is None and info.status == "running" else access,
            "shares": accounts.shares(info) if access == "own" else {},
            "successor": None if debugger else accounts.successor(info) or None,
        }

    def standing(self, debugger: Debugger) -> dict[str, Any]:
        """The usual reply. Whatever it tells of is in the store before it is sent."""
        run = debugger.run
        run.journal.secure()
        summary = self.summary(self.site.registry.find(run.info.id) or run.info)
        return {"execution_id": run.info.id, "state": _legible(debugger.state()), "run": summary}

    def sign(self, debugger: Debugger, command: str) -> None:
        """Where it need not be the owner who moves a run, the journal says who did."""
        if self.site.accounts.shares(debugger.run.info):
            debugger.run.journal.record(Steered(command), self.user)


def _legible(state: dict[str, Any]) -> dict[str, Any]:
    """What a person consents to must not be able to disguise itself. Text to be edited stays as it is."""
    for part in ("current_step", "question", "error_state"):
        if (found := state[part]) is not None:
            raw = {name: found[name] for name in ("editable", "suggestion", "default", "output") if name in found}
            state[part] = map_text(found, visible) | raw
    return state


class _Admitted(HTTPBearer):
    """The guard has checked the token. This hands on its finding, and puts the scheme in the OpenAPI description."""

    async def __call__(self, request: Request) -> Any:  # type: ignore[override]
        return request.user


Visitor = Annotated[Visit, Security(_Admitted(scheme_name="token"))]
