function card(role, label, action) {
  const box = document.createElement("div")
  box.className = `card ${role}`
  box.setAttribute("role", role)
  const text = box.appendChild(document.createElement("span"))
  const button = box.appendChild(document.createElement("button"))
  button.textContent = label
  button.onclick = action
  return {box, text, button}
}

export function render({model}) {
  const veil = document.createElement("div")
  const work = card("status", "Cancel", () => model.send_msg("cancel"))
  const problem = card("alert", "Try again", () => model.send_msg("retry"))
  const notice = card("alert", "Dismiss", () => { model.notice = "" })
  const bar = work.box.insertBefore(document.createElement("progress"), work.button)
  bar.setAttribute("aria-label", "Progress")
  veil.append(work.box, problem.box, notice.box)

  function update() {
    veil.className = model.working || model.problem ? "veil stale" : "veil"
    work.box.hidden = !model.working
    work.text.textContent = `${model.step}…`
    model.fraction > 0 ? (bar.value = model.fraction) : bar.removeAttribute("value")
    for (const [part, message] of [[problem, model.problem], [notice, model.notice]]) {
      part.box.hidden = !message
      part.text.textContent = message
    }
  }
  model.on(["working", "fraction", "step", "problem", "notice"], update)
  update()
  return veil
}
