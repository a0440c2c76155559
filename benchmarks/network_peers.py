"""The peers of the network solvers, each in a process of its own with a limit on its time."""

import multiprocessing
import os
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.covariance import graphical_lasso

from isopleth.network.certificate import Problem, certify

KKT = 1e-3
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
RSCRIPTS = {"cold": "GLASSOFAST_RSCRIPT", "warm": "GLASSOFAST_RSCRIPT", "huge": "HUGE_RSCRIPT"}
# Starting R and passing it the matrices are outside the timed call, but inside the limit.
START_SECONDS = 2.0
FIRST_TOLERANCE = 2e-3


class Answer(NamedTuple):
    seconds: float
    matrix: sparse.csr_array


class Timing(NamedTuple):
    """A peer's time at its loosest tolerance that reaches KKT, or a bound from below on it."""

    seconds: float
    reached: bool
    detail: str


def in_r(job: str, matrix: np.ndarray, lams: list[float], tol: float, limit: float) -> Answer:
    """Run a job of network_peers.R. Past `limit` seconds it raises TimeoutError."""
    script, nodes = Path(__file__).with_suffix(".R"), matrix.shape[1]
    with tempfile.TemporaryDirectory() as folder:
        matrix.T.astype(np.float64).tofile(Path(folder, "input"))
        words = [os.environ[RSCRIPTS[job]], script, job, folder, *matrix.shape, tol, *lams]
        try:
            subprocess.run(
                list(map(str, words)),
                check=True,
                timeout=limit + START_SECONDS,
                env=os.environ | ONE_THREAD,
            )
        except subprocess.TimeoutExpired as error:
            raise TimeoutError from error
        output = np.fromfile(Path(folder, "output"))
    rows, columns, values = output[1:].reshape(-1, 3).T
    places = rows.astype(np.int32) - 1, columns.astype(np.int32) - 1
    return Answer(output[0], sparse.csr_array((values, places), (nodes, nodes)))


def _scikit_learn(s: np.ndarray, lam: float, tol: float) -> Answer:
    warnings.simplefilter("ignore")
    start = time.perf_counter()
    # Its inner tolerance must be the tighter one, or the outer loop never settles.
    _, precision = graphical_lasso(s, lam, tol=tol, enet_tol=tol / 1e4, max_iter=1000)
    return Answer(time.perf_counter() - start, sparse.csr_array(precision))


def scikit_learn(s: np.ndarray, lam: float, tol: float, limit: float) -> Answer:
    """`tol` is its duality gap. Past `limit` seconds it raises TimeoutError."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            return pool.apply_async(_scikit_learn, (s, lam, tol)).get(limit)
        except multiprocessing.TimeoutError as error:
            raise TimeoutError from error


def kkt_residual(s: np.ndarray, lam: float, precision: sparse.csr_array) -> float:
    symmetric = sparse.csr_array((precision + precision.T) / 2)
    return certify(Problem(s, np.ones(len(s)), lam), symmetric).kkt_residual


def at_loosest(
    solve: Callable[[float, float], Answer], s: np.ndarray, lam: float, limit: float
) -> Timing:
    """Search for the loosest tolerance that reaches KKT, to within a factor of two.

    `solve(tolerance, seconds)` is tried until `limit` seconds are spent. If none reaches KKT, the
    bound is the time of the last try that fell short, or `limit` if even the first did not end.
    """
    deadline, tol = time.perf_counter() + limit, FIRST_TOLERANCE
    passed, failed, best = 0.0, np.inf, Timing(limit, False, f"no answer at tolerance {tol:.0e}")
    while failed > 2.01 * passed and 1e-12 < tol < 10:
        try:
            seconds, precision = solve(tol, max(deadline - time.perf_counter(), 0))
        except TimeoutError:
            return best._replace(detail=f"{best.detail}; out of time")
        except FloatingPointError:
            residual, timing = np.inf, Timing(np.nan, False, "fails: not positive definite")
        else:
            residual = kkt_residual(s, lam, precision)
            timing = Timing(seconds, residual <= KKT, f"tolerance {tol:.1e}, KKT {residual:.1e}")
        if timing.reached:
            passed, best = tol, timing
        else:
            failed, best = tol, best if best.reached else timing
        if passed and failed < np.inf:
            tol = float(np.sqrt(passed * failed))
        else:
            # The residual falls about in step with the tolerance.
            bounds = (2, 10) if passed else (0.02, 0.5)
            tol *= float(np.clip(0.8 * KKT / max(residual, 1e-12), *bounds))
    return best
