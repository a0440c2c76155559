"""The settings of a field, and the estimators that they describe."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from isopleth.errors import unknown
from isopleth.gp.base import GaussianProcess
from isopleth.gp.block import BlockGP
from isopleth.gp.exact import ExactGP
from isopleth.gp.kernels import kernel_code
from isopleth.gp.lowrank import DEFAULT_RANK, LowRankGP
from isopleth.gp.spi import SPIGP

MODELS = {"block": "Block-GP", "lowrank": "Low-rank GP", "exact": "Exact GP", "spi": "SPI-GP"}
"""Each model's name in settings, and in tables."""


@dataclass(frozen=True)
class ModelSettings:
    """The arguments of `fit_field` that choose its estimator."""

    model: str
    kernel: str
    n_clusters: int | str | None
    rank: int | None
    complement_threshold: float
    lam: float
    seed: int

    def __post_init__(self) -> None:
        if self.model not in MODELS:
            raise unknown("model", self.model, MODELS)
        kernel_code(self.kernel)

    @property
    def adds_up(self) -> bool:
        """Whether the model learns from sums over chunks. The others hold all their rows."""
        return self.model in ("block", "lowrank")

    def estimator(self, groups: Sequence[int]) -> GaussianProcess:
        """The chosen model, not yet fitted."""
        shared = self._shared(groups)
        if self.model == "block":
            threshold = self.complement_threshold
            return BlockGP(self.n_clusters, self.rank, complement_threshold=threshold, **shared)
        if self.model == "spi":
            return SPIGP(self.lam, **shared)
        return self.baseline(groups) if self.model == "lowrank" else ExactGP(**shared)

    def baseline(self, groups: Sequence[int]) -> LowRankGP:
        """The one low-rank GP that the model is compared with: of the same rank, if one is set."""
        return LowRankGP(DEFAULT_RANK if self.rank is None else self.rank, **self._shared(groups))

    def _shared(self, groups: Sequence[int]) -> dict[str, Any]:
        return {"kernel": self.kernel, "length_groups": list(groups), "random_state": self.seed}
