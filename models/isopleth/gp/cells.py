"""Choosing the time and the inputs of a field, and turning its cells into rows."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from isopleth.errors import InputError, as_spelled, unknown
from isopleth.geo import cartesian_km
from isopleth.gp.kernels import Floats, Integers
from isopleth.io.calendars import rows_between
from isopleth.io.grids import cell_positions

Mask = NDArray[np.bool_]

POSITION = "position"
"""The input that stands for latitude and longitude: three columns in km with one length scale."""

_NAMES_OF_POSITION = {POSITION, "lat", "lon", "latitude", "longitude"}


def select_time(data: xr.Dataset, target: str, time: object) -> xr.Dataset:
    """A table's rows within a period, or one time of a grid: by default its last."""
    is_table = "obs" in data.dims
    if time is None:
        return data.isel(time=-1) if "time" in data[target].dims else data
    if "time" not in data.coords:
        raise InputError(f"The data have no times, so there is no {time}. Leave the time out.")
    if not data["time"].dims:
        data = data.expand_dims("time")
    times = data["time"].to_index()
    order = np.flatnonzero(times.notna())
    order = order[times[order].argsort()]
    span = f"The data run from {times[order[0]]} to {times[order[-1]]}."
    text = time.isoformat() if hasattr(time, "isoformat") else str(time)
    try:
        found = np.sort(order[rows_between(times[order], text, text)])
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"Cannot read the time {text!r}. Write it as 1997-12-31. {span}"
        ) from error
    if not len(found):
        raise InputError(f"There is nothing at {text}. {span}")
    if not is_table and len(found) > 1:
        raise InputError(
            f"{text} matches {len(found)} times. Name one, such as '{times[found[0]]}'."
        )
    return data.isel(obs=found) if is_table else data.isel(time=found[0])


def choose_inputs(data: xr.Dataset, target: str, inputs: Sequence[str] | str | None) -> list[str]:
    """The inputs' names, with position last. A table always has it; a grid has it on request.

    By default a grid's inputs are its other variables or, if it has none, position.
    """
    is_table = "obs" in data.dims
    if inputs is None:
        shape = set(data[target].dims)
        others = [name for name, each in data.data_vars.items() if set(each.dims) == shape]
        inputs = [str(n) for n in others if n != target and data[n].dtype.kind in "fiu"]
        inputs = [] if is_table else inputs
    inputs = [inputs] if isinstance(inputs, str) else inputs
    asked = list(dict.fromkeys(as_spelled(name, data.data_vars) for name in inputs))
    names = [name for name in asked if name not in _NAMES_OF_POSITION]
    for name in names:
        if name == target:
            raise InputError(f"{target!r} is the target, so it cannot be an input too.")
        if name not in data.variables:
            raise unknown("variable", name, [*data.data_vars, POSITION])
    return [*names, POSITION] if is_table or names != asked or not names else names


class Cells:
    """The target and inputs of a tile's cells or a table's stations, flat and as stored."""

    def __init__(self, data: xr.Dataset, target: str, inputs: Sequence[str]) -> None:
        self.data, self.template, self.has_position = data, data[target], POSITION in inputs
        self.target = self._column(target)
        self.columns = [self._column(name) for name in inputs if name != POSITION]
        self.usable: Mask = np.ones(len(self.target), dtype=bool)
        for column in [*self.columns, *(self.positions if self.has_position else ())]:
            self.usable &= np.isfinite(column)
        self.observed: Mask = self.usable & np.isfinite(self.target)

    @cached_property
    def positions(self) -> tuple[Floats, Floats]:
        """Latitude and longitude of each row."""
        if "obs" in self.data.dims:
            return self._column("lat"), self._column("lon")
        lat, lon = cell_positions(self.data)
        return np.ravel(lat), np.ravel(lon)

    def matrix(self, rows: Integers) -> Floats:
        """The inputs of some rows."""
        X = np.empty((len(rows), len(self.columns) + 3 * self.has_position))
        for axis, column in enumerate(self.columns):
            X[:, axis] = column.take(rows)
        if self.has_position:
            X[:, -3:] = cartesian_km(*(each.take(rows).astype(float) for each in self.positions))
        return X

    def load(self, rows: Integers) -> tuple[Floats, Floats]:
        """The inputs and target of some rows."""
        return self.matrix(rows), self.target.take(rows).astype(np.float64)

    def fingerprint(self) -> Floats:
        """A few sums that other data is unlikely to share."""
        columns = self.target, *self.columns
        return np.array([np.nansum(np.abs(each[::97], dtype=float)) for each in columns])

    def _column(self, name: str) -> Floats:
        values = self.data.variables[name].set_dims(dict(self.template.sizes)).to_numpy().ravel()
        if values.dtype.kind == "M":
            return (values - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
        return values
