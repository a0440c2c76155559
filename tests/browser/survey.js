// The visible plots, tables and controls: each one's box, and what is wrong within it.
() => {
  const within = root => [...root.querySelectorAll("*")].flatMap(
    element => [element, ...(element.shadowRoot ? within(element.shadowRoot) : [])])
  const shown = element => element.checkVisibility({visibilityProperty: true})
    && element.getBoundingClientRect().height > 0
  const inside = (a, b) => a.left > b.left - 2 && a.right < b.right + 2
    && a.top > b.top - 2 && a.bottom < b.bottom + 2

  function piece(element, name, checks, map = false) {
    const {left, right, top, bottom} = element.getBoundingClientRect()
    // The sidebar may scroll down, and nothing else may.
    const room = {left: 0, top: 0, right: innerWidth, bottom: right < 290 ? Infinity : innerHeight}
    checks["outside the window"] = !inside({left, right, top, bottom}, room)
    const faults = Object.keys(checks).filter(fault => checks[fault])
    return {name: name.trim().slice(0, 30), left, right, top, bottom, map, faults}
  }

  function plot(view) {
    const {model, frame} = view, map = view.el.role == "application"
    const box = view.el.getBoundingClientRect(), {x_range: x, y_range: y} = frame
    const drawn = model.renderers.some(each => each.visible && each.data_source?.get_length())
    const shape = (frame.bbox.width / (x.end - x.start)) / (frame.bbox.height / (y.end - y.start))
    const middle = (y.start + y.end) / 2 * Math.PI / 180
    const labels = within(view.shadow_el).filter(each => each.matches(".bk-label") && shown(each))
    const title = view.views.find_one(model.title ?? model)
    const titleEnd = title != view && title.get_size().width + frame.bbox.left
    return piece(view.el, model.name ?? model.title?.text.text ?? "plot", {
      "empty": !drawn || Number.isNaN(shape),
      "squashed": frame.bbox.width < 70 || frame.bbox.height < 50,
      "stretched": map && Math.abs(shape / Math.cos(middle) - 1) > 0.03,
      "clipped title": titleEnd > box.width + 2,
      "clipped legend": labels.some(label => !inside(label.getBoundingClientRect(), box)),
    }, map)
  }

  function part(element) {
    const texts = [element, ...element.querySelectorAll("label")]
    const clipped = texts.some(each => each.scrollWidth > each.clientWidth + 1)
    return piece(element, element.textContent, {
      "clipped": clipped && !element.matches(".MuiSlider-root, .MuiButtonBase-root"),
      "empty": element.matches(".table") && !element.querySelector("td"),
    })
  }

  const parts = `.table > .table, .readout > .readout, .caption > .caption,
    .MuiInputBase-root, .MuiButton-root, .MuiSlider-root`
  const plots = [...Bokeh.index.all_views()].filter(view => view.frame && view.canvas_view)
  return [
    ...plots.filter(view => shown(view.el)).map(plot),
    ...within(document).filter(each => each.matches(parts) && shown(each)).map(part),
  ]
}
