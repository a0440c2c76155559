"""The maps and charts, built once for some nodes and then fed pictures."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import pandas as pd
import panel as pn
from bokeh.models import PlainText, Title
from bokeh.transform import transform

from isopleth.network.anomalies import Anomalies
from isopleth_app.look import ALARM, BASELINE, Look, Scale, legend_below
from isopleth_app.maps.geomap import GeoMap
from isopleth_app.maps.links import NEGATIVE, POSITIVE, Links
from isopleth_app.maps.region import Region
from isopleth_app.parts.layout import plotted, room
from isopleth_app.parts.table import Table
from isopleth_app.views.network import charts, figures
from isopleth_app.views.network.picture import Layer, Picture, names_of

SIGNS = {"Positive link": POSITIVE, "Negative link": NEGATIVE}
CHANGES = {"Kept": BASELINE, "Lost": "#a04fd0", "Gained": "#17a35c"}
_THREE_IN_A_ROW, _CHARTS_BESIDE = 1.3, 2.0
"""The widest maps, over their height, that suit each layout."""
_TOOLTIPS = [("Node", "@name"), ("Links", "@degree"), ("Community", "@community")]


class NetworkMap:
    """Links, the nodes over them, and a ring round the chosen node."""

    def __init__(
        self,
        name: str,
        nodes: pd.DataFrame,
        look: Look,
        kinds: Mapping[str, str] = SIGNS,
        linked: "NetworkMap | None" = None,
    ) -> None:
        region = Region.around(nodes["lat"], nodes["lon"], margin=0.03)
        geomap = GeoMap(region, look, linked=linked.map if linked else None)
        self.map: GeoMap = geomap
        self._places = nodes[["lat", "lon"]].to_numpy()
        self.title = PlainText(text="")
        geomap.figure.title = Title(text=self.title)
        self._links = Links(geomap, f"{name} links", list(kinds.values()))
        # A legend leaves out the swatch of a line without data, which any band may be.
        swatch = partial(geomap.figure.line, [np.nan], [np.nan], width=2)
        legend_below(geomap.figure, {kind: swatch(color=hue) for kind, hue in kinds.items()})
        in_a_row = name != "network" and region.aspect <= _THREE_IN_A_ROW
        self.key = geomap.key("below" if in_a_row else "right")
        geomap.figure.update(toolbar_inner=True, toolbar_location="right", min_border_left=44)
        if name != "network" and not in_a_row:
            geomap.figure.min_border_right = 80
        self.key.mapper.nan_color = f"{BASELINE}55"
        self.nodes = geomap.points(
            f"{name} nodes",
            tooltips=_TOOLTIPS if kinds is SIGNS else [_TOOLTIPS[0], ("Change", "@colour")],
            columns=["colour"],
            fill_color=transform("colour", self.key.mapper),
            line_color=None,
        )
        blank = {"colour": np.full(len(nodes), np.nan)}
        self.nodes.show(nodes["lat"], nodes["lon"], name=names_of(nodes), **blank)
        self._ring = geomap.points(
            f"{name} chosen", size=17, fill_color=None, line_color=ALARM, line_width=2.5
        )
        self.size = float(np.clip(135 / np.sqrt(len(nodes)), 2.5, 9))

    def draw_links(self, edges: pd.DataFrame, node: int, kind: pd.Series | None = None) -> None:
        """Draw the strongest of these links, or only one node's."""
        strong, size = None, edges["partial_correlation"].abs()
        if node >= 0:
            edges = edges[(edges["node_a"] == node) | (edges["node_b"] == node)]
            strong = 0.0
        elif len(edges) > figures.MOST_LINKS_DRAWN:
            edges = edges.loc[size.nlargest(figures.MOST_LINKS_DRAWN).index]
        elif len(edges) < figures.FEW_LINKS:
            strong = float(size.median()) / 2
        ends = edges["lat_a"], edges["lon_a"], edges["lat_b"], edges["lon_b"]
        if kind is None:
            self._links.show(*ends, edges["partial_correlation"], strong=strong)
        else:
            # A link that comes or goes is a weak one, and would be lost among those that stay.
            weight = np.where(kind[edges.index] == 0, 0.2, 0.5) + (node >= 0)
            self._links.show(*ends, weight, kind=kind[edges.index], strong=1)
        self._ring.show(*self._places[[node] if node >= 0 else []].T)

    def draw(self, layer: Layer, picture: Picture) -> None:
        """Draw a network. The nodes' places and names are in the browser already."""
        node = picture.settings["node"]
        self.draw_links(layer.edges, node)
        self.key.show(picture.scale, picture.scale.title != "Community")
        measures = ("colour", "degree", "community")
        self.nodes.source.data.update({k: layer.nodes[k].to_numpy(np.float32) for k in measures})
        filled = node >= 0 or picture.settings["colour"] == "community"
        self.nodes.renderer.glyph.size = self.size * (1.5 if filled else 1)


