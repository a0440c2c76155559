"""eTS, DENFIS and recursive least squares, which is a Takagi-Sugeno model of one rule.

docs/comparing.md says how the defaults were chosen.
"""

import math
from numbers import Integral, Real

import numpy as np

from isopleth.baselines import denfis, ets
from isopleth.baselines import rules as base
from isopleth.baselines.online import Groups, OnlineBaseline
from isopleth.baselines.rules import Rules
from isopleth.errors import InputError
from isopleth.stream.compiled import Doubles, entry, step

MAX_INPUTS, MAX_RULES = 50, 10_000
_SINGLE, _ETS, _DENFIS = range(3)


class _RuleModel(OnlineBaseline):
    """Each of these models takes:

    forgetting
        What is left of a rule's past each time that it learns a whole row; 1 forgets nothing.
    ridge
        The penalty on slopes, counted in rows of standardised inputs.
    """

    forgetting: float
    ridge: float

    @property
    def centres_(self) -> Doubles:
        """The inputs at the centre of each rule, one row each."""
        return self.rules_.centres[:-1, : self.rules_.state[0]["used"]].T.copy()

    def _start_rules(self, kind: int, most: int = 1, radius: float = 1, n_active: int = 1) -> None:
        if self.n_features_in_ > MAX_INPUTS:
            raise InputError(f"{type(self).__name__} takes at most {MAX_INPUTS} inputs.")
        sizes = {"forgetting": self.forgetting, "ridge": self.ridge, "the radius": radius}
        for (name, size), limit in zip(sizes.items(), (1, 1000, 1000), strict=True):
            if not isinstance(size, Real) or not 0 < float(size) <= limit:
                raise InputError(f"Make {name} above 0 and at most {limit:,}, not {size!r}.")
        for name, count in {"max_rules": most, "n_active": n_active}.items():
            if not isinstance(count, Integral) or not 1 <= count <= MAX_RULES:
                raise InputError(f"Make {name} a whole number, 1 to {MAX_RULES:,}, not {count!r}.")
        self.rules_ = base.no_rules(
            most,
            self.n_features_in_,
            kind=kind,
            radius=float(radius),
            n_active=int(n_active),
            forgetting=float(self.forgetting),
            ridge=float(self.ridge),
        )
        super()._start()

    def _means(self, X: Doubles, y: Doubles, groups: Groups) -> tuple[Doubles, Doubles]:
        mean, forecast = np.empty(len(y)), np.empty(len(y))
        _run(self.rules_, X, y, groups, mean, forecast)
        return mean, forecast


class RecursiveLeastSquares(_RuleModel):
    """One linear model of the recent rows."""

    def __init__(self, forgetting: float = 0.95, ridge: float = 0.1) -> None:
        self.forgetting = forgetting
        self.ridge = ridge

    def _start(self) -> None:
        self._start_rules(_SINGLE)


class ETS(_RuleModel):
    """First-order evolving Takagi-Sugeno. A rule's `radius` is in standard deviations."""

    def __init__(
        self,
        radius: float = 0.5,
        forgetting: float = 0.9,
        ridge: float = 0.1,
        max_rules: int = 500,
    ) -> None:
        self.radius = radius
        self.forgetting = forgetting
        self.ridge = ridge
        self.max_rules = max_rules

    def _start(self) -> None:
        self._start_rules(_ETS, self.max_rules, self.radius)


class DENFIS(_RuleModel):
    """First-order DENFIS. `threshold` is the paper's Dthr, and `n_active` its m."""

    def __init__(
        self,
        threshold: float = 0.08,
        n_active: int = 10,
        forgetting: float = 0.8,
        ridge: float = 0.03,
        max_rules: int = 500,
    ) -> None:
        self.threshold = threshold
        self.n_active = n_active
        self.forgetting = forgetting
        self.ridge = ridge
        self.max_rules = max_rules

    def _start(self) -> None:
        self._start_rules(_DENFIS, self.max_rules, self.threshold, self.n_active)


@entry
def _run(
    rules: Rules, X: Doubles, y: Doubles, groups: Groups, mean: Doubles, forecast: Doubles
) -> None:
    for i in range(len(y)):
        for row in range(i + max(groups[i], 1) - 1, i - 1, -1):
            mean[row] = _predict(rules, X[row])
            if groups[i]:
                forecast[row] = mean[row]
        if math.isfinite(y[i]):
            _learn(rules, X[i], y[i])


@step
def _predict(rules: Rules, x: Doubles) -> float:
    if not rules.state[0].used:
        return np.nan
    _activate(rules, x)
    return base.infer(rules, x)


@step
def _activate(rules: Rules, x: Doubles) -> None:
    state = rules.state[0]
    state.n_fired = 0
    if state.kind == _ETS:
        ets.activate(rules, x)
    elif state.kind == _DENFIS:
        denfis.activate(rules, x)
    else:
        base.fire(rules, 0, 1.0)


@step
def _learn(rules: Rules, x: Doubles, y: float) -> None:
    state = rules.state[0]
    base.observe(rules, x, y)
    if not state.used:
        base.add_rule(rules)
    elif state.kind == _ETS:
        ets.evolve(rules)
    elif state.kind == _DENFIS:
        denfis.evolve(rules)
    _activate(rules, x)
    if state.kind == _DENFIS:
        denfis.teach(rules)
    else:
        ets.teach(rules)
