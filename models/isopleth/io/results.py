"""Save a job's result. The suffix chooses the format, and docs/outputs.md describes each."""

import os
from itertools import chain
from pathlib import Path
from typing import Any

import xarray as xr

from isopleth.errors import InputError, unknown
from isopleth.io import cf, graphs, writers
from isopleth.io.atomic import atomic, check_target
from isopleth.io.geotiff import write_geotiff
from isopleth.progress import Progress, silent

_WHOLE = {".nc": cf.write_netcdf, ".zarr": cf.write_zarr}
_WRITERS = {**_WHOLE, ".csv": writers.write_csv, ".tif": write_geotiff, ".tiff": write_geotiff}
_LINK_WRITERS = {
    ".csv": lambda network, path: writers.write_table(network.edges, path),
    ".graphml": graphs.write_graphml,
    ".geojson": graphs.write_geojson,
}
_FIGURES = (".png", ".svg", ".pdf")
SUFFIXES = {
    "replay": (*_WHOLE, ".csv", *_FIGURES, ".gif"),
    "field": (*_WRITERS, *_FIGURES),
    "network": (*_WHOLE, *_LINK_WRITERS, *_FIGURES, ".gif"),
    "compare": (*_WHOLE, ".csv", *_FIGURES),
    "model": (".npz",),
}


def save(
    result: Any,
    path: str | os.PathLike[str],
    overwrite: bool = False,
    *,
    progress: Progress = silent,
    **drawing: Any,
) -> Path:
    """Write a result whole or not at all, and replace a file only if `overwrite` says so.

    Any result saves as .nc, .zarr or .csv, a field as .tif, a network as .graphml or .geojson, and
    a fitted model as .npz. Lazy variables are computed and written a chunk at a time. A figure is
    .png, .svg or .pdf, and an animation .gif. Only those use the options in `drawing`, which
    docs/outputs.md describes.
    """
    if isinstance(result, xr.DataArray):
        result = result.to_dataset(name=result.name or "value")
    job = _job(result)
    target = check_output(path, overwrite, job)
    suffix = target.suffix.lower()
    progress(0.0, writers.WRITING)
    with atomic(target, overwrite) as partial:
        if job == "model":
            from isopleth.io.models import write_model

            write_model(result, partial)
        elif suffix in (*_FIGURES, ".gif"):
            from isopleth.figures.writing import write_figure

            write_figure(result, partial, progress, **drawing)
        elif job == "network" and suffix in _LINK_WRITERS:
            _LINK_WRITERS[suffix](result, partial)
        else:
            data = result.to_dataset() if job == "network" else result
            _WRITERS[suffix](
                _gridded(data) if suffix.startswith(".tif") else data, partial, progress
            )
    return target


def _job(result: Any) -> str:
    if isinstance(result, xr.Dataset):
        made_by = result.attrs.get("job", "")
        return made_by if made_by in ("replay", "compare") and "obs" in result.dims else "field"
    if hasattr(type(result), "get_params"):
        return "model"
    if hasattr(result, "edges") and hasattr(result, "to_dataset"):
        return "network"
    raise InputError(
        f"Cannot save a {type(result).__name__}. Give a job's whole result or a fitted model; "
        "a table saves with its own to_csv."
    )


def _gridded(result: xr.Dataset) -> xr.Dataset:
    """A field from stations holds its grid beside them."""
    if "obs" in result.dims and result.attrs.get("job") == "field":
        from isopleth.gp.stations import station_map

        return station_map(result)
    return result


def check_output(
    path: str | os.PathLike[str], overwrite: bool = False, job: str | None = None
) -> Path:
    """Refuse, before a long job, a path that `save` would refuse after it."""
    target = Path(path).expanduser()
    suffixes = SUFFIXES[job] if job else dict.fromkeys(chain(*SUFFIXES.values()))
    if target.suffix.lower() not in suffixes:
        raise InputError(f"{target.name}: {unknown('output format', target.suffix, suffixes)}")
    check_target(target, overwrite)
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {target.parent}. Create it, or choose another.")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"You may not write in {target.parent}. Choose another folder.")
    return target
