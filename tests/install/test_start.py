import subprocess
import sys

from isopleth_app.cli import COMMANDS

_HELP = """
import contextlib, sys
from isopleth_app.cli import main

for command in [], *([name] for name in sys.argv[1:]):
    with contextlib.suppress(SystemExit):
        main([*command, "--help"])
print(*sys.modules, file=sys.stderr)
"""


def test_help_imports_no_plotting_library_and_no_compiler():
    command = [sys.executable, "-c", _HELP, *COMMANDS]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.count("Usage") == 1 + len(COMMANDS)
    heavy = {"bokeh", "holoviews", "llvmlite", "matplotlib", "numba", "numpy", "panel", "PIL"}
    assert not heavy & set(done.stderr.split())


def test_a_replay_of_a_table_imports_none_of_the_slowest_libraries():
    script = "import sys, isopleth as ip; ip.replay('pm10', 'pm10'); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert not {"sklearn", "scipy.stats", "rasterio"} & set(done.stdout.split())
