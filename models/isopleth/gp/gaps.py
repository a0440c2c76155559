"""Which cells of a map were filled, and which of those have inputs unlike any that were fitted.

There the model extrapolates. Its `std` rises, but no held-out cell can show whether by enough.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from isopleth.gp.cells import POSITION
from isopleth.gp.kernels import Floats
from isopleth.gp.search import spread
from isopleth.gp.survey import Sample, Survey

FILLED, EXTRAPOLATED = 1, 2

_ROWS = 25_000
_FIRST_LOOK_ROWS = 1000
_FAMILIAR_SHARE = 0.99


class Reach:
    """Inputs as near to a training row as 99% of training rows are. X is in random order."""

    def __init__(self, X: Floats) -> None:
        self._widths = spread(X, np.arange(X.shape[1]))
        probes, known = np.split(X / self._widths, [max(len(X) // 5, 1)])
        # Most cells are near one of the first few rows, and a small tree is much the quicker.
        self._trees = KDTree(known[:_FIRST_LOOK_ROWS]), KDTree(known)
        self._limit = np.quantile(self._trees[-1].query(probes)[0], _FAMILIAR_SHARE) + 1e-9

    def __call__(self, X: Floats) -> NDArray[np.int8]:
        """FILLED or EXTRAPOLATED for each row. Position, in the last columns, is left out."""
        points, far = X[:, : len(self._widths)] / self._widths, np.ones(len(X), bool)
        for tree in self._trees:
            far[far] = np.isinf(tree.query(points[far], distance_upper_bound=self._limit)[0])
        return np.where(far, EXTRAPOLATED, FILLED).astype(np.int8)


def reach_of(survey: Survey, fitted: Sample) -> Reach | None:
    """The reach of a fit, if it is of a grid whose gaps are filled from other variables."""
    count = sum(name != POSITION for name in survey.scene.inputs)
    if survey.scene.is_table or not count or not survey.gaps:
        return None
    return Reach(fitted.shuffled(_ROWS, survey.seed)[0][:, :count])
