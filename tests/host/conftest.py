import pytest

from tests.host.rig import Person, Rig
from tests.host.sshd import sshd  # noqa: F401


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path) as rig:
        yield rig


@pytest.fixture
def person():
    with Person() as person:
        yield person


@pytest.fixture(params=["here", "in a terminal", "elsewhere"])
def bash(request, tmp_path):
    """A bash in each of the three ways that one is reached. Elsewhere is behind the plainest of openers."""
    with Person() as person, Rig(tmp_path, terminal=person if request.param == "in a terminal" else None) as rig:
        if request.param == "elsewhere":
            rig.aim("sh")
        yield rig
