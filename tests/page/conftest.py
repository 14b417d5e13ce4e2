"""Fixtures last for a module, and no longer: Playwright keeps an event loop running that other tests must not meet."""

import pytest

from tests.models.standin import StandIn
from tests.page.rig import WIDE, Server, Tab, chromium
from tests.support import need


@pytest.fixture(scope="module")
def browser():
    with chromium(need("chromium")) as browser:
        yield browser


@pytest.fixture(scope="module")
def model():
    with StandIn() as model:
        yield model


@pytest.fixture(scope="module")
def server(browser, model, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("page"), STEPWELL_MODEL="openai:gpt-4o", **model.as_every_provider) as server:
        yield server


@pytest.fixture(scope="module")
def shared_tab(browser, server):
    """A new one costs more than most tests."""
    return Tab(browser.new_context(reduced_motion="reduce"), server)


@pytest.fixture
def tab(shared_tab):
    shared_tab.page.set_viewport_size(WIDE)
    shared_tab.faults.clear()
    yield shared_tab
    assert shared_tab.faults == []
