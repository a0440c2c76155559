"""`isopleth network`: find the links between places, in windows or between two periods."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from isopleth.errors import InputError
from isopleth_app.cli import console, reading

if TYPE_CHECKING:
    from isopleth.network.result import ClimateNetwork, Comparison

_LINKS_SHOWN = 8


def _option(panel: str, help: str, metavar: str | None = None) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel=panel)


def network(
    sources: console.Sources,
    target: Annotated[str | None, Option(help="The variable, if there are several.")] = None,
    lam: Annotated[
        float | None, Option(help="0 to 1; larger gives fewer links. Chosen if left out.")
    ] = None,
    criterion: Annotated[str, _option("Links", "What chooses lam: ebic or stars.")] = "ebic",
    solver: Annotated[str, _option("Links", "bcd, admm, or neighbourhood for big grids.")] = "bcd",
    rule: Annotated[str, _option("Links", "For neighbourhood selection: and, or.")] = "and",
    resamples: Annotated[int, _option("Links", "Resamples for link stability. Try 20.")] = 0,
    seed: Annotated[int, _option("Links", "Of the resamples and shuffles.")] = 0,
    region: Annotated[str | None, _option("Data", "Such as -20,20,160E,160W.", "S,N,W,E")] = None,
    season: Annotated[str | None, _option("Data", "Such as DJF, Jun-Sep or 6,7,8.")] = None,
    period: Annotated[str | None, _option("Data", "Such as 1982 or 1961/1990.")] = None,
    coarsen: Annotated[
        float | None, _option("Data", "Average squares of this many cells (stations: degrees).")
    ] = None,
    step: Annotated[str | None, _option("Data", "For stations: hour, day, month or year.")] = None,
    anomalies: Annotated[bool, _option("Data", "Remove the seasonal cycle.")] = True,
    detrend: Annotated[bool, _option("Data", "Remove the linear trend.")] = True,
    rank: Annotated[bool | None, _option("Data", "Use ranks. By default, for rain.")] = None,
    min_coverage: Annotated[float, _option("Data", "The share of times a node must have.")] = 0.7,
    window: Annotated[
        str | None, _option("Change", "Sliding windows: a count of steps, 10y, 18m, 90d or auto.")
    ] = None,
    stride: Annotated[str | None, _option("Change", "From one window to the next.")] = None,
    compare: Annotated[
        tuple[str, str] | None, _option("Change", "Two periods, such as 1982 1991.", "FIRST SECOND")
    ] = None,
    shuffles: Annotated[int, _option("Change", "Shuffles of time blocks, for --compare.")] = 39,
    read: reading.Read = None,
    output: console.Output = None,
    overwrite: console.Overwrite = False,
    scheduler: console.Scheduler = None,
) -> None:
    """Find a sparse climate network in a grid or a station table."""
    from isopleth.io.results import check_output
    from isopleth.network.climate import climate_network, compare_periods
    from isopleth.network.result import Comparison

    if compare and (window or stride):
        raise InputError("--compare and --window do not go together. Leave one out.")
    if output is not None:
        check_output(output, overwrite, "network")
    settings: dict[str, Any] = {
        "target": target,
        "criterion": criterion,
        "solver": solver,
        "rule": rule,
        "resamples": resamples,
        "seed": seed,
        "region": region,
        "season": season,
        "period": period,
        "coarsen": coarsen,
        "step": step,
        "anomalies": anomalies,
        "detrend": detrend,
        "rank": rank,
        "min_coverage": min_coverage,
    }
    data = reading.read(sources, read)
    with console.progress_bar() as settings["progress"]:
        result = (
            compare_periods(data, *compare, lam, shuffles=shuffles, **settings)
            if compare
            else climate_network(data, lam, window=window, stride=stride, **settings)
        )
    if isinstance(result, Comparison):
        _print_comparison(result)
    else:
        _print_network(result)
    for note in result.notes:
        console.out.print(note, soft_wrap=True)
    console.save(result, output, overwrite)


def _print_network(result: ClimateNetwork) -> None:
    about = f"{len(result.nodes):,} nodes, {result.attrs['start']} to {result.attrs['end']}"
    console.out.print(f"{about}, lambda {result.lam:g}", soft_wrap=True)
    if result.windows is not None:
        counts = dict.fromkeys(["samples", "links", "gained", "lost"], ",.0f")
        console.print_table(result.windows, {"start": "", "end": "", **counts, "turnover": ".0%"})
        return
    communities = result.nodes["community"].max() + 1
    console.out.print(f"{len(result.edges):,} links, {communities:,} communities")
    if result.fit is not None:
        fit = result.fit
        console.out.print(f"KKT residual {fit.kkt_residual:.1e}, duality gap {fit.duality_gap:.1e}")
    if len(result.edges):
        short = {"partial_correlation": "partial", "distance_km": "km"}
        longest = result.edges.nlargest(_LINKS_SHOWN, "distance_km").rename(columns=short)
        formats = dict.fromkeys(["lat_a", "lon_a", "lat_b", "lon_b"], ".2f")
        formats |= {"partial": "+.4f", "km": ",.0f"}
        if "stability" in longest:
            formats["stability"] = ".0%"
        console.print_table(longest.rename_axis("link"), formats, "The longest links")


def _print_comparison(result: Comparison) -> None:
    console.out.print(f"{len(result.nodes):,} nodes, lambda {result.lam:g}")
    for each in (result.first, result.second):
        console.out.print(
            f"{each.attrs['start']} to {each.attrs['end']}: {len(each.edges):,} links"
        )
    table = result.summary.rename(columns={"mean": "shuffled", "low": "2.5%", "high": "97.5%"})
    console.print_table(
        table.drop("turnover").rename_axis("links"), dict.fromkeys(table.columns, ",.0f")
    )
