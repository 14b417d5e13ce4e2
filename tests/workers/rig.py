"""Real servers and workers on one PostgreSQL database."""

import signal
import subprocess
import tempfile
from contextlib import ExitStack

import psycopg

from tests.support import STEPWELL
from tests.web.rig import Server, until, write

HOOK = "the-token-of-the-webhook-alone-0123456789"


class Worker:
    """Its commands see its name as $WORKER."""

    def __init__(self, server, name, *flags, **environment):
        self.name = name
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": self._log}
        command, environment = [*STEPWELL, "worker", str(server.folder), *flags], {"WORKER": name} | environment
        self.process = subprocess.Popen(command, env=server.environment | environment, text=True, **streams)

    def ready(self):
        self.address = self.process.stdout.readline().strip()
        assert self.address, self.log
        return self

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()

    def send(self, number):
        self.process.send_signal(number)

    def close(self):
        self.send(signal.SIGCONT)
        self.send(signal.SIGTERM)
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
        log = self.log
        self._log.close()
        self.process.stdout.close()
        assert "Traceback" not in log, log


class Team:
    def __init__(self, base, url, lease=15, settings=""):
        self.url, self._base = url, base
        self._environment = {"STEPWELL_DATABASE_URL": url, "STEPWELL_LEASE_SECONDS": str(lease)}
        config = write(
            base / "team.toml", f'{settings}\n[commands]\ntrust_each_other = true\n[alerts]\ntoken = "{HOOK}"\n'
        )
        config.chmod(0o600)
        self._environment["STEPWELL_CONFIG"] = str(config)
        self._members = []
        self.server = self.add_server()
        self.owner, self.folder = self.server.owner, self.server.folder

    def add_server(self, **environment):
        self._members.append(server := Server(self._base, **self._environment, **environment))
        return server

    def add_worker(self, name, *flags, **environment):
        """Call `ready` on it, which lets several start at once."""
        self._members.append(worker := Worker(self.server, name, *flags, **environment))
        return worker

    def rows(self, query, *values):
        with psycopg.connect(self.url) as connection:
            return connection.execute(query, values).fetchall()

    def dump(self):
        """Every row of every table, as text."""
        tables = self.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        return "\n".join(text for (table,) in tables for (text,) in self.rows(f'SELECT t::text FROM "{table}" t'))

    def lines(self, name):
        path = self.folder / name
        return path.read_text().splitlines() if path.exists() else []

    def wrote(self, name, count):
        return until(lambda: len(lines := self.lines(name)) >= count and lines)

    def close(self):
        with ExitStack() as stack:  # all of them, even if one has something to complain of
            for member in self._members:
                stack.callback(member.close)
