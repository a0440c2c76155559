"""The peer for launch times: a bare Panel page with one GeoViews map."""

import sys

import cartopy.crs as ccrs
import geoviews as gv
import numpy as np
import panel as pn

gv.extension("bokeh")


def page() -> pn.pane.HoloViews:
    """A field and stations. There are no coastlines, since GeoViews would download them."""
    lon, lat = np.linspace(5, 15, 200), np.linspace(47, 55, 150)
    field = gv.Image((lon, lat, np.add.outer(lat, lon)), crs=ccrs.PlateCarree())
    stations = gv.Points(np.column_stack([lon[::4], lat[::3]]))
    return pn.pane.HoloViews((field * stations).opts(width=800, height=600))


if __name__ == "__main__":
    port = int(sys.argv[sys.argv.index("--port") + 1])
    pn.serve(page, port=port, address="127.0.0.1", show=False)
