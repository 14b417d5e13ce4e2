"""Everything boil asks of git. No command here touches the index, which even `git status` may rewrite."""

import glob
import os
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from stepwell.boil.errors import BoilError
from stepwell.boil.repository.files import Content, Tree

_ABSENT, _SUBMODULE = "000000", "160000"


def _git(folder: Path, *arguments: str, feed: bytes = b"", index: Path | None = None) -> bytes:
    environment = {**os.environ, "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
    if index:
        environment["GIT_INDEX_FILE"] = str(index)
    try:
        # In a session of its own, so that Ctrl-C reaches only boil, which stops at a safe point.
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=environment, input=feed, capture_output=True, start_new_session=True
        )
    except OSError as error:
        raise BoilError(f"cannot run git in {folder}: {error.strerror}") from error
    if done.returncode:
        raise GitFailed(f"git says: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


class GitFailed(BoilError):
    pass


def _fields(output: bytes) -> list[str]:
    return [os.fsdecode(field) for field in output.split(b"\0")[:-1]]


def _feed(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def _old_files(raw_diff: bytes) -> list[str]:
    fields = _fields(raw_diff)
    changes = zip(fields[::2], fields[1::2], strict=True)
    return sorted({path for modes, path in changes if modes[1:7] not in (_ABSENT, _SUBMODULE)})


@dataclass(frozen=True)
class Repository:
    """A git working tree."""

    root: Path

    @classmethod
    def around(cls, folder: Path) -> "Repository":
        try:
            return cls(Path(os.fsdecode(_git(folder, "rev-parse", "--show-toplevel")[:-1])))
        except GitFailed as error:
            if "not a git repository" in str(error):
                raise BoilError(f"{folder} is not in a git repository, so there is nothing to restore from") from None
            raise

    def _answer(self, *arguments: str) -> str | None:
        try:
            return _git(self.root, *arguments).decode().strip()
        except GitFailed:
            return None

    def find(self, ref: str) -> str | None:
        return self._answer("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")

    def commit(self, ref: str) -> str:
        if found := self.find(ref):
            return found
        if not self.find("HEAD"):
            raise BoilError("this repository has no commits yet, so there is nothing to restore from")
        raise BoilError(f"unknown ref '{ref}': --ref takes a branch, tag or commit of this repository")

    def changed(self, commit: str) -> list[str]:
        """The commit's files that may differ in the working tree; one that was only touched is listed too."""
        return _old_files(_git(self.root, "-c", "core.fileMode=true", "diff-index", "--raw", "-z", commit, "--"))

    def has_committed(self, path: str, earlier_head: str) -> bool:
        """Whether HEAD holds a new version of the file, or the very one that is on disk."""
        if not (blob := self._answer("rev-parse", "--verify", f"HEAD:{path}")):
            return False
        earlier = self._answer("rev-parse", "--verify", "--end-of-options", f"{earlier_head}:{path}")
        return blob != earlier or blob == self._answer("hash-object", "--", path)

    def loses_anything(self, commit: str) -> bool:
        """Whether a line, a file or a run bit of the commit is gone from the working tree."""
        summary = _git(self.root, "diff-index", "--numstat", "--summary", commit, "--").decode(errors="replace")
        return any(
            line.startswith((" delete mode", " mode change 100755"))
            or ("\t" in line and line.split("\t")[1] not in ("0", "-"))
            for line in summary.splitlines()
        )

    def contents(self, commit: str, paths: Iterable[str]) -> dict[str, Content]:
        """Files as a checkout would write them, so with the line ends and filters that the user has set up."""
        paths = list(paths)
        with self._index_of(commit) as index:
            tree = Tree(index.with_name("tree"))
            _git(self.root, "checkout-index", f"--prefix={tree.root}/", "-z", "--stdin", feed=_feed(paths), index=index)
            return {path: content for path in paths if (content := tree.read(path))}

    def filters(self, commit: str, paths: Iterable[str]) -> dict[str, str | None]:
        """The clean filter of each path that has one. None where the commit and the working tree disagree on it."""
        check, names = ("check-attr", "-z", "--stdin"), _feed(paths)
        with self._index_of(commit) as index:
            then = _fields(_git(self.root, *check, "--cached", "filter", feed=names, index=index))
            # With no index to fall back on, this sees the attributes as hash-object will.
            now = _fields(_git(self.root, *check, "filter", feed=names, index=index.with_name("none")))
        rows = zip(then[::3], then[2::3], now[2::3], strict=True)
        return {path: old if old == new else None for path, old, new in rows if {old, new} - {"unspecified", "unset"}}

    def _store_filtered(self, path: str, data: bytes, filter_name: str) -> str | None:
        """The id of the blob that `git add` would store. None if the filter is missing or fails."""
        # Unless a filter is required, git falls back on the unfiltered text.
        required = f"filter.{filter_name}.required=true"
        try:
            return _git(
                self.root, "-c", required, "hash-object", "-w", "--stdin", f"--path={path}", feed=data
            ).decode()[:-1]
        except GitFailed:
            return None

    @contextmanager
    def _index_of(self, commit: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="stepwell-ref-") as scratch:
            index = Path(scratch, "index")
            _git(self.root, "-c", "core.splitIndex=false", "read-tree", commit, index=index)
            yield index

    def ancestors(self, commit: str, most: int) -> list[str]:
        """The commit and its first parents, the newest first, as far as they have a parent themselves."""
        return _git(self.root, "rev-list", "--first-parent", "--min-parents=1", f"-n{most}", commit).decode().split()

    def deleting_files(self, commits: Sequence[str], stem: str) -> list[str]:
        """Those of `commits` that delete a file or folder called `stem`, with any suffix."""
        name = glob.escape(stem)
        return self._log(commits, "--diff-filter=D", "--", *(f":(glob)**/{name}{end}" for end in ("", ".*", "/**")))

    def changing_text(self, commits: Sequence[str], text: str) -> list[str]:
        """Those of `commits` that change how often `text` occurs in a file."""
        return self._log(commits, f"-S{text}")

    def _log(self, commits: Sequence[str], *selection: str) -> list[str]:
        options = (
            "--no-walk=unsorted",
            "--stdin",
            "--first-parent",
            "--no-renames",
            "--no-textconv",
            "-s",
            "--format=%H",
        )
        listed = _git(self.root, "log", *options, *selection, feed="\n".join(commits).encode()) if commits else b""
        return [line for line in listed.decode(errors="replace").splitlines() if line in commits]

    def changed_by(self, commit: str) -> list[str]:
        """The files of the commit's first parent that it changes or deletes."""
        return _old_files(_git(self.root, "diff-tree", "-r", "--raw", "-z", f"{commit}^", commit))

    def describe(self, commit: str) -> tuple[str, str, str]:
        """The commit's short id, that of its first parent, and its subject."""
        output = _git(self.root, "rev-list", "-n1", "--format=%h%n%p%n%s", commit).decode(errors="replace")
        _, short, parents, subject, *_ = [*output.split("\n"), ""]
        return short, parents.split()[0], subject

    def tracked(self) -> list[str]:
        return _fields(_git(self.root, "ls-files", "-z"))

    def untracked(self) -> list[str]:
        return _fields(_git(self.root, "ls-files", "-z", "--others", "--exclude-standard"))

    def ignored(self) -> list[str]:
        """A folder that is ignored as a whole is listed once, with a final slash."""
        return _fields(_git(self.root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"))

    def clone_shared(self, folder: Path) -> None:
        """Make `folder` an empty clone that borrows our objects, for commands that ask git about their project."""
        index = folder / ".git" / "index"
        _git(self.root, "clone", "--quiet", "--shared", "--no-checkout", "--template=", ".", str(folder), index=index)
        _git(folder, "read-tree", "HEAD", index=index)

    def record(
        self,
        ref: str,
        parent: str,
        message: str,
        files: Mapping[str, Content | None],
        filters: Mapping[str, str | None],
    ) -> None:
        """Point `ref` at a new commit: `parent` with `files` changed.

        A clean filter may be what encrypts a file. So where it cannot be applied, the file stays as `parent` has it.
        """
        stream = [
            f"commit {ref}\ncommitter stepwell boil <> {int(time.time())} +0000\n".encode(),
            _counted(message.encode(errors="replace")),
            f"from {parent}\n".encode(),
        ]
        for path, content in files.items():
            quoted = b'"%s"' % b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
            if content is None:
                stream.append(b"D %s\n" % quoted)
                continue
            mode = b"120000" if content.link else b"100755" if content.runnable else b"100644"
            if path not in filters or content.link:
                stream += [b"M %s inline %s\n" % (mode, quoted), _counted(content.data)]
            elif (name := filters[path]) and (blob := self._store_filtered(path, content.data, name)):
                stream.append(b"M %s %s %s\n" % (mode, blob.encode(), quoted))
        _git(self.root, "fast-import", "--quiet", "--force", feed=b"".join(stream))

    def forget(self, ref: str) -> None:
        _git(self.root, "update-ref", "--no-deref", "-d", ref)


def _counted(data: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(data), data)
