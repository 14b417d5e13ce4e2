import pytest

from tests.host.rig import Person, Rig
from tests.host.sshd import sshd, team_host  # noqa: F401


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path) as rig:
        yield rig


@pytest.fixture
def person():
    with Person() as person:
        yield person


@pytest.fixture(params=["here", "in a terminal", "elsewhere", "elsewhere, in a terminal"])
def bash(request, tmp_path):
    """A bash in each of the four ways that one is reached. Elsewhere is behind the plainest of openers."""
    with Person() as person, Rig(tmp_path, terminal=person if "terminal" in request.param else None) as rig:
        if "elsewhere" in request.param:
            rig.aim("sh")
        yield rig
