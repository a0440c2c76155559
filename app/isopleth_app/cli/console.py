"""What every command shares: its common options, a progress bar and a table."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from isopleth.errors import InputError
from isopleth.progress import Progress

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

Sources = Annotated[
    list[str], typer.Argument(metavar="FILE_OR_DATASET...", help="Files, or a data set's name.")
]
Target = Annotated[str | None, typer.Option("--target", "-t", help="The variable to model.")]
Inputs = Annotated[
    list[str] | None,
    typer.Option(
        "--inputs", "--input", "-i", help="Variables to predict from; repeat, or use a,b."
    ),
]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", help="Save the result, or its figure; the suffix sets the format."
    ),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")]


def _connect(context: typer.Context, address: str | None) -> str | None:
    if address is not None:
        from isopleth.tasks import connect

        context.with_resource(connect(address))
    return address


Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", callback=_connect, help="Run tasks on this Dask scheduler's workers."
    ),
]
"""Parsing it connects. The client is active until the command's context closes."""

# Users' names are printed as they are, never read as Rich markup.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def listed(values: list[str], data: xr.Dataset) -> list[str]:
    """Names split at commas, unless the comma is part of a variable's name."""
    parts = ([value] if value in data.variables else value.split(",") for value in values)
    return [name.strip() for names in parts for name in names if name.strip()]


def chosen_variables(
    data: xr.Dataset, target: str | None, inputs: list[str] | None
) -> tuple[str, list[str]]:
    """The target and inputs asked for. With no target, a data set's own, or a file's only one."""
    from isopleth.datasets import CATALOGUE

    names = [str(name) for name in data.data_vars]
    given = listed(inputs or [], data)
    if target is not None:
        return target, given
    if entry := CATALOGUE.get(data.attrs.get("source", "")):
        return entry.target, list(entry.inputs) if inputs is None else given
    if len(names) != 1:
        raise InputError(f"Name the variable to model with --target: {', '.join(names)}.")
    return names[0], given


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A progress bar on standard error, for a job's `progress` argument."""
    step = progress.TextColumn("{task.description}", markup=False)
    columns = step, progress.BarColumn(), progress.TaskProgressColumn()
    with progress.Progress(
        *columns, console=err, transient=True, disable=not err.is_terminal
    ) as bar:
        task = bar.add_task("Starting", total=1.0)
        yield lambda fraction, step: bar.update(task, completed=fraction, description=step)


def save(result: Any, output: Path | None, overwrite: bool, **drawing: Any) -> None:
    """Save a result if `--output` was given, and say so."""
    from isopleth.io import results

    if output:
        with progress_bar() as progress:
            results.save(result, output, overwrite, progress=progress, **drawing)
        out.print(f"Saved {output}", soft_wrap=True)


def print_table(frame: pd.DataFrame, formats: Mapping[str, str], title: str = "") -> None:
    """Print the columns that `formats` names, each with its format spec, after the index."""
    table = Table(title=Text(title), title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    labels = frame.index.to_frame()
    for name in labels:
        table.add_column(Text(str(name or "")))
    for name in formats:
        table.add_column(Text(name), justify="right")
    rows = frame[list(formats)].itertuples(index=False)
    for label, row in zip(labels.itertuples(index=False), rows, strict=True):
        cells = [
            format(value, spec) if value == value else "–"
            for value, spec in zip(row, formats.values(), strict=True)
        ]
        table.add_row(*(Text(str(cell)) for cell in (*label, *cells)))
    out.print(table)
