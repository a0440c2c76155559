"""The graphical lasso beside glassoFast and scikit-learn, and neighbourhood selection beside huge.

GLASSOFAST_RSCRIPT and HUGE_RSCRIPT name each R package's Rscript; see docs/networks.md.
"""

import argparse
import os
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import iris_sample_data
import numpy as np
from scipy import ndimage, sparse, stats
from threadpoolctl import threadpool_limits

import isopleth as ip
from benchmarks.network_peers import RSCRIPTS, Timing, at_loosest, in_r, scikit_learn
from benchmarks.targets import report
from isopleth.network.anomalies import Anomalies
from isopleth.network.measures import network_at
from isopleth.network.neighbourhood import neighbourhood_selection, node_regressions
from isopleth.network.prepare import prepare_anomalies

CASES = [
    *("sst:0.8", "sst:0.3", "a1b-south:0.9", "a1b-south:0.3", "a1b:0.3"),
    *("monsoon:0.5", "oisst:0.85", "tmax:0.8", "tmax:0.3"),
]
PARTS = ["glassofast", "sklearn", "warm", "huge"]
OUTSIDE = {
    "monsoon": ("south_asia/monsoon_rain_totals.nc", 2),
    "oisst": ("pacific/oisst_monthly.nc", 1),
    "tmax": ("south_asia/daily_tmax_1980_1993.nc", 1),
}
SLIDER_STEP = 0.02
SELECTION_LAM, SELECTION_TIMES = 0.3, 500


@cache
def field(name: str) -> Anomalies:
    if name in OUTSIDE:
        path, coarsen = OUTSIDE[name]
        return prepare_anomalies(ip.datasets.data_folder() / path, coarsen=coarsen, rank=False)
    if name == "sst":
        return prepare_anomalies("pacific-sst")
    region = {"a1b": None, "a1b-south": "15,38.75,0,360"}[name]
    path = Path(iris_sample_data.path, "A1B_north_america.nc")
    return prepare_anomalies(path, "air_temperature", region=region)


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    """The median of up to five calls; one is enough if it takes a second."""
    seconds: list[float] = []
    while len(seconds) < 5 and sum(seconds) < 1:
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds)), result


def parsed(case: str) -> tuple[Anomalies, float]:
    name, lam = case.split(":")
    return field(name), float(lam)


def beside(what: str, ours: float, peer: Timing, times: int) -> float:
    """Print a ratio beside its target. Where the peer fell short of KKT, it is a lower bound."""
    ratio, over = peer.seconds / ours, "" if peer.reached else "over "
    measured = f"{over}{ratio:.1f}x, {over}{peer.seconds:.3g} s ({peer.detail})"
    if np.isnan(ratio):
        print(f"       {what}: {peer.detail}")
    elif not peer.reached and ratio < times:
        print(f"open   {what}: {measured}. Raise --limit to settle it.")
    else:
        report(what, measured, f"{times}x", ratio >= times)
    return ratio


def cold(cases: list[str], parts: list[str], limit: float) -> None:
    solved, ratios = 0, []
    for case in cases:
        anomalies, lam = parsed(case)
        s = anomalies.correlation
        seconds, fit = timed(partial(ip.graphical_lasso, s, lam))
        solved += fit.converged
        print(
            f"{case}, {len(s):,} nodes: {seconds:.3g} s with the certificate, {fit.n_links:,} "
            f"links, {fit.iterations} sweeps, KKT {fit.kkt_residual:.1e}"
        )
        if "glassofast" in parts:
            peer = at_loosest(partial(in_r, "cold", s, [lam]), s, lam, limit)
            ratios.append(beside("glassoFast", seconds, peer, 3))
        if "sklearn" in parts:
            peer = at_loosest(partial(scikit_learn, s, lam), s, lam, limit / 5)
            beside("scikit-learn", seconds, peer, 20)
    report("Cases solved", f"{solved} of {len(cases)}", "all", solved == len(cases))
    if ratios:
        mean = stats.gmean(ratios)
        report("glassoFast, geometric mean, bounds included", f"{mean:.1f}x", "10x", mean >= 10)


def glassofast_warm(case: str = "a1b-south:0.3", limit: float = 60) -> Timing:
    """One step of a slider down to the case's lambda, started from the step before."""
    anomalies, lam = parsed(case)
    s = anomalies.correlation
    return at_loosest(partial(in_r, "warm", s, [lam, lam + SLIDER_STEP]), s, lam, limit)


def warm(case: str, limit: float) -> None:
    seconds, _ = timed(partial(network_at, *parsed(case)))
    print(f"{case}, a slider's step before drawing (links, measures, communities): {seconds:.3g} s")
    beside("glassoFast's warm solve", seconds, glassofast_warm(case, limit), 10)


def lasso_residual(series: np.ndarray, betas: sparse.csr_array) -> float:
    """The largest KKT residual of about 500 of the nodes' lassos."""
    nodes = np.arange(0, len(series), max(len(series) // 500, 1))
    pull, signs = (series[nodes] - betas[nodes] @ series) @ series.T, betas[nodes].sign().toarray()
    pull[np.arange(len(nodes)), nodes] = 0
    return np.where(signs, abs(pull - SELECTION_LAM * signs), abs(pull) - SELECTION_LAM).max()


def huge(side: int, limit: float) -> None:
    """On smoothed noise, since none of the real fields has 10,000 cells."""
    noise = np.random.default_rng(0).normal(size=(side, side, SELECTION_TIMES))
    values = ndimage.gaussian_filter(noise, (2, 2, 0)).reshape(side**2, -1)
    series = stats.zscore(values, axis=1) / np.sqrt(SELECTION_TIMES)
    neighbourhood_selection(series[:50], SELECTION_LAM)  # loads the compiled kernels
    seconds, links = timed(partial(neighbourhood_selection, series, SELECTION_LAM))
    residual = lasso_residual(series, node_regressions(series, SELECTION_LAM)[0])
    print(f"{side**2:,} nodes: {seconds:.3g} s, {links.nnz // 2:,} links, KKT {residual:.1e}")
    try:
        theirs, betas = in_r("huge", series.T, [SELECTION_LAM], 1e-4, limit)
    except TimeoutError:
        peer = Timing(limit, False, "out of time")
    else:
        peer = Timing(theirs, True, f"fixed tolerance, KKT {lasso_residual(series, betas):.1e}")
    beside("Neighbourhood selection against huge", seconds, peer, 30)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--cases", nargs="+", default=CASES, help=f"Of {', '.join(CASES)}.")
    parser.add_argument("--warm-case", default="a1b-south:0.3")
    parser.add_argument("--side", type=int, default=100, help="Of the grid for huge.")
    parser.add_argument("--limit", type=float, default=35, help="Seconds for a glassoFast case.")
    options = parser.parse_args()
    for part, job in {"glassofast": "cold", "warm": "warm", "huge": "huge"}.items():
        if part in options.parts and RSCRIPTS[job] not in os.environ:
            parser.error(f"Set {RSCRIPTS[job]}, or leave {part} out of --parts.")
    with threadpool_limits(1):
        for lam in (0.8, 0.3):  # loads the compiled kernels
            network_at(field("sst"), lam)
        if {"glassofast", "sklearn"} & set(options.parts):
            cold(options.cases, options.parts, options.limit)
        if "warm" in options.parts:
            warm(options.warm_case, 1.5 * options.limit)
        if "huge" in options.parts:
            huge(options.side, 2 * options.limit)


if __name__ == "__main__":
    main()
