"""A station table's target, gridded over the map."""

import numpy as np
import xarray as xr

from isopleth.errors import InputError
from isopleth.geo import cartesian_km, central_longitude, wrap_longitude
from isopleth.gp.base import GaussianProcess
from isopleth.gp.kernels import Floats
from isopleth.gp.layers import describe
from isopleth.gp.scene import Scene
from isopleth.progress import Progress

_PREFIX = "map_"
_CELLS_ON_LONGER_SIDE = 160
_MARGIN = 0.05
_LEAST_SPAN_DEGREES = 0.01


def map_axes(lat: Floats, lon: Floats) -> tuple[Floats, Floats]:
    """Regular axes around the stations. Across the dateline, longitudes run on past 180."""
    lon = wrap_longitude(lon, central_longitude(lon))
    lon = lon + 360.0 * (lon.min() < -180)
    span = max(np.ptp(lat), np.ptp(lon), _LEAST_SPAN_DEGREES)
    margin, step = _MARGIN * span, (1 + 2 * _MARGIN) * span / _CELLS_ON_LONGER_SIDE
    lats, lons = (
        np.arange(x.min() - margin, x.max() + margin + step / 2, step) for x in (lat, lon)
    )
    return lats[np.abs(lats) <= 90], lons[np.abs(lons - lons.mean()) < 180]


def map_layers(model: GaussianProcess, table: Scene, progress: Progress) -> xr.Dataset:
    """A model of position alone on a grid, under names that can stand beside the stations'."""
    cells = table.whole_table()
    lat, lon = map_axes(*(each[cells.observed].astype(float) for each in cells.positions))
    X = cartesian_km(lat[:, None], lon).reshape(-1, 3)
    mean, std = model.predict(X, True, progress=progress)
    layers = {"prediction": mean, "std": std, "cluster": model.clusters(X).astype(np.float32)}
    dims = _PREFIX + "lat", _PREFIX + "lon"
    return xr.Dataset(
        {
            _PREFIX + name: (dims, values.reshape(len(lat), -1), describe(name, cells.template))
            for name, values in layers.items()
        },
        {
            dims[0]: (dims[0], lat, {"standard_name": "latitude", "units": "degrees_north"}),
            dims[1]: (dims[1], lon, {"standard_name": "longitude", "units": "degrees_east"}),
        },
    )


def station_map(field: xr.Dataset) -> xr.Dataset:
    """The grid in the result for a station table: prediction, std and cluster on lat and lon."""
    if "obs" not in field.dims:
        raise InputError("This field is a grid already: only a station table has a separate map.")
    grid = field.drop_dims("obs")
    return grid.rename({name: str(name).removeprefix(_PREFIX) for name in grid.variables})
