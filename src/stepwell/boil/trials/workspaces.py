"""Where the command is tried: in a scratch copy, or in the user's tree if it works nowhere else."""

import os
import shutil
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from stepwell.boil.errors import Unsafe
from stepwell.boil.records.session import FOLDER, Session
from stepwell.boil.repository.files import Content, Tree
from stepwell.boil.repository.git import Repository

Files = Mapping[str, Content | None]

_PRODUCT_SUFFIXES = (".o", ".a", ".so", ".pyc", ".class", ".rlib", ".gcda", ".gcno")
_CACHES = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"})
_DEPENDENCIES = frozenset({"node_modules", "vendor", ".yarn", ".env"})
_CARGO_CACHES = frozenset({"deps", ".fingerprint", "build", "incremental", ".cargo-lock"})


class Workspace(Protocol):
    """A folder in which the command can be tried."""

    root: Path

    def prepare(self, files: Files) -> None:
        """Make the tree the user's own with `files` in it, and with no products of earlier runs."""


def is_product(file: Path) -> bool:
    if file.name.endswith(_PRODUCT_SUFFIXES) or file.parent.name == "__pycache__":
        return True
    if file.is_symlink() or not file.is_file():
        return False
    with suppress(OSError), file.open("rb") as opened:
        return opened.read(4) == b"\x7fELF"
    return False


def _is_dependency(place: Path) -> bool:
    return place.name in _DEPENDENCIES or (place / "pyvenv.cfg").exists()


class ScratchCopy:
    """A fresh clone with the user's changes. Installed dependencies are linked, and other ignored files left out."""

    def __init__(self, repository: Repository, scratch: Path, subfolder: str) -> None:
        self._original, self._scratch, self._subfolder = repository.root, scratch, subfolder
        self.root = scratch / "tree" / (repository.root.name or "root")
        repository.clone_shared(self.root)
        untracked = repository.untracked()
        caches = tuple(path.removesuffix("CACHEDIR.TAG") for path in untracked if path.endswith("/CACHEDIR.TAG"))
        sources = [path for path in untracked if not path.startswith(caches) and not is_product(self._original / path)]
        ignored = [path for path in repository.ignored() if not path.startswith(f"{FOLDER}/")]
        linked = [path for path in ignored if _is_dependency(self._original / path)]
        self.paths = [path.rstrip("/") for path in (*repository.tracked(), *sources, *linked) if self._exists(path)]
        left_out = {*untracked, *ignored} - {*sources, *linked}
        self.is_whole = all(_CACHES.intersection(path.split("/")) for path in left_out)
        self._written: dict[str, tuple[object, object]] = {}  # what was put at each path, and its stamp then

    def _exists(self, path: str) -> bool:
        try:
            place = Tree(self._original).locate(path.rstrip("/"))
        except Unsafe:
            return False
        return place.is_symlink() or place.is_file() or _is_dependency(place) or (place / ".git").exists()

    def prepare(self, files: Files) -> None:
        wanted: dict[str, Content | Path | None] = {path: self._original / path for path in self.paths}
        wanted |= files
        present = {path: content for path, content in wanted.items() if content}
        self._sweep(self.root, "", set(present))
        for path, content in present.items():
            if self._written.get(path) != (content, _stamp(self.root / path)):
                self._put(path, content)
                self._written[path] = (content, _stamp(self.root / path))
        (self.root / self._subfolder).mkdir(parents=True, exist_ok=True)

    def _put(self, path: str, content: Content | Path) -> None:
        if isinstance(content, Content):
            Tree(self.root).write(path, content, self._scratch)
            return
        place = Tree(self.root).locate(path)
        place.parent.mkdir(parents=True, exist_ok=True)
        place.unlink(missing_ok=True)
        if content.is_dir() and not content.is_symlink():  # a submodule or a dependency
            place.symlink_to(content)
        elif content.is_symlink() or (content.is_file() and os.access(content, os.R_OK)):
            shutil.copy2(content, place, follow_symlinks=False)

    def _sweep(self, folder: Path, prefix: str, keep: set[str]) -> None:
        """Remove all but `keep`. Cargo's cache stays: it notices deleted sources, and rebuilding crates is slow."""
        folder.chmod(folder.stat().st_mode | stat.S_IRWXU)
        entries = list(os.scandir(folder))
        spared = _CARGO_CACHES if any(entry.name == ".cargo-lock" for entry in entries) else ()
        for entry in entries:
            path = prefix + entry.name
            if path == ".git" or entry.name in spared:
                continue
            if entry.is_dir(follow_symlinks=False):
                self._sweep(Path(entry), f"{path}/", keep)
                with suppress(OSError):  # it still holds something
                    Path(entry).rmdir()
            elif path not in keep:
                Path(entry).unlink()


def _stamp(file: Path) -> object:
    try:
        status = file.lstat()
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns, status.st_size


class WorkingTree:
    """The user's tree. Writes go through the session, so that they can be undone even after a kill."""

    def __init__(self, repository: Repository, session: Session, as_found: Files) -> None:
        self.root, self._repository, self._session, self._as_found = repository.root, repository, session, as_found
        self.was_needed = session.state.in_place
        self._there_before: set[Path] | None = None  # known only just before a run: until then no product is ours

    def _untracked(self) -> set[Path]:
        listed = [self.root / path for path in (*self._repository.untracked(), *self._repository.ignored())]
        folders = [
            place for place in listed if not (place.name == FOLDER or place.is_symlink() or _is_dependency(place))
        ]
        return {*listed, *(file for folder in folders if folder.is_dir() for file in folder.rglob("*"))}

    def prepare(self, files: Files) -> None:
        self._session.state.in_place = True
        self.write(files)
        self._there_before = self._untracked()

    def put_back(self) -> None:
        self.write(self._as_found)
        self._session.state.in_place = self.was_needed

    def write(self, files: Files) -> None:
        self._session.write(files)
        if self._there_before is not None:
            self._remove_products(self._untracked() - self._there_before - {self.root / path for path in files})
            self._there_before = None

    def _remove_products(self, made: set[Path]) -> None:
        for stray in sorted(made, reverse=True):
            is_cache = bool(_CACHES.intersection(stray.relative_to(self.root).parts))
            if is_cache and stray.is_dir():
                with suppress(OSError):  # it holds something older
                    stray.rmdir()
            elif stray.is_file() and (is_cache or is_product(stray)):
                stray.unlink()
