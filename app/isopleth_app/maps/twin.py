"""A second map of the same land, at a tenth of the cost of composing it again."""

from bokeh.plotting import figure

_SAME = "output_backend", "sizing_mode", "html_attributes", "stylesheets"


def twin(plot: figure, layers: int) -> figure:
    """A new plot with the first layers of this one. The browser gets their data only once."""
    other = figure(name="map", tools=[], **{name: getattr(plot, name) for name in _SAME})
    other.grid.visible = False
    for renderer in plot.renderers[:layers]:
        other.add_glyph(renderer.data_source, renderer.glyph.clone())
    return other
