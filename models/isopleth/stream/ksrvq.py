"""KSR-VQ: kernel smoothing regression on a vector-quantised stream.

After Montesino Pouzols and Lendasse, "Adaptive Kernel Smoothing Regression for Spatio-Temporal
Environmental Datasets". docs/streams.md gives the equations, and where we depart from them.
"""

from copy import deepcopy

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from isopleth.errors import as_input_error
from isopleth.stream import learner
from isopleth.stream.calibration import GUESS, calibrate
from isopleth.stream.compiled import Doubles
from isopleth.stream.online import OnlineRegressor
from isopleth.stream.quantiser import Quantiser


class KSRVQ(Quantiser, OnlineRegressor):
    """Online kernel regression on a codebook of prototypes.

    Parameters
    ----------
    codebook_size
        The most prototypes to keep. Time per row and memory are proportional to it.
    method
        "paper" is the published algorithm. "adaptive" also replaces stale prototypes, learns a
        factor on each bandwidth, and adds a first-order term.
    learning_rate
        How far, from 0 to 1, the nearest prototype moves towards a reading.
    periods
        For each input, its period (360 for a longitude in degrees) or 0. None if none is periodic.

    Inputs may be in any units, and NaN where missing.

    Examples
    --------
    >>> time = np.arange(2000.0)[:, None]
    >>> level = np.sin(time[:, 0] / 50)
    >>> mean, std = KSRVQ(codebook_size=100).predict_then_learn(time, level)
    >>> bool(np.abs(mean - level)[1000:].mean() < 0.01)
    True
    """

    def predict(self, X: ArrayLike, return_std: bool = False) -> Doubles | tuple[Doubles, Doubles]:
        """The mean, and if asked the standard deviation of a new reading. Nothing is learned."""
        check_is_fitted(self)
        with as_input_error():
            inputs = self._checked(X, reset=False)
        n = len(inputs)
        guesses, no_target, std = np.zeros(n, GUESS), np.full(n, np.nan), np.empty(n)
        desk, refused = learner.clear_desk(self.learner_), np.zeros(n, bool)
        groups = np.zeros(n, np.int64)
        # A copy, because the compiled code cannot take a model that was loaded read-only.
        learner.run(
            deepcopy(self.learner_), desk, inputs, no_target, groups, guesses, guesses, refused
        )
        calibrate(np.array(self.calibration_[0]), guesses, no_target, groups + 1, std)
        return (guesses["mean"].copy(), std) if return_std else guesses["mean"].copy()
