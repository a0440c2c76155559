"""A plain map for print: land, borders, degrees and a colour bar."""

from functools import partial
from typing import Any, Literal

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from isopleth.figures.land import COAST_DEGREES, coast_scale, mostly_at_sea, squeeze
from isopleth.figures.sampling import Extent, Floats, Picture
from isopleth.geo import wrap_longitude
from isopleth_data import coastlines

WIDTH_INCHES = 7.2
"""Two columns of a journal's page."""
POINTS = 8


def sheet(height_inches: float) -> Figure:
    """An empty figure. It is unknown to pyplot, so it needs no display and leaves no state."""
    return Figure((WIDTH_INCHES, height_inches), layout="compressed", facecolor="white")


def height_of(extent: Extent, width: float, most: float = 4.5) -> float:
    """The inches that a map of this width needs, without its labels."""
    west, east, south, north = extent
    aspect = (east - west) * squeeze(south, north) / (north - south)
    return float(np.clip(width / aspect, 0.8, most))


def base(axes: Axes, extent: Extent, ticks: int = 6) -> None:
    """Frame the extent in true proportions, with land under the data and its outline over it."""
    west, east, south, north = extent
    size = max(east - west, north - south)
    if size > COAST_DEGREES:
        land, borders = _shapes("land", extent, size), _shapes("borders", extent, size)
        axes.add_collection(PolyCollection(land, facecolors="#eceae4", linewidths=0, zorder=0))
        axes.add_collection(LineCollection(land, colors="#555", linewidths=0.5, zorder=2))
        axes.add_collection(LineCollection(borders, colors="#777", linewidths=0.25, zorder=2))
    axes.set(xlim=(west, east), ylim=(south, north), aspect=1 / squeeze(south, north))
    axes.set_autoscale_on(False)
    for axis, letters in (axes.xaxis, "WE"), (axes.yaxis, "SN"):
        axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 3, 6, 10]))
        axis.set_major_formatter(FuncFormatter(partial(_degrees, letters)))
    axes.tick_params(labelsize=POINTS - 1, length=2.5)


def hide_land_if_at_sea(axes: Axes, lat: Floats, lon: Floats) -> None:
    """If most of these places are off the land, draw it over any grid."""
    for land in axes.collections[:1]:
        land.set_zorder(1.5 if mostly_at_sea(lat, lon) else 0)


def _degrees(letters: str, tick: float, place: int | None) -> str:
    degrees = round(float(wrap_longitude(tick)), 5)
    return f"{abs(degrees):g}°" + (letters[degrees > 0] if degrees % 180 else "")


def _shapes(kind: Literal["land", "borders"], extent: Extent, size: float) -> list[Floats]:
    points = coastlines(kind, coast_scale(size))
    pieces = np.split(points, np.flatnonzero(np.isnan(points[:, 0])))
    low, high, seen = np.array(extent[::2]), np.array(extent[1::2]), []
    for shape in (each[np.isfinite(each[:, 0])] for each in pieces if len(each) > 2):
        for turn in np.array([[-360, 0], [0, 0], [360, 0]]):
            if (shape.min(0) + turn <= high).all() and (shape.max(0) + turn >= low).all():
                seen.append(shape + turn)
    return seen


def x_of(axes: Axes, lon: Any) -> Floats:
    """Where longitudes are drawn on this map."""
    return wrap_longitude(lon, float(np.mean(axes.get_xlim())))


def paint(axes: Axes, picture: Picture, **style: Any) -> Any:
    """Draw a grid as an image, or places as dots."""
    if picture.values.ndim == 2:
        options: dict[str, Any] = {
            "origin": "lower",
            "interpolation": "none",
            "aspect": axes.get_aspect(),
        }
        return axes.imshow(picture.values, extent=picture.extent, zorder=1, **options, **style)
    size = float(np.clip(4500 / max(len(picture.x), 1), 2, 18))
    dots: dict[str, Any] = {"s": size, "edgecolors": "#222", "linewidths": size / 50, "zorder": 3}
    many = len(picture.x) > 5000
    x = x_of(axes, picture.x)
    return axes.scatter(x, picture.lat, c=picture.values, rasterized=many, **dots, **style)


def key(axes: Axes, colours: ScalarMappable, label: str, **options: Any) -> None:
    """A colour bar of the map's own height."""
    bar = axes.figure.colorbar(colours, ax=axes, pad=0.02, aspect=18, fraction=0.04, **options)
    bar.set_label(label, size=POINTS)
    bar.ax.tick_params(labelsize=POINTS - 1, length=2)


def entitle(axes: Axes, title: str) -> None:
    """A panel's title."""
    axes.set_title(title, loc="left", size=POINTS + 1)


def with_units(name: object, array: xr.DataArray) -> str:
    """A name, and the array's units if it has any."""
    return f"{name} ({units})" if (units := array.attrs.get("units")) else str(name)
