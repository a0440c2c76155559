"""What every online model does with arrays that are already checked."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isopleth.stream.compiled import Doubles

SURPRISE = 4.0
"""A reading is surprising this many standard deviations from its prediction."""


class Predictions(NamedTuple):
    """What a stretch of the stream gave, row by row."""

    mean: Doubles
    std: Doubles
    forecast: Doubles
    forecast_std: Doubles
    refused: NDArray[np.bool_]
    """The target was too large to believe, and was not learned."""


class Streaming:
    """A model that learns rows in order."""

    def stream(
        self, X: Doubles, y: Doubles, times: NDArray[np.generic] | None = None
    ) -> Predictions:
        """Predict each row and then learn it, with forecasts if `times` is given."""
        raise NotImplementedError

    def _begin(self, X: Doubles, y: Doubles) -> tuple[Doubles, Doubles]:
        """The arrays as compiled code takes them. A model that has seen nothing is started."""
        if not hasattr(self, "n_samples_seen_"):
            self.n_features_in_ = X.shape[1]
            self._start()
        return np.require(X, np.float64, ("C", "W")), np.require(y, np.float64, ("C", "W"))

    def _start(self) -> None:
        """Check the settings and forget everything, setting `n_samples_seen_` to zero."""
        raise NotImplementedError


def run_lengths(times: NDArray[np.generic]) -> NDArray[np.int64]:
    """The length of each run of equal times at its first row, and zero at the others."""
    lengths = np.zeros(len(times), np.int64)
    starts = np.flatnonzero(np.append(len(times) > 0, times[1:] != times[:-1]))
    lengths[starts] = np.diff(starts, append=len(times))
    return lengths


def surprising(y: Doubles, made: Predictions) -> NDArray[np.bool_]:
    """Which readings were far from their prediction, or too large to be learned at all."""
    return made.refused | (np.abs(y - made.mean) > SURPRISE * made.std)
