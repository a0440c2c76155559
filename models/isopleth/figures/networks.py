"""The figure of a network: of one period, of each window, or of two periods compared."""

from collections.abc import Iterator
from typing import Any

import cmocean
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from isopleth.figures import maps
from isopleth.figures.cells import PALE, cells_of
from isopleth.figures.links import CHANGES, MOST_LINKS, MOST_LINKS_OVER_CELLS, strongest, verdict
from isopleth.figures.sampling import Picture, around
from isopleth.io.graphs import great_circles
from isopleth.network.result import Comparison
from isopleth.progress import Progress

_SIGNS = {"positive": "#c8442c", "negative": "#2166ac"}


def network_frames(
    whole: Any, shown: list[Any], progress: Progress, remark: str = ""
) -> Iterator[Figure]:
    """The figure for each of the `shown` networks, all on one map and one scale."""
    if isinstance(whole, Comparison):
        yield _comparison(shown[0], remark)
        return
    painter = _Painter(whole.nodes)
    figure = maps.sheet(maps.height_of(painter.extent, 6) + 1.0)
    axes, colours = figure.subplots(), _degree_colours(shown)
    maps.base(axes, painter.extent)
    painter.key(axes, colours, "Links at each place")
    _legend(figure, _SIGNS, remark)
    for i, network in enumerate(shown):
        progress(i / len(shown), "Drawing")
        drawn = painter.draw(axes, network.edges, network.nodes["degree"], colours)
        count = painter.count(network.edges)
        maps.entitle(axes, f"{_span(network)}: {count}, λ = {network.lam:.3g}")
        yield figure
        if i < len(shown) - 1:
            for each in drawn:
                each.remove()


def _comparison(change: Comparison, remark: str) -> Figure:
    """Both periods, over their difference and its test."""
    painter, periods = _Painter(change.nodes, shrink=0.55), [change.first, change.second]
    figure = maps.sheet(2 * maps.height_of(painter.extent, 2.7, most=3) + 1.6)
    figure.set_layout_engine("constrained")
    (*panels, test), colours = figure.subplots(2, 2).flat, _degree_colours(periods)
    for axes in panels:
        maps.base(axes, painter.extent, ticks=4)
    for axes, period in zip(panels, periods, strict=False):
        painter.draw(axes, period.edges, period.nodes["degree"], colours)
        painter.key(axes, colours, "Links at each place")
        maps.entitle(axes, f"{_span(period)}\n{painter.count(period.edges)}")
    gain = change.nodes["degree_second"] - change.nodes["degree_first"]
    limit = max(gain.abs().max(), 1)
    colours = ScalarMappable(Normalize(-limit, limit), "PRGn")
    painter.draw(panels[2], change.edges, gain, colours)
    painter.key(panels[2], colours, "Change in links")
    counts = (f"{(change.edges['change'] == name).sum():,} {name}" for name in reversed(CHANGES))
    drawn = f", {painter.most:,} drawn" * (len(change.edges) > painter.most)
    maps.entitle(panels[2], f"The change, at λ = {change.lam:.3g}{drawn}\n" + ", ".join(counts))
    _against_chance(test, change)
    _legend(figure, _SIGNS | CHANGES, remark)
    return figure


def _against_chance(axes: Axes, change: Comparison) -> None:
    shuffled, observed = change.shuffled["turnover"], change.summary["observed"]["turnover"]
    axes.hist(shuffled, 15, color=CHANGES["kept"], label=f"{len(shuffled)} shuffles")
    axes.axvline(observed, color="#f0308c", label=f"Observed, {observed:.0%}")
    axes.set_xlabel("Turnover, before filters", size=maps.POINTS)
    axes.xaxis.set(
        major_locator=MaxNLocator(5, steps=[1, 2, 5, 10]), major_formatter=PercentFormatter(1, 0)
    )
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.tick_params(labelsize=maps.POINTS - 1, length=2.5)
    axes.spines[["top", "right"]].set_visible(False)
    axes.margins(y=0.35)
    axes.legend(fontsize=maps.POINTS - 1, loc="upper center", edgecolor="none", framealpha=0.9)
    maps.entitle(axes, f"More than noise?\n{verdict(change.p_value)}")


