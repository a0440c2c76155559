"""Find a Chromium for the browser tests. Run as a module, it installs one if there is none."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Browser, Playwright, sync_playwright

_NAMES = "chromium", "chromium-browser", "google-chrome", "google-chrome-stable"
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def find(playwright: Playwright) -> str | None:
    """The program that CHROMIUM names, one on the PATH, or Playwright's own."""
    own = playwright.chromium.executable_path
    found = os.environ.get("CHROMIUM"), *map(shutil.which, _NAMES), own
    return next((path for path in found if path and Path(path).exists()), None)


def launch(playwright: Playwright) -> Browser:
    """A headless browser that makes no requests of its own."""
    return playwright.chromium.launch(executable_path=find(playwright), args=_QUIET)


def install() -> None:
    """Debian's package where we may, since it brings its libraries; else Playwright's."""
    if shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=False)
        subprocess.run(["apt-get", "install", "-y", "-qq", "chromium"], check=False)
    if not shutil.which("chromium"):
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=False)


if __name__ == "__main__":
    with sync_playwright() as running:
        missing = find(running) is None
    if missing:
        install()
