"""KSR-VQ at its defaults against River's KNN and the last value: error, coverage and speed.

Each model gets the same plain arrays, with no station, and predicts each row before learning it.
"""

import time

import numpy as np
from river import neighbors, preprocessing

import isopleth as ip
from benchmarks.stream_cases import cases, el_nino
from benchmarks.targets import report
from isopleth import geo, scores
from isopleth.stream.left_out import map_kernel
from isopleth.stream.playback import Playback
from isopleth.stream.problem import LAT, LON, TIME, Problem
from isopleth.stream.surface import Surface

SAME_MOORING_DEGREES = 0.9


def river_knn(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    """Predictions, and the seconds they took once the rows were in River's own form."""
    search = neighbors.LazySearch(window_size=500)
    model = preprocessing.StandardScaler() | neighbors.KNNRegressor(engine=search)
    rows, predictions = [dict(enumerate(row)) for row in X.tolist()], []
    start = time.perf_counter()
    for row, target in zip(rows, y.tolist(), strict=True):
        predictions.append(model.predict_one(row))
        model.learn_one(row, target)
    return np.array(predictions), time.perf_counter() - start


def ksrvq(X: np.ndarray, y: np.ndarray, **settings: str) -> tuple[np.ndarray, np.ndarray, float]:
    """Mean, std and the median seconds of five runs."""
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        mean, std = ip.KSRVQ(**settings).predict_then_learn(X, y)
        seconds.append(time.perf_counter() - start)
    return mean, std, float(np.median(seconds))


def against_peers(name: str, problem: Problem) -> None:
    X, y = problem.X, problem.y
    mean, std, seconds = ksrvq(X, y)
    knn, knn_seconds = river_knn(X, y)
    paper = ip.KSRVQ(method="paper").predict_then_learn(X, y)[0]
    ours, published, river = (scores.nrmse(y[1:], each[1:]) for each in (mean, paper, knn))
    # The baseline is excused each station's first reading, for which it has nothing to repeat.
    repeat = np.ones(len(y), bool)
    repeat[np.unique(problem.sites, return_index=True)[1]] = False
    last = scores.nrmse(y[repeat], problem.last_value[repeat])
    print(f"\n{name}, {len(y):,} rows")
    print(f"NRMSE as published {published:.3f}, River {river:.3f}, last value {last:.3f}")
    most = 0.089 if name == "El Niño" else 0.85 * min(river, last)
    report("NRMSE", f"{ours:.4f}", f"at most {most:.3f}", ours <= most)
    covered = scores.coverage(y[1:], mean[1:], std[1:])
    report("coverage", f"{covered:.1%}", "93% to 97%", 0.93 <= covered <= 0.97)
    rates = f"{len(y) / seconds:,.0f} against {len(y) / knn_seconds:,.0f} rows/s"
    report(
        "speed", f"{knn_seconds / seconds:.0f}x River, {rates}", "50x", knn_seconds > 50 * seconds
    )


def left_out_buoys(problem: Problem, every: int = 7) -> None:
    """Map each buoy's SST from 1992 on, without the prototypes near it, as the page would."""
    times, X, y = problem.obs["time"].values, problem.X, problem.y
    playback, rows = Playback(problem), []
    for day in np.unique(times[times >= np.datetime64("1992")])[::every]:
        today = np.flatnonzero(times == day)
        playback.seek(today[-1] + 1)
        kernel, model = map_kernel(problem, playback.cursor), playback.model
        prototypes, values = model.prototypes_, model.prototype_targets_
        for row in today:
            place = X[row, [LAT, LON]]
            away = np.abs(prototypes[:, [LAT, LON]] - place).max(axis=1) > SAME_MOORING_DEGREES
            surface = Surface.of(kernel, prototypes[away], values[away], X[row, TIME])
            mean, std, _ = surface.on_grid(place[:1], place[1:])
            others = today[today != row]
            km = geo.distance_km(X[others, LAT], X[others, LON], *place).clip(min=1)
            rows.append((y[row], mean.item(), std.item(), np.average(y[others], weights=km**-2)))
    observed, mean, std, inverse_distance = np.array(rows).T
    ours, theirs = scores.nrmse(observed, mean), scores.nrmse(observed, inverse_distance)
    covered = scores.coverage(observed, mean, std)
    print(f"\nThe map at {len(rows):,} left-out readings; coverage {covered:.1%}")
    measured = f"{ours:.3f} against {theirs:.3f}, {1 - ours / theirs:.0%} less"
    report("NRMSE against inverse distance", measured, "25% less", ours <= 0.75 * theirs)


def main() -> None:
    for name, problem in cases():
        against_peers(name, problem)
    left_out_buoys(el_nino())


if __name__ == "__main__":
    main()
