"""A table's times in UTC, from one column, from a date and a clock, or from year, month and day."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Final

import numpy as np
import pandas as pd
import pyarrow as pa

from isopleth.errors import InputError
from isopleth.io import habits
from isopleth.io.calendars import decode_times
from isopleth.io.columns import Table, is_dated
from isopleth.io.numbers import TEXT, distinct_text, is_text, numeric_codes
from isopleth.io.options import ReadOptions

_TIME: Final = "datetime64[us]"
_TRIPLE = r"^(?P<a>\d{1,4})(?P<mark>[-/. ]) ?(?P<b>\d\d?)[-/. ] ?(?P<c>\d{4}|\d\d?)(?P<rest>\D.*|)$"
_ORDERS = {"dmy": "cba", "mdy": "cab", "ymd": "abc"}  # where the year, month and day stand
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_CLOCK = r"(?i)\d\d?:\d\d(:\d\d([.,]\d+)?)?\s*([ap]\.?m\.?)?\s*([a-z]{1,4})?([+-][\d:]+)?"
_ZONE = re.compile(rf"\s*\(?(?<![A-Za-z])({'|'.join(habits.ZONES)})\)?\s*([+-]\d\d?)?:?(\d\d)?$")
_STAMPS = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


def read_times(
    table: Table, roles: Mapping[str, str], options: ReadOptions
) -> tuple[pd.Series | None, list[str]]:
    """Each row's time, NaT where it has none, and the columns that gave it."""
    frame = table.frame
    parts = {role: roles[role] for role in habits.TIME_PARTS if role in roles}
    main, clock = roles.get("time"), roles.get("clock")
    if main and "year" in parts and "time" not in options.roles and _is_clock(frame[main]):
        main, clock = None, main
    elif main and {"year", "month", "day"} <= set(parts) and not options.time:
        main = main if is_dated(frame[main]) else None
    if main:
        times, used = _column(frame[main], table, options), [main]
    elif "year" in parts:
        used = [parts[role] for role in ("year", "month", "day", "day_of_year") if role in parts]
        times = _from_parts(frame, parts, options)
    else:
        return None, []
    if (clock or "hour" in parts) and (times.dropna() == times.dropna().dt.normalize()).all():
        if clock and is_dated(frame[clock]):
            return _column(frame[clock], table, options), [clock]
        if clock:
            times, used = times + _time_of_day(frame[clock], table, options), [*used, clock]
        for unit in () if clock else ("hour", "minute", "second"):
            if unit in parts:
                amount = _part(frame[parts[unit]], 0, 24 if unit == "hour" else 60, options)
                times = times + pd.to_timedelta(amount.fillna(0), unit=unit)
                used.append(parts[unit])
    zones = (_ZONE.fullmatch(table.units(name)) for name in used)
    if zone := next(filter(None, zones), None):
        stated = (frame[n].astype(TEXT).str.contains(r":\d\d.*[Z+-]").any() for n in used)
        if (minutes := _zone_minutes(zone)) and not any(stated):
            times = times - pd.Timedelta(minutes=minutes)
    return times.astype(_TIME), used


def _sample(cells: pd.Series) -> pd.Series:
    return distinct_text(cells.iloc[:1000], habits.MISSING_WORDS)[1].dropna()


def _is_clock(cells: pd.Series) -> bool:
    return cells.dtype.kind != "M" and bool(
        _sample(cells).str.fullmatch(rf"{_CLOCK}|\d{{1,4}}").all()
    )


