"""The grid search behind the online baselines' defaults: python -m benchmarks.compare_tuning

A setting's score is the geometric mean of its row-by-row NRMSE on the benchmark streams.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.model_selection import ParameterGrid

from benchmarks.stream_cases import cases
from isopleth import scores
from isopleth.baselines.takagi_sugeno import DENFIS, ETS, RecursiveLeastSquares

GRIDS = {
    DENFIS: {
        "threshold": [0.05, 0.08, 0.12],
        "n_active": [3, 6, 10, 16],
        "forgetting": [0.65, 0.8, 0.9],
        "ridge": [0.003, 0.03, 0.1],
    },
    ETS: {"radius": [0.25, 0.5, 1], "forgetting": [0.8, 0.9, 0.95], "ridge": [0.01, 0.1]},
    RecursiveLeastSquares: {"forgetting": [0.8, 0.9, 0.95, 0.98], "ridge": [0.001, 0.01, 0.1, 1]},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=30_000, help="from the start of each stream")
    rows = parser.parse_args().rows
    streams = {name: (problem.X[:rows], problem.y[:rows]) for name, problem in cases()}
    for model, grid in GRIDS.items():
        table = pd.DataFrame(list(ParameterGrid(grid)))
        for name, (X, y) in streams.items():
            means = (model(**each).predict_then_learn(X, y)[0] for each in ParameterGrid(grid))
            table[name] = [scores.nrmse(y[1:], mean[1:]) for mean in means]
        table["score"] = np.exp(np.log(table[list(streams)]).mean(axis=1))
        print(model.__name__, model().get_params())
        print(table.sort_values("score").head(8).round(4).to_string(index=False), flush=True)


if __name__ == "__main__":
    main()
