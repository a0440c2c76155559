import subprocess
import sys

_SCRIPT = """
import sys
import isopleth_app.page
from isopleth_app.views import JOBS, view_class
from panel.custom import ReactiveESM
from param import descendents

assert "sklearn" not in sys.modules
known = set(descendents(ReactiveESM))
assert [view_class(job).job for job in JOBS] == list(JOBS)
assert not (late := set(descendents(ReactiveESM)) - known), late
"""


def test_the_page_defines_every_custom_component_but_imports_no_model():
    done = subprocess.run([sys.executable, "-c", _SCRIPT], capture_output=True, text=True)
    assert not done.returncode, done.stderr
