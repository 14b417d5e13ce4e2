"""A private PostgreSQL server on loopback. The `postgres` fixture shares one among a process's tests."""

import itertools
import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support import free_port

# Debian keeps the server's programs off the PATH.
SEARCHED = os.pathsep.join([*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"))[::-1]), os.environ["PATH"]])


class Postgres:
    """Its superuser is `postgres`, and needs no password. `folder` holds its Unix socket too."""

    def __init__(self, fsync=False):
        if (initdb := shutil.which("initdb", path=SEARCHED)) is None:
            pytest.skip("needs PostgreSQL's server")
        self.programs = Path(initdb).resolve().parent
        self.folder = Path(tempfile.mkdtemp(prefix="postgres-"))
        self._account = {}
        if os.geteuid() == 0:  # which PostgreSQL refuses
            nobody = pwd.getpwnam("nobody")
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        self.folder.chmod(0o755)
        self.port = free_port()
        self._numbers = itertools.count()
        self._run("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write(f"port = {self.port}\nlisten_addresses = '127.0.0.1'\nfsync = {fsync}\n")
            settings.write(f"unix_socket_directories = '{self.folder}'\n")
        self.start()

    def url(self, database="postgres"):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """The URL of an empty one."""
        name = f"test_{next(self._numbers)}"
        self._run("createdb", "--maintenance-db", self.url(), name)
        return self.url(name)

    def start(self):
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "--wait")

    def stop(self, mode="fast"):
        """The mode `immediate` is a crash."""
        self._run("pg_ctl", "stop", "-D", "data", "-m", mode, "--wait")

    def close(self):
        if (self.folder / "data/postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments):
        command = [self.programs / program, *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **self._account)
        assert done.returncode == 0, done.stderr
