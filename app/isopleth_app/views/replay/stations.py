"""What a frame shows of the stations: their readings, their ranking, and one's history."""

from typing import Any

import numpy as np
import pandas as pd

from isopleth.scores import Z95
from isopleth.stream.playback import Playback
from isopleth.stream.problem import DEPTH, LAT, LON, TIME
from isopleth.stream.readings import VISITS_SHOWN
from isopleth_app.maps.region import Floats
from isopleth_app.views.replay.scene import Scene

Columns = dict[str, Any]

HISTORY_ROWS = 180
RANKED_VISITS, MOST_ROWS_RANKED = 30, 100_000
"""Stations are ranked over this many of the usual gaps between readings: a month, if daily."""
STATIONS_RANKED = 50


def places(rows: Floats) -> Columns:
    """The positions of rows of inputs."""
    return {"lat": rows[:, LAT], "lon": rows[:, LON]}


def latest(scene: Scene, playback: Playback, shade: str, depth: float) -> Columns:
    """Each station's last reading, coloured by its residual or as a layer would colour it."""
    problem, rows = scene.problem, scene.readings.latest(playback.cursor, depth)
    X, observed, predicted = problem.X[rows], problem.y[rows], playback.mean[rows]
    residual = shade == "residual"
    columns = {
        "name": [scene.names[site] for site in problem.sites[rows].tolist()],
        "time": scene.times[rows],
        "observed": observed,
        "predicted": predicted,
        "std": playback.std[rows],
        "colour": observed - predicted if residual else scene.layers.values(shade, X, observed),
    }
    return places(X) | columns | ({"depth": X[:, DEPTH]} if scene.has_depth else {})


def last_place(scene: Scene, playback: Playback, site: int) -> Columns:
    """Where a station last reported from, even if it has since left the map."""
    return places(scene.problem.X[scene.rows_of(site, playback.cursor)[-1:]])


def surprises(scene: Scene, playback: Playback) -> Columns:
    """The surprising readings that are still on the map, fading with age."""
    X, recent = scene.problem.X, scene.readings.recent(playback.cursor)
    rows = recent[playback.surprising[recent]]
    age = (X[playback.cursor - 1, TIME] - X[rows, TIME]) / (scene.readings.days_shown or 1)
    return places(X[rows]) | {"alpha": 1 - 0.75 * age}


def ranking(scene: Scene, playback: Playback, by: str) -> pd.DataFrame:
    """The stations with the highest recent mean `std` or `rmse`, and the time they count from."""
    problem = scene.problem
    rows = problem.measured[: problem.measured.searchsorted(playback.cursor)][-MOST_ROWS_RANKED:]
    days = problem.X[rows, TIME]
    span = RANKED_VISITS * scene.readings.days_shown / VISITS_SHOWN
    rows = rows[days.searchsorted(days[-1] - span, "right" if span else "left") :]
    since, rows = scene.times[rows[0]], rows[np.isfinite(playback.mean[rows])]
    sites, index, count = np.unique(problem.sites[rows], return_inverse=True, return_counts=True)
    squared = (problem.y[rows] - playback.mean[rows]) ** 2
    columns = {
        "std": np.bincount(index, playback.std[rows]) / count,
        "rmse": np.sqrt(np.bincount(index, squared) / count),
        "readings": count,
    }
    worst = np.argsort(-columns[by], kind="stable")[:STATIONS_RANKED]
    names = [scene.names[site] for site in sites[worst].tolist()]
    table = pd.DataFrame({name: column[worst] for name, column in columns.items()}, names)
    table.attrs["since"] = since
    return table


def history(scene: Scene, playback: Playback, site: int, depth: float) -> Columns:
    """A station's latest readings, and what had been predicted for them."""
    rows = scene.rows_of(site, playback.cursor)[-HISTORY_ROWS * (30 if scene.has_depth else 2) :]
    rows = scene.readings.one_of_each_cast(rows, depth)[-HISTORY_ROWS:]
    rows = rows[np.isfinite(playback.mean[rows])]
    observed, mean, reach = scene.problem.y[rows], playback.mean[rows], Z95 * playback.std[rows]
    return {
        "time": scene.times[rows],
        "observed": observed,
        "predicted": mean,
        "low": mean - reach,
        "high": mean + reach,
        "surprise": np.where(playback.surprising[rows], observed, np.nan),
    }
