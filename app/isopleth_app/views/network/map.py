"""One map of the Network tab."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from bokeh.models import PlainText, Title

from isopleth.figures.cells import Cells
from isopleth.figures.links import CHANGES, MOST_LINKS, MOST_LINKS_OVER_CELLS, strongest
from isopleth_app.look import ALARM, legend_below
from isopleth_app.maps.geomap import GeoMap
from isopleth_app.maps.links import NEGATIVE, POSITIVE, Links
from isopleth_app.maps.region import Region
from isopleth_app.views.network import words
from isopleth_app.views.network.nodes import NodeDots, NodeImage

THREE_IN_A_ROW = 1.3
"""The widest maps, over their height, of which a comparison puts three in a row."""
_SIGNS = {"positive link": POSITIVE, "negative link": NEGATIVE}
_MEASURES = [("Links", "@degree"), ("Community", "@community")]
_FEW_LINKS = 300
"""Fewer links than this hide nothing, so all are drawn boldly, as any are over an image."""


class NetworkMap:
    """Nodes, the strongest links in view, and a ring round the chosen node.

    `name` is "network", or in a comparison "first", "second" or "change".
    """

    def __init__(self, name: str, nodes: pd.DataFrame, cells: Cells | None, geomap: GeoMap) -> None:
        self.map = geomap
        self._places = nodes[["lat", "lon"]].to_numpy()
        self._title = PlainText(text="")
        geomap.figure.title = Title(text=self._title)
        kinds: Mapping[str, str] = CHANGES if name == "change" else _SIGNS
        self._links = Links(geomap, f"{name} links", list(kinds.values()))
        # A legend leaves out the swatch of a line without data, which any band may be.
        swatch = partial(geomap.figure.line, [np.nan], [np.nan], width=2)
        legend_below(geomap.figure, {k.capitalize(): swatch(color=c) for k, c in kinds.items()})
        in_a_row = name != "network" and geomap.region.aspect <= THREE_IN_A_ROW
        self.key = geomap.key("below" if in_a_row else "right")
        geomap.figure.update(toolbar_inner=True, toolbar_location="right", min_border_left=44)
        if name != "network" and not in_a_row:
            geomap.figure.min_border_right = 80
        tooltips = [("Change", "@colour")] if name == "change" else _MEASURES
        shrink = 1.0 if name == "network" else 0.65
        given = geomap, f"{name} nodes", nodes, tooltips, self.key
        self.nodes = NodeImage(*given, cells) if cells else NodeDots(*given, shrink)
        self._most = MOST_LINKS_OVER_CELLS if cells else MOST_LINKS
        self._ring = geomap.points(
            f"{name} chosen", size=17, fill_color=None, line_color=ALARM, line_width=2.5
        )
        self._edges, self._node, self._heading = pd.DataFrame(), -1, ""

    def show_links(self, edges: pd.DataFrame, node: int, heading: str, window: Region) -> None:
        """Draw these links, or only one node's."""
        if node >= 0:
            edges = edges[(edges["node_a"] == node) | (edges["node_b"] == node)]
        self._edges, self._node, self._heading = edges, node, heading
        self._ring.show(*self._places[[node] if node >= 0 else []].T)
        self._draw(window)

    def follow(self, window: Region) -> None:
        """The view has moved, so other links may be the strongest in it."""
        if len(self._edges) > self._most:
            self._draw(window)

    def _draw(self, window: Region) -> None:
        edges, in_view = self._edges, None
        if len(edges) > self._most:
            lat, x = self._places[:, 0], self.map.region.x(self._places[:, 1])
            seen = (window.south <= lat) & (lat <= window.north)
            seen &= (window.west <= x) & (x <= window.east)
            edges = edges[seen[edges["node_a"]] | seen[edges["node_b"]]]
            edges, in_view = strongest(edges, self._most), len(edges)
        self._title.text = words.map_title(self._heading, len(edges), in_view, self._node)
        ends = edges["lat_a"], edges["lon_a"], edges["lat_b"], edges["lon_b"]
        few = len(edges) < _FEW_LINKS or isinstance(self.nodes, NodeImage)
        if "change" in edges:
            kind = pd.Index(CHANGES).get_indexer(pd.Index(edges["change"]))
            # A link that comes or goes is a weak one, and would be lost among those that stay.
            weight = np.where(edges["change"] == "kept", 0.2, 0.5) + few / 4 + (self._node >= 0)
            self._links.show(*ends, weight, kind=kind, strong=1)
        else:
            strong = float(edges["partial_correlation"].abs().median()) / 2 if few else None
            strong = 0.0 if self._node >= 0 else strong
            self._links.show(*ends, edges["partial_correlation"], strong=strong)
