"""Fixtures last for this package alone: Playwright keeps an event loop running that other tests must not meet."""

import pytest

from tests.models.standin import StandIn
from tests.page.rig import WIDE, Server, Tab, chromium
from tests.support import need


@pytest.fixture(scope="package")
def browser():
    with chromium(need("chromium")) as browser:
        yield browser


@pytest.fixture(scope="package")
def model():
    with StandIn() as model:
        yield model


@pytest.fixture(scope="package")
def server(browser, model, tmp_path_factory):
    variables = {"STEPWELL_MODEL": "openai:gpt-4o", "REGION": "south", **model.as_every_provider}
    with Server(tmp_path_factory.mktemp("page"), **variables) as server:
        yield server


@pytest.fixture(scope="package")
def shared_tab(browser, server):
    """A new one costs more than most tests."""
    return Tab(browser.new_context(reduced_motion="reduce"), server)


@pytest.fixture
def tab(shared_tab):
    shared_tab.page.set_viewport_size(WIDE)
    shared_tab.faults.clear()
    yield shared_tab
    assert shared_tab.faults == []


@pytest.fixture
def own_tab(browser, server):
    """For a test that signs out, or slows the network."""
    with browser.new_context(reduced_motion="reduce") as context:
        yield (tab := Tab(context, server))
    assert tab.faults == []
