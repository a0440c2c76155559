"""The tables and charts beside the maps."""

from collections.abc import Callable

import panel as pn

from isopleth_app.parts.layout import plotted, room
from isopleth_app.parts.table import Table
from isopleth_app.views.field import tables
from isopleth_app.views.field.charts import Calibration, InputSpace
from isopleth_app.views.field.fits import Shown

_HEADER_PIXELS, _ROW_PIXELS = 46, 17
_FEW_CLUSTERS = 5
_STACKED = ":host { flex-direction: column !important; }"
_STACKED_IF_TALL = f"@media (min-height: 950px) {{ {_STACKED} }}"


class Side:
    """`clicked` is called with the cluster of a row that is chosen."""

    def __init__(self, clicked: Callable[[int], None]) -> None:
        self._labels: list[int] = []
        self._scores = Table(label="Scores", sizing_mode="stretch_width", height=72, margin=4)
        self._clusters = Table(label="Clusters", selectable=True, margin=4, **room(1))
        self._clusters.param.watch(lambda event: clicked(self._labels[event.new]), "clicked")
        self._space, self._calibration = InputSpace(), Calibration()
        self._charts = pn.Row(
            plotted(self._space.figure, 1.15), plotted(self._calibration.figure), **room(1)
        )
        parts = self._scores, self._clusters, self._charts
        self.column = pn.Column(*parts, visible=False, margin=(0, 0, 0, 10), **room(1))

    def show(self, shown: Shown) -> None:
        """Fill them. The charts take the room that the table of clusters leaves."""
        fit, cluster, axes = shown.fit, shown.settings["cluster"], shown.settings["axes"]
        self._labels = fit.clusters.index.tolist()
        height = _HEADER_PIXELS + _ROW_PIXELS * len(self._labels)
        self.column.visible = shown.settings["charts"]
        self._scores.param.update(tables.score_table(shown))
        styles = {"flex": f"0 0 min({height}px, 45%)", "min-height": "0"}
        self._clusters.param.update(tables.cluster_table(shown), styles=styles)
        few = len(self._labels) <= _FEW_CLUSTERS
        self._charts.stylesheets = [_STACKED if few else _STACKED_IF_TALL]
        self._space.show(fit.points, axes if len(axes) == 2 else fit.usual_axes, cluster)
        self._calibration.show(fit.calibration, shown.calibration, cluster)
