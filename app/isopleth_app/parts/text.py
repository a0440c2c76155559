"""Text for the page. Panel's own panes would run a column's name as HTML, and lay out the whole
page again on every change."""

from typing import Any, ClassVar

import param
from panel.custom import JSComponent


def figure(value: float, form: str) -> str:
    """A number in this format, or a dash if there is none."""
    return format(value, form) if value == value else "–"


class Caption(JSComponent):
    """A small paragraph."""

    text = param.String("")

    _stylesheets: ClassVar[list[str]] = ["parts.css"]
    _esm = """
    export function render({model}) {
      const caption = document.createElement("div")
      caption.className = "caption"
      const update = () => { caption.textContent = model.text }
      model.on("text", update)
      update()
      return caption
    }
    """


class Readout(JSComponent):
    """A row of headline figures."""

    items = param.List([], doc="A (label, value, tooltip) for each.")

    def __init__(self, **options: Any) -> None:
        place = {"sizing_mode": "stretch_width", "height": 46, "margin": (10, 20, 2, 20)}
        super().__init__(**place | options)

    _stylesheets: ClassVar[list[str]] = ["parts.css"]
    _esm = """
    export function render({model}) {
      const list = document.createElement("dl")
      list.className = "readout"
      function update() {
        while (list.children.length > model.items.length) list.lastChild.remove()
        model.items.forEach(([label, value, tooltip], i) => {
          if (!list.children[i]) list.insertAdjacentHTML("beforeend", "<div><dt><dd></div>")
          const item = list.children[i]
          item.title = tooltip
          item.firstChild.textContent = label
          item.lastChild.textContent = value
        })
      }
      model.on("items", update)
      update()
      return list
    }
    """
