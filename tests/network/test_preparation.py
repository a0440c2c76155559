import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isopleth as ip
from isopleth.network.prepare import prepare_anomalies

CALENDARS = ["standard", "noleap", "360_day"]


def test_rain_has_the_same_links_in_any_units(grid, smooth):
    rain = grid(np.maximum(np.exp(smooth(400, 5, 6) / 2) - 1, 0), "D")
    daily, flux = ip.climate_network(rain), ip.climate_network(rain / 86400)
    assert len(daily.edges) > 20
    assert "Used ranks in place of the values." in flux.notes
    pd.testing.assert_frame_equal(daily.edges, flux.edges)


def test_coarsened_rain_with_gaps_is_still_known_as_rain(grid, smooth):
    values = np.maximum(np.exp(smooth(400, 4, 4) / 2) - 2, 0) * [1, 9, 1, 9]
    values[:100, :, ::2] = np.nan
    values[100:200, :, 1::2] = np.nan
    assert prepare_anomalies(grid(values, "D"), coarsen=2).settings["rank"]


@given(st.integers(-12, 12), st.floats(-1000, 1000))
def test_anomalies_ignore_scale_and_offset(grid, smooth, power, offset):
    field = grid(smooth(48, 2, 3))
    moved = prepare_anomalies((field + offset) * 10.0**power)
    np.testing.assert_allclose(moved.values, prepare_anomalies(field).values, atol=1e-3)


@pytest.mark.parametrize("lam", [0.05, 0.01])
def test_24_months_of_150_cells_give_a_definite_precision(grid, smooth, lam):
    fit = ip.climate_network(grid(smooth(24, 10, 15)), lam).fit
    assert fit.converged
    assert np.linalg.eigvalsh(fit.precision.toarray())[0] > 0


def test_land_and_constant_cells_go_and_a_gappy_cell_stays_all_counted(grid, smooth):
    values = smooth(120, 4, 5)
    values[:, 0, :3], values[:, 3, 4], values[[7, 50], 2, 2] = np.nan, 0, np.nan
    network = ip.climate_network(grid(values), 0.3)
    assert len(network.nodes) == 16
    assert network.nodes.set_index(["lat", "lon"])["degree"][10, 10] >= 4
    assert "Left out: 3 empty, 1 constant." in network.notes
    assert any(note.startswith("Kept 1 with gaps") for note in network.notes)


def test_a_link_across_the_dateline_is_the_short_arc(grid, noise):
    field = grid(noise(60, 1, 2) + 3 * noise(60, 1, 1, seed=1), lon=[-177.0, 178.0])
    assert ip.climate_network(field, 0.5).edges["distance_km"].item() == pytest.approx(556, abs=1)


@pytest.mark.parametrize("options", [{}, {"coarsen": 2}, {"region": "-20,20,160E,160W"}], ids=str)
@pytest.mark.parametrize("west", [-180, 20])
def test_the_order_and_convention_of_the_axes_change_nothing(grid, smooth, west, options):
    field = grid(smooth(60, 5, 24), lat=np.linspace(-30, 30, 5), lon=np.arange(2.5, 360, 15))
    other = field.assign_coords(lon=(field.lon - west) % 360 + west).sortby("lon")[::-1, ::-1]
    expected = ip.climate_network(field, 0.3, **options)
    network = ip.climate_network(other.transpose("lon", "time", "lat"), 0.3, **options)
    assert len(expected.edges)
    pd.testing.assert_frame_equal(network.nodes, expected.nodes)
    pd.testing.assert_frame_equal(network.edges, expected.edges)


@pytest.mark.parametrize("region", ["10S,10N,160E,160W", (-10, 10, 160, -160), (-10, 10, 160, 200)])
def test_a_region_keeps_both_sides_of_the_dateline(grid, noise, region):
    field = grid(noise(36, 4, 36), lon=np.arange(-180.0, 180, 10))
    nodes = prepare_anomalies(field, region=region).nodes
    assert sorted(set(nodes["lon"] % 360)) == [160, 170, 180, 190, 200]
    assert sorted(set(nodes["lat"])) == [0, 5, 10]


