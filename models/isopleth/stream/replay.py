"""The replay job: predict each reading of a stream, then learn it."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import xarray as xr

from isopleth.errors import InputError
from isopleth.io.batches import Batches
from isopleth.io.sources import read_any
from isopleth.progress import Progress, part, silent
from isopleth.stream.compiled import Doubles
from isopleth.stream.last_readings import LastReadings
from isopleth.stream.problem import Problem, check_readings, checked_names, problem_of, up_to
from isopleth.stream.quantiser import Method, check_settings
from isopleth.stream.streaming import SURPRISE, Predictions, Streaming, surprising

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
    >>> nrmse = ip.replay_scores(run)["NRMSE"]["row by row"]
    >>> bool(nrmse["KSR-VQ"] < nrmse["last value"])
    True
    """
    [run] = runs(
        Batches.of(read_any(obs)),
        target,
        inputs,
        codebook_size=codebook_size,
        method=method,
        learning_rate=learning_rate,
        until=until,
        progress=progress,
    )
    return run


def runs(
    batches: Batches,
    target: str,
    inputs: Sequence[str] = (),
    *,
    codebook_size: int = 500,
    method: Method = "adaptive",
    learning_rate: float = 0.5,
    until: str | None = None,
    progress: Progress = silent,
) -> Iterator[xr.Dataset]:
    """The result of `replay`, a batch at a time. How the rows are cut changes no number."""
    check_settings(codebook_size, method, learning_rate)
    if batches.survey and batches.survey.disorder:
        raise InputError(f"{batches.survey.disorder} A replay needs it sorted by time.")
    target, inputs = checked_names(batches.first, target, inputs)
    settings = {
        "codebook_size": int(codebook_size),
        "method": method,
        "learning_rate": float(learning_rate),
    }
    asked = json.dumps({"target": target, "inputs": inputs, "until": until, **settings})
    model, earlier, done, readings = None, LastReadings(), 0, 0
    for batch in batches:
        obs = up_to(batch, until)
        if not (rows := obs.sizes["obs"]):
            break
        problem = problem_of(obs, target, inputs, batches.first)
        problem = earlier.followed_by(problem) if batches.survey else problem
        model = problem.model(**settings) if model is None else model
        share = part(progress, done / batches.rows, (done + rows) / batches.rows)
        made = predict_all(problem, model, problem.X, model.rows_per_chunk, share)
        yield _labelled(problem, made).assign_attrs(job="replay", settings=asked)
        done, readings = done + rows, readings + len(problem.measured)
    check_readings(target, readings)
    progress(1.0, "Learning the stream")


def _labelled(problem: Problem, made: Predictions) -> xr.Dataset:
    obs, y = problem.obs, problem.y
    values = {
        "observed": y,
        "prediction": made.mean,
        "std": made.std,
        "residual": y - made.mean,
        "forecast": made.forecast,
        "forecast_std": made.forecast_std,
        "last_value": problem.last_value,
        "last_value_forecast": problem.last_value_forecast,
    }
    units = {k: v for k, v in obs[problem.target].attrs.items() if k == "units"}
    run = xr.Dataset(coords=obs.coords, attrs=dict(obs.attrs))
    for name, description in _DESCRIPTIONS.items():
        run[name] = "obs", values[name], {"long_name": f"{problem.target}: {description}", **units}
    flag = {"long_name": f"over {SURPRISE:g} standard deviations from the prediction"}
    run["surprising"] = "obs", surprising(y, made), flag
    return run


def predict_all(
    problem: Problem, model: Streaming, X: Doubles, stride: int, progress: Progress
) -> Predictions:
    """Stream the problem's rows, with `X` as inputs, in chunks that hold whole times."""
    n, start, chunks = len(problem.y), 0, []
    while start < n:
        progress(start / n, "Learning the stream")
        rows = slice(start, problem.end_of_moment(min(start + stride, n) - 1))
        chunks.append(model.stream(X[rows], problem.y[rows], problem.moments[rows]))
        start = rows.stop
    return Predictions(*map(np.concatenate, zip(*chunks, strict=True)))
