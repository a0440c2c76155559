"""`isopleth info`: what the reader makes of a file, or what the catalogue holds."""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING, Annotated

import typer

from isopleth.errors import InputError
from isopleth_app.cli import console, reading

if TYPE_CHECKING:
    from isopleth.io.overview import Overview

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
    import pandas as pd

    from isopleth.io.overview import Overview
    from isopleth.io.report import reading_report
    from isopleth.io.results import check_output

    if output and not sources:
        raise InputError("There is nothing to save. Name a file or a data set.")
    if output:
        check_output(output, overwrite, job="field")
    if not sources:
        _print_catalogue()
        return
    overview, head, done = Overview(), [], 0
    with reading.in_batches(sources, read, survey=True) as batches, console.progress_bar() as bar:
        data = batches.whole() if output else batches.first
        for batch in batches:
            bar(done / max(batches.rows, 1), "Summing up")
            overview.add(batch)
            if done < rows and "obs" in batch.dims:
                head.append(batch.isel(obs=slice(rows - done)).to_dataframe())
            done += batch.sizes.get("obs", 0)
    report = reading_report(data)
    if "obs" in data.dims:
        size = f"{report.rows_read:,} rows read, {report.rows_kept:,} kept"
    else:
        size = "a grid of " + " × ".join(
            f"{n:,} {d}" for d, n in next(iter(data.values())).sizes.items()
        )
    lines = [f"{data.attrs['source']}: {size}", *filter(None, [data.attrs.get("credit")]), ""]
    lines += [f"{role:8} {what}{_extent(overview, role)}" for role, what in report.roles.items()]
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
    console.print_table(overview.variables, formats)
    notes = [str(note) for note in report.notes] or ["Nothing was left out or masked."]
    console.out.print("\n".join(notes), soft_wrap=True)
    if head:
        first = pd.concat(head)[[*data.coords, *data.data_vars]]
        console.out.print("\n" + first.to_string(index=False), soft_wrap=True)
    console.save(data, output, overwrite)


def _extent(overview: Overview, role: str) -> str:
    if role == "station":
        return f": {len(overview.stations):,} in all"
    name = role if role in overview.extents else {"lat": "y", "lon": "x"}.get(role)
    if name not in overview.extents:
        return ""
    return ": " + " to ".join(
        format(end, ".8g" if isinstance(end, Real) else "") for end in overview.extents[name]
    )


def _print_catalogue() -> None:
    from isopleth import datasets

    for name, entry in datasets.CATALOGUE.items():
        place = "on disk" if datasets.on_disk(name) else f"downloads {entry.size_mb:g} MB"
        about = f"{entry.title} ({place}). For {', '.join(entry.jobs)}.\n{'':16} {entry.credit}"
        console.out.print(f"{name:16} {about}", soft_wrap=True)
