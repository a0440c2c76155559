import threading
import time

import pytest

from isopleth.errors import InputError
from isopleth_app.runner import Runner


@pytest.fixture
def runner():
    runner = Runner()
    yield runner
    runner.close()


def endless(started):
    def work(progress):
        started.set()
        while True:
            progress(0.5, "Spinning")
            time.sleep(0.005)

    return work


def finish(runner):
    done = threading.Event()
    runner.submit(lambda _: None, lambda _: done.set())
    assert done.wait(30)


def test_the_newest_request_wins(runner):
    started, shown, done = threading.Event(), [], threading.Event()
    runner.submit(endless(started), shown.append)
    assert started.wait(30)
    runner.submit(lambda _: "skipped", shown.append)
    runner.submit(lambda _: "newest", lambda result: (shown.append(result), done.set()))
    assert done.wait(30)
    assert shown == ["newest"]
    assert not runner.status.working


def test_cancel_stops_a_job_and_says_that_the_view_is_stale(runner):
    started = threading.Event()
    runner.submit(endless(started), print)
    assert started.wait(30)
    runner.cancel()
    assert "earlier settings" in runner.status.problem
    finish(runner)
    assert not runner.status.problem


@pytest.mark.parametrize(
    ("error", "said"), [(InputError("No such column."), "No such column."), (KeyError(), "log")]
)
def test_a_failure_is_a_sentence_and_the_runner_goes_on(runner, error, said):
    def work(_):
        raise error

    told = threading.Event()
    runner.status.param.watch(lambda _: told.set(), "problem")
    runner.submit(work, print)
    assert told.wait(30)
    assert said in runner.status.problem
    finish(runner)
