"""Latitudes and longitudes as people write them."""

import numpy as np
import pandas as pd

from isopleth.errors import InputError
from isopleth.io import habits
from isopleth.io.evidence import Evidence
from isopleth.io.numbers import Floats, distinct_text, numeric_codes, plain_numbers
from isopleth.io.options import ReadOptions
from isopleth.io.report import Report

_WORDS = {"lat": "latitude", "lon": "longitude"}
_ANGLE = (
    r"^(?P<before>[NSEW]?)\s*(?P<sign>[+-]?)(?P<degrees>\d+\.?\d*|\.\d+)"
    r"(?:[°º˚D:\s]+(?P<minutes>\d+\.?\d*)(?:['′’:\s]+(?P<seconds>\d+\.?\d*))?)?"
    r"[°º˚'′’\"″”\s]*(?P<after>[NSEW]?)$"
)


def to_degrees(
    cells: pd.Series, role: str, options: ReadOptions, report: Report, evidence: Evidence
) -> Floats:
    """Signed degrees from 54.5, "54,5", "54.5 S" or "54°30′S"; NaN where there is no position."""
    name = str(cells.name)
    degrees = plain_numbers(cells, evidence)
    if degrees is None:
        codes, text = distinct_text(cells, (*habits.MISSING_WORDS, *options.missing))
        spelled = text.str.upper().str.replace(",", ".").str.replace("[−–]", "-", regex=True)
        spelled = spelled.str.replace(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", regex=True)
        angles = _angles(spelled, name, role)
        if (unread := np.isnan(angles) & text.notna().to_numpy()).any():
            example = evidence.first("not degrees", text[unread])[:30]
            report.count(unread[codes].sum(), f"not degrees, such as {example!r}", name)
        degrees = angles[codes]
    # -99 is a real longitude, and a user's code such as 0 is meant for the measurements.
    codes32 = np.array([*habits.MISSING_NUMBERS, *numeric_codes(options)], np.float32)
    off = np.flatnonzero(np.abs(degrees) > (90 if role == "lat" else 540))
    coded = np.isin(degrees[off].astype(np.float32), codes32) | (np.abs(degrees[off]) > 1e19)
    if not coded.all():
        value = degrees[off[~coded][0]]
        raise InputError(
            f"Column {name!r} holds {value:.10g}, which is no {_WORDS[role]} in degrees. Name the "
            f"right columns with lat= and lon=, or pass missing={value:.10g} to skip such rows."
        )
    degrees[off] = np.nan
    return degrees


def _angles(text: pd.Series, name: str, role: str) -> Floats:
    parts = text.str.extract(_ANGLE)
    letters = (parts["before"] + parts["after"]).fillna("")
    if (wrong := ~letters.isin(["", *("NS" if role == "lat" else "EW")])).any():
        raise InputError(
            f"Column {name!r} holds {text[wrong].iloc[0]!r}, which is no {_WORDS[role]}. "
            "Name the right columns with lat= and lon=."
        )
    size = pd.to_numeric(parts["degrees"]).astype("Float64")
    for part, per_degree in (("minutes", 60), ("seconds", 3600)):
        size += pd.to_numeric(parts[part].replace("", None)).fillna(0) / per_degree
    negative = letters.isin(["S", "W"]) | (parts["sign"] == "-").fillna(False)
    size = size.mask(negative, -size).fillna(pd.to_numeric(text, errors="coerce"))  # 5.4E+01
    return np.array(size.to_numpy(np.float64, na_value=np.nan), np.float64)
