"""The Network tab's controls. Only those that apply to the data and the mode are shown."""

import math

import panel as pn
import panel_material_ui as pmui
from bokeh.models import Range1d

from isopleth import geo
from isopleth.network.anomalies import Anomalies
from isopleth_app.parts import controls
from isopleth_app.parts.controls import Control
from isopleth_app.parts.fold import folded
from isopleth_app.parts.text import Caption
from isopleth_app.views.network import words
from isopleth_app.views.network.charts import LinkCurve
from isopleth_app.views.network.nodes import names_of
from isopleth_app.views.network.picture import Picture
from isopleth_app.views.network.settings import NetworkSettings
from isopleth_app.views.network.study import LAMBDA_STEP, Study

_MOST_NODES_LISTED = 2000
_SHUFFLES = 19, 39, 99, 199, 499, 999


class Sidebar:
    """`parts` go in the view's sidebar."""

    def __init__(self, settings: NetworkSettings, datasets: dict[str, str]) -> None:
        self._settings = settings
        self._dataset = controls.select(settings, "dataset", datasets)
        self._target = controls.select(settings, "target", {})
        self._lam = controls.slider(settings, "lam", LAMBDA_STEP)
        self._auto = pmui.IconButton(
            label="Choose lambda for me", description="Choose lambda for me", icon="auto_fix_high",
            size="small", align="end", margin=(0, 6, 2, 0),
            on_click=lambda _: settings.propose(lam=None),
        )  # fmt: skip
        self._path = LinkCurve("path", "")
        self._path.figure.update(sizing_mode="stretch_width", height=128, min_border_right=12)
        self._path.figure.update(x_range=Range1d(0, 1), min_border_left=32)
        self._windows, self._periods = self._pair("window", "stride"), self._pair("first", "second")
        self._length = Control(settings, "min_km", pmui.IntSlider, end=20_000, margin=(2, 14))
        self._node = controls.select(settings, "node", {"None": -1})
        self._shuffles = controls.notched(settings, "shuffles", _SHUFFLES)
        self._step = controls.select(settings, "step")
        self._rule = controls.select(settings, "rule")
        self._notes = Caption(sizing_mode="stretch_width", margin=(8, 16))
        self._on_map = pn.Column(
            controls.select(settings, "colour"),
            self._length,
            controls.slider(settings, "min_stability", 0.05),
            sizing_mode="stretch_width",
            margin=(10, 0, 0, 0),
        )
        self.parts = [
            *(controls.heading("Data"), self._dataset, self._target),
            *(controls.heading("Network"), controls.select(settings, "mode")),
            *(self._windows, self._periods),
            pn.Row(self._lam, self._auto, sizing_mode="stretch_width"),
            pn.pane.Bokeh(self._path.figure, sizing_mode="stretch_width", margin=(4, 10, 0, 10)),
            *(self._on_map, self._shuffles, self._more(), self._notes),
        ]

    def suit_mode(self) -> None:
        """Show the chosen mode's controls."""
        mode = self._settings.mode
        self._windows.visible, self._periods.visible = mode == "windows", mode == "compare"
        self._shuffles.widget.visible = mode == "compare"
        self._on_map.visible = mode != "matrices"
        self._auto.disabled = self._settings.lam is None

    def suit_data(self, datasets: dict[str, str], variables: list[str], is_table: bool) -> None:
        """Offer the data's variables."""
        self._dataset.sync(options=datasets)
        self._target.sync(options=variables)
        self._step.widget.visible = is_table

    def suit_nodes(self, anomalies: Anomalies) -> None:
        """Offer these nodes, and lengths up to about the greatest between two of them."""
        nodes = anomalies.nodes
        listed = names_of(nodes) if len(nodes) <= _MOST_NODES_LISTED else []
        names = {f"{name} (node {k})": k for k, name in enumerate(listed)}
        self._node.sync(options={"None": -1} | names, visible=bool(listed))
        lat, lon = nodes[["lat", "lon"]].to_numpy()[:: len(nodes) // 300 + 1].T
        widest = max(geo.distance_km(lat[:, None], lon[:, None], lat, lon).max(), 10)
        step = 10 ** max(round(math.log10(widest / 100)), 0)
        self._length.sync(end=max(int(widest // step * step), self._settings.min_km), step=step)

    def suit_picture(self, picture: Picture) -> None:
        """Give the slider the data's range, and show a lambda that was chosen for the user."""
        study, lam = picture.study, picture.result.lam
        start = max(math.floor(min(study.low, lam) / LAMBDA_STEP + 1e-9), 1) * LAMBDA_STEP
        end = math.ceil(max(study.high, lam) / LAMBDA_STEP - 1e-9) * LAMBDA_STEP
        self._lam.sync(start=round(start, 2), end=round(end, 2), value=lam)
        self._rule.widget.visible = not study.method.dense
        self._path.mark(lam)
        self._path.figure.x_range.update(start=start - LAMBDA_STEP, end=end + LAMBDA_STEP)
        self._notes.text = words.notes(picture)
        self.draw_path(study)
        if study.path.empty:
            # Until the path is worked out, the network on screen is the one point known of it.
            links = math.nan if study.windows else len(picture.layers[0].network.edges)
            self._path.show([lam], [links], [math.nan], "")

    def draw_path(self, study: Study) -> None:
        """Draw as much of the path as is known."""
        path, stars = study.path, study.options["criterion"] == "stars"
        if path.empty:
            return
        column, label = ("instability", "Instability") if stars else ("ebic", "EBIC")
        other = (
            path.set_index("lam")[column].astype(float).interpolate("index", limit_area="inside")
        )
        self._path.show(path["lam"], path["links"], other, label)

    def _text(self, name: str, placeholder: str, margin: tuple[int, ...] = (7, 14)) -> Control:
        options = {"placeholder": placeholder, "margin": margin, **controls.BOX}
        return Control(self._settings, name, pmui.TextInput, **options)

    def _pair(self, left: str, right: str) -> pn.Row:
        boxes = self._text(left, "auto", (7, 4, 7, 14)), self._text(right, "auto", (7, 14, 7, 4))
        return pn.Row(*boxes, sizing_mode="stretch_width", visible=False)

    def _more(self) -> pn.Column:
        settings = self._settings
        rare = [
            self._node,
            self._text("region", "20S,20N,160E,90W"),
            self._text("season", "DJF"),
            self._text("period", "1961/1990"),
            Control(settings, "coarsen", pmui.FloatInput, start=0, step=1, margin=(7, 14)),
            self._step,
            controls.slider(settings, "min_coverage", 0.05),
            *(controls.switch(settings, name) for name in ("anomalies", "detrend")),
            *(controls.select(settings, name) for name in ("rank", "criterion", "solver")),
            self._rule,
        ]
        return folded("More", *rare)
