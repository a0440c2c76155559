"""Cells to numbers and to degrees, with every value that is changed or masked counted."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from isopleth.errors import InputError
from isopleth.io import habits
from isopleth.io.options import ReadOptions
from isopleth.io.report import Report

Floats = NDArray[np.float64]
TEXT = pd.StringDtype("pyarrow")

# Spellings that prove which mark is the decimal one; 1,234 and 1.234 prove nothing.
_PROOF = (
    r"[<>+−-]?\s*(?:[\d{o}\s']*{m}(?:\d\d?|\d{{4,}})"
    r"|(?:0?|\d{{4,}}|[\d{o}]+{o}\d+){m}\d+)(?:[eE].*)?"
)
_DECIMAL = {".": _PROOF.format(m=r"\.", o=","), ",": _PROOF.format(m=",", o=r"\.")}
_SPELLED = (
    r"^(?P<limit>[<>≤≥]?)=?\s*"
    r"(?P<number>[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*(?P<unit>\D*)$"
)
_ANGLE = (
    r"^(?P<before>[NSEW]?)\s*(?P<sign>[+-]?)(?P<degrees>\d+\.?\d*|\.\d+)"
    r"(?:[°º˚D:\s]+(?P<minutes>\d+\.?\d*)(?:['′’:\s]+(?P<seconds>\d+\.?\d*))?)?"
    r"[°º˚'′’\"″”\s]*(?P<after>[NSEW]?)$"
)


def is_text(cells: pd.Series) -> bool:
    return not (pd.api.types.is_numeric_dtype(cells) or cells.dtype.kind in "mM")


def distinct_text(cells: pd.Series, missing: Iterable[str]) -> tuple[NDArray[np.intp], pd.Series]:
    """Each cell's place among the distinct cells, and those, trimmed, with NA for "missing"."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    text = pd.Series(distinct).astype(TEXT).str.replace("[\xa0\u202f\u2009]", " ", regex=True)
    text = text.str.strip().str.replace(r"""^=?"(.*)"$|^'([\d=+@.-].*?)'?$""", r"\1\2", regex=True)
    if (wide := text.str.contains("[\uff10-\uff19]").fillna(False)).any():
        text[wide] = text[wide].str.normalize(
            "NFKC"
        )  # full-width digits, from East Asian keyboards
    words = [word.casefold() for word in missing]
    return codes, text.str.strip().mask(text.str.lower().isin(words))


