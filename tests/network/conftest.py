import numpy as np
import pytest
import xarray as xr
from scipy import signal


@pytest.fixture(scope="session")
def grid():
    """Makes a field from an array of time by lat by lon."""

    def make(values, freq="MS", calendar="standard", lat=None, lon=None):
        times, rows, columns = values.shape
        coords = {
            "time": xr.date_range("1980-01-01", periods=times, freq=freq, calendar=calendar),
            "lat": 5.0 * np.arange(rows) if lat is None else lat,
            "lon": 5.0 * np.arange(columns) if lon is None else lon,
        }
        return xr.DataArray(values, coords, name="value")

    return make


@pytest.fixture(scope="session")
def noise():
    """Makes independent series that keep `memory` of their last value."""

    def make(*shape, memory=0.0, seed=0):
        shocks = np.random.default_rng(seed).normal(size=shape)
        return signal.lfilter([1], [1, -memory], shocks, axis=0)

    return make


@pytest.fixture(scope="session")
def smooth(noise):
    """Makes series in which each cell shares its noise with the cells around it."""

    def make(times, rows, columns, seed=0):
        shocks = noise(times, rows + 1, columns + 1, seed=seed)
        return signal.convolve(shocks, np.ones((1, 2, 2)), "valid")

    return make


@pytest.fixture(scope="session")
def pairs():
    """Gives a table of edges as a set of pairs of nodes."""
    return lambda edges: set(zip(edges["node_a"], edges["node_b"], strict=True))
