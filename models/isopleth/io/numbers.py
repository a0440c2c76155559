"""Cells to numbers, with every value that is changed or masked counted."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from isopleth.errors import InputError
from isopleth.io import habits
from isopleth.io.columns import Table
from isopleth.io.evidence import Evidence, Span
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
# The rows that show a table's decimal mark: the first 500, then 350 each time the count doubles.
_SAMPLED = np.unique(np.geomspace(1, 1e12, 14_000).astype(np.int64)) - 1


def is_text(cells: pd.Series) -> bool:
    return not (pd.api.types.is_numeric_dtype(cells) or cells.dtype.kind in "mM")


def distinct_text(cells: pd.Series, missing: Iterable[str]) -> tuple[NDArray[np.intp], pd.Series]:
    """Each cell's place among the distinct cells, and those, trimmed, with NA for "missing"."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    text = pd.Series(distinct).astype(TEXT).str.replace("[\xa0\u202f\u2009]", " ", regex=True)
    text = text.str.strip().str.replace(r"""^=?"(.*)"$|^'([\d=+@.-].*?)'?$""", r"\1\2", regex=True)
    if (wide := text.str.contains("[\uff10-\uff19]").fillna(False)).any():
        text[wide] = text[wide].str.normalize("NFKC")  # digits from East Asian keyboards
    words = [word.casefold() for word in missing]
    return codes, text.str.strip().mask(text.str.lower().isin(words))


def distinct_numbers(
    cells: pd.Series, options: ReadOptions
) -> tuple[NDArray[np.intp], pd.Series, pd.Series]:
    """`distinct_text`, and the number that each text spells with either decimal mark, or NaN."""
    codes, text = distinct_text(cells, (*habits.MISSING_WORDS, *options.missing))
    return codes, text, pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)


def decimal_marks(table: Table) -> set[str]:
    """The decimal marks that a table's cells prove, judged on rows from all through it."""
    frame, sampled = table.frame, _SAMPLED - table.start
    rows = frame.iloc[sampled[(sampled >= 0) & (sampled < len(frame))]]
    texts = [rows[name].astype(TEXT) for name in rows if is_text(rows[name])]
    proven = _proven(pd.concat(texts).str.strip(), table.evidence) if texts else set()
    parsed = table.evidence.any("floats", any(dtype.kind == "f" for dtype in frame.dtypes))
    return proven or ({"."} if parsed else set())


def _proven(text: pd.Series, evidence: Evidence) -> set[str]:
    found = [mark for mark, proof in _DECIMAL.items() if text.str.fullmatch(proof).any()]
    return set(evidence.least("decimal marks", found, 2))


def plain_numbers(cells: pd.Series, evidence: Evidence) -> Floats | None:
    """The quick way, for a column of nothing but numbers and blanks."""
    numbers = _cast(cells)
    return numbers if evidence.all("plain numbers", numbers is not None) else None


