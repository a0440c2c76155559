import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data() -> Path:
    """The folder of real files that are too large, or not ours, to ship."""
    folder = Path(os.environ.get("ISOPLETH_DATA", ""))
    if not (folder / "awkward").is_dir():
        pytest.skip("ISOPLETH_DATA does not name the folder of real test files")
    return folder
