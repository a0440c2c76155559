"""Which files a view can give, and the making of one."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import isopleth as ip
from isopleth.progress import Progress

LABELS = {
    ".nc": "Data: NetCDF",
    ".csv": "Data: CSV",
    ".tif": "Data: GeoTIFF",
    ".graphml": "Data: GraphML",
    ".geojson": "Data: GeoJSON",
    ".png": "Figure: PNG",
    ".svg": "Figure: SVG",
    ".pdf": "Figure: PDF",
    ".gif": "Animation: GIF",
}
_USUAL = (".nc", ".csv", ".png", ".svg", ".pdf")
_OFFERED = {
    "replay": (*_USUAL, ".gif"),
    "field": (*_USUAL, ".tif"),
    "network": (*_USUAL, ".graphml", ".geojson", ".gif"),
}
_DRAWN_BY = {
    "replay": {"layer": "layer", "depth": "depth"},
    "network": {"window": "frame", "min_km": "min_km", "min_stability": "min_stability"},
    "compare": {"layer": "scored"},
    "data": {"layer": "variable"},
}
"""Each option of a tab's figure, and the setting that gives it."""


def suffixes(job: str) -> list[str]:
    """The formats on a tab's menu."""
    return [each for each in LABELS if each in _OFFERED.get(job, _USUAL)]


def write(job: str, shown: Any, suffix: str, folder: Path, progress: Progress) -> Path:
    """Save what a view shows, under a name made from its data set's."""
    progress(0.0, "Preparing the export")
    source = shown.source
    title = source.key if source.entry else source.title.partition(".")[0]
    stem = re.sub(r"\W+", "-", title).strip("-")[:50] or "isopleth"
    path = folder / f"{stem}-{job}{suffix}"
    options = drawing(job, shown.settings)
    if job != "replay":
        return ip.save(shown.result, path, progress=progress, **options)
    # The tab keeps only a replay's present frame, so the run is worked out anew.
    run = ip.replay(source.data(), **shown.call, progress=progress)
    return ip.save(run, path, progress=progress, data=source.data(), **options)


def drawing(job: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The options with which a figure shows what the screen does."""
    return {option: settings[name] for option, name in _DRAWN_BY.get(job, {}).items()}