def _column(cells: pd.Series, table: Table, options: ReadOptions) -> pd.Series:
    name = str(cells.name)
    if cells.dtype.kind == "M":
        return cells.dt.tz_convert(None) if cells.dt.tz else cells
    if is_text(cells) and not options.missing and (quick := _iso(cells)) is not None:
        return quick
    codes, text = distinct_text(cells, (*habits.MISSING_WORDS, *options.missing))
    numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)
    if numbers.count() > text.count() / 2:
        coded = numbers.isin([*numeric_codes(options), -999, -9999])
        text, numbers = text.mask(coded), numbers.mask(coded)
        times = _from_numbers(numbers, name, table.attrs[name])
    else:
        times = _from_text(text, name, options)
    if (unread := times.isna() & text.notna()).any():
        value = text[unread].iloc[0]
        raise InputError(
            f"Column {name!r} holds {value!r}, which is not a date. Write it like "
            f"2019-04-03 14:30, name another column with time=, or pass missing={value!r}."
        )
    return pd.Series(times.to_numpy(_TIME)[codes], index=cells.index)


def _iso(cells: pd.Series) -> pd.Series | None:
    """The quick way, for a column of nothing but ISO 8601 times."""
    text = pa.array(cells.astype(TEXT))
    for zone in (None, "UTC"):
        try:
            text[:100].cast(pa.timestamp("us", zone))  # a failing cast is slow, so try a few first
            times = text.cast(pa.timestamp("us", zone)).cast(pa.timestamp("us"))
        except pa.ArrowInvalid:
            continue
        return pd.Series(times.to_numpy(zero_copy_only=False), index=cells.index)
    return None


