"""The map: kernel regression on the codebook at places where only time and position are known.

The bandwidths that best predict a station's next reading are too narrow for the sea between
stations, so the map has its own. The kernel is a product, which makes a grid a matrix product.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from isopleth.baselines.last_value import codes
from isopleth.geo import wrap_longitude
from isopleth.stream.compiled import Doubles, Singles
from isopleth.stream.problem import DEPTH, LAT, LON, TIME
from isopleth.threads import single_threaded

HALOS = ((1.0, 1.0), (3.0, 0.002))
"""Widths and weights of the Gaussians in space. The faint wide one smooths the far gaps."""
BACKGROUND = 1e-9
"""The weight of the recent mean, which is all that is left far from every prototype."""
HALF_SUPPORT = 0.02
"""At this total weight, the variance is half the neighbours' and half the whole codebook's."""
FADE_SUPPORT = (0.03, 0.5)
"""A map is clear below the first total weight, and opaque above the second."""
POOLS = 32
"""Prototypes within a bandwidth over this of each other count as being in one place."""
MOST_PROTOTYPES = 800
"""A large codebook is mostly history. The map takes those nearest in time and depth."""


class MapKernel(NamedTuple):
    """How the map smooths."""

    bandwidths: Doubles
    """For time, latitude, longitude and, if there is one, the level of depth."""
    inflation: float
    """What the neighbours' variance is multiplied by, for 95% coverage at left-out stations."""


class Estimate(NamedTuple):
    """The map at some places."""

    mean: NDArray[np.floating]
    std: NDArray[np.floating]
    support: NDArray[np.floating]
    """The total kernel weight: about the number of fresh prototypes within a bandwidth."""

    @property
    def opacity(self) -> NDArray[np.floating]:
        """From 0 to 1, so that a map fades out where the prototypes are too far to support it."""
        clear, opaque = FADE_SUPPORT
        return (np.log(self.support / clear) / math.log(opaque / clear)).clip(0, 1)


def level(depth: NDArray[np.floating] | float) -> NDArray[np.floating]:
    """Depth as the map measures it: metres near the surface, and ratios in the deep sea."""
    return np.asarray(10 * np.arcsinh(np.nan_to_num(depth) / 10))


def placed(X: Doubles, columns: int) -> Doubles:
    """The first `columns` of some rows: time, position and, as its level, depth."""
    return np.concatenate([X[..., :DEPTH], level(X[..., DEPTH:columns])], axis=-1)


def fading(offset: NDArray[np.floating], bandwidth: float) -> NDArray[np.floating]:
    """The kernel in time and depth. Its long tail keeps a rarely visited station on the map."""
    return 1 / (1 + (offset / bandwidth) ** 2) ** 2


def gaussian(offset: NDArray[np.floating], bandwidth: float) -> Singles:
    """The kernel along one horizontal axis, floored so that products stay normal numbers."""
    return np.exp(np.maximum(-0.5 * np.square(offset / bandwidth, dtype=np.float32), -20))


def weights(offsets: NDArray[np.floating], bandwidths: Doubles) -> NDArray[np.floating]:
    """The whole kernel, for offsets in time, position and depth along the first axis."""
    distance = np.hypot(
        offsets[LAT] / float(bandwidths[LAT]), offsets[LON] / float(bandwidths[LON])
    )
    total = sum(share * gaussian(distance, width) for width, share in HALOS) + np.float32(
        BACKGROUND
    )
    for j in (TIME, *range(DEPTH, len(bandwidths))):
        total = total * fading(offsets[j], float(bandwidths[j]))
    return np.asarray(total)


def variance_parts(sums: NDArray[np.floating]) -> tuple[NDArray[np.floating], ...]:
    """The mean, and the near and far parts of the variance, from the sums of w, w v and w v^2.

    The values v are standardised, so the far part rises to one.
    """
    support, mean = sums[0], sums[1] / sums[0]
    far = HALF_SUPPORT / (HALF_SUPPORT + support)
    scatter = np.maximum(sums[2] / support - mean**2, 0) + 0.02
    return mean, (1 - far) * scatter * (1 + 1 / (support + 0.5)), far


