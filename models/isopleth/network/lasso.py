"""An exact lasso on a small working set, shared by the solvers that go node by node.

It minimises b'Gb / 2 - t'b + sum(penalty |b|) by an active-set method. Neighbouring cells are
nearly collinear, which slows coordinate descent to a crawl but costs a Cholesky factor nothing.
Coordinate descent goes first only when the caller knows that G is well conditioned.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isopleth.compiling import cached_njit

# Reassociation lets sums vectorise. NaN and infinity keep their meaning.
FAST = {"reassoc", "contract", "nsz", "arcp"}
kernel = cached_njit(nogil=True, fastmath=FAST, error_model="numpy")
inlined = cached_njit(nogil=True, fastmath=FAST, error_model="numpy", inline="always")

_SMALLEST_PIVOT = 1e-10


class WorkingSet(NamedTuple):
    """Room for one lasso. Each array is indexed by position in the working set."""

    nodes: NDArray[np.uint32]
    beta: NDArray[np.float64]
    target: NDArray[np.float64]
    penalty: NDArray[np.float64]
    gram: NDArray[np.float64]
    active: NDArray[np.uint32]
    sign: NDArray[np.float64]
    factor: NDArray[np.float64]
    trial: NDArray[np.float64]


@kernel
def working_set(room: int) -> WorkingSet:
    """Room for a lasso on up to `room` nodes."""
    return WorkingSet(
        np.empty(room, np.uint32),
        np.empty(room),
        np.empty(room),
        np.empty(room),
        np.empty((room, room)),
        np.empty(room, np.uint32),
        np.empty(room),
        np.empty((room, room)),
        np.empty(room),
    )


@kernel
def with_room(work: WorkingSet, size: int, needed: int) -> WorkingSet:
    """A larger working set that holds the same first `size` nodes and coefficients."""
    larger = working_set(2 * needed + 1)
    for a in range(size):
        larger.nodes[a], larger.beta[a] = work.nodes[a], work.beta[a]
    return larger


@inlined
def _factorise(
    gram: np.ndarray, active: np.ndarray, factor: np.ndarray, first: int, count: int
) -> None:
    """Rows `first` onward of the active set's Cholesky factor, its diagonal stored inverted."""
    for a in range(np.uint64(first), np.uint64(count)):
        pivot = gram[active[a], active[a]]
        for b in range(a):
            total = gram[active[a], active[b]]
            for c in range(b):
                total -= factor[a, c] * factor[b, c]
            total *= factor[b, b]
            factor[a, b] = total
            pivot -= total * total
        # A collinear set gives a long step along its null direction, which drops a member.
        factor[a, a] = 1.0 / np.sqrt(max(pivot, _SMALLEST_PIVOT))


@inlined
def _substitute(factor: np.ndarray, x: np.ndarray, count: int) -> None:
    """Solve L L' x = x in place."""
    for a in range(np.uint64(count)):
        total = x[a]
        for b in range(a):
            total -= factor[a, b] * x[b]
        x[a] = total * factor[a, a]
    for back in range(count):
        a = np.uint64(count - 1 - back)  # type: ignore[assignment]
        value = x[a] * factor[a, a]
        x[a] = value
        for b in range(a):
            x[b] -= factor[a, b] * value


@inlined
def _advance(
    beta: np.ndarray, active: np.ndarray, sign: np.ndarray, trial: np.ndarray, count: int
) -> int:
    """Move toward `trial` until a coefficient reaches zero. Return its place, or -1."""
    step, blocked = 1.0, -1
    for a in range(count):
        if trial[a] * sign[a] < 0.0:
            reach = beta[active[a]] / (beta[active[a]] - trial[a])
            if reach < step:
                step, blocked = reach, a
    for a in range(count):
        beta[active[a]] += step * (trial[a] - beta[active[a]])
    return blocked


@kernel
def _coordinate_descent(work: WorkingSet, size: int, slack: float, passes: int) -> bool:
    """Whether `passes` of coordinate descent are enough. The diagonal of G must be 1."""
    beta, gram, pull = work.beta, work.gram, work.trial
    for a in range(np.uint64(size)):
        total = work.target[a]
        for b in range(np.uint64(size)):
            total -= gram[a, b] * beta[b]
        pull[a] = total
    for _ in range(passes):
        largest = 0.0
        for a in range(np.uint64(size)):
            free, penalty = beta[a] + pull[a], work.penalty[a]
            step = free - min(max(free, -penalty), penalty) - beta[a]
            if step != 0.0:
                beta[a] += step
                largest = max(largest, abs(step))
                for b in range(np.uint64(size)):
                    pull[b] -= step * gram[a, b]
        if largest < slack / 2:
            return True
    return False


@kernel
def solve_lasso(work: WorkingSet, size: int, slack: float, passes: int) -> int:
    """Solve on the first `size` nodes from the present `beta`, to within `slack` of optimal.

    It first tries `passes` of coordinate descent, which is quicker when G is nearly diagonal.
    The nodes with non-zero coefficients move to the front, and their number is returned.
    """
    if not (passes and _coordinate_descent(work, size, slack, passes)):
        _active_set(work, size, slack)
    nodes, beta, count = work.nodes, work.beta, 0
    for a in range(size):
        if beta[a] != 0.0:
            nodes[count], beta[count] = nodes[a], beta[a]
            count += 1
    return count


@kernel
def _active_set(work: WorkingSet, size: int, slack: float) -> None:
    """Solve exactly on the non-zero coefficients, dropping or adding one at a time."""
    _nodes, beta, target, penalty, gram, active, sign, factor, trial = work
    count = factored = 0
    for a in range(size):
        if beta[a] != 0.0:
            active[count], sign[count] = a, np.sign(beta[a])
            count += 1
    for _ in range(20 * size):
        _factorise(gram, active, factor, factored, count)
        for a in range(count):
            trial[a] = target[active[a]] - sign[a] * penalty[active[a]]
        _substitute(factor, trial, count)
        blocked = _advance(beta, active, sign, trial, count)
        if blocked >= 0:
            beta[active[blocked]] = 0.0
            count, factored = count - 1, blocked
            for a in range(blocked, count):
                active[a], sign[a] = active[a + 1], sign[a + 1]
            continue
        worst, factored = slack, count
        for a in range(size):
            if beta[a] == 0.0:
                pull = target[a]
                for b in range(np.uint64(size)):
                    pull -= gram[a, b] * beta[b]
                if abs(pull) - penalty[a] > worst:
                    worst = abs(pull) - penalty[a]
                    active[count], sign[count] = a, np.sign(pull)
        if worst == slack:
            break
        count += 1


@kernel
def recruit(work: WorkingSet, size: int, excess: np.ndarray, found: np.ndarray, most: int) -> int:
    """Add up to `most` nodes of positive `excess` to the working set, and return its new size.

    It takes the worst of each run of violators, not the worst overall: those are near copies
    of each other. `found` is scratch, as long as `excess`.
    """
    count = 0
    for i in range(len(excess)):
        if excess[i] > 0:
            found[count] = i
            count += 1
    runs = min(most, count)
    for run in range(runs):
        best = found[run * count // runs]
        for place in range(run * count // runs, (run + 1) * count // runs):
            if excess[found[place]] > excess[best]:
                best = found[place]
        work.nodes[size + run], work.beta[size + run] = best, 0.0
    return size + runs
