"""Which cells of a map were filled, and which of those have inputs unlike any that were fitted.

There the model extrapolates. Its `std` rises, but no held-out cell can show whether by enough.
"""

from typing import Any

import dask.array as da
import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy.spatial import KDTree

from isopleth.gp.cells import POSITION
from isopleth.gp.chunks import slices
from isopleth.gp.kernels import Floats
from isopleth.gp.search import spread
from isopleth.gp.survey import Sample, Survey
from isopleth.progress import Progress
from isopleth.tasks import in_order

FILLED, EXTRAPOLATED = 1, 2

_ROWS = 25_000
_FIRST_LOOK_ROWS = 1000
_FAMILIAR_SHARE = 0.99
_LONG_NAME = "filled gap (1), or one whose inputs are unlike any that were fitted (2)"


class Reach:
    """Inputs as near to a training row as 99% of training rows are. X is in random order."""

    def __init__(self, X: Floats) -> None:
        self._widths = spread(X, np.arange(X.shape[1]))
        probes, known = np.split(X / self._widths, [max(len(X) // 5, 1)])
        # Most cells are near one of the first few rows, and a small tree is much the quicker.
        self._trees = KDTree(known[:_FIRST_LOOK_ROWS]), KDTree(known)
        self._limit = np.quantile(self._trees[-1].query(probes)[0], _FAMILIAR_SHARE) + 1e-9

    def __call__(self, target: NDArray[Any], *inputs: NDArray[Any]) -> NDArray[np.int8]:
        """FILLED or EXTRAPOLATED where only the target is missing, and 0 elsewhere."""
        gaps = ~np.isfinite(target) & np.isfinite(inputs).all(axis=0)
        points = np.column_stack([each[gaps] for each in inputs]) / self._widths
        far = np.ones(len(points), bool)
        for tree in self._trees:
            far[far] = np.isinf(tree.query(points[far], distance_upper_bound=self._limit)[0])
        classes = np.zeros(target.shape, np.int8)
        classes[gaps] = np.where(far, EXTRAPOLATED, FILLED)
        return classes


def with_gaps(field: xr.Dataset, survey: Survey, fitted: Sample, progress: Progress) -> xr.Dataset:
    """The field with a `gap` layer, if it is a grid whose gaps were filled from other variables."""
    scene, observed = survey.scene, field["observed"]
    names = [name for name in scene.inputs if name != POSITION]
    if scene.is_table or not names or survey.totals["usable"] == survey.totals["observed"]:
        return field
    reach = Reach(fitted.shuffled(_ROWS, survey.seed)[0][:, : len(names)])
    inputs = [scene.data.variables[name].set_dims(dict(observed.sizes)) for name in names]
    if scene.lazy:
        arrays = observed.data, *(each.chunk(observed.chunksizes).data for each in inputs)
        classes = da.map_blocks(reach, *arrays, meta=np.empty((0, 0), np.int8))
    else:
        flat = [np.ravel(each) for each in (observed, *inputs)]
        parts = [[each[rows] for each in flat] for rows in slices(observed.size)]
        done = in_order(lambda part: reach(*part), parts, progress, "Judging the gaps", local=True)
        classes = np.concatenate(list(done)).reshape(observed.shape)
    gap = observed.copy(data=classes)
    gap.attrs = {"long_name": _LONG_NAME}
    return field.assign(gap=gap)
