"""First-order Takagi-Sugeno rules: each has a centre, and a linear model of the rows near it.

Everything is held in the columns' own units and measured in the standard deviations of the rows
so far, so scaling needs no later row and never invalidates what a rule has learned.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isopleth.stream.compiled import Doubles, Record, record, step, vectorised

LEAST_SHARE = 1e-3
"""A rule with a smaller share of a row neither predicts nor learns it."""


class Rules(NamedTuple):
    """A rule base. A reading is the inputs and then the target."""

    state: Record
    seen: Doubles
    mean: Doubles
    variance: Doubles
    """With the count `seen` and `mean`, for each column of the stream."""
    centres: Doubles
    """One column for each rule."""
    radii: Doubles
    last_used: Doubles
    weight: Doubles
    local_mean: Doubles
    scatter: Doubles
    """With `weight` and `local_mean`, each rule's discounted moments; the lower triangle."""
    slopes: Doubles
    squared: Doubles
    """From here on, the working of one row: first its squared distance to each centre."""
    fired: NDArray[np.int64]
    shares: Doubles
    reading: Doubles
    offset: Doubles
    factor: Doubles


def no_rules(capacity: int, d: int, **settings: float) -> Rules:
    """An empty rule base for `d` inputs."""
    return Rules(
        state=record(used=0, n_fired=0, nearest=0, least=np.inf, most=-np.inf, **settings),
        seen=np.zeros(d + 1),
        mean=np.zeros(d + 1),
        variance=np.zeros(d + 1),
        centres=np.zeros((d + 1, capacity)),
        radii=np.zeros(capacity),
        last_used=np.zeros(capacity),
        weight=np.zeros(capacity),
        local_mean=np.zeros((capacity, d + 1)),
        scatter=np.zeros((capacity, d + 1, d + 1)),
        slopes=np.zeros((capacity, d)),
        squared=np.zeros(capacity),
        fired=np.zeros(capacity, np.int64),
        shares=np.zeros(capacity),
        reading=np.zeros(d + 1),
        offset=np.zeros(d + 1),
        factor=np.zeros((d + 1, d + 1)),
    )


@step
def observe(rules: Rules, x: Doubles, y: float) -> None:
    """Take up a reading, and add it to each column's mean and variance."""
    for j in range(len(x) + 1):
        value = rules.reading[j] = x[j] if j < len(x) else y
        if not math.isfinite(value):
            continue
        if not rules.seen[j]:
            for k in range(rules.state[0].used):
                rules.centres[j, k] = rules.local_mean[k, j] = value
        rules.seen[j] += 1
        rate, offset = 1 / rules.seen[j], value - rules.mean[j]
        rules.mean[j] += rate * offset
        rules.variance[j] = (1 - rate) * (rules.variance[j] + rate * offset * offset)
    state = rules.state[0]
    state.least, state.most = min(state.least, y), max(state.most, y)


@step
def usable(rules: Rules, x: Doubles, j: int) -> bool:
    """A missing or flat column counts in no distance."""
    return math.isfinite(x[j]) and rules.variance[j] > 0


@step
def measure(rules: Rules, x: Doubles, columns: int) -> None:
    """Mean squared standard distance to each centre over the first `columns`, and the nearest."""
    state, known = rules.state[0], 0
    for j in range(columns):
        known += usable(rules, x, j)
    for k in range(state.used):
        rules.squared[k] = 0.0
    for j in range(columns):
        if usable(rules, x, j):
            scale = 1 / (rules.variance[j] * known)
            _add_squares(rules.squared, rules.centres[j], x[j], scale, state.used)
    nearest, least = 0, np.inf
    for k in range(state.used):
        if rules.squared[k] < least:
            nearest, least = k, rules.squared[k]
    state.nearest = nearest


@vectorised
def _add_squares(total: Doubles, centres: Doubles, at: float, scale: float, used: int) -> None:
    for k in range(used):
        total[k] += scale * (centres[k] - at) * (centres[k] - at)


