"""Read station data: tables and station NetCDF, from files or from memory."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from isopleth.geo import wrap_longitude
from isopleth.io.assembly import assembled, within_depths
from isopleth.io.evidence import Evidence
from isopleth.io.files import Files, Paths, blamed, gather
from isopleth.io.options import ROLES, ReadOptions
from isopleth.io.report import Report, reading_report
from isopleth.io.rows import clean_rows
from isopleth.io.stations import flatten
from isopleth.io.tables import from_frame, read_table


def read_observations(
    source: Paths | pd.DataFrame | xr.Dataset | xr.DataArray, **options: Any
) -> xr.Dataset:
    """Read measurements at points, as a Dataset on "obs" in time order.

    `source` is a path, folder, pattern or URL, a list of them, a DataFrame or a Dataset. The
    coordinates are time (UTC), lat, lon, and station and depth (m) where known. docs/inputs.md
    lists the formats and the options.

    >>> table = pd.DataFrame({"Date": ["2019-04-03"], "Lat": "54.5 N", "Lon": 350, "T [°C]": 7})
    >>> obs = read_observations(table)
    >>> obs["lon"].item(), obs["T"].attrs["units"]
    (-10.0, '°C')
    """
    settings = ReadOptions.of(options)
    if isinstance(source, xr.DataArray):
        source = source.to_dataset(name=source.name or "value")
    if isinstance(source, xr.Dataset):
        if _is_tidy(source) and not (settings.roles or settings.position or settings.missing):
            return _retouched(source, settings)
        table, attrs = flatten(source, settings), source.attrs
    elif isinstance(source, pd.DataFrame):
        table, attrs = from_frame(source), {}
    else:
        with gather(source, settings) as files:
            return observations_from(files, settings)
    report = Report()
    obs = assembled([clean_rows(table, settings, report)], settings, report, Evidence())
    return obs.assign_attrs({**attrs, **report.attrs()})


def observations_from(files: Files, options: ReadOptions) -> xr.Dataset:
    """The observations in files that are already gathered."""
    report, tables = Report(), []
    with ThreadPoolExecutor(1) as pool:
        # Hashing needs no GIL, so it runs beside parsing.
        provenance = pool.submit(files.provenance)
        for file in files.members:
            with blamed(file.name):
                tables.append(clean_rows(read_table(file, options, report), options, report))
        with blamed(files.name):
            obs = assembled(tables, options, report, Evidence())
            return obs.assign_attrs({**provenance.result(), **report.attrs()})


def _in_time_order(obs: xr.Dataset) -> xr.Dataset:
    if "time" not in obs.coords or np.all((time := obs["time"].values)[1:] >= time[:-1]):
        return obs
    return obs.isel(obs=np.argsort(time, kind="stable"))


def _is_tidy(data: xr.Dataset) -> bool:
    """Whether `data` already has this reader's form, so that it needs no second cleaning."""
    roles = [role for role in ROLES if role in data.variables]
    return (
        set(data.dims) == {"obs"}
        and data.sizes["obs"] > 0
        and {"lat", "lon"} <= set(roles)
        and all(role in data.coords and data[role].dims == ("obs",) for role in roles)
        and all(each.dims and each.dtype.kind in "fiub" for each in data.data_vars.values())
        and (
            "time" not in roles
            or (data["time"].dtype.kind == "M" and bool(data["time"].notnull().all()))
        )
        and data["lat"].dtype.kind == data["lon"].dtype.kind == "f"
        and bool((np.abs(data["lat"].values) <= 90).all() and np.isfinite(data["lon"].values).all())
    )


def _retouched(obs: xr.Dataset, options: ReadOptions) -> xr.Dataset:
    """Undo what a user's own steps may have done: order, longitudes, types."""
    obs = obs.assign({k: v.astype(float) for k, v in obs.items() if v.dtype.kind != "f"})
    if ((lon := obs["lon"].values) >= 180).any() or (lon < -180).any():
        obs = obs.assign_coords(lon=obs["lon"].copy(data=wrap_longitude(lon)))
    if "station" in obs.coords and obs["station"].dtype.kind not in "UO":
        obs = obs.assign_coords(station=obs["station"].astype(str))
    if options.depth_range:
        report = reading_report(obs)
        obs = within_depths(obs, options, report, Evidence())
        report.rows_kept = obs.sizes["obs"]
        obs = obs.assign_attrs(report.attrs())
    return _in_time_order(obs)
