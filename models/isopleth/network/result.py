"""What the network jobs return. Each result has `edges`, `nodes`, `attrs` and `to_dataset()`.

An edge's `node_a` and `node_b` are labels in the index of `nodes`.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from isopleth.network.glasso import GraphicalLassoFit


@dataclass(frozen=True, repr=False, eq=False)
class Network:
    """Links between places."""

    edges: pd.DataFrame
    nodes: pd.DataFrame
    lam: float
    notes: tuple[str, ...]
    """Sentences for the user: what was dropped, what was removed, and why this lambda."""
    attrs: dict[str, Any]

    def to_dataset(self) -> xr.Dataset:
        """The tables as variables on the dimensions `node` and `edge`."""
        variables = _variables(self.nodes, "node") | _variables(self.edges, "edge")
        attrs = self.attrs | {"lam": self.lam, "notes": "\n".join(self.notes)}
        dataset = xr.Dataset(variables, {"node": self.nodes.index.to_numpy()}, attrs)
        dataset["lat"].attrs["units"] = "degrees_north"
        dataset["lon"].attrs["units"] = "degrees_east"
        return dataset.set_coords(["lat", "lon"])

    def __repr__(self) -> str:
        size = f"{len(self.nodes):,} nodes, {len(self.edges):,} links, lam={self.lam:.3g}"
        return "\n  ".join([f"{type(self).__name__}: {size}", *self.notes])


@dataclass(frozen=True, repr=False, eq=False)
class ClimateNetwork(Network):
    """The network of one period, or of sliding windows.

    With windows, `edges` holds every window's links, told apart by its column `window`, and
    `nodes` holds the mean of each measure.
    """

    fit: GraphicalLassoFit | None = None
    """The precision matrix and its certificate; None for windows and neighbourhood selection."""
    path: pd.DataFrame | None = None
    """The values that were tried, when lambda was chosen automatically."""
    windows: pd.DataFrame | None = None
    """For each window: start, end, samples, links, gained, lost and turnover."""
    by_window: list["ClimateNetwork"] = field(default_factory=list)

    def links_of(self, node: int) -> pd.DataFrame:
        """The edges that touch one node."""
        return self.edges[(self.edges["node_a"] == node) | (self.edges["node_b"] == node)]

    def to_dataset(self) -> xr.Dataset:
        """As for any network; windows add the dimension `window` to the nodes' measures."""
        dataset = super().to_dataset()
        if self.windows is None:
            return dataset
        measures = {
            name: (("window", "node"), np.stack([each.nodes[name] for each in self.by_window]))
            for name in ("degree", "area_weighted_degree", "mean_link_km", "community")
        }
        dataset = dataset.rename_vars(window="edge_window")
        return dataset.assign(_variables(self.windows, "window") | measures)


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Network):
    """Two periods at equal lambda and sample size. The edges' `change` is gained, lost or kept."""

    first: ClimateNetwork
    second: ClimateNetwork
    summary: pd.DataFrame
    """Rows gained, lost, kept and turnover; columns observed, and the shuffles' mean, low, high."""
    shuffled: pd.DataFrame
    """The same four figures for each shuffle of time blocks between the periods."""
    p_value: float
    """The share of shuffles, the true order among them, with at least the observed turnover."""

    def to_dataset(self) -> xr.Dataset:
        """As for any network, with the shuffles on the dimension `shuffle`."""
        shuffled = _variables(self.shuffled.add_prefix("shuffled_"), "shuffle")
        return super().to_dataset().assign(shuffled).assign_attrs(p_value=self.p_value)


def _variables(table: pd.DataFrame, dim: str) -> dict[str, tuple[Any, np.ndarray]]:
    return {
        str(name): (dim, column.to_numpy(None if pd.api.types.is_numeric_dtype(column) else str))
        for name, column in table.items()
    }
