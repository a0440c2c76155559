"""Dates written as text, in any order and zone."""

import re
from datetime import date
from typing import Final

import numpy as np
import pandas as pd
import pyarrow as pa

from isopleth.errors import InputError
from isopleth.io import habits
from isopleth.io.evidence import Evidence, Span, span_of, wider
from isopleth.io.numbers import TEXT
from isopleth.io.options import ReadOptions

TIME: Final = "datetime64[us]"
MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
ZONE = re.compile(rf"\s*\(?(?<![A-Za-z])({'|'.join(habits.ZONES)})\)?\s*([+-]\d\d?)?:?(\d\d)?$")
_TRIPLE = r"^(?P<a>\d{1,4})(?P<mark>[-/. ]) ?(?P<b>\d\d?)[-/. ] ?(?P<c>\d{4}|\d\d?)(?P<rest>\D.*|)$"
_ORDERS = {"dmy": "cba", "mdy": "cab", "ymd": "abc"}  # where the year, month and day stand

Fit = tuple[int, Span]
"""How an order of day, month and year suits a column: its failures, and the days it spans."""


def iso_times(cells: pd.Series) -> pd.Series | None:
    """The quick way, for a column of nothing but ISO 8601 times and blanks."""
    text = pa.array(cells.astype(TEXT).replace("", None))
    for zone in (None, "UTC"):
        try:
            text[:100].cast(pa.timestamp("us", zone))  # a failing cast is slow, so try a few first
            times = text.cast(pa.timestamp("us", zone)).cast(pa.timestamp("us"))
        except pa.ArrowInvalid:
            continue
        return pd.Series(times.to_numpy(zero_copy_only=False), index=cells.index)
    return None


def zone_minutes(zone: re.Match[str]) -> int:
    sign = -1 if (zone[2] or "").startswith("-") else 1
    return 60 * (habits.ZONES[zone[1]] + int(zone[2] or 0)) + sign * int(zone[3] or 0)


def _as_offset(zone: re.Match[str]) -> str:
    minutes = zone_minutes(zone)
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"


def from_text(text: pd.Series, options: ReadOptions, evidence: Evidence) -> pd.Series:
    """Times in UTC; NaT for a text that is none."""
    text = text.str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
    text = text.str.replace(r"^(\d{4})\s?年\s?(\d+)\s?月\s?(\d+)\s?日", r"\1-\2-\3", regex=True)
    text = text.str.replace(r"^(\d\d?)[/.-](\d{4})$", r"\2-\1", regex=True)
    text = _year_first(text.str.replace(ZONE, _as_offset, regex=True), options, evidence)
    midnight = text.str.contains(r"[T ]24:00(?::00)?(?:$|[+-])").fillna(False)
    text = text.mask(midnight, text.str.replace("24:00", "00:00", n=1))
    times = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce").dt.as_unit("us")
    # The general parser fills gaps from today and guesses, so it sees only whole dates.
    whole = text.str.contains(
        rf"(?i)^\d{{4}}-\d\d-\d\d\D|(?:{'|'.join(MONTHS)}).*\d\d|\d{{4}}\W[a-z]"
    )
    zoned = text.str.contains(r":\d\d\s*(?:[AP]M )?(?:[A-Z]{3,5})$")
    if (rest := (times.isna() & whole & ~zoned).fillna(False)).any():
        parsed = pd.to_datetime(text[rest], format="mixed", utc=True, errors="coerce")
        short = ~text[rest].str.contains(r"\d{4}") & (parsed.dt.year > date.today().year)
        parsed = parsed.mask(short, parsed - pd.DateOffset(years=100))
        times[rest] = parsed.where(parsed.dt.year > 1000).dt.as_unit("us")
    return times.dt.tz_localize(None) + pd.to_timedelta(midnight.astype(int), unit="D")


def _year_first(text: pd.Series, options: ReadOptions, evidence: Evidence) -> pd.Series:
    """Rewrite dates such as 03/04/2019 in ISO order, settled by the column as a whole."""
    parts = text.str.extract(_TRIPLE).dropna(subset="a")
    fields = parts[["a", "b", "c"]].astype(int)
    settled = parts["a"].str.len() == 4

    def read_as(order: str) -> pd.Series:
        year, month, day = (
            fields[key].mask(settled, fields[iso])
            for key, iso in zip(_ORDERS[order], "abc", strict=True)
        )
        return calendar_days(year, month, day)

    if parts.empty:
        return text
    orders = [options.date_order] if options.date_order else list(_ORDERS)
    readings = {order: read_as(order) for order in orders}
    dotted = evidence.all("dots", (parts["mark"][~settled] == ".").all())
    days = _only_reading(readings, dotted, text, evidence)
    rest = parts["rest"].str.replace(r"^\.?[,_T\s]*", " ", regex=True).str.rstrip()
    rewritten = days.dt.strftime("%Y-%m-%d").astype(TEXT) + rest.mask(rest.str.match(" [+-]"), "")
    return text.mask(text.index.isin(parts.index), rewritten)


def _only_reading(
    readings: dict[str, pd.Series], dotted: bool, text: pd.Series, evidence: Evidence
) -> pd.Series:
    found = {
        order: (int(days.isna().sum()), span_of(days.dropna().to_numpy().view(np.int64)))
        for order, days in readings.items()
    }
    orders = evidence.weigh("orders", found, _together, _best_orders, dotted)
    first, *others = (readings[order] for order in orders)
    name = evidence.column
    for other in others:
        if (first.isna() != other.isna()).any():
            examples = (
                evidence.first(f"not {order}", text[days.index[days.isna()]])
                for order, days in zip(orders, (first, other), strict=False)
            )
            raise InputError(
                f"Column {name!r} mixes orders of date, as in {' and '.join(examples)}. Use one."
            )
        if (differ := (first != other) & first.notna()).any():
            at = differ.index[differ][0]
            raise InputError(
                f"In column {name!r}, {text[at]!r} could be {first[at]:%d %B %Y} or "
                f"{other[at]:%d %B %Y}. Pass {' or '.join(f'date_order={o}' for o in orders)}."
            )
    return first


def _together(a: dict[str, Fit], b: dict[str, Fit]) -> dict[str, Fit]:
    return {order: (a[order][0] + b[order][0], wider(a[order][1], b[order][1])) for order in a}


def _best_orders(fits: dict[str, Fit], dotted: bool) -> tuple[str, ...]:
    fewest = min(failures for failures, _ in fits.values())
    spans = {order: last - first for order, (n, (first, last)) in fits.items() if n == fewest}
    if spans.get("ymd", -np.inf) > min(spans.values()):
        del spans["ymd"]  # reading days as two-digit years scatters a record over decades
    if "dmy" in spans and dotted:
        spans.pop("mdy", None)  # nobody who writes dots puts the month first
    return tuple(spans)


def calendar_days(year: pd.Series, month: pd.Series, day: pd.Series) -> pd.Series:
    """Dates, NaT where there is no such day. A two-digit year is the latest that is not to come."""
    this_year = date.today().year
    year = year.mask(year < 100, this_year - (this_year - year) % 100)
    known = (month.between(1, 12) & day.between(1, 31) & (year < 10_000)).to_numpy()
    months = np.where(known, (year - 1970) * 12 + month - 1, 0).astype("int64").astype("M8[M]")
    days = months.astype("M8[D]") + np.where(known, day - 1, 0).astype("int64")
    real = known & (days.astype("M8[M]") == months)
    return pd.Series(days.astype(TIME), index=year.index).where(real)
