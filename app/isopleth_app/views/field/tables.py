"""The headline figures, the scores and the clusters, as text."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from isopleth.gp.summary import field_scores
from isopleth_app.parts.text import figure
from isopleth_app.views.field.fits import Shown
from isopleth_app.views.field.layers import CLUSTER_COLOURS

_NMSE = "Mean squared error over the target's variance, on blocks left out of the fit."
_COVERAGE = "The share of held-out cells inside the 95% interval."
_SCORES = {
    "nmse": ("NMSE", _NMSE),
    "rmse": ("RMSE", "Root mean squared error on the held-out blocks, in the target's units."),
    "negative_log_density": ("−log density", "Judges the error and the variance. Lower is better."),
    "coverage": ("In 95%", _COVERAGE),
}
_CLUSTERS = {
    "size": ("Size", "How many cells it holds."),
    "rmse": _SCORES["rmse"],
    "noise": ("Noise", "The standard deviation of its expert's noise."),
}


def headlines(shown: Shown) -> list[tuple[str, str, str]]:
    """What is mapped, and how well."""
    subject, scores = shown.fit.subject, field_scores(shown.result)
    count = f"{shown.fit.clusters['size'].sum():,} {'rows' if subject.is_table else 'cells'}"
    time = (shown.settings["time"] or "").replace("T", " ").replace("all", "all times")
    target = subject.target if len(subject.target) < 26 else f"{subject.target[:24]}…"
    items = [(count, ", ".join(filter(None, [target, time])), "Those that have all the inputs.")]
    items += [(f"{name} NMSE", _number(nmse), _NMSE) for name, nmse in scores["nmse"].items()]
    covered = [("In the 95% band", figure(each, ".1%"), _COVERAGE) for each in scores["coverage"]]
    items += covered[:1]
    if "links" in shown.layers and (links := shown.layers["links"].links) is not None:
        items.append(
            ("Links", f"{len(links):,}", "Direct dependencies: the 5,000 strongest at most.")
        )
    return items


def score_table(shown: Shown) -> dict[str, Any]:
    """The parameters of the table of scores."""
    first = "On held-out blocks", "Every model is fitted and scored on the same cells."
    scores = field_scores(shown.result)
    return {"columns": [first, *_SCORES.values()], "rows": _rows(scores[list(_SCORES)], str)}


def cluster_table(shown: Shown) -> dict[str, Any]:
    """The parameters of the table of clusters."""
    clusters, lit = shown.fit.clusters, shown.settings["cluster"]
    columns = dict(_CLUSTERS)
    for name in clusters.columns:
        kind, _, variable = name.partition("_")
        if kind == "mean":
            columns[name] = f"Mean {variable}", f"The mean of {variable} over the cluster."
        elif kind == "length":
            variable = variable.replace("position_km", "(km)")
            columns[name] = f"Length {variable}", "The length scale: a short one matters most."
    columns["coverage"] = _SCORES["coverage"]
    first = "Cluster", "Choose one to light it up. C, the complement, lies between the others."
    return {
        "columns": [first, *columns.values()],
        "rows": _rows(clusters[list(columns)], lambda label: str(label or "C")),
        "colours": [CLUSTER_COLOURS[label] for label in clusters.index],
        "selected": -1 if lit is None else list(clusters.index).index(lit),
    }


def _rows(table: pd.DataFrame, name: Callable[[Any], str]) -> list[list[str]]:
    forms = {"size": lambda size: f"{size:,.0f}", "coverage": lambda share: figure(share, ".1%")}
    return [
        [name(label), *(forms.get(str(key), _number)(value) for key, value in row.items())]
        for label, row in table.iterrows()
    ]


def _number(value: float) -> str:
    """Three significant digits."""
    if value and not 1e-4 <= abs(value) < 1e6:
        return figure(value, ".2e")
    return format(value, f",.{max(0, 2 - int(np.floor(np.log10(abs(value or 1)))))}f")
