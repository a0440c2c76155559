"""Tables as people and spreadsheets save them give the same values as a clean one."""

import datetime as dt
import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from isopleth import InputError, read_observations
from isopleth.io.report import reading_report

CLEAN = """time,station,lat,lon,temp
2019-04-03 10:30,Förde,54.5,10.25,1007.25
2019-04-13 11:00,007,-54.25,-10.125,-1.5
"""
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
HEADER, FIRST, SECOND = CLEAN.splitlines()


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_observations(tmp_path / name, **options)

    return read


def notes(obs):
    return [str(note) for note in reading_report(obs).notes]


def assert_clean(obs):
    assert list(obs["time"].values) == list(
        pd.to_datetime(["2019-04-03 10:30", "2019-04-13 11:00"])
    )
    assert obs["station"].values.tolist() == ["Förde", "007"]
    assert obs["lat"].values.tolist() == [54.5, -54.25]
    assert obs["lon"].values.tolist() == [10.25, -10.125]
    assert {name: each.values.tolist() for name, each in obs.items()} == {"temp": [1007.25, -1.5]}


SAVED_AS = {
    "clean": CLEAN,
    "tabs and CRLF": CLEAN.replace(",", "\t").replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "spaced": CLEAN.replace(" ", "T").replace(",", "   "),
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1007", "1.007"),
    "thousands commas": CLEAN.replace("1007.25", '"1,007.25"'),
    "Windows": ("sep=;\n" + SEMICOLONS).encode("cp1252"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "accents apart, as on macOS": CLEAN.replace("ö", "o\u0308"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Time and latitude of each station\nLatitude,54.1,Longitude,7.9\n\n" + CLEAN,
    "empty rows": f"{HEADER}\n,,,,\n{FIRST}\n\n  \n{SECOND}\n,,,,\n",
    "trailing separators": f"{HEADER}\n{FIRST},\n{SECOND},,\n",
    "footer": CLEAN + "Total,,0.25,0.125,1005.75\nSource: the harbour office\n",
    "comments": f"# lat, lon\n{HEADER}\n{FIRST}\n# serviced, 2 hours\n{SECOND}\n",
    "joined files": f"{HEADER}\n{FIRST}\n{HEADER}\n{SECOND}\n",
    "out of order": f"{HEADER}\n{SECOND}\n{FIRST}\n",
    "quoted, spaced": "\n".join('"' + row.replace(",", '", "') + '"' for row in CLEAN.splitlines()),
    "index column": f",{HEADER}\n0,{FIRST}\n1,{SECOND}\n",
    "other names": CLEAN.replace(HEADER, "Collected,SITE,Start_Latitude, Long ,temp"),
    "hemispheres": CLEAN.replace("54.5,10.25", "54.5N,E 10.25").replace(
        "-54.25,-10.125", "54°15′S,10°7′30″ W"
    ),
    "positions in parts": CLEAN.replace("lat,lon", "lat_deg,lat_min,NS,lon,EW")
    .replace("54.5,10.25", "54,30,N,10.25,E")
    .replace("-54.25,-10.125", "54,15,S,10.125,W"),
    "a column of zones": CLEAN.replace("time", "time,tz")
    .replace("10:30", "12:30,CEST")
    .replace("11:00", "11:00,UTC"),
    "units that are numbers": CLEAN.replace("temp", "temp\nUTC,,degrees_north,degrees_east,1e-3"),
    "0 to 360": CLEAN.replace("-10.125", "349.875"),
    "typeset": CLEAN.replace("-1.5", "−1.5").replace("54.5", "\uff15\uff14\uff0e\uff15"),
    "offsets": CLEAN.replace("10:30", "12:30+02:00").replace("11:00", "06:00:00 EST"),
    "zone in the heading": CLEAN.replace("time", "time (UTC+1)")
    .replace("11:", "12:")
    .replace("10:", "11:"),
    "day first": CLEAN.replace("2019-04-03", "03/04/2019").replace("2019-04-13", "13/4/2019"),
    "month first": CLEAN.replace("2019-04-03 10:30", "4/3/19 10:30 AM").replace(
        "2019-04-13", "4/13/19"
    ),
    "month names": CLEAN.replace("2019-04-03", "3-Apr-2019").replace("2019-04-13", "April 13 2019"),
    "date and clock": CLEAN.replace("time", "Date,Time").replace(" ", ","),
    "digits": CLEAN.replace("time", "date,hhmm")
    .replace("-04-", "04")
    .replace(" ", ",")
    .replace(":", ""),
    "parts": CLEAN.replace("time", "Year,Month,Day,Hour,Min")
    .replace("-04-", ",4,")
    .replace(" ", ",")
    .replace(":", ","),
    "day of the year": CLEAN.replace("time", "year,day,time")
    .replace("-04-03 ", ",93,")
    .replace("-04-13 ", ",103,"),
    "serial days": CLEAN.replace("2019-04-03 10:30", "43558.4375").replace(
        "2019-04-13 11:00", "43568.458333"
    ),
    "Unix seconds": CLEAN.replace("2019-04-03 10:30", "1554287400").replace(
        "2019-04-13 11:00", "1555153200"
    ),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_the_way_a_table_is_saved_does_not_change_it(read, form):
    assert_clean(read(SAVED_AS[form]))


def test_workbooks_parquet_and_frames_give_the_same_values(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, encoding="utf-8")
    frame = pd.read_csv(tmp_path / "a.csv", dtype={"station": str}, parse_dates=["time"])
    frame.set_index("time").to_parquet(tmp_path / "a.parquet")
    book = openpyxl.Workbook()
    book.active.append(["Notes", "on this cruise"])
    sheet = book.create_sheet("Data")
    for row in [["A title"], [], list(frame), *frame.to_numpy().tolist()]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    zoned = frame.assign(time=frame["time"].dt.tz_localize("UTC").dt.tz_convert("Asia/Dhaka"))
    for source in (frame, zoned, tmp_path / "a.parquet", tmp_path / "a.xlsx"):
        assert_clean(read_observations(source))
    assert_clean(read_observations(tmp_path / "a.xlsx", untrusted=True))


@pytest.mark.parametrize(
    "header", ["time,lat,lon,t [°C]", "time,lat,lon,t\nUTC,degrees_north,degrees_east,°C"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_units_are_kept(read, header, encoding):
    obs = read(f"{header}\n2019-01-01T00:00:00Z,1,2,3.5\n".encode(encoding))
    assert (obs["t"].item(), obs["t"].attrs["units"]) == (3.5, "°C")


def column(*cells, name="v"):
    return f"time;lat;lon;{name}\n" + "".join(
        f"2019-01-{i:02};1;2;{c}\n" for i, c in enumerate(cells, 1)
    )


def test_missing_value_codes_are_masked_and_counted(read):
    obs = read(column("MM", -999, "1e35", "", 2.5, -1, "broken", 3), missing=-1)
    np.testing.assert_array_equal(obs["v"], [np.nan] * 4 + [2.5, np.nan, np.nan, 3])
    assert notes(obs) == [
        "v: marked as missing (2)",
        "v: missing-value code -999, 1e+35 masked (2)",
        "v: not numbers, such as 'broken', masked (1)",
    ]


@pytest.mark.parametrize("cells", [(999, 1013, 1001), (-999, -1200, -20), (99, 100, 45)])
def test_a_real_value_that_looks_like_a_code_is_kept(read, cells):
    assert read(column(*cells))["v"].values.tolist() == list(cells)


def test_a_value_below_detection_is_half_the_limit(read):
    obs = read(column("<0.1", 0.4, "< 0.2"))
    assert obs["v"].values.tolist() == [0.05, 0.4, 0.1]
    assert notes(obs) == ["v: below detection, read as half the limit (2)"]


def test_a_value_in_other_units_is_not_taken_at_face_value(read):
    np.testing.assert_array_equal(read(column(1.5, "20 cm", 2))["v"], [1.5, np.nan, 2])


def test_a_trace_of_rain_is_zero(read):
    assert read(column("T", "T", 4))["v"].values.tolist() == [0, 0, 4]


def test_a_long_table_does_not_mix_its_variables(read):
    obs = read("date,lat,lon,parameter,value,unit\n2019-03-01,1,2,t,3,K\n2019-03-01,1,2,s,35,psu\n")
    found = {name: (each.sum().item(), each.attrs["units"]) for name, each in obs.items()}
    assert found == {"t": (3, "K"), "s": (35, "psu")}


def test_a_surprise_far_down_a_clean_column_is_still_read(read):
    rows = [f"2019-01-01,{i / 100},2.5,{'<0.2' if i == 2999 else 1.5}" for i in range(3000)]
    assert read("\n".join(["time,lat,lon,v", *rows]))["v"].values[-2:].tolist() == [1.5, 0.1]


def test_only_a_spreadsheets_apostrophe_is_removed_from_a_name(read):
    obs = read("station,lat,lon,v\n's-Gravendeel,1,2,3\n'007,2,2,3\n")
    assert obs["station"].values.tolist() == ["'s-Gravendeel", "007"]


def test_an_element_is_not_a_part_of_the_time(read):
    assert read(column(4.5, name="Mn"))["Mn"].item() == 4.5


def test_odv_flags_mask_bad_values_and_casts_share_their_first_row(read):
    obs = read(
        "//<Version>ODV Spreadsheet V4.6</Version>\n"
        "Cruise\tStation\tType\tyyyy-mm-ddThh:mm\tLongitude [degrees_east]\t"
        "Latitude [degrees_north]\tDepth [m]\tQV:ODV\tO2 [ml/l]\tQV:ODV\n"
        "A\t1\tB\t2019-01-01T10:00\t13.31\t55.02\t0\t0\t8\t0\n"
        "\t\t\t\t\t\t10\t0\t7\t1\n"
        "\t\t\t\t\t\t20\t0\t66\t8\n"
        "\t\t\t\t\t\t30\t0\t5\t0\n",
        depth_range=(0, 25),
    )
    np.testing.assert_array_equal(obs["O2"], [8, 7, np.nan])
    assert set(obs["station"].values) == {"55°N 13.3°E"}
    assert notes(obs) == ["O2: flagged as bad, masked (1)", "rows outside 0 to 25 m left out (1)"]


def test_a_buoy_with_no_position_asks_for_one(read):
    text = (
        "#YY  MM DD hh mm WSPD GST  WVHT   PRES\n#yr  mo dy hr mn m/s  m/s     m    hPa\n"
        "2019 04 02 13 50  2.0  MM 99.00  999.0\n2019 04 02 13 40 99.0 3.0  1.20 1000.0\n"
    )
    with pytest.raises(InputError, match=r"table.csv.*no latitude or longitude.*position="):
        read(text)
    obs = read(text, position=(44.6, -124.3))
    assert obs["time"].values[1] == np.datetime64("2019-04-02T13:50")
    np.testing.assert_array_equal(
        obs.to_dataarray(), [[np.nan, 2], [3, np.nan], [1.2, np.nan], [1000, 999]]
    )


def test_dates_that_could_be_either_way_ask_for_the_order(read):
    text = "date,lat,lon,v\n03/04/2019,1,2,3\n05/04/2019,1,2,4\n"
    with pytest.raises(InputError, match=r"03 April 2019 or 04 March 2019.*date_order=dmy"):
        read(text)
    assert read(text, date_order="mdy")["time"].dt.month.values.tolist() == [3, 5]
    assert read(text.replace("/", "."))["time"].dt.month.values.tolist() == [4, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        ("1,2,3\n4,5,6\n", "no row of column names"),
        (CLEAN.replace("04-13", "02-30"), "'2019-02-30 11:00', which is not a date"),
        (CLEAN.replace("11:00", "11:00 IST"), "IST', which is not a date"),
        (CLEAN.replace("54.5", "154.5"), "154.5, which is no latitude"),
        (CLEAN.replace("-1.5", "-1,5"), "Line 3 has 6 values under 5"),
        (CLEAN.replace("Förde", '"Förde'), "quot"),
        ("time lat lon a b\n2019-01-01 1 2 3 4\n2019-01-02 1 2 4\n", "Line 3 has 4 values"),
        ('date,lat,lon,v,note\n2019-03-01,1,2,3,"a\n2019-03-02,1,2,3,b\n', "never closed"),
        ("date,lat,lon,v\n13/03/2019,1,2,3\n03/25/2019,1,2,4\n", "mixes orders"),
        ("date,time,lat,lon,v\n2019-03-01,10.30,1,2,3\n", "decimal hours or hours and minutes"),
        (column("1,013", "999").replace(";2;", ";2,5;"), "decimal comma or a thousands comma"),
        (column("1,234", "2,500"), "decimal comma or a thousands comma"),
        (column("", ""), "no usable values"),
        ("time,lat,lon,v\n1,1,2,3\n2,1,2,3\n", "not dates"),
        (b"PAR1 cut short", "could not be read"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused_with_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_roles_can_be_named(read):
    text = CLEAN.replace(HEADER, "a,b,c,d,temp")
    assert_clean(read(text, time="a", station="B", lat="c", lon="d"))
    assert_clean(read(f"{FIRST}\n{SECOND}\n", columns=HEADER))
    with pytest.raises(InputError, match="Did you mean 'temp'"):
        read(CLEAN, depth="tmp")


def test_overlapping_exports_count_once_and_differing_readings_both_stay(tmp_path):
    (tmp_path / "a.csv").write_text(
        "date,lat,lon,t\n2019-01-02,1,2,5\n2019-01-01,1,2,3\n2019-01-01,1,2,4\n"
    )
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        archive.writestr("b.txt", "date,lat,lon,t,s\n2019-01-02,1,2,5,35\n")
        archive.writestr("b_Disclaimer.txt", "Use at your own risk")
    obs = read_observations(tmp_path)
    np.testing.assert_array_equal(obs.to_dataarray(), [[3, 4, 5], [np.nan, np.nan, 35]])
    assert notes(obs) == ["repeated rows dropped (1)"]


def test_files_in_different_units_are_not_mixed(tmp_path):
    for name, units in (("a", "ml/l"), ("b", "umol/kg")):
        (tmp_path / f"{name}.csv").write_text(column(1, name=f"O2 [{units}]"))
    assert list(read_observations(tmp_path / "*.csv")) == ["O2 [ml/l]", "O2 [umol/kg]"]


def test_stations_with_no_time_can_be_read(read):
    obs = read("name,lat,lon,rain\nA,1,2,3\n")
    assert "time" not in obs.coords
    assert obs["rain"].item() == 3


def test_reading_its_own_output_keeps_a_users_changes(read):
    obs = read(CLEAN)
    assert read_observations(obs).identical(obs)
    changed = obs.isel(obs=[1, 0, 0]).assign(code=("obs", [-999, 1, 1]))
    again = read_observations(changed.where(changed["lat"] < 90))
    assert again["code"].values.tolist() == [1, 1, -999]
    assert again.attrs == obs.attrs


@given(
    rows=st.lists(
        st.tuples(
            st.datetimes(dt.datetime(1700, 1, 1), dt.datetime(2200, 1, 1)).map(
                lambda t: t.replace(microsecond=0)
            ),
            st.floats(-90, 90),
            st.floats(-180, 179.9),
            st.floats(-75, 450),
            st.text('aZ09 ,;"äß°µ海', min_size=1, max_size=8).map("S{}x".format),
        ),
        min_size=1,
        max_size=12,
        unique_by=lambda row: row[0],
    ),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    dates=st.sampled_from(["%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y %H:%M:%S", "%d %b %Y %I:%M:%S %p"]),
)
def test_whatever_pandas_writes_reads_back(tmp_path_factory, rows, separator, decimal, dates):
    frame = pd.DataFrame(rows, columns=["time", "lat", "lon", "v", "station"])
    path = tmp_path_factory.mktemp("table") / "a.csv"
    frame.to_csv(
        path, sep=separator, decimal=decimal, date_format=dates, float_format="%.5f", index=False
    )
    found = read_observations(path).to_dataframe()[list(frame)].reset_index(drop=True)
    expected = frame.sort_values("time", ignore_index=True)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=1e-5)
