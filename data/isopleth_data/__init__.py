"""The samples and coastlines that ship with Isopleth. data/README.md credits them."""

from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

SAMPLES = Path(__file__).parent / "samples"


@cache
def coastlines(
    kind: Literal["land", "borders"] = "land", scale: Literal["110m", "50m"] = "110m"
) -> NDArray[np.float32]:
    """Natural Earth's land rings or border lines: read-only (lon, lat) rows, with NaN between.

    Longitudes lie within -180..180, and shapes that reach the dateline are split there.
    """
    with np.load(Path(__file__).parent / "coastlines.npz") as layers:
        points = layers[f"{kind}_{scale}"]
    points.flags.writeable = False
    return points
