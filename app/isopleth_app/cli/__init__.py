"""The `isopleth` command. Each job is a module that imports the engine only when it runs."""

import atexit
import gc
import sys
from collections.abc import Callable

import typer

from isopleth.errors import InputError
from isopleth_app.cli import compare, console, field, info, network, replay, serve

COMMANDS: dict[str, Callable[..., None]] = {
    "serve": serve.serve,
    "replay": replay.replay,
    "field": field.field,
    "network": network.network,
    "compare": compare.compare,
    "info": info.info,
}

app = typer.Typer(
    help="Replay sensor streams, map fields and find climate networks. With no command, or "
    "with files alone, it opens the dashboard.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name, command in COMMANDS.items():
    app.command(name)(command)


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit: 0 for success, 2 for bad input."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or arguments[0] not in {*COMMANDS, "-h", "--help"}:
        arguments = ["serve", *arguments]
    atexit.register(gc.freeze)  # collecting the libraries at exit takes a sixth of a small job
    try:
        app(arguments, prog_name="isopleth")
    except InputError as error:
        console.err.print(f"Error: {error}", soft_wrap=True)
        sys.exit(2)
