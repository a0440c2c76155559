"""The maps and charts, built once for some nodes and then fed pictures."""

from collections.abc import Callable

import pandas as pd
import panel as pn

from isopleth.figures.cells import cells_of
from isopleth.network.anomalies import Anomalies
from isopleth_app.look import Look, Scale
from isopleth_app.maps.geomap import GeoMap
from isopleth_app.maps.region import Region
from isopleth_app.maps.zoom import Zoom
from isopleth_app.parts.layout import plotted, room
from isopleth_app.parts.table import Table
from isopleth_app.views.network import charts, words
from isopleth_app.views.network.map import THREE_IN_A_ROW, NetworkMap
from isopleth_app.views.network.nodes import names_of
from isopleth_app.views.network.picture import Picture

_CHARTS_BESIDE = 1.9
"""The widest map, over its height, that has its charts beside it and not below."""


class Stage(pn.viewable.Viewer):
    """One network, or two periods and their difference. `clicked` is given a node's number."""

    def __init__(
        self, nodes: pd.DataFrame, compares: bool, look: Look, clicked: Callable[[int], None]
    ) -> None:
        super().__init__()
        self._compares = compares
        self._charted: tuple[Anomalies, int] | None = None
        region, cells = Region.around(nodes["lat"], nodes["lon"], margin=0.03), cells_of(nodes)
        names = ["first", "second", "change"] if compares else ["network"]
        first = GeoMap(region, look)
        bases = [first, *(GeoMap(region, look, linked=first) for _ in names[1:])]
        self.maps = [NetworkMap(n, nodes, cells, b) for n, b in zip(names, bases, strict=True)]
        self._zoom = Zoom(region, self._follow)
        self._series = charts.Series()
        if compares:
            labels = "Shuffles", "Observed"
            self._bars = charts.Histogram("shuffles", "Turnover against chance", "0%", labels)
            self._table = Table(
                label="Change against chance", sizing_mode="stretch_width", height=110, margin=4
            )
        else:
            labels = "Links", "Shortest shown"
            self._bars = charts.Histogram("lengths", "Link length (km)", "0,0", labels)
            self._course = charts.LinkCurve("windows", "Through time, before filters", dated=True)
            self._degrees = charts.Histogram("degrees", "Links at a node", "0,0", ("Nodes", "Mean"))
        for each in self.maps:
            self._zoom.follow(each.map.figure)
            each.nodes.on_click(clicked)

    def __panel__(self) -> pn.layout.ListLike:
        maps = [each.map for each in self.maps]
        aspect = maps[0].region.aspect
        below = [plotted(self._bars.figure), plotted(self._series.figure)]
        if not self._compares:
            others = plotted(self._course.figure), plotted(self._degrees.figure)
            outer, inner = (pn.Column, pn.Row) if aspect > _CHARTS_BESIDE else (pn.Row, pn.Column)
            return outer(*maps, inner(*others, *below, **room(0.36)), margin=(0, 8), **room(1))
        if aspect > THREE_IN_A_ROW:
            corner = pn.Column(self._table, pn.Row(*below, **room(1)), margin=4, **room(1))
            rows = pn.Row(*maps[:2], **room(1)), pn.Row(maps[2], corner, **room(1))
        else:
            table = pn.Column(self._table, **room(1))
            rows = pn.Row(*maps, **room(1)), pn.Row(*below, table, **room(0.34))
        return pn.Column(*rows, margin=(0, 8, 8, 8), **room(1))

    def draw(self, picture: Picture) -> None:
        """Send the browser a picture's data, and nothing else."""
        node, anomalies = picture.settings["node"], picture.study.anomalies
        bold = node >= 0 or picture.settings["colour"] == "community"
        for each, layer in zip(self.maps, picture.layers, strict=False):
            each.show_links(layer.edges, node, words.heading(layer, picture), self._zoom.window)
            each.key.show(picture.scale, picture.scale.title != "Community")
            each.nodes.show(picture.scale, bold, **layer.nodes[["colour", "degree", "community"]])
        if node >= 0 and (anomalies, node) != self._charted:
            self._charted = anomalies, node
            self._series.show(names_of(anomalies.nodes.iloc[[node]])[0], anomalies.series(node))
        # The figure and not its pane, which loses track after being hidden and shown.
        self._series.figure.visible = node >= 0
        (self._draw_change if self._compares else self._draw_charts)(picture)

    def close(self) -> None:
        """Let go of the theme."""
        for each in self.maps:
            each.map.close()

    def _follow(self) -> None:
        for each in self.maps:
            each.follow(self._zoom.window)

    def _draw_charts(self, picture: Picture) -> None:
        windows, settings = picture.study.windows, picture.settings
        self._bars.show(picture.layers[0].network.edges["distance_km"], settings["min_km"])
        self._course.figure.visible = bool(windows)
        self._degrees.figure.visible = not windows and settings["node"] < 0
        if self._degrees.figure.visible:
            degrees = picture.layers[0].nodes["degree"]
            self._degrees.show(degrees, degrees.mean())
        self._bars.figure.visible = not windows or settings["node"] < 0
        if windows and not picture.is_sketch:
            table, time = picture.result.windows, picture.study.anomalies.time
            middles = charts.milliseconds(time[[rows[len(rows) // 2] for rows in windows]])
            self._course.show(middles, table["links"], table["turnover"], "Turnover")
            self._course.mark(middles[settings["frame"]])

    def _draw_change(self, picture: Picture) -> None:
        change, result, shown = self.maps[2], picture.result, picture.passing
        node, window = picture.settings["node"], self._zoom.window
        change.show_links(shown.edges, node, "Gained, lost and kept", window)
        gain = shown.nodes["degree_second"] - shown.nodes["degree_first"]
        scale = Scale.diverging("Change in degree", gain.abs().max())
        # Maps that share a zoom must be of one size, so all three have a colour bar or none.
        change.key.show(scale, self.maps[0].key.bar.visible)
        change.nodes.show(scale, False, colour=gain)
        turnover = result.summary.loc["turnover", "observed"]
        self._bars.show([] if picture.is_sketch else result.shuffled["turnover"], turnover)
        self._table.param.update(words.change_table(picture))
