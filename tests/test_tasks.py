"""Tasks give the same results, in order, in the caller's thread, on threads and on a cluster."""

import os
import threading
import time
from contextlib import nullcontext
from functools import partial

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from isopleth import tasks
from isopleth.errors import InputError
from isopleth.progress import silent
from isopleth.threads import single_threaded


class Stop(Exception):
    pass


@pytest.fixture(params=["serial", "threads", "cluster"])
def n_jobs(request):
    if request.param == "cluster":
        request.getfixturevalue("cluster")
    return 1 if request.param == "serial" else 2


def test_results_come_in_order_and_progress_rises(n_jobs):
    def slow_first(shared, item):
        time.sleep(0.15 if item[1] == 0 else 0)
        return shared[item[1]]

    shared, seen = np.arange(20) ** 2, []
    items = [(len, i) for i in range(20)]  # Dask would take these for tasks of its own
    report = lambda fraction, step: seen.append(fraction)  # noqa: E731
    found = tasks.in_order(partial(slow_first, shared), items, report, "Step", n_jobs=n_jobs)
    assert list(found) == list(shared)
    assert seen == sorted(seen)
    assert (seen[0], seen[-1]) == (0, 1)


@pytest.mark.parametrize("error", [InputError, TimeoutError])
def test_a_tasks_error_reaches_the_caller(n_jobs, error):
    def fail(item):
        raise error(f"item {item}")

    with pytest.raises(error, match="item 0"):
        list(tasks.in_order(fail, range(3), silent, "Step", n_jobs=n_jobs))


def test_cancelling_stops_running_tasks_and_starts_no_more(n_jobs, tmp_path):
    def endless(item, progress):
        (tmp_path / f"{item}.running").touch()
        try:
            for _ in range(6000):
                progress(0.5, "Inside")
                time.sleep(0.01)
            (tmp_path / f"{item}.finished").touch()
        finally:
            (tmp_path / f"{item}.running").rename(tmp_path / f"{item}.ended")

    def cancel(fraction, step):
        if any(tmp_path.iterdir()):
            raise Stop

    with pytest.raises(Stop):
        tasks.run_each(endless, range(50), cancel, "Step", n_jobs=n_jobs)
    while any(tmp_path.glob("*.running")):
        time.sleep(0.05)
    assert not any(tmp_path.glob("*.finished"))
    assert len(list(tmp_path.iterdir())) <= 5


def test_tasks_of_a_task_stay_in_its_thread(n_jobs):
    def outer(_):
        place = lambda _: (os.getpid(), threading.get_ident())  # noqa: E731
        return set(tasks.in_order(place, range(4), silent, "Inner", n_jobs=n_jobs)) == {place(0)}

    assert all(tasks.in_order(outer, range(4), silent, "Outer", n_jobs=n_jobs))


def test_an_active_client_spreads_tasks_over_its_workers(local_cluster):
    def process(_):
        time.sleep(0.05)
        return os.getpid()

    for active, local, others in [(True, False, 2), (True, True, 0), (False, False, 0)]:
        with local_cluster.get_client() if active else nullcontext():
            used = set(tasks.in_order(process, range(16), silent, "Step", local=local))
        assert len(used - {os.getpid()}) == others


def test_blas_stays_limited_until_the_last_job_leaves():
    def blas_threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    first, second = single_threaded(), single_threaded()
    with single_threaded():
        pass
    with threadpool_limits(2):
        before = blas_threads()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert 1 in blas_threads()
        second.__exit__(None, None, None)
        assert blas_threads() == before
