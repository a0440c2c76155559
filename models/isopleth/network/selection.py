"""The range of lambda that suits the data, the path along it, and the choice of one value."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, stats

from isopleth.errors import unknown
from isopleth.network.anomalies import Anomalies
from isopleth.network.links import DEFAULT, Method
from isopleth.network.stability import link_stability
from isopleth.progress import Progress, part, silent

CRITERIA = ("ebic", "stars")
_GAMMA = 0.5
_STARS_INSTABILITY = 0.05
_STARS_RESAMPLES = 10
_FALSE_LINKS = 0.1
# Below this, links are too weak to read on a map and many times slower to find.
_LOWEST = 0.1
_STEPS = 12
_MOST_UNLINKED = 0.1
# Keeps a regression finite when the cells are copies or interpolations of each other.
_RIDGE = 1e-6


class Choice(NamedTuple):
    """A lambda, why it was chosen, and the path that was tried."""

    lam: float
    reason: str
    path: pd.DataFrame


def chance_level(anomalies: Anomalies) -> float:
    """The correlation that some pair of unrelated nodes would pass in one record out of ten."""
    nodes, freedom = len(anomalies.nodes), anomalies.effective_samples - 2
    t = stats.t.isf(_FALSE_LINKS / (nodes * (nodes - 1)), freedom)
    return float(min(np.ceil(1000 * t / np.sqrt(freedom + t * t)) / 1000, 0.99))


def lambda_range(anomalies: Anomalies, method: Method = DEFAULT) -> tuple[float, float]:
    """From well below chance, to where the last link goes. It holds every automatic choice."""
    chance, strongest = chance_level(anomalies), 1.0
    if method.dense:
        strongest = min(np.abs(np.triu(anomalies.correlation, 1)).max(), 1.0)
    high = max(float(np.ceil(1000 * strongest)) / 1000, chance)
    return round(min(max(chance / 3, _LOWEST), high / 3), 3), high


def _candidates(anomalies: Anomalies, method: Method) -> list[float]:
    """Falling values, closer together at the low end, with the chance level among them."""
    low, high = lambda_range(anomalies, method)
    lams = np.linspace(np.sqrt(high), np.sqrt(low), _STEPS) ** 2
    return sorted({*lams.round(3).tolist(), max(chance_level(anomalies), low)}, reverse=True)


def _ebic(anomalies: Anomalies, strength: sparse.csr_array) -> float:
    """EBIC (Foygel and Drton, 2010) of a graph, less that of the empty graph.

    The fit is the pseudo-likelihood of each node regressed afresh on its neighbours. The lasso's
    own likelihood would reward a small lambda for shrinking less, whatever links it adds.
    """
    s, samples = anomalies.correlation, anomalies.effective_samples
    degrees, log_variance = np.diff(strength.indptr), 0.0
    for degree in np.unique(degrees[degrees > 0]):
        nodes = np.flatnonzero(degrees == degree)
        others = strength.indices[strength.indptr[nodes, None] + np.arange(degree)]
        gram = s[others[:, :, None], others[:, None, :]] + _RIDGE * np.eye(degree)
        shared = s[nodes[:, None], others][:, :, None]
        explained = (shared * np.linalg.solve(gram, shared)).sum(axis=(1, 2))
        log_variance += np.log(np.maximum(1 - explained, _RIDGE)).sum()
    price = np.log(samples) + 4 * _GAMMA * np.log(len(s))
    return float(samples * log_variance + price * strength.nnz) / 2


def _walk(
    anomalies: Anomalies, lams: Sequence[float], method: Method, progress: Progress
) -> Iterator[dict[str, float]]:
    """The link count and EBIC at each lambda in turn."""
    fit = None
    for done, lam in enumerate(lams):
        share = part(progress, done / len(lams), (done + 1) / len(lams))
        strength, fit = method.links(anomalies, lam, fit, share)
        ebic = _ebic(anomalies, strength) if method.dense else np.nan
        yield {"lam": lam, "links": strength.nnz // 2, "ebic": ebic}


def lambda_path(
    anomalies: Anomalies,
    lams: Sequence[float] | None = None,
    *,
    method: Method = DEFAULT,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Columns lam, links and ebic, across `lambda_range` unless `lams` are given."""
    lams = _candidates(anomalies, method) if lams is None else lams
    return pd.DataFrame(_walk(anomalies, lams, method, progress))


