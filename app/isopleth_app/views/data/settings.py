"""Everything a user can set in the Data tab."""

import re
from collections.abc import Mapping
from typing import Any

import param

from isopleth.errors import InputError
from isopleth.io.options import parse_options
from isopleth_app.settings import Settings

CORRECTION = "read_"
"""Starts the name of a setting that is a reading option. Every tab's URL carries these."""


def _text(label: str, doc: str) -> param.String:
    return param.String("", label=label, doc=doc)


class DataSettings(Settings):
    """An empty correction leaves the choice to the reader."""

    dataset = param.String(None, label="Data set", doc="The data to look over.")
    variable = param.String(None, label="Variable to map", doc="What the preview shows.")
    read_time = _text("Time", "The column that holds the time.")
    read_lat = _text("Latitude", "The column that holds the latitude.")
    read_lon = _text("Longitude", "The column that holds the longitude.")
    read_depth = _text("Depth", "The column that holds the depth.")
    read_station = _text("Station", "The column that names the station.")
    read_missing = _text("Missing-value codes", "More codes to mask, with spaces between: -1 99")
    read_depth_range = _text("Depth range (m)", "Keep only these depths, as in 0, 25")
    read_position = _text("Position", "Latitude and longitude for a file with none: 44.6, -124.3")
    read_date_order = param.Selector(
        objects={"Automatic": "", "Day first": "dmy", "Month first": "mdy", "Year first": "ymd"},
        label="Date order",
        doc="How to read a date such as 03/04/2019.",
    )
    read_decimal = param.Selector(
        objects={"Automatic": "", "Point": ".", "Comma": ","},
        label="Decimal mark",
        doc="How to read a number such as 1,250.",
    )
    read_columns = _text("Column names", "For a table with no header: time, lat, lon, sst")
    read_sheet = _text("Sheet", "The sheet of a workbook to read.")
    read_crs = _text("Map system", "The system of a grid's x and y, as in EPSG:32633")
    read_select = param.List([], label="Level", doc="Where to read along this extra dimension.")

    def implied_by(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        if "dataset" not in changes:
            return {}
        cleared = {n: self.param[n].default for n in self.names if n.startswith(CORRECTION)}
        return {"variable": None, **cleared, **self.remembered(changes["dataset"])}

    def remembered(self, key: str) -> Mapping[str, Any]:
        """The corrections already made to a data set. The view, which knows them, replaces this."""
        return {}


def corrections_in(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The corrections that have been made."""
    return {k: v for k, v in settings.items() if k.startswith(CORRECTION) and v}


def reading_options(corrections: Mapping[str, Any]) -> dict[str, Any]:
    """Corrections as the readers' keyword arguments.

    >>> reading_options({"read_missing": "-1, 9,9", "read_depth_range": "0,25"})
    {'missing': ('-1', '9,9'), 'depth_range': (0.0, 25.0)}
    """
    texts = []
    for name, value in corrections.items():
        option = name.removeprefix(CORRECTION)
        if option == "crs" and not re.fullmatch(r"(?i)\s*epsg:\d+\s*", value):
            # Any other way to write one can name a file on the server.
            raise InputError("Give the map system as an EPSG code, such as EPSG:32633.")
        if option == "missing":
            value = re.findall(r"[^\s;]*[^\s;,]", re.sub(r",(?=\D)", " ", value))
        texts += [f"{option}={each}" for each in (value if isinstance(value, list) else [value])]
    return parse_options(texts)
