"""Runs in a server that has this folder on its PYTHONPATH, to tell what a browser cannot see."""

import gc
import json
import os
import signal
import sys
import threading
import traceback
from pathlib import Path

_LOOPBACK = None, "localhost", "127.0.0.1", "::1"


def stay_inside(event, arguments):
    """Refuse a connection beyond loopback, and log it even if the caller catches the error."""
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = arguments[1][0] if event == "socket.connect" else arguments[0]
        if host not in _LOOPBACK:
            print(f"Traceback of a request to {host}:", *traceback.format_stack(), flush=True)
            raise OSError("There is no network.")


def take_census(*_):
    """Write down what is alive of browser tabs. It collects nothing: that is the server's job."""
    kinds = [(type(each), each) for each in gc.get_objects()]
    ours = [(kind.__name__, each) for kind, each in kinds if "isopleth_app" in str(kind.__module__)]
    alive = [name for name, _ in ours if name.endswith(("View", "Dashboard", "Runner"))]
    alive += [each.key for name, each in ours if name == "Source" and not each.entry]
    alive += [each.name for each in threading.enumerate() if each.name.startswith("isopleth")]
    Path(os.environ["TMPDIR"], "census.json").write_text(json.dumps(sorted(alive)))


if __name__ == "sitecustomize":
    sys.addaudithook(stay_inside)
    signal.signal(signal.SIGUSR1, take_census)
