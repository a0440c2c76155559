"""What stays the same through a replay: the map's extent, the timeline and the colour scales."""

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from isopleth.errors import unknown
from isopleth.figures.land import mostly_at_sea
from isopleth.figures.replay_layers import Colours, Layers
from isopleth.geo import place_name
from isopleth.stream.problem import DEPTH, LAT, LON, TIME, Problem, pose, rows_until
from isopleth.stream.readings import Readings
from isopleth_app.library import Source
from isopleth_app.look import Scale, titled
from isopleth_app.maps.region import Floats, Region

CELLS = 30_000
ERROR_PERIODS = 120


class Scene:
    """Shared by all browser tabs that replay the same target from the same inputs."""

    def __init__(self, source: Source, problem: Problem) -> None:
        self.source, self.problem, self.readings = source, problem, Readings(problem)
        self.layers, self._scales = Layers(problem), dict[str, Scale]()
        self.times = problem.obs["time"].values
        X, rows = problem.X, problem.measured
        self.units = str(problem.obs[problem.target].attrs.get("units", ""))
        moments = pd.unique(problem.moments[rows])
        self.ends = problem.moments.searchsorted(moments, "right")
        """The cursor at each step of the timeline: one step for each time with a reading."""
        self.first_rows = rows[np.unique(problem.sites[rows], return_index=True)[1]]
        """The first reading of each station."""
        self.region = Region.around(X[rows, LAT], X[rows, LON], margin=0.07)
        self.extent = Region.around(X[rows, LAT], X[rows, LON], margin=0.14)
        self.lat, self.x = self.extent.grid(CELLS)
        self.has_depth = "depth" in problem.place
        self.at_sea = mostly_at_sea(X[self.first_rows, LAT], X[self.first_rows, LON])
        days = np.linspace(X[rows[0], TIME], X[rows[-1], TIME], ERROR_PERIODS + 1)
        self.periods = np.unique(np.append(0, X[:, TIME].searchsorted(days[1:], "right")))
        """The rows between which the running error is averaged."""

    @cached_property
    def vignette(self) -> Floats:
        """Opacity that falls to nothing at the grid's edge, lest that be taken for a feature."""
        band = max(len(self.lat), len(self.x)) / 12
        north, east = (
            (1 - np.minimum(np.arange(n), np.arange(n)[::-1]) / min(band, n / 5)).clip(0)
            for n in (len(self.lat), len(self.x))
        )
        if self.extent.east - self.extent.west > 359:
            east[:] = 0
        return (1 - np.hypot(north[:, None], east)).clip(0)

    @cached_property
    def opening_step(self) -> int:
        """Records begin with a station or two, so open where the map is first well covered."""
        steps = np.linspace(0, 0.7 * (len(self.ends) - 1), 60).astype(int).tolist()
        stations = [len(set(self.problem.sites[self.readings.recent(self.ends[s])])) for s in steps]
        return int(steps[np.argmax(stations >= 0.9 * np.max(stations))])

    @cached_property
    def opening_site(self) -> int:
        """The busiest station at the opening step."""
        recent = self.readings.recent(self.ends[self.opening_step])
        return int(np.bincount(self.problem.sites[recent]).argmax())

    @cached_property
    def depths(self) -> list[float]:
        """Depths to offer, closer together where there are more readings."""
        depth = self.problem.X[self.problem.measured, DEPTH] if self.has_depth else np.empty(0)
        depth = depth[np.isfinite(depth)]
        levels = np.quantile(depth, np.linspace(0, 1, 31), method="nearest") if len(depth) else []
        return sorted({float(f"{level:.2g}") for level in levels})

    @cached_property
    def names(self) -> dict[int, str]:
        """A distinct name for each station that has a reading."""
        obs, rows = self.problem.obs, self.first_rows
        given = obs["station"].values[rows] if "station" in obs.coords else [""] * len(rows)
        places = zip(given, obs["lat"].values[rows], obs["lon"].values[rows], strict=True)
        names = [str(name) or place_name(lat, lon) for name, lat, lon in places]
        return dict(zip(self.problem.sites[rows].tolist(), names, strict=True))

    @cached_property
    def _sites(self) -> dict[str, int]:
        return {name: site for site, name in self.names.items()}

    def site_named(self, name: str) -> int:
        """The number of a station."""
        if name not in self._sites:
            raise unknown("station", name, self._sites)
        return self._sites[name]

    @cached_property
    def _site_rows(self) -> tuple[NDArray[np.intp], NDArray[np.integer]]:
        rows = self.problem.measured
        rows = rows[np.argsort(self.problem.sites[rows], kind="stable")]
        return rows, self.problem.sites[rows]

    def rows_of(self, site: int, cursor: int) -> NDArray[np.intp]:
        """A station's readings before the cursor."""
        rows, sites = self._site_rows
        own = rows[slice(*sites.searchsorted(np.array([site, site + 1], sites.dtype)))]
        return own[: own.searchsorted(cursor)]

    def step_at(self, time: str) -> int:
        """The last step at or before an ISO time, or else the first step."""
        return max(0, int(self.ends.searchsorted(rows_until(self.times, time), "right")) - 1)

    def time_at(self, step: int) -> str:
        """A step's time in ISO form, with no more digits than it needs."""
        return str(np.datetime_as_string(self.times[self.ends[step] - 1], unit="auto"))

    def scale(self, shade: str) -> Scale:
        """The colours of a layer, or of residuals."""
        if shade not in self._scales:
            found = self._residuals() if shade == "residual" else self.layers.colours(shade)
            self._scales[shade] = Scale.sequential(titled(found.title, self.units), *found[1:])
        return self._scales[shade]

    def _residuals(self) -> Colours:
        """They follow the baseline's errors, so that no setting moves them."""
        errors = np.abs(self.problem.y - self.problem.last_value)
        size = float(np.nanquantile(errors, 0.95, method="lower")) or 1.0
        return Colours("Observed less predicted", -size, size, "balance")


def scene_of(source: Source, target: str, inputs: tuple[str, ...]) -> Scene:
    """The scene for a source that has been read."""
    return source.cached(
        (Scene, target, inputs), lambda: Scene(source, pose(source.data(), target, inputs))
    )
