"""What `panel serve app [--args FILE...]` runs, once for each browser tab."""

import sys

import panel as pn

from isopleth_app.library import Library
from isopleth_app.page import page

page(pn.state.as_cached("library", Library.of_files, names=tuple(sys.argv[1:]))).servable()
