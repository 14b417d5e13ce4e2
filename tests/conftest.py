import os
import signal
from contextlib import closing

import pytest
from hypothesis import HealthCheck, settings

from tests.postgres import Postgres

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")

# A background job starts with SIGINT ignored, and nohup with SIGHUP. The commands that tests signal would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="a skipped test fails: every program must be installed")
    parser.addoption("--postgres", action="store_true", help="every test has its store in PostgreSQL")
    parser.addoption("--kills", type=int, default=12, help="how often test_kills.py kills a run in each language")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
        report.longrepr = f"skips are forbidden: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """No test sees the runs, settings or model keys of the person who runs it."""
    for name in list(os.environ):
        if name.startswith(("STEPWELL_", "NEURO_")) or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("STEPWELL_HOME", str(home / "stepwell"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    return home / "stepwell"


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as server:
        yield server


@pytest.fixture
def on_postgres(own_home, postgres, monkeypatch):
    """Puts the store in a new database, and gives its URL."""
    monkeypatch.setenv("STEPWELL_DATABASE_URL", url := postgres.new_database())
    return url


@pytest.fixture(params=["sqlite", "postgres"])
def either_store(request):
    if request.param == "postgres":
        request.getfixturevalue("on_postgres")
    return request.param


@pytest.fixture(autouse=True)
def store_as_asked(request):
    if request.config.getoption("--postgres"):
        request.getfixturevalue("on_postgres")
