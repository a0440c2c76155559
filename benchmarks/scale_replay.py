"""Whether `isopleth replay` takes flat memory, and time in proportion to the rows.

The input is the bundled PM10 record, played over and over with each day taken as an hour, as a CSV
in time order. Copies of one record suit a timing, not a score, so none is printed.

Usage: python -m benchmarks.scale_replay [--rows N ...] [--output .nc|.csv] [--parquet]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any


def copies(rows: int) -> Iterator[Any]:
    """The table's rows, one copy of the record at a time."""
    import numpy as np
    import pyarrow as pa

    import isopleth as ip

    record = ip.datasets.load("pm10").to_dataframe()[["time", "station", "lat", "lon", "pm10"]]
    hours = (record["time"] - record["time"].iloc[0]).dt.days.to_numpy()
    for copy, start in enumerate(range(0, rows, len(record))):
        times = np.datetime64("1990-01-01T00:00:00") + 3600 * (hours + copy * (hours[-1] + 1))
        frame = record.assign(time=times).round({"lat": 4, "lon": 4, "pm10": 3})
        yield pa.Table.from_pandas(frame[: rows - start], preserve_index=False)


def write_table(path: Path, rows: int) -> None:
    import pyarrow.csv
    import pyarrow.parquet

    schema = next(copies(1)).schema
    plain = pyarrow.csv.WriteOptions(quoting_style="none")
    with (
        pyarrow.csv.CSVWriter(path, schema, write_options=plain)
        if path.suffix == ".csv"
        else pyarrow.parquet.ParquetWriter(path, schema)
    ) as writer:
        for table in copies(rows):
            writer.write_table(table)


def run_command(*arguments: object) -> tuple[float, float, float]:
    """Clock seconds, CPU seconds and peak megabytes of one command, from launch to exit."""
    command = [str(Path(sys.executable).with_name("isopleth")), *map(str, arguments)]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(command)}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes


def main(sizes: list[int], suffix: str, output: str, folder: Path) -> None:
    table, result = folder / f"table{suffix}", folder / f"run{output}"

    def measure(rows: int) -> tuple[float, float, float]:
        # A child's peak memory starts from its parent's, so this process must stay small.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_table, table, rows).result()
        return run_command("replay", table, "-o", result, "--overwrite")

    measure(1000)  # compiles, on a first run
    launch = measure(1000)[0]
    print(f"Launch, with 1,000 rows: {launch:.1f} s")
    print("| Rows | Table, MB | Seconds | CPU seconds | µs a row, after launch | Peak MB |")
    for rows in sizes:
        clock, cpu, peak = measure(rows)
        size, each = table.stat().st_size / 1e6, (clock - launch) / rows * 1e6
        print(f"| {rows:,} | {size:,.0f} | {clock:.1f} | {cpu:.1f} | {each:.1f} | {peak:.0f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000, 10_000_000])
    parser.add_argument("--output", choices=[".nc", ".csv"], default=".nc")
    parser.add_argument("--parquet", action="store_true", help="Read Parquet instead of CSV.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(given.rows, ".parquet" if given.parquet else ".csv", given.output, Path(scratch))
