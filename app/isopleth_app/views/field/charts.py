"""The two charts beside the maps: the clusters in input space, and the calibration."""

import numpy as np
import pandas as pd
from bokeh.models import ColumnDataSource, HoverTool, NumeralTickFormatter, PlainText

from isopleth_app.look import BASELINE, MODEL, chart
from isopleth_app.views.field.layers import CLUSTER_COLOURS


class InputSpace:
    """A sample of cells on two of the inputs, coloured by cluster."""

    def __init__(self) -> None:
        columns = "x", "y", "cluster", "colour", "alpha"
        self.source = ColumnDataSource({name: [] for name in columns}, name="input space")
        self.figure = plot = chart("Input space", x_range=(0, 1), y_range=(0, 1))
        dots = plot.scatter(
            source=self.source, size=3, fill_color="colour", fill_alpha="alpha", line_color=None
        )
        plot.add_tools(HoverTool(renderers=[dots], tooltips=[("Cluster", "@cluster")], limit=1))
        self._names = PlainText(text=""), PlainText(text="")
        plot.xaxis.axis_label, plot.yaxis.axis_label = self._names
        plot.axis.axis_label_standoff = 0

    def show(self, points: pd.DataFrame, axes: list[str], cluster: int | None) -> None:
        """Draw the points, whose index is their cluster."""
        labels = points.index.to_numpy()
        for limits, name in zip((self.figure.x_range, self.figure.y_range), axes, strict=True):
            # A few wild cells would squeeze all the rest into a corner.
            low, high = points[name].astype(float).quantile([0.002, 0.998]).fillna(0)
            margin = 0.05 * (high - low) or 1.0
            limits.update(start=low - margin, end=high + margin)
        self._names[0].text, self._names[1].text = axes
        self.source.data = {
            "x": points[axes[0]].to_numpy(float),
            "y": points[axes[1]].to_numpy(float),
            "cluster": labels,
            "colour": [CLUSTER_COLOURS[label] for label in labels],
            "alpha": np.where(labels == cluster, 1, 0.7 if cluster is None else 0.06),
        }


class Calibration:
    """How often each interval held the truth. Below the diagonal, the model is too sure."""

    def __init__(self) -> None:
        self.source = ColumnDataSource({"expected": [], "all": [], "lit": []}, name="calibration")
        self.figure = plot = chart("Calibration", x_range=(0, 1.03), y_range=(0, 1.03))
        plot.line([0, 1], [0, 1], color=BASELINE, line_dash="dashed")
        self._lit = plot.line("expected", "lit", source=self.source, width=2)
        line = plot.line("expected", "all", source=self.source, color=MODEL, width=2)
        plot.scatter("expected", "all", source=self.source, color=MODEL, size=4)
        tooltips = [("Interval", "@expected{0%}"), ("Held-out cells inside", "@all{0.0%}")]
        plot.add_tools(HoverTool(renderers=[line], tooltips=tooltips, mode="vline"))
        plot.xaxis.axis_label, plot.yaxis.axis_label = "Interval", "Held-out cells inside"
        plot.axis.formatter, plot.axis.ticker = NumeralTickFormatter(format="0%"), [0, 0.5, 0.95]
        plot.axis.axis_label_standoff = 0

    def show(self, whole: pd.DataFrame, lit: pd.DataFrame | None, cluster: int | None) -> None:
        """Draw the curve of all cells, and that of the cluster that is lit up."""
        self._lit.visible = lit is not None
        self._lit.glyph.line_color = CLUSTER_COLOURS[cluster or 0]
        self.source.data = {
            "expected": whole["expected"].to_numpy(),
            "all": whole["observed"].to_numpy(),
            "lit": (whole if lit is None else lit)["observed"].to_numpy(),
        }
