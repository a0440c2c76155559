"""The peer of `benchmarks.replay_page`: the same page, but a DynamicMap rebuilds each frame."""

import sys
from collections.abc import Callable

import cartopy.crs as ccrs
import geoviews as gv
import holoviews as hv
import panel as pn

from isopleth_app.cli import main
from isopleth_app.look import Look
from isopleth_app.views.replay import view
from isopleth_app.views.replay.frames import Frame
from isopleth_app.views.replay.scene import Scene
from isopleth_app.views.replay.stage import Stage

hv.extension("bokeh")
hv.renderer("bokeh").webgl = False  # three times faster without a GPU


class RebuiltStage(Stage):
    """Land is composed once, and only the layers that change are rebuilt."""

    def __init__(self, scene: Scene, look: Look, choose: Callable[[str], object]) -> None:
        super().__init__(scene, look, choose)
        self._pipe, self._holder = hv.streams.Pipe(data=None), pn.Column(sizing_mode="stretch_both")

    def __panel__(self) -> pn.Column:
        return self._holder

    def draw(self, frame: Frame, playing: bool = False) -> None:
        self._pipe.send(frame)
        if not len(self._holder):
            flat = ccrs.PlateCarree(180)
            shore = self.scene.region.outlines("land") - (180, 0)
            land = gv.Polygons([shore], crs=flat).opts(projection=flat, color="lightgrey")
            moving = hv.DynamicMap(lambda data: self._map_of(data, flat), streams=[self._pipe])
            charts = [hv.DynamicMap(f, streams=[self._pipe]) for f in (_errors, _history, _widths)]
            whole = (moving * land).opts(width=1000, height=340, xlim=(-52, 94), ylim=(-22, 22))
            self._holder[:] = [whole, pn.Row(*(c.opts(width=330, height=200) for c in charts))]

    def _map_of(self, frame: Frame, flat: ccrs.CRS) -> hv.Overlay:
        def points(at: dict, *names: str) -> gv.Points:
            columns = self.scene.region.x(at["lon"]) - 180, at["lat"], *(at[n] for n in names)
            return gv.Points(columns, vdims=list(names), crs=flat).opts(projection=flat)

        colours = {"cmap": list(frame.scale.palette), "clim": (frame.scale.low, frame.scale.high)}
        field = gv.Image((self.scene.x - 180, self.scene.lat, frame.field), crs=flat)
        return (
            field.opts(projection=flat, colorbar=True, tools=["hover"], **colours)
            * points(frame.stations, "colour").opts(color="colour", size=9, **colours)
            * points(frame.surprises).opts(size=20, fill_alpha=0)
        )


def _errors(data: Frame) -> hv.Overlay:
    return hv.Overlay([hv.Curve(data.errors, "time", name) for name in ("model", "baseline")])


def _history(data: Frame) -> hv.Overlay:
    history = {"date" if name == "time" else name: v for name, v in data.history.items()}
    band = hv.Area(history, "date", ["low", "high"])
    return band * hv.Curve(history, "date", "predicted") * hv.Scatter(history, "date", "observed")


def _widths(data: Frame) -> hv.Bars:
    return hv.Bars((list(data.scene.problem.columns), data.bandwidths), "input", "bandwidth")


if __name__ == "__main__":
    view.Stage = RebuiltStage
    main(sys.argv[1:])
