"""The charts that go with a network's map."""

import numpy as np
import pandas as pd
from bokeh import models
from bokeh.core.property.vectorization import value
from numpy.typing import ArrayLike

from isopleth.network.times import decimal_years
from isopleth_app.look import ALARM, BASELINE, MODEL, chart, legend_below
from isopleth_app.maps.region import Floats

_SECOND = "#c98a1b"
_BINS = 30
_MS_IN_A_YEAR = 365.2425 * 864e5


def milliseconds(time: pd.Index) -> Floats:
    """Times for a date axis. Those of a model's calendar go to the same part of our year."""
    if isinstance(time, pd.DatetimeIndex):
        return time.to_numpy("datetime64[ms]").astype(float)
    return (decimal_years(time) - 1970) * _MS_IN_A_YEAR


class LinkCurve:
    """Link count on the left axis, another figure on the right, and a mark at the present."""

    def __init__(self, name: str, title: str, dated: bool = False) -> None:
        self.source = source = models.ColumnDataSource({"x": [], "links": [], "other": []})
        self.figure = plot = chart(title, x_axis_type="datetime" if dated else "linear")
        source.name, plot.title.visible = name, bool(title)
        links = plot.line("x", "links", source=source, color=MODEL, width=2)
        other = plot.line("x", "other", source=source, color=_SECOND, width=2, y_range_name="other")
        if not dated:
            plot.scatter("x", "links", source=source, color=MODEL, size=4)
        plot.y_range = models.DataRange1d(start=0, renderers=[links])
        plot.extra_y_ranges = {"other": models.DataRange1d(renderers=[other])}
        self._axis = models.LinearAxis(y_range_name="other", visible=dated)
        plot.add_layout(self._axis, "right")
        plot.yaxis[0].formatter = models.NumeralTickFormatter(format="0.[0]a")
        if dated:
            plot.extra_y_ranges["other"].start, self._axis.ticker.desired_num_ticks = 0, 4
            self._axis.formatter = models.NumeralTickFormatter(format="0%")
        self._mark = models.Span(dimension="height", line_color=ALARM, line_width=1.5)
        plot.add_layout(self._mark)
        legend_below(plot, {"Links": links, "Other": other})
        self._item = plot.legend[0].items[1]
        self._hover = models.HoverTool(
            renderers=[links], mode="vline", formatters={"@x": "datetime"} if dated else {}
        )
        self._place = ("Middle", "@x{%F}") if dated else ("Lambda", "@x")
        self._drawn, self._label = np.empty(0), ""
        plot.add_tools(self._hover)

    def show(self, x: ArrayLike, links: ArrayLike, other: ArrayLike, label: str) -> None:
        """Draw both curves, unless they are drawn already."""
        columns = np.array([x, links, other], float)
        if not np.array_equal(columns, self._drawn, equal_nan=True):
            self._drawn = columns
            self.source.data = dict(zip(("x", "links", "other"), columns, strict=True))
        self._item.visible = bool(np.isfinite(columns[2]).any())
        if label != self._label:
            self._label, self._item.label = label, value(label)
            self._hover.tooltips = [self._place, ("Links", "@links{0,0}"), (label, "@other")]

    def mark(self, x: float) -> None:
        """Move the mark."""
        self._mark.location = x


class Histogram:
    """Bars, and a mark to set against them."""

    def __init__(self, name: str, title: str, ticks: str, labels: tuple[str, str]) -> None:
        self.source = models.ColumnDataSource({"left": [], "right": [], "count": []}, name=name)
        self.figure = plot = chart(title, y_range=models.DataRange1d(start=0))
        sides = {"left": "left", "right": "right", "top": "count", "bottom": 0}
        bars = plot.quad(source=self.source, color=BASELINE, line_color=None, **sides)
        self._mark = plot.line([], [], color=ALARM, width=2)
        plot.xaxis.formatter = models.NumeralTickFormatter(format=ticks)
        plot.yaxis.formatter = models.NumeralTickFormatter(format="0.[0]a")
        plot.add_tools(models.HoverTool(renderers=[bars], tooltips=[(labels[0], "@count")]))
        legend_below(plot, dict(zip(labels, (bars, self._mark), strict=True)))

    def show(self, values: ArrayLike, mark: float) -> None:
        """Count the values."""
        values = np.asarray(values, float)
        span = values.min(initial=mark), values.max(initial=mark + 0.01)
        counts, edges = np.histogram(values, _BINS, span)
        if (values % 1 == 0).all() and len(values) and span[1] > 1:
            # Bars of counts must each hold as many whole numbers.
            width = np.ceil(span[1] / _BINS)
            counts, edges = np.histogram(values, np.arange(-0.5, span[1] + width, width))
        self.source.data = {"left": edges[:-1], "right": edges[1:], "count": counts}
        self._mark.data_source.data = {"x": [mark, mark], "y": [0, max(int(counts.max()), 1)]}


class Series:
    """One node's anomalies."""

    def __init__(self) -> None:
        self.source = models.ColumnDataSource({"time": [], "anomaly": []}, name="series")
        self.figure = plot = chart("", x_axis_type="datetime")
        line = plot.line("time", "anomaly", source=self.source, color=MODEL)
        tooltips, dates = [("Time", "@time{%F}"), ("Anomaly", "@anomaly")], {"@time": "datetime"}
        plot.add_tools(
            models.HoverTool(renderers=[line], tooltips=tooltips, formatters=dates, mode="vline")
        )

    def show(self, name: str, series: pd.Series) -> None:
        """Draw a node's whole record."""
        self.figure.title.text.text = f"{name}: anomaly (s.d.)"
        self.source.data = {
            "time": milliseconds(series.index),
            "anomaly": series.to_numpy(np.float32),
        }