@pytest.mark.parametrize("calendar", CALENDARS)
def test_a_daily_cycle_stays_aligned_in_any_calendar(grid, noise, calendar):
    weather = grid(noise(4400, 1, 2), "D", calendar)
    dates = weather["time"].dt
    cycle = 30 * np.sin(2 * np.pi * (dates.dayofyear - 1) / dates.days_in_year)
    anomalies = prepare_anomalies((weather + cycle).rename("value"))
    assert np.corrcoef(anomalies.values[:, 0], weather[:, 0, 0])[0, 1] > 0.99
    february = anomalies.during("1984-02").span[1]
    assert february == "1984-02-" + {"standard": "29", "noleap": "28", "360_day": "30"}[calendar]


@pytest.mark.parametrize(("season", "times"), [("DJF", 60), ("Dec-Jan", 40), (7, 20), (None, 240)])
def test_a_shared_cycle_and_trend_make_no_links(grid, noise, season, times):
    month = np.arange(240)[:, None, None]
    field = grid(noise(240, 3, 3) + 5 * (month % 12) + 0.1 * month)
    network = ip.climate_network(field, 0.8, season=season)
    assert (network.attrs["samples"], len(network.edges)) == (times, 0)
    raw = ip.climate_network(field, 0.8, season=season, anomalies=False, detrend=False)
    assert len(raw.edges) > 8


@given(st.sampled_from(["MS", "D", "6h"]), st.floats(0, 0.25), st.integers(0, 999))
def test_anomalies_are_the_residuals_of_least_squares_on_a_nodes_own_times(
    grid, noise, freq, missing, seed
):
    values = noise(1500, 1, 3, seed=seed)
    values[:, 0, 0][np.random.default_rng(seed).random(1500) < missing] = np.nan
    field = grid(values, freq)
    dates, seen = field["time"].dt, ~np.isnan(values[:, 0, 0])
    years = (dates.year + (dates.dayofyear - 1 + dates.hour / 24) / dates.days_in_year).to_numpy()
    phases = 2 * np.pi * np.outer(years, [1, 2, 3, 4])
    finer = [np.cos(phases), np.sin(phases), np.eye(24)[dates.hour]]
    terms = np.column_stack([years - 1980, *([np.eye(13)[dates.month]] if freq == "MS" else finer)])
    own = values[seen, 0, 0]
    left = own - terms[seen] @ np.linalg.lstsq(terms[seen], own, rcond=None)[0]
    found = prepare_anomalies(field).values[seen, 0]
    np.testing.assert_allclose(found, left / left.std(), atol=1e-4)


def test_the_only_variable_on_the_map_is_the_target(grid, noise):
    data = grid(noise(40, 2, 2)).to_dataset().assign(stamp=(("time", "part"), noise(40, 3)))
    assert prepare_anomalies(data).settings["target"] == "value"


def test_yearly_data_have_no_seasonal_cycle_to_remove(grid, noise):
    assert prepare_anomalies(grid(noise(40, 2, 2), "YS")).notes == ("Removed the trend.",)


@pytest.mark.parametrize("calendar", CALENDARS)
@pytest.mark.parametrize("period", ["1983/1985", "1983-1985", (1983, 1985), "1983-01/1985-12"])
def test_a_period_includes_both_ends(grid, noise, period, calendar):
    anomalies = prepare_anomalies(grid(noise(120, 2, 2), calendar=calendar), period=period)
    assert anomalies.span == ("1983-01-01", "1985-12-01")


def test_coarsening_is_a_mean_by_area(grid, noise):
    field = grid(noise(60, 4, 4), lat=[50.0, 55, 60, 65])
    area = np.cos(np.radians(field.lat)) + 0 * field.lon
    means = (field * area).coarsen(lat=2, lon=2).sum().to_numpy().reshape(60, 4)
    areas = area.coarsen(lat=2, lon=2).sum().to_numpy().ravel()
    coarse = prepare_anomalies(field, most_nodes=4, anomalies=False, detrend=False)
    np.testing.assert_allclose(coarse.values, (means - means.mean(0)) / means.std(0), atol=0.01)
    np.testing.assert_allclose(coarse.nodes["weight"], areas / areas.sum(), rtol=0.01)


