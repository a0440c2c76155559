"""The browser's address bar."""

import param
from panel.custom import JSComponent


class Address(JSComponent):
    """Keeps the view's settings in the URL, without a step of history for each."""

    query = param.String("")

    _esm = """
    export function render({model}) {
      function update() {
        if (model.query) history.replaceState(null, "", `?${model.query}`)
      }
      // Browsers limit how often the address may change.
      let timer
      model.on("query", () => { clearTimeout(timer); timer = setTimeout(update, 150) })
      update()
    }
    """
