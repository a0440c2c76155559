"""`isopleth info`: what the reader makes of a file, or what the catalogue holds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from isopleth.errors import InputError
from isopleth_app.cli import console, reading

if TYPE_CHECKING:
    import xarray as xr

_MOST_ROWS = 1000


def info(
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE_OR_DATASET...", help="With none, list the data sets."),
    ] = None,
    read: reading.Read = None,
    rows: Annotated[
        int, typer.Option(min=0, max=_MOST_ROWS, help="Also print the first rows, as read.")
    ] = 0,
    output: console.Output = None,
    overwrite: console.Overwrite = False,
) -> None:
    """Show how a file is read: its roles, its variables, and what was left out or masked."""
    from isopleth.io.report import reading_report, summary
    from isopleth.io.results import check_output

    if output and not sources:
        raise InputError("There is nothing to save. Name a file or a data set.")
    if output:
        check_output(output, overwrite, job="field")
    if not sources:
        _print_catalogue()
        return
    data = reading.read(sources, read, quiet=True)
    report = reading_report(data)
    if "obs" in data.dims:
        size = f"{report.rows_read:,} rows read, {report.rows_kept:,} kept"
    else:
        size = "a grid of " + " × ".join(
            f"{n:,} {d}" for d, n in next(iter(data.values())).sizes.items()
        )
    lines = [f"{data.attrs['source']}: {size}", *filter(None, [data.attrs.get("credit")]), ""]
    lines += [f"{role:8} {what}{_extent(data, role)}" for role, what in report.roles.items()]
    if "time" not in data.coords:
        lines.append("time     none found; replays and networks need one (--read time=NAME)")
    lines += [f"{dim:8} choose from {', '.join(each[:20])}" for dim, each in report.choices.items()]
    console.out.print("\n".join(lines), soft_wrap=True)
    formats = {
        "units": "",
        "values": ",.0f",
        "missing": ",.0f",
        "min": ".6g",
        "mean": ".6g",
        "max": ".6g",
    }
    console.print_table(summary(data), formats)
    notes = [str(note) for note in report.notes] or ["Nothing was left out or masked."]
    console.out.print("\n".join(notes), soft_wrap=True)
    if rows and "obs" in data.dims:
        head = data.isel(obs=slice(rows)).to_dataframe()[[*data.coords, *data.data_vars]]
        console.out.print("\n" + head.to_string(index=False), soft_wrap=True)
    console.save(data, output, overwrite)


def _extent(data: xr.Dataset, role: str) -> str:
    import pandas as pd

    name = role if role in data.coords else {"lat": "y", "lon": "x"}.get(role)
    if name not in data.coords:
        return ""
    values = pd.Series(data[name].values.ravel())
    if role == "station":
        return f": {values.nunique():,} in all"
    form = ".8g" if values.dtype.kind == "f" else ""
    return f": {values.min():{form}} to {values.max():{form}}"


def _print_catalogue() -> None:
    from isopleth import datasets

    for name, entry in datasets.CATALOGUE.items():
        place = "on disk" if datasets.on_disk(name) else f"downloads {entry.size_mb:g} MB"
        about = f"{entry.title} ({place}). For {', '.join(entry.jobs)}.\n{'':16} {entry.credit}"
        console.out.print(f"{name:16} {about}", soft_wrap=True)
