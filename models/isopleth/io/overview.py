"""What `isopleth info` tells of data, gathered a batch at a time."""

from typing import Any

import pandas as pd
import xarray as xr

from isopleth.io.report import summary


class Overview:
    """Each variable's summary and each coordinate's extent, over all the data added."""

    def __init__(self) -> None:
        self.variables = pd.DataFrame()
        self.extents: dict[str, tuple[Any, Any]] = {}
        self.stations: set[str] = set()

    def add(self, data: xr.Dataset) -> None:
        here = summary(data)
        self.variables = here if self.variables.empty else _pooled(self.variables, here)
        if "station" in data.coords:
            self.stations.update(pd.unique(data["station"].values.ravel()))
        for name in {"time", "lat", "lon", "depth", "y", "x"} & set(map(str, data.coords)):
            values = pd.Series(data[name].values.ravel())
            ends = pd.Series([values.min(), values.max(), *self.extents.get(name, ())])
            self.extents[name] = ends.min(), ends.max()


def _pooled(a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    both = pd.concat([a, b]).assign(total=lambda table: table["mean"] * table["values"])
    rules = {"units": "first", "min": "min", "max": "max"}
    sums = dict.fromkeys(("values", "missing", "total"), "sum")
    pooled = both.groupby(level=0, sort=False).agg(rules | sums)
    return pooled.assign(mean=pooled.pop("total") / pooled["values"])
