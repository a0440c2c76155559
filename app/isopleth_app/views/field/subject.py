"""What stays the same through refits of one target: its place on the map, and its times."""

from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr

from isopleth.errors import InputError
from isopleth.figures.land import COAST_DEGREES, mostly_at_sea
from isopleth.gp.cells import POSITION, select_time
from isopleth.io.grids import cell_positions
from isopleth_app.library import Source
from isopleth_app.maps.region import Region
from isopleth_app.maps.warp import Warp

ALL_TIMES = "all"

_LEAST_STATIONS = 30
_MOST_DEFAULT_BANDS = 6
_PLACES_TESTED = 500


class Subject:
    """Shared by all browser tabs that map the same target."""

    def __init__(self, source: Source, target: str) -> None:
        self.source, self.target, self.data = source, target, source.data()
        self.is_table = "obs" in self.data.dims
        self.units = str(self.data[target].attrs.get("units", ""))
        self.variables = variables_of(self.data)
        if self.is_table:
            placed = np.isfinite(self.data[target] + self.data["lat"] + self.data["lon"])
            self._rows = self.data[[target]].isel(obs=np.asarray(placed))
            if not self._rows.sizes["obs"]:
                raise InputError(f"{target!r} has no value with a position. Choose another target.")
        self.warp = None if self.is_table else Warp(self.data[target])
        self.region = (
            self.warp.region
            if self.warp
            else Region.around(self._rows["lat"], self._rows["lon"], margin=0.05)
        )

    def at(self, time: str | None) -> xr.Dataset:
        """The data that a fit of this time sees."""
        return select_time(self.data, self.target, None if time == ALL_TIMES else time)

    @cached_property
    def land(self) -> Literal["over", "under"]:
        """Land hides what a model of the sea predicts beneath it."""
        if self.source.entry:
            return "over" if self.source.entry.surface == "sea" else "under"
        if not shows_coast(self.region):
            return "under"
        if self.is_table:
            rows = self._rows.thin(obs=self._rows.sizes["obs"] // _PLACES_TESTED + 1)
            return "over" if mostly_at_sea(rows["lat"].values, rows["lon"].values) else "under"
        grid = self.at(None)[self.target].squeeze()
        grid = grid.thin({dim: size // 25 + 1 for dim, size in grid.sizes.items()})
        lat, lon, values = (np.ravel(each) for each in (*cell_positions(grid), grid))
        seen, gaps = (np.isfinite(lat) & (np.isnan(values) == gap) for gap in (False, True))
        at_sea = mostly_at_sea(lat[seen], lon[seen]) and not mostly_at_sea(lat[gaps], lon[gaps])
        return "over" if at_sea and gaps.any() else "under"

    @cached_property
    def times(self) -> list[str]:
        """A grid's times, or a table's days, in order and with no more digits than they need."""
        time = (self._rows if self.is_table else self.data[self.target]).coords.get("time")
        if time is None or not time.dims:
            return []
        index = time.to_index().dropna()
        if self.is_table:
            days = index.floor("D").unique().sort_values()
            return list(days.strftime("%Y-%m" if (days.day == 1).all() else "%Y-%m-%d"))
        stamps = [each.isoformat() for each in index]
        dates = [stamp.partition("T")[0] for stamp in stamps]
        return dates if len(set(dates)) == len(dates) else stamps

    @cached_property
    def usual_time(self) -> str | None:
        """A grid's last time. For a table, the best covered, unless even that has few stations."""
        if not self.times or not self.is_table:
            return self.times[-1] if self.times else None
        rows = pd.DataFrame({name: self._rows[name].values for name in ("time", "lat", "lon")})
        stations = rows.assign(time=rows["time"].dt.floor("D")).drop_duplicates().groupby("time")
        counts = stations.size().to_numpy()
        return self.times[counts.argmax()] if counts.max() >= _LEAST_STATIONS else ALL_TIMES

    def beside(self, time: str, steps: int) -> str:
        """The next or the previous period with data: a month after a month, a day after a day."""
        if time == ALL_TIMES:
            return self.times[0 if steps > 0 else -1]
        periods = (
            sorted({each[: len(time)] for each in self.times}) if self.is_table else self.times
        )
        place = int(np.searchsorted(periods, time)) + steps
        return periods[min(max(place, 0), len(periods) - 1)]

    @property
    def usual_inputs(self) -> list[str]:
        """The catalogue's inputs, a scene's other bands, or position and any depth."""
        entry, bands = self.source.entry, _bands(self.variables)
        names = entry.inputs if entry else bands if self.target in bands else []
        names = [name for name in names if name != self.target][:_MOST_DEFAULT_BANDS]
        return names or [name for name in self.inputs if name not in self.variables]

    @cached_property
    def inputs(self) -> list[str]:
        """What the target can be predicted from."""
        others = [name for name in self.variables if name != self.target]
        has_depth = self.is_table and "depth" in self.data.coords
        varies = has_depth and bool(self._rows["depth"].max() > self._rows["depth"].min())
        return [*others, *["depth"] * varies, POSITION]

    @cached_property
    def true_colour(self) -> list[str]:
        """The red, green and blue bands, if the data say which they are."""
        titles = {str(self.data[n].attrs.get("long_name", n)).lower(): n for n in self.variables}
        modis = [f"surface reflectance for band {number}" for number in (1, 4, 3)]
        landsat = ["band_3", "band_2", "band_1"] if self.source.key == "olinda" else []
        for names in ["red", "green", "blue"], modis, landsat:
            if names and set(names) <= set(titles):
                return [titles[name] for name in names]
        return []


def shows_coast(view: Region) -> bool:
    """The coastlines are too coarse for a small view."""
    return max(view.east - view.west, view.north - view.south) > COAST_DEGREES


def variables_of(data: xr.Dataset) -> list[str]:
    """The variables that hold numbers."""
    return [str(name) for name, each in data.items() if each.dtype.kind in "fiub"]


def usual_target(source: Source) -> str:
    """The catalogue's target, a scene's last band, a table's fullest column, or the first."""
    data = source.data()
    if source.entry:
        return source.entry.target
    if not (names := variables_of(data)):
        raise InputError(f"{source.title} has no variable of numbers to map.")
    if "obs" in data.dims:
        return max(names, key=lambda name: int(data[name].count()))
    return (_bands(names) or names[:1])[-1]


def _bands(names: list[str]) -> list[str]:
    return [name for name in names if name.startswith("band_")]


def subject_of(source: Source, target: str) -> Subject:
    """The subject for a source that has been read."""
    return source.cached((Subject, target), lambda: Subject(source, target))
