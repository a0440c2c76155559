"""Error through time, and KSR-VQ's error and cost against codebook size."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from bokeh.events import Tap
from bokeh.models import ColumnDataSource, DataRange1d, HoverTool, Span
from bokeh.plotting import figure

from isopleth.comparison.sizes import SIZES
from isopleth_app.look import BASELINE, MODEL, chart, titled
from isopleth_app.views.compare.tables import COLOURS


class ErrorChart:
    """A line for each method. The table of scores is its legend."""

    def __init__(self, units: str) -> None:
        columns = "time", "rmse", "label", "colour", "width"
        self.source = ColumnDataSource({name: [] for name in columns}, name="method errors")
        self.figure = plot = chart(
            titled("RMSE through time", units), x_axis_type="datetime", y_range=DataRange1d(start=0)
        )
        plot.multi_line("time", "rmse", source=self.source, color="colour", line_width="width")
        tooltips = [("Method", "@label"), ("Time", "$snap_x{%F}"), ("RMSE", "$snap_y")]
        formatters = {"$snap_x": "datetime"}
        plot.add_tools(HoverTool(tooltips=tooltips, formatters=formatters, line_policy="nearest"))

    def show(self, errors: pd.DataFrame, in_blocks: bool) -> None:
        """Draw a line for each column, with the first on top, and broken between any blocks."""
        labels = [str(label) for label in errors][::-1]
        time = errors.index.to_numpy("datetime64[ms]").astype(float)
        steps = np.diff(time)
        usual = np.median(steps) if in_blocks and len(steps) else np.inf
        breaks = np.flatnonzero(steps > 10 * usual) + 1
        self.source.data = {
            "time": [np.insert(time, breaks, time[breaks])] * len(labels),
            "rmse": [np.insert(errors[label].to_numpy(), breaks, np.nan) for label in labels],
            "label": labels,
            "colour": [COLOURS[label] for label in labels],
            "width": [2.2 if COLOURS[label] == MODEL else 1.2 for label in labels],
        }


class SizeCharts:
    """Two charts over the same sizes. A click on either reports the nearest size."""

    def __init__(self, clicked: Callable[[int], None]) -> None:
        self.source = ColumnDataSource({"size": [], "nrmse": [], "seconds": []}, name="sizes")
        self._clicked, self._marks = clicked, list[Span]()
        self.error = self._chart("nrmse", "KSR-VQ's NRMSE by size")
        self.cost = self._chart("seconds", "Seconds by size")

    def _chart(self, column: str, title: str) -> figure:
        span = SIZES[0] / 1.4, SIZES[-1] * 1.4
        plot = chart(
            title,
            x_axis_type="log",
            x_range=span,
            y_range=DataRange1d(start=0),
            name=f"{column} by size",
        )
        plot.xaxis.ticker = list(SIZES[::2])
        plot.xaxis.major_label_overrides = {size: f"{size:,}" for size in SIZES}
        plot.xaxis.axis_label = "Codebook size: click to replay"
        plot.xaxis.axis_label_standoff = 0
        plot.line("size", column, source=self.source, color=MODEL, width=2)
        dots = plot.scatter("size", column, source=self.source, color=MODEL, size=9)
        tooltips = [("Size", "@size"), ("NRMSE", "@nrmse{0.0000}"), ("Seconds", "@seconds{0.00}")]
        plot.add_tools(HoverTool(renderers=[dots], tooltips=tooltips, mode="vline"))
        self._marks.append(Span(dimension="height", line_color=BASELINE, line_dash="dashed"))
        plot.add_layout(self._marks[-1])
        plot.on_event(Tap, self._tapped)
        return plot

    def show(self, sizes: pd.DataFrame, chosen: int) -> None:
        """Draw the sizes that have ended, and mark the one in the table."""
        self.source.data = {
            "size": sizes.index.to_numpy(float),
            "nrmse": sizes["NRMSE"].to_numpy(float),
            "seconds": sizes["seconds"].to_numpy(float),
        }
        for mark in self._marks:
            mark.location = chosen

    def _tapped(self, tap: Tap) -> None:
        # A click on the title or an axis's labels lies outside the frame.
        plot = tap.model
        ranges = (tap.x, plot.x_range), (tap.y, plot.y_range)
        if all(at is not None and span.start <= at <= span.end for at, span in ranges):
            self._clicked(min(SIZES, key=lambda size: abs(np.log(size / tap.x))))
