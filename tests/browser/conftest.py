import os
from collections.abc import Callable, Iterator

import pytest
from playwright.sync_api import Browser, sync_playwright

from tests.browser import chromium
from tests.browser.driving import Server, Tab, serve


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        if chromium.find(playwright) is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium was found")
        with chromium.launch(playwright) as running:
            yield running


@pytest.fixture(scope="session")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    """`isopleth` on a first run: nothing has been downloaded."""
    with serve(["isopleth"], tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def visit(browser: Browser) -> Iterator[Callable[..., Tab]]:
    """Open a tab. The test fails on a console error, an outside request or a server traceback."""
    tabs = []

    def opened(server: Server, query: str = "") -> Tab:
        tabs.append(Tab(browser, server, query))
        return tabs[-1]

    yield opened
    faults = [fault for tab in tabs for fault in tab.faults]
    for tab in tabs:
        tab.page.close()
    assert not faults
    assert not [fault for tab in tabs for fault in tab.server.faults]