def _from_numbers(numbers: pd.Series, name: str, attrs: Mapping[str, str]) -> pd.Series:
    """CF offsets, years, digits such as 20190403, spreadsheet days, or Unix seconds."""
    low, high = numbers.min(), numbers.max()
    if " since " in attrs.get("units", ""):
        return pd.Series(decode_times(numbers.to_numpy(), attrs, real=True))
    if low >= 1000 and high < 2300:
        if _in_twelfths(numbers):
            months = (numbers * 12).round()
            return _calendar_days(months // 12, months % 12 + 1, months * 0 + 1)
        year = pd.to_datetime((numbers // 1).astype("Int64").astype(TEXT), format="%Y")
        return year + pd.to_timedelta(numbers % 1 * (365 + year.dt.is_leap_year), unit="D")
    digits = f"{high:.0f}"
    if len(digits) in _STAMPS and 1600 < float(f"{low:.0f}"[:4]) <= float(digits[:4]) < 2300:
        text = numbers.round().astype("Int64").astype(TEXT)
        stamps = pd.to_datetime(text, format=_STAMPS[len(digits)], errors="coerce")
        if len(digits) != 10 or stamps.count() == numbers.count():
            return stamps
    if low >= 10_000 and high < 80_000:
        return (pd.Timestamp("1899-12-30") + pd.to_timedelta(numbers, unit="D")).dt.round("s")
    for per_second in (1, 1000):
        if low >= 1e8 * per_second and high < 5e9 * per_second:
            return pd.to_datetime((numbers * (1000 / per_second)).round(), unit="ms")
    raise InputError(
        f"Column {name!r} holds numbers from {low:g} to {high:g}, not dates. Give it units, as in "
        f"'{name} [days since 2019-01-01]', or name another column with time=, or pass time=none."
    )


def _in_twelfths(years: pd.Series) -> bool:
    """Whether decimal years count months, so that 1980.083 is February and not 31 January."""
    months = years.dropna().drop_duplicates() * 12
    whole = months.round()
    near = (months - whole).abs().max() < 0.05  # as far as two decimals stray
    return bool(near and whole.is_unique and (whole % 12).nunique() >= 4)


def _zone_minutes(zone: re.Match[str]) -> int:
    sign = -1 if (zone[2] or "").startswith("-") else 1
    return 60 * (habits.ZONES[zone[1]] + int(zone[2] or 0)) + sign * int(zone[3] or 0)


def _as_offset(zone: re.Match[str]) -> str:
    minutes = _zone_minutes(zone)
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"


def _from_text(text: pd.Series, name: str, options: ReadOptions) -> pd.Series:
    text = text.str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
    text = text.str.replace(r"^(\d{4})\s?年\s?(\d+)\s?月\s?(\d+)\s?日", r"\1-\2-\3", regex=True)
    text = text.str.replace(r"^(\d\d?)[/.-](\d{4})$", r"\2-\1", regex=True)
    text = _year_first(text.str.replace(_ZONE, _as_offset, regex=True), name, options)
    midnight = text.str.contains(r"[T ]24:00(?::00)?(?:$|[+-])").fillna(False)
    text = text.mask(midnight, text.str.replace("24:00", "00:00", n=1))
    times = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce").dt.as_unit("us")
    # The general parser fills gaps from today and guesses, so it sees only whole dates.
    whole = text.str.contains(
        rf"(?i)^\d{{4}}-\d\d-\d\d\D|(?:{'|'.join(_MONTHS)}).*\d\d|\d{{4}}\W[a-z]"
    )
    zoned = text.str.contains(r":\d\d\s*(?:[AP]M )?(?:[A-Z]{3,5})$")
    if (rest := (times.isna() & whole & ~zoned).fillna(False)).any():
        parsed = pd.to_datetime(text[rest], format="mixed", utc=True, errors="coerce")
        short = ~text[rest].str.contains(r"\d{4}") & (parsed.dt.year > date.today().year)
        parsed = parsed.mask(short, parsed - pd.DateOffset(years=100))
        times[rest] = parsed.where(parsed.dt.year > 1000).dt.as_unit("us")
    return times.dt.tz_localize(None) + pd.to_timedelta(midnight.astype(int), unit="D")


def _year_first(text: pd.Series, name: str, options: ReadOptions) -> pd.Series:
    """Rewrite dates such as 03/04/2019 in ISO order, settled by the column as a whole."""
    parts = text.str.extract(_TRIPLE).dropna(subset="a")
    fields = parts[["a", "b", "c"]].astype(int)
    settled = parts["a"].str.len() == 4

    def read_as(order: str) -> pd.Series:
        year, month, day = (
            fields[key].mask(settled, fields[iso])
            for key, iso in zip(_ORDERS[order], "abc", strict=True)
        )
        return _calendar_days(year, month, day)

    if parts.empty:
        return text
    orders = [options.date_order] if options.date_order else list(_ORDERS)
    readings = {order: read_as(order) for order in orders}
    days = _only_reading(readings, parts["mark"][~settled], text, name)
    rest = parts["rest"].str.replace(r"^\.?[,_T\s]*", " ", regex=True).str.rstrip()
    rewritten = days.dt.strftime("%Y-%m-%d").astype(TEXT) + rest.mask(rest.str.match(" [+-]"), "")
    return text.mask(text.index.isin(parts.index), rewritten)


def _only_reading(
    readings: dict[str, pd.Series], marks: pd.Series, text: pd.Series, name: str
) -> pd.Series:
    most = max(days.count() for days in readings.values())
    fits = {order: days for order, days in readings.items() if days.count() == most}
    spans = {order: days.max() - days.min() for order, days in fits.items()}
    if len(fits) > 1 and "ymd" in fits and not spans["ymd"] <= min(spans.values()):
        del fits["ymd"]  # reading days as two-digit years scatters a record over decades
    if "dmy" in fits and (marks == ".").all():
        fits.pop("mdy", None)  # nobody who writes dots puts the month first
    first, *others = fits.values()
    for other in others:
        if (first.isna() != other.isna()).any():
            examples = (
                text[days.isna().reindex(text.index, fill_value=False)].iloc[0]
                for days in (first, other)
            )
            raise InputError(
                f"Column {name!r} mixes orders of date, as in {' and '.join(examples)}. Use one."
            )
        if (differ := (first != other) & first.notna()).any():
            at = differ.index[differ][0]
            raise InputError(
                f"In column {name!r}, {text[at]!r} could be {first[at]:%d %B %Y} or "
                f"{other[at]:%d %B %Y}. Pass {' or '.join(f'date_order={o}' for o in fits)}."
            )
    return first


def _calendar_days(year: pd.Series, month: pd.Series, day: pd.Series) -> pd.Series:
    """Dates, NaT where there is no such day. A two-digit year is the latest that is not to come."""
    this_year = date.today().year
    year = year.mask(year < 100, this_year - (this_year - year) % 100)
    known = (month.between(1, 12) & day.between(1, 31) & (year < 10_000)).to_numpy()
    months = np.where(known, (year - 1970) * 12 + month - 1, 0).astype("int64").astype("M8[M]")
    days = months.astype("M8[D]") + np.where(known, day - 1, 0).astype("int64")
    real = known & (days.astype("M8[M]") == months)
    return pd.Series(days.astype(_TIME), index=year.index).where(real)


def _part(cells: pd.Series, low: int, high: int, options: ReadOptions) -> pd.Series:
    codes, text = distinct_text(cells, (*habits.MISSING_WORDS, *options.missing))
    numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)
    if high == 12:
        numbers = numbers.fillna(
            text.str[:3].str.lower().map({m: i for i, m in enumerate(_MONTHS, 1)})
        )
    if high == 24:
        numbers = numbers.fillna(
            pd.to_timedelta(text + ":00", errors="coerce").where(text.str.contains(":"))
            / pd.Timedelta(hours=1)
        )
    if (wrong := ~numbers.between(low, high) & text.notna()).any():
        value = text[wrong].iloc[0]
        raise InputError(
            f"Column {cells.name!r} holds {value!r}, where {low} to {high} belongs. Mend it, or "
            f"pass missing={value!r}."
        )
    return pd.Series(numbers.to_numpy(float)[codes], index=cells.index)


def _from_parts(frame: pd.DataFrame, parts: Mapping[str, str], options: ReadOptions) -> pd.Series:
    def part(role: str, low: int, high: int) -> pd.Series:
        absent = pd.Series(1.0, index=frame.index)
        return _part(frame[parts[role]], low, high, options) if role in parts else absent

    year, month, day = part("year", 0, 9999), part("month", 1, 12), part("day", 1, 31)
    if "day_of_year" in parts and "day" not in parts:
        start = _calendar_days(year, day, day)
        return start + pd.to_timedelta(part("day_of_year", 1, 367) - 1, unit="D")
    if (year % 1 > 0).any() and "month" not in parts:
        return _from_numbers(year, parts["year"], {})
    days = _calendar_days(year, month, day)
    if (wrong := days.isna() & (year + month + day).notna()).any():
        at = wrong.index[wrong][0]
        raise InputError(
            f"There is no date {year[at]:g}-{month[at]:02g}-{day[at]:02g}. Mend its row."
        )
    return days


def _time_of_day(cells: pd.Series, table: Table, options: ReadOptions) -> pd.Series:
    """From 14:30, 2:30 PM, 1430, an hour, or a spreadsheet's fraction of a day."""
    if cells.dtype.kind == "m":
        return cells.fillna(pd.Timedelta(0))
    codes, text = distinct_text(cells, (*habits.MISSING_WORDS, *options.missing))
    numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)
    if numbers.count() == text.count():
        if 1 <= numbers.max() <= 24 and (numbers % 1).any() and (numbers % 1).max() < 0.6:
            raise InputError(
                f"In column {cells.name!r}, {text[numbers % 1 > 0].iloc[0]} could be decimal hours "
                "or hours and minutes. Write times of day with a colon."
            )
        if numbers.max() <= 24 and not text.str.fullmatch(r"\d{4}").any():
            hours = numbers.fillna(0) * (24 if numbers.max() < 1 else 1)
            return pd.to_timedelta(hours, unit="h").dt.round("s").iloc[codes].set_axis(cells.index)
        text = numbers.astype("Int64").astype(TEXT).str.zfill(6 if numbers.max() > 2400 else 4)
        text = text.str.replace(r"(\d\d)\B", r"\1:", regex=True)
    stamps = ("2000-01-01 " + text.fillna("00:00")).rename(str(cells.name))
    offsets = _column(stamps, table, options) - pd.Timestamp("2000-01-01")
    return offsets.iloc[codes].set_axis(cells.index)
