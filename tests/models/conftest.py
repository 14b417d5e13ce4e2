import pytest

from tests.models.standin import StandIn


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with StandIn() as standin:
        for name, value in standin.as_every_provider.items():
            monkeypatch.setenv(name, value)
        yield standin