def _cast(cells: pd.Series) -> Floats | None:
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
    cells: pd.Series, marks: set[str], options: ReadOptions, report: Report, evidence: Evidence
) -> Floats | None:
    """A column's numbers, or None if it is a column of text. `marks` are the table's decimals."""
    name = str(cells.name)
    commas = options.decimal == "," or (not options.decimal and "," in marks)
    if not (commas and is_text(cells)) and (plain := plain_numbers(cells, evidence)) is not None:
        return plain
    codes, text = distinct_text(cells, (*habits.MISSING_WORDS, *options.missing))
    uses = np.bincount(codes, minlength=len(text))
    trace = text.str.lower().isin(habits.TRACE).to_numpy()
    trace = trace & evidence.any("a digit first", text.str.match(r"\d").any())
    report.count(uses[trace].sum(), "traces read as 0", name)
    text = text.mask(trace, "0")
    numeric = evidence.any("a digit early", text.str.match(r"\W{0,4}\d").any())
    if not numeric and evidence.any("filled", text.count()):
        return None
    parts = _respelled(text, name, marks, options, evidence).str.extract(_SPELLED)
    numbers = parts["number"].astype("Float64").to_numpy(np.float64, na_value=np.nan, copy=True)
    if len(evidence.least("units", parts["unit"].dropna().unique(), 2)) > 1:
        numbers[(parts["unit"] != "").fillna(False).to_numpy(bool)] = np.nan  # which unit is meant?
    unread = np.isnan(numbers) & text.notna().to_numpy()
    worded = evidence.most("words", uses[unread].sum(), uses[~np.isnan(numbers)].sum())
    if worded and not evidence.any("fractions", np.any(numbers % 1 > 0)):
        return None
    below = parts["limit"].isin(["<", "≤"]).to_numpy()
    numbers[below & (numbers > 0)] /= 2
    blanks = (cells.astype(TEXT).str.strip().fillna("") == "").sum()
    report.count(uses[text.isna().to_numpy()].sum() - blanks, "marked as missing", name)
    report.count(uses[below].sum(), "below detection, read as half the limit", name)
    above = parts["limit"].isin([">", "≥"]).to_numpy()
    report.count(uses[above].sum(), "above range, read as the limit", name)
    if unread.any():
        example = evidence.first("not a number", text[unread])[:30]
        report.count(uses[unread].sum(), f"not numbers, such as {example!r}, masked", name)
    return np.asarray(numbers[codes], np.float64)


def _respelled(
    text: pd.Series, name: str, marks: set[str], options: ReadOptions, evidence: Evidence
) -> pd.Series:
    """Numbers as Python writes them: no grouping, a point for decimals, a plain minus first."""
    text = text.str.replace("[−–]", "-", regex=True).str.replace("^[$€£] ?", "", regex=True)
    text = text.str.replace(r"^\(([\d., ]+)\)$|^([\d., ]+)-$", r"-\1\2", regex=True)
    text = text.str.replace(r"(\d)[dD]([+-]\d)", r"\1e\2", regex=True)
    own = _proven(text.str.replace(r"[^\d]+$", "", regex=True), evidence)
    marks = {options.decimal} if options.decimal else own or marks
    doubtful = text[text.str.fullmatch(r"[<>+-]?[1-9]\d{0,2},\d{3}").fillna(False)]
    # 1,013 beside 999 looks like thousands, whatever the other columns use.
    borrowed = marks == {","} and not (own or options.decimal)
    odd = borrowed and evidence.any("hundreds", text.str.fullmatch(r"\d{3}").any())
    if (len(marks) != 1 or odd) and len(doubtful):
        raise InputError(
            f"In column {name!r}, {doubtful.iloc[0]!r} could have a decimal comma or a "
            'thousands comma. Pass decimal="," or decimal=".".'
        )
    group = "." if marks == {","} else ","
    thousands = rf"[<>+-]?[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+(?:\D|$)"
    grouped = text.str.match(thousands).fillna(False)
    text = text.mask(grouped, text.str.replace(f"[{group} '’]", "", regex=True))
    return text if options.decimal == "." else text.str.replace(",", ".")


def mask_codes(
    values: Floats, name: str, options: ReadOptions, report: Report, evidence: Evidence
) -> Floats:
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
    apart = evidence.span("far values", narrow[~usual], _apart, *np.unique(narrow[usual]))
    masked[far[np.isin(narrow, apart)]] = True
    if masked.any():
        found = evidence.least("codes", np.unique(values[masked]), 4)
        listed = ", ".join(f"{code:g}" for code in found)
        report.count(masked.sum(), f"missing-value code {listed} masked", name)
    return np.where(masked, np.nan, values)


def _apart(values: Span, *codes: float) -> tuple[float, ...]:
    low, high = min(values[0], 0), max(values[1], 0)
    return tuple(code for code in codes if code * 0.8 < low or code * 0.5 > high)


def numeric_codes(options: ReadOptions) -> list[float]:
    codes = pd.to_numeric(pd.Series(options.missing, dtype=object), errors="coerce")
    return [float(code) for code in codes.dropna()]