@pytest.mark.parametrize("season", [None, "Dec-Jan"])
def test_a_shuffled_station_table_gives_its_grids_network(grid, smooth, season):
    field = grid(smooth(360, 3, 4))
    table = field.to_dataframe().reset_index().sample(frac=1, random_state=0)
    table["station"] = [f"{row.lat:02.0f}N {row.lon:02.0f}E" for row in table.itertuples()]
    expected, network = (ip.climate_network(each, 0.3, season=season) for each in (field, table))
    pd.testing.assert_frame_equal(network.edges[expected.edges.columns], expected.edges, atol=1e-4)
    assert network.edges["station_a"][0] == "00N 00E"


def test_distant_namesakes_are_two_nodes_and_a_drifting_buoy_is_one(grid, noise):
    table = grid(noise(120, 1, 3)).to_dataframe().reset_index()
    table["station"] = np.where(table["lon"] < 10, "Springfield", "Buoy")
    table.loc[table["station"] == "Buoy", "lat"] = np.linspace(-3, 3, 120)
    nodes = prepare_anomalies(table).nodes
    assert nodes["station"].to_list() == ["Buoy", "Springfield", "Springfield"]
    assert nodes["lon"].to_list() == [10, 0, 5]
    assert len(prepare_anomalies(table[table["lon"] < 10].assign(station="")).nodes) == 2


@pytest.mark.parametrize("as_table", [False, True])
@pytest.mark.parametrize("zone", ["Asia/Kolkata", "Europe/Berlin", "Pacific/Auckland", "EST"])
def test_monthly_stamps_at_local_midnight_keep_their_month(grid, noise, zone, as_table):
    field = grid(noise(240, 2, 2))
    zoned = field.assign_coords(time=field.indexes["time"].tz_localize(zone))
    source = zoned.to_dataframe().reset_index() if as_table else zoned
    expected = prepare_anomalies(field, season="JJA").values
    np.testing.assert_allclose(prepare_anomalies(source, season="JJA").values, expected, atol=1e-5)


def test_a_mean_stamped_with_its_months_last_step_stays_in_that_month(grid, noise):
    field = grid(noise(240, 2, 2), "ME")
    field["time"] = field["time"] + np.timedelta64(18, "h")
    assert prepare_anomalies(field, season="Jun").span[0] == "1980-06-30 18:00"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"region": "50,60,0,10"}, "is empty. Choose one within 0, 10, 0, 15"),
        ({"region": "0,1,0,1"}, "two nodes or more.*Widen the region"),
        ({"region": "10,0,0,10"}, "south, north, west, east"),
        ({"season": "Jan"}, "data at 5 times.*wider season"),
        ({"season": "wet"}, "not a season"),
        ({"period": "1981-01/1981-06"}, "has 6 times.*Lengthen"),
        ({"period": 1950}, "no data in the period.*runs from 1980-01-01"),
        ({"period": "last year"}, "not a period"),
        ({"window": 5}, "has 5 times.*Lengthen"),
        ({"window": "10y"}, "longer than the record"),
        ({"stride": 3}, "needs a window"),
        ({"coarsen": 1.5}, "whole number"),
        ({"solver": "bdc"}, "bcd"),
        ({"criterion": "aic"}, "ebic"),
        ({"resamples": 1}, "2 resamples or more"),
        ({"resamples": -1}, "2 resamples or more"),
        ({"resamples": 4, "seed": -1}, "seed"),
    ],
    ids=str,
)
def test_a_request_that_cannot_be_met_says_what_to_change(grid, noise, options, message):
    with pytest.raises(ip.InputError, match=message):
        ip.climate_network(grid(noise(60, 3, 4)), **options)


def test_too_many_nodes_name_the_solver_that_takes_them(grid, noise):
    field = grid(noise(20, 101, 100), "YS", lat=np.linspace(0, 50, 101), lon=np.arange(100.0))
    with pytest.raises(ip.InputError, match=r"10,100 nodes are too many.*neighbourhood"):
        ip.climate_network(field, coarsen=1)
    assert len(ip.climate_network(field, solver="neighbourhood").nodes) == 10_100
