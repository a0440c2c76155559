"""Arrays as users hand them to an estimator."""

import numpy as np
from numpy.typing import ArrayLike


def unmasked(array: ArrayLike) -> ArrayLike:
    """NaN where an array is masked, as netCDF4's are. scikit-learn would read the fill beneath.

    >>> unmasked(np.ma.masked_equal([1, -999], -999))
    array([ 1., nan])
    """
    if isinstance(array, np.ma.MaskedArray):
        return np.ma.filled(array.astype(np.float64), np.nan)
    return array
