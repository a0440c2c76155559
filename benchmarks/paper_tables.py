"""Redo Tables 1 and 2 of the KSR-VQ paper: python -m benchmarks.paper_tables"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import isopleth as ip
from benchmarks.stream_cases import cases
from benchmarks.targets import report
from isopleth.comparison.job import labelled
from isopleth.comparison.methods import METHODS, OFFLINE, ONLINE, REFERENCE
from isopleth.comparison.running import attempt
from isopleth.comparison.summary import ERRORS, compare_scores
from isopleth.io.files import gather
from isopleth.io.options import ReadOptions
from isopleth.io.report import Report
from isopleth.io.rows import clean_rows
from isopleth.io.tables import read_table
from isopleth.progress import silent
from isopleth.stream.problem import Problem

PUBLISHED = {
    "El Niño": {
        "mars": (0.4934, 0.3387, 8.19),
        "ksr": (0.5872, 0.3981, 9.71),
        "denfis": (0.2388, 0.1832, 3.50),
        "ets": (0.6287, 0.4309, 10.2),
        "ksrvq_paper": (0.3107, 0.09653, 4.21),
    },
    "Baltic oxygen": {
        "mars": (0.5169, 0.3589, 7.79),
        "ksr": (0.5664, 0.4003, 8.38),
        "denfis": (0.4349, 0.3364, 5.94),
        "ets": (0.6470, 0.4400, 9.85),
        "ksrvq_paper": (0.3832, 0.2816, 5.40),
    },
    "Baltic salinity": {
        "mars": (0.2419, 0.1887, 10.8),
        "ksr": (0.4045, 0.3023, 16.8),
        "denfis": (0.2915, 0.2335, 11.3),
        "ets": (0.4300, 0.2928, 24.7),
        "ksrvq_paper": (0.2802, 0.2441, 8.46),
    },
}
"""The paper's NRMSE, std AE and SMAPE."""


def files_of(name: str) -> list[Path]:
    pattern = "elnino/tao-all2.dat.gz" if name == "El Niño" else "baltic/ices_2022/*.zip"
    return sorted(ip.datasets.data_folder().glob(pattern))


def in_file_order(problem: Problem, paths: list[Path]) -> Problem:
    """Undo the reader's sorting: each row goes where its time and place first stand in a file."""
    options, notes, keys = ReadOptions.of({}), Report(), list(problem.place)
    with gather(paths, options) as files:
        tables = [clean_rows(read_table(f, options, notes), options, notes) for f in files.members]
    filed = pd.concat([table.frame[keys] for table in tables]).drop_duplicates()
    rows = pd.DataFrame({key: problem.obs[key].values for key in keys})
    place = rows.merge(filed.assign(place=np.arange(len(filed))), "left", keys)["place"]
    if place.isna().any():
        raise LookupError(f"{place.isna().sum()} rows were not found in the files.")
    order = np.argsort(place.to_numpy(), kind="stable")
    return replace(problem, obs=problem.obs.isel(obs=order), X=problem.X[order], y=problem.y[order])


def show(
    title: str, name: str, problem: Problem, methods: Sequence[str], sample: int | None = None
) -> pd.DataFrame:
    """Print our scores, and the paper's where it scored that method in that way."""
    outcomes = {method: attempt(problem, 500, sample, method, silent) for method in methods}
    table = compare_scores(labelled(problem, outcomes, 500, sample))
    published = {
        ("row by row" if METHODS[method].online else "fit", METHODS[method].label): figures
        for method, figures in PUBLISHED[name].items()
    }
    table[[f"paper's {each}" for each in ERRORS]] = [
        published.get(row, (np.nan,) * 3) for row in table.index
    ]
    shown = table.filter(regex="^(?!std AE |SMAPE |NRMSE diff)").dropna(axis=1, how="all")
    print(f"\n{title}: {name}\n{shown.round(4).to_string(na_rep='')}", flush=True)
    for method, outcome in outcomes.items():
        if remark := outcome.failure or outcome.note:
            print(f"{METHODS[method].label}: {remark}")
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", type=int, choices=(1, 2), help="by default both")
    parser.add_argument("--sample", type=int, help="the most rows for each offline method")
    asked = parser.parse_args()
    for name, problem in cases():
        if name in PUBLISHED and asked.table != 2:
            show("Table 1, in any order", name, problem, OFFLINE, asked.sample)
        if name in PUBLISHED and asked.table != 1:
            nrmse = show("Table 2, in time order", name, problem, ONLINE)["NRMSE"]["row by row"]
            best = f"{nrmse.idxmin()}, at {nrmse.min():.4f}"
            leads = nrmse.idxmin() == METHODS[REFERENCE].label
            report(f"Best online method on {name}", best, "KSR-VQ", leads)
            show("Table 2, in file order", name, in_file_order(problem, files_of(name)), ONLINE)


if __name__ == "__main__":
    main()
