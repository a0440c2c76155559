"""What the last-value baseline must remember from one batch of a stream to the next."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from isopleth.stream.compiled import Doubles
from isopleth.stream.problem import DEPTH, LAT, LON, Problem

Keys = NDArray[np.int64]


class LastReadings:
    """The last reading at each station and depth, at each station, and of all.

    A survey can have nearly as many stations and depths as rows, hence the sorted arrays.
    """

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._shelves: dict[int, _Shelf] = defaultdict(_Shelf)

    def followed_by(self, batch: Problem) -> Problem:
        """The batch, knowing the readings before it. Its own are then remembered."""
        rows, before = batch.measured, []
        for i, keys in enumerate(self._keys(batch)):
            before.append(self._shelves[i].find(keys))
            self._shelves[i].put(keys[rows], batch.y[rows])
        return replace(batch, before=tuple(before))

    def _keys(self, batch: Problem) -> list[Keys]:
        """The groups of `Problem.last_value_forecast`, numbered alike in every batch."""
        lat, lon = (np.rint(batch.X[:, axis] * 10).astype(np.int64) + 4096 for axis in (LAT, LON))
        sites = lat << 13 | lon
        if "station" in batch.obs.coords:
            places, names = pd.factorize(batch.obs["station"].values)
            numbers = np.array([self._numbers.setdefault(n, len(self._numbers)) for n in names])
            sites = np.where((names == "")[places], sites, ~numbers[places])
        keys = [sites, np.zeros_like(sites)]
        if "depth" in batch.place:
            metres = np.nan_to_num(batch.X[:, DEPTH].round() + 0.0, nan=np.inf)  # no -0, one NaN
            keys.insert(0, sites << 32 | metres.astype(np.float32).view(np.uint32))
        return keys


class _Shelf:
    def __init__(self) -> None:
        self.keys: Keys = np.array([np.iinfo(np.int64).max])  # so that every search ends on a key
        self.values: Doubles = np.array([np.nan])

    def find(self, keys: Keys) -> Doubles:
        at = self.keys.searchsorted(keys)
        return np.where(self.keys[at] == keys, self.values[at], np.nan)

    def put(self, keys: Keys, values: Doubles) -> None:
        keys, last = np.unique(keys[::-1], return_index=True)
        values, at = values[::-1][last], self.keys.searchsorted(keys)
        new = self.keys[at] != keys
        self.values[at[~new]] = values[~new]
        self.keys = np.insert(self.keys, at[new], keys[new])
        self.values = np.insert(self.values, at[new], values[new])
