"""`isopleth replay`"""

from typing import Annotated, Literal

import typer

from isopleth_app.cli import console, reading

_FORMATS = {"NRMSE": ".4f", "std AE": ".4g", "SMAPE": ".2f", "coverage": ".1%", "rows": ",d"}


def replay(
    sources: console.Sources,
    target: console.Target = None,
    inputs: console.Inputs = None,
    codebook_size: Annotated[int, typer.Option(help="The most prototypes to keep.")] = 500,
    method: Annotated[
        Literal["adaptive", "paper"], typer.Option(help="Ours, or the algorithm as published.")
    ] = "adaptive",
    learning_rate: Annotated[
        float, typer.Option(help="How far a prototype moves towards a reading, from 0 to 1.")
    ] = 0.5,
    until: Annotated[str | None, typer.Option(help="Stop after this time, as 1997-12-31.")] = None,
    read: reading.Read = None,
    output: console.Output = None,
    overwrite: console.Overwrite = False,
    scheduler: console.Scheduler = None,
) -> None:
    """Learn a stream with KSR-VQ, and score it beside the station's last value."""
    import isopleth as ip
    from isopleth.io.results import check_output

    if output:
        check_output(output, overwrite, job="replay")
    with reading.in_batches(sources, read) as batches, console.progress_bar() as progress:
        target, inputs = console.chosen_variables(batches.first, target, inputs)
        outcome = ip.replay_batches(
            batches,
            target,
            inputs,
            output=output,
            overwrite=overwrite,
            codebook_size=codebook_size,
            method=method,
            learning_rate=learning_rate,
            until=until,
            progress=progress,
        )
    depth = ["depth"] if "depth" in batches.first.coords else []
    known = ", ".join(["time", "position", *depth, *inputs])
    console.print_table(outcome.scores, _FORMATS, f"{target} from {known}")
    console.out.print(f"Surprising readings: {outcome.surprising:,}")
    if output:
        console.out.print(f"Saved {output}", soft_wrap=True)
