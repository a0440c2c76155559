"""The replay job: predict each reading of a stream, then learn it."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from isopleth import scores
from isopleth.progress import Progress, silent
from isopleth.stream.compiled import Doubles
from isopleth.stream.ksrvq import KSRVQ, Method, Predictions, check_settings
from isopleth.stream.online import OnlineRegressor
from isopleth.stream.problem import Problem, pose

SURPRISE = 4.0
"""A reading is surprising this many standard deviations from its prediction."""
WORK_PER_CHUNK = 8_000_000
"""Rows times prototypes between two reports of progress: a few hundredths of a second."""

_DESCRIPTIONS = {
    "observed": "the reading",
    "prediction": "predicted from all earlier rows",
    "std": "standard deviation of the prediction",
    "residual": "observed less prediction",
    "forecast": "predicted from the rows of earlier times",
    "forecast_std": "standard deviation of the forecast",
    "last_value": "the station's previous reading",
    "last_value_forecast": "the station's last reading at an earlier time",
}


def replay(
    obs: Any,
    target: str,
    inputs: Sequence[str] = (),
    *,
    codebook_size: int = 500,
    method: Method = "adaptive",
    learning_rate: float = 0.5,
    until: str | None = None,
    progress: Progress = silent,
) -> xr.Dataset:
    """Run KSR-VQ through observations in time order, predicting each row before it is learned.

    `obs` is observations, a table or a file of them. Time, position and depth are always inputs.
    The result has one row for each observation, up to the ISO time `until`;
    `replay_scores` scores it.

    >>> import isopleth as ip
    >>> run = replay(ip.datasets.load("pm10").isel(obs=slice(5000)), target="pm10")
    >>> nrmse = replay_scores(run)["NRMSE"]["row by row"]
    >>> bool(nrmse["KSR-VQ"] < nrmse["last value"])
    True
    """
    check_settings(codebook_size, method, learning_rate)
    problem = pose(obs, target, inputs, until)
    settings = {
        "codebook_size": int(codebook_size),
        "method": method,
        "learning_rate": float(learning_rate),
    }
    model = problem.model(**settings)
    made = predict_all(problem, model, problem.X, rows_per_chunk(model), progress)
    progress(1.0, "Learning the stream")
    values = {
        "observed": problem.y,
        "prediction": made.mean,
        "std": made.std,
        "residual": problem.y - made.mean,
        "forecast": made.forecast,
        "forecast_std": made.forecast_std,
        "last_value": problem.last_value,
        "last_value_forecast": problem.last_value_forecast,
    }
    units = {k: v for k, v in problem.obs[problem.target].attrs.items() if k == "units"}
    run = xr.Dataset(coords=problem.obs.coords, attrs=dict(problem.obs.attrs))
    for name, description in _DESCRIPTIONS.items():
        run[name] = "obs", values[name], {"long_name": f"{problem.target}: {description}", **units}
    flag = {"long_name": f"over {SURPRISE:g} standard deviations from the prediction"}
    run["surprising"] = "obs", surprising(problem.y, made), flag
    asked = {"target": problem.target, "inputs": problem.inputs, "until": until, **settings}
    return run.assign_attrs(job="replay", settings=json.dumps(asked))


def surprising(y: Doubles, made: Predictions) -> NDArray[np.bool_]:
    """Which readings were far from their prediction, or too large to be learned at all."""
    return made.refused | (np.abs(y - made.mean) > SURPRISE * made.std)


def rows_per_chunk(model: KSRVQ) -> int:
    """How many rows to learn between two reports of progress."""
    return WORK_PER_CHUNK // max(model.codebook_size, 250)


def predict_all(
    problem: Problem, model: OnlineRegressor, X: Doubles, stride: int, progress: Progress
) -> Predictions:
    """Stream the problem's rows, with `X` as inputs, in chunks that hold whole times."""
    n, start, chunks = len(problem.y), 0, []
    while start < n:
        progress(start / n, "Learning the stream")
        rows = slice(start, problem.end_of_moment(min(start + stride, n) - 1))
        chunks.append(model.stream(X[rows], problem.y[rows], problem.moments[rows]))
        start = rows.stop
    return Predictions(*map(np.concatenate, zip(*chunks, strict=True)))


def replay_scores(run: xr.Dataset) -> pd.DataFrame:
    """Scores of a replay and of the last-value baseline, on the same rows.

    "row by row" predicts each row after learning the one before, as the paper does. "forecast"
    predicts all rows of one time before learning any of them.
    """
    protocols = {
        "row by row": ("prediction", "std", "last_value"),
        "forecast": ("forecast", "forecast_std", "last_value_forecast"),
    }
    table = {}
    for protocol, names in protocols.items():
        columns = np.stack([run[name].values for name in ("observed", *names)])
        observed, mean, std, baseline = columns[:, np.isfinite(columns).all(axis=0)]
        table[protocol, "KSR-VQ"] = _scored(observed, mean, std)
        table[protocol, "last value"] = _scored(observed, baseline)
    index = pd.MultiIndex.from_tuples(table, names=["scored", "model"])
    return pd.DataFrame(
        list(table.values()), index, ["NRMSE", "std AE", "SMAPE", "coverage", "rows"]
    )


def _scored(observed: Doubles, mean: Doubles, std: Doubles | None = None) -> list[float]:
    if not len(observed):
        return [np.nan, np.nan, np.nan, np.nan, 0]
    errors = scores.nrmse, scores.std_absolute_error, scores.smape
    coverage = np.nan if std is None else scores.coverage(observed, mean, std)
    return [*(score(observed, mean) for score in errors), coverage, len(observed)]
