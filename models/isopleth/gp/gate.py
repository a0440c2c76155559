"""Steps 3 and 4 of Block-GP: membership probabilities from the inputs, and the complement."""

import math
from typing import NamedTuple

import numpy as np

from isopleth.gp.kernels import Floats, Integers, compiled, decay
from isopleth.gp.partition import Partition
from isopleth.gp.search import spread

COMPLEMENT = 0
"""The number of the complement. Clusters are numbered from 1."""

_BLOCK_ROWS = 256
_RIDGE = 1e-3
# Weights fall to zero continuously, so that a row needs few experts and the map has no seams.
_CUTOFF = 0.15
_RAMP_BITS = 0.1


class Gate(NamedTuple):
    """Each cluster's density of inputs, as a mixture of a few normal pieces."""

    centres: Floats
    whiteners: Floats
    """The inverse of each piece's lower Cholesky factor."""
    costs: Floats
    """Minus the log of each piece's density at its centre, times its share of the rows."""
    owners: Integers
    """The number of each piece's cluster."""


def fit_gate(X: Floats, groups: Integers, partition: Partition) -> Gate:
    """The gate of a partition of the first rows of X."""
    widths, identity, pieces = spread(X, groups), np.eye(X.shape[1]), []
    for piece in range(partition.piece.max() + 1):
        rows = np.flatnonzero(partition.piece == piece)
        centre = X[rows].mean(axis=0)
        offsets = (X[rows] - centre) / widths
        covariance = offsets.T @ offsets / len(rows)
        # A piece of few rows, or of positions on a sphere, is flat in some direction.
        ridge = (_RIDGE + 1 / len(rows)) * covariance.trace() / len(identity) + 1e-6
        factor = np.linalg.cholesky(covariance + ridge * identity)
        cost = np.log(factor.diagonal()).sum() - np.log(len(rows))
        pieces.append(
            (centre, np.linalg.inv(factor) / widths, cost, partition.cluster[rows[0]] + 1)
        )
    return Gate(*(np.array(each) for each in zip(*pieces, strict=True)))


def route(gate: Gate, threshold: float, X: Floats) -> tuple[Floats, Integers]:
    """Each expert's weight for each row (one expert per row of the result), and the clusters.

    A row belongs to the complement if its membership entropy passes `threshold` bits.
    """
    weights = np.empty((gate.owners.max() + 1, len(X)))
    clusters = np.empty(len(X), dtype=np.intp)
    _route(X, *gate, float(threshold), weights, clusters)
    return weights, clusters


@compiled
def _route(
    X: Floats,
    centres: Floats,
    whiteners: Floats,
    costs: Floats,
    owners: Integers,
    threshold: float,
    weights: Floats,
    clusters: Integers,
) -> None:
    for start in range(0, len(X), _BLOCK_ROWS):
        columns = X[start : start + _BLOCK_ROWS].T.copy()
        shares = _memberships(
            _piece_costs(columns, centres, whiteners, costs), owners, len(weights)
        )
        _weigh(shares, threshold, clusters[start:])
        for label in range(len(weights)):
            source, out = shares[label], weights[label, start:]
            for i in range(len(source)):
                out[i] = source[i]


@compiled
def _piece_costs(columns: Floats, centres: Floats, whiteners: Floats, costs: Floats) -> Floats:
    """Minus the log density of each piece at each column."""
    n_inputs, n = columns.shape
    out, z = np.empty((len(costs), n)), np.empty(n)
    for piece in range(len(costs)):
        cost, least = out[piece], costs[piece]
        for i in range(n):
            cost[i], z[i] = least, 0.0
        for axis in range(n_inputs):
            for other in range(axis):
                slope, centre = whiteners[piece, axis, other], centres[piece, other]
                for i in range(n):
                    z[i] += slope * (columns[other, i] - centre)
            slope, centre = whiteners[piece, axis, axis], centres[piece, axis]
            for i in range(n):
                cost[i] += 0.5 * (z[i] + slope * (columns[axis, i] - centre)) ** 2
                z[i] = 0.0
    return out


@compiled
def _memberships(costs: Floats, owners: Integers, n_experts: int) -> Floats:
    """Unnormalised probabilities. Row 0, the complement's, is zero."""
    n = costs.shape[1]
    least, shares = costs[0].copy(), np.zeros((n_experts, n))
    for piece in range(len(costs)):
        for i in range(n):
            least[i] = min(least[i], costs[piece, i])
    for piece in range(len(costs)):
        share = shares[owners[piece]]
        for i in range(n):
            share[i] += decay(costs[piece, i] - least[i])
    return shares


@compiled
def _weigh(shares: Floats, threshold: float, clusters: Integers) -> None:
    """Turn unnormalised probabilities into the experts' weights, in place."""
    n = shares.shape[1]
    largest, total, entropy = np.zeros(n), np.zeros(n), np.zeros(n)
    for label in range(1, len(shares)):
        for i in range(n):
            clusters[i] = label if shares[label, i] > largest[i] else clusters[i]
            largest[i] = max(largest[i], shares[label, i])
    for label in range(1, len(shares)):
        for i in range(n):
            shares[label, i] = max(shares[label, i] - _CUTOFF * largest[i], 0.0)
            total[i] += shares[label, i]
    for label in range(1, len(shares)):
        for i in range(n):
            if 0.0 < shares[label, i] < total[i]:
                probability = shares[label, i] / total[i]
                entropy[i] -= probability * math.log2(probability)
    for i in range(n):
        ramp = min(_RAMP_BITS, threshold)
        doubt = min(max(0.5 + 0.5 * (entropy[i] - threshold) / ramp, 0.0), 1.0)
        shares[COMPLEMENT, i], total[i] = doubt, (1.0 - doubt) / total[i]
        clusters[i] = COMPLEMENT if entropy[i] > threshold else clusters[i]
    for label in range(1, len(shares)):
        for i in range(n):
            shares[label, i] *= total[i]
