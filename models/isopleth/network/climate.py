"""The network jobs: each reads a source, makes anomalies, and finds their links."""

from dataclasses import replace
from typing import Any

from isopleth.errors import InputError
from isopleth.network.anomalies import Anomalies
from isopleth.network.comparison import compare_anomalies
from isopleth.network.glasso import check_lam
from isopleth.network.links import Method
from isopleth.network.measures import network_at
from isopleth.network.prepare import DRAWN_AT_ONCE, prepare_anomalies
from isopleth.network.result import ClimateNetwork, Comparison
from isopleth.network.selection import choose_lambda
from isopleth.network.times import Period
from isopleth.network.windows import sliding_windows, windowed_network
from isopleth.progress import Progress, part, silent

_MOST_SPARSE_NODES = 100_000


def climate_network(
    source: Any,
    lam: float | None = None,
    *,
    target: str | None = None,
    criterion: str = "ebic",
    solver: str = "bcd",
    rule: str = "and",
    window: int | str | None = None,
    stride: int | str | None = None,
    resamples: int = 0,
    seed: int = 0,
    progress: Progress = silent,
    **preparation: Any,
) -> ClimateNetwork:
    """Link the places whose anomalies depend on each other directly, given all other places.

    source: a grid or station table (a path, a data set's name, an xarray object), or `Anomalies`.
    lam: the penalty, between 0 and 1; larger gives fewer links. By default `criterion` ("ebic"
        or "stars") chooses it, from the middle window if there are windows.
    solver: "bcd", "admm" or, for large grids, "neighbourhood" with its `rule` ("and" or "or").
    window, stride: sliding windows, in time steps or as "10y", "18m", "90d"; or window="auto".
    resamples: how many resamples give each edge its `stability`. Try 20.
    preparation: region, season, period, coarsen, step, anomalies, detrend, rank and
        min_coverage, as in `prepare_anomalies`.
    """
    if stride is not None and window is None:
        raise InputError("A stride needs a window. Set window too, or leave out stride.")
    method = Method(solver, rule)
    prepared = _prepared(source, target, lam, method, preparation, part(progress, 0, 0.2))
    choice, chosen_by = None, 0.2
    if lam is None:
        sample, chosen_by = prepared, 0.5 if window or resamples else 0.9
        if window is not None:
            windows = sliding_windows(prepared, window, stride)
            sample = prepared.take(windows[len(windows) // 2])
        choosing = part(progress, 0.2, chosen_by)
        choice = choose_lambda(sample, criterion, method=method, seed=seed, progress=choosing)
        lam = choice.lam
    options: dict[str, Any] = {"method": method, "resamples": resamples, "seed": seed}
    options["progress"] = part(progress, chosen_by, 1)
    if window is None:
        network = network_at(prepared, lam, **options)
    else:
        network = windowed_network(prepared, lam, window, stride, **options)
    if choice is None:
        return network
    return replace(network, notes=(*network.notes, choice.reason), path=choice.path)


def compare_periods(
    source: Any,
    first: Period,
    second: Period,
    lam: float | None = None,
    *,
    target: str | None = None,
    criterion: str = "ebic",
    solver: str = "bcd",
    rule: str = "and",
    shuffles: int = 39,
    resamples: int = 0,
    seed: int = 0,
    progress: Progress = silent,
    **preparation: Any,
) -> Comparison:
    """The links gained, lost and kept between two periods, such as 1982 and "1991/1992".

    `shuffles` of time blocks between the periods show how much change comes by chance. The
    other arguments are those of `climate_network`.
    """
    method = Method(solver, rule)
    return compare_anomalies(
        _prepared(source, target, lam, method, preparation, part(progress, 0, 0.1)),
        first,
        second,
        lam,
        criterion=criterion,
        method=method,
        shuffles=shuffles,
        resamples=resamples,
        seed=seed,
        progress=part(progress, 0.1, 1),
    )


def _prepared(
    source: Any,
    target: str | None,
    lam: float | None,
    method: Method,
    preparation: dict[str, Any],
    progress: Progress,
) -> Anomalies:
    if lam is not None:
        check_lam(lam)
    if not isinstance(source, Anomalies):
        limit: dict[str, Any] = {
            "most_nodes": DRAWN_AT_ONCE if method.dense else _MOST_SPARSE_NODES
        }
        return prepare_anomalies(source, target, progress=progress, **limit | preparation)
    if preparation:
        raise InputError(f"The anomalies are made. Give {', '.join(preparation)} when making them.")
    source.check_samples("The record", "Use a longer period.")
    return source
