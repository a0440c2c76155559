"""Everything a user can set in the Network tab."""

from collections.abc import Mapping
from typing import Any

import param

from isopleth_app.settings import Settings


class NetworkSettings(Settings):
    """With the data, these decide the whole picture."""

    dataset = param.String(None, label="Data set", doc="A grid or stations, through time.")
    target = param.String(None, label="Target", doc="The variable whose anomalies are linked.")
    lam = param.Number(
        None,
        bounds=(0.01, 1),
        label="Lambda",
        doc="The penalty on links. Places that correlate by less are seldom linked.",
    )
    mode = param.Selector(
        objects={
            "Whole record": "whole",
            "Sliding windows": "windows",
            "Two periods": "compare",
            "Covariance and inverse": "matrices",
        },
        label="Show",
        doc="One network, its course through time, two periods side by side, or its matrices.",
    )
    window = param.String("", label="Window", doc="Time steps, or 10y, 18m, 90d. Empty: chosen.")
    stride = param.String("", label="Stride", doc="From one window to the next. Empty: chosen.")
    frame = param.Integer(0, bounds=(0, None), label="Window number", doc="Counted from 0.")
    first = param.String("", label="First period", doc="Such as 1982, 1961/1990 or 1982-06.")
    second = param.String("", label="Second period", doc="It must not overlap the first.")
    shuffles = param.Integer(
        39,
        bounds=(19, 999),
        label="Shuffles",
        doc="How often time is shuffled between the periods. More give a finer p, and take longer.",
    )
    colour = param.Selector(
        objects={
            "By degree": "degree",
            "By area-weighted degree": "area_weighted_degree",
            "By community": "community",
        },
        label="Colour nodes",
        doc="By their number of links, the share of the area linked to them, or their group.",
    )
    min_km = param.Integer(
        0,
        bounds=(0, 20_100),
        label="Shortest link (km)",
        doc="Hide shorter links, to leave the teleconnections.",
    )
    min_stability = param.Number(
        0.0,
        bounds=(0, 1),
        label="Least stability",
        doc="Hide links that return in a smaller share of 20 resamples of the record.",
    )
    node = param.Integer(
        -1, bounds=(-1, None), label="Node", doc="Or click one, and click it again to let go."
    )
    region = param.String("", label="Region", doc="South, north, west, east: 20S,20N,160E,90W.")
    season = param.String("", label="Season", doc="The months to keep: DJF, Jun-Sep or 6,7,8.")
    period = param.String("", label="Period", doc="The times to keep, such as 1961/1990.")
    coarsen = param.Number(
        0.0,
        bounds=(0, 10_000),
        label="Coarsen",
        doc="Average in squares of so many cells, or degrees for stations. 0: chosen.",
    )
    step = param.Selector(
        objects={"Chosen": "auto", "Hour": "hour", "Day": "day", "Month": "month", "Year": "year"},
        label="Time step",
        doc="What each station's readings are averaged over.",
    )
    min_coverage = param.Number(
        0.7,
        bounds=(0.05, 1),
        label="Least coverage",
        doc="Leave out nodes that have a value at a smaller share of the times.",
    )
    anomalies = param.Boolean(
        True, label="Remove the seasonal cycle", doc="Otherwise the seasons link everything."
    )
    detrend = param.Boolean(True, label="Remove the trend", doc="Subtract each node's own line.")
    rank = param.Selector(
        objects={"If skewed, as rain is": "auto", "Always": "yes", "Never": "no"},
        label="Use ranks",
        doc="Ranks keep a few extreme values from making links.",
    )
    criterion = param.Selector(
        objects={"EBIC": "ebic", "StARS": "stars"},
        label="Criterion",
        doc="What chooses lambda: fit against size (EBIC), or stability (StARS), which is slower.",
    )
    solver = param.Selector(
        objects={
            "Chosen for the size": "auto",
            "Coordinate descent": "bcd",
            "ADMM, as in the paper": "admm",
            "Neighbourhood selection": "neighbourhood",
        },
        label="Solver",
        doc="Descent and ADMM give the same network. Neighbourhood selection takes more nodes.",
    )
    rule = param.Selector(
        objects={"Both ends choose it": "and", "Either end chooses it": "or"},
        label="Keep a link if",
        doc="How neighbourhood selection joins the choices of two nodes.",
    )

    def implied_by(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        if "dataset" in changes:
            own = set(self.names) - {"mode", "colour", "criterion", "solver", "rule"}
            return {name: self.param[name].default for name in own}
        if changes.keys() & {"window", "stride"}:
            return {"frame": 0}
        return {"lam": None} if "criterion" in changes else {}
