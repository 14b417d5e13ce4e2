import pytest

from tests.web.rig import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared, since a start takes a second."""
    server = Server(tmp_path_factory.mktemp("served"), "--allow-host", "ops.example")
    yield server
    server.close()


@pytest.fixture(scope="session")
def owner(server):
    return server.owner


@pytest.fixture(scope="session")
def ann(server):
    return server.teammate("ann")


@pytest.fixture(scope="session")
def bob(server):
    return server.teammate("bob")


@pytest.fixture
def own_server(tmp_path):
    started = []

    def start(*flags, **environment):
        started.append(Server(tmp_path, *flags, **environment))
        return started[-1]

    yield start
    for server in started:
        server.close()
