"""The figure of a field, and of data as it was read."""

import json
from typing import Any

import cmocean
import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from isopleth.errors import unknown
from isopleth.figures import maps
from isopleth.figures.sampling import Picture, preview, previews, usual_range
from isopleth.gp.stations import station_map
from isopleth.io.tiles import gathered, is_lazy
from isopleth.progress import Progress, silent

_SIDE = 900
_TITLES = {
    "observed": "Observed",
    "prediction": "Predicted",
    "residual": "Observed less predicted",
    "std": "Standard deviation",
    "cluster": "Clusters",
    "held_out": "Held out for the scores",
    "gap": "Gaps: 1 filled, 2 extrapolated",
}


def field_figure(
    field: xr.Dataset, layer: str | None = None, progress: Progress = silent
) -> Figure:
    """A panel for each layer, or the one that is named."""
    if layer is not None and layer not in field.data_vars:
        raise unknown("layer", layer, field.data_vars)
    if is_lazy(field):  # predict it once, and keep only the cells that can be seen
        sizes = field["observed"].sizes
        few = field.thin({dim: -(-size // _SIDE) for dim, size in sizes.items()})
        field = gathered(few, list(sizes), progress, "Predicting")
    settings = json.loads(field.attrs["settings"])
    names = [layer] if layer else list(_TITLES)[: 6 if field["cluster"].max() > 1 else 4]
    if "gap" in field and not layer:
        names[5 if len(names) > 4 else 2] = "gap"
    if "obs" in field.dims:
        gridded, observed = station_map(field), preview(field["observed"], _SIDE)
        pictures = [preview((gridded if n in gridded else field)[n], _SIDE) for n in names]
        extent = preview(gridded["prediction"], 200).extent
    else:
        observed, *pictures = previews([field[name] for name in ("observed", *names)], _SIDE)
        extent = observed.extent
    columns = min(2, len(names))
    rows = len(names) // columns
    height = maps.height_of(extent, 2.5, 2.3) if columns > 1 else maps.height_of(extent, 6)
    figure = maps.sheet(rows * (height + 0.45) + 0.35)
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).flat
    for axes, name, picture, letter in zip(panels, names, pictures, "abcdef", strict=False):
        maps.base(axes, extent, ticks=8 // columns)
        style, bar = _style(name, picture, observed)
        label = field[name].attrs.get("units", "")
        maps.key(axes, maps.paint(axes, picture, **style), label, **bar)
        title = _TITLES.get(name, name.replace("_", " ").capitalize())
        maps.entitle(axes, title if layer else f"({letter}) {title}")
    when = f", {settings['time'].removesuffix('T00:00:00')}" if settings["time"] else ""
    title = f"{settings['target']} from {', '.join(settings['inputs'])}{when}"
    figure.suptitle(title[:110], size=maps.POINTS + 2)
    return figure


def _style(name: str, picture: Picture, observed: Picture) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arguments for painting a layer, and those for its colour bar."""
    if name in ("cluster", "held_out", "gap"):
        count = int(np.nanmax(picture.values, initial=1))
        hues = [*colormaps["tab20"](np.r_[0:14:2, 16, 18, 1:14:2, 17, 19])]
        colours = ListedColormap(["#d0d0d0", *(hues[i % len(hues)] for i in range(count))])
        style = {"cmap": colours, "vmin": -0.5, "vmax": count + 0.5}
        return style, {"ticks": MaxNLocator(integer=True, min_n_ticks=1)}
    if "residual" in name or name == "comparison":
        limit = usual_range(np.abs(picture.values))[1]
        return {"cmap": cmocean.cm.balance, "vmin": -limit, "vmax": limit}, {"extend": "both"}
    low, high = usual_range((observed if name == "prediction" else picture).values)
    colour_map = cmocean.cm.amp if name == "std" else cmocean.cm.thermal
    return {"cmap": colour_map, "vmin": low, "vmax": high}, {"extend": "both"}


def data_figure(data: xr.Dataset, layer: str | None = None) -> Figure:
    """One variable: each place's mean, or a grid's last time."""
    name = next(iter(data)) if layer is None else layer
    if name not in data.data_vars:
        raise unknown("variable", name, data.data_vars)
    array = data[name]
    picture = preview(array, _SIDE)
    figure = maps.sheet(maps.height_of(picture.extent, 6) + 0.7)
    axes = figure.subplots()
    maps.base(axes, picture.extent)
    style, bar = _style("observed", picture, picture)
    maps.key(axes, maps.paint(axes, picture, **style), maps.with_units(name, array), **bar)
    when = f"{np.ravel(array['time'])[-1]!s:.10}" if "time" in array.coords else ""
    detail = "mean at each place" if "obs" in array.dims else when
    maps.entitle(axes, ", ".join(filter(None, [str(name), detail])))
    return figure
