"""What `panel serve app [--args FILE... --max-upload-mb N]` runs, once for each browser tab."""

import sys

import panel as pn

from isopleth_app.cli.serve import library_of
from isopleth_app.page import page

page(pn.state.as_cached("library", library_of, arguments=tuple(sys.argv[1:]))).servable()
