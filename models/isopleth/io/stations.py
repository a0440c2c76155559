"""Station NetCDF as a table: CF's sampling geometries, Argo and the World Ocean Database."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from isopleth.errors import InputError
from isopleth.io.columns import Table, candidates, column_named
from isopleth.io.files import check_cells
from isopleth.io.netcdf import decoded
from isopleth.io.options import NONE, ROLES, ReadOptions


def role_variable(data: xr.Dataset, role: str, options: ReadOptions) -> str | None:
    """The variable that plays a role: the user's choice, or else the likeliest."""
    attrs = {str(name): variable.attrs for name, variable in data.variables.items()}
    given = options.roles.get(role)
    if given == NONE:
        return None
    return column_named(given, attrs) if given else next(iter(candidates(role, attrs)), None)


def holds_stations(data: xr.Dataset, options: ReadOptions) -> bool:
    """Whether positions run along one shared dimension, and not across a grid's two."""
    lat, lon = (role_variable(data, role, options) for role in ("lat", "lon"))
    if lat is None or lon is None:
        return bool(options.position) or "featureType" in data.attrs
    # Positions on time and one other dimension are those of stations that may move.
    spanned = set(data[lat].dims) - {role_variable(data, "time", options)}
    return data[lat].dims == data[lon].dims and (len(spanned) <= 1 or "featureType" in data.attrs)


def flatten(raw: xr.Dataset, options: ReadOptions) -> Table:
    """One row for each measurement, with its station's or its cast's values repeated."""
    check_cells(sum(variable.size for variable in raw.variables.values()), options)
    data = decoded(raw)
    data = _adjusted(_unragged(data.reset_index(list(data.xindexes)).compute(), options))
    roles = {role: name for role in ROLES if (name := role_variable(data, role, options))}
    measured = [
        variable
        for name, variable in data.items()
        if variable.dtype.kind in "fiub" and name not in roles.values() and "bnds" not in str(name)
    ]
    placed = {dim for role in ("lat", "time") if role in roles for dim in data[roles[role]].dims}
    measured = [each for each in measured if placed <= set(each.dims)]
    if not measured:
        raise InputError("No variable has values at its times and positions. Check lat= and time=.")
    shapes = pd.Series([each.dims for each in measured])
    dims = max(shapes, key=lambda shape: (len(shape) <= len(placed) + 1, len(shape)))
    sizes = {dim: data.sizes[dim] for dim in dims}
    whole = [each for each in measured if set(each.dims) == set(dims) and _is_measured(each)]
    filled = np.zeros(tuple(sizes.values()), bool)
    for each in whole or measured[:1]:
        filled |= each.variable.notnull().set_dims(sizes).values
    kept = {
        str(name): variable
        for name, variable in data.variables.items()
        if set(variable.dims) <= set(dims)
        and (name in roles.values() or _is_wanted(str(name), variable, dims))
    }
    check_cells(int(filled.sum()) * len(kept), options)
    frame = pd.DataFrame({name: _spread(each, sizes, filled) for name, each in kept.items()})
    attrs = {name: dict(variable.attrs) for name, variable in kept.items()}
    for name, known in list(attrs.items()):
        for flag in set(str(known.get("ancillary_variables", "")).split()) & set(attrs):
            attrs[flag]["judges"] = name
    return Table(frame, attrs)


def _is_measured(variable: xr.DataArray) -> bool:
    helper = any(word in str(variable.name).lower() for word in ("flag", "sigfig", "_qc"))
    return not (helper or "flag_meanings" in variable.attrs)


def _is_wanted(name: str, variable: xr.Variable, dims: tuple[Hashable, ...]) -> bool:
    """Measurements and flags, without the serial numbers that archives keep for each cast."""
    if name.lower().endswith(("_qc", "flag")):
        return not name.startswith("PROFILE_")
    whole = set(variable.dims) == set(dims) and not variable.attrs.get("per_cast")
    return variable.dtype.kind in "fiub" and (
        whole or ("units" in variable.attrs and bool(variable.dims))
    )


def _spread(variable: xr.Variable, sizes: dict[Any, int], filled: np.ndarray) -> Any:
    if variable.dtype.kind not in "SUO":
        return variable.set_dims(sizes).values[filled]
    codes, labels = pd.factorize(variable.values.ravel(), use_na_sentinel=False)
    if any(hasattr(label, "calendar") for label in labels[:1]):
        raise InputError(
            f"Its times are in the {labels[0].calendar} calendar, which only grids may use. "
            "Convert them with xarray's convert_calendar."
        )
    text = [x.decode(errors="replace") if isinstance(x, bytes) else x for x in labels]
    places = xr.Variable(variable.dims, codes.reshape(variable.shape)).set_dims(sizes)
    return pd.Categorical(text)[places.values[filled]]


def _unragged(data: xr.Dataset, options: ReadOptions) -> xr.Dataset:
    """Repeat each cast's or station's values along the dimension of its samples."""
    links = {k: v for k, v in data.variables.items() if "instance_dimension" in v.attrs}
    for name, link in links.items():
        data = _repeated(
            data.drop_vars([name]), link.attrs["instance_dimension"], link.fillna(0).astype(int)
        )
    counts = {
        v.attrs["sample_dimension"]: v.fillna(0).astype(int)
        for v in data.variables.values()
        if v.attrs.get("sample_dimension") in data.dims
    }
    if not counts:
        return data
    # The World Ocean Database gives each variable its own samples: all of a cast's levels or none.
    main = max(counts, key=lambda dim: data.sizes[dim])
    sizes = counts[main].values
    check_cells(math.fsum(sizes), options)
    cast = np.repeat(np.arange(len(sizes)), sizes)
    level = np.arange(len(cast)) - (np.cumsum(sizes) - sizes)[cast]
    data = data.isel({main: slice(len(cast))})
    for dim in counts.keys() - {main}:
        own = counts[dim].values
        present = xr.Variable(main, level < own[cast])
        at = xr.Variable(main, np.where(present, (np.cumsum(own) - own)[cast] + level, 0))
        names = [name for name, v in data.variables.items() if v.dims == (dim,) and v.size]
        moved = {name: data.variables[name][at].where(present) for name in names}
        for name in names:
            moved[name].attrs = data[name].attrs
        data = data.drop_dims(dim).assign(moved)
    return _repeated(data, counts[main].dims[0], xr.Variable(main, cast))


def _repeated(data: xr.Dataset, dim: Hashable, index: xr.Variable) -> xr.Dataset:
    data = data.copy()
    repeated = {name: each for name, each in data.variables.items() if dim in each.dims}
    for variable in repeated.values():
        variable.attrs["per_cast"] = True
    # Repeating references is cheaper than repeating text.
    data = data.assign({k: v.astype(object) for k, v in repeated.items() if v.dtype.kind == "S"})
    return data.isel({dim: xr.Variable(index.dims, index.values)})


def _adjusted(data: xr.Dataset) -> xr.Dataset:
    """Argo's rule: use the calibrated values and flags of profiles in mode A or D."""
    if "DATA_MODE" not in data:
        return data
    calibrated = data["DATA_MODE"].astype("S1").isin([b"A", b"D"])
    for name in [str(each) for each in data.data_vars if "_ADJUSTED" in str(each)]:
        if (plain := name.replace("_ADJUSTED", "")) in data:
            data[plain] = data[name].where(calibrated, data[plain]).assign_attrs(data[plain].attrs)
        data = data.drop_vars(name)
    return data
