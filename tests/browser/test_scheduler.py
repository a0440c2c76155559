"""The dashboard with `--scheduler`, on two worker processes."""

import shutil

import distributed
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests.browser.driving import serve


def tasks_run(client):
    """How many of Isopleth's tasks the workers have started."""

    def count(dask_worker):
        return sum("isopleth" in str(e[0]) and "executing" in e[1:4] for e in dask_worker.state.log)

    return sum(client.run(count).values())


def hold_workers(client):
    """Fill both workers until the event that this returns is set."""
    release = distributed.Event(client=client)
    for worker in client.nthreads():
        waiting = client.submit(release.wait, workers=worker, pure=False, priority=1)
        distributed.fire_and_forget(waiting)
    return release


def waves(path):
    coords = {"time": pd.date_range("2000", periods=60), "lat": range(30), "lon": range(40)}
    noise = np.random.default_rng(0).normal(size=(60, 30, 40))
    grid = xr.DataArray(noise.cumsum(1) + noise.cumsum(2), coords)
    grid.to_dataset(name="height").to_netcdf(path)
    return path


@pytest.mark.parametrize(
    ("command", "job"), [("isopleth", "field"), ("panel serve app --args", "network")]
)
def test_an_upload_is_fitted_on_the_workers_and_can_be_cancelled(
    command, job, cluster, visit, tmp_path
):
    with serve([*command.split(), "--scheduler", cluster.scheduler.address], tmp_path) as running:
        tab = visit(running, "tab=data").settle()
        tab.upload(waves(tmp_path / "waves.nc"))
        tab.until(lambda: "upload" in tab.page.url)
        [folder] = tmp_path.glob("isopleth-upload-*")
        shutil.rmtree(folder)  # as it is for a worker on another machine

        before, release = tasks_run(cluster), hold_workers(cluster)
        try:
            tab.go(job)
            tab.until(lambda: "isopleth" in str(cluster.processing()))
            tab.page.get_by_role("progressbar", name="Progress").wait_for()
            tab.press("Cancel")
            assert "Cancelled" in tab.alert()
        finally:
            release.set()
        tab.press("Try again")
        tab.until(lambda: f"tab={job}&dataset=upload" in tab.page.url)
        assert tab.readout()
        assert tasks_run(cluster) > before + 1
        tab.page.close()
