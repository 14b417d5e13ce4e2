import asyncio

import pytest

from tests.debugging.rig import Session


@pytest.fixture
def debug(tmp_path):
    with asyncio.Runner() as runner:
        session = Session(tmp_path, runner)
        yield session.start
        session.do("close")
        session.store.close()
