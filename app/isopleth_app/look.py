"""Colours, and the plain chart that sits beside a map."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from typing import Any

import numpy as np
import param
from bokeh.models import GlyphRenderer, Legend, NoOverlap, PlainText, Title
from bokeh.plotting import figure
from numpy.typing import NDArray

MODEL, BASELINE, ALARM = "#1a9bbf", "#8d949c", "#f0308c"
"""Line colours that read well on light and on dark."""

_LEGIBLE = {"thermal": slice(20, None), "balance": slice(12, -12)}
"""The ends of a colour map would vanish on a dark page or a light one."""

_TYPE = {"fontSize": 12.5}
_NIGHT = {"default": "#14181d", "paper": "#14181d"}
THEME = {
    "light": {"palette": {"primary": {"main": "#0b5f7a"}}, "typography": _TYPE},
    "dark": {
        "palette": {"primary": {"main": "#4db8d6"}, "background": _NIGHT},
        "typography": _TYPE,
    },
}
PAGE_STYLE = {
    "& .MuiAppBar-root": {"background": "#0d3b4c", "boxShadow": "none"},
    "& .MuiAppBar-root .MuiIconButton-root": {"color": "#fff"},
    "&& .MuiToolbar-root": {"minHeight": "50px"},
}


class Look(param.Parameterized):
    """One browser tab's theme. Bokeh's axes follow it by themselves; land and sea must be told."""

    dark = param.Boolean(False)

    @property
    def colours(self) -> dict[str, str]:
        """The colours of what a map draws besides data."""
        if self.dark:
            return {"land": "#2b323a", "coast": "#717c88", "ink": "#eef1f4", "paper": "#14181d"}
        return {"land": "#e7e5df", "coast": "#858a8f", "ink": "#1c2126", "paper": "#ffffff"}


@cache
def _cmocean(name: str) -> tuple[str, ...]:
    # From its table, since importing cmocean imports pyplot, which is a tenth of a launch.
    table = np.loadtxt(str(distribution("cmocean").locate_file(f"cmocean/rgb/{name}-rgb.txt")))
    return tuple("#" + bytes(rgb).hex() for rgb in (255 * table).astype(np.uint8))


@dataclass(frozen=True)
class Scale:
    """What colours mean."""

    title: str
    palette: tuple[str, ...]
    low: float
    high: float

    @classmethod
    def sequential(cls, title: str, low: float, high: float, colours: str = "thermal") -> "Scale":
        """From low to high, in one of cmocean's colour maps."""
        margin = 0.0 if high > low else abs(low) / 10 or 1.0
        palette = _cmocean(colours)[_LEGIBLE.get(colours, slice(10, -35))]
        return cls(title, palette, float(low - margin), float(high + margin))

    @classmethod
    def diverging(cls, title: str, limit: float) -> "Scale":
        """Blue below zero and red above."""
        return cls.sequential(title, -(limit or 1), limit or 1, "balance")

    def rgba(self, values: NDArray[np.floating]) -> NDArray[np.uint8]:
        """Colours on a new last axis; clear where a value is missing."""
        table = _table(self.palette)
        place = (values - self.low) * (len(self.palette) / (self.high - self.low))
        place = np.where(np.isnan(place), -1, place.clip(0, len(self.palette) - 1))
        return table[place.astype(np.intp)][..., None].view(np.uint8)


@cache
def _table(palette: tuple[str, ...]) -> NDArray[np.uint32]:
    colours = "".join(f"{colour[1:]}ff" for colour in palette) + "00000000"
    return np.frombuffer(bytes.fromhex(colours), np.uint32)


def titled(name: str, units: str) -> str:
    """A name with its units, if it has any."""
    return f"{name} ({units})" if units else name


def chart(title: str, **options: Any) -> figure:
    """An empty chart that fills its place. Retitle it through `title.text.text`."""
    defaults = {"tools": "", "toolbar_location": None, "sizing_mode": "stretch_both"}
    plot = figure(title=Title(text=PlainText(text=title)), min_border=6, **defaults | options)
    plot.xgrid.visible, plot.outline_line_color = False, None
    plot.xaxis.ticker.desired_num_ticks = 4
    plot.yaxis.ticker.desired_num_ticks = 4
    plot.xaxis.major_label_policy = NoOverlap(min_distance=8)
    return plot


def legend_below(plot: figure, entries: dict[str, GlyphRenderer]) -> None:
    """A one-line legend, outside the data."""
    items = [(label, [renderer]) for label, renderer in entries.items()]
    tight = {"padding": 0, "margin": 2, "label_height": 14, "glyph_height": 14}
    legend = Legend(items=items, orientation="horizontal", location="left", **tight)
    legend.stylesheets = [".bk-label { font-size: 12px !important; }"]  # the theme's is too large
    plot.add_layout(legend, "below")
