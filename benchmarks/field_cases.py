"""What the benchmarks of fields share: the scenes, the peers and the report."""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

import isopleth as ip
from isopleth import scores

MODIS_FILE = "modis/MOD09A1.A2017193.h18v04.006.2017202035302.hdf"
TEST_SHARE = 0.163  # 20,000 of Olinda's pixels


class Case(NamedTuple):
    name: str
    scene: xr.Dataset
    target: str
    inputs: list[str]

    def split(self, seed: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Training inputs and target, then test ones: standardised pixels, split at random."""
        columns = [self.scene[name].to_numpy().ravel() for name in [*self.inputs, self.target]]
        table = np.column_stack(columns).astype(float)
        table = np.random.default_rng(seed).permutation(table[np.isfinite(table).all(axis=1)])
        table = (table - table.mean(axis=0)) / table.std(axis=0)
        test, train = np.split(table, [round(TEST_SHARE * len(table))])
        return train[:, :-1].copy(), train[:, -1].copy(), test[:, :-1].copy(), test[:, -1].copy()


def olinda() -> Case:
    return Case("olinda", ip.datasets.load("olinda"), "band_5", ["band_2", "band_3", "band_4"])


def modis(path: Path) -> Case:
    from pyhdf.SD import SD

    file = SD(str(path))
    bands = {f"band_{n}": file.select(f"sur_refl_b0{n}")[:] for n in (1, 4, 5, 6)}
    bands = {name: np.where(values < -100, np.nan, values) for name, values in bands.items()}
    return Case("modis", _scene(bands), "band_6", ["band_1", "band_4", "band_5"])


def regimes(side: int = 250) -> Case:
    """Six regimes in patches, each with its own inputs, function (`truth`) and `noise`."""
    rng = np.random.default_rng(0)
    rows, columns = np.indices((side, side))
    regime = (rows // 23 + 2 * (columns // 31)) % 6
    centres = 7.0 * np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]])
    offsets = rng.normal(size=(side, side, 3))
    slopes = rng.normal(size=(6, 3)) * np.geomspace(0.2, 1.5, 6)[:, None]
    truth = np.sin(np.sum(offsets * slopes[regime], axis=-1)) + rng.normal(size=6)[regime]
    noise = rng.permutation(np.geomspace(0.03, 0.4, 6))[regime]
    bands = dict(zip("abc", np.moveaxis(centres[regime] + offsets, -1, 0), strict=True))
    bands |= {"value": rng.normal(truth, noise), "truth": truth, "noise": noise}
    return Case("regimes", _scene(bands), "value", list("abc"))


def cases() -> Iterator[Case]:
    yield olinda()
    path = Path(os.environ.get("ISOPLETH_DATA", "")) / MODIS_FILE
    if path.exists():
        yield modis(path)
    else:
        print(f"Skipping the MODIS cut: ISOPLETH_DATA holds no {MODIS_FILE}")
    yield regimes()


class Run(NamedTuple):
    seconds: float
    nmse: float
    density: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, NMSE {self.nmse:.4f}, neg. log density {self.density:.3f}"


def timed(predictor: Callable[..., tuple[np.ndarray, np.ndarray]], *split: np.ndarray) -> Run:
    """Time and score `predictor(X, y, queries)`, which fits and returns a mean and a std."""
    *arguments, observed = split
    start = time.perf_counter()
    mean, std = predictor(*arguments)
    seconds = time.perf_counter() - start
    return Run(
        seconds, scores.nmse(observed, mean), scores.negative_log_density(observed, mean, std)
    )


def predictor_of(model: Any) -> Callable[..., tuple[np.ndarray, np.ndarray]]:
    return lambda X, y, queries: model.fit(X, y).predict(queries, return_std=True)


def gpboost_vecchia(
    X: np.ndarray, y: np.ndarray, queries: np.ndarray, **kernel: Any
) -> tuple[np.ndarray, np.ndarray]:
    """GPBoost with its default neighbours, estimating its own hyperparameters."""
    import gpboost

    model = gpboost.GPModel(gp_coords=X, gp_approx="vecchia", **kernel)
    model.fit(y=y - y.mean())
    result = model.predict(gp_coords_pred=queries, predict_var=True, predict_response=True)
    return result["mu"] + y.mean(), np.sqrt(result["var"])


def _scene(bands: dict[str, np.ndarray]) -> xr.Dataset:
    """Pixels on a nominal grid: the benchmarks use their positions only to form blocks."""
    height, width = next(iter(bands.values())).shape
    coords = {"lat": 0.005 * np.arange(height), "lon": 0.005 * np.arange(width)}
    return xr.Dataset({name: (("lat", "lon"), each) for name, each in bands.items()}, coords)
