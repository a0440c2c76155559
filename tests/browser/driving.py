"""Start the real server, and drive its page as a user does."""

import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Locator

PATIENCE_SECONDS = float(os.environ.get("PATIENCE_SECONDS", 120))
"""The first run compiles its kernels, perhaps on a busy machine."""
_ROOT = Path(__file__).parents[2]
_CLOSED = re.compile(r"^tornado\.\w+\.(WebSocket|Stream)ClosedError", re.MULTILINE)
_LISTEN = """window.WebSocket = class extends WebSocket {
  constructor(...given) {
    super(...given)
    this.addEventListener("message", () => { window.lastMessage = performance.now() })
  }
  send(data) { window.lastMessage = performance.now(); super.send(data) }
}"""


@dataclass
class Server:
    url: str
    log: Path
    pid: int

    @property
    def faults(self) -> list[str]:
        """Its tracebacks, but for Panel's own when a tab closes while a message is on its way."""
        return [f for f in self.log.read_text().split("Traceback")[1:] if not _CLOSED.search(f)]


@contextmanager
def serve(
    command: Sequence[str], folder: Path, data: Path | None = None, **variables: str
) -> Iterator[Server]:
    """Run `isopleth ...` or `panel serve ...` on loopback, by default with no data downloaded.

    `variables` go in its environment. Its temporary files go in `folder`.
    """
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    program = str(Path(sys.executable).parent / command[0])
    where = ["--port", str(port), "--address", "127.0.0.1"]
    if command[0] == "panel":
        where, path = [*command[1:3], *where, *command[3:]], Path(command[2]).stem
    else:
        where, path = [*command[1:], *where, "--no-browser"], ""
    places = {"ISOPLETH_DATA": str(data or folder / "no-downloads"), "TMPDIR": str(folder)}
    environment = os.environ | places | variables
    log = folder / "server.log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            [program, *where], cwd=_ROOT, env=environment, stdout=output, stderr=output
        ) as process,
    ):
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not _listening(port):
                assert process.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield Server(f"http://localhost:{port}/{path}", log, process.pid)
        finally:
            process.kill()


def _listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class Tab:
    """A browser tab that notes every console error and every request beyond its server."""

    def __init__(self, browser: Browser, server: Server, query: str = "", **options: Any) -> None:
        self.server, self.faults = server, list[str]()
        self.page = page = browser.new_page(
            **{"viewport": {"width": 1366, "height": 768}} | options
        )
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        inside = (server.url.rsplit("/", 1)[0] + "/", "data:", "blob:")
        page.on("request", lambda r: r.url.startswith(inside) or self.faults.append(r.url))
        page.on("console", lambda m: m.type == "error" and self.faults.append(m.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("dialog", lambda dialog: (self.faults.append("a script ran"), dialog.dismiss()))
        page.add_init_script(_LISTEN)
        page.goto(f"{server.url}?{query}")

    def until(self, condition: Callable[[], Any]) -> Any:
        """Wait for `condition` to give something true, and return that."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (result := condition()):
            assert time.monotonic() < deadline, (self.faults, self.server.log.read_text())
            self.page.wait_for_timeout(50)
        return result

    def settle(self, quiet_ms: float = 500) -> "Tab":
        """Wait until something is drawn or refused, no job shows, and the connection is quiet."""
        answer = self.page.get_by_role("definition").or_(self.page.get_by_role("alert"))
        quiet = f"performance.now() - window.lastMessage > {quiet_ms}"
        working = self.page.get_by_role("status")
        self.until(lambda: answer.count() and not working.count() and self.page.evaluate(quiet))
        return self

    def data(self, source: str) -> dict[str, list[Any]]:
        """What the browser holds in the newest data source of this name, if there is one."""
        script = """name => {
          const models = [...(window.Bokeh?.documents[0]?.all_models ?? [])]
          const plain = v => v?.length !== undefined && typeof v != "string"
            ? Array.from(v, plain) : Number.isNaN(v) ? null : v
          const data = models.findLast(m => m.name == name && m.data)?.data ?? {}
          return Object.fromEntries(Object.entries(data).map(([k, v]) => [k, plain(v)]))
        }"""
        return self.page.evaluate(script, source)

    def pixel(self, x: float, y: float, plot: str = "map") -> tuple[float, float]:
        """Where in the window the visible plot of this name draws a point."""
        script = """([name, x, y]) => {
          const view = [...Bokeh.index.all_views()].find(
            v => v.model.name == name && v.frame && v.el.getBoundingClientRect().width)
          const box = view.canvas_view.el.getBoundingClientRect(), {x_scale, y_scale} = view.frame
          return [box.left + x_scale.compute(x), box.top + y_scale.compute(y)]
        }"""
        return tuple(self.page.evaluate(script, [plot, x, y]))

    def readout(self) -> list[str]:
        """The headline figures."""
        return self.page.get_by_role("definition").all_inner_texts()

    def press(self, button: str) -> None:
        self.page.get_by_role("button", name=button, exact=True).click()

    def go(self, job: str) -> None:
        self.page.get_by_role("tab", name=job).click()

    def upload(self, *paths: Path) -> None:
        self.page.get_by_label("Upload files").set_input_files(paths)

    def slider(self, label: str) -> Locator:
        return self.page.get_by_role("slider", name=label)

    def choose(self, menu: str, option: str) -> None:
        self.page.get_by_role("combobox", name=menu).first.click()
        self.page.locator("li").filter(has_text=option).first.click()

    def alert(self) -> str:
        """What the page complains of, once it does."""
        return self.until(lambda: " ".join(self.page.get_by_role("alert").all_inner_texts()))