class Stage(pn.viewable.Viewer):
    """One network, or two periods and their difference. `clicked` is given a node's number."""

    def __init__(
        self, nodes: pd.DataFrame, compares: bool, look: Look, clicked: Callable[[int], None]
    ) -> None:
        super().__init__()
        self._compares = compares
        self._charted: tuple[Anomalies, int] | None = None
        self.maps = [NetworkMap("first" if compares else "network", nodes, look)]
        self._series = charts.Series()
        self._series_pane = plotted(self._series.figure)
        if compares:
            self.maps.append(NetworkMap("second", nodes, look, linked=self.maps[0]))
            self.maps.append(NetworkMap("change", nodes, look, CHANGES, self.maps[0]))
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
            self._others = plotted(self._course.figure), plotted(self._degrees.figure)
        self._bars_pane = plotted(self._bars.figure)
        for each in self.maps:
            each.size *= 0.65 if compares else 1
            each.nodes.on_click(clicked)

    def __panel__(self) -> pn.layout.ListLike:
        maps, whole = [each.map for each in self.maps], {"margin": (0, 8), **room(1)}
        aspect, below = maps[0].region.aspect, [self._bars_pane, self._series_pane]
        if not self._compares:
            outer, inner = (pn.Column, pn.Row) if aspect > _CHARTS_BESIDE else (pn.Row, pn.Column)
            return outer(*maps, inner(*self._others, *below, **room(0.36)), **whole)
        if aspect > _THREE_IN_A_ROW:
            corner = pn.Column(self._table, pn.Row(*below, **room(1)), margin=4, **room(1))
            rows = pn.Row(*maps[:2], **room(1)), pn.Row(maps[2], corner, **room(1))
        else:
            table = pn.Column(self._table, **room(1))
            rows = pn.Row(*maps, **room(1)), pn.Row(*below, table, **room(0.34))
        return pn.Column(*rows, **whole)

    def draw(self, picture: Picture) -> None:
        """Send the browser a picture's data, and nothing else."""
        node, anomalies = picture.settings["node"], picture.study.anomalies
        for each, layer in zip(self.maps, picture.layers, strict=False):
            each.draw(layer, picture)
            each.title.text = figures.map_title(layer, picture)
        if node >= 0 and (anomalies, node) != self._charted:
            self._charted = anomalies, node
            self._series.show(self.maps[0].nodes.source.data["name"][node], anomalies.series(node))
        self._series_pane.visible = node >= 0
        (self._draw_change if self._compares else self._draw_charts)(picture)

    def close(self) -> None:
        """Let go of the theme."""
        for each in self.maps:
            each.map.close()

    def _draw_charts(self, picture: Picture) -> None:
        windows, settings = picture.study.windows, picture.settings
        self._bars.show(picture.layers[0].network.edges["distance_km"], settings["min_km"])
        self._others[0].visible = bool(windows)
        self._others[1].visible = not windows and settings["node"] < 0
        if self._others[1].visible:
            degrees = picture.layers[0].nodes["degree"]
            self._degrees.show(degrees, degrees.mean())
        self._bars_pane.visible = not windows or settings["node"] < 0
        if windows and not picture.is_sketch:
            table, time = picture.result.windows, picture.study.anomalies.time
            middles = charts.milliseconds(time[[rows[len(rows) // 2] for rows in windows]])
            self._course.show(middles, table["links"], table["turnover"], "Turnover")
            self._course.mark(middles[settings["frame"]])

    def _draw_change(self, picture: Picture) -> None:
        changes, result = picture.changes, picture.result
        kind = changes["change"].map({name.lower(): k for k, name in enumerate(CHANGES)})
        self.maps[2].draw_links(changes, picture.settings["node"], kind)
        self.maps[2].title.text = "Links gained, lost and kept"
        before, after = (layer.nodes["degree"].to_numpy(np.float32) for layer in picture.layers)
        scale = Scale.diverging("Change in degree", np.abs(after - before).max())
        # Maps that share a zoom must be of one size, so all three have a colour bar or none.
        self.maps[2].key.show(scale, self.maps[0].key.bar.visible)
        self.maps[2].nodes.source.data.update(colour=after - before)
        self.maps[2].nodes.renderer.glyph.size = self.maps[2].size
        turnover = result.summary.loc["turnover", "observed"]
        self._bars.show([] if picture.is_sketch else result.shuffled["turnover"], turnover)
        self._table.param.update(figures.change_table(picture))
