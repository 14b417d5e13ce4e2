"""The scene of blocked-orders.md: behind a real sshd and sudo, a PostgreSQL session blocks another."""

import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support import need

PAGE = Path(__file__).with_name("blocked-orders.md")
LOGGED = "checkout recovered"


class Incident(NamedTuple):
    blocker: str  # its pid
    blocked: subprocess.Popen  # ends with status 0 once the blocker is gone


@pytest.fixture
def incident(team_host, postgres, tmp_path, monkeypatch):
    """`ssh ada@db1` leads to the host, where sudo wants tests.host.sshd.PASSWORD."""
    (programs := tmp_path / "bin").mkdir()
    (programs / "ssh").write_text(f'#!/bin/sh\nexec {need("ssh")} -F {team_host.config} "$@"\n')
    (programs / "ssh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")
    host = Path(f"/proc/{team_host.process.pid}/root")
    (host / "var/log/shop.log").write_text(f"{LOGGED}\n")
    (host / "run/postgresql").mkdir(exist_ok=True)
    (socket := host / "run/postgresql/.s.PGSQL.5432").unlink(missing_ok=True)
    socket.symlink_to(postgres.folder / f".s.PGSQL.{postgres.port}")

    psql = [postgres.programs / "psql", "-XAtq", postgres.new_database()]
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(psql, stdin=subprocess.PIPE, **quiet) as holder:
        print("create table orders (); begin; lock orders; select pg_backend_pid();", file=holder.stdin, flush=True)
        pid = holder.stdout.readline().strip()
        with subprocess.Popen([*psql, "-c", "table orders"], **quiet) as blocked:
            while not subprocess.check_output([*psql, "-c", "select 1 from pg_locks where not granted"]):
                time.sleep(0.01)
            yield Incident(pid, blocked)
            holder.stdin.close()
