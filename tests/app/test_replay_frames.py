import numpy as np
import pandas as pd
import pytest

import isopleth as ip
from isopleth.progress import silent
from isopleth_app.library import Library, own_source
from isopleth_app.look import Look
from isopleth_app.views.replay.frames import Projector
from isopleth_app.views.replay.settings import ReplaySettings
from isopleth_app.views.replay.stage import Stage

DAYS = pd.date_range("2020-01-01", periods=40)
WAVE = np.sin(np.arange(40))
TABLES = {
    "one station": {"time": DAYS, "lat": 44.6, "lon": -124.3, "v": WAVE},
    "one time": {"time": DAYS[0], "lat": WAVE, "lon": np.arange(40), "v": WAVE},
    "two rows": {"time": DAYS[:2], "lat": 1, "lon": [2, 3], "v": [1, 2]},
    "a world cruise": {"time": DAYS, "lat": 60 * WAVE, "lon": np.arange(0, 360, 9), "v": WAVE},
    "a constant at the pole": {"time": DAYS, "lat": 90, "lon": np.arange(40) % 3, "v": 7.0},
    "gaps": {"time": DAYS, "lat": 1, "lon": 2, "depth": np.where(WAVE > 0, 5, np.nan),
             "v": np.where(WAVE > 0.5, WAVE, np.nan), "w": WAVE},
}  # fmt: skip


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", TABLES)
def test_every_layer_of_an_odd_table_draws_at_both_ends_of_its_timeline(name):
    source = own_source("odd.csv", ip.read_observations(pd.DataFrame(TABLES[name])))
    projector, settings, stage = Projector(Library([source])), ReplaySettings(pytest.fail), None
    for layer in settings.param.layer.objects:
        for time in "1900", "2100":
            asked = settings.values() | {"target": "v", "layer": layer, "time": time}
            frame = projector.frame(asked, silent)
            stage = stage or Stage(frame.scene, Look(), print)
            stage.draw(frame)
            assert not frame.ignored
            assert frame.rgba[..., 3].max() > 100
            assert len(frame.stations["name"])
            assert frame.scale.low < frame.scale.high


@pytest.mark.parametrize("rank", ["std", "rmse"])
def test_the_ranking_is_that_of_the_exported_runs_last_thirty_days(rank):
    asked = {"dataset": "pm10", "time": "1999-03-30", "codebook_size": 50, "rank": rank}
    frame = Projector(Library([])).frame(ReplaySettings(pytest.fail).values() | asked, silent)
    month = frame.result.to_dataframe().query("time >= '1999-03-01'").dropna(subset="observed")
    month["rmse"] = month["residual"] ** 2
    expected = month.groupby("station")[rank].mean() ** (0.5 if rank == "rmse" else 1)
    assert frame.ranking[rank].to_dict() == pytest.approx(expected.to_dict())
    assert frame.ranking[rank].is_monotonic_decreasing
