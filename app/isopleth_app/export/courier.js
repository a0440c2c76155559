function download(pieces, name) {
  const href = URL.createObjectURL(new Blob(pieces))
  Object.assign(document.createElement("a"), {href, download: name}).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

export function render({model}) {
  const dialog = document.createElement("dialog")
  dialog.ariaLabel = "Python script"
  dialog.innerHTML = `
    <h2>This view in Python</h2><pre tabindex="0"></pre>
    <footer><span aria-live="polite"></span>
      <button>Copy</button><button>Download</button><button>Close</button></footer>`
  const [code, note] = ["pre", "span"].map(each => dialog.querySelector(each))
  const [copy, keep, close] = dialog.querySelectorAll("button")
  close.onclick = () => dialog.close()
  keep.onclick = () => download([code.textContent], "isopleth_view.py")
  copy.onclick = async () => {
    try {
      await navigator.clipboard.writeText(code.textContent)
      note.textContent = "Copied to the clipboard."
    } catch {
      getSelection().selectAllChildren(code)
      note.textContent = "Press Ctrl+C to copy."
    }
  }

  let pieces = []
  model.on("msg:custom", ({script, piece, name}) => {
    if (script) {
      code.textContent = script
      dialog.showModal()
      copy.click()
    } else if (piece) {
      const text = atob(piece), bytes = new Uint8Array(text.length)
      for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i)
      pieces.push(new Blob([bytes]))
      model.send_msg("next")
    } else {
      download(pieces, name)
      pieces = []
    }
  })
  return dialog
}
