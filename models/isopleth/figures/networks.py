"""The figure of a network: of one period, of each window, or of two periods compared."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import cmocean
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from isopleth.errors import InputError
from isopleth.figures import maps
from isopleth.figures.sampling import Picture, around
from isopleth.io.graphs import great_circle
from isopleth.progress import Progress

MOST_LINKS = 20_000
_SIGNS = {"positive": "#c8442c", "negative": "#2166ac"}
_CHANGES = {"kept": "#9a9a9a", "lost": "#d95f02", "gained": "#1b7f9e"}


def network_frames(
    whole: Any, shown: list[Any], progress: Progress, remark: str = ""
) -> Iterator[Figure]:
    """The figure for each of the `shown` networks, all on one map and one scale."""
    extent = around(whole.nodes["lat"], whole.nodes["lon"], 0.04)
    figure = maps.sheet(maps.height_of(extent, 6) + 1.0)
    axes = figure.subplots()
    maps.base(axes, extent)
    kinds = _CHANGES if "change" in whole.edges else _SIGNS
    handles = [Line2D([], [], color=c, label=f"{k.capitalize()} link") for k, c in kinds.items()]
    figure.legend(
        handles=handles,
        title=remark or None,
        title_fontsize=maps.POINTS,
        loc="outside lower center",
        ncols=3,
        frameon=False,
        fontsize=maps.POINTS,
    )
    most = max(int(_degrees(each).max()) for each in shown)
    colours = ScalarMappable(Normalize(0, max(most, 1)), cmocean.cm.tempo)
    maps.key(axes, colours, "Links at each place")
    for i, network in enumerate(shown):
        progress(i / len(shown), "Drawing")
        nodes = network.nodes
        places = Picture(nodes["lat"].to_numpy(), nodes["lon"].to_numpy(), _degrees(network))
        dots = maps.paint(axes, places, cmap=colours.cmap, norm=colours.norm)
        lines = _links(axes, network.edges, kinds)
        maps.entitle(axes, _title(network))
        yield figure
        if i < len(shown) - 1:
            dots.remove()
            lines.remove()


def filtered(network: Any, min_km: float, min_stability: float) -> Any:
    """The network with only the links that are long enough and stable enough."""
    edges, stability = network.edges, network.edges.filter(like="stability")
    if min_stability and stability.columns.empty:
        raise InputError("These links have no stability. Find the network with resamples=20.")
    stable = stability.max(axis=1) >= min_stability - 1e-9 if min_stability else True
    return replace(network, edges=edges[(edges["distance_km"] >= min_km) & stable])


def _degrees(network: Any) -> Any:
    ends = pd.concat([network.edges["node_a"], network.edges["node_b"]])
    return ends.value_counts().reindex(network.nodes.index, fill_value=0).to_numpy()


def _title(network: Any) -> str:
    periods = [network.first, network.second] if hasattr(network, "first") else [network]
    spans = " against ".join(f"{p.attrs['start']:.10} to {p.attrs['end']:.10}" for p in periods)
    count = len(network.edges)
    drawn = f", the strongest {MOST_LINKS:,} drawn" * (count > MOST_LINKS)
    return f"{spans}: {count:,} links{drawn}, λ = {network.lam:.3g}"


def _links(axes: Axes, edges: pd.DataFrame, kinds: dict[str, str]) -> LineCollection:
    strength = edges["partial_correlation"].abs().to_numpy(float)
    order = np.argsort(strength)[-MOST_LINKS:]
    edges, share = edges.iloc[order], strength[order] / (strength.max(initial=0) or 1)
    signs = np.where(edges["partial_correlation"] < 0, "negative", "positive")
    names = edges.get("change", signs)
    ends, (west, east) = edges[["lat_a", "lon_a", "lat_b", "lon_b"]].to_numpy(), axes.get_xlim()
    # Weak links fade as links grow many, or they would hide the strong ones.
    faintest = np.clip(300 / max(len(edges), 1), 0.04, 0.6)
    lines, colours, widths = [], [], []
    for link, name, weight in zip(ends, names, share, strict=True):
        arc = great_circle(*link)
        for turn in (-360, 0, 360, 720):
            if arc[:, 0].min() + turn < east and arc[:, 0].max() + turn > west:
                lines.append(np.add(arc, (turn, 0)))
                colours.append(to_rgba(kinds[name], faintest + (0.9 - faintest) * weight))
                widths.append(0.25 + 1.25 * weight)
    links = LineCollection(lines, colors=colours, linewidths=widths, zorder=2.5)
    axes.add_collection(links)
    return links
