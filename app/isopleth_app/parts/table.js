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
      element.tabIndex = index ? -1 : 0  // Tab enters the table once, and arrows move within it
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
  }

  function fill() {
    table.ariaLabel = model.label
    table.role = model.selectable ? "grid" : "table"
    head.replaceChildren(...model.columns.map(([text, title], column) =>
      Object.assign(cell("th", text, column), {title, scope: "col"})))
    const focused = body.querySelector(":focus")?.sectionRowIndex
    body.replaceChildren(...model.rows.map(row))
    body.rows[focused]?.focus({preventScroll: true})
    mark()
  }

  for (const name of ["label", "columns", "rows", "colours", "selectable"]) model.on(name, fill)
  model.on("selected", () => {
    mark()
    if (model.follow) body.rows[model.selected]?.scrollIntoView({block: "nearest"})
  })
  fill()
  return frame
}
