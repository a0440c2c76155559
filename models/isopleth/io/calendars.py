"""CF times: offsets from an origin, in any calendar."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from isopleth.errors import InputError

_CALENDARS = {"360": "360_day", "365": "365_day", "366": "366_day"}  # as the IRI library has them
_TICKS = {"day": ("seconds", 86_400), "hour": ("seconds", 3600), "second": ("milliseconds", 1000)}
_MONTHS_PER = {"month": 1, "months": 1, "year": 12, "years": 12}


def decode_times(
    offsets: NDArray[Any], attrs: Mapping[str, Any], real: bool = False
) -> NDArray[Any]:
    """Times as datetime64, or as cftime dates if some, like 30 February, are not real days.

    With `real`, such days are refused.
    """
    units, calendar = str(attrs["units"]), str(attrs.get("calendar", "standard")).lower()
    calendar = _CALENDARS.get(calendar, calendar)
    step, _, origin = units.partition(" since ")
    known = np.isfinite(offsets)
    try:
        if per := _MONTHS_PER.get(step.strip().lower()):
            times = _after_months(offsets[known] * per, origin)
        else:
            coded = xr.Variable("time", offsets[known], {"units": units, "calendar": calendar})
            if offsets.dtype.kind == "f" and (
                ticks := _TICKS.get(step.strip().lower().rstrip("s"))
            ):
                # Whole ticks, so that 07:29 does not come out as 07:28:59.9992.
                coded = coded.copy(
                    data=np.round(coded.values.astype(float) * ticks[1]).astype(np.int64)
                )
                coded.attrs["units"] = f"{ticks[0]} since {origin}"
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", xr.SerializationWarning)  # of the unit it chose
                times = real_days(xr.coders.CFDatetimeCoder(time_unit="us").decode(coded).values)
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"Times in {units!r}, calendar {calendar!r}, cannot be decoded. Mend those attributes."
        ) from error
    if times.dtype.kind != "M" and (real or not known.all()):
        raise InputError(
            f"These times are in the {calendar} calendar, which only grids may use. Convert them "
            "with xarray's convert_calendar."
        )
    decoded = np.full(offsets.shape, None, times.dtype)
    decoded[known] = times
    return decoded


def _after_months(months: NDArray[Any], origin: str) -> NDArray[np.datetime64]:
    """Calendar months, as the producers who write "months since" mean them."""
    start = pd.Timestamp(origin.strip()).tz_localize(None)
    first = np.datetime64(start, "M") + np.floor(months).astype(np.int64)
    within = (start.day - 1 + months.astype(np.float64) % 1 * 30) * 86_400
    return first.astype("M8[us]") + np.round(within).astype("m8[s]")


def real_days(times: NDArray[Any]) -> NDArray[Any]:
    """cftime dates as datetime64 with the same year, month and day, if all of them exist."""
    if times.dtype.kind != "O":
        return times
    try:
        return np.array([each.isoformat() for each in times.ravel()], "M8[us]").reshape(times.shape)
    except (ValueError, AttributeError):
        return times


def finest(times: NDArray[Any]) -> NDArray[Any]:
    """Nanoseconds, xarray's usual unit, wherever the dates fit in them."""
    if times.dtype.kind != "M" or times.dtype == "M8[ns]":
        return times
    outside = (times < np.datetime64("1678-01-01")) | (times > np.datetime64("2262-01-01"))
    return times if outside.any() else times.astype("M8[ns]")


def rows_between(times: pd.Index, first: str | None, last: str | None) -> NDArray[np.intp]:
    """Which of the ascending times lie from one ISO date to another, each as coarse as a year.

    >>> rows_between(pd.DatetimeIndex(np.arange("2401", "2405", dtype="M8[Y]")), "2402", "2403")
    array([1, 2])
    """
    # A DatetimeIndex is sliced in nanoseconds, which reach only from 1678 to 2262.
    index = times.to_period("us") if isinstance(times, pd.DatetimeIndex) else times
    return np.arange(len(times))[index.slice_indexer(first, last)]
