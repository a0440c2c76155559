import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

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

ON_LOOPBACK: dict[str, Any] = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",  # with None, its HTTP server still takes port 8787
    "scheduler_kwargs": {"dashboard": False},
}


@pytest.fixture(scope="session")
def shared_data() -> Path:
    """The folder of real files that are too large, or not ours, to ship."""
    folder = Path(os.environ.get("ISOPLETH_DATA", ""))
    if not (folder / "awkward").is_dir():
        pytest.skip("ISOPLETH_DATA does not name the folder of real test files")
    return folder


@pytest.fixture(scope="session")
def local_cluster() -> Iterator[Any]:
    """Two worker processes on loopback. No job uses them until a client connects."""
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, **ON_LOOPBACK) as started:
        yield started


@pytest.fixture
def cluster(local_cluster: Any) -> Iterator[Any]:
    """An active client, for one test. For a part of a test, use `local_cluster.get_client()`."""
    with local_cluster.get_client() as client:
        client.wait_for_workers(2)
        yield client
