"""The charts and the table beside the replay's map."""

import numpy as np
import pandas as pd
from bokeh.models import ColumnDataSource, DataRange1d, HoverTool, NoOverlap, PlainText, Range1d

from isopleth_app.look import ALARM, BASELINE, MODEL, chart, legend_below, titled
from isopleth_app.maps.region import Floats
from isopleth_app.parts.layout import room
from isopleth_app.parts.table import Table
from isopleth_app.parts.text import figure
from isopleth_app.views.replay.scene import Scene
from isopleth_app.views.replay.stations import Columns

WHEN = {"@time": "datetime"}
_RANKING_STYLE = """
div.table th { white-space: pre; }
div.table td.words { max-width: 96px; overflow: hidden; text-overflow: ellipsis; }
"""


class ErrorChart:
    """The model's error through the record, against the baseline's."""

    def __init__(self, scene: Scene) -> None:
        self.source = ColumnDataSource({"time": [], "model": [], "baseline": []}, name="errors")
        first, last = scene.times[scene.ends[[0, -1]] - 1]
        self.figure = plot = chart(
            titled("Running RMSE", scene.units),
            x_axis_type="datetime",
            x_range=Range1d(first, max(last, first + np.timedelta64(1, "s"))),
            y_range=DataRange1d(start=0),
        )
        baseline = plot.line("time", "baseline", source=self.source, color=BASELINE, width=1.5)
        model = plot.line("time", "model", source=self.source, color=MODEL, width=2)
        legend_below(plot, {"KSR-VQ": model, "Last value": baseline})
        tooltips = [("Up to", "@time{%F}"), ("KSR-VQ", "@model"), ("Last value", "@baseline")]
        plot.add_tools(
            HoverTool(renderers=[model], tooltips=tooltips, formatters=WHEN, mode="vline")
        )

    def show(self, errors: Columns) -> None:
        """Draw the error up to the cursor."""
        self.source.data = errors


class BandwidthChart:
    """Each input's bandwidth, as a bar against that input's spread. A short bar matters most."""

    def __init__(self, scene: Scene) -> None:
        self._units = list(scene.problem.columns.values())
        names = [name if len(name) < 18 else f"{name[:16]}…" for name in scene.problem.columns]
        sample = scene.problem.X[:: len(scene.problem.X) // 20_000 + 1]
        self._spread = np.ma.masked_invalid(sample).std(axis=0).filled(0)
        self._rows = [-row for row in range(len(names))]
        self.source = ColumnDataSource({"row": [], "bar": [], "label": []}, name="bandwidths")
        self.figure = plot = chart(
            "Bandwidths", x_range=(0, 2.1), y_range=(0.4 - max(len(names), 6), 0.6)
        )
        plot.xaxis.visible = plot.grid.visible = False
        plot.yaxis.ticker = sorted(self._rows)
        plot.yaxis.major_label_overrides = {
            row: PlainText(text=name) for row, name in zip(self._rows, names, strict=True)
        }
        plot.yaxis.update(major_tick_out=0, major_label_policy=NoOverlap(min_distance=0))
        plot.hbar("row", 0.56, "bar", source=self.source, color=MODEL, alpha=0.75)
        text = {"source": self.source, "text_baseline": "middle", "text_font_size": "12px"}
        self.labels = plot.text("bar", "row", "label", x_offset=6, **text)

    def show(self, bandwidths: Floats) -> None:
        """Bars are logarithmic, from a ten-thousandth of the spread to thirty times it."""
        ratio = bandwidths / np.where(self._spread > 0, self._spread, np.inf)
        bar = (np.log10(ratio.clip(1e-4, 30)) + 4.2) / 5.7
        labels = list(map(_width, bandwidths, self._units))
        self.source.data = {"row": self._rows, "bar": bar * (bandwidths > 0), "label": labels}


def _width(width: float, units: str) -> str:
    number = np.format_float_positional(width, precision=2, fractional=False, trim="-")
    return f"{number} {units}".replace(" °", "°") if width else "constant"


class StationChart:
    """One station's latest readings, and what the model had predicted for them."""

    def __init__(self, scene: Scene) -> None:
        self._units = scene.units
        columns = "time", "observed", "predicted", "low", "high", "surprise"
        self.source = source = ColumnDataSource({name: [] for name in columns}, name="history")
        self.figure = plot = chart("", x_axis_type="datetime", name="station")
        self._line = line = ColumnDataSource(dict(source.data))
        band = plot.varea("time", "low", "high", source=line, color=MODEL, alpha=0.22)
        predicted = plot.line("time", "predicted", source=line, color=MODEL, width=1.5)
        self.observed = plot.scatter("time", "observed", source=source, size=3, line_color=None)
        ring = {"size": 9, "fill_color": None, "line_color": ALARM, "line_width": 1.5}
        surprise = plot.scatter("time", "surprise", source=source, **ring)
        legend_below(plot, {"Seen": self.observed, "95% band": band, "Surprise": surprise})
        tooltips = [
            ("Time", "@time{%F %R}"),
            ("Observed", "@observed"),
            ("Predicted", "@predicted"),
        ]
        plot.add_tools(
            HoverTool(renderers=[predicted], tooltips=tooltips, formatters=WHEN, mode="vline")
        )

    def show(self, name: str, history: Columns) -> None:
        """Draw a station's history."""
        title = titled(f"Station {name}", self._units)
        self.figure.title.text.text = title if len(history["time"]) else f"{name}: no readings yet"
        self.source.data, self._line.data = history, _broken_at_gaps(history)


def _broken_at_gaps(history: Columns) -> Columns:
    """No line or band is drawn over a time when the station was silent."""
    steps = np.diff(history["time"])
    gaps = np.flatnonzero(steps > 10 * np.median(steps)) if len(steps) else np.empty(0, int)
    ends, places = np.column_stack([gaps, gaps + 1]).ravel(), np.repeat(gaps + 1, 2)
    # Bokeh joins an area across missing values, so the band is pinched to nothing instead.
    pinched = history["predicted"][ends]
    added = {"time": history["time"][ends], "low": pinched, "high": pinched}
    return {k: np.insert(column, places, added.get(k, np.nan)) for k, column in history.items()}


class Ranking:
    """The stations that the model does worst at, worst first. `table.clicked` reports a row."""

    def __init__(self, scene: Scene) -> None:
        self._units = f"\n{scene.units}" * (0 < len(scene.units) < 8)
        self.table = Table(
            selectable=True,
            follow=False,
            stylesheets=[_RANKING_STYLE],
            margin=(8, 10, 4, 8),
            **room(2.5),
        )

    def show(self, ranking: pd.DataFrame, by: str, chosen: str) -> None:
        """List the stations, and mark the one being charted."""
        names, since = list(ranking.index), f"since {ranking.attrs['since']!s:.10}"
        heading = "Least trusted" if by == "std" else "Most missed"
        self.table.param.update(
            label=f"{heading} stations",
            columns=[
                (f"{heading}\n{since}", "Choose a row to chart that station."),
                (f"Std{self._units}", "The mean standard deviation of its predictions."),
                (f"RMSE{self._units}", "The error of its predictions."),
                ("Rows", f"How many readings it has {since}."),
            ],
            rows=[
                [name, figure(std, "#.3g"), figure(rmse, "#.3g"), f"{rows:,}"]
                for name, std, rmse, rows in ranking.itertuples()
            ],
            selected=names.index(chosen) if chosen in names else -1,
        )
