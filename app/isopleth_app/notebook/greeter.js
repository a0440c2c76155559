export function render({model, view}) {
  // Panel would send each change from the kernel back to it, where it could undo a newer one.
  const manager = view.model.document.roots().find(root => root.client_comm_id)
  const changed = manager._document_changed.bind(manager)
  manager._document_changed = event => event.sync === false || changed(event)

  const followTheme = () => { model.dark = document.body.dataset.jpThemeLight == "false" }
  const observer = new MutationObserver(followTheme)
  model.on("remove", () => observer.disconnect())
  model.on("heard", () => {
    followTheme()
    observer.observe(document.body, {attributeFilter: ["data-jp-theme-light"]})
  })

  // A message sent before the connection opens is lost.
  function greet(wait) {
    if (model.heard) return
    model.send_msg("ready")
    setTimeout(greet, wait, wait * 1.5)
  }
  view.root.ready.then(() => greet(200))
}
