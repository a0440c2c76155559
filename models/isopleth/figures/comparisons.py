"""The figure of a comparison: which method wins at each station, over their errors through time."""

import xarray as xr
from matplotlib import dates
from matplotlib.figure import Figure

from isopleth.comparison.methods import SCORED
from isopleth.comparison.summary import error_through_time, station_winners
from isopleth.errors import InputError, unknown
from isopleth.figures import maps
from isopleth.figures.sampling import around


def comparison_figure(result: xr.Dataset, scored: str | None) -> Figure:
    """Each method has one colour in both panels."""
    scored = scored or "row by row"
    if scored not in SCORED:
        raise unknown("layer", scored, SCORED)
    winners = station_winners(result, scored)
    if winners.empty:
        raise InputError(f"No method here was scored as {scored!r}. Choose another layer.")
    extent = around(winners["lat"].to_numpy(), winners["lon"].to_numpy())
    height = maps.height_of(extent, 6.3, 3.5)
    figure = maps.sheet(height + 3)
    figure.set_layout_engine("constrained")
    above, chart = figure.subplots(2, height_ratios=[height, 1.6])
    maps.base(above, extent)
    maps.entitle(above, f"Least RMSE at each station, {scored}")
    for label, error in error_through_time(result, scored).items():
        won = winners[winners["winner"] == label]
        (line,) = chart.plot(error, linewidth=1, label=f"{label} (wins {len(won):,})")
        above.scatter(
            maps.x_of(above, won["lon"]), won["lat"], 16, color=line.get_color(), zorder=5
        )
    maps.entitle(chart, maps.with_units("RMSE through time", result["observed"]))
    chart.xaxis.set_major_formatter(dates.ConciseDateFormatter(chart.xaxis.get_major_locator()))
    chart.tick_params(labelsize=maps.POINTS - 1)
    chart.set_ylim(bottom=0)
    figure.legend(loc="outside lower center", fontsize=maps.POINTS - 1, frameon=False, ncols=3)
    return figure
