"""The paper's bandwidth rule (section 2.2), and the robust spread of each column that it needs."""

from typing import NamedTuple

import numpy as np

from isopleth.stream.sketch import Floats, QuantileSketch, median_absolute_deviation, quantiles

MAD_OF_NORMAL = 0.6745
CENTRAL_90_OF_NORMAL = 3.2897


class Spread(NamedTuple):
    """One column so far. Both widths estimate a standard deviation, and are zero if it is flat."""

    median: float
    sigma: float
    """The paper's MAD / 0.6745; `scale` where most readings tie and the MAD is zero."""
    scale: float
    """At least `sigma`, and also fair to a column with a long tail, such as rain."""


def spread(sketch: QuantileSketch) -> Spread:
    """Summarise a column from its sketch."""
    if not sketch.count:
        return Spread(np.nan, 0.0, 0.0)
    values, weights = sketch.items()
    low, median, high = quantiles(values, weights, (0.05, 0.5, 0.95))
    sigma = median_absolute_deviation(values, weights, median) / MAD_OF_NORMAL
    scale = max(sigma, (high - low) / CENTRAL_90_OF_NORMAL) or (sketch.most - sketch.least) / 2
    return Spread(median, sigma or scale, scale)


def normal_reference(sigma: Floats, n: int) -> Floats:
    """h_j = sigma_j (4 / (n (d + 2)))^(1 / (d + 4)), for n observations of d inputs."""
    d = len(sigma)
    return sigma * (4 / (n * (d + 2))) ** (1 / (d + 4))
