const PIECE_BYTES = 3 << 20

function base64(blob) {
  return new Promise(resolve => {
    const reader = new FileReader()
    // An unreadable file gives an empty piece, which the server refuses with a message.
    reader.onloadend = () => resolve((reader.result ?? "").split(",")[1] ?? "")
    reader.readAsDataURL(blob)
  })
}

export function render({model}) {
  const zone = document.createElement("div")
  zone.className = "zone"
  zone.innerHTML = `
    <label title="Files dropped together are read as one data set. Only this page can see them.">
      <input type="file" multiple aria-label="Upload files">
      <b>Drop files here, or browse</b><small></small>
    </label>
    <div class="sending" hidden>
      <progress aria-label="Upload"></progress><button>Cancel</button>
    </div>`
  const [label, input, sending, bar, cancel] =
    ["label", "input", ".sending", "progress", "button"].map(each => zone.querySelector(each))
  zone.querySelector("small").textContent = model.hint
  let files = [], cancelled = false
  const bytes = some => some.reduce((sum, file) => sum + file.size, 0)

  function hold(chosen) {
    files = chosen
    cancelled = false
    label.hidden = files.length > 0
    sending.hidden = !label.hidden
    input.value = ""
  }

  function offer(chosen) {
    if (files.length || !chosen.length) return
    hold([...chosen])
    bar.value = 0
    model.send_msg({files: files.map(file => [file.name, file.size])})
  }

  model.on("msg:custom", async ({wanted: [index, start]}) => {
    if (index === undefined) return hold([])
    if (cancelled) return hold([]), model.send_msg({cancel: true})
    bar.value = (bytes(files.slice(0, index)) + start) / bytes(files)
    model.send_msg({piece: await base64(files[index].slice(start, start + PIECE_BYTES))})
  })
  cancel.onclick = () => { cancelled = true }
  input.onchange = () => offer(input.files)

  // A drop that misses the box would make the browser leave the page, so all of the page takes it.
  const ofFiles = action => event => {
    if (!zone.isConnected || !event.dataTransfer.types.includes("Files")) return
    event.preventDefault()
    zone.classList.toggle("over", event.type == "dragover")
    action?.(event)
  }
  window.addEventListener("dragover", ofFiles())
  window.addEventListener("dragleave", ofFiles())
  window.addEventListener("drop", ofFiles(event => offer(event.dataTransfer.files)))
  window.hasDropper = true
  model.on("after_render", () => offer(window.caughtFiles?.splice(0) ?? []))
  return zone
}
