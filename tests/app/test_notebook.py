import json
import subprocess
import sys

import numpy as np
import pandas as pd
import panel as pn
import pytest
import xarray as xr

import isopleth as ip
import isopleth_app
from isopleth_app.notebook import output


@pytest.fixture(scope="module")
def table():
    rows = ip.datasets.load("pm10").isel(obs=slice(-3000, None)).to_dataframe()
    return rows.reset_index(drop=True)


@pytest.fixture
def show():
    views = []

    def shown(*arguments, **settings):
        views.append(isopleth_app.show(*arguments, **settings))
        return views[-1]

    yield shown
    for view in views:
        view.close()


class Browser:
    """Keeps a displayed view's messages, and checks that each refers only to models it has."""

    def __init__(self, view, monkeypatch):
        self.output, self.messages = view._output, []
        monkeypatch.setattr(output, "send", lambda _, message: self.messages.append(message))
        with self.output.turn(), pn.config.set(console_output="disable"):
            self.html = view._repr_mimebundle_()[0]["text/html"]
            self.document = self.output._document
            self.ref = self.document.roots[0].id
            self.known = {model.id for model in self.document.models}

    def tell(self, event):
        message = {"header": {"msgid": "1", "msgtype": "PATCH-DOC"}, "metadata": {}, "_buffers": {}}
        manager = self.document.roots[1]
        self.output._on_msg(self.ref, manager, message | {"content": {"events": [event]}})

    def greet(self):
        model = self.output.greeter._models[self.ref][0]
        values = {"type": "map", "entries": [["model", model.ref], ["data", "ready"]]}
        data = {"type": "event", "name": "data_event", "values": values}
        self.tell({"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": data})

    def received(self):
        messages, self.messages = self.messages, []
        for message in messages:
            self._check(json.loads(message.content_json))
        return " ".join(message.content_json for message in messages)

    def _check(self, part):
        if isinstance(part, dict):
            if part.get("type") == "object" and "id" in part:
                self.known.add(part["id"])
            elif set(part) == {"id"}:
                assert part["id"] in self.known
            part = [] if part.get("type") == "bytes" else list(part.values())
        for each in part if isinstance(part, list) else ():
            self._check(each)


def test_each_view_gives_its_job_s_result_on_a_user_s_own_data(show, table):
    replay = show(table, "replay", codebook_size=np.int64(50))
    until = replay.settings["time"]
    expected = ip.replay(table, "pm10", codebook_size=50, until=until)
    np.testing.assert_array_equal(replay.result.prediction, expected.prediction)

    compared = show(table, "compare", methods="last_value").result
    assert list(compared.model) == ["ksrvq", "last_value"]

    scene = ip.datasets.load("olinda").isel(x=slice(40), y=slice(40))
    field = show(scene, "field", target="band_5", inputs=("band_3", "band_4"), n_clusters=2).result
    expected = ip.fit_field(scene, "band_5", ["band_3", "band_4"], n_clusters=2)
    np.testing.assert_allclose(field.prediction, expected.prediction)

    sst = ip.datasets.load("pacific-sst")["sst"].isel(lat=slice(6, 12))
    network = show(sst, "network", lam=0.8)
    network.set(lam=0.7)
    assert len(network.result.edges) == len(ip.climate_network(sst, lam=0.7).edges)


def test_the_data_view_corrects_a_frame_in_memory(show, table):
    view = show(table)
    xr.testing.assert_equal(view.result, ip.read_observations(table))
    view.set(read_missing=(code := table.pm10.iloc[5]))
    assert code not in view.result.pm10


def test_a_job_s_picture_reaches_the_browser_once_that_is_ready(show, table, monkeypatch):
    view = show(table, "replay", codebook_size=50)
    browser = Browser(view, monkeypatch)
    assert len(browser.html) < 4_000_000
    view.set(dataset="pm10")
    assert view.settings["target"] == "pm10"
    assert not browser.received()
    browser.greet()
    assert '"name":"Figure"' in (received := browser.received())
    assert "https://cdn" not in received
    view.set(time="2003-02-01")
    assert view.settings["time"].startswith("2003-02-01")
    assert "2003-02-01" in browser.received()


def test_the_browser_s_own_changes_are_taken_and_not_sent_back(show, table, monkeypatch):
    view = show(table, "replay", codebook_size=50)
    assert view.settings["learning_rate"] == 0.5
    browser = Browser(view, monkeypatch)
    browser.greet()
    (slider,) = (m for m in browser.document.models if getattr(m, "label", "") == "Learning rate")
    browser.tell({"kind": "ModelChanged", "model": slider.ref, "attr": "value", "new": 0.25})
    assert view.settings["learning_rate"] == 0.25
    assert "ColumnDataChanged" in (received := browser.received())
    assert f'"id":"{slider.id}"}},"attr":"value"' not in received


@pytest.mark.parametrize(
    ("view", "settings", "complaint"),
    [
        ("feild", {}, "field"),
        ("replay", {"codebook": 5}, "codebook_size"),
        ("replay", {"codebook_size": 5}, "from 10"),
        ("replay", {"target": "pm25"}, "pm25"),
    ],
)
def test_a_wrong_setting_gives_no_result(show, table, view, settings, complaint):
    with pytest.raises(ip.InputError, match=complaint):
        show(table, view, **settings).result  # noqa: B018


def test_data_that_does_not_suit_a_view_is_refused(show):
    table = pd.DataFrame({"lat": [1, 2], "lon": [3, 4], "sst": [5, 6]})
    with pytest.raises(ip.InputError, match="Try field"):
        show(table, "replay")


def test_importing_the_app_loads_no_dashboard():
    code = "import sys, isopleth_app; sys.exit(bool({'panel', 'numpy'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)
