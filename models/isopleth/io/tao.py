"""The UCI El Niño table, which has no header and does not say which buoy a row is from."""

import numpy as np
import pandas as pd

from isopleth.geo import wrap_longitude
from isopleth.io.columns import Table
from isopleth.io.rows import site_names

FILE = "tao-all2.dat"
_MEASURED = {
    "zonal_wind": ("Zonal wind", "m/s"),
    "meridional_wind": ("Meridional wind", "m/s"),
    "humidity": ("Relative humidity", "%"),
    "air_temp": ("Air temperature", "°C"),
    "sst": ("Sea surface temperature", "°C"),
}
COLUMNS = ("index", "year", "month", "day", "date", "lat", "lon", *_MEASURED)
_JUMP_DEGREES = 3
_LINES_EAST = (137, 147, 156, 165, 180, 190, 205, 220, 235, 250, 265)  # the array's meridians


def with_moorings(table: Table) -> Table:
    """Add a station column. Rows come buoy by buoy, so a step back in time or a jump starts one."""
    frame = table.frame
    lat, lon = frame["lat"].astype(float), frame["lon"].astype(float) % 360
    jump = np.maximum(lat.diff().abs(), np.abs(wrap_longitude(lon.diff())))
    run = ((frame["date"].astype(int).diff() < 0) | (jump > _JUMP_DEGREES)).cumsum()
    north, east = (degrees.groupby(run).transform("median").round() for degrees in (lat, lon))
    site = north, east.replace({line + off: line for line in _LINES_EAST for off in (-1, 1)})
    columns = {name: frame[name] for name in ("lat", "lon", *reversed(_MEASURED))}
    columns |= {"date": "19" + frame["date"], "station": pd.Series(site_names(*site))}
    described = {k: {"long_name": title, "units": units} for k, (title, units) in _MEASURED.items()}
    return Table(pd.DataFrame(columns), {name: described.get(name, {}) for name in columns})
