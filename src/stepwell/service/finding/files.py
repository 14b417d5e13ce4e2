"""The files of a folder of runbooks."""

import os
from collections.abc import Iterator
from pathlib import Path

MARKDOWN = (".md", ".markdown")


def walk(root: Path, suffixes: tuple[str, ...]) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Each with its name in the folder, in order. Hidden folders and links that lead outside are left out."""
    pending = [""]
    while pending:
        prefix, folders = pending.pop(), []
        try:
            entries = sorted(os.scandir(root / prefix), key=lambda entry: entry.name)
        except OSError:
            continue
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if not entry.name.startswith(".") and entry.name != "node_modules":
                    folders.append(f"{prefix}{entry.name}/")
            elif entry.name.lower().endswith(suffixes) and _is_file_in(root, entry):
                yield prefix + entry.name, entry
        pending += reversed(folders)


def _is_file_in(root: Path, entry: os.DirEntry[str]) -> bool:
    if not entry.is_symlink():
        return entry.is_file()
    return os.path.isfile(real := os.path.realpath(entry)) and Path(real).is_relative_to(root)  # noqa: PTH113
