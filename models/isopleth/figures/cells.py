"""A grid's nodes as the pixels of an image, for when they are too many to draw as dots."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree

from isopleth.figures.sampling import Floats, Picture, unbroken

MOST_DOTS = 2500
PALE = 0.45
"""The opacity at which links and coasts still show on the image."""
_MOST_PIXELS = 1_000_000
_SPARSEST = 10
"""Nodes that fill less than one in so many crossings of their rows and columns have none."""


class Cells(NamedTuple):
    """Even steps of latitude and of unbroken longitude, and the node in each pixel, or -1."""

    lat: Floats
    x: Floats
    node: NDArray[np.intp]

    def picture(self, values: ArrayLike) -> Picture:
        """The image of one value for each node."""
        return Picture(self.lat, self.x, np.append(values, np.nan).astype(np.float32)[self.node])


def cells_of(nodes: pd.DataFrame) -> Cells | None:
    """None for stations, and for few nodes. A regular grid gets a pixel for each of its cells."""
    if len(nodes) <= MOST_DOTS or "station" in nodes:
        return None
    places = np.column_stack([nodes["lat"], unbroken(nodes["lon"])])
    axes = [np.unique(each.round(5)) for each in places.T]
    if min(map(len, axes)) > 1 and len(axes[0]) * len(axes[1]) <= _SPARSEST * len(nodes):
        spacing, fineness = np.array([np.median(np.diff(axis)) for axis in axes]), 1.0
    else:
        apart = KDTree(places).query(places, [4])[0]
        spacing, fineness = np.full(2, np.quantile(apart, 0.9)), 3.0
    cells = np.ptp(places, axis=0) / spacing
    fineness = min(fineness, np.sqrt(_MOST_PIXELS / (cells + 1).prod()))
    lat, x = (
        np.linspace(axis[0], axis[-1], round(count * fineness) + 1)
        for axis, count in zip(axes, cells, strict=True)
    )
    pixels = np.stack(np.meshgrid(lat, x, indexing="ij"), axis=-1)
    _, node = KDTree(places / spacing).query(pixels / spacing, distance_upper_bound=0.75)
    return Cells(lat, x, np.where(node < len(nodes), node, -1))
