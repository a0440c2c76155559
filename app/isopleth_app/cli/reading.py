"""The `--read KEY=VALUE` option, and the reading step that every command shares."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from isopleth_app.cli import console

if TYPE_CHECKING:
    import xarray as xr

    from isopleth.io.batches import Batches

Read = Annotated[
    list[str] | None,
    typer.Option(
        "--read",
        "-r",
        metavar="KEY=VALUE",
        help="Tell the reader something; repeatable. time=, lat=, lon=, depth= and station= name "
        "columns. Others: position=44.6,-124.3  missing=-1  depth_range=0,25  date_order=dmy  "
        "decimal=,  columns=time,lat,lon,sst  sheet=NAME  select=level:500  crs=EPSG:32633",
    ),
]
_MOST_NOTES = 8


def read(sources: Sequence[str], options: Sequence[str] | None) -> xr.Dataset:
    """Read files or a data set, and say on standard error what was left out or masked."""
    from isopleth.io.options import parse_options
    from isopleth.io.sources import read_any

    given = parse_options(options or ())
    with console.progress_bar() as progress:
        progress(0.0, "Reading")
        data = read_any(list(sources), progress=progress, **given)
    _print_notes(data)
    return data


@contextmanager
def in_batches(
    sources: Sequence[str], options: Sequence[str] | None, survey: bool = False
) -> Iterator[Batches]:
    """`read`, for a table of any size. A `survey` takes rows in any order, and prints no notes."""
    from isopleth.io.batches import read_batches
    from isopleth.io.options import parse_options

    given = parse_options(options or ())
    with ExitStack() as stack:
        with console.progress_bar() as progress:
            progress(0.0, "Reading")
            opening = read_batches(list(sources), progress=progress, any_order=survey, **given)
            batches = stack.enter_context(opening)
        if not survey:
            _print_notes(batches.first)
        yield batches


def _print_notes(data: xr.Dataset) -> None:
    from isopleth.io.report import reading_report

    notes = reading_report(data).notes
    for note in notes[:_MOST_NOTES]:
        console.err.print(f"Reading: {note}", soft_wrap=True)
    if len(notes) > _MOST_NOTES:
        console.err.print(f"Reading: {len(notes) - _MOST_NOTES} more notes in `isopleth info`")
