"""A picture's numbers, in words for the page."""

from typing import Any

from isopleth.figures.links import verdict
from isopleth.network.communities import UNLINKED
from isopleth_app.parts.text import figure
from isopleth_app.views.network.picture import Layer, Picture

_CLICK = "Click a node for its links, correlations and series."

Headline = tuple[str, str, str]


def headlines(picture: Picture) -> list[Headline]:
    """The figures along the top."""
    chosen = "Lambda, chosen" if picture.settings["lam"] is None else "Lambda"
    lam = chosen, f"{picture.result.lam:g}", "The penalty on links."
    nodes = "Nodes", f"{len(picture.layers[0].nodes):,}", "Cells or stations with enough data."
    first, *rest = (_compared if picture.study.compares else _single)(picture)
    return [first, lam, *rest, nodes]


def heading(layer: Layer, picture: Picture) -> str:
    """Which of a comparison's periods a map shows. A lone map needs no name."""
    return _span(layer.network.attrs) if picture.study.compares else ""


def map_title(heading: str, drawn: int, in_view: int | None, node: int) -> str:
    """What a map shows. `in_view` is None if all links are drawn, wherever they are.

    >>> map_title("1982", 3000, 41_000, -1)
    '1982: strongest 3,000 of 41,000 links in view'
    """
    if node >= 0:
        count, hint = f"{_links(drawn)} at the node", "Click it again to let go."
    elif in_view is None:
        count, hint = _links(drawn), _CLICK if drawn else "Lower lambda, or loosen the filters."
    elif drawn < in_view:
        count, hint = f"strongest {drawn:,} of {_links(in_view)} in view", "Zoom in for more."
    else:
        count, hint = f"all {_links(drawn)} in view", _CLICK
    return f"{heading}: {count}" if heading else f"{count.capitalize()}. {hint}"


def change_table(picture: Picture) -> dict[str, Any]:
    """A comparison's change beside that of the shuffles."""
    columns = [
        ("Before filters", "All links count here, shown or not."),
        ("Observed", "From the first period to the second."),
        ("Shuffled", "The mean, when blocks of time are swapped between the periods at random."),
        ("95% range", "Where all but the most extreme shuffles fall."),
    ]
    rows = []
    for name, row in picture.result.summary.iterrows():
        seen, mean, low, high = (
            format(row[column], ".1%" if name == "turnover" else ",.0f")
            for column in ("observed", "mean", "low", "high")
        )
        chance = ["…", "…"] if picture.is_sketch else [mean, f"{low}–{high}"]
        rows.append([name.capitalize(), seen, *chance])
    return {"columns": columns, "rows": rows}


def notes(picture: Picture) -> str:
    """What was done to the data, why this lambda, and whose the data is."""
    entry = picture.source.entry
    done = picture.study.anomalies.notes if picture.is_sketch else picture.result.notes
    reason = [picture.study.reason] * (picture.settings["lam"] is None)
    if picture.settings["solver"] == "auto" and not picture.study.method.dense:
        reason.append("Used neighbourhood selection, which suits this many nodes.")
    return " ".join([*done, *reason, *([f"Data: {entry.credit}."] if entry else [])])


def _links(count: int) -> str:
    return "1 link" if count == 1 else f"{count:,} links"


def _span(attrs: dict[str, Any]) -> str:
    start, end = attrs["start"], attrs["end"]
    digits = 7 if int(end[:4]) - int(start[:4]) > 1 else 10 if start[:7] != end[:7] else None
    return f"{start[:digits]} to {end[:digits]}"


def _single(picture: Picture) -> list[Headline]:
    layer, windows, frame = picture.layers[0], picture.study.windows, picture.settings["frame"]
    network, edges = layer.network, layer.edges
    what = f"Window {frame + 1} of {len(windows)}" if windows else "Whole record"
    of = f" of {len(network.edges):,}" * (len(edges) < len(network.edges))
    groups = len(set(network.nodes["community"]) - {UNLINKED})
    items = [
        (f"{what}, {network.attrs['samples']:,} times", _span(network.attrs), "The times used."),
        (f"Links{of}", f"{len(edges):,}", "Pairs that depend on each other, given all the rest."),
        ("Mean length (km)", figure(edges["distance_km"].mean(), ",.0f"), "Of the links shown."),
        ("Communities", f"{groups:,}", "Groups linked mostly within themselves, before filters."),
    ]
    if windows:
        share = float("nan") if picture.is_sketch else picture.result.windows["turnover"][frame]
        about = "The share of links that changed since the window before, before filters."
        items.append(("Turnover", figure(share, ".0%"), about))
    return items


def _compared(picture: Picture) -> list[Headline]:
    settings, result, counts = picture.settings, picture.result, picture.passing.edges["change"]
    return [
        (
            f"Two periods, {result.first.attrs['samples']:,} times each",
            f"{settings['first']} and {settings['second']}",
            "The longer period is cut to the length of the shorter.",
        ),
        *(
            (name.capitalize(), f"{(counts == name).sum():,}", f"Links shown that were {name}.")
            for name in ("gained", "lost", "kept")
        ),
        (
            "More than noise?",
            "…" if picture.is_sketch else verdict(result.p_value),
            "p is the share of shuffles with at least this much turnover. Yes means 0.05 or less.",
        ),
    ]
