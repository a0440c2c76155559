"""Settings checked against the data."""

from collections.abc import Callable
from typing import Any

from isopleth.errors import InputError
from isopleth.progress import Progress
from isopleth.stream.problem import variable
from isopleth_app.library import Library
from isopleth_app.views.replay.scene import Scene, scene_of


class Choices:
    """Makes the choices that were left open. One that does not fit gives way to the default."""

    def __init__(self, asked: dict[str, Any]) -> None:
        self.settings, self.ignored = dict(asked), list[str]()

    def scene(self, library: Library, progress: Progress) -> Scene:
        """Settle the data set, the target and the inputs."""
        source = self.given("dataset", lambda key: library.find(key, "replay"))
        source = source or library.find(library.opening("replay", ["elnino", "pm10"]), "replay")
        obs, entry = source.data(progress), source.entry
        target = self.given("target", lambda name: variable(obs, name))
        target = target or (entry.target if entry else str(max(obs, key=lambda v: obs[v].count())))
        inputs = self.given("inputs", lambda names: [variable(obs, name) for name in names])
        if inputs is None:
            inputs = entry.inputs if entry else ()
        scene = scene_of(source, target, tuple(name for name in inputs if name != target))
        self.settings |= {
            "dataset": source.key,
            "target": scene.problem.target,
            "inputs": list(scene.problem.inputs),
        }
        return scene

    def place_in(self, scene: Scene) -> tuple[int, int]:
        """Settle the depth, and give the step of the timeline and the station to chart."""
        step = self.given("time", scene.step_at)
        step = scene.opening_step if step is None else step
        site = self.given("station", scene.site_named)
        site = scene.opening_site if site is None else site
        self.settings |= {"time": scene.time_at(step), "station": scene.names[site]}
        if self.settings["depth"] is None and scene.depths:
            self.settings["depth"] = scene.depths[0]
        return step, site

    def given(self, name: str, find: Callable[[Any], Any]) -> Any:
        """What `find` makes of a setting, or None if it is open or does not fit."""
        try:
            return None if self.settings[name] is None else find(self.settings[name])
        except InputError as error:
            self.ignored.append(str(error))
            return None
