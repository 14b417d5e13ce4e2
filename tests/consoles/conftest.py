import subprocess
import sys
from contextlib import closing

import pytest

from tests.consoles.servers import MariaDB, Redis
from tests.host.sshd import sshd  # noqa: F401
from tests.running.conftest import folder, run, terminal, write  # noqa: F401
from tests.support import need


class Console:
    """`opener` gives one with no data. `ask` has a client of its own run something."""

    def __init__(self, language, opener, option=""):
        self.language, self.opener, self.option = language, opener, option

    def ask(self, text):
        command = f'{self.opener} {self.option} "$0"' if self.language == "sql" else f"{self.opener} {text}"
        return subprocess.run(["bash", "-c", command, text], capture_output=True, text=True, check=True).stdout.strip()

    def page(self, *blocks):
        """Its opener, then a fence for each block. One that starts with a fence or a number is the page's own text."""
        fenced = (each if each.startswith(("```", "1. ")) else fence(self.language, each) for each in blocks)
        return "\n".join([fence("sh", self.opener), *fenced])


def fence(tag, text):
    return f"```{tag}\n{text}\n```\n"


@pytest.fixture(autouse=True)
def no_settings_of_the_user(folder, monkeypatch):  # noqa: F811
    monkeypatch.setenv("HOME", str(folder))


@pytest.fixture(scope="session")
def mariadb_server():
    with closing(MariaDB()) as server:
        yield server


@pytest.fixture(scope="session")
def redis_server():
    with closing(Redis()) as server:
        yield server


@pytest.fixture
def psql(postgres):
    return Console("sql", f"{postgres.programs}/psql {postgres.new_database()}", "-Atc")


@pytest.fixture
def mysql(mariadb_server):
    return Console("sql", mariadb_server.new_database(), "--default-character-set=utf8mb4 -Ne")


@pytest.fixture
def sqlite(folder):  # noqa: F811
    return Console("sql", f"{need('sqlite3')} {folder}/app.db")


@pytest.fixture
def redis(redis_server):
    (console := Console("redis", redis_server.client)).ask("flushall")
    return console


@pytest.fixture
def irb():
    return Console("ruby", need("irb"))


@pytest.fixture
def python():
    return Console("python", f"{sys.executable.rpartition('/')[0]}/python")


@pytest.fixture(params=["psql", "mysql", "sqlite"])
def sql(request):
    console = request.getfixturevalue(request.param)
    console.ask("create table notes (n int, body text)")
    return console
