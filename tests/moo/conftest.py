import pytest

from tests.moo.rig import Moo


@pytest.fixture
def moo():
    return Moo()


@pytest.fixture
def wizard(moo):
    return moo.connect()


@pytest.fixture
def programmer(moo, wizard):
    number = wizard.eval("o = create($root, $nothing); o.programmer = 1; set_player_flag(o, 1); return o;")
    return moo.connect(number)
