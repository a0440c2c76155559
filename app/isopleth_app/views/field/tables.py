"""The headline figures, the scores and the clusters, as text."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from isopleth.gp.summary import field_scores
from isopleth_app.parts.text import figure
from isopleth_app.views.field.fits import Shown
from isopleth_app.views.field.layers import CLUSTER_COLOURS

Headline = tuple[str, str, str]

_EXTRAPOLATED = "Filled cells whose inputs are unlike any that were fitted. Do not trust them."
_NMSE = "Mean squared error over the target's variance, on blocks left out of the fit."
_COVERAGE = "The share of held-out cells inside the 95% interval."
_PREVIEW = "The maps, scores and clusters come from a sample, until the whole is fitted."
_SCORES = {
    "nmse": ("NMSE", _NMSE),
    "rmse": ("RMSE", "Root mean squared error on the held-out blocks, in the target's units."),
    "negative_log_density": ("−log density", "Judges the error and the variance. Lower is better."),
    "coverage": ("In 95%", _COVERAGE),
}
_CLUSTERS = {
    "size": ("Size", "How many cells it holds."),
    "rmse": _SCORES["rmse"],
    "coverage": _SCORES["coverage"],
    "noise": ("Noise", "The standard deviation of its expert's noise."),
}


def headlines(shown: Shown) -> list[Headline]:
    """What is mapped, and how well."""
    fit, scores = shown.fit, field_scores(shown.result)
    items = [_what(shown)]
    items += [(f"{name} NMSE", _number(nmse), _NMSE) for name, nmse in scores["nmse"].items()]
    if shown.is_sketch:  # the rest of the row is for its progress
        return items
    items += [
        ("In the 95% band", figure(each, ".1%"), _COVERAGE) for each in scores["coverage"][:1]
    ]
    if fit.filled:
        items.append(("Filled", f"{fit.filled:,}", "Cells that have the inputs but no target."))
        items.append(("Extrapolated", f"{fit.extrapolated:,}", _EXTRAPOLATED))
    if "links" in shown.layers and (links := shown.layers["links"].links) is not None:
        items.append(("Links", f"{len(links):,}", "Direct dependencies: at most 5,000."))
    return items


def _what(shown: Shown) -> Headline:
    fit, target = shown.fit, shown.fit.subject.target
    time = (shown.settings["time"] or "").replace("T", " ").replace("all", "all times")
    name = ", ".join(filter(None, [target if len(target) < 26 else f"{target[:24]}…", time]))
    if shown.is_sketch:
        return f"Preview, from {fit.share:.2%} of the data", name, _PREVIEW
    count = json.loads(shown.result.attrs["cells"])
    label = f"{sum(count.values()):,} {'rows' if fit.subject.is_table else 'cells'}"
    return label, name, "Those that have all the inputs."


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
    first = "Cluster", "Choose one to light it up. C, the complement, lies between the others."
    return {
        "columns": [first, *columns.values()],
        "rows": _rows(clusters[list(columns)], lambda label: str(label or "C")),
        "colours": [CLUSTER_COLOURS[label] for label in clusters.index],
        "selected": -1 if lit is None else list(clusters.index).index(lit),
    }


def _rows(table: pd.DataFrame, name: Callable[[Any], str]) -> list[list[str]]:
    forms = {"size": _count, "coverage": lambda share: figure(share, ".1%")}
    return [
        [name(label), *(forms.get(str(key), _number)(value) for key, value in row.items())]
        for label, row in table.iterrows()
    ]


def _count(size: float) -> str:
    return f"{size:,.0f}" if size < 100_000 else f"{size / 1e6:.2f}M"


def _number(value: float) -> str:
    """Three significant digits."""
    if value and not 1e-4 <= abs(value) < 1e6:
        return figure(value, ".2e")
    return format(value, f",.{max(0, 2 - int(np.floor(np.log10(abs(value or 1)))))}f")
