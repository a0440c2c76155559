"""Whether a loaded model is one that a fit could have made.

Compiled code checks no bounds, so every shape and index that it relies on is checked here.
"""

from typing import Any

import numpy as np
from sklearn.base import clone

from isopleth.errors import InputError
from isopleth.gp.block import BlockGP
from isopleth.gp.exact import ExactGP
from isopleth.gp.kernels import KERNELS
from isopleth.gp.lowrank import LowRankGP
from isopleth.gp.spi import SPIGP
from isopleth.stream.codebook import STANDARD_LIMIT, Codebook
from isopleth.stream.ksrvq import KSRVQ
from isopleth.stream.quantiser import MAX_INPUTS
from isopleth.stream.sketch import QuantileSketch

_MOST_EXPERTS = 10_000
_LEAST_BANDWIDTH = 1e-12


def require(sound: object, what: str) -> None:
    if not sound:
        raise InputError(f"It is damaged or has been altered (its {what}). Save the model again.")


def check_model(model: Any) -> None:
    d = model.n_features_in_
    require(type(d) is int and d > 0, "number of inputs")
    if isinstance(model, KSRVQ):
        _check_stream(model, d)
        return
    if isinstance(model, BlockGP):
        _check_gate(model, d)
    else:
        _check_prior(model.prior_, d)
    if isinstance(model, LowRankGP):
        _check_expert(model.expert_, d)
    elif isinstance(model, ExactGP):
        n = len(model.alpha_)
        _floats(model, columns_=(d, n), factor_=(n, n), alpha_=(n,))
    elif isinstance(model, SPIGP):
        n = len(model.points_)
        _floats(model, points_=(n, d), solution_=(n,))
        require(np.array_equal(np.sort(model.order_), np.arange(n)), "order of rows")
        require(model.inverse_.shape == (n, n), "inverse")
        require(type(model.n_neighbours) is int and model.n_neighbours > 0, "neighbours")
        require(type(model.exact_) is bool and type(model.method_) is str, "method")


def _floats(owner: Any, **shapes: tuple[int, ...]) -> None:
    """These attributes are finite numbers in double precision, of these shapes, and not empty."""
    for name, shape in shapes.items():
        value = getattr(owner, name)
        typed = value.dtype == np.float64 if shape else isinstance(value, int | float)
        sized = np.shape(value) == shape and all(shape)
        require(typed and sized and np.isfinite(value).all(), name.strip("_"))


def _check_prior(prior: Any, d: int) -> None:
    _floats(prior, origin=(d,), lengths=(d,), mean=(), signal=(), noise=())
    require(type(prior.kernel) is int and 0 <= prior.kernel < len(KERNELS), "kernel")
    require(prior.lengths.min() > 0 and prior.signal > 0 and prior.noise >= 0, "prior")


def _check_expert(expert: Any, d: int) -> None:
    _check_prior(expert.prior, d)
    m = len(expert.pivots)
    _floats(expert, pivots=(m, d), projection=(m, m), coefficients=(m,), variances=(m,))
    require(0 <= expert.usual_gap < 1, "expert")


def _check_gate(model: Any, d: int) -> None:
    gate, experts = model.gate_, model.experts_
    k, owners = len(gate.costs), gate.owners
    _floats(gate, centres=(k, d), whiteners=(k, d, d), costs=(k,))
    require(owners.dtype == np.int64 and owners.shape == (k,), "gate")
    require(1 <= owners.min() <= owners.max() <= _MOST_EXPERTS, "gate")
    require(model.threshold_ > 0, "threshold")
    require(experts and set(experts) <= set(range(owners.max() + 1)), "experts")
    for expert in experts.values():
        _check_expert(expert, d)


def _check_stream(model: KSRVQ, d: int) -> None:
    require(d <= MAX_INPUTS, "number of inputs")
    blank = clone(model)
    blank.stream(np.empty((0, d)), np.empty(0))
    for name, expected in vars(blank).items():
        if name.endswith("_"):
            _check_form(getattr(model, name), expected, name)
    book, state = model.learner_.book, model.learner_.state[0]
    require(np.array_equal(book.period, blank.learner_.book.period), "periods")
    _check_codebook(book, int(model.codebook_size))
    require(state["learned"] >= 0, "count of readings")
    require((state["learned"] > 0) == (book.size[0]["used"] > 0), "count of readings")
    require(0 <= state["learning_rate"] <= 1, "learning rate")
    require(0 <= model.n_samples_seen_ < model.next_refresh_, "count of rows")
    widths = model.learner_.widths
    for values in (*widths, *model.learner_.slopes, book.scale, model.calibration_):
        require(np.isfinite(values).all(), "numbers")
    for width in widths.rule, widths.current:
        require(((width == 0) | (width > _LEAST_BANDWIDTH)).all(), "bandwidths")
    for sketch in model.sketches_:
        _check_sketch(sketch)


def _check_form(value: Any, blank: Any, name: str) -> None:
    """The same types, shapes and layout in memory as in a new model with these settings."""
    require(type(value) is type(blank), name)
    if isinstance(blank, np.ndarray):
        same = (value.shape, value.dtype) == (blank.shape, blank.dtype)
        require(same and value.flags.c_contiguous, name)
    elif isinstance(blank, tuple | list):
        require(len(value) == len(blank), name)
        names = getattr(blank, "_fields", [name] * len(blank))
        for each in zip(value, blank, names, strict=True):
            _check_form(*each)


def _check_codebook(book: Codebook, capacity: int) -> None:
    used, places = int(book.size[0]["used"]), np.arange(capacity + 1)
    require(0 <= used <= capacity == book.size[0]["capacity"], "codebook's size")
    within = np.abs(book.standard[: len(book.prototypes)]) <= STANDARD_LIMIT
    require(within.all() and np.isfinite(book.standard).all(), "prototypes")
    require(not np.isinf(book.prototypes).any() and (book.scale >= 0).all(), "prototypes")
    require(np.isfinite(book.origin[book.scale > 0]).all(), "prototypes")
    require(np.array_equal(np.sort(book.newer), places), "order of wins")
    require(np.array_equal(book.older[book.newer], places), "order of wins")
    ring, k = [], book.newer[capacity]
    while k != capacity:
        ring.append(k)
        k = book.newer[k]
    require(sorted(ring) == list(range(used)), "order of wins")
    require(np.array_equal(book.newer[used:-1], places[used:-1]), "order of wins")


def _check_sketch(sketch: QuantileSketch) -> None:
    require(sketch.k == QuantileSketch.k and sketch.count >= 0, "sketches")
    buffers, rest = divmod(sketch.count, sketch.k)
    levels = {level for level in range(buffers.bit_length()) if buffers >> level & 1}
    require(set(sketch.full) == levels and sketch.least <= np.inf >= sketch.most, "sketches")
    for values, size in [(sketch.filling, rest), *((v, sketch.k) for v in sketch.full.values())]:
        sound = values.shape == (size,) and values.dtype == np.float64
        require(sound and np.isfinite(values).all(), "sketches")
