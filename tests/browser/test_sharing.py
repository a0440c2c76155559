"""A group's server, set up as docs/deployment.md says: Panel's login."""

import json
import re
from pathlib import Path

import pytest

from benchmarks.load import buoys
from tests.browser.driving import Tab, serve
from tests.browser.test_export import saved

_CONNECT = """([url, token]) => new Promise(resolve => {
  const socket = new WebSocket(url, ["bokeh", token])
  socket.onmessage = () => resolve("answered")
  socket.onclose = () => resolve("refused")
})"""


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guarded")
    manual = (Path(__file__).parents[2] / "docs/deployment.md").read_text()
    for name, language in ("dashboard.py", "python"), ("login.html", "html"):
        (folder / name).write_text(re.search(f"```{language}\n(.*?)```", manual, re.S)[1])
    (folder / "users.json").write_text(json.dumps({"first": "one", "second": "two"}))
    command = ["panel", "serve", str(folder / "dashboard.py"), "--cookie-secret", "for this test"]
    command += ["--basic-auth", str(folder / "users.json")]
    command += ["--basic-login-template", str(folder / "login.html")]
    with serve(command, folder) as running:
        yield running


def log_in(tab, user, password):
    tab.page.locator("[name=username]").fill(user)
    tab.page.locator("[name=password]").fill(password)
    tab.page.locator("[name=password]").press("Enter")


def test_only_its_own_user_reaches_a_page_with_its_uploads_and_exports(
    guarded, browser, visit, tmp_path
):
    tab, requests, sockets = visit(guarded), [], []
    tab.page.on("request", lambda request: requests.append(request.url))
    tab.page.on("websocket", lambda socket: sockets.append(socket.url))
    log_in(tab, "first", "wrong")
    tab.page.get_by_text("Invalid username or password").wait_for()
    log_in(tab, "first", "one")
    tab.settle().go("data")
    tab.upload(buoys(tmp_path / "buoys.csv"))
    tab.until(lambda: "upload" in tab.page.url)
    requests.clear()
    assert len(saved(tab.settle(), "CSV", tmp_path).read_text().splitlines()) > 6000
    assert not [url for url in requests if url.startswith("http") and "/static/" not in url]

    # So files travel on the websocket alone. Even with its token, that opens to no one else.
    connection = [sockets[0], re.search(r'"token":"(.*?)"', tab.page.content())[1]]
    other = Tab(browser, guarded, tab.page.url.partition("?")[2])
    assert "/login" in other.page.url
    assert other.page.evaluate(_CONNECT, connection) == "refused"
    log_in(other, "second", "two")
    assert "needs your own copy" in other.alert()
    assert other.page.evaluate(_CONNECT, connection) == "refused"
    other.page.close()
    assert tab.page.evaluate(_CONNECT, connection) == "answered"
