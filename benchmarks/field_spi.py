"""SPI-GP beside GPBoost's Vecchia, on a known surface with structure at several scales."""

import argparse
import tracemalloc
from functools import partial

import numpy as np

import isopleth as ip
from benchmarks.field_cases import gpboost_vecchia, predictor_of, timed
from benchmarks.targets import report

NOISE = 0.1


def surface(n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """`n` training and `n` / 5 test points of a Matérn 3/2 field, drawn as 300 random waves."""
    rng = np.random.default_rng(0)
    waves = 15 * rng.normal(size=(300, 2)) / np.sqrt(rng.chisquare(3, (300, 1)) / 3)
    phases = rng.uniform(0, 2 * np.pi, 300)
    X = rng.uniform(size=(n + n // 5, 2))
    truth = sum(np.cos(X @ wave + phase) for wave, phase in zip(waves, phases, strict=True))
    y = rng.normal(truth * np.sqrt(2 / 300), NOISE)
    return X[:n], y[:n], X[n:], y[n:]


def peak_megabytes(model: ip.SPIGP, n: int) -> float:
    X, y, queries, _ = surface(n)
    tracemalloc.start()
    predictor_of(model)(X, y, queries)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    rows = parser.parse_args().rows
    model, split = ip.SPIGP(method="vecchia", kernel="matern32"), surface(rows)
    timed(predictor_of(model), *surface(200))  # compiles, or loads the compiled kernels
    ours = timed(predictor_of(model), *split)
    theirs = timed(partial(gpboost_vecchia, cov_function="matern", cov_fct_shape=1.5), *split)
    print(f"SPI-GP on {rows:,} points: {ours}\nGPBoost: {theirs}")
    ratio, errors = theirs.seconds / ours.seconds, ours.nmse / theirs.nmse
    measured = f"{ratio:.1f}x at {errors:.3f}x the error"
    report("Fit and predict", measured, "2x at equal error", ratio >= 2 and errors <= 1.01)
    once, twice = (peak_megabytes(model, n) for n in (rows, 2 * rows))
    measured = f"{once:.0f} MB, then {twice:.0f} MB"
    report("Peak array memory at twice the points", measured, "linear", twice <= 2.1 * once)


if __name__ == "__main__":
    main()
