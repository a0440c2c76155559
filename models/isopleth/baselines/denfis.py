"""DENFIS (Kasabov and Song 2002): the online first-order model, on the evolving clustering method.

The paper's inputs run from 0 to 1. Here that range is `SPAN` standard deviations.
"""

import math

import numpy as np

from isopleth.baselines import rules as base
from isopleth.baselines.rules import LEAST_SHARE, Rules
from isopleth.stream.compiled import Doubles, step

SPAN = 4.0
FOOT = 2.0
"""A triangular membership reaches zero this many thresholds from its centre (1.2 to 2)."""


@step
def activate(rules: Rules, x: Doubles) -> None:
    """The nearest few rules, each by the product of its triangular memberships."""
    state, total = rules.state[0], 0.0
    base.measure(rules, x, len(x))
    for _ in range(min(state.n_active, state.used)):
        k, least = state.nearest, np.inf
        for other in range(state.used):
            if rules.squared[other] < least:
                k, least = other, rules.squared[other]
        strength = 1.0
        for j in range(len(x)):
            if base.usable(rules, x, j):
                foot = FOOT * state.radius * SPAN * math.sqrt(rules.variance[j])
                strength *= max(0.0, 1 - abs(x[j] - rules.centres[j, k]) / foot)
        base.fire(rules, k, strength)
        rules.squared[k], total = np.inf, total + strength
    if not total > 0:  # Outside every triangle, the nearest rule answers alone.
        rules.shares[0] = 1.0


@step
def evolve(rules: Rules) -> None:
    """ECM: a reading outside every cluster enlarges one, or starts its own if that grew too big."""
    state, reading, d = rules.state[0], rules.reading, len(rules.reading) - 1
    base.measure(rules, reading, d)
    best, reach = 0, np.inf
    for k in range(state.used):
        if rules.squared[k] > (2 * state.radius * SPAN) ** 2:
            continue
        distance = math.sqrt(rules.squared[k]) / SPAN
        if distance <= rules.radii[k]:
            return
        if distance + rules.radii[k] < reach:
            best, reach = k, distance + rules.radii[k]
    if reach > 2 * state.radius:
        base.add_rule(rules)
        return
    # The centre moves towards the reading until that lies on the cluster's new edge.
    pull = 1 - (reach / 2) / (reach - rules.radii[best])
    rules.radii[best] = reach / 2
    for j in range(d):
        if math.isfinite(reading[j]):
            rules.centres[j, best] += pull * (reading[j] - rules.centres[j, best])


@step
def teach(rules: Rules) -> None:
    """Each active rule weighs the reading by one less its distance from the centre."""
    base.measure(rules, rules.reading, len(rules.reading) - 1)
    for place in range(rules.state[0].n_fired):
        k = rules.fired[place]
        base.teach(rules, k, max(LEAST_SHARE, 1 - math.sqrt(rules.squared[k]) / SPAN))
