"""The covariance matrix beside its sparse inverse."""

from typing import NamedTuple

import numpy as np
import panel as pn
from bokeh.models import ColumnDataSource, HoverTool, Range1d
from numpy.typing import NDArray

from isopleth.network.anomalies import Anomalies
from isopleth.network.result import ClimateNetwork
from isopleth_app.look import Scale, chart
from isopleth_app.maps.layers import Key
from isopleth_app.parts.layout import plotted, room

_MOST_PIXELS = 450


class Matrices(NamedTuple):
    """Both have a unit diagonal. The inverse is NaN where it is exactly zero."""

    covariance: NDArray[np.float32]
    inverse: NDArray[np.float32]
    nodes: int
    links: int


def matrices_of(anomalies: Anomalies, network: ClimateNetwork) -> Matrices:
    """Where nodes outnumber pixels: every few covariances, and the inverse's largest entries."""
    nodes = len(anomalies.nodes)
    block = -(-nodes // _MOST_PIXELS)
    covariance = anomalies.correlation[::block, ::block].astype(np.float32)
    edges = network.edges.sort_values("partial_correlation", key=abs)
    rows, columns = np.sort([edges["node_a"] // block, edges["node_b"] // block], axis=0)
    inverse = np.full_like(covariance, np.nan)
    inverse[rows, columns] = inverse[columns, rows] = -edges["partial_correlation"]
    np.fill_diagonal(inverse, 1)
    return Matrices(covariance, inverse, nodes, len(edges))


class MatrixPair(pn.viewable.Viewer):
    """Two images that share a zoom, with the nodes in the order of their table."""

    def __init__(self, nodes: int) -> None:
        super().__init__()
        ranges = {"x_range": Range1d(0, nodes), "y_range": Range1d(nodes, 0)}
        self._plots, self._keys, self._sources = [], [], []
        self._drawn: Matrices | None = None
        for name in "covariance", "inverse":
            plot = chart("", tools="pan,wheel_zoom,reset", active_scroll="wheel_zoom", **ranges)
            plot.update(toolbar_location="left", outline_line_color="#8d949c")
            plot.toolbar.update(logo=None, autohide=True)
            plot.grid.visible, plot.axis.axis_label = False, "Node"
            key, source = Key(plot, "below"), ColumnDataSource({"image": []}, name=name)
            place = {"x": 0, "y": 0, "dw": nodes, "dh": nodes}
            plot.image("image", source=source, color_mapper=key.mapper, **place)
            plot.add_tools(HoverTool(tooltips=[("Nodes", "$y{0}, $x{0}"), ("Value", "@image")]))
            self._plots.append(plot)
            self._keys.append(key)
            self._sources.append(source)

    def __panel__(self) -> pn.Row:
        return pn.Row(*map(plotted, self._plots), margin=(0, 8, 8, 8), **room(1))

    def show(self, matrices: Matrices) -> None:
        """The covariance is sent only when it changes, which lambda does not make it do."""
        covariance, inverse, nodes, links = matrices
        if not self._drawn or not np.array_equal(self._drawn.covariance, covariance):
            self._sources[0].data = {"image": [covariance]}
        self._sources[1].data, self._drawn = {"image": [inverse]}, matrices
        zeros = 1 - (nodes + 2 * links) / nodes**2
        self._plots[0].title.text.text = "Covariance of the standardised anomalies"
        self._plots[1].title.text.text = f"Its sparse inverse: {zeros:.1%} zeros, left blank"
        sizes = np.abs(inverse[np.abs(inverse) < 1])
        limit = float(f"{np.quantile(sizes, 0.8):.1g}") if len(sizes) else 1
        self._keys[0].show(Scale.diverging("Correlation", 1))
        self._keys[1].show(Scale.diverging("Precision, scaled to a unit diagonal", limit))
