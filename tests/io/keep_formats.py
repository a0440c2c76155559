"""Write the small file of each format that every later release must open.

Run `python -m tests.io.keep_formats` when the format's version rises. It adds what is absent from
tests/io/saved/VERSION, and replaces nothing: delete a file only if it was never released.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import isopleth as ip
from isopleth.io.writers import FORMAT_VERSION

SAVED = Path(__file__).parent / "saved"
QUERIES = np.array([[0.2, 0.3], [0.5, 0.5], [0.8, 0.6]])


def surface(X: np.ndarray) -> np.ndarray:
    """What every kept model has learned."""
    return X[:, 0] + 2 * X[:, 1]


def models() -> dict[str, object]:
    random = np.random.default_rng(0)
    X = random.random((300, 2))
    y = surface(X) + 0.01 * random.normal(size=len(X))
    return {
        "ksrvq.npz": ip.KSRVQ(codebook_size=30).fit(X, y),
        "exact.npz": ip.ExactGP().fit(X[:20], y[:20]),
        "lowrank.npz": ip.LowRankGP(rank=8).fit(X, y),
        "block.npz": ip.BlockGP(n_clusters=2, rank=8).fit(X, y),
        "spi.npz": ip.SPIGP().fit(X[:20], y[:20]),
    }


def results() -> dict[str, object]:
    values, lat, lon = [1.5, 2.5, 3.5, 4.5], [10.0, 11.0], [20.0, 21.0]
    times = pd.date_range("2000", periods=200)
    rows = {"time": times[:4], "lat": np.repeat(lat, 2), "lon": lon * 2, "prediction": values}
    run = ip.read_observations(pd.DataFrame(rows)).assign_attrs(job="replay")
    grid = xr.DataArray(np.reshape(values, (2, 2)), {"lat": lat, "lon": lon})
    field = xr.Dataset({"observed": grid, "prediction": grid}, attrs={"job": "field"})
    series = np.random.default_rng(0).normal(size=(200, 1, 3))
    series[..., 2] += 2 * series[..., 1]
    places = {"time": times, "lat": [10.0], "lon": [173, 178, -177]}
    network = ip.climate_network(xr.DataArray(series, places, name="v"), lam=0.5)
    return {
        **{f"replay.{suffix}": run for suffix in ("nc", "csv")},
        **{f"field.{suffix}": field for suffix in ("nc", "csv", "tif")},
        **{f"network.{suffix}": network for suffix in ("nc", "csv", "graphml", "geojson")},
    }


def main() -> None:
    folder = SAVED / str(FORMAT_VERSION)
    folder.mkdir(exist_ok=True)
    for name, result in (results() | models()).items():
        if not (folder / name).exists():
            print(ip.save(result, folder / name))


if __name__ == "__main__":
    main()
