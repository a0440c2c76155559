"""Dates written as numbers: years, digits such as 20190403, spreadsheet days and Unix time."""

import pandas as pd

from isopleth.errors import InputError
from isopleth.io.date_text import calendar_days
from isopleth.io.evidence import Evidence, Span
from isopleth.io.numbers import TEXT

_STAMPS = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_PER_SECOND = {"seconds": 1, "milliseconds": 1000}
_MOST_MONTHS = 12 * 1300  # in the years that are taken for years


def from_numbers(numbers: pd.Series, evidence: Evidence) -> pd.Series:
    """Times of the kind that the column's range suggests."""
    for kind in evidence.span("range", numbers, _kinds):
        if kind == "years":
            return _from_years(numbers, evidence)
        if kind == "days":
            return (pd.Timestamp("1899-12-30") + pd.to_timedelta(numbers, unit="D")).dt.round("s")
        if kind in _PER_SECOND:
            return pd.to_datetime((numbers * (1000 / _PER_SECOND[kind])).round(), unit="ms")
        text = numbers.round().astype("Int64").astype(TEXT)
        stamps = pd.to_datetime(text, format=kind, errors="coerce")
        # Ten digits can be Unix seconds too.
        if kind != _STAMPS[10] or evidence.all("stamps", stamps.count() == numbers.count()):
            return stamps
    name, (low, high) = evidence.column, evidence.span("range", numbers, tuple)
    raise InputError(
        f"Column {name!r} holds numbers from {low:g} to {high:g}, not dates. Give it units, as in "
        f"'{name} [days since 2019-01-01]', or name another column with time=, or pass time=none."
    )


def _kinds(span: Span) -> tuple[str, ...]:
    """What numbers in this range can be, the likeliest first."""
    low, high = span
    kinds, digits = [], f"{high:.0f}"
    if low >= 1000 and high < 2300:
        kinds.append("years")
    if len(digits) in _STAMPS and 1600 < float(f"{low:.0f}"[:4]) <= float(digits[:4]) < 2300:
        kinds.append(_STAMPS[len(digits)])
    if low >= 10_000 and high < 80_000:
        kinds.append("days")
    kinds += [kind for kind, per in _PER_SECOND.items() if low >= 1e8 * per and high < 5e9 * per]
    return tuple(kinds)


def _from_years(years: pd.Series, evidence: Evidence) -> pd.Series:
    if evidence.weigh("twelfths", set(years.dropna()), _some_of_both, _in_twelfths):
        months = (years * 12).round()
        return calendar_days(months // 12, months % 12 + 1, months * 0 + 1)
    year = pd.to_datetime((years // 1).astype("Int64").astype(TEXT), format="%Y")
    return year + pd.to_timedelta(years % 1 * (365 + year.dt.is_leap_year), unit="D")


def _some_of_both(a: set[float], b: set[float]) -> set[float]:
    return a if len(a) > _MOST_MONTHS else a | b


def _in_twelfths(years: set[float]) -> bool:
    """Whether decimal years count months, so that 1980.083 is February and not 31 January."""
    months = pd.Series(list(years), dtype=float) * 12
    whole = months.round()
    near = (months - whole).abs().max() < 0.05  # as far as two decimals stray
    return bool(near and whole.is_unique and (whole % 12).nunique() >= 4)
