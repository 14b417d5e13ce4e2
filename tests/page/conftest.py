"""Fixtures last for a module, and no longer: Playwright keeps an event loop running that other tests must not meet."""

import pytest

from tests.page.rig import TOKEN, Server, Tab, chromium
from tests.support import need


@pytest.fixture(scope="module")
def browser():
    with chromium(need("chromium")) as browser:
        yield browser


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("page")) as server:
        yield server


@pytest.fixture
def new_tab(browser):
    tabs = []

    def new_tab(server, token=TOKEN):
        tabs.append(Tab(browser.new_context(viewport={"width": 1400, "height": 900}), server, token))
        return tabs[-1]

    yield new_tab
    for tab in tabs:
        tab.page.context.close()
    assert [fault for tab in tabs for fault in tab.faults] == []


@pytest.fixture
def tab(new_tab, server):
    return new_tab(server)
