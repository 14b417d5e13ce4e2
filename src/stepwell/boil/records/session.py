"""The `.boil` folder: what has been tried, and a journal of every change to the user's tree.

A change is in the journal before it is made, so that it can be undone whenever boil is killed.
"""

import fcntl
import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from stepwell.boil.deletions.damage import Damage
from stepwell.boil.deletions.safety import check_repair, only_adds
from stepwell.boil.errors import BoilError, Unsafe
from stepwell.boil.records.undo import undo
from stepwell.boil.repository.files import Content, Tree
from stepwell.boil.repository.git import Repository
from stepwell.boil.wording import listing

FOLDER = ".boil"
_FORMAT = 1
_STATE = f"{FOLDER}/session.json"
_ACCOUNT = f"{FOLDER}/account.txt"
_MARK = b"# Made by stepwell boil.\n*\n"  # the folder's .gitignore
_OUR_FILES = re.compile(r"session\.json|account\.txt|\.gitignore|draft|iter\d+\.debug\.json|[0-9a-f]{64}\.saved")
# Neither is a branch, yet git finds the first as `boiling`. The second serves when that name is taken.
_LOG_REFS = ("refs/boiling", "refs/worktree/boiling")

Saved = tuple[str, int, bool] | None  # a Content, with its data's digest for its data


@dataclass
class Change:
    """One file that boil has written in the user's tree."""

    path: str
    before: Saved
    written: list[Saved]  # the last two versions: a kill may leave either in place
    folders: list[str]  # made for it
    head: str  # the commit that was checked out
    settled: bool = False  # later repairs build on it, and do not trim it


@dataclass
class State:
    """The contents of session.json."""

    ref: str = "HEAD"
    commit: str = ""
    command: str = ""
    outcome: str = "interrupted"
    iterations: int = 0
    log_ref: str = ""
    in_place: bool = False  # the command reads the real tree, so a resumed repair cannot use a copy
    chosen: dict[str, str] = field(default_factory=dict)  # the latest attempt: each piece's id, and any error naming it
    changes: list[Change] = field(default_factory=list)


