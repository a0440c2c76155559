"""Seasons, periods and windows, on any CF calendar."""

import calendar
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from isopleth.errors import InputError
from isopleth.io.calendars import rows_between

Period = int | str | tuple[int | str | None, int | str | None]
"""A year or month (1982, "1982-06"), or the first and last of several ("1961/1990", a pair)."""
Season = str | int | Sequence[int]
"""Months by initials ("DJF"), names ("Jun-Sep") or numbers ([6, 7], "6,7", "6-9")."""

_MONTHS = [name.lower() for name in calendar.month_abbr]
_UNITS = {"y": (12, "months"), "m": (1, "months"), "d": (1, "days"), "": (1, "steps")}
_MOST_WINDOWS = 2000


def as_array(time: pd.Index) -> xr.DataArray:
    """Row numbers labelled by time, since xarray treats every calendar alike."""
    return xr.DataArray(np.arange(len(time)), {"time": time.to_numpy()}, "time")


def decimal_years(time: pd.Index) -> np.ndarray:
    """Times as years and fractions of their own calendar's year."""
    dates = as_array(time)["time"].dt
    days = dates.dayofyear - 1 + (dates.hour + dates.minute / 60 + dates.second / 3600) / 24
    return (dates.year + days / dates.days_in_year).to_numpy()


def usual_step(axis: np.ndarray) -> float:
    """The lower quartile of the steps, since half of a two-month season's steps are breaks."""
    return float(np.quantile(np.diff(axis), 0.25, method="lower"))


def in_named_months(time: pd.Index, closing_hours: Sequence[int], notes: list[str]) -> pd.Index:
    """Monthly stamps at local midnight east of UTC, moved on into the month that they name.

    Stamps that are all at one of the `closing_hours` are taken to end their month, and stay.

    >>> in_named_months(pd.DatetimeIndex(["2000-01-31 15:00"]), [12], []).month.tolist()
    [2]
    """
    if not isinstance(time, pd.DatetimeIndex) or (time.minute % 15 + time.second).to_numpy().any():
        return time
    early = time.is_month_end & (time.hour >= 10)
    clock = np.unique((time.hour + time.minute / 60)[early])
    closing = len(clock) == 1 and clock[0] in closing_hours
    if not early.any() or closing or not (early | time.is_month_start).all():
        return time
    notes.append("Read the times as local midnight on the first of the month.")
    return time.where(~early, time.ceil("D"))


def date_text(moment: object) -> str:
    """The date in its own calendar, with the time of day unless that is midnight."""
    return str(moment)[:16].removesuffix(" 00:00")


def season_months(season: Season) -> list[int]:
    """The months of a season.

    >>> season_months("djf"), season_months("Nov-Feb"), season_months("6, 7")
    ([12, 1, 2], [11, 12, 1, 2], [6, 7])
    """
    text = ",".join(map(str, np.atleast_1d(season))).lower().strip()
    start = ("jfmamjjasond" * 2).find(text)
    if start >= 0 and 2 <= len(text) <= 12:
        return [(start + k) % 12 + 1 for k in range(len(text))]
    months = []
    for piece in text.split(","):
        ends = [_month(word.strip()) for word in piece.split("-")]
        if not all(ends) or len(ends) > 2:
            raise InputError(f"{season!r} is not a season. Write it as DJF, Jun-Sep or 6,7,8.")
        months += [(ends[0] + k - 1) % 12 + 1 for k in range((ends[-1] - ends[0]) % 12 + 1)]
    return months


def _month(word: str) -> int:
    number = (
        int(word) if word.isdecimal() else _MONTHS.index(word[:3]) if word[:3] in _MONTHS else 0
    )
    return number if number <= 12 else 0


def season_rows(time: pd.Index, season: Season | None) -> np.ndarray:
    """The rows that fall in a season."""
    if season is None:
        return np.arange(len(time))
    months = as_array(time)["time"].dt.month.to_numpy()
    rows = np.flatnonzero(np.isin(months, season_months(season)))
    if not len(rows):
        held = ", ".join(calendar.month_abbr[month] for month in np.unique(months))
        raise InputError(f"No time falls in the season {season!r}. The record's months: {held}.")
    return rows


