"""Observations as the arrays that KSR-VQ learns from."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from isopleth.baselines.last_value import Codes, codes, last_value
from isopleth.errors import InputError, as_spelled, unknown
from isopleth.geo import wrap_longitude
from isopleth.stream.compiled import Doubles
from isopleth.stream.quantiser import Quantiser

TIME, LAT, LON, DEPTH = range(4)
"""The first columns of `Problem.X`; depth only where the data has it."""
_PLACE_UNITS = {"time": "days", "lat": "°", "lon": "°", "depth": "m"}


@dataclass(frozen=True, eq=False)
class Problem:
    """A target to learn from time, position and further inputs, with rows in time order.

    No row of `X` depends on a later one: time and longitude count from the first row.
    """

    obs: xr.Dataset
    target: str
    inputs: tuple[str, ...]
    place: tuple[str, ...]
    X: Doubles
    y: Doubles
    before: tuple[Doubles, ...] = ()
    """For a batch of a longer stream, what `LastReadings` recalls for each row."""

    @property
    def columns(self) -> dict[str, str]:
        """The name and units of each column of `X`."""
        given = {name: str(self.obs[name].attrs.get("units", "")) for name in self.inputs}
        return {name: _PLACE_UNITS[name] for name in self.place} | given

    @cached_property
    def moments(self) -> Codes:
        """For each row, the number of its time among the distinct times."""
        times = self.obs["time"].values
        return np.append(0, np.cumsum(times[1:] != times[:-1]))

    @cached_property
    def sites(self) -> Codes:
        """For each row, the number of its station; with no name, of its position to 0.1 degree."""
        rounded = codes(self.X[:, LAT].round(1), self.X[:, LON].round(1))
        if "station" not in self.obs.coords:
            return rounded
        names = self.obs["station"].values
        return codes(names, np.where(names == "", rounded, -1))

    @cached_property
    def last_value(self) -> Doubles:
        """The station's previous reading."""
        return last_value(self.y, [self.sites], before=self.before[-2:])

    @cached_property
    def last_value_forecast(self) -> Doubles:
        """The station's reading at an earlier time, from the same depth if it has one."""
        level = [codes(self.sites, self.X[:, DEPTH].round())] if "depth" in self.place else []
        return last_value(self.y, [*level, self.sites], self.moments, self.before)

    @cached_property
    def measured(self) -> NDArray[np.intp]:
        """The rows that have a target."""
        return np.flatnonzero(np.isfinite(self.y))

    def end_of_moment(self, row: int) -> int:
        """One past the last row that has the same time as `row`."""
        return int(self.moments.searchsorted(self.moments[row], "right"))

    @property
    def periods(self) -> list[float]:
        """For each column, its period or 0."""
        return [360.0 * (column == LON) for column in range(self.X.shape[1])]

    def model(self, **settings: Any) -> Quantiser:
        """A fresh model for these columns."""
        return Quantiser(periods=self.periods, **settings)


def pose(
    obs: xr.Dataset, target: str, inputs: Sequence[str] = (), until: str | None = None
) -> Problem:
    """Check the names against the observations, and build the arrays."""
    target, inputs = checked_names(obs, target, inputs)
    obs = up_to(obs, until)
    check_readings(target, np.isfinite(obs[target].values).sum())
    return problem_of(obs, target, inputs, obs)


def checked_names(
    obs: xr.Dataset, target: str, inputs: Sequence[str]
) -> tuple[str, tuple[str, ...]]:
    """The target and the inputs as the observations spell them, if those can be replayed."""
    if "obs" not in obs.dims:
        raise InputError(
            "This is a grid, and a replay needs readings at stations. Map it as a field, or find "
            "its network."
        )
    if "time" not in obs.coords:
        raise InputError(
            "A replay needs times, and no column of them was found. Name it with the reader's "
            "option time=COLUMN."
        )
    target, place = variable(obs, target), _place(obs)
    named = [inputs] if isinstance(inputs, str) else inputs
    inputs = tuple(dict.fromkeys(variable(obs, name) for name in named if name not in place))
    if target in inputs:
        raise InputError(f"{target!r} is the target, so it cannot also be an input. Remove it.")
    return target, inputs


def check_readings(target: str, count: int) -> None:
    if count < 2:
        raise InputError(f"{target!r} has {count} usable rows, and a replay needs at least 2.")


def problem_of(obs: xr.Dataset, target: str, inputs: tuple[str, ...], start: xr.Dataset) -> Problem:
    """The arrays for checked names. Time and longitude count from the first row of `start`."""
    place, lon = _place(obs), wrap_longitude(obs["lon"].values, start["lon"].values[0])
    days = (obs["time"].values - start["time"].values[0]) / np.timedelta64(1, "D")
    others = [_finite_or_nan(obs[name].values) for name in (*place[DEPTH:], *inputs)]
    X = np.column_stack([days, obs["lat"].values, lon, *others])
    return Problem(obs, target, inputs, place, X, _finite_or_nan(obs[target].values))


def _place(obs: xr.Dataset) -> tuple[str, ...]:
    return tuple(name for name in _PLACE_UNITS if name in obs.coords)


def up_to(obs: xr.Dataset, until: str | None) -> xr.Dataset:
    """The observations at or before an ISO time, if one is given."""
    return obs if until is None else obs.isel(obs=slice(rows_until(obs["time"].values, until)))


def rows_until(times: NDArray[np.datetime64], until: str) -> int:
    """How many of the ascending times are at or before an ISO time, taken as UTC."""
    when = pd.to_datetime(str(until), format="ISO8601", utc=True, errors="coerce")
    if pd.isna(when):
        raise InputError(f"The time {until!r} is not a date such as 1997-12-31.")
    return bisect_right(times, when.tz_localize(None), key=pd.Timestamp)


def variable(obs: xr.Dataset, name: str) -> str:
    """The measured variable of that name, in whatever letter case the file has it."""
    if (spelled := as_spelled(name, obs.data_vars)) not in obs.data_vars:
        raise unknown("column of numbers", name, obs.data_vars)
    return spelled


def _finite_or_nan(values: NDArray[np.floating]) -> Doubles:
    return np.where(np.isfinite(values), values, np.nan).astype(np.float64, copy=False)
