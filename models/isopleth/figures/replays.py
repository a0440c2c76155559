"""The figure of a replay, at its end or at moments along the way."""

import json
from collections.abc import Iterator
from typing import Any

import cmocean
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from isopleth.errors import unknown
from isopleth.figures import maps
from isopleth.figures.replay_layers import LAYERS, Layers
from isopleth.figures.sampling import Picture, around
from isopleth.io.sources import read_any
from isopleth.progress import Progress, part
from isopleth.stream.playback import Playback
from isopleth.stream.problem import DEPTH, LAT, LON, TIME, pose
from isopleth.stream.readings import Readings

_CELLS, _PERIODS = 260, 80


class ReplayFigure:
    """A map over the running error. The map needs the model, so the stream is learned again."""

    def __init__(
        self, run: xr.Dataset, data: xr.Dataset | None, layer: str | None, depth: float | None
    ) -> None:
        self._layer = layer or LAYERS[0]
        if self._layer not in LAYERS:
            raise unknown("layer", layer, LAYERS)
        settings = json.loads(run.attrs["settings"])
        target, inputs, until = (settings.pop(name) for name in ("target", "inputs", "until"))
        self._mapped = data is not None or not inputs
        if data is None:
            data, inputs = run[["observed"]].rename(observed=target), []
        data = read_any(data)
        self._problem = problem = pose(data, target, inputs, until)
        self._playback = Playback(problem, **settings)
        self._layers = Layers(pose(data, target) if until else problem)
        X = problem.X[problem.measured]
        self._depths = np.nan_to_num(problem.X[:, DEPTH]) if "depth" in problem.place else None
        shallowest = 0.0 if self._depths is None else self._depths[problem.measured].min()
        self._depth = shallowest if depth is None else depth
        self._readings = Readings(problem)
        self._lay_out(run, around(X[:, LAT], X[:, LON]))
        maps.hide_land_if_at_sea(self._map, X[:, LAT], X[:, LON])

    def _lay_out(self, run: xr.Dataset, extent: tuple[float, float, float, float]) -> None:
        height = maps.height_of(extent, 6, 4)
        self.figure = maps.sheet(height + 2.3)
        if maps.height_of(extent, 3.6, 9) > height:  # a tall map would leave the sheet half empty
            self.figure.set_figwidth(4.5)
        self.figure.set_layout_engine("constrained")
        self._map, chart = self.figure.subplots(2, height_ratios=[height, 1.2])
        maps.base(self._map, extent)
        name, low, high, colours = self._layers.colours(self._layer)
        self._colours = ScalarMappable(Normalize(low, high), getattr(cmocean.cm, colours))
        label = maps.with_units(name, run["observed"]).replace(
            "Anomaly from the ", "Anomaly from the\n"
        )
        maps.key(self._map, self._colours, label, extend="both")
        self._cursor_line = _error_chart(chart, run)
        self._drawn: list[Any] = []

    def frames(self, count: int, progress: Progress) -> Iterator[Figure]:
        """The figure at up to `count` even steps of time, of which the last is the run's end."""

        def drawing(fraction: float, step: str) -> None:
            progress(fraction, "Drawing")

        problem = self._problem
        days = problem.X[problem.measured, TIME]
        moments = np.linspace(days[-1], days[0], count, endpoint=False)
        rows = np.unique(problem.measured[days.searchsorted(moments, "right") - 1])
        for i, row in enumerate(rows):
            progress(i / len(rows), "Drawing")
            self._draw(
                problem.end_of_moment(row), part(drawing, i / len(rows), (i + 1) / len(rows))
            )
            yield self.figure

    def _draw(self, cursor: int, progress: Progress) -> None:
        problem, style = self._problem, {"cmap": self._colours.cmap, "norm": self._colours.norm}
        while self._drawn:
            self._drawn.pop().remove()
        if self._mapped:
            self._playback.seek(cursor, progress)
            spans = self._map.get_ylim(), self._map.get_xlim()
            lat, x = (np.linspace(a, b, _CELLS) for a, b in spans)
            field, alpha = self._layers.on_grid(self._layer, self._playback, self._depth, lat, x)
            self._drawn.append(maps.paint(self._map, Picture(lat, x, field), alpha=alpha, **style))
        rows = self._readings.latest(cursor, self._depth)
        X = problem.X[rows]
        stations = Picture(
            X[:, LAT], X[:, LON], self._layers.values(self._layer, X, problem.y[rows])
        )
        plain = {"cmap": "gray", "vmin": -2e30, "vmax": -1e30}
        style = plain if self._layer == "uncertainty" else style
        self._drawn.append(maps.paint(self._map, stations, **style))
        when = problem.obs["time"].values[cursor - 1]
        self._cursor_line.set_xdata([when, when])
        level = "" if self._depths is None else f" at {self._depth:g} m"
        date = f"{when!s:.16}".replace("T", " ").removesuffix(" 00:00")
        maps.entitle(self._map, f"{problem.target}{level}, {date}")


def _error_chart(axes: Axes, run: xr.Dataset) -> Any:
    """Draw the RMSE of the model and of the baseline, and return the line that marks a time."""
    errors = {"KSR-VQ": run["residual"], "Last value": run["observed"] - run["last_value"]}
    times = run["time"].values
    table = (pd.DataFrame(errors) ** 2).assign(time=times).dropna()
    if len(table):
        means = table.groupby(pd.cut(table["time"].astype("int64"), _PERIODS), observed=True).mean()
        for name, colour in ("Last value", "#8d949c"), ("KSR-VQ", "#0b7fa3"):
            axes.plot(means["time"], np.sqrt(means[name]), color=colour, linewidth=1, label=name)
        above: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
        axes.legend(fontsize=maps.POINTS - 1, frameon=False, ncols=2, **above)
    line = axes.axvline(times[-1], color="#222", linewidth=0.6)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(axes.xaxis.get_major_locator()))
    axes.set_ylim(bottom=0)
    axes.set_ylabel(maps.with_units("RMSE", run["observed"]), size=maps.POINTS)
    axes.tick_params(labelsize=maps.POINTS - 1, length=2.5)
    axes.spines[["top", "right"]].set_visible(False)
    maps.entitle(axes, "Error on unseen readings")
    return line
