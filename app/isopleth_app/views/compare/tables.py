"""A comparison's scores, headlines and notes, as text."""

import math

import pandas as pd

from isopleth.comparison.methods import METHODS
from isopleth.comparison.sizes import SIZES
from isopleth_app.look import BASELINE, MODEL
from isopleth_app.parts.text import figure
from isopleth_app.views.compare.contest import Standings

_COLOURS = {
    "ksrvq": MODEL,
    "ksrvq_paper": "#6a5fd6",
    "denfis": "#e69f00",
    "ets": "#d5482f",
    "rls": "#3fa34d",
    "last_value": BASELINE,
    "ksr": "#e377c2",
    "mars": "#9c6644",
    "block_gp": "#a9b520",
}
COLOURS = {METHODS[name].label: colour for name, colour in _COLOURS.items()}
"""Each method's colour, by its label."""

_ERRORS = {
    "NRMSE": "RMSE over the target's standard deviation.",
    "std AE": "The standard deviation of the absolute error, in the target's units.",
    "SMAPE": "The symmetric mean absolute percentage error.",
}
_DIFFERENCE = (
    "less KSR-VQ's on the same rows, with a 95% block-bootstrap interval. "
    "Below zero, this method wins."
)
_ENOUGH = "The smallest size tried at which KSR-VQ's NRMSE is within 1% of its best."
COLUMNS = [
    ("Method", "Its colour is the same on the map and in the chart."),
    ("Scored", "Fit flatters a method: it has seen those rows. The other three are out of sample."),
    *(
        column
        for name, about in _ERRORS.items()
        for column in ((name, about), ("less KSR-VQ (95%)", f"{name} {_DIFFERENCE}"))
    ),
    ("Coverage", "The share of readings inside the method's 95% interval."),
    ("Seconds", "The run time, for both ways of scoring the method."),
]


def score_rows(standings: Standings) -> list[list[str]]:
    """A row for each online method and two for each offline one, whether it has ended or not."""
    rows, failures = [], standings.result["failure"].to_series()
    scores = dict(standings.scores.iterrows())
    forms = {name: _form(standings.scores[name]) for name in _ERRORS} | {"NRMSE": ".3f"}
    for name in standings.methods:
        label, online = METHODS[name].label, METHODS[name].online
        for scored in [standings.online_scoring] if online else ["fit", "held out"]:
            if (scored, label) in scores:
                rows.append([label, scored, *_figures(scores[scored, label], forms)])
            else:
                state = "waiting" if name not in failures else "failed" if failures[name] else "–"
                rows.append([label, scored, state, *[""] * (len(COLUMNS) - 3)])
    return rows


def _form(errors: pd.Series) -> str:
    """A format that gives the least of these three digits, whatever the target's units."""
    least = errors[errors > 0].min()
    if pd.isna(least):
        return ".2f"
    return f".{max(0, 2 - math.floor(math.log10(least)))}f" if 1e-4 < least < 1e6 else ".2e"


def _figures(score: pd.Series, forms: dict[str, str]) -> list[str]:
    cells = []
    for name, form in forms.items():
        difference, low, high = (score[f"{name} {end}"] for end in ("difference", "low", "high"))
        interval = f" ({low:+{form}} to {high:+{form}})" if pd.notna(low) else ""
        cells += [figure(score[name], form), figure(difference, f"+{form}") + interval]
    return [*cells, figure(score["coverage"], ".1%"), figure(score["seconds"], ".2f")]


def headlines(standings: Standings) -> list[tuple[str, str, str]]:
    """The leader, its error, at how many stations it wins, and the codebook size to settle on."""
    scored, scores, winners = standings.settings["scored"], standings.scores, standings.winners
    nrmse = scores["NRMSE"][scores.index.get_level_values("scored") == scored].dropna()
    title = f"Least error{' so far' * bool(standings.waiting)}, {scored}"
    if nrmse.empty:
        return [(title, "–", "No method has been scored in this way.")]
    leader = nrmse.droplevel("scored").idxmin()
    won = f"{(winners['winner'] == leader).sum():,} of {len(winners):,}"
    return [
        (title, str(leader), "By NRMSE. The table's intervals say whether its lead is clear."),
        ("Its NRMSE", f"{nrmse.min():.3f}", _ERRORS["NRMSE"]),
        ("Stations it wins", won, "Where its RMSE is the least."),
        ("Codebook size that is enough", _enough(standings), _ENOUGH),
    ]


def _enough(standings: Standings) -> str:
    nrmse = standings.by_size["NRMSE"].dropna()
    return f"{(nrmse <= 1.01 * nrmse.min()).idxmax():,}" if len(nrmse) == len(SIZES) else "–"


def notes(standings: Standings) -> str:
    """Why methods failed, and the samples that the others used."""
    about = standings.result[["label", "note", "failure"]].to_dataframe().to_numpy()
    failures = [f"{label} failed: {why[:300].rstrip('.')}." for label, _, why in about if why]
    return " ".join([*failures, *(f"{label}: {note}" for label, note, _ in about if note)])