def choose_lambda(
    anomalies: Anomalies,
    criterion: str = "ebic",
    *,
    method: Method = DEFAULT,
    seed: int = 0,
    progress: Progress = silent,
) -> Choice:
    """Choose by "ebic" or "stars", counting only the effectively independent times."""
    if criterion not in CRITERIA:
        raise unknown("criterion", criterion, CRITERIA)
    if method.dense:
        anomalies.correlate(part(progress, 0, 0.1))
        progress = part(progress, 0.1, 1)
    if criterion == "stars":
        lam, why, path = _by_stars(anomalies, method, seed, progress)
    elif method.dense:
        lam, why, path = _by_ebic(anomalies, method, progress)
    else:
        lam, path = max(chance_level(anomalies), _LOWEST), pd.DataFrame(columns=["lam", "links"])
        why = "it keeps out chance links, and EBIC needs a dense matrix"
    reason = (
        f"Chose lambda {lam:g}: {why}. The {len(anomalies.time):,} times count as "
        f"{anomalies.effective_samples:,.0f} independent ones, so unrelated series can correlate "
        f"by up to {chance_level(anomalies):.2f}."
    )
    return Choice(lam, reason, path)


def _above_chance(anomalies: Anomalies, method: Method) -> list[float]:
    """Below the chance level, unrelated parts of the map get linked (Banerjee et al., 2008)."""
    return [lam for lam in _candidates(anomalies, method) if lam >= chance_level(anomalies)]


def _by_ebic(anomalies: Anomalies, method: Method, progress: Progress) -> Choice:
    lams = _above_chance(anomalies, method)
    path = lambda_path(anomalies, lams, method=method, progress=progress)
    # A node has a link exactly when its strongest correlation passes lambda.
    strongest = np.array([np.partition(np.abs(row), -2)[-2] for row in anomalies.correlation])
    if not len(related := strongest[strongest > lams[-1]]):
        return Choice(lams[-1], "no two nodes correlate beyond chance, so there are no links", path)
    # A short record cannot pay EBIC's price for even its plainest links, and would keep none.
    allowed = path[path["lam"] < np.quantile(related, _MOST_UNLINKED)].set_index("lam")
    lam = float(allowed["ebic"].idxmin())
    why = "it has the least EBIC of the values above chance that leave few related nodes unlinked"
    return Choice(lam, why, path)


def _by_stars(anomalies: Anomalies, method: Method, seed: int, progress: Progress) -> Choice:
    """StARS (Liu, Roeder and Wasserman, 2010), which would go on into noise if not stopped."""
    lams = _above_chance(anomalies, method)
    pairs, rows = len(anomalies.nodes) * (len(anomalies.nodes) - 1) / 2, []
    chosen, why = lams[0], "links are stable (StARS) down to chance or the low end of the range"
    for done, row in enumerate(_walk(anomalies, lams, method, silent)):
        share = part(progress, done / len(lams), (done + 1) / len(lams))
        often = link_stability(
            anomalies, row["lam"], _STARS_RESAMPLES, method=method, seed=seed, progress=share
        ).data
        rows.append(row | {"instability": (2 * often * (1 - often)).sum() / pairs})
        if rows[-1]["instability"] > _STARS_INSTABILITY:
            why = "below it, links are not stable under resampling (StARS)"
            break
        chosen = row["lam"]
    return Choice(chosen, why, pd.DataFrame(rows))
