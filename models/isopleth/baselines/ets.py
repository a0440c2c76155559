"""Evolving Takagi-Sugeno (Angelov and Filev 2004), with the conditions of eTS+ (Angelov 2010)."""

import math

import numpy as np

from isopleth.baselines import rules as base
from isopleth.baselines.rules import LEAST_SHARE, Rules
from isopleth.stream.compiled import Doubles, step


@step
def activate(rules: Rules, x: Doubles) -> None:
    """Gaussian memberships exp(-4 d^2 / r^2), over the nearest rule's so that none gives 0 / 0."""
    state = rules.state[0]
    base.measure(rules, x, len(x))
    for k in range(state.used):
        exponent = 4 * (rules.squared[state.nearest] - rules.squared[k]) / state.radius**2
        if exponent > math.log(LEAST_SHARE):
            base.fire(rules, k, math.exp(exponent))


@step
def evolve(rules: Rules) -> None:
    """A reading whose potential is above or below every centre's becomes a centre.

    The potential is 1 / (1 + the mean squared distance to all readings). That mean is the squared
    distance to the stream's mean plus a constant, so potentials rank as those distances do.
    """
    state, reading, own = rules.state[0], rules.reading, 0.0
    for j in range(len(reading)):
        # A gap must drop out of the centres' potentials as it does out of the reading's.
        rules.offset[j] = rules.mean[j] if math.isfinite(reading[j]) else np.nan
    base.measure(rules, rules.offset, len(reading))
    least, most, known = rules.squared[state.nearest], 0.0, 0
    for k in range(state.used):
        most = max(most, rules.squared[k])
    for j in range(len(reading)):
        if base.usable(rules, reading, j):
            own += (reading[j] - rules.mean[j]) ** 2 / rules.variance[j]
            known += 1
    if least * known <= own <= most * known:
        return
    base.measure(rules, reading, len(reading) - 1)
    if 4 * rules.squared[state.nearest] < state.radius**2:  # a membership above 1 / e
        base.centre_on_reading(rules, state.nearest)
    else:
        base.add_rule(rules)


@step
def teach(rules: Rules) -> None:
    """Local learning: each rule weighs the reading by its normalised firing strength."""
    total = 0.0
    for place in range(rules.state[0].n_fired):
        total += rules.shares[place]
    for place in range(rules.state[0].n_fired):
        base.teach(rules, rules.fired[place], rules.shares[place] / total)
