"""A field's model beside its baselines: a linear fit and one low-rank GP."""

import numpy as np

from isopleth.gp import layers as maps
from isopleth.gp import summary
from isopleth.gp.cache import StepCache
from isopleth.gp.cells import Cells, Mask
from isopleth.gp.chunks import sample_rows
from isopleth.gp.lowrank import LowRankGP
from isopleth.gp.settings import MODELS, ModelSettings
from isopleth.progress import Progress, part
from isopleth.threads import single_threaded

_BASELINE_ROWS = 200_000


class Scoring:
    """The baselines, fitted on the model's own training rows, or on 200,000 of them."""

    def __init__(
        self, settings: ModelSettings, cells: Cells, held_out: Mask, cache: StepCache | None
    ) -> None:
        self.settings, self.cells, self.held_out, self.cache = (
            settings,
            cells,
            held_out,
            cache or StepCache(),
        )
        self.rows = cells.sample(cells.observed & ~held_out, _BASELINE_ROWS, settings.seed)

    def baseline(self, progress: Progress) -> LowRankGP:
        model = self.settings.baseline(self.cells.groups)
        key = self.rows, model.get_params()
        return self.cache.get("baseline", key, lambda: model.fit(*self.rows, progress=progress))

    def scores(self, layers: maps.Layers, progress: Progress) -> list[summary.Record]:
        rows = np.flatnonzero(self.held_out)
        if not len(rows):
            return []
        rows = rows[sample_rows(len(rows), _BASELINE_ROWS, self.settings.seed)]
        X, y = self.cells.load(rows)
        predictions = {
            MODELS[self.settings.model]: (layers["prediction"][rows], layers["std"][rows])
        }
        if self.settings.model != "lowrank":
            mean, std = self.baseline(part(progress, 0, 0.8)).predict(
                X, True, progress=part(progress, 0.8, 1)
            )
            predictions[MODELS["lowrank"]] = mean, std
        with single_threaded():
            predictions["Linear fit"] = summary.linear_prediction(*self.rows, X)
        return [summary.score(name, y, *each) for name, each in predictions.items()]

    def baseline_errors(self, progress: Progress) -> np.ndarray:
        cells, model = self.cells, self.baseline(part(progress, 0.0, 0.3))
        positions = cells.positions if cells.has_position else ()
        key = self.rows, model.get_params(), cells.target, cells.columns, positions
        rest = part(progress, 0.3, 1.0)
        return self.cache.get("comparison", key, lambda: maps.absolute_errors(model, cells, rest))
