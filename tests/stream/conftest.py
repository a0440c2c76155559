import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def buoys() -> pd.DataFrame:
    """Thirty buoys across the dateline for 400 days: a slow wave, plus the air's share of noise."""
    rng = np.random.default_rng(0)
    day, lat, lon = (
        each.ravel()
        for each in np.meshgrid(np.arange(400), [-4, 0, 4], np.arange(160, 210, 5), indexing="ij")
    )
    air = rng.normal(size=len(day))
    truth = 26 + 2 * np.sin(day / 30 + lon / 15) + lat / 4
    return pd.DataFrame(
        {
            "time": pd.Timestamp("2000-01-01") + pd.to_timedelta(day, "D"),
            "lat": lat,
            "lon": lon,
            "air": air,
            "truth": truth,
            "sst": truth + 0.3 * air + rng.normal(0, 0.1, len(day)),
        }
    )


@pytest.fixture
def arrays(buoys: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    day = (buoys["time"] - buoys["time"][0]).dt.days
    return np.column_stack([day, buoys[["lat", "lon", "air"]]]), buoys["sst"].to_numpy(copy=True)
