"""A grid or a station table as rows for an estimator, built a chunk at a time."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from isopleth.errors import InputError, unknown
from isopleth.geo import cartesian_km
from isopleth.gp.chunks import SAMPLE_ROWS, Training, sample_rows, slices
from isopleth.gp.kernels import Floats, Integers
from isopleth.io.calendars import rows_between
from isopleth.io.grids import cell_positions

Mask = NDArray[np.bool_]

POSITION = "position"
"""The input that stands for latitude and longitude: three columns in km with one length scale."""

MOST_CELLS = 100_000_000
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
    asked = list(dict.fromkeys([inputs] if isinstance(inputs, str) else inputs))
    names = [name for name in asked if name not in _NAMES_OF_POSITION]
    for name in names:
        if name == target:
            raise InputError(f"{target!r} is the target, so it cannot be an input too.")
        if name not in data.variables:
            raise unknown("variable", name, [*data.data_vars, POSITION])
    return [*names, POSITION] if is_table or names != asked or not names else names


class Cells:
    """The target and inputs of every cell or station, flat and in their stored types."""

    def __init__(self, data: xr.Dataset, target: str, inputs: Sequence[str]) -> None:
        self.data, self.inputs = _flat_enough(data, target), list(inputs)
        self.template = self.data[target]
        self.is_table, self.has_position = "obs" in data.dims, POSITION in inputs
        if self.template.size > MOST_CELLS:
            raise InputError(
                f"{target!r} has {self.template.size:,} cells, and a field takes at most "
                f"{MOST_CELLS:,}. Cut out a region or coarsen the grid."
            )
        self.target = self._column(target)
        self.columns = [self._column(name) for name in inputs if name != POSITION]
        self.groups = [*range(len(self.columns)), *[len(self.columns)] * 3 * self.has_position]
        self.usable: Mask = np.ones(len(self.target), dtype=bool)
        for column in [*self.columns, *(self.positions if self.has_position else ())]:
            self.usable &= np.isfinite(column)
        self.observed: Mask = self.usable & np.isfinite(self.target)

    @cached_property
    def positions(self) -> tuple[Floats, Floats]:
        """Latitude and longitude of each row."""
        if self.is_table:
            return self._column("lat"), self._column("lon")
        lat, lon = cell_positions(self.data)
        return np.ravel(lat), np.ravel(lon)

    def matrix(self, rows: Integers) -> Floats:
        """The inputs of some rows."""
        X = np.empty((len(rows), len(self.groups)))
        for axis, column in enumerate(self.columns):
            X[:, axis] = column.take(rows)
        if self.has_position:
            X[:, -3:] = cartesian_km(*(each.take(rows).astype(float) for each in self.positions))
        return X

    def load(self, rows: Integers) -> tuple[Floats, Floats]:
        """The inputs and target of some rows."""
        return self.matrix(rows), self.target.take(rows).astype(np.float64)

    def sample(self, mask: Mask, size: int, seed: int) -> tuple[Floats, Floats]:
        """Up to `size` of the marked rows, in random order."""
        rows = np.flatnonzero(mask)
        return self.load(rows[sample_rows(len(rows), size, seed)])

    def training(self, mask: Mask, seed: int) -> Training:
        """The marked rows, to fit on."""

        def load(chunk: slice) -> tuple[Floats, Floats]:
            return self.load(marked(mask, chunk))

        chunks = [partial(load, chunk) for chunk in slices(len(mask)) if mask[chunk].any()]
        return Training(*self.sample(mask, SAMPLE_ROWS, seed), chunks, int(mask.sum()))

    def _column(self, name: str) -> Floats:
        variable = self.data[name].variable
        if variable.dtype.kind not in "fiubM":
            raise InputError(f"{name!r} does not hold numbers. Choose another variable.")
        if not set(variable.dims) <= set(self.template.dims):
            raise InputError(f"{name!r} is not on the same cells as {self.template.name!r}.")
        values = variable.set_dims(dict(self.template.sizes)).to_numpy().ravel()
        if values.dtype.kind == "M":
            return (values - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
        return values


def marked(mask: Mask, chunk: slice) -> Integers:
    """The numbers of the marked rows within a chunk."""
    return np.flatnonzero(mask[chunk]) + chunk.start


def _flat_enough(data: xr.Dataset, target: str) -> xr.Dataset:
    """The data on one list of stations, or on the two axes of a map."""
    if "obs" in data.dims:
        return data
    extra = data[target].dims[:-2]
    for dim in extra:
        if data.sizes[dim] > 1:
            raise InputError(f"{target!r} has {data.sizes[dim]} values of {dim!r}. Select one.")
    if data[target].ndim < 2:
        raise InputError(f"{target!r} is not a map. Choose a variable that has both axes.")
    return data.squeeze(extra)
