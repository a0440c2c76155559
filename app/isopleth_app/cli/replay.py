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
    obs = reading.read(sources, read)
    target, inputs = console.chosen_variables(obs, target, inputs)
    with console.progress_bar() as progress:
        run = ip.replay(
            obs,
            target,
            inputs,
            codebook_size=codebook_size,
            method=method,
            learning_rate=learning_rate,
            until=until,
            progress=progress,
        )
    known = ", ".join(["time", "position", *(["depth"] if "depth" in obs.coords else []), *inputs])
    console.print_table(ip.replay_scores(run), _FORMATS, f"{target} from {known}")
    console.out.print(f"Surprising readings: {int(run['surprising'].sum()):,}")
    console.save(run, output, overwrite, data=obs)
