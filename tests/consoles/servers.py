"""Private MariaDB and Redis servers, which listen on a socket in a folder of their own."""

import getpass
import itertools
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from tests.support import need


class Server:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="server-"))  # pytest's are too long for a socket
        self.socket = self.folder / "socket"

    def _start(self, *command):
        with (log := self.folder / "log").open("w") as output:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=output)
        while not self.socket.exists():
            assert self.process.poll() is None, log.read_text()
            time.sleep(0.01)

    def close(self):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder)


class MariaDB(Server):
    def __init__(self):
        super().__init__()
        self._numbers = itertools.count()
        self._start(
            *(shutil.which("mariadbd") or need("/usr/sbin/mariadbd"), "--no-defaults", f"--user={getpass.getuser()}"),
            *(f"--datadir={self.folder}", f"--socket={self.socket}", "--skip-networking", "--skip-grant-tables"),
            *("--innodb-log-file-size=4M", "--innodb-flush-log-at-trx-commit=0", "--character-set-server=utf8mb4"),
        )
        self.client = f"{need('mariadb')} --no-defaults -S {self.socket}"

    def new_database(self):
        """The command that opens a console for an empty one."""
        name = f"test_{next(self._numbers)}"
        subprocess.run([*self.client.split(), "-e", f"create database {name}"], check=True)
        return f"{self.client} {name}"


class Redis(Server):
    def __init__(self):
        super().__init__()
        self._start(need("redis-server"), "--port", "0", "--unixsocket", self.socket, "--save", "")
        self.client = f"redis-cli -s {self.socket}"
