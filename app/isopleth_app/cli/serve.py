"""`isopleth serve`"""

import gc
import socket
from typing import TYPE_CHECKING, Annotated

import typer

from isopleth.errors import InputError
from isopleth_app.cli import console, reading
from isopleth_app.memory import uncollected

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
    scheduler: console.Scheduler = None,
) -> None:
    """Open the dashboard."""
    with uncollected():
        library = library_of(files, read, max_upload_mb, scheduler)

        import panel as pn

        from isopleth_app.page import page

        gc.freeze()  # so that no later collection walks the libraries again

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
            check_unused_sessions_milliseconds=2000,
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
    with socket.create_server((address, 0)) as probe:
        return int(probe.getsockname()[1])


def library_of(
    files: list[str] | None, read: list[str] | None, upload_mb: float, scheduler: str | None
) -> "Library":
    """The data that the command's arguments name."""
    from isopleth.io.options import parse_options
    from isopleth_app.library import Library

    if scheduler:
        import dask

        dask.config.set(scheduler="threads")  # tasks go to the workers, but previews do not
    library = Library.of_files(files or [], parse_options(read or ()), upload_mb)
    library.has_cluster = bool(scheduler)
    return library
