"""From the settings to the engine's arguments, and to the study that answers them."""

from functools import partial
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import xarray as xr

from isopleth.errors import InputError
from isopleth.network.anomalies import MOST_DENSE_NODES, Anomalies
from isopleth.network.prepare import DRAWN_AT_ONCE, prepare_anomalies
from isopleth.network.times import as_array, date_text
from isopleth.progress import Progress
from isopleth_app.library import Source
from isopleth_app.views.network.study import Study

_MOST_VALUES, _MOST_NODES = 40_000_000, 100_000
"""Grids are coarsened for neighbourhood selection until nodes times steps, and nodes, fit these."""
_STUDIES_KEPT = 3


def variables_of(source: Source, progress: Progress) -> list[str]:
    """The variables that can be linked, the usual one first."""
    names = [
        str(name)
        for name, variable in source.data(progress).data_vars.items()
        if variable.dtype.kind in "fiu" and "time" in variable.coords
        if variable.ndim > 1 or "obs" in variable.dims
    ]
    if not names:
        raise InputError(f"{source.title} has no numbers through time. Choose another data set.")
    return sorted(names, key=lambda name: not source.entry or name != source.entry.target)


def _preparation(field: xr.DataArray, asked: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `prepare_anomalies` that differ from its defaults."""
    given = {name: asked[name].strip() or None for name in ("region", "season", "period")} | {
        "coarsen": asked["coarsen"] or None,
        "step": None if asked["step"] == "auto" else asked["step"],
        "anomalies": None if asked["anomalies"] else False,
        "detrend": None if asked["detrend"] else False,
        "rank": {"yes": True, "no": False}.get(asked["rank"]),
        "min_coverage": None if asked["min_coverage"] == 0.7 else asked["min_coverage"],
        "most_nodes": _most_nodes(field, asked),
    }
    return {"target": asked["target"]} | {k: v for k, v in given.items() if v is not None}


def _most_nodes(field: xr.DataArray, asked: dict[str, Any]) -> int | None:
    """None leaves the engine to coarsen a grid for the graphical lasso."""
    if "obs" in field.dims:
        return None
    steps = field["time"].size
    affordable = min(_MOST_VALUES // steps, _MOST_NODES)
    if asked["solver"] == "neighbourhood":
        return max(affordable, MOST_DENSE_NODES)
    # Windows and shuffles take dozens of solves, and matrices take the graphical lasso.
    once = asked["solver"] == "auto" and asked["mode"] == "whole"
    return affordable if once and min(field.size // steps, affordable) > MOST_DENSE_NODES else None


class Studies:
    """The latest few studies of one browser tab. Their anomalies are shared with other tabs."""

    def __init__(self) -> None:
        self._kept: dict[tuple[Any, ...], Study] = {}

    def find(
        self, source: Source, asked: dict[str, Any], progress: Progress
    ) -> tuple[Study, dict[str, Any]]:
        """The study for these settings, and the arguments that made its anomalies."""
        data = source.data(progress)
        how = _preparation(data[asked["target"]], asked)
        prepare, made = partial(prepare_anomalies, data, progress=progress, **how), (*how.items(),)
        if "most_nodes" in how:
            # These may be large, so they last only while some browser tab studies them.
            in_use = source.cached("fine anomalies", WeakValueDictionary[Any, Anomalies])
            anomalies = in_use.get(made) or in_use.setdefault(made, prepare())
        else:
            anomalies = source.cached(("anomalies", *made), prepare)
        options = _options(asked, anomalies)
        key = anomalies, *options.items()
        study = self._kept.pop(key, None) or Study(anomalies, options, progress)
        small = [item for item in self._kept.items() if not item[1].is_large]
        self._kept = dict([*small, (key, study)][-_STUDIES_KEPT:])
        return study, how


def _options(asked: dict[str, Any], anomalies: Anomalies) -> dict[str, Any]:
    options = {name: asked[name] for name in ("criterion", "solver", "rule")}
    if asked["solver"] == "auto":
        many = len(anomalies.nodes) > DRAWN_AT_ONCE and asked["mode"] != "matrices"
        options["solver"] = "neighbourhood" if many else "bcd"
    if asked["mode"] == "windows":
        options["window"] = asked["window"].strip() or "auto"
        options |= {"stride": asked["stride"].strip()} if asked["stride"].strip() else {}
    if asked["mode"] == "compare":
        for name, half in zip(("first", "second"), _halves(anomalies), strict=True):
            options[name] = asked[name].strip() or half
        options["shuffles"] = asked["shuffles"]
    return options


def _halves(anomalies: Anomalies) -> list[str]:
    """The first and last halves of the record, in whole years if it has a few."""
    years = np.unique(as_array(anomalies.time)["time"].dt.year)
    marks, text = (years, "{:04d}".format) if len(years) > 3 else (anomalies.time, date_text)
    half = len(marks) // 2
    return [f"{text(marks[a])}/{text(marks[b])}" for a, b in ((0, half - 1), (-half, -1))]
