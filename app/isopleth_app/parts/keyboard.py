"""Keys for the menus."""

from panel.custom import JSComponent


class MenuKeys(JSComponent):
    """panel-material-ui's Select answers only the mouse, so this turns keys into its clicks."""

    _esm = """
    function open(combobox) {
      combobox.click()
      setTimeout(() => {
        const items = [...document.querySelectorAll(".MuiMenu-list > li")]
        focus(items.find(item => item.textContent == combobox.textContent) ?? items[0])
      }, 50)
    }

    function focus(item) {
      if (item) { item.tabIndex = -1; item.focus() }
    }

    export function render() {
      addEventListener("keydown", event => {
        const [target] = event.composedPath(), key = event.key
        const list = target.closest?.(".MuiMenu-paper")?.querySelector("[role=listbox]")
        if (target.matches?.("div[role=combobox]") && ["Enter", " ", "ArrowDown"].includes(key)) {
          open(target)
        } else if (list && ["ArrowDown", "ArrowUp", "Home", "End"].includes(key)) {
          const items = [...list.children], at = items.indexOf(target)
          const next = {ArrowDown: at + 1, ArrowUp: Math.max(at, 0) - 1, Home: 0, End: -1}[key]
          focus(items.at(next % items.length))
        } else if (list && ["Enter", " "].includes(key)) {
          target.click()
        } else {
          return
        }
        event.preventDefault()
        event.stopPropagation()
      }, true)
    }
    """
