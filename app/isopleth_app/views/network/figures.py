"""A picture's numbers, in words for the page."""

from typing import Any

from isopleth.network.communities import UNLINKED
from isopleth_app.parts.text import figure
from isopleth_app.views.network.picture import Layer, Picture

MOST_LINKS_DRAWN = 50_000
FEW_LINKS = 300
"""Fewer links than this hide nothing, so all of them are drawn boldly."""

Headline = tuple[str, str, str]


def headlines(picture: Picture) -> list[Headline]:
    """The figures along the top."""
    chosen = "Lambda, chosen" if picture.settings["lam"] is None else "Lambda"
    lam = chosen, f"{picture.result.lam:g}", "The penalty on links."
    nodes = "Nodes", f"{len(picture.layers[0].nodes):,}", "Cells or stations with enough data."
    first, *rest = (_compared if picture.study.compares else _single)(picture)
    return [first, lam, *rest, nodes]


def map_title(layer: Layer, picture: Picture) -> str:
    """What a map shows, where the headlines do not say."""
    node, edges, attrs = picture.settings["node"], layer.edges, layer.network.attrs
    count = _links(len(edges))
    if node >= 0:
        count = f"The chosen node has {_links(layer.nodes['degree'].iloc[node])}"
    elif len(edges) > MOST_LINKS_DRAWN:
        count = f"The strongest {MOST_LINKS_DRAWN:,} of {count}"
    elif not picture.study.compares:
        hint = "Lower lambda, or loosen the filters, to see links."
        return "Click a node for its links, correlations and series." if len(edges) else hint
    return f"{_span(attrs)}: {count.lower()}" if picture.study.compares else count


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
    settings, result, counts = picture.settings, picture.result, picture.changes["change"]
    p_value = float("nan") if picture.is_sketch else result.p_value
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
        ("p", figure(p_value, ".3f"), "The share of shuffles with at least this much turnover."),
    ]
