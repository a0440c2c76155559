"""The compare job: several methods on one stream."""

import json
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Any

import xarray as xr

from isopleth.comparison.methods import METHODS, chosen, variable_name
from isopleth.comparison.running import Outcome, attempt
from isopleth.errors import InputError
from isopleth.io.sources import read_any
from isopleth.progress import Progress, silent
from isopleth.stream.problem import Problem, pose
from isopleth.stream.quantiser import check_settings
from isopleth.tasks import one_by_one

FEWEST_SAMPLED = 10


def compare(
    obs: Any,
    target: str,
    inputs: Sequence[str] = (),
    *,
    methods: Sequence[str] | None = None,
    codebook_size: int = 500,
    sample: int | None = None,
    until: str | None = None,
    progress: Progress = silent,
) -> xr.Dataset:
    """Run KSR-VQ and other `methods`, by default all the online ones, on the same observations.

    `sample` is the most rows that an offline method is fitted to, in place of each one's own
    limit. The other arguments are those of `replay`. A method that fails leaves its reason in
    `failure`, and the others go on. `compare_scores` scores the result.

    >>> import isopleth as ip
    >>> result = compare(ip.datasets.load("pm10"), "pm10", methods=["eTS"], until="1998-12-31")
    >>> result["label"].values.tolist(), result["ets_forecast"].dims
    (['KSR-VQ', 'eTS'], ('obs',))
    """
    steps = compare_steps(
        obs,
        target,
        inputs,
        methods=methods,
        codebook_size=codebook_size,
        sample=sample,
        until=until,
        progress=progress,
    )
    return deque(steps, maxlen=1).pop()


def compare_steps(
    obs: Any,
    target: str,
    inputs: Sequence[str] = (),
    *,
    methods: Sequence[str] | None = None,
    codebook_size: int = 500,
    sample: int | None = None,
    until: str | None = None,
    progress: Progress = silent,
) -> Iterator[xr.Dataset]:
    """As each method ends, the result that `compare` gives for the methods so far."""
    names, outcomes = chosen(methods), {}
    check_settings(codebook_size, "adaptive", 0.5)
    if sample is not None and not (isinstance(sample, Integral) and sample >= FEWEST_SAMPLED):
        raise InputError(f"The sample must be {FEWEST_SAMPLED} or more rows, not {sample!r}.")
    problem = pose(read_any(obs), target, inputs, until)
    run = partial(attempt, problem, codebook_size, sample)
    for name, outcome in zip(names, one_by_one(run, names, progress, "Comparing"), strict=True):
        outcomes[name] = outcome
        progress(len(outcomes) / len(names), "Comparing")
        yield labelled(problem, outcomes, codebook_size, sample, until)


def labelled(
    problem: Problem,
    outcomes: Mapping[str, Outcome],
    codebook_size: int,
    sample: int | None,
    until: str | None = None,
) -> xr.Dataset:
    """The predictions on "obs", and each method's label, run time, note and failure on "model"."""
    target = problem.target
    units = {k: v for k, v in problem.obs[target].attrs.items() if k == "units"}
    result = xr.Dataset(coords=problem.obs.coords, attrs=dict(problem.obs.attrs))
    result["site"] = "obs", problem.sites, {"long_name": "the number of the row's station"}
    result["observed"] = "obs", problem.y, {"long_name": f"{target}: the reading", **units}
    for method, outcome in outcomes.items():
        for scored, (mean, std) in outcome.guesses.items():
            name, about = variable_name(method, scored), f"{METHODS[method].label}, {scored}"
            result[name] = "obs", mean, {"long_name": f"{target}: {about}", **units}
            if std is not None:
                described = {"long_name": f"{target}: standard deviation of {about}", **units}
                result[f"{name}_std"] = "obs", std, described
    result = result.assign_coords(model=list(outcomes))
    result["label"] = "model", [METHODS[name].label for name in outcomes]
    for field in ("seconds", "note", "failure"):
        result[field] = "model", [getattr(each, field) for each in outcomes.values()]
    asked = {
        "target": target,
        "inputs": problem.inputs,
        "until": until,
        "methods": list(outcomes),
        "codebook_size": int(codebook_size),
        "sample": sample and int(sample),
    }
    return result.assign_attrs(job="compare", settings=json.dumps(asked))
