"""A table's times in UTC, from one column, from a date and a clock, or from year, month and day."""

from collections.abc import Mapping

import pandas as pd

from isopleth.errors import InputError
from isopleth.io import habits
from isopleth.io.calendars import decode_times
from isopleth.io.columns import Table, is_dated
from isopleth.io.date_numbers import from_numbers
from isopleth.io.date_text import (
    MONTHS,
    TIME,
    ZONE,
    calendar_days,
    from_text,
    iso_times,
    zone_minutes,
)
from isopleth.io.evidence import Span
from isopleth.io.numbers import TEXT, distinct_numbers, distinct_text, is_text, numeric_codes
from isopleth.io.options import ReadOptions

_CLOCK = r"(?i)\d\d?:\d\d(:\d\d([.,]\d+)?)?\s*([ap]\.?m\.?)?\s*([a-z]{1,4})?([+-][\d:]+)?"


def read_times(
    table: Table, roles: Mapping[str, str], options: ReadOptions
) -> tuple[pd.Series | None, list[str]]:
    """Each row's time, NaT where it has none, and the columns that gave it."""
    frame, evidence = table.frame, table.evidence
    parts = {role: roles[role] for role in habits.TIME_PARTS if role in roles}
    main, clock = roles.get("time"), roles.get("clock")
    if main and "year" in parts and "time" not in options.roles and _is_clock(table, main):
        main, clock = None, main
    elif main and {"year", "month", "day"} <= set(parts) and not options.time:
        main = main if is_dated(table, main) else None
    if main:
        times, used = _column(frame[main], table, options), [main]
    elif "year" in parts:
        used = [parts[role] for role in ("year", "month", "day", "day_of_year") if role in parts]
        times = _from_parts(table, parts, options)
    else:
        return None, []
    if (clock or "hour" in parts) and evidence.all("whole days", _are_whole_days(times)):
        if clock and is_dated(table, clock):
            return _column(frame[clock], table, options), [clock]
        if clock:
            times, used = times + _time_of_day(frame[clock], table, options), [*used, clock]
        for unit in () if clock else ("hour", "minute", "second"):
            if unit in parts:
                amount = _part(frame[parts[unit]], 0, 24 if unit == "hour" else 60, options)
                times = times + pd.to_timedelta(amount.fillna(0), unit=unit)
                used.append(parts[unit])
    zones = (ZONE.fullmatch(table.units(name)) for name in used)
    if zone := next(filter(None, zones), None):
        stated = (frame[n].astype(TEXT).str.contains(r":\d\d.*[Z+-]").any() for n in used)
        if (minutes := zone_minutes(zone)) and not evidence.any("offsets", any(stated)):
            times = times - pd.Timedelta(minutes=minutes)
    return times.astype(TIME), used


def _are_whole_days(times: pd.Series) -> bool:
    return bool((times.dropna() == times.dropna().dt.normalize()).all())


def _is_clock(table: Table, name: str) -> bool:
    cells = table.frame[name]
    return cells.dtype.kind != "M" and table.evidence.head(cells, 1000, _all_times_of_day)


def _all_times_of_day(cells: pd.Series) -> bool:
    text = distinct_text(cells, habits.MISSING_WORDS)[1].dropna()
    return bool(text.str.fullmatch(rf"{_CLOCK}|\d{{1,4}}").all())


def _column(cells: pd.Series, table: Table, options: ReadOptions) -> pd.Series:
    name = str(cells.name)
    attrs, evidence = table.attrs[name], table.evidence.on(name)
    if cells.dtype.kind == "M":
        return cells.dt.tz_convert(None) if cells.dt.tz else cells
    quick = iso_times(cells) if is_text(cells) and not options.missing else None
    if evidence.all("ISO times", quick is not None) and quick is not None:
        return quick
    codes, text, numbers = distinct_numbers(cells, options)
    numeric, filled = (int(each.notna().to_numpy()[codes].sum()) for each in (numbers, text))
    if evidence.most("numbers", numeric, filled - numeric):
        coded = numbers.isin([*numeric_codes(options), -999, -9999])
        text, numbers = text.mask(coded), numbers.mask(coded)
        if " since " in attrs.get("units", ""):
            times = pd.Series(decode_times(numbers.to_numpy(), attrs, real=True))
        else:
            times = from_numbers(numbers, evidence)
    else:
        times = from_text(text, options, evidence)
    if (unread := times.isna() & text.notna()).any():
        value = text[unread].iloc[0]
        raise InputError(
            f"Column {name!r} holds {value!r}, which is not a date. Write it like "
            f"2019-04-03 14:30, name another column with time=, or pass missing={value!r}."
        )
    return pd.Series(times.to_numpy(TIME)[codes], index=cells.index)


def _part(cells: pd.Series, low: int, high: int, options: ReadOptions) -> pd.Series:
    codes, text, numbers = distinct_numbers(cells, options)
    if high == 12:
        numbers = numbers.fillna(
            text.str[:3].str.lower().map({m: i for i, m in enumerate(MONTHS, 1)})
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


def _from_parts(table: Table, parts: Mapping[str, str], options: ReadOptions) -> pd.Series:
    frame, evidence = table.frame, table.evidence.on(parts["year"])

    def part(role: str, low: int, high: int) -> pd.Series:
        absent = pd.Series(1.0, index=frame.index)
        return _part(frame[parts[role]], low, high, options) if role in parts else absent

    year, month, day = part("year", 0, 9999), part("month", 1, 12), part("day", 1, 31)
    if "day_of_year" in parts and "day" not in parts:
        start = calendar_days(year, day, day)
        return start + pd.to_timedelta(part("day_of_year", 1, 367) - 1, unit="D")
    if "month" not in parts and evidence.any("decimal years", (year % 1 > 0).any()):
        return from_numbers(year, evidence)
    days = calendar_days(year, month, day)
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
    codes, text, numbers = distinct_numbers(cells, options)
    evidence = table.evidence.on(cells.name)
    if evidence.all("numeric clock", numbers.count() == text.count()):
        unit = evidence.span("clock's range", numbers, _clock_unit)
        like_minutes = unit == "hours" and evidence.all("under .60", not (numbers % 1 >= 0.6).any())
        if like_minutes and (numbers % 1 > 0).any():
            raise InputError(
                f"In column {cells.name!r}, {text[numbers % 1 > 0].iloc[0]} could be decimal hours "
                "or hours and minutes. Write times of day with a colon."
            )
        padded = evidence.any("four digits", text.str.fullmatch(r"\d{4}").any())
        if unit in ("days", "hours") and not padded:
            hours = numbers.fillna(0) * (24 if unit == "days" else 1)
            return pd.to_timedelta(hours, unit="h").dt.round("s").iloc[codes].set_axis(cells.index)
        text = numbers.astype("Int64").astype(TEXT).str.zfill(6 if unit == "hhmmss" else 4)
        text = text.str.replace(r"(\d\d)\B", r"\1:", regex=True)
    stamps = ("2000-01-01 " + text.fillna("00:00")).rename(str(cells.name))
    offsets = _column(stamps, table, options) - pd.Timestamp("2000-01-01")
    return offsets.iloc[codes].set_axis(cells.index)


def _clock_unit(numbers: Span) -> str:
    high = numbers[1]
    return "days" if high < 1 else "hours" if high <= 24 else "hhmm" if high <= 2400 else "hhmmss"
