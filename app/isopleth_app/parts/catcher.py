"""Files dropped on the page before it has a Data tab."""

import param
from panel.custom import JSComponent


class Catcher(JSComponent):
    """Keeps them in `window.caughtFiles`, where the Data tab's dropper looks when it is drawn."""

    caught = param.Event()

    _esm = """
    export function render({model}) {
      const unclaimed = event => !window.hasDropper && event.dataTransfer.types.includes("Files")
      addEventListener("dragover", event => { if (unclaimed(event)) event.preventDefault() })
      addEventListener("drop", event => {
        if (!unclaimed(event)) return
        event.preventDefault()
        window.caughtFiles = [...event.dataTransfer.files]
        model.send_msg("caught")
      })
    }
    """

    def _handle_msg(self, message: object) -> None:
        self.param.trigger("caught")
