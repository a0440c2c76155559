"""`isopleth field`: map a scene, one time of a grid, or a table of stations."""

from __future__ import annotations

import json
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from isopleth_app.cli import console, reading

if TYPE_CHECKING:
    import xarray as xr

_SCORE_FORMATS = {
    "rows": ",d",
    "nmse": ".4f",
    "rmse": ".4g",
    "negative_log_density": ".3f",
    "coverage": ".1%",
}
_CLUSTER_FORMATS = {"size": ",d", "noise": ".3g", "rmse": ".3g", "coverage": ".1%"}


def field(
    sources: console.Sources,
    target: Annotated[str | None, Option("--target", "-t", help="The variable to map.")] = None,
    inputs: Annotated[
        list[str] | None,
        Option("--inputs", "--input", "-i", help="Variables, or 'position'; commas or repeats."),
    ] = None,
    time: Annotated[
        str | None, Option(help="One time of a grid, or a period of a table, such as 1997-12.")
    ] = None,
    model: Annotated[str, Option(help="block, lowrank, exact or spi.")] = "block",
    kernel: Annotated[
        str | None,
        Option(
            help="gaussian, matern32 or matern52.",
            show_default="matern32 with position, else gaussian",
        ),
    ] = None,
    clusters: Annotated[
        str | None, Option(help="A number, or 'auto'.", show_default="10; fewer for small data")
    ] = None,
    rank: Annotated[int | None, Option(help="The most pivots of each expert.")] = None,
    complement_threshold: Annotated[
        float | None, Option(help="Membership entropy, in bits, past which a row has no cluster.")
    ] = None,
    lam: Annotated[float | None, Option(help="SPI-GP's penalty: larger is sparser.")] = None,
    hold_out: Annotated[float | None, Option(help="The share held out for the scores.")] = None,
    compare: Annotated[
        bool, Option("--compare", help="Add the map of where one low-rank GP differs most.")
    ] = False,
    seed: Annotated[int, Option(min=0, help="Seeds the samples and the held-out blocks.")] = 0,
    read: reading.Read = None,
    output: console.Output = None,
    save_model: Annotated[
        Path | None, Option(help="Save the fitted model as .npz, for Python's load_model.")
    ] = None,
    overwrite: console.Overwrite = False,
    scheduler: console.Scheduler = None,
) -> None:
    """Map a field with Block-GP: prediction, residual, uncertainty and clusters."""
    from isopleth.gp.block import FewerClustersWarning
    from isopleth.gp.field import fit_field
    from isopleth.io.results import check_output

    if output:
        check_output(output, overwrite, job="field")
    if save_model:
        check_output(save_model, overwrite, job="model")
    data = reading.read(sources, read)
    optional: dict[str, Any] = {
        "inputs": inputs and console.listed(inputs, data),
        "n_clusters": int(clusters) if clusters and clusters.isdecimal() else clusters,
        "rank": rank,
        "complement_threshold": complement_threshold,
        "lam": lam,
        "hold_out": hold_out,
    }
    given = {name: value for name, value in optional.items() if value is not None}
    given |= {"time": time, "model": model, "kernel": kernel, "compare": compare, "seed": seed}
    models: list[object] = []
    with console.progress_bar() as progress, warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always", FewerClustersWarning)
        result = fit_field(data, target, on_model=models.append, progress=progress, **given)
    for note in notes:
        console.err.print(f"Note: {note.message}", soft_wrap=True)
    _report(result)
    console.save(result, output, overwrite)
    console.save(models[0], save_model, overwrite)


def _report(result: xr.Dataset) -> None:
    from isopleth.gp.summary import cluster_table, field_scores

    settings = json.loads(result.attrs["settings"])
    when = f" at {settings['time']}" if settings["time"] else ""
    cells = json.loads(result.attrs["cells"])
    console.out.print(
        f"{settings['target']} from {', '.join(settings['inputs'])}{when}: "
        f"{cells['observed']:,} observed, {cells['filled']:,} gaps filled",
        soft_wrap=True,
    )
    if len(scores := field_scores(result)):
        console.print_table(scores, _SCORE_FORMATS, "Scores on held-out spatial blocks")
    else:
        console.out.print("No block was held out, so there are no scores.")
    clusters = cluster_table(result)
    if len(clusters) > 1:
        console.print_table(clusters.rename(index={0: "complement"}), _CLUSTER_FORMATS, "Clusters")
