"""`isopleth compare`"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from isopleth.errors import InputError
from isopleth_app.cli import console, reading

if TYPE_CHECKING:
    import xarray as xr

_FORMATS = {"NRMSE": ".4f", "std AE": ".3g", "SMAPE": ".2f", "coverage": ".1%", "seconds": ".2f"}
_DIFFERENCES = {"NRMSE difference": "+.4f", "NRMSE low": "+.4f", "NRMSE high": "+.4f", "rows": ",d"}
_TITLES = {
    "row by row": "Row by row: each row predicted, then learned",
    "forecast": "Forecast: all rows of one time predicted, then learned",
    "fit": "Fit: offline methods on the rows that they were fitted to",
    "held out": "Held out: offline methods on blocks of time that they never saw",
}


def compare(
    sources: console.Sources,
    target: console.Target = None,
    inputs: console.Inputs = None,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--methods",
            "--method",
            "-m",
            help="To set beside KSR-VQ; repeat, or use a,b. Online (the default): ksrvq_paper, "
            "denfis, ets, rls, last_value. Offline: ksr, mars, block_gp. Or online, offline, all.",
        ),
    ] = None,
    codebook_size: Annotated[int, typer.Option(help="The most prototypes to keep.")] = 500,
    sizes: Annotated[
        str | None, typer.Option(help="Also score KSR-VQ at these codebook sizes, as 50,200,1000.")
    ] = None,
    sample: Annotated[
        int | None, typer.Option(help="The most rows to fit an offline method to.")
    ] = None,
    until: Annotated[str | None, typer.Option(help="Stop after this time, as 1997-12-31.")] = None,
    read: reading.Read = None,
    output: console.Output = None,
    overwrite: console.Overwrite = False,
    scheduler: console.Scheduler = None,
) -> None:
    """Score KSR-VQ beside other methods on one stream."""
    from isopleth.comparison import job
    from isopleth.comparison.sizes import compare_sizes
    from isopleth.io.results import check_output

    if output:
        check_output(output, overwrite, job="compare")
    swept = _whole_numbers(sizes or "")
    obs = reading.read(sources, read)
    target, inputs = console.chosen_variables(obs, target, inputs)
    with console.progress_bar() as progress:
        result = job.compare(
            obs,
            target,
            inputs,
            methods=methods,
            codebook_size=codebook_size,
            sample=sample,
            until=until,
            progress=progress,
        )
    _print_scores(result)
    console.save(result, output, overwrite)
    if swept:
        with console.progress_bar() as progress:
            table = compare_sizes(obs, target, inputs, sizes=swept, until=until, progress=progress)
        console.print_table(table, _FORMATS, "KSR-VQ by codebook size")
    if any(result["failure"].values):
        raise typer.Exit(1)


def _whole_numbers(text: str) -> list[int]:
    words = text.replace(",", " ").split()
    if not all(word.isdecimal() and int(word) > 0 for word in words):
        raise InputError(f"--sizes takes whole numbers above 0, as 50,200,1000, not {text!r}.")
    return [int(word) for word in words]


def _print_scores(result: xr.Dataset) -> None:
    from isopleth.comparison.summary import compare_scores

    table = compare_scores(result)
    for scored, rows in table.groupby("scored", sort=False):
        console.print_table(rows.droplevel("scored"), _FORMATS, _TITLES[str(scored)])
    others = table.drop("KSR-VQ", level="model", errors="ignore")
    if len(others):
        brief = {name.removeprefix("NRMSE "): spec for name, spec in _DIFFERENCES.items()}
        others = others[list(_DIFFERENCES)].set_axis(list(brief), axis=1)
        title = "NRMSE less KSR-VQ's, with its 95% interval. Below zero, the method wins"
        console.print_table(others, brief, title)
    for label, note, failure in result[["label", "note", "failure"]].to_dataframe().values:
        if note:
            console.out.print(f"{label}: {note}", soft_wrap=True)
        if failure:
            console.err.print(f"{label} failed: {failure}", soft_wrap=True)
