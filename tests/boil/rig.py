"""A throwaway git project, and the ways to damage and repair it."""

import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from stepwell import boil
from stepwell.boil.deletions.damage import find_damage
from stepwell.boil.repository.git import Repository
from tests.support import stepwell

PYTHON = (sys.executable, "-S")  # without site-packages it starts several times faster


def write_files(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else dedent(content).removeprefix("\n").encode()
        path.write_bytes(data)
        if data.startswith(b"#!"):
            path.chmod(0o755)


class Project:
    def __init__(self, folder, files):
        self.root = Path(folder, "my project")
        self.root.mkdir()
        self.git("init", "-q", "-b", "main", "--template=")
        self.write(files)
        self.commit()

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=self.root, text=True)

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "-qm", "work")

    def write(self, files):
        write_files(self.root, files)

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def has(self, name):
        return os.path.lexists(self.root / name)

    def delete(self, *names):
        for name in names:
            (self.root / name).unlink()

    def edit(self, name, old, new=""):
        assert old in self.read(name)
        (self.root / name).write_bytes(self.read(name).replace(old, new, 1).encode())

    def cut(self, name, first, stop=None):
        """Delete from the text `first` up to the text `stop`, or to the end."""
        text = self.read(name)
        start = text.index(first)
        self.edit(name, text[start : text.index(stop, start) if stop else None])

    def damage(self):
        repository = Repository(self.root)
        return find_damage(repository, repository.commit("HEAD"), {})

    def repair(self, *argv, subfolder="", timeout=60, environment=None, **options):
        runner = boil.CommandRunner(argv, {**os.environ, **(environment or {})}, timeout)
        return boil.repair(self.root / subfolder, runner, boil.Options(command=str(argv), **options))

    def boil(self, *arguments, **options):
        return stepwell("boil", *arguments, cwd=self.root, **options)

    def files(self):
        """Everything in the working tree, folders and boil's records included."""
        paths = (path for path in self.root.rglob("*") if ".git" not in path.parts)
        return {
            str(path.relative_to(self.root)): (path.lstat().st_mode, path.is_file() and path.read_bytes())
            for path in paths
        }

    def git_state(self):
        index = (self.root / ".git/index").read_bytes()
        return index, self.git("rev-parse", "HEAD"), self.git("for-each-ref", "refs/heads", "refs/stash", "refs/tags")


def restored(account):
    return {f"{item.path}: {item.label}" for item in account.restored}


LIBRARY = '''
    """Sums."""
    import math

    RATE = 3


    def helper(x):
        return x * RATE


    # Why we double.
    def needed(x):
        return helper(x) * 2


    def dead(x):
        return math.sqrt(x)
'''
CHECK = (*PYTHON, "check.py")


def python_project(folder):
    """`check.py` needs `needed` and `helper` from `lib.py`, and nothing from `unused.py`."""
    return Project(
        folder, {"lib.py": LIBRARY, "unused.py": "X = 1\n", "check.py": "import lib\nassert lib.needed(1) == 6\n"}
    )
