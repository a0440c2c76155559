"""The wheel, in a clean environment outside the checkout. `make test-wheel` runs this.

It is not among the other tests because it fetches the dependencies, at their newest. To try an
environment made another way, name its folder in ISOPLETH_INSTALLED.
"""

import os
import subprocess
import sys
import venv
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from isopleth import datasets
from isopleth_app.cli import COMMANDS
from isopleth_app.views import JOBS
from tests.browser.conftest import browser, visit  # noqa: F401
from tests.browser.driving import serve

ROOT = Path(__file__).parents[2]
PACKAGES = "models/isopleth", "app/isopleth_app", "data/isopleth_data"
LINES = [
    "replay pm10 --until 2000-01-01 -o run.png",
    "field olinda --target band_5 --inputs band_3,band_4 --clusters 2 -o field.tif",
    "network pacific-sst --lam 0.7 -o links.graphml",
    "info colorado-rain -o rain.nc",
    "compare pm10 --until 2000-01-01 --methods last_value -o scores.csv",
]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert not done.returncode, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def isopleth(request, tmp_path_factory):
    """The installed program."""
    if given := os.environ.get("ISOPLETH_INSTALLED"):
        return Path(given, "bin/isopleth")
    venv.create(folder := tmp_path_factory.mktemp("environment"), symlinks=True)
    pip = sys.executable, "-m", "pip", "--python", folder / "bin/python"
    run(*pip, "install", "--no-compile", request.getfixturevalue("wheel"))
    return folder / "bin/isopleth"


@pytest.fixture(autouse=True)
def away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ISOPLETH_DATA", str(tmp_path / "no-downloads"))
    monkeypatch.delenv("PYTHONPATH", raising=False)


def test_the_wheel_holds_the_three_packages_and_no_more(wheel):
    sources = {
        path.relative_to((ROOT / package).parent).as_posix()
        for package in PACKAGES
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert {name for name in names if ".dist-info/" not in name} == sources
    assert any(name.endswith("licenses/data/README.md") for name in names)
    bundled = [name for name in datasets.CATALOGUE if datasets.on_disk(name)]
    assert sum("/samples/" in name for name in names) == len(bundled)


def test_each_command_runs_and_saves(isopleth, tmp_path):
    assert {line.split()[0] for line in LINES} == set(COMMANDS) - {"serve"}
    assert "Usage" in run(isopleth, "--help").stdout
    with ThreadPoolExecutor(2) as two:
        outcomes = list(two.map(lambda line: run(isopleth, *line.split()), LINES))
    for line, outcome in zip(LINES, outcomes, strict=True):
        assert (tmp_path / line.split()[-1]).stat().st_size
        assert "Warning" not in outcome.stderr


def test_each_tab_draws_offline(isopleth, tmp_path, visit):  # noqa: F811
    with serve([str(isopleth)], tmp_path) as server:
        for job in JOBS:
            tab = visit(server, f"tab={job}" + "&methods=last_value" * (job == "compare")).settle()
            assert tab.readout()
            assert tab.page.locator("canvas").count()
            assert not tab.page.get_by_role("alert").all_inner_texts()
            tab.page.close()
