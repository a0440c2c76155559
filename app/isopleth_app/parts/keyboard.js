const ARROWS = {ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1]}
const ZOOMS = {"+": -240, "=": -240, "-": 240}
const PAN_PIXELS = 48, FINE_PAN_PIXELS = 8

// A menu opens in its widget's shadow root. An item leaves a menu of several once it is chosen,
// and takes the focus with it, so the focus cannot say which menu is open.
let widget = document
const menuItems = () => [...widget.querySelectorAll("[role=listbox] > li")]

function focus(item) {
  if (item) { item.tabIndex = -1; item.focus() }
}

// This and `mapKey` say whether they used the key.
function menuKey(target, key) {
  const opened = widget.querySelector("div[role=combobox][aria-expanded=true]")
  const items = opened ? menuItems() : [], at = items.indexOf(target)
  const next = {ArrowDown: at + 1, ArrowUp: Math.max(at, 0) - 1, Home: 0, End: -1}
  if (opened && ["Escape", "Tab"].includes(key)) {
    widget.querySelector(".MuiBackdrop-root").click()
    setTimeout(() => opened.focus())
  } else if (opened && key in next) {
    focus(items.at(next[key] % items.length))
  } else if (at >= 0 && ["Enter", " "].includes(key)) {
    target.click()
    if (!widget.querySelector(".multi-choice")) setTimeout(() => opened.focus())
  } else if (target.matches?.("div[role=combobox]") && ["Enter", " ", "ArrowDown"].includes(key)) {
    target.click()
    const shown = item => item.textContent == target.textContent
    setTimeout(() => focus(menuItems().find(shown) ?? menuItems()[0]), 50)
  } else {
    return false
  }
  return true
}

const mapAt = element => element.matches?.(".bk-events") && [...Bokeh.index.all_views()].find(
  view => view.el?.role == "application" && view.canvas_view.events_el == element)

// Keys become gestures at the middle of the map, so its own tools do the work.
function mapKey(map, event) {
  const bus = map.canvas_view.ui_event_bus, {hcenter: sx, vcenter: sy} = map.frame.bbox
  const modifiers = {shift: false, ctrl: false, alt: false}
  const gesture = (type, more) => ({type, sx, sy, modifiers, native: event, ...more})
  if (event.key in ARROWS) {
    const [dx, dy] = ARROWS[event.key].map(n => n * (event.shiftKey ? FINE_PAN_PIXELS : PAN_PIXELS))
    for (const type of ["pan_start", "pan", "pan_end"]) bus[`on_${type}`](gesture(type, {dx, dy}))
  } else if (event.key in ZOOMS) {
    const {left, top} = bus.hit_area.getBoundingClientRect()
    const wheel = {clientX: left + sx, clientY: top + sy, deltaY: ZOOMS[event.key]}
    bus.hit_area.dispatchEvent(new WheelEvent("wheel", wheel))
  } else if (event.key == "Home") {
    map.reset()
  } else if (event.key == "Enter") {
    bus.on_tap(gesture("tap"))
  } else {
    return false
  }
  return true
}

function aim(map) {
  map.el.toggleAttribute("aimed", true)
  map.canvas_view.events_el.onblur = () => map.el.removeAttribute("aimed")
  map.el.style.setProperty("--aim-x", `${map.frame.bbox.hcenter}px`)
  map.el.style.setProperty("--aim-y", `${map.frame.bbox.vcenter}px`)
}

export function render() {
  addEventListener("click", event => { widget = event.composedPath()[0].getRootNode() }, true)
  addEventListener("keydown", event => {
    if (event.ctrlKey || event.metaKey || event.altKey) return
    const [target] = event.composedPath(), map = mapAt(target)
    if (map ? mapKey(map, event) : menuKey(target, event.key)) {
      event.preventDefault()
      event.stopPropagation()
    }
  }, true)
  addEventListener("keyup", event => {
    const map = mapAt(event.composedPath()[0])
    if (map) aim(map)
  }, true)
}
