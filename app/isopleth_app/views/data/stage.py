"""The Data tab's preview map and its reading report."""

import numpy as np
import panel as pn
import xarray as xr
from bokeh.transform import transform

from isopleth.figures.land import COAST_DEGREES
from isopleth.figures.sampling import Picture, usual_range
from isopleth_app.look import Look, Scale, titled
from isopleth_app.maps.geomap import GeoMap
from isopleth_app.maps.region import Region
from isopleth_app.parts.layout import room
from isopleth_app.parts.table import Table
from isopleth_app.parts.text import figure
from isopleth_app.views.data.reading import Reading

_LINE_PIXELS = 17
_FIGURES = {"values": ",.0f", "missing": ",.0f", "min": ".5g", "mean": ".5g", "max": ".5g"}
_VARIABLE_COLUMNS = [
    ("Variable", "Choose a row to map it."),
    ("Units", "As the file gives them."),
    ("Values", "How many values are present."),
    ("Missing", "How many are missing or masked."),
    ("Least", "The smallest value."),
    ("Mean", "The mean of the values."),
    ("Most", "The largest value."),
]
_NOTE_COLUMNS = [
    ("Left out, masked or changed", "What the reader did, and why."),
    ("Count", "How many rows or values."),
]


class Stage(pn.viewable.Viewer):
    """Draws a reading. `variables.clicked` reports a chosen row."""

    def __init__(self, look: Look) -> None:
        super().__init__()
        self._look = look
        self._map: GeoMap | None = None
        self._place = pn.Column(**room(1))
        self.variables = Table(
            label="Variables", columns=_VARIABLE_COLUMNS, text_columns=2, selectable=True, **room(3)
        )
        self._notes = Table(
            label="Reading report",
            columns=_NOTE_COLUMNS,
            stylesheets=["td.words { max-width: none !important; white-space: normal; }"],
            margin=(0, 0, 0, 28),
            **room(2),
        )
        self._tables = pn.Row(self.variables, self._notes, margin=(8, 8, 0, 8), **room(0.42))

    def __panel__(self) -> pn.Column:
        return pn.Column(self._place, self._tables, margin=(0, 8, 8, 8), **room(1))

    def draw(self, reading: Reading) -> None:
        """Show the map and the tables."""
        name, table = reading.settings["variable"], reading.variables
        rows = [
            [str(label), row["units"], *(figure(row[k], form) for k, form in _FIGURES.items())]
            for label, row in table.iterrows()
        ]
        self.variables.param.update(rows=rows, selected=list(table.index).index(name))
        self._notes.rows = [
            [f"{note.column}: " * bool(note.column) + note.what, f"{note.count:,}"]
            if note.count
            else [str(note), ""]
            for note in reading.report.notes
        ] or [["Nothing was left out or masked.", ""]]
        # Short tables leave their room to the map. A note may take two lines.
        self._tables.max_height = _LINE_PIXELS * (2 + max(len(rows), len(self._notes.rows) + 2))
        self._draw_map(reading.picture, titled(name, str(table.loc[name, "units"])))

    def _draw_map(self, picture: Picture, title: str) -> None:
        scale = Scale.sequential(title, *usual_range(picture.values))
        gridded = picture.values.ndim == 2
        region = Region(*picture.extent) if gridded else Region.around(picture.lat, picture.x, 0.07)
        fine = gridded and region.north - region.south < COAST_DEGREES
        self.close()
        self._map = drawn = GeoMap(region, self._look, land="none" if fine else "under")
        key = drawn.key()
        key.show(scale)
        if gridded:
            layer = drawn.raster("preview", [("Value", "@value")])
            layer.show(region, picture.values, scale.rgba(picture.values))
        else:
            drawn.points(
                "preview",
                ["value"],
                [("Mean", "@value")],
                size=float(np.clip(150 / np.sqrt(len(picture.values)), 4, 11)),
                fill_color=transform("value", key.mapper),
                line_color="#808080" if len(picture.values) < 1000 else None,
            ).show(picture.lat, picture.x, value=picture.values)
        self._place[:] = [drawn]

    def clear(self) -> None:
        """Show nothing, since nothing was read."""
        self.close()
        self._place[:], self.variables.rows, self._notes.rows = [], [], []

    def close(self) -> None:
        """Let go of the theme."""
        if self._map:
            self._map.close()
            self._map = None


def headlines(reading: Reading) -> list[tuple[str, str, str]]:
    """The size of the data, and its span in time and depth."""
    data, report = reading.result, reading.report
    if "obs" in data.dims:
        size = (f"Rows kept, of {report.rows_read:,}", f"{data.sizes['obs']:,}", "See the report.")
    else:
        sizes = data[reading.settings["variable"]].sizes
        size = ("Grid", " × ".join(f"{n:,}" for n in sizes.values()), " × ".join(map(str, sizes)))
    items = [size, ("Time", _span(data, "time", "{!s:.10}") or "None found", "In UTC.")]
    if depths := _span(data, "depth", "{:.4g}"):
        items.append(("Depth (m)", depths, "The shallowest and the deepest."))
    return items


def _span(data: xr.Dataset, name: str, form: str) -> str:
    if name not in data.coords or data[name].dtype.kind in "US":
        return ""
    ends = (form.format(each.values[()]) for each in (data[name].min(), data[name].max()))
    return " to ".join(dict.fromkeys(ends))