class _Painter:
    """Draws networks of the same nodes. `shrink` suits dots and lines to a smaller map."""

    def __init__(self, nodes: pd.DataFrame, shrink: float = 1.0) -> None:
        self._places = nodes["lat"].to_numpy(), nodes["lon"].to_numpy()
        self._cells, self._shrink = cells_of(nodes), shrink
        self.extent = around(*self._places, 0.04)
        self.most = MOST_LINKS_OVER_CELLS if self._cells else MOST_LINKS

    def count(self, edges: pd.DataFrame) -> str:
        drawn = f", the strongest {self.most:,} drawn" * (len(edges) > self.most)
        return f"{len(edges):,} links{drawn}"

    def key(self, axes: Axes, colours: ScalarMappable, label: str) -> None:
        ticks = MaxNLocator(6, steps=[1, 2, 5, 10], integer=True)
        maps.key(axes, colours, label, ticks=ticks, alpha=PALE if self._cells else None)

    def draw(
        self, axes: Axes, edges: pd.DataFrame, values: pd.Series, colours: ScalarMappable
    ) -> list[Artist]:
        style = {"cmap": colours.cmap, "norm": colours.norm}
        if self._cells:
            nodes = maps.paint(axes, self._cells.picture(values), alpha=PALE, **style)
        else:
            nodes = maps.paint(axes, Picture(*self._places, values.to_numpy()), **style)
            nodes.set_sizes(nodes.get_sizes() * self._shrink**2)
        return [nodes, axes.add_collection(self._links(axes, strongest(edges, self.most)))]

    def _links(self, axes: Axes, edges: pd.DataFrame) -> LineCollection:
        strength = edges["partial_correlation"].to_numpy(float)
        if "change" in edges:
            # A link that comes or goes is a weak one, and would be lost among those that stay.
            names, share = edges["change"].to_numpy(), np.where(edges["change"] == "kept", 0.1, 0.5)
        else:
            names = np.where(strength < 0, "negative", "positive")
            share = np.abs(strength) / (np.abs(strength).max(initial=0) or 1)
        ends, (west, east) = edges[["lat_a", "lon_a", "lat_b", "lon_b"]].to_numpy(), axes.get_xlim()
        # Weak links fade as links grow many, or they would hide the strong ones.
        faintest, hues = np.clip(300 / max(len(edges), 1), 0.04, 0.6), _SIGNS | CHANGES
        lines, colours, widths = [], [], []
        for arc, name, weight in zip(great_circles(*ends.T), names, share, strict=True):
            for turn in (-360, 0, 360, 720):
                if arc[:, 0].min() + turn < east and arc[:, 0].max() + turn > west:
                    lines.append(np.add(arc, (turn, 0)))
                    colours.append(to_rgba(hues[name], faintest + (0.9 - faintest) * weight))
                    widths.append((0.25 + 1.25 * weight) * (0.4 if self._cells else self._shrink))
        return LineCollection(lines, colors=colours, linewidths=widths, zorder=2.5)


def _degree_colours(networks: list[Any]) -> ScalarMappable:
    most = max(int(each.nodes["degree"].max()) for each in networks)
    return ScalarMappable(Normalize(0, max(most, 1)), cmocean.cm.tempo)


def _legend(figure: Figure, kinds: dict[str, str], remark: str) -> None:
    figure.legend(
        handles=[Line2D([], [], color=c, label=f"{k.capitalize()} link") for k, c in kinds.items()],
        title=remark or None,
        title_fontsize=maps.POINTS,
        loc="outside lower center",
        ncols=len(kinds),
        frameon=False,
        fontsize=maps.POINTS,
    )


def _span(network: Any) -> str:
    return f"{network.attrs['start']:.10} to {network.attrs['end']:.10}"
