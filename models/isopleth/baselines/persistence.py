"""The station's last value, as an online model."""

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from isopleth.baselines.last_value import codes, last_value
from isopleth.baselines.online import Groups, OnlineBaseline
from isopleth.errors import InputError
from isopleth.stream.compiled import Doubles


class LastValue(OnlineBaseline):
    """The latest target of the same station, or for a new station of any.

    `station` is the column that tells stations apart. A forecast prefers a reading with the same
    value in the column `level`, such as a depth. It keeps one reading for each station and level.

    >>> LastValue().predict_then_learn([[7], [9], [7], [9]], [1.0, 5.0, 2.0, 6.0])[0]
    array([nan,  1.,  1.,  5.])
    """

    def __init__(self, station: int = 0, level: int | None = None) -> None:
        self.station = station
        self.level = level

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True
        return tags

    def _start(self) -> None:
        if not all(column in range(self.n_features_in_) for column in self._columns()):
            raise InputError(f"station and level must be columns 0 to {self.n_features_in_ - 1}.")
        self.latest_ = np.empty((0, 3))
        super()._start()

    def _columns(self) -> list[int]:
        return [self.station, self.station if self.level is None else self.level]

    def _means(self, X: Doubles, y: Doubles, groups: Groups) -> tuple[Doubles, Doubles]:
        held = len(self.latest_)
        rows = np.vstack([self.latest_, np.column_stack([X[:, self._columns()], y])])
        station, level, targets = rows.T
        keys = [codes(station, level), codes(station)]
        moments = np.cumsum(np.append(np.ones(held, bool), groups > 0)).astype(np.int64)
        measured = np.flatnonzero(np.isfinite(targets))
        self.latest_ = rows[measured[~pd.Index(keys[0][measured]).duplicated(keep="last")]]
        return last_value(targets, keys[1:])[held:], last_value(targets, keys, moments)[held:]
