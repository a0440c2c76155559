"""The range of lambda that suits the data, the path along it, and the choice of one value."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from isopleth.errors import unknown
from isopleth.network.anomalies import Anomalies
from isopleth.network.components import component_labels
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


def _walk(
    anomalies: Anomalies, lams: Sequence[float], method: Method, progress: Progress
) -> Iterator[dict[str, float]]:
    """The link count and EBIC (Foygel and Drton, 2010) at each lambda in turn."""
    fit, samples = None, anomalies.effective_samples
    price = np.log(samples) + 4 * _GAMMA * np.log(len(anomalies.nodes))
    for done, lam in enumerate(lams):
        share = part(progress, done / len(lams), (done + 1) / len(lams))
        strength, fit = method.links(anomalies, lam, fit, share)
        links = strength.nnz // 2
        yield {
            "lam": lam,
            "links": links,
            "ebic": samples * fit.loss + price * links if fit else np.nan,
        }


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
    if criterion == "stars":
        lam, why, path = _by_stars(anomalies, method, seed, progress)
    elif method.dense:
        lam, why, path = _by_ebic(anomalies, method, progress)
    else:
        lam, path = max(chance_level(anomalies), _LOWEST), pd.DataFrame(columns=["lam", "links"])
        why = "it keeps out chance links, and neighbourhood selection has no likelihood for EBIC"
    reason = (
        f"Chose lambda {lam:g}: {why}. The {len(anomalies.time):,} times count as "
        f"{anomalies.effective_samples:,.0f} independent ones, so unrelated series can correlate "
        f"by up to {chance_level(anomalies):.2f}."
    )
    return Choice(lam, reason, path)


def _by_ebic(anomalies: Anomalies, method: Method, progress: Progress) -> Choice:
    chance, lams = chance_level(anomalies), _candidates(anomalies, method)
    rows: list[dict[str, float]] = []
    for row in _walk(anomalies, lams, method, progress):
        rows.append(row)
        # Past chance, added links are mostly noise: once EBIC turns up it stays up.
        if row["lam"] < chance and row["ebic"] > rows[-2]["ebic"]:
            break
    path, best = pd.DataFrame(rows), min(rows, key=lambda row: row["ebic"])
    groups = len(np.unique(component_labels(anomalies.correlation, max(chance, lams[-1]))))
    needed = len(anomalies.nodes) - groups
    if not needed:
        return Choice(lams[0], "no two nodes correlate beyond chance, so there are no links", path)
    # A short record of a smooth field cannot pay EBIC's price for even its plainest links.
    if best["lam"] > chance and best["links"] < needed / 2:
        why = "it is the level of chance, since the record is too short for EBIC to keep links"
        return Choice(max(chance, lams[-1]), why, path)
    edge = ", at the low end of the range" if best["lam"] == lams[-1] else ""
    return Choice(best["lam"], f"it has the least EBIC{edge}", path)


def _by_stars(anomalies: Anomalies, method: Method, seed: int, progress: Progress) -> Choice:
    """StARS (Liu, Roeder and Wasserman, 2010), which would go on into noise if not stopped."""
    lams = [lam for lam in _candidates(anomalies, method) if lam >= chance_level(anomalies)]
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
