"""GeoTIFF and MODIS HDF4 as Datasets on y and x, with a coordinate reference system."""

import os
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rioxarray
import xarray as xr
from rasterio.enums import MaskFlags

from isopleth.errors import InputError
from isopleth.io import untrusted
from isopleth.io.files import File, check_cells
from isopleth.io.netcdf import chunked
from isopleth.io.options import ReadOptions

GDAL_CACHE_BYTES = 256_000_000
"""GDAL would keep the blocks that it reads or writes in up to 5% of the machine's memory."""

_BAND_IN_NAME = re.compile(r"(?:^|[_.-])b(?:and)?_?0*(\d+a?)(?=$|[_.-])", re.I)


def open_geotiffs(files: list[File], options: ReadOptions) -> xr.Dataset:
    """Bands in file order; with one file per band, numbered as the files' names say (B4, B05)."""
    bands = [band for file in files for band in _bands(file, options)]
    found = [_BAND_IN_NAME.search(file.path.stem) for file in files]
    numbers = [match[1].lower() for match in found if match]
    if len(bands) == 1 or len(set(numbers)) != len(bands):
        numbers = [str(i + 1) for i in range(len(bands))]
    for band in bands:
        same = all(band[axis].equals(bands[0][axis]) for axis in "xy")
        if not same or band.rio.crs != bands[0].rio.crs:
            raise InputError("The bands lie on different grids. Read those of one resolution.")
    named = sorted(zip(numbers, bands, strict=True), key=lambda each: int(each[0].rstrip("a")))
    return chunked(xr.Dataset({f"band_{number}": band for number, band in named}))


def _bands(file: File, options: ReadOptions) -> list[xr.DataArray]:
    # One driver, so that no VRT can pose as a TIFF.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        with rasterio.open(file.path, driver="GTiff") as meta:
            if options.untrusted:
                untrusted.check_geotiff(meta)
                check_cells(meta.count * meta.width * meta.height, options)
            if meta.transform.is_identity or not meta.transform.is_rectilinear:
                raise InputError("It is not on a north-up map grid. Warp it with gdalwarp first.")
            check_cells(meta.width + meta.height, options)
            about = list(zip(meta.descriptions, meta.units, meta.scales, meta.offsets, strict=True))
            nodata, block = meta.nodata, dict(zip("yx", meta.block_shapes[0], strict=True))
            has_mask = MaskFlags.per_dataset in meta.mask_flag_enums[0]
    raster = rioxarray.open_rasterio(file.path, driver="GTiff", cache=False)
    assert isinstance(raster, xr.DataArray)
    if raster.nbytes > GDAL_CACHE_BYTES and "GDAL_CACHEMAX" not in os.environ:
        rasterio.env.set_gdal_config("GDAL_CACHEMAX", GDAL_CACHE_BYTES)
    bands = []
    for i, (title, units, scale, offset) in enumerate(about):
        band = raster.isel(band=i, drop=True)
        attrs = {"long_name": title, "units": units}
        band.attrs = {key: value for key, value in attrs.items() if value}
        if nodata is not None:
            band.attrs["_FillValue"] = nodata
        if (scale, offset) != (1, 0):
            band.attrs |= {"scale_factor": scale, "add_offset": offset}
        band.encoding = {"preferred_chunks": block}
        bands.append(band)
    return _within_mask(bands, file.path) if has_mask else bands


def _within_mask(bands: list[xr.DataArray], path: Path) -> list[xr.DataArray]:
    """Lazily blank what an alpha band or a mask hides, such as the collar of a warped scene."""

    def shown(_: np.ndarray, block_info: Any = None) -> np.ndarray:
        with rasterio.open(path, driver="GTiff") as raster:
            return raster.read_masks(1, window=tuple(block_info[0]["array-location"])) > 0

    bands = [chunked(band.to_dataset(name="band"))["band"] for band in bands]
    mask = bands[0].data.map_blocks(shown, dtype=bool, meta=np.empty((0, 0), bool))
    return [band.copy(data=band.variable.where(mask).data) for band in bands]


def open_modis(file: File, options: ReadOptions) -> xr.Dataset:
    """A sinusoidal HDF-EOS tile. Reflectance bands are named band_1, band_2 and so on."""
    try:
        from pyhdf.SD import SD
    except ImportError:
        raise InputError(
            "HDF4 needs an extra. In Isopleth's folder: pip install '.[modis]'"
        ) from None
    if options.untrusted:
        untrusted.check_hdf4(file.path)
    hdf = SD(str(file.path))
    try:
        structure = hdf.attributes().get("StructMetadata.0", "")
        if "GCTP_SNSOID" not in structure:
            raise InputError("It is not a sinusoidal MODIS tile. Convert it with gdal_translate.")
        shape = int(_entry(structure, "YDim")[0]), int(_entry(structure, "XDim")[0])
        names = [name for name, about in hdf.datasets().items() if tuple(about[1]) == shape]
        check_cells(len(names) * shape[0] * shape[1], options)
        layers = {_band_name(name): _layer(hdf.select(name)) for name in names}
    finally:
        hdf.end()
    (left, top), (right, bottom) = (
        _entry(structure, k) for k in ("UpperLeftPointMtrs", "LowerRightMtrs")
    )
    coords: dict[str, Any] = {
        "y": top + (np.arange(shape[0]) + 0.5) * (bottom - top) / shape[0],
        "x": left + (np.arange(shape[1]) + 0.5) * (right - left) / shape[1],
    }
    if day := re.search(r"\.A(\d{4})(\d{3})\.", file.path.name):
        coords["time"] = np.datetime64(day[1], "ns") + np.timedelta64(int(day[2]) - 1, "D")
    radius = _entry(structure, "ProjParams")[0]
    return xr.Dataset(layers, coords).rio.write_crs(f"+proj=sinu +R={radius} +units=m")


def _entry(structure: str, key: str) -> list[float]:
    return [float(each) for each in re.findall(rf"\b{key}=\(?([^)\n]+)", structure)[0].split(",")]


def _band_name(name: str) -> str:
    return re.sub(r"^sur_refl_b0*(\d+)(?:_1)?$", r"band_\1", name)


def _layer(layer: Any) -> xr.Variable:
    stored, attrs = layer.get(), layer.attributes()
    low, high = attrs.get("valid_range", (-np.inf, np.inf))
    valid = (stored != attrs.get("_FillValue")) & (stored >= low) & (stored <= high)
    # HDF4 subtracts the offset first, and the vegetation products give the scale as a divisor.
    scale = attrs.get("scale_factor", 1.0)
    values = (stored - float(attrs.get("add_offset", 0))) * (1 / scale if scale > 1 else scale)
    described = {k: str(attrs[k]).replace("_", " ") for k in ("long_name", "units") if k in attrs}
    return xr.Variable(("y", "x"), np.where(valid, values, np.nan), described)