@step
def fire(rules: Rules, k: int, strength: float) -> None:
    """Add a rule to those that answer for this row."""
    state = rules.state[0]
    rules.fired[state.n_fired], rules.shares[state.n_fired] = k, strength
    state.n_fired += 1


@step
def infer(rules: Rules, x: Doubles) -> float:
    """The fired rules' outputs, averaged by strength and held within the targets seen."""
    state, total, answer = rules.state[0], 0.0, 0.0
    for place in range(state.n_fired):
        k = rules.fired[place]
        output = rules.local_mean[k, len(x)]
        for j in range(len(x)):
            if math.isfinite(x[j]):
                output += rules.slopes[k, j] * (x[j] - rules.local_mean[k, j])
        total += rules.shares[place]
        answer += rules.shares[place] * output
    return min(state.most, max(state.least, answer / total))


@step
def centre_on_reading(rules: Rules, k: int) -> None:
    """A missing input takes the stream's mean."""
    for j, value in enumerate(rules.reading):
        rules.centres[j, k] = value if math.isfinite(value) else rules.mean[j]


@step
def add_rule(rules: Rules) -> None:
    """A rule at the reading, with the nearest one's model. A full base drops its stalest rule."""
    state, k = rules.state[0], 0
    if state.used < len(rules.radii):
        k, state.used = state.used, state.used + 1
    else:
        for other in range(state.used):
            k = other if rules.last_used[other] < rules.last_used[k] else k
    parent = state.nearest
    # The inherited model counts for one row, so the rule's own rows soon outweigh it.
    kept = 1 / max(rules.weight[parent], 1.0)
    centre_on_reading(rules, k)
    rules.radii[k], rules.last_used[k] = 0.0, rules.seen[-1]
    rules.weight[k] = kept * rules.weight[parent]
    for i in range(len(rules.reading)):
        inherited = rules.local_mean[parent, i]
        rules.local_mean[k, i] = inherited if rules.weight[k] else rules.centres[i, k]
        for j in range(i + 1):
            rules.scatter[k, i, j] = kept * rules.scatter[parent, i, j]
    _solve(rules, k)


@step
def teach(rules: Rules, k: int, weight: float) -> None:
    """One step of weighted recursive least squares with forgetting.

    It updates the moments and not their inverse, which overflows when an input stands still.
    """
    decay = 1 - weight * (1 - rules.state[0].forgetting)
    rules.weight[k] = decay * rules.weight[k] + weight
    rules.last_used[k], rate = rules.seen[-1], weight / rules.weight[k]
    for i, value in enumerate(rules.reading):
        rules.offset[i] = value - rules.local_mean[k, i] if math.isfinite(value) else 0.0
        rules.local_mean[k, i] += rate * rules.offset[i]
        pull = weight * (1 - rate) * rules.offset[i]
        for j in range(i + 1):
            rules.scatter[k, i, j] = decay * rules.scatter[k, i, j] + pull * rules.offset[j]
    _solve(rules, k)


@step
def _solve(rules: Rules, k: int) -> None:
    """The ridge slopes by Cholesky's method. The target's row is the forward substitution."""
    factor, d = rules.factor, rules.slopes.shape[1]
    for j in range(d):
        ridge = rules.state[0].ridge * rules.variance[j]
        for i in range(j, d + 1):
            rest = rules.scatter[k, i, j]
            for m in range(j):
                rest -= factor[i, m] * factor[j, m]
            if i > j:
                factor[i, j] = rest * factor[j, j]
            else:  # The diagonal holds reciprocals, and zero for a flat input.
                factor[j, j] = 1 / math.sqrt(max(rest, 0.0) + ridge) if ridge > 0 else 0.0
    for j in range(d - 1, -1, -1):
        rest = factor[d, j]
        for i in range(j + 1, d):
            rest -= factor[i, j] * rules.slopes[k, i]
        rules.slopes[k, j] = rest * factor[j, j]
