"""Block-GP's time on Olinda beside GPBoost and scikit-learn, and its growth with the rows."""

import argparse
from functools import partial

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

import isopleth as ip
from benchmarks.field_cases import Run, gpboost_vecchia, olinda, predictor_of, timed
from benchmarks.targets import report

SKLEARN_ROWS = 2000


def faster(peer: str, ours: Run, theirs: Run, times: int) -> None:
    print(f"{peer}: {theirs}")
    ratio = theirs.seconds / ours.seconds
    met = ratio >= times and ours.nmse < theirs.nmse
    report("Fit and predict", f"{ratio:.1f}x", f"{times}x at lower error", met)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, help="Use only this many training rows.")
    rows = parser.parse_args().rows
    X, y, queries, observed = olinda().split()
    X, y, block = X[:rows], y[:rows], predictor_of(ip.BlockGP())
    block(X[:5000], y[:5000], queries)  # compiles, or loads the compiled kernels
    ours = timed(block, X, y, queries, observed)
    print(f"Block-GP on {len(y):,} rows: {ours}")

    kernel = ConstantKernel() * RBF(np.ones(X.shape[1])) + WhiteKernel(0.1)
    exact, few = predictor_of(GaussianProcessRegressor(kernel)), slice(SKLEARN_ROWS)
    faster("scikit-learn on 2,000", ours, timed(exact, X[few], y[few], queries, observed), 15)

    vecchia = timed(partial(gpboost_vecchia, cov_function="gaussian_ard"), X, y, queries, observed)
    faster("GPBoost on the same rows", ours, vecchia, 20)
    gain = vecchia.density - ours.density
    report("Negative log density", f"{gain:.3f} below", "0.15 below", gain >= 0.15)

    # Ten copies of every pixel, each moved by about a third of a digital number.
    jitter = np.random.default_rng(0).normal(0, 0.015, (10 * len(y), X.shape[1]))
    many = np.tile(X, (10, 1)) + jitter, np.tile(y, 10), np.tile(queries, (10, 1))
    growth = timed(block, *many, np.tile(observed, 10)).seconds / ours.seconds
    report("Ten times the rows", f"{growth:.1f}x the time", "at most 11x", growth <= 11)


if __name__ == "__main__":
    main()
