"""docs/api.md names everything that is public, and nothing that is not there."""

import inspect
import re
from pkgutil import resolve_name

import typer

import isopleth as ip
from isopleth_app import cli
from tests.docs.pages import ROOT

PAGE = (ROOT / "docs/api.md").read_text(encoding="utf-8")


def test_it_names_all_of_the_engine():
    assert set(re.findall(r"`ip\.(\w+)", PAGE)) == set(ip.__all__)


def test_its_parameters_are_real_and_in_order():
    calls = re.findall(r"`((?:ip|isopleth_app)\.[\w.]+)\((.*?)\)`", PAGE)
    assert len(calls) >= len(ip.__all__)
    for name, listed in calls:
        real = list(inspect.signature(resolve_name(re.sub(r"^ip\.", "isopleth.", name))).parameters)
        named = re.findall(r"\w+", listed)
        assert named == [each for each in real if each in named], name


def test_it_names_every_command_and_only_real_options():
    commands = typer.main.get_command(cli.app).commands
    listed = dict(re.findall(r"(?m)^\| `isopleth (\w+) (.*?)`", PAGE))
    assert set(listed) == set(commands)
    for name, options in listed.items():
        real = {flag for each in commands[name].params for flag in each.opts + each.secondary_opts}
        assert {*options.split(), "--read"} <= real, name
