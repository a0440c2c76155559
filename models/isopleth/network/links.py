"""One way to ask any solver for the links of some anomalies."""

from dataclasses import dataclass
from typing import NamedTuple

from scipy import sparse

from isopleth.errors import InputError, unknown
from isopleth.network.anomalies import Anomalies
from isopleth.network.glasso import SOLVERS, GraphicalLassoFit, graphical_lasso
from isopleth.network.neighbourhood import RULES, neighbourhood_selection
from isopleth.progress import Progress, silent


class Links(NamedTuple):
    """A solver's answer."""

    strength: sparse.csr_array
    """Symmetric partial correlations, with an empty diagonal."""
    fit: GraphicalLassoFit | None

    @property
    def pairs(self) -> sparse.csr_array:
        """True at (a, b) for each link, with a < b."""
        return sparse.triu(self.strength, format="csr") != 0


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
        if not self.dense:
            series = anomalies.standardised
            strength = neighbourhood_selection(series, lam, rule=self.rule, progress=progress)
            return Links(strength, None)
        fit = graphical_lasso(
            anomalies.correlation, lam, solver=self.solver, warm_start=warm_start, progress=progress
        )
        if not fit.converged:
            raise InputError(
                f"The solver has not converged at lam={lam:g} with {len(anomalies.time):,} times "
                f"and {len(anomalies.nodes):,} nodes. Raise lam, coarsen, or use a longer record."
            )
        return Links(fit.partial_correlation, fit)


DEFAULT = Method()
