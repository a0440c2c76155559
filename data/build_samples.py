"""Build the bundled samples from the unpacked packages that README.md lists.

Usage: python data/build_samples.py FOLDER
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rdata
import xarray as xr

SAMPLES = Path(__file__).parent / "isopleth_data" / "samples"
LAT = {"standard_name": "latitude", "units": "degrees_north"}
LON = {"standard_name": "longitude", "units": "degrees_east"}


def described(long_name: str, units: str) -> dict[str, str]:
    return {"long_name": long_name, "units": units}


def write(data: xr.Dataset, name: str, step: float, dtype: str = "int16") -> None:
    """Pack every variable as whole multiples of `step`."""
    packing = {"dtype": dtype, "scale_factor": step, "_FillValue": np.iinfo(dtype).min}
    encoding = {key: {**packing, "zlib": True, "complevel": 9} for key in data.data_vars}
    data.assign_attrs(Conventions="CF-1.8").to_netcdf(SAMPLES / f"{name}.nc", encoding=encoding)


def time_series(variables: dict, names: Any, lat: Any, lon: Any, time: Any) -> xr.Dataset:
    coords = {
        "station_name": ("station", np.array(names, dtype="S"), {"cf_role": "timeseries_id"}),
        "lat": ("station", np.asarray(lat), LAT),
        "lon": ("station", np.asarray(lon), LON),
        "time": time,
    }
    return xr.Dataset(variables, coords, {"featureType": "timeSeries"})


def pm10(path: Path) -> None:
    # rdata cannot convert a matrix whose dimensions are named, so take the objects one by one.
    objects, node = {}, rdata.parser.parse_file(path).object
    while node.value is not None:
        objects[(node.tag.referenced_object or node.tag).value.value.decode()] = node.value[0]
        node = node.value[1]
    points = rdata.conversion.convert(objects["stations"]).coords
    time = pd.to_datetime(np.asarray(objects["dates"].value), unit="D")
    values = np.ma.filled(objects["air"].value, np.nan).reshape(len(time), len(points)).T
    variables = {"pm10": (("station", "time"), values, described("Daily mean PM10", "µg/m³"))}
    data = time_series(variables, points["dim_0"], points[:, 1], points[:, 0], time)
    write(data, "pm10", step=0.001, dtype="int32")


def colorado_rain(path: Path) -> None:
    r = rdata.read_rda(path)
    time = pd.date_range(f"{r['CO.years'][0]}-01-01", periods=12 * len(r["CO.years"]), freq="MS")

    def monthly(key: str, factor: float, long_name: str, units: str) -> tuple:
        values = np.ma.filled(r[key], np.nan).reshape(len(time), -1).T * factor
        return ("station", "time"), values, described(long_name, units)

    variables = {
        "rain": monthly("CO.ppt", 10, "Monthly precipitation", "mm"),  # stored in cm: see README.md
        "tmax": monthly("CO.tmax", 1, "Mean daily maximum temperature", "°C"),
        "tmin": monthly("CO.tmin", 1, "Mean daily minimum temperature", "°C"),
        "elevation": ("station", r["CO.elev"], described("Elevation", "m")),
    }
    names = [f"{name.strip()} {code}" for name, code in zip(r["CO.names"], r["CO.id"], strict=True)]
    data = time_series(variables, names, r["CO.loc"]["lat"], r["CO.loc"]["lon"], time)
    write(data, "colorado-rain", step=0.1, dtype="int32")


def grid(variables: dict, time: Any, lat: Any, lon: Any) -> xr.Dataset:
    coords = {"time": time.values, "lat": ("lat", lat.values, LAT), "lon": ("lon", lon.values, LON)}
    return xr.Dataset({key: (tuple(coords), *each) for key, each in variables.items()}, coords)


def pacific_sst(path: Path) -> None:
    raw = xr.load_dataset(path)
    variables = {"sst": (raw["sst"].values, described("November to March SST anomaly", "°C"))}
    write(grid(variables, raw["time"], raw["latitude"], raw["longitude"]), "pacific-sst", 0.0002)


def winds(path: Path) -> None:
    raw = xr.load_dataset(path).sel(FNOCY=slice(-60, 60))
    variables = {
        "zonal_wind": (raw["UWND"].values, described("Zonal wind", "m/s")),
        "meridional_wind": (raw["VWND"].values, described("Meridional wind", "m/s")),
    }
    write(grid(variables, raw["TIME"].dt.floor("D"), raw["FNOCY"], raw["FNOCX"]), "winds", 0.02)


if __name__ == "__main__":
    find = Path(sys.argv[1]).rglob
    SAMPLES.mkdir(exist_ok=True)
    pm10(next(find("air.rda")))
    colorado_rain(next(find("COmonthlyMet.rda")))
    pacific_sst(next(find("sst_ndjfm_anom.nc")))
    winds(next(find("monthly_navy_winds.cdf")))
    shutil.copyfile(next(find("L7_ETMs.tif")), SAMPLES / "olinda.tif")
