"""Whole jobs on a cluster that loses a worker or its scheduler."""

import gc
import os
import signal
from functools import partial

import pandas as pd
import pytest
import xarray as xr
from distributed import LocalCluster

import isopleth as ip
from isopleth import tasks
from isopleth_app.cli import main
from tests.conftest import ON_LOOPBACK


class Killer:
    """A progress callback that kills one worker while it has a task of the given step."""

    def __init__(self, client, step):
        self.client, self.step, self.killed = client, step, False
        self.pids = client.run(os.getpid)

    def __call__(self, fraction, step):
        if step == self.step and not self.killed:
            for worker, keys in self.client.processing().items():
                if keys and not self.killed:
                    os.kill(self.pids[worker], signal.SIGKILL)
                    self.killed = True


def command(*words):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, words)))
    return stop.value.code


@pytest.mark.parametrize("step", ["Training experts", "Fitting all rows"])
def test_a_field_is_the_same_when_a_worker_is_killed(local_cluster, step):
    scene = ip.datasets.load("olinda").chunk(y=64)
    fit = partial(ip.fit_field, scene, "band_5", ["band_2", "band_3", "band_4"])
    expected = fit().compute()
    with local_cluster.get_client() as client:
        client.wait_for_workers(2)
        found = fit(progress=(killer := Killer(client, step))).compute()
    assert killer.killed
    xr.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-6)


def test_windowed_networks_are_the_same_when_a_worker_is_killed(local_cluster):
    solve = partial(ip.climate_network, "winds", 0.6, target="zonal_wind", window="5y", coarsen=4)
    expected = solve().edges
    with local_cluster.get_client() as client:
        client.wait_for_workers(2)
        found = solve(progress=(killer := Killer(client, "Windows"))).edges
    assert killer.killed
    pd.testing.assert_frame_equal(found, expected)


def test_a_command_runs_on_the_scheduler_that_it_names(local_cluster, tmp_path):
    words = "network", "pacific-sst", "--lam", 0.7, "--resamples", 4, "-o"
    assert command(*words, tmp_path / "here.geojson") == 0
    address = local_cluster.scheduler_address
    before = local_cluster.scheduler.n_tasks
    assert command(*words, tmp_path / "there.geojson", "--scheduler", address) == 0
    assert local_cluster.scheduler.n_tasks >= before + 4
    assert (tmp_path / "there.geojson").read_text() == (tmp_path / "here.geojson").read_text()


def test_a_wrong_address_is_named(capsys):
    assert command("field", "olinda", "--scheduler", "smoke://signals") == 2
    assert "No Dask scheduler answers at smoke://signals" in capsys.readouterr().err
    gc.collect()  # collected while the next client starts, the failed one would lock it out


def test_a_lost_scheduler_ends_the_job_with_its_cause():
    own = LocalCluster(n_workers=0, **ON_LOOPBACK)

    def close(fraction, step):
        if step == "Waiting for a Dask worker":
            own.close()

    with own, tasks.connect(own.scheduler_address), pytest.raises(ip.InputError, match="has gone"):
        list(tasks.in_order(abs, range(4), close, "Step"))
