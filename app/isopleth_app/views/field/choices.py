"""Settings checked against the data, and the call of `fit_field` that they stand for."""

from collections.abc import Callable, Collection
from typing import Any

from isopleth.errors import InputError, unknown
from isopleth.gp.cells import choose_inputs
from isopleth.progress import Progress
from isopleth_app.library import Library
from isopleth_app.views.field.excerpts import Excerpts, gaps_in
from isopleth_app.views.field.settings import MAPS, maps_of, usual_maps
from isopleth_app.views.field.subject import (
    ALL_TIMES,
    Subject,
    subject_of,
    usual_target,
    variables_of,
)


class Choices:
    """What to fit, read into `data`, and what to draw.

    A name that the data lack gives way to the default, and is noted in `ignored`.
    """

    def __init__(
        self, asked: dict[str, Any], library: Library, excerpts: Excerpts, progress: Progress
    ) -> None:
        self.settings, self.ignored = dict(asked), list[str]()
        source = self._given("dataset", lambda key: library.find(key, "field"))
        source = source or library.find(library.opening("field", ["olinda"]), "field")
        variables = variables_of(source.data(progress))
        target = self._given("target", lambda name: _among("variable", [name], variables)[0])
        self.subject: Subject = subject_of(source, target or usual_target(source))
        subject = self.subject
        bands = self._given("bands", lambda names: _among("band", names, variables))
        maps = self._given("maps", lambda names: _among("map", names, MAPS))
        inputs, time = self._inputs(), self._given("time", self._time) or subject.usual_time
        bands = subject.true_colour if bands is None else bands
        in_colour = asked["true_colour"] and len(bands) == 3 and not subject.is_table
        self.colour_bands: list[str] = bands if in_colour else []
        names = [subject.target, *inputs, *self.colour_bands]
        self.data = excerpts.of(subject, time, names, progress)
        self.with_gaps = gaps_in(self.data, subject.target, inputs)
        fills = subject.target in self.with_gaps
        self.offered_maps = maps_of(asked["model"], fills)
        self.settings |= {
            "dataset": source.key,
            "target": subject.target,
            "inputs": inputs,
            "time": time,
            "bands": bands,
            "maps": usual_maps(fills) if maps is None else maps or ["prediction"],
        }

    @property
    def maps(self) -> list[str]:
        """The chosen maps that the model and the data have."""
        chosen = [name for name in self.offered_maps if name in self.settings["maps"]]
        return chosen or ["prediction"]

    @property
    def call(self) -> dict[str, Any]:
        """The arguments of `fit_field`, without those that the model takes no notice of."""
        settings, model = self.settings, self.settings["model"]
        call = {
            "target": settings["target"],
            "inputs": settings["inputs"],
            "time": None if settings["time"] == ALL_TIMES else settings["time"],
            "model": model,
            "kernel": None if settings["kernel"] == "auto" else settings["kernel"],
            "rank": settings["rank"] or None,
            "hold_out": settings["hold_out"],
            "compare": "comparison" in self.maps,
        }
        if model == "block":
            call["n_clusters"] = "auto" if settings["auto_clusters"] else settings["n_clusters"]
            call["complement_threshold"] = settings["complement_threshold"]
        if model == "spi":
            call["lam"] = settings["lam"]
        return {name: value for name, value in call.items() if value is not None}

    def _inputs(self) -> list[str]:
        subject = self.subject
        offered = [*subject.inputs, subject.target]
        names = self._given("inputs", lambda names: _among("variable", names, offered))
        names = subject.usual_inputs if names is None else names
        return choose_inputs(
            subject.data, subject.target, [n for n in names if n != subject.target]
        )

    def _time(self, text: str) -> str | None:
        text = text.strip()
        if not text or not self.subject.times:
            return None
        if text.lower() == ALL_TIMES and self.subject.is_table:
            return ALL_TIMES
        if text == ALL_TIMES:
            raise InputError("A grid is mapped one time at a time.")
        self.subject.at(text)
        return text

    def _given(self, name: str, find: Callable[[Any], Any]) -> Any:
        try:
            return None if self.settings[name] is None else find(self.settings[name])
        except InputError as error:
            self.ignored.append(str(error))
            return None


def _among(kind: str, names: list[str], known: Collection[str]) -> list[str]:
    for name in names:
        if name not in known:
            raise unknown(kind, name[:100], known)
    return list(dict.fromkeys(names))
