"""The map of winners and the charts, built once for a stream and then fed standings."""

from collections.abc import Callable

import numpy as np
import panel as pn
from bokeh.models import PlainText, Title

from isopleth.comparison.methods import METHODS
from isopleth_app.look import Look
from isopleth_app.maps.geomap import GeoMap
from isopleth_app.parts.layout import plotted, room
from isopleth_app.parts.text import figure
from isopleth_app.views.compare.charts import ErrorChart, SizeCharts
from isopleth_app.views.compare.contest import Standings
from isopleth_app.views.compare.tables import COLOURS
from isopleth_app.views.replay.scene import Scene
from isopleth_app.views.replay.stage import WIDE

_TOOLTIPS = [
    ("Station", "@name"),
    ("Least RMSE", "@winner"),
    ("Below the next by", "@margin"),
    ("Rows", "@rows{0,0}"),
]


class Stage(pn.viewable.Viewer):
    """Draws standings, and calls `replay` with a codebook size that is clicked."""

    def __init__(self, scene: Scene, look: Look, replay: Callable[[int], None]) -> None:
        super().__init__()
        self.scene, self._title = scene, PlainText(text="")
        self._map = GeoMap(scene.region, look)
        self._map.figure.title = Title(text=self._title)
        self._winners = self._map.points(
            "winners",
            ["name", "winner", "margin", "rows", "colour"],
            _TOOLTIPS,
            size=float(np.clip(110 / np.sqrt(len(scene.first_rows)), 6, 11)),
            fill_color="colour",
            line_color="#00000066",
        )
        self._errors, self._sizes = ErrorChart(scene.units), SizeCharts(replay)
        self._drawn: Standings | None = None

    def __panel__(self) -> pn.layout.ListLike:
        errors = plotted(self._errors.figure)
        sizes = pn.Row(plotted(self._sizes.error), plotted(self._sizes.cost), **room(1))
        if self.scene.region.aspect > WIDE:
            return pn.Column(self._map, pn.Row(errors, sizes, **room(0.8)), **room(1))
        return pn.Row(self._map, pn.Column(errors, sizes, **room(1.15)), **room(1))

    def draw(self, standings: Standings) -> None:
        """Send the browser what is new."""
        self._sizes.show(standings.by_size, standings.settings["codebook_size"])
        if not self._drawn or self._drawn.result is not standings.result:
            self._errors.show(standings.errors, standings.settings["scored"] == "held out")
            self._draw_winners(standings)
        self._drawn = standings

    def close(self) -> None:
        """Let go of the theme."""
        self._map.close()

    def _draw_winners(self, standings: Standings) -> None:
        table, scored = standings.winners, standings.settings["scored"]
        self._title.text = f"The method with the least RMSE at each station, {scored}"
        all_online = all(METHODS[name].online for name in standings.methods)
        if all_online and scored != standings.online_scoring:
            self._title.text = f"Add an offline method to see it scored as {scored}"
        self._winners.show(
            table["lat"].to_numpy(),
            table["lon"].to_numpy(),
            name=[self.scene.names[site] for site in table.index],
            winner=list(table["winner"]),
            margin=[figure(margin, ".1%") for margin in table["margin"]],
            rows=table["rows"].to_numpy(float),
            colour=[COLOURS[label] for label in table["winner"]],
        )
