"""What the Material widgets need in an output, where no server offers their files.

Left alone, each widget carries its own copy of a 1.4 MB script, and none has its icons.
"""

import json
import re
from base64 import b64encode
from collections.abc import Iterable
from functools import cache
from typing import Any

from bokeh.models import UIElement
from panel.io.notebook import patch_inline_stylesheets
from panel_material_ui.base import BUNDLE_PATH, DIST_PATH

_FONTS = (
    ("Material Icons", 400, "material-icons-????????.woff2"),
    ("Roboto", 400, "roboto-latin-400-normal-*.woff2"),
    ("Roboto", 700, "roboto-latin-700-normal-*.woff2"),
)
_BORROW = "export default (await importShim(globalThis.isoplethWidgets)).default"


@cache
def shared_html() -> str:
    """The script and the fonts, to go once at the head of an output."""
    faces = ""
    for family, weight, pattern in _FONTS:
        font = b64encode(next(DIST_PATH.glob(pattern)).read_bytes()).decode()
        faces += (
            f"@font-face {{ font-family: '{family}'; font-weight: {weight};"
            f" src: url(data:font/woff2;base64,{font}) }}"
        )
    text = json.dumps(_script()).replace("<", r"\u003c")
    address = f"URL.createObjectURL(new Blob([{text}], {{type: 'text/javascript'}}))"
    return (
        f"<style>{faces}{_icon_style()}</style>"
        f"<script>globalThis.isoplethWidgets ??= {address}</script>"
    )


def make_offline(models: Iterable[Any]) -> None:
    """Have these Bokeh models hold their stylesheets, and use what `shared_html` holds."""
    for model in models:
        if isinstance(model, UIElement):
            patch_inline_stylesheets(model)
        if getattr(model, "esm", None) == _script():
            model.update(esm=_BORROW, css_bundle=_icon_style())


@cache
def _script() -> str:
    return BUNDLE_PATH.read_text(encoding="utf-8")


@cache
def _icon_style() -> str:
    style = BUNDLE_PATH.with_suffix(".css").read_text(encoding="utf-8")
    return "".join(re.findall(r"\.material-icons\{[^}]*\}", style))
