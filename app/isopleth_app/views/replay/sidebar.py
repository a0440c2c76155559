"""The controls that choose a stream, which head the sidebars of Replay and Compare."""

from isopleth_app.library import Library
from isopleth_app.parts import controls
from isopleth_app.parts.text import Caption
from isopleth_app.views.replay.scene import Scene
from isopleth_app.views.replay.settings import StreamSettings

_CODEBOOK_SIZES = [
    size
    for decade in (1, 10, 100)
    for step in (10, 12, 15, 20, 25, 30, 40, 50, 60, 80)
    if (size := step * decade) <= 5000
]


class StreamControls:
    """`menus` go at the top of a sidebar, and `credit` at its foot."""

    def __init__(self, settings: StreamSettings, library: Library, job: str) -> None:
        self._library, self._job = library, job
        self._dataset = controls.select(settings, "dataset", self._datasets())
        self._target = controls.select(settings, "target", {})
        self._inputs = controls.several(settings, "inputs")
        self._inputs.widget.visible = False
        self.menus = [controls.heading("Data"), self._dataset, self._target, self._inputs]
        self.codebook_size = controls.notched(settings, "codebook_size", _CODEBOOK_SIZES)
        self.credit = Caption(sizing_mode="stretch_width", margin=(8, 16))

    def show(self, scene: Scene) -> None:
        """Offer this stream's variables."""
        variables = [str(name) for name in scene.problem.obs.data_vars]
        others = [name for name in variables if name != scene.problem.target]
        self._dataset.sync(options=self._datasets())
        self._target.sync(options=variables)
        self._inputs.sync(options=others, visible=bool(others))
        self.credit.text = f"Data: {entry.credit}" if (entry := scene.source.entry) else ""

    def _datasets(self) -> dict[str, str]:
        return {source.label: key for key, source in self._library.offered(self._job).items()}
