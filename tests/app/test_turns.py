import threading

import pytest

from isopleth_app import turns
from isopleth_app.turns import Turns


@pytest.fixture
def one_at_once(monkeypatch):
    """Turns that end at the next report of progress, and in which nothing else runs out."""
    monkeypatch.setattr(turns, "TURN_SECONDS", 0)
    for name in "LEASE_SECONDS", "HURRY_SECONDS":
        monkeypatch.setattr(turns, name, 1000)
    return Turns(1)


def asking(shared, who):
    """An event that is set when `who` has its turn."""
    granted = threading.Event()
    threading.Thread(target=lambda: (shared.take(who), granted.set()), daemon=True).start()
    granted.wait(0.2)
    return granted


def test_a_job_waits_until_another_reports_progress_and_is_not_passed_again(one_at_once):
    one_at_once.take("fit")
    assert not (frame := asking(one_at_once, "frame")).is_set()
    fit = asking(one_at_once, "fit")
    assert frame.wait(30)
    assert not fit.is_set()
    one_at_once.leave("frame")
    assert fit.wait(30)


def test_others_stand_aside_until_a_user_is_answered(one_at_once):
    one_at_once.take("fit")
    one_at_once.hurry("slider")
    assert asking(one_at_once, "slider").wait(30)
    fit = asking(one_at_once, "fit")
    one_at_once.leave("slider", answered=False)
    assert not fit.wait(0.2)
    one_at_once.leave("slider")
    assert fit.wait(30)


def test_a_silent_job_or_a_lost_answer_does_not_hold_others_up():
    shared = Turns(1)
    shared.take("download")
    shared.hurry("failed")
    assert asking(shared, "frame").wait(30)
