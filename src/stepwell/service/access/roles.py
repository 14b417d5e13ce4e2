"""The team's rules: each group's role in each folder, and what needs a second person."""

import os
import time
from collections.abc import Collection
from pathlib import Path
from typing import Literal

import msgspec

from stepwell.engine.effects.people import APPROVAL_LEVELS, ApprovalLevel
from stepwell.service.config import Config, Roles
from stepwell.store import Store
from stepwell.store.accounts import Accounts

Role = Literal["viewer", "operator", "admin"]
ROLES: tuple[Role, ...] = ("viewer", "operator", "admin")  # each may do what those before it may
EVERYONE = "*"
FRESH_SECONDS = 1.0


class _Published(msgspec.Struct):
    approval: ApprovalLevel
    folders: dict[str, Roles]


class Rules:
    """They are read from the store, so they also bind a process that lacks the file or has an old one."""

    def __init__(self, store: Store, root: Path, config: Config) -> None:
        self._accounts = Accounts(store)
        self._root = root
        self._own = _Published(config.approval, config.folders)
        self._read_at = -FRESH_SECONDS
        self._approval = config.approval
        self._folders: dict[Path, Roles] = {}
        self._governing: dict[str, Path] = {}  # kept as long as the rules are, since a request asks several times

    def publish(self) -> None:
        """Make this process's file the word for every process on the store."""
        self._accounts.publish_rules(msgspec.json.encode(self._own).decode())
        self._read_at = -FRESH_SECONDS

    @property
    def approval(self) -> ApprovalLevel:
        self._refresh()
        return self._approval

    @property
    def folders(self) -> dict[Path, Roles]:
        """By real path. With none, everyone is an operator and a run is private until it is shared."""
        self._refresh()
        return self._folders

    def governing(self, path: str) -> Path:
        """The nearest folder above a file that has roles. For any other place, and for none, it is the served one."""
        folders = self.folders
        if path not in self._governing:
            real = Path(os.path.realpath(self._root / path))
            self._governing[path] = next((each for each in (real, *real.parents) if each in folders), self._root)
        return self._governing[path]

    def role(self, groups: Collection[str], path: str) -> Role | None:
        if not self.folders:
            return "operator"
        roles = self.folders.get(self.governing(path), Roles())
        return next((role for role in reversed(ROLES) if {EVERYONE, *groups} & {*getattr(roles, role)}), None)

    def _refresh(self) -> None:
        if time.monotonic() - self._read_at < FRESH_SECONDS:
            return
        text = self._accounts.published_rules()
        shared = msgspec.json.decode(text, type=_Published) if text else self._own
        self._approval = max(shared.approval, self._own.approval, key=APPROVAL_LEVELS.index)
        folders = shared.folders or self._own.folders
        self._folders = {Path(os.path.realpath(self._root / name)): roles for name, roles in folders.items()}
        self._read_at, self._governing = time.monotonic(), {}


def at_least(role: Role | None, needed: Role) -> bool:
    return role is not None and ROLES.index(role) >= ROLES.index(needed)
