"""One way to ask any solver for the links of some anomalies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from isopleth.errors import InputError, unknown
from isopleth.network.anomalies import Anomalies
from isopleth.network.glasso import SOLVERS, GraphicalLassoFit, graphical_lasso
from isopleth.network.neighbourhood import RULES, neighbourhood_selection
from isopleth.progress import Progress, part, silent
from isopleth.tasks import run_each

Result = TypeVar("Result")

_MOST_VALUES_IN_A_TASK = 25_000_000
_MOST_DENSE_NODES_IN_A_TASK = 5000


class Links(NamedTuple):
    """A solver's answer."""

    strength: sparse.csr_array
    """Symmetric partial correlations, with an empty diagonal."""
    fit: GraphicalLassoFit | None


@dataclass(frozen=True)
class Method:
    """A solver ("bcd", "admm" or "neighbourhood") and, for the last, its rule ("and" or "or")."""

    solver: str = "bcd"
    rule: str = "and"

    def __post_init__(self) -> None:
        if self.solver not in (known := [*SOLVERS, "neighbourhood"]):
            raise unknown("solver", self.solver, known)
        if self.rule not in RULES:
            raise unknown("rule", self.rule, RULES)

    @property
    def dense(self) -> bool:
        """Whether it needs the correlation matrix, and so has a likelihood."""
        return self.solver in SOLVERS

    def links(
        self,
        anomalies: Anomalies,
        lam: float,
        warm_start: GraphicalLassoFit | None = None,
        progress: Progress = silent,
    ) -> Links:
        """The links at one lambda. An answer that did not converge is refused."""
        before, solving = part(progress, 0, 0.1), part(progress, 0.1, 1)
        if not self.dense:
            series = anomalies.root(before)
            strength = neighbourhood_selection(series, lam, rule=self.rule, progress=solving)
            return Links(strength, None)
        matrix = anomalies.correlate(before)
        fit = graphical_lasso(
            matrix, lam, solver=self.solver, warm_start=warm_start, progress=solving
        )
        if not fit.converged:
            raise InputError(
                f"The solver has not converged at lam={lam:g} with {len(anomalies.time):,} times "
                f"and {len(anomalies.nodes):,} nodes. Raise lam, coarsen, or use a longer record."
            )
        return Links(fit.partial_correlation, fit)

    def run_samples(
        self,
        task: Callable[[Anomalies, Progress], Result],
        anomalies: Anomalies,
        samples: Sequence[np.ndarray],
        progress: Progress,
        step: str,
    ) -> list[Result]:
        """`task` for each sample of rows: a window, a resample or a shuffle.

        Small samples are a task each. Large ones go one after another, since several would fill
        the memory, and their slabs, components and blocks are the tasks.
        """
        nodes = len(anomalies.nodes)
        large = nodes * max(map(len, samples)) > _MOST_VALUES_IN_A_TASK
        large |= self.dense and nodes > _MOST_DENSE_NODES_IN_A_TASK
        items = _Samples(anomalies, samples)
        return run_each(task, items, progress, step, n_jobs=1 if large else -1, local=large)

    def pairs(self, lam: float, anomalies: Anomalies, progress: Progress) -> sparse.csr_array:
        """True at (a, b) for each link, with a < b."""
        strength = self.links(anomalies, lam, progress=progress).strength
        return sparse.triu(strength, format="csr") != 0


class _Samples(Sequence[Anomalies]):
    """Each is made when it is asked for, so that its correlations go when its task ends."""

    def __init__(self, anomalies: Anomalies, samples: Sequence[np.ndarray]) -> None:
        self._anomalies, self._samples = anomalies, samples

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, index: Any) -> Any:
        return self._anomalies.take(self._samples[index])


DEFAULT = Method()
