"""Tables from a comparison: its scores, error through time, and the winner at each station."""

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from isopleth import scores
from isopleth.comparison.blocks import difference_intervals, time_blocks
from isopleth.comparison.methods import REFERENCE, SCORED, variable_name
from isopleth.geo import wrap_longitude
from isopleth.stream.compiled import Doubles

ERRORS = {"NRMSE": scores.nrmse, "std AE": scores.std_absolute_error, "SMAPE": scores.smape}
_DIFFERENCES = [f"{name} {end}" for name in ERRORS for end in ("difference", "low", "high")]


def compare_scores(result: xr.Dataset) -> pd.DataFrame:
    """A row for each way of scoring and each method that did not fail.

    "NRMSE difference" is the method's less KSR-VQ's on the same rows, so below zero the method
    wins. "NRMSE low" and "NRMSE high" bound it at 95%, and so for the other two errors. Offline
    methods are set against KSR-VQ's row-by-row predictions.
    """
    table, times, observed = {}, result["time"].values, result["observed"].values
    for scored in SCORED:
        against = variable_name(REFERENCE, "forecast" if scored == "forecast" else "row by row")
        reference = result[against].values if against in result else observed * np.nan
        for method, mean in _predictions(result, scored).items():
            rows, about = np.isfinite(observed - mean), result.sel(model=method)
            std = result.get(f"{variable_name(method, scored)}_std")
            row = row_scores(observed[rows], mean[rows], None if std is None else std.values[rows])
            paired = rows & np.isfinite(reference)
            if method != REFERENCE and paired.any():
                row |= _differences(
                    times[paired], observed[paired], mean[paired], reference[paired]
                )
            table[scored, about["label"].item()] = row | {"seconds": about["seconds"].item()}
    index = pd.MultiIndex.from_tuples(table, names=["scored", "model"])
    columns = [*ERRORS, "coverage", "seconds", "rows", *_DIFFERENCES]
    return pd.DataFrame(list(table.values()), index, columns)


def row_scores(observed: Doubles, mean: Doubles, std: Doubles | None) -> dict[str, float]:
    """The errors, coverage and count of rows that have no gaps."""
    if not len(observed):
        return {"rows": 0}
    errors = {name: score(observed, mean) for name, score in ERRORS.items()}
    coverage = np.nan if std is None else scores.coverage(observed, mean, std)
    return errors | {"coverage": coverage, "rows": len(observed)}


def error_through_time(
    result: xr.Dataset, scored: str = "row by row", periods: int = 100
) -> pd.DataFrame:
    """Each method's RMSE in periods of about equal rows, indexed by their middle times."""
    rows, squared = _squared_errors(result, scored)
    times = result["time"].values[rows]
    period = time_blocks(times, periods)
    middles = pd.Series(times).groupby(period).median()
    return (squared.groupby(period).mean() ** 0.5).set_axis(pd.Index(middles, name="time"))


def station_winners(result: xr.Dataset, scored: str = "row by row") -> pd.DataFrame:
    """For each station: its name, place and rows, the `winner`, its `margin`, and each RMSE.

    The margin is the share by which the winner's RMSE is below the next best. A tie goes to the
    method that ran first, with a margin of zero.
    """
    rows, squared = _squared_errors(result, scored)
    site = pd.Index(result["site"].values[rows], name="site")
    rmse = squared.groupby(site).mean() ** 0.5
    names = result["station"].values[rows] if "station" in result.coords else ""
    places = pd.DataFrame({"station": names, "lat": result["lat"].values[rows]}, site)
    # About a station's own first longitude, so that one on the dateline stays there.
    lon = pd.Series(result["lon"].values[rows], site)
    first = lon.groupby("site").transform("first").to_numpy()
    places["lon"] = first + wrap_longitude(lon.to_numpy() - first)
    table = places.groupby("site").agg(
        station=("station", "first"), lat=("lat", "median"), lon=("lon", "median")
    )
    table["lon"], table["rows"] = wrap_longitude(table["lon"].to_numpy()), site.value_counts()
    ranked = np.sort(np.column_stack([rmse, np.full((len(rmse), 2), np.nan)]), axis=1)
    table["winner"] = rmse.idxmin(axis=1) if rmse.size else ""
    table["margin"] = (ranked[:, 1] - ranked[:, 0]) / np.where(ranked[:, 1] == 0, 1, ranked[:, 1])
    return table.join(rmse)


def _predictions(result: xr.Dataset, scored: str) -> dict[str, Doubles]:
    names = {str(method): variable_name(method, scored) for method in result["model"].values}
    return {method: result[name].values for method, name in names.items() if name in result}


def _squared_errors(result: xr.Dataset, scored: str) -> tuple[NDArray[np.intp], pd.DataFrame]:
    """The rows that every method predicted, and a column of squared errors for each label."""
    labels, observed = result["label"].to_series(), result["observed"].values
    means = _predictions(result, scored)
    squared = pd.DataFrame({labels[k]: (observed - mean) ** 2 for k, mean in means.items()})
    complete = squared.dropna()
    return complete.index.to_numpy(np.intp), complete.reset_index(drop=True)


def _differences(
    times: NDArray[np.generic], observed: Doubles, mean: Doubles, reference: Doubles
) -> dict[str, float]:
    found = [score(observed, mean) - score(observed, reference) for score in ERRORS.values()]
    intervals = difference_intervals(times, observed, mean, reference)
    return dict(zip(_DIFFERENCES, np.column_stack([found, intervals]).ravel(), strict=True))