@contextmanager
def exclusive(repository: Repository) -> Iterator[None]:
    """Locks the root folder itself, which leaves nothing behind and ends with the process."""
    root = os.open(repository.root, os.O_RDONLY)
    try:
        try:
            fcntl.flock(root, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BoilError(f"another boil is at work in {repository.root}") from None
        yield
    finally:
        os.close(root)


class Session:
    """The records of one repair. Nothing is created until there is something to record."""

    def __init__(self, repository: Repository) -> None:
        self._repository, self._tree = repository, Tree(repository.root)
        self._folder = self._tree.locate(_STATE).parent
        mark = self._tree.read(f"{FOLDER}/.gitignore")
        if self._our_files() and not (mark and _MARK.startswith(mark.data)):
            raise BoilError(f"{self._folder} holds another tool's records; move it away first")
        stored = self._tree.read(_STATE)
        self.existed = stored is not None
        self.state = _parse(stored.data) if stored else State()
        self._head = repository.find("HEAD") or ""
        self._damage = Damage({})
        self._on_disk: dict[str, Content | None] = {}
        self._filters: dict[str, str | None] = {}
        self._logged: Mapping[str, Content | None] | None = None

    @property
    def log_name(self) -> str:
        return self.state.log_ref.removeprefix("refs/")

    def settle(self) -> None:
        """Let what has been restored count as the user's own from now on, except to `abort`."""
        self.state.chosen, self.state.in_place = {}, False
        for change in self.state.changes:
            change.settled = True

    def originals(self) -> dict[str, Content | None]:
        """Each file that boil changed and nobody has since, as it was before."""
        for change in self.state.changes:
            if not change.settled:
                change.settled = not self._is_untouched(change) or self._is_committed(change)
        return {change.path: self._load(change.before) for change in self.state.changes if not change.settled}

    def _is_untouched(self, change: Change) -> bool:
        try:
            return self._tree.read(change.path) in map(self._load, change.written)
        except Unsafe:
            return False

    def _is_committed(self, change: Change) -> bool:
        """Once committed, a repair is the user's, even if they never ran --finish."""
        return change.head != self._head and self._repository.has_committed(change.path, change.head)

    def begin(self, damage: Damage) -> dict[str, Content | None]:
        """Returns the damaged files as they are now."""
        resumed = {change.path for change in self.state.changes if not change.settled}
        self._damage = damage
        self._on_disk = {
            path: self._tree.read(path) if path in resumed else file.base for path, file in damage.files.items()
        }
        return dict(self._on_disk)

    def write(self, files: Mapping[str, Content | None]) -> None:
        """The only way in which a repair reaches the user's tree."""
        pending = {path: content for path, content in files.items() if content != self._on_disk[path]}
        for path, content in pending.items():
            check_repair(self._damage.files[path], content)
            self._expect_unchanged(path)
        for path, content in pending.items():
            self._change_of(path).written = [self._store(self._on_disk[path]), self._store(content)]
        if pending:
            self.save()
        for path, content in pending.items():
            self._expect_unchanged(path)
            self._put(path, content, durable=True)
            self._on_disk[path] = content
        self._prune([change for change in self.state.changes if change.path in pending])

    def _expect_unchanged(self, path: str) -> None:
        if self._tree.read(path) != self._on_disk[path]:
            raise Unsafe(f"{path} changed while boil was at work, so it was left alone; run boil again")

    def _change_of(self, path: str) -> Change:
        for change in self.state.changes:
            if change.path == path and not change.settled:
                return change
        before, folders = self._store(self._on_disk[path]), self._tree.missing_folders(path)
        self.state.changes.append(Change(path, before, [], folders, self._head))
        return self.state.changes[-1]

    def _prune(self, changes: list[Change]) -> None:
        for folder in sorted({folder for change in changes for folder in change.folders}, reverse=True):
            with suppress(OSError, Unsafe):  # it holds something
                self._tree.locate(folder).rmdir()

    def log(self, summary: str, files: Mapping[str, Content | None], debug: Mapping[str, Any]) -> None:
        """Record one iteration, as a commit and as a debug file."""
        state = self.state
        if not state.log_ref:
            state.log_ref = _LOG_REFS[self._repository.find("boiling") is not None]
            self.save()
        if self._logged is None:
            self._filters = self._repository.filters(state.commit, self._damage.files)
            self._logged = self._damage.render(frozenset())
            self._record("boil: start from the working tree", self._logged)
        state.iterations += 1
        changed = {path: content for path, content in files.items() if content != self._logged[path]}
        # The summary names definitions, which an encrypted file keeps secret too.
        subject = summary if self._filters.keys().isdisjoint(changed) else f"change {listing(list(changed), 60)}"
        self._record(f"boil {state.iterations}: {subject}", changed)
        self._logged = files
        self._put(f"{FOLDER}/iter{state.iterations}.debug.json", _json({"summary": summary, **debug}))
        self.save()

    def _record(self, message: str, files: Mapping[str, Content | None]) -> None:
        parent = self._repository.find(self.state.log_ref) or self.state.commit
        self._repository.record(self.state.log_ref, parent, message, files, self._filters)

    def iterations(self) -> Iterator[dict[str, Any]]:
        for number in range(1, self.state.iterations + 1):
            with suppress(ValueError):
                if stored := self._tree.read(f"{FOLDER}/iter{number}.debug.json"):
                    yield {"number": number, **json.loads(stored.data)}

    def save_account(self, text: str) -> None:
        self._put(_ACCOUNT, Content(text.encode(), 0o600))

    def account(self) -> str:
        """The full account of the latest repair that was written to the tree."""
        stored = self._tree.read(_ACCOUNT)
        return stored.data.decode(errors="replace") if stored else ""

    def save(self) -> None:
        self._put(_STATE, _json({"format": _FORMAT, **asdict(self.state)}), durable=True)

    def abort(self) -> tuple[list[str], list[str]]:
        """Undo every change. Returns the files put back, and those that the user has since made their own."""
        undone: set[str] = set()
        kept: set[str] = set()
        while self.state.changes:
            change = self.state.changes[-1]
            try:
                (undone if self._undo(change) else kept).add(change.path)
            except Unsafe:
                kept.add(change.path)
            self._prune([change])
            self.state.changes.pop()
            self.save()  # undoing a change twice could take the user's lines for ours
        self.close()
        return sorted(undone - kept), sorted(kept)

    def _undo(self, change: Change) -> bool:
        before, now = self._load(change.before), self._tree.read(change.path)
        written = [content for content in map(self._load, change.written) if content]
        if now is None or now == before or not written:
            return True
        if self._is_committed(change):
            return False
        restored, is_complete = (before, True) if now in written else undo(change.path, before, written[-1], now)
        if restored and not only_adds(restored, now):
            return False
        if restored != now:
            self._put(change.path, restored, durable=True)
        return is_complete

    def close(self) -> None:
        """Forget the session, and leave the tree as it is."""
        if self.state.log_ref:
            self._repository.forget(self.state.log_ref)
        # The journal goes first and the mark last, so that what a kill leaves is harmless and still ours.
        for file in sorted(
            self._our_files(), key=lambda file: (file.name != "session.json", file.name == ".gitignore")
        ):
            file.unlink()
        with suppress(OSError):  # it was never made, or the user keeps something there
            self._folder.rmdir()

    def _our_files(self) -> list[Path]:
        return [file for file in self._folder.glob("*") if _OUR_FILES.fullmatch(file.name)]

    def _put(self, path: str, content: Content | None, *, durable: bool = False) -> None:
        mark = self._tree.locate(f"{FOLDER}/.gitignore")
        if not os.path.lexists(mark):
            self._folder.mkdir(exist_ok=True)
            mark.write_bytes(_MARK)
        self._tree.write(path, content, self._folder, durable=durable)

    def _store(self, content: Content | None) -> Saved:
        if content is None:
            return None
        digest = hashlib.sha256(content.data).hexdigest()
        if not self._tree.locate(f"{FOLDER}/{digest}.saved").exists():
            self._put(f"{FOLDER}/{digest}.saved", Content(content.data, 0o600), durable=True)
        return digest, content.mode, content.link

    def _load(self, saved: Saved) -> Content | None:
        if saved is None:
            return None
        digest, mode, link = saved
        stored = self._tree.read(f"{FOLDER}/{digest}.saved")
        if stored is None or hashlib.sha256(stored.data).hexdigest() != digest:
            raise _damaged("a saved file is missing or altered")
        return Content(stored.data, mode, link)


def _json(value: Mapping[str, Any]) -> Content:
    return Content(json.dumps(value, indent=2, default=str).encode() + b"\n")


def _parse(data: bytes) -> State:
    try:
        fields = json.loads(data)
        if fields.pop("format") != _FORMAT:
            raise BoilError(f"{_STATE} was written by a newer stepwell; finish or abort the repair with that one")
        state = State(**{**fields, "changes": [Change(**change) for change in fields["changes"]]})
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise _damaged("session.json cannot be read") from error
    if state.log_ref not in ("", *_LOG_REFS):
        raise _damaged("session.json names a ref that is not boil's")
    return state


def _damaged(detail: str) -> BoilError:
    return BoilError(f"{FOLDER} is damaged: {detail}. Delete that folder to start afresh from the tree as it is")
