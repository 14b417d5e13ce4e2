"""The one folder in which a world may keep files."""

import os
from pathlib import Path

from stepwell.moo.values import Err, MooError


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root

    def path(self, name: str) -> Path:
        """A leading slash stands for the folder itself, which is made when first needed. Raises OSError too."""
        if (
            name.startswith("..")
            or "/." in name
            or "\0" in name
            or not self.holds(path := self.root / name.lstrip("/"))
        ):
            raise MooError(Err.INVARG, "Invalid pathname", name)
        self.root.mkdir(mode=0o700, exist_ok=True)
        return path

    def holds(self, path: Path) -> bool:
        """Once links are followed."""
        return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self.root))
