"""The limits that a server puts on its runs: the approval policy, the account, and the pages that they may read."""

import os
from pathlib import Path

from stepwell.engine.effects.people import ApprovalLevel
from stepwell.engine.text import BadInput
from stepwell.host.accounts import Account, keep_capabilities_from_commands
from stepwell.runtime.authority import Authority
from stepwell.service.access.roles import Rules, at_least
from stepwell.service.config import Config
from stepwell.store import RunInfo, Store
from stepwell.store.accounts import Accounts
from stepwell.store.ownership import account as own_account
from stepwell.store.users import Users

HARMLESS_VARIABLES = ("PATH", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "TERM")
SHARED_ACCOUNT = (
    "this server has several users, and its own account can read all that they store. In its configuration, under "
    "[commands], give a pool of accounts for their commands, or say trust_each_other = true"
)
SHARED_PROCESS_LIST = (
    "Each account can read the arguments of the others' commands in /proc. Hide them with ProtectProc=invisible in the "
    "systemd unit, or mount /proc with hidepid=2."
)


class ServerAuthority(Authority):
    """Make it before any thread starts. Raises BadInput if an account will not do."""

    has_approvers = True

    def __init__(self, store: Store, root: Path, config: Config, rules: Rules) -> None:
        self._users, self._runs = Users(store), Accounts(store)
        self._root, self._config, self._rules = root, config, rules
        self._named = {user: _account(name) for user, name in config.commands.accounts.items()}
        pool = [_account(name) for name in config.commands.pool]
        self._pool = {account.name: account for account in pool}
        uids = [account.uid for account in pool]
        if len(set(uids)) < len(uids) or any(account.uid in uids for account in self._named.values()):
            raise BadInput("[commands]: an account in the pool is one user's alone, so it can be listed only once")
        self.separates_users = bool(self._named or pool)
        if self.separates_users:
            keep_capabilities_from_commands()
            store.home.chmod(0o700)  # it may have been made by hand
            [*pool, *self._named.values()][0].check()

    @property
    def approval(self) -> ApprovalLevel:
        return self._rules.approval

    def account_of(self, user: str) -> Account | None:
        if user in self._named or not self._pool:
            return self._named.get(user)
        return self._pool.get(self._users.account_from(self._pool, user) or "")

    def account_name(self, user: str) -> str:
        """Unlike `account_of`, this gives nobody one from the pool."""
        if not self.separates_users:
            return own_account()
        return self._named[user].name if user in self._named else self._users.account_held(self._pool, user) or ""

    def environment(self, account: Account | None) -> dict[str, str]:
        ours = super().environment(account)
        if not self.separates_users:
            return ours
        passed = {
            name: ours[name] for name in (*HARMLESS_VARIABLES, *self._config.commands.environment) if name in ours
        }
        return passed | ({"HOME": account.home, "USER": account.name, "LOGNAME": account.name} if account else {})

    def objection(self, user: str, account: Account | None) -> str:
        if account is not None or self._config.commands.trust_each_other:
            return ""
        if self.separates_users:
            return f"there is no account for {user}'s commands: add one under [commands] in the server's configuration"
        return SHARED_ACCOUNT if self._config.sign_in or self._users.any() else ""

    def warnings(self) -> list[str]:
        """For whoever starts the server."""
        if not self.separates_users:
            return [f"No command will run: {objection}."] if (objection := self.objection("", None)) else []
        sees_others = [*self._pool.values(), *self._named.values()][0].has_file(Path(f"/proc/{os.getpid()}/cmdline"))
        return [SHARED_PROCESS_LIST] if sees_others else []

    def admit_page(self, run: RunInfo, path: str) -> None:
        if (self._rules.folders or self.separates_users) and not Path(os.path.realpath(path)).is_relative_to(
            self._root
        ):
            raise BadInput("it is outside the served folder", path)
        self.admit_memory(run, path)

    def admit_memory(self, run: RunInfo, path: str) -> None:
        """A link needs the role that a start does. Whoever watches the run must then be a viewer of that page too."""
        rules = self._rules
        if not rules.folders or rules.governing(path) == rules.governing(run.file):
            return
        owner = self._users.named(run.owner)
        if run.owner != own_account() and not (owner and at_least(rules.role(owner.groups, path), "operator")):
            raise BadInput(f"{run.owner} is no operator of its folder", path)
        self._runs.add_page(run, os.path.realpath(path))


def _account(name: str | int) -> Account:
    try:
        account = Account.find(name)
    except KeyError:
        raise BadInput(f"[commands]: this machine has no account {name}") from None
    if account.uid in (0, os.geteuid()) or {0, os.getegid()} & {account.gid, *account.groups}:
        raise BadInput(f"[commands]: {name} is root or the server's own account, or in the group of one of them")
    return account
