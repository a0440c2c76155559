export function render({model}) {
  const frame = document.createElement("div")
  frame.className = "table"
  const table = frame.appendChild(document.createElement("table"))
  const head = table.createTHead().insertRow(), body = table.createTBody()

  function cell(tag, text, column) {
    const element = document.createElement(tag)
    element.textContent = text
    element.classList.toggle("words", column < model.text_columns)
    return element
  }

  function row(texts, index) {
    const element = document.createElement("tr")
    element.append(...texts.map((text, column) => cell("td", text, column)))
    if (model.colours[index]) {
      const swatch = document.createElement("i")
      swatch.style.backgroundColor = model.colours[index]
      element.firstChild.prepend(swatch)
    }
    if (model.selectable) {
      element.tabIndex = 0
      element.onclick = () => model.send_msg(index)
      element.onkeydown = event => {
        const act = {
          "Enter": () => element.click(),
          " ": () => element.click(),
          "ArrowDown": () => element.nextSibling?.focus(),
          "ArrowUp": () => element.previousSibling?.focus(),
        }[event.key]
        if (act) { event.preventDefault(); act() }
      }
    }
    return element
  }

  function mark() {
    if (!model.selectable) return
    for (const [index, element] of [...body.rows].entries())
      element.ariaSelected = index == model.selected
    body.rows[model.selected]?.scrollIntoView({block: "nearest", inline: "nearest"})
  }

  function fill() {
    table.ariaLabel = model.label
    table.role = model.selectable ? "grid" : "table"
    head.replaceChildren(...model.columns.map(([text, title], column) =>
      Object.assign(cell("th", text, column), {title, scope: "col"})))
    body.replaceChildren(...model.rows.map(row))
    mark()
  }

  for (const name of ["label", "columns", "rows", "colours", "selectable"]) model.on(name, fill)
  model.on("selected", mark)
  fill()
  return frame
}
