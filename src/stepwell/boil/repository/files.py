"""Reading and writing below one folder, never through a symlink, and never half a file."""

import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from stepwell.boil.errors import Unsafe

RUN_BITS = 0o111


@dataclass(frozen=True)
class Content:
    """A file's bytes and permissions, or a symlink's target. A missing file is None."""

    data: bytes
    mode: int = 0o644
    link: bool = False

    @property
    def runnable(self) -> bool:
        return not self.link and bool(self.mode & stat.S_IXUSR)


@dataclass(frozen=True)
class Tree:
    """Paths are relative to `root` and use slashes, as git gives them."""

    root: Path

    def locate(self, path: str) -> Path:
        parts = path.split("/")
        if any(part.lower() in ("", ".", "..", ".git") for part in parts):
            raise Unsafe(f"{path} is outside the working tree")
        folder = self.root
        for part in parts[:-1]:
            folder /= part
            if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
                kind = "a symlink" if folder.is_symlink() else "not a folder"
                raise Unsafe(f"{folder.relative_to(self.root)} is {kind}")
        return folder / parts[-1]

    def read(self, path: str) -> Content | None:
        place = self.locate(path)
        try:
            mode = place.lstat().st_mode
        except FileNotFoundError:
            return None
        if stat.S_ISLNK(mode):
            return Content(os.fsencode(place.readlink()), link=True)
        if not stat.S_ISREG(mode):
            raise Unsafe(f"{path} is no longer a file")
        return Content(place.read_bytes(), stat.S_IMODE(mode))

    def missing_folders(self, path: str) -> list[str]:
        """The folders that writing `path` would create."""
        return [str(folder) for folder in Path(path).parents if not (self.root / folder).exists()]

    def write(self, path: str, content: Content | None, staging: Path, *, durable: bool = False) -> None:
        """Put `content` at `path` in one step, by way of a file in `staging`."""
        place = self.locate(path)
        if content is None:
            place.unlink(missing_ok=True)
            return
        draft = staging / "draft"
        draft.unlink(missing_ok=True)
        if content.link:
            draft.symlink_to(os.fsdecode(content.data))
        else:
            with draft.open("xb") as file:
                with suppress(OSError):  # root repairing another's file must not take it over
                    owner = place.lstat()
                    os.fchown(file.fileno(), owner.st_uid, owner.st_gid)
                os.fchmod(file.fileno(), content.mode)
                file.write(content.data)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
        place.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(place)
