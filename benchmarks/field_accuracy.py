"""Block-GP's error, likelihood and coverage at its defaults, beside its targets."""

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

import isopleth as ip
from benchmarks.field_cases import TEST_SHARE, Case, cases, predictor_of, timed
from benchmarks.targets import report
from isopleth import scores
from isopleth.gp.summary import field_scores

RANKS = (5, 10, 20, 30, 50, 100, 200)
LEAST_TEST_PIXELS = 5000  # a small scene is split several times
LARGE_CLUSTER = 0.05
DENSITY_GAINS = {"olinda": 0.15, "modis": 0.05}


def predictions(case: Case, seed: int) -> pd.DataFrame:
    """Every model's predictions of one split's test pixels."""
    X, y, queries, observed = case.split(seed)
    block, known = ip.BlockGP().fit(X, y), set(map(bytes, X))
    table = pd.DataFrame({"observed": observed, "cluster": block.predict_cluster(queries)})
    table["mean"], table["std"] = block.predict(queries, return_std=True)
    table["single"], table["single_std"] = predictor_of(ip.LowRankGP(200))(X, y, queries)
    table["trees"] = HistGradientBoostingRegressor(random_state=0).fit(X, y).predict(queries)
    table["new"] = [bytes(query) not in known for query in queries]
    return table


def against_boosting(what: str, table: pd.DataFrame) -> None:
    ours, trees = (
        scores.nmse(table["observed"].to_numpy(), table[name]) for name in ("mean", "trees")
    )
    measured = f"{ours:.4f} against {trees:.4f}, {ours / trees:.3f}x"
    report(what, measured, "at most 1.01x", ours <= 1.01 * trees)


def targets(case: Case) -> None:
    n_splits = int(np.ceil(LEAST_TEST_PIXELS / (TEST_SHARE * case.scene[case.target].size)))
    table = pd.concat([predictions(case, seed) for seed in range(n_splits)], ignore_index=True)
    print(f"{case.name}: {len(table):,} test pixels from {n_splits} random split(s)")
    against_boosting("NMSE against boosting", table)
    if not table["new"].all():
        share = table["new"].mean()
        against_boosting(f"... on the {share:.0%} whose inputs are new", table[table["new"]])
    ours = scores.negative_log_density(table["observed"], table["mean"], table["std"])
    single = scores.negative_log_density(table["observed"], table["single"], table["single_std"])
    gain = DENSITY_GAINS.get(case.name, 0.0)
    measured = f"{ours:.3f} against {single:.3f}"
    report(
        "Negative log density against rank 200", measured, f"{gain} below", single - ours >= gain
    )
    inside = (table["observed"] - table["mean"]).abs() <= scores.Z95 * table["std"]
    report("Coverage", f"{inside.mean():.1%}", "93% to 97%", 0.93 <= inside.mean() <= 0.97)
    clusters = inside.groupby(table["cluster"]).agg(["mean", "size"])
    low, high = clusters["mean"][clusters["size"] >= LARGE_CLUSTER * len(table)].agg(["min", "max"])
    met = low >= 0.93 and high <= 0.97
    report("... in clusters of 5% or more", f"{low:.1%} to {high:.1%}", "93% to 97%", met)
    if "noise" in case.scene:
        best = float((case.scene["noise"] ** 2).mean() / case.scene[case.target].var())
        print(f"  The true function's NMSE: {best:.4f}")


def curve_over_rank(case: Case) -> None:
    split, ratios = case.split(), []
    for rank in RANKS:
        block, single = (
            timed(predictor_of(m(rank=rank)), *split) for m in (ip.BlockGP, ip.LowRankGP)
        )
        ratios.append(f"{rank}: {block.nmse / single.nmse:.2f}")
    print("  NMSE over one low-rank GP's, by rank (the paper: 0.52):", ", ".join(ratios))


def main() -> None:
    for case in cases():
        targets(case)
        curve_over_rank(case)
        print("  On held-out spatial blocks:")
        print(field_scores(ip.fit_field(case.scene, case.target, case.inputs)).round(4), end="\n\n")


if __name__ == "__main__":
    main()