@dataclass(frozen=True)
class Surface:
    """The codebook as seen from one time and depth."""

    kernel: MapKernel
    places: Doubles
    """The time, latitude, longitude and perhaps depth of each prototype in use."""
    values: Doubles
    freshness: Doubles
    """The kernel's factors in time and depth, over the largest of them."""
    peak: float

    @classmethod
    def of(
        cls, kernel: MapKernel, prototypes: Doubles, values: Doubles, day: float, depth: float = 0.0
    ) -> "Surface":
        """The surface through `values`, one for each row of `prototypes`."""
        widths = kernel.bandwidths
        places = placed(prototypes, len(widths))
        freshness = fading(places[:, TIME] - day, widths[TIME])
        if len(widths) > DEPTH:
            freshness *= fading(places[:, DEPTH] - level(depth), widths[DEPTH])
        peak = float(freshness.max())
        kept = np.argsort(-freshness, kind="stable")[:MOST_PROTOTYPES]
        kept = kept[freshness[kept] > 1e-5 * peak]
        return cls(kernel, places[kept], values[kept], freshness[kept] / peak, peak)

    def on_grid(self, lat: NDArray[np.floating], lon: NDArray[np.floating]) -> Estimate:
        """The map on a regular grid, with a row for each latitude."""
        centre = np.average(self.values, weights=self.freshness)
        spread = np.sqrt(np.average((self.values - centre) ** 2, weights=self.freshness))
        standard = (self.values - centre) / (spread or 1.0)
        powers, at_lat, at_lon = self._pooled(standard)
        north = (lat[:, None] - at_lat).astype(np.float32)
        east = wrap_longitude(lon - at_lon[:, None]).astype(np.float32)
        sums = np.zeros((3, len(lat), len(lon)), np.float32)
        sums += BACKGROUND * powers.sum(axis=1)[:, None, None]
        for width, share in HALOS:
            rows = gaussian(north, width * float(self.kernel.bandwidths[LAT]))
            columns = gaussian(east, width * float(self.kernel.bandwidths[LON]))
            with single_threaded():
                sums += (share * powers[:, None, :] * rows) @ columns
        sums *= np.float32(max(self.peak, 1e-12))
        mean, near, far = variance_parts(sums)
        std = np.sqrt(self.kernel.inflation * near + far)
        return Estimate(centre + spread * mean, spread * std, sums[0])

    def _pooled(self, v: Doubles) -> tuple[Singles, Doubles, Doubles]:
        """The sums of w, w v and w v^2 at each distinct position, which many prototypes share."""
        position = self.places[:, [LAT, LON]].T
        spot = codes(*np.rint(position * (POOLS / self.kernel.bandwidths[[LAT, LON], None])))
        sums = np.array([np.bincount(spot, self.freshness * x) for x in (v**0, v, v**2, *position)])
        return sums[:3].astype(np.float32), sums[3] / sums[0], sums[4] / sums[0]

    def nearest_on_grid(self, lat: NDArray[np.floating], lon: NDArray[np.floating]) -> Doubles:
        """The value of the one prototype with the most weight, at each cell of a regular grid."""
        middle, widths = lon.mean(), self.kernel.bandwidths
        north = self.places[:, LAT] / widths[LAT]
        east = wrap_longitude(self.places[:, LON], middle) / widths[LON]
        # Staleness counts as a third direction, in which the Gaussian would lose as much weight.
        tree = cKDTree(np.column_stack([north, east, np.sqrt(-2 * np.log(self.freshness))]))
        cells = np.broadcast_arrays(lat[:, None] / widths[LAT], lon / widths[LON], 0.0)
        return self.values[tree.query(np.stack(cells, axis=-1))[1]]
