"""A result's figure as PNG, SVG or PDF, and its course through time as a GIF."""

import json
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from isopleth.errors import InputError
from isopleth.figures.links import filtered
from isopleth.figures.networks import network_frames
from isopleth.figures.replays import ReplayFigure
from isopleth.io.writers import provenance
from isopleth.progress import Progress, silent

PRINT_DPI, SCREEN_DPI = 300, 110
FRAMES, MOST_FRAMES = 60, 600
_SECONDS = 9

# Matplotlib's settings and fonts belong to the process, and a server draws on several threads.
_drawing = Lock()


def write_figure(
    result: Any,
    path: Path,
    progress: Progress = silent,
    *,
    data: xr.Dataset | None = None,
    layer: str | None = None,
    depth: float | None = None,
    window: int = -1,
    min_km: float = 0.0,
    min_stability: float = 0.0,
    frames: int = FRAMES,
) -> None:
    """Draw a result in the format of the path's suffix. docs/outputs.md describes the options."""
    if not 1 <= frames <= MOST_FRAMES:
        raise InputError(f"A GIF has from 1 to {MOST_FRAMES} frames, not {frames}.")
    moving, job = path.suffix.lower() == ".gif", result.attrs.get("job")
    figures: Iterator[Figure]
    if job == "replay":
        figures = ReplayFigure(result, data, layer, depth).frames(frames if moving else 1, progress)
    elif moving and not getattr(result, "by_window", None):
        raise InputError(
            "A GIF needs a replay, or a network in windows. Set a window, or use .png."
        )
    elif not isinstance(result, xr.Dataset):
        windows = _windows(result, frames if moving else 0, window)
        shown = [filtered(each, min_km, min_stability) for each in windows]
        limits = {f"{min_km:,g} km long": min_km, f"{min_stability:.0%} stable": min_stability}
        asked = " and ".join(text for text, limit in limits.items() if limit)
        figures = network_frames(result, shown, progress, asked and f"Only links at least {asked}")
    else:
        figures = iter([_still(result, layer, progress)])
    about = json.dumps(provenance(result.attrs), default=str)
    if moving:
        _write_gif(figures, path, about)
    else:
        kind = path.suffix.lower()[1:]
        metadata = {"Subject" if kind == "pdf" else "Description": about}
        options = {"dpi": PRINT_DPI, "bbox_inches": "tight", "metadata": metadata}
        _render(next(figures), path, format=kind, **options)


def _still(result: xr.Dataset, layer: str | None, progress: Progress) -> Figure:
    # These import their models and scikit-learn, which the other figures can do without.
    from isopleth.figures.comparisons import comparison_figure
    from isopleth.figures.fields import data_figure, field_figure

    if (job := result.attrs.get("job")) == "field":
        return field_figure(result, layer, progress)
    return (comparison_figure if job == "compare" else data_figure)(result, layer)


def _windows(network: Any, frames: int, window: int) -> list[Any]:
    each = getattr(network, "by_window", None) or [network]
    if frames:
        return [
            each[i] for i in np.unique(np.linspace(0, len(each) - 1, frames).round().astype(int))
        ]
    if not -len(each) <= window < len(each):
        raise InputError(f"There is no window {window}. Choose from 0 to {len(each) - 1}.")
    return [each[window]]


def _render(figure: Figure, target: Path | BytesIO, **options: Any) -> None:
    # Text stays text, which a journal can edit, and dollar signs in a name are not mathematics.
    with _drawing, rc_context({"pdf.fonttype": 42, "svg.fonttype": "none"}):
        for text in figure.findobj(Text):
            text.set(parse_math=False, usetex=False)
        figure.savefig(target, **options)


def _write_gif(figures: Iterator[Figure], path: Path, about: str) -> None:
    images = []
    for figure in figures:
        _render(figure, pixels := BytesIO(), format="rgba", dpi=SCREEN_DPI)
        figure.set_layout_engine("none")  # or the map would shift as its title changes
        width = int(figure.get_figwidth() * SCREEN_DPI)
        rgb = np.frombuffer(pixels.getvalue(), np.uint8).reshape(-1, width, 4)[..., :3]
        images.append(Image.fromarray(rgb).quantize(method=Image.Quantize.MAXCOVERAGE))
    each_ms = int(np.clip(1000 * _SECONDS / len(images), 50, 700))
    durations = [each_ms] * (len(images) - 1) + [1500]
    options = {"duration": durations if images[1:] else 1500, "loop": 0, "comment": about}
    images[0].save(path, "GIF", save_all=True, append_images=images[1:], **options)