def decimal_marks(frame: pd.DataFrame) -> set[str]:
    """The decimal marks that a table's cells prove, judged on rows from all through it."""
    rows = frame.iloc[:: max(1, len(frame) // 500)]
    texts = [rows[name].astype(TEXT) for name in rows if is_text(rows[name])]
    parsed = {"."} if any(dtype.kind == "f" for dtype in frame.dtypes) else set()
    return (_proven(pd.concat(texts).str.strip()) if texts else set()) or parsed


def _proven(text: pd.Series) -> set[str]:
    return {mark for mark, proof in _DECIMAL.items() if text.str.fullmatch(proof).any()}


def _plain(cells: pd.Series) -> Floats | None:
    """The quick way, for a column of nothing but numbers and blanks."""
    if not is_text(cells):
        return cells.to_numpy(np.float64, na_value=np.nan, copy=True)
    text = cells.astype(TEXT)
    try:
        for part in (text.iloc[:100], text):  # a failing cast is slow, so try a few first
            numbers = pa.array(part.mask(part == "")).cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    return np.array(numbers.to_numpy(zero_copy_only=False))


def to_numbers(
    cells: pd.Series, marks: set[str], options: ReadOptions, report: Report
) -> Floats | None:
    """A column's numbers, or None if it is a column of text. `marks` are the table's decimals."""
    name = str(cells.name)
    commas = options.decimal == "," or (not options.decimal and "," in marks)
    if not (commas and is_text(cells)) and (plain := _plain(cells)) is not None:
        return plain
    codes, text = distinct_text(cells, (*habits.MISSING_WORDS, *options.missing))
    uses = np.bincount(codes, minlength=len(text))
    trace = text.str.lower().isin(habits.TRACE).to_numpy() & text.str.match(r"\d").any()
    report.count(uses[trace].sum(), "traces read as 0", name)
    text = text.mask(trace, "0")
    if text.count() and not text.str.match(r"\W{0,4}\d").any():
        return None
    parts = _respelled(text, name, marks, options).str.extract(_SPELLED)
    numbers = parts["number"].astype("Float64").to_numpy(np.float64, na_value=np.nan, copy=True)
    if parts["unit"].nunique() > 1:
        numbers[(parts["unit"] != "").fillna(False).to_numpy(bool)] = np.nan  # which unit is meant?
    unread = np.isnan(numbers) & text.notna().to_numpy()
    if uses[unread].sum() > uses[~np.isnan(numbers)].sum() and not np.any(numbers % 1 > 0):
        return None
    below = parts["limit"].isin(["<", "≤"]).to_numpy()
    numbers[below & (numbers > 0)] /= 2
    blanks = (cells.astype(TEXT).str.strip().fillna("") == "").sum()
    report.count(uses[text.isna().to_numpy()].sum() - blanks, "marked as missing", name)
    report.count(uses[below].sum(), "below detection, read as half the limit", name)
    above = parts["limit"].isin([">", "≥"]).to_numpy()
    report.count(uses[above].sum(), "above range, read as the limit", name)
    if unread.any():
        example = text[unread].iloc[0][:30]
        report.count(uses[unread].sum(), f"not numbers, such as {example!r}, masked", name)
    return np.asarray(numbers[codes], np.float64)


def _respelled(text: pd.Series, name: str, marks: set[str], options: ReadOptions) -> pd.Series:
    """Numbers as Python writes them: no grouping, a point for decimals, a plain minus first."""
    text = text.str.replace("[−–]", "-", regex=True).str.replace("^[$€£] ?", "", regex=True)
    text = text.str.replace(r"^\(([\d., ]+)\)$|^([\d., ]+)-$", r"-\1\2", regex=True)
    text = text.str.replace(r"(\d)[dD]([+-]\d)", r"\1e\2", regex=True)
    own = _proven(text.str.replace(r"[^\d]+$", "", regex=True))
    marks = {options.decimal} if options.decimal else own or marks
    doubtful = text[text.str.fullmatch(r"[<>+-]?[1-9]\d{0,2},\d{3}").fillna(False)]
    # 1,013 beside 999 looks like thousands, whatever the other columns use.
    odd = marks == {","} and not (own or options.decimal) and text.str.fullmatch(r"\d{3}").any()
    if (len(marks) != 1 or odd) and len(doubtful):
        raise InputError(
            f"In column {name!r}, {doubtful.iloc[0]!r} could have a decimal comma or a "
            'thousands comma. Pass decimal="," or decimal=".".'
        )
    group = "." if marks == {","} else ","
    grouped = text.str.match(rf"[<>+-]?[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+(?:\D|$)").fillna(
        False
    )
    text = text.mask(grouped, text.str.replace(f"[{group} '’]", "", regex=True))
    return text if options.decimal == "." else text.str.replace(",", ".")


def mask_codes(values: Floats, name: str, options: ReadOptions, report: Report) -> Floats:
    """Mask the user's missing-value codes, fill values, and the usual codes that stand apart."""
    codes = numeric_codes(options)
    if (
        not codes
        and np.fmin.reduce(values, initial=0) > -79
        and np.fmax.reduce(values, initial=0) < 499
    ):
        return values
    masked = np.abs(values) >= habits.HUGE * 0.999
    if codes:
        masked |= np.isin(values.astype(np.float32), np.array(codes, np.float32))
    far = np.flatnonzero(~masked & ((values < -79) | (values > 499)))
    narrow = values[far].astype(np.float32)
    usual = np.isin(narrow, np.array(habits.MISSING_NUMBERS, np.float32))
    lowest, highest = narrow[~usual].min(initial=0), narrow[~usual].max(initial=0)
    masked[far[usual & ((narrow * 0.8 < lowest) | (narrow * 0.5 > highest))]] = True
    if masked.any():
        listed = ", ".join(f"{code:g}" for code in np.unique(values[masked])[:4])
        report.count(masked.sum(), f"missing-value code {listed} masked", name)
    return np.where(masked, np.nan, values)


def numeric_codes(options: ReadOptions) -> list[float]:
    codes = pd.to_numeric(pd.Series(options.missing, dtype=object), errors="coerce")
    return [float(code) for code in codes.dropna()]


def to_degrees(cells: pd.Series, role: str, options: ReadOptions, report: Report) -> Floats:
    """Signed degrees from 54.5, "54,5", "54.5 S" or "54°30′S"; NaN where there is no position."""
    name = str(cells.name)
    degrees = _plain(cells)
    if degrees is None:
        codes, text = distinct_text(cells, (*habits.MISSING_WORDS, *options.missing))
        spelled = text.str.upper().str.replace(",", ".").str.replace("[−–]", "-", regex=True)
        spelled = spelled.str.replace(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", regex=True)
        angles = _angles(spelled, name, role)
        if (unread := np.isnan(angles) & text.notna().to_numpy()).any():
            what = f"not degrees, such as {text[unread].iloc[0][:30]!r}"
            report.count(unread[codes].sum(), what, name)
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


_WORDS = {"lat": "latitude", "lon": "longitude"}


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