def period_rows(time: pd.Index, period: Period) -> np.ndarray:
    """The rows of a period, both ends included."""
    ends = period
    if not isinstance(ends, tuple | list):
        pieces = re.split(r"/|\.\.|(?<=^\d{4})\s*[-–:]\s*(?=\d{4}$)", str(period).strip())
        ends = pieces[0], pieces[-1]
    held = f"The record runs from {date_text(time[0])} to {date_text(time[-1])}."
    unreadable = f"{period!r} is not a period. Write 1982, 1961/1990 or 1982-06/1982-09. {held}"
    texts = [str(end).strip().zfill(4) if end else None for end in ends]
    if len(texts) != 2 or not all(re.match(r"\d{4}(-|$)", text) for text in texts if text):
        raise InputError(unreadable)
    try:
        rows = rows_between(as_array(time).get_index("time"), *texts)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(unreadable) from error
    if not len(rows):
        raise InputError(f"There are no data in the period {period!r}. {held}")
    return rows


def window_rows(
    time: pd.Index, window: int | str, stride: int | str | None, least_steps: float
) -> list[np.ndarray]:
    """The rows of each sliding window. A length is a count of steps, or "10y", "18m" or "90d".

    "auto" takes a sixth of the record, or `least_steps` if more, but at most half.
    """
    axes = _axes(time)
    months = axes["months"]
    if str(window).lower() == "auto":
        count = int(min(max(len(time) / 6, least_steps), len(time) / 2))
        years = (months[count] - months[0]) / 12
        window = f"{round(years)}y" if years >= 1 else count
    length, unit = _length(window)
    axis, step = axes[unit], usual_step(axes[unit])
    # A seasonal record stops short of its last year's end by the break between two seasons.
    year_ago = np.searchsorted(months, months[-1] - 12 + usual_step(months) / 2)
    span = axis[-1] + max(step, axis[year_ago] - axis[max(year_ago - 1, 0)])
    if length > span + step / 2:
        raise InputError(
            f"The window {window!r} is longer than the record, {len(time):,} steps from "
            f"{date_text(time[0])} to {date_text(time[-1])}. Shorten it."
        )
    if stride is None:
        whole = 12 if unit == "months" and length >= 12 and span >= 48 else 1
        hop = max(round(max(length / 4, (span - length) / 24) / whole), 1) * whole
        starts = _starts(axis, hop)
    else:
        stride_length, stride_unit = _length(stride)
        starts = _starts(axes[stride_unit], stride_length)
    starts = starts[axis[starts] + length <= span + step / 2]
    if len(starts) > _MOST_WINDOWS:
        raise InputError(
            f"{len(starts):,} windows are over {_MOST_WINDOWS:,}. Lengthen the stride."
        )
    stops = np.searchsorted(axis, axis[starts] + length - step / 2)
    return [np.arange(*pair) for pair in zip(starts, stops, strict=True)]


def _axes(time: pd.Index) -> dict[str, np.ndarray]:
    """How long after the first each time is, in steps, days and its own calendar's months."""
    dates = as_array(time)["time"].dt
    part = (dates.day - 1 + (dates.hour + dates.minute / 60) / 24) / dates.days_in_month
    months = (12 * dates.year + dates.month + part).to_numpy()
    days = ((time - time[0]) / pd.Timedelta(days=1)).to_numpy()
    return {"steps": np.arange(len(time), dtype=float), "days": days, "months": months - months[0]}


def _starts(axis: np.ndarray, stride: float) -> np.ndarray:
    """The first row in each stride. Half a step allows for stamps that wander, as mid-months do."""
    return np.unique((axis + usual_step(axis) / 2) // stride, return_index=True)[1]


def _length(length: int | str) -> tuple[float, str]:
    """A length, and the axis that it is measured on."""
    units = r"(y|yrs?|years?|m|mo|months?|d|days?|)"
    match = re.fullmatch(rf"(\d+(?:\.\d+)?)\s*{units}", str(length).strip().lower())
    if not match or not float(match[1]):
        raise InputError(f"{length!r} is not a length. Write a count of steps, 10y, 18m or 90d.")
    size, axis = _UNITS[match[2][:1]]
    return size * float(match[1]), axis
