"""A table read in batches, however small, is the table read whole."""

import gzip
import io
import sys
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import isopleth as ip
from isopleth.io import batches as batching
from isopleth.io import memory
from isopleth.io.blocks import row_blocks, utf8_chunks
from isopleth.io.report import reading_report


def streamed(source, size, **options):
    """The batches, on a machine with no memory to spare."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batching, "BATCH_BYTES", size)
        patch.setattr(batching, "free_bytes", lambda: 0)
        with ip.read_batches(source, **options) as batches:
            assert batches.survey is not None
            return list(batches)


def assert_as_whole(source, size, **options):
    parts, whole = streamed(source, size, **options), ip.read_observations(source, **options)
    joined = xr.concat(parts, "obs")
    assert reading_report(joined) == reading_report(whole)
    xr.testing.assert_identical(joined, whole)
    assert all(a["time"][-1] < b["time"][0] for a, b in pairwise(parts))
    return parts


def table(header="time;lat;lon;v", **columns):
    """Four rows, with these cells in the named columns."""
    usual = {"time": [f"2019-01-0{day}" for day in "1234"], "lat": "1111", "lon": "2222"}
    cells = [columns.get(name.split()[0]) or usual.get(name, "5678") for name in header.split(";")]
    return "\n".join([header, *(";".join(map(str, row)) for row in zip(*cells, strict=True)), ""])


SETTLED_BY_THE_LAST_ROW = {
    "day first": table(time=["01/02/2019", "02/02/2019", "03/02/2019", "13/02/2019"]),
    "month first": table(time=["01/02/2019", "01/03/2019", "02/01/2019", "02/13/2019"]),
    "two-digit years": table(time=["01/02/03", "02/02/03", "03/02/03", "13/02/03"]),
    "years in twelfths": table(time=[1980.083, 1980.167, 1980.25, 1980.333]),
    "decimal years": table(time=[1980.083, 1980.167, 1980.25, 1980.3]),
    "Unix seconds": table(time=[1701010100, 1701010101, 1701010102, 1701010199]),
    "hhmm": table("time;hhmm;lat;lon;v", time=["2019-01-01"] * 4, hhmm=[0, 10, 20, 130]),
    "a clock in the date": table(
        "time;hour;lat;lon;v", time=["2019-01-01", "2019-01-02", "2019-01-03", "2019-01-04 05:00"]
    ),
    "decimal comma": table(v=["1,234", "2,345", "3,456", "4,5"]),
    "thousands comma": table(v=["1,234", "2,345", "3,456", "4.5"]),
    "thousands point": table(v=["1.234", "2.345", "3.456", "4,5"]),
    "999 is a pressure": table(v=[999, 999, 999, 1013]),
    "two codes": table(v=[-999, 1.5, 2.5, "1e35"]),
    "a word among numbers": table(v=["NaN", 1.5, 2.5, "broken"]),
    "numbers among words": table("time;lat;lon;v;w", w=[1, "calm", "calm", "rough"]),
    "traces": table(v=["T", "T", "T", 4]),
    "two units": table(v=["20 cm", "", 3.5, 4.5]),
    "empty at first": table("time;lat;lon;v;w", w=["", "", "", 1.5]),
    "heights": table("time;lat;lon;depth;v", depth=[-1, -2, -3, 4]),
    "signed after all": table("time;lat;lon [degrees_west];v", lon=[1, 2, 3, -4]),
    "an id that repeats": table("time;id;lat;lon;v", id=[1, 2, 3, 1]),
    "hemispheres": table("time;lat;NS;lon;v", NS=["", "", "", "S"]),
    "a new parameter": table("time;lat;lon;parameter;value", parameter="ttts"),
    "a footer": table(v=[1.5, 2.5, 3.5, 4.5]) + "Total;;;12\nSource: the harbour office\n",
    "before 1678": table(time=["1600-01-01", "1700-01-01", "1800-01-01", "1900-01-01"]),
    "casts": table(
        "Cruise;Station;Type;time;lat;lon;depth;v",
        Station=[1, "", "", 2],
        time=["2019-01-01", "", "", "2019-01-02"],
        lat=[1, "", "", 1],
        lon=[2, "", "", 2],
    ),
}


@pytest.mark.parametrize("case", SETTLED_BY_THE_LAST_ROW)
def test_what_a_later_row_settles_holds_for_the_rows_above(tmp_path, case):
    (tmp_path / "a.csv").write_text(SETTLED_BY_THE_LAST_ROW[case])
    assert len(assert_as_whole(tmp_path / "a.csv", size=8)) > 1


@pytest.mark.parametrize(
    "text",
    [
        table(time=["01/02/2019", "02/02/2019", "03/02/2019", "04/02/2019"]),
        table(time=["13/01/2019", "14/01/2019", "02/13/2019", "02/14/2019"]),
        table(lat=[1, 1, 1, 154.5]),
        table(v=[1, 2, 3, "4;5"]),
        table(v=[1, 2, 3, '"4\n5']),
        table(v=["1,234", "2,345", "3,456", "4,567"]),
        table(lat=[""] * 4),
    ],
)
def test_what_is_refused_whole_is_refused_in_the_same_words(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(ip.InputError) as whole:
        ip.read_observations(tmp_path / "a.csv")
    with pytest.raises(ip.InputError) as in_batches:
        streamed(tmp_path / "a.csv", 8)
    assert str(in_batches.value) == str(whole.value)


@settings(max_examples=12)
@given(
    rows=st.lists(
        st.tuples(
            st.sampled_from([0, 0, 1]),
            st.sampled_from(["A", "007", 'the "pier",\nnorth', "Förde"]),
            st.sampled_from(["1.5", "", "NA", "-999", "<0.2", "999", "1013.25"]),
        ),
        min_size=3,
        max_size=10,
    ),
    dates=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y %H:%M"]),
    form=st.sampled_from(["utf-8", "utf-16", "cp1252", "gzip", "parquet", "two files"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    size=st.integers(20, 90),
)
def test_any_cut_of_any_table(tmp_path_factory, rows, dates, form, ending, size):
    frame = pd.DataFrame([*rows, (12, "late", "2.5")], columns=["time", "station", "v"])
    days = pd.Timestamp("2019-02-01") + pd.to_timedelta(frame["time"].cumsum(), unit="D")
    frame = frame.assign(time=days.dt.strftime(dates), lat=54.5, lon=10.25, w=1.5)
    folder = tmp_path_factory.mktemp("table")
    text = frame.to_csv(index=False, lineterminator=ending)
    if form == "parquet":
        frame.to_parquet(folder / "a.parquet")
    elif form == "two files":
        frame = frame.assign(time=days)
        frame[:2].drop(columns="w").to_csv(folder / "a.csv", index=False)
        frame[2:].to_parquet(folder / "b.parquet")
    else:
        packed = gzip.compress(text.encode()) if form == "gzip" else text.encode(form)
        (folder / "a.csv").write_bytes(packed)
    assert_as_whole(folder, size)


def test_spaced_text_depths_and_an_index_that_parquet_keeps_as_a_rule(tmp_path):
    (tmp_path / "a.txt").write_text(table("time;lat;lon;depth;v").replace(";", "  "))
    assert len(assert_as_whole(tmp_path / "a.txt", 8, depth_range=(7, 9))) == 2
    years = pd.RangeIndex(2000, 2004, name="year")
    pd.DataFrame({"lat": 1, "lon": 2, "v": 3.5}, years).to_parquet(tmp_path / "a.parquet")
    assert len(assert_as_whole(tmp_path / "a.parquet", 8)) == 4


@given(
    rows=st.lists(st.lists(st.text('a ,"\n\r'), min_size=2, max_size=2), min_size=1, max_size=6),
    size=st.integers(1, 30),
)
def test_text_is_cut_only_between_rows(rows, size):
    lines = [pd.DataFrame([row]).to_csv(header=False, lineterminator="\r\n") for row in rows]
    blocks = list(row_blocks(["".join(lines).encode()], ",", size))
    assert b"".join(blocks) == "".join(lines).encode()
    assert set(np.cumsum(list(map(len, blocks)))) <= set(np.cumsum(list(map(len, lines))))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_the_encoding_may_show_only_late(encoding):
    text = "station,v\n" + "Kiel,1\n" * 9 + "Förde,2\n" * 9
    for size in (7, 64, 75):
        assert b"".join(utf8_chunks(io.BytesIO(text.encode(encoding)), size)).decode() == text


def test_rows_out_of_order_are_sorted_if_they_fit_and_named_if_not(tmp_path, monkeypatch):
    path = tmp_path / "a.csv"
    path.write_text(table(time=["2019-01-01", "2019-01-03", "2019-01-02", "2019-01-04"]))
    with pytest.raises(ip.InputError, match=r"a.csv: row 3 .* 2019-01-02 .* 2019-01-03 .*Sort"):
        streamed(path, 8)
    unsorted = xr.concat(streamed(path, 8, any_order=True), "obs")
    assert unsorted["v"].values.tolist() == [5, 6, 7, 8]
    assert "row 3" in str(reading_report(unsorted).notes[0])
    monkeypatch.setattr(batching, "BATCH_BYTES", 8)
    with ip.read_batches(path) as batches:
        assert [each["v"].values.tolist() for each in batches] == [[5, 7, 6, 8]]
    with (
        pytest.raises(ip.InputError, match=r"row 3 .*max_cells"),
        ip.read_batches(path, max_cells=15),
    ):
        pass


@pytest.mark.skipif(sys.platform != "linux", reason="control groups are Linux's")
def test_a_batch_jobs_limit_counts_as_the_memory_there_is(tmp_path, monkeypatch):
    (tmp_path / "memory.max").write_text("1000\n")
    monkeypatch.setattr(memory, "_GROUPS", {})
    assert memory.free_bytes() > 0
    monkeypatch.setattr(memory, "_GROUPS", dict.fromkeys(["", "memory"], (tmp_path, "memory.max")))
    assert memory.free_bytes() < 1000


def test_files_out_of_order_are_named(tmp_path):
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text(table())
    with pytest.raises(ip.InputError, match=r"b.csv: row 1 .*files in time order"):
        streamed(tmp_path, 8)


def test_a_file_that_changes_between_passes_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(batching, "BATCH_BYTES", 8)
    (tmp_path / "a.csv").write_text(table())
    with ip.read_batches(tmp_path / "a.csv") as batches:
        (tmp_path / "a.csv").write_text(table(lat=[1, 1, "", 1]))
        with pytest.raises(ip.InputError, match="changed while it was read"):
            list(batches)
