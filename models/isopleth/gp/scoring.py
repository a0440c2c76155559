"""A field's model beside its baselines: a linear fit and one low-rank GP."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isopleth.gp import summary
from isopleth.gp.base import GaussianProcess
from isopleth.gp.cache import StepCache
from isopleth.gp.expert import Expert, predict_mean
from isopleth.gp.kernels import Floats
from isopleth.gp.lowrank import LowRankGP
from isopleth.gp.scene import Scene
from isopleth.gp.settings import MODELS, ModelSettings
from isopleth.gp.survey import MOST_DRAWN, Kind, Sample
from isopleth.progress import Progress, part
from isopleth.threads import single_threaded

_COMPARED_SHARE = 0.05


class Comparison(NamedTuple):
    """The low-rank baseline, and how far an error must pass or undercut its own to stand out."""

    baseline: Expert
    low: float = 0.0
    high: float = 0.0

    def gain(self, X: Floats, y: Floats, mean: Floats) -> Floats:
        """The baseline's absolute error less that of `mean`."""
        return np.abs(y - predict_mean(self.baseline, X)) - np.abs(y - mean)

    def marks(self, X: Floats, y: Floats, mean: Floats) -> NDArray[np.int8]:
        """1 where `mean` stands out as better, and -1 as worse."""
        gain = self.gain(X, y, mean)
        return (gain > self.high).astype(np.int8) - (gain < self.low)


class Scoring:
    """Judges a fitted model on samples. The baselines learn from that of its training cells."""

    def __init__(
        self,
        settings: ModelSettings,
        model: GaussianProcess,
        scene: Scene,
        samples: Mapping[Kind, Sample],
        cache: StepCache | None,
    ) -> None:
        self.settings, self.model, self.scene, self.samples = settings, model, scene, samples
        self.cache = cache or StepCache()
        self.rows = samples["training"].shuffled(MOST_DRAWN, settings.seed)

    def tables(self, progress: Progress) -> dict[str, list[summary.Record]]:
        """The scores and the cluster table."""
        held, scores, mean, std = self.samples["held_out"], [], np.empty(0), np.empty(0)
        if held.total:
            mean, std = self.model.predict(held.X, True, progress=_scoring(progress, 0.0, 0.2))
            predictions = {MODELS[self.settings.model]: (mean, std)}
            predictions |= self._baselines(held.X, _scoring(progress, 0.2, 1.0))
            scores = [summary.score(name, held.y, *each) for name, each in predictions.items()]
        usable = self.samples["usable"]
        clusters = summary.cluster_records(self.model, self.scene, usable, held, mean, std)
        return {"scores": scores, "clusters": clusters}

    def comparison(self, progress: Progress) -> Comparison:
        """With limits that 5% of the observed cells pass on each side."""
        X, y = self.samples["observed"].shuffled(MOST_DRAWN, self.settings.seed)
        comparison = Comparison(self._low_rank(_scoring(progress, 0.0, 0.5)).expert_)
        mean, _ = self.model.predict(X, True, progress=_scoring(progress, 0.5, 1.0))
        with single_threaded():
            gain = comparison.gain(X, y, mean)
        low, high = np.quantile(gain, [_COMPARED_SHARE, 1 - _COMPARED_SHARE])
        return comparison._replace(low=min(low, 0.0), high=max(high, 0.0))

    def _baselines(self, X: Floats, progress: Progress) -> dict[str, tuple[Floats, Floats]]:
        predictions = {}
        if self.settings.model != "lowrank":
            baseline = self._low_rank(part(progress, 0.0, 0.7))
            mean, std = baseline.predict(X, True, progress=part(progress, 0.7, 1.0))
            predictions[MODELS["lowrank"]] = mean, std
        with single_threaded():
            return predictions | {"Linear fit": summary.linear_prediction(*self.rows, X)}

    def _low_rank(self, progress: Progress) -> LowRankGP:
        model = self.settings.baseline(self.scene.groups)
        key = self.rows, model.get_params()
        return self.cache.get("baseline", key, lambda: model.fit(*self.rows, progress=progress))


def _scoring(progress: Progress, start: float, stop: float) -> Progress:
    return part(lambda fraction, _: progress(fraction, "Scoring"), start, stop)
