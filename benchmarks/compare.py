"""All the online methods against KSR-VQ alone, on El Niño: python -m benchmarks.compare"""

import argparse
from collections.abc import Callable
from timeit import repeat

import isopleth as ip
from benchmarks.stream_cases import el_nino
from benchmarks.targets import report
from isopleth.comparison.job import compare
from isopleth.comparison.summary import compare_scores


def fastest(job: Callable[[], object]) -> float:
    return min(repeat(job, number=1, repeat=3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, help="from the start of the stream; by default all")
    problem = el_nino()
    asked = problem.obs.isel(obs=slice(parser.parse_args().rows)), problem.target, problem.inputs
    print(compare_scores(compare(*asked)).loc["row by row", ["NRMSE", "seconds"]].round(4))
    alone = fastest(lambda: ip.replay(*asked))
    together = fastest(lambda: compare_scores(compare(*asked)))
    measured = f"{together:.2f} s, {together / alone:.1f} times a replay's {alone:.2f} s"
    report("All online methods, scored", measured, "under 50 times", together < 50 * alone)


if __name__ == "__main__":
    main()
