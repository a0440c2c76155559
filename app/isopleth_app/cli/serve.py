"""`isopleth serve`"""

from typing import TYPE_CHECKING, Annotated

import typer

from isopleth.errors import InputError
from isopleth_app.cli import console, reading

if TYPE_CHECKING:
    from isopleth_app.library import Library


def serve(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE]...", help="Files to open, as one data set."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 5006,
    address: Annotated[
        str, typer.Option(help="The interface to listen on. Others can reach any but loopback.")
    ] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    read: reading.Read = None,
    max_upload_mb: Annotated[
        float, typer.Option(min=0, help="The most that one upload may hold. 0 allows none.")
    ] = 500,
) -> None:
    """Open the dashboard."""
    from isopleth.io.options import parse_options
    from isopleth_app.library import Library

    library = Library.of_files(files or [], parse_options(read or ()), max_upload_mb)

    import socket

    import panel as pn

    from isopleth_app.page import page

    # Only pages served under these names may open a websocket, which keeps other sites out.
    hosts = {"localhost", "127.0.0.1", address}
    if address in ("0.0.0.0", "::"):
        hosts |= {socket.gethostname(), socket.getfqdn()}
    try:
        port = port or _free_port(address)
        server = pn.serve(
            {"/": lambda: page(library)},
            port=port,
            address=address,
            websocket_origin=[f"{host}:{port}" for host in hosts if ":" not in host],
            title="Isopleth",
            show=browser,
            start=False,
            verbose=False,
        )
    except OSError as error:
        raise InputError(
            f"Cannot listen on {address}, port {port}: {error.strerror}. Choose another --port."
        ) from error
    host = "localhost" if address in ("0.0.0.0", "::") else address
    console.out.print(f"Isopleth is at http://{host}:{port}/ (Ctrl-C stops it)", soft_wrap=True)
    server.run_until_shutdown()


def _free_port(address: str) -> int:
    import socket

    with socket.create_server((address, 0)) as probe:
        return int(probe.getsockname()[1])


def library_of(arguments: tuple[str, ...]) -> "Library":
    """What follows `panel serve app --args`: files, --read and --max-upload-mb, as for `serve`."""
    from isopleth.io.options import parse_options
    from isopleth_app.library import Library

    app = typer.Typer(add_completion=False)
    app.command()(serve)
    given = typer.main.get_command(app).make_context("--args", list(arguments)).params
    options = parse_options(given["read"] or ())
    return Library.of_files(given["files"] or (), options, given["max_upload_mb"])
