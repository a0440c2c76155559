"""The page under `panel serve`, which runs its script anew for each browser tab."""

import sys
from functools import cache
from typing import Any

import typer

from isopleth_app.cli.serve import library_of, serve
from isopleth_app.library import Library
from isopleth_app.page import page


def servable() -> None:
    """Serve a new page. What follows `--args` is read as `isopleth serve` reads it."""
    page(launched(tuple(sys.argv[1:]))[0]).servable()


@cache
def launched(arguments: tuple[str, ...]) -> tuple[Library, Any]:
    """The library, and the command's context, which holds the client of any `--scheduler`."""
    app = typer.Typer(add_completion=False)
    app.command()(serve)
    context = typer.main.get_command(app).make_context("--args", list(arguments))
    given = (context.params[name] for name in ("files", "read", "max_upload_mb", "scheduler"))
    return library_of(*given), context
