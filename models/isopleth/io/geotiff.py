"""Results as GeoTIFF, written a tile at a time."""

from pathlib import Path

import numpy as np
import rasterio
import rioxarray  # noqa: F401  (gives xarray its `rio`)
import xarray as xr
from rasterio.windows import Window

from isopleth.errors import InputError
from isopleth.io.atomic import cause_of_failure
from isopleth.io.rasters import GDAL_CACHE_BYTES
from isopleth.io.tiles import each_tile, tile_sizes
from isopleth.io.writers import WRITING, mapped, provenance
from isopleth.progress import Progress

_LAYOUT = {"tiled": True, "interleave": "band", "compress": "deflate", "zlevel": 1}


def write_geotiff(result: xr.Dataset, path: Path, progress: Progress) -> None:
    """One float32 band for each variable, north up."""
    data = _north_up(result)
    profile = {
        "count": len(data),
        "height": data.sizes["y"],
        "width": data.sizes["x"],
        "crs": data["spatial_ref"].attrs["crs_wkt"],
        "transform": data.rio.transform(recalc=True),
        "dtype": "float32",
        "nodata": np.nan,
    }
    bands = data.drop_vars(list(data.coords))
    try:
        with (
            rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE_BYTES),
            rasterio.open(path, "w", "GTiff", BIGTIFF="IF_SAFER", **profile, **_LAYOUT) as raster,
        ):
            raster.update_tags(**provenance(result.attrs))
            for number, (name, band) in enumerate(bands.items(), start=1):
                raster.set_band_description(number, str(name))
                raster.update_tags(number, units=band.attrs.get("units", ""))
            for window, tile in each_tile(bands, tile_sizes(bands, "yx"), progress, WRITING):
                for number, band in enumerate(tile.values(), start=1):
                    values = band.to_numpy().astype(np.float32, copy=False)
                    raster.write(values, number, Window.from_slices(*window))
        _check_blocks(path)
    except rasterio.errors.RasterioError as error:
        raise cause_of_failure(path, error) from error


def _check_blocks(path: Path) -> None:
    """GDAL writes its last blocks as it closes a file, where rasterio raises no error."""
    size = path.stat().st_size
    with rasterio.open(path, driver="GTiff") as raster:
        for band in raster.indexes:
            for (row, column), _ in raster.block_windows(band):
                start = raster.get_tag_item(f"BLOCK_OFFSET_{column}_{row}", "TIFF", band)
                if not start or int(start) + raster.block_size(band, row, column) > size:
                    raise rasterio.errors.RasterioIOError("a block is missing")


def _north_up(result: xr.Dataset) -> xr.Dataset:
    if not ({"lat", "lon"} <= set(result.dims) or "spatial_ref" in result.coords):
        raise InputError(
            "Only a field on a regular grid fits in a GeoTIFF. Save it as .nc or .csv."
        )
    data = mapped(result.drop_dims("obs", errors="ignore"))
    if data.sizes.get("time", 1) > 1:
        raise InputError("A GeoTIFF holds one time. Choose one, or save the result as .nc.")
    data = data.isel(time=0, missing_dims="ignore") if "time" in data.dims else data
    if "lat" in data.dims:
        data = data.rename(lat="y", lon="x").rio.write_crs("EPSG:4326")
    for axis, wanted in ("y", -1), ("x", 1):
        steps = np.diff(data[axis])
        if not len(steps) or not np.allclose(steps, steps[0], rtol=0.01):
            raise InputError("A GeoTIFF needs evenly spaced cells. Save the result as .nc or .csv.")
        if steps[0] * wanted < 0:
            data = data.isel({axis: slice(None, None, -1)})
    return data.transpose("y", "x")
