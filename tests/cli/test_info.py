import pytest

from isopleth_app.cli import main


@pytest.fixture
def info(capsys):
    def info(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main(["info", *map(str, arguments)])
        assert stop.value.code == status
        printed = capsys.readouterr()
        return " ".join((printed.err if status else printed.out).split())

    return info


def test_it_reports_roles_values_and_what_was_left_out(info, tmp_path):
    (tmp_path / "a.csv").write_text(
        "date,B,lon,[red]v [K]\n03/04/2019,1,2,3\n04/04/2019,1,2,-999\n05/04/2019,,2,5\n"
    )
    assert "no latitude column" in info(tmp_path / "a.csv", status=2)
    printed = info(tmp_path / "a.csv", "--read", "lat=B", "-r", "date-order=dmy", "--rows", 1)
    for part in (
        "a.csv: 3 rows read, 2 kept",
        "time date: 2019-04-03 00:00:00 to 2019-04-04",
        "[red]v K 1 1 3 3 3",
        "missing-value code -999 masked (1)",
        "rows with no position left out (1)",
        "2019-04-03 1.0 2.0 3.0",
    ):
        assert part in printed


def test_a_table_in_batches_is_described_as_it_is_whole(info, tmp_path, monkeypatch):
    rows = [f"2019-01-{1 + i // 2:02},S{i % 7},{i},2,{i * i if i > 9 else ''}" for i in range(40)]
    (tmp_path / "a.csv").write_text("\n".join(["time,station,lat,lon,v [K]", *rows]))
    whole = info(tmp_path / "a.csv", "--rows", 2)
    monkeypatch.setattr("isopleth.io.batches.BATCH_BYTES", 150)
    assert info(tmp_path / "a.csv", "--rows", 2) == whole
    assert "7 in all" in whole


def test_it_describes_a_grid(info):
    printed = info("pacific-sst")
    assert "50 time × 18 lat × 30 lon" in printed
    assert "sst °C 22,500 4,500" in printed


def test_with_no_file_it_lists_the_catalogue(info, tmp_path, monkeypatch):
    monkeypatch.setenv("ISOPLETH_DATA", str(tmp_path))
    assert "For replay, field, network, compare." in info()
    assert "ersst Global monthly SST, from 1854 (downloads 162 MB)" in info()


@pytest.mark.parametrize(
    ("option", "message"),
    [("lat", "KEY=VALUE"), ("latt=a", "Did you mean 'lat'"), ("position=95,0", "latitude first")],
)
def test_a_bad_option_says_how_to_write_it(info, option, message):
    assert message in info("pm10", "--read", option, status=2)
