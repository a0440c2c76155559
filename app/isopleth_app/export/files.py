"""Which files a view can give, and the making of one."""

import re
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
    # The tab keeps only a replay's present frame, so the run is worked out anew.
    rerun = job == "replay"
    result = ip.replay(source.data(), **shown.call, progress=progress) if rerun else shown.result
    return ip.save(result, path, progress=progress, **_drawing(job, shown))


def _drawing(job: str, shown: Any) -> dict[str, Any]:
    """What a figure needs, beyond the result, to show what the screen does."""
    settings = shown.settings
    if job == "replay":
        return {"data": shown.source.data(), "layer": settings["layer"], "depth": settings["depth"]}
    if job == "compare":
        return {"layer": settings["scored"]}
    if job == "data":
        return {"layer": settings["variable"]}
    if job == "network":
        return {
            "window": settings["frame"],
            **{k: settings[k] for k in ("min_km", "min_stability")},
        }
    return {}
