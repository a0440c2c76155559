import numpy as np
import pytest

from isopleth import read_observations
from isopleth.stream.left_out import map_kernel
from isopleth.stream.playback import Playback
from isopleth.stream.problem import pose
from isopleth.stream.seasons import Seasons
from isopleth.stream.surface import MapKernel, Surface, level, placed, weights


def posed(table, target):
    return pose(read_observations(table), target)


@pytest.fixture(scope="module")
def surface(buoys):
    problem = posed(buoys, "truth")
    playback = Playback(problem)
    playback.seek(9000)
    model = playback.model
    return Surface.of(map_kernel(problem, 9000), model.prototypes_, model.prototype_targets_, 299)


def test_the_map_recovers_the_sea_between_buoys_across_the_dateline(surface):
    lat, lon = np.array([-2.0, 2.0]), np.arange(167.5, 200, 5)
    truth = 26 + 2 * np.sin(299 / 30 + lon / 15) + lat[:, None] / 4
    np.testing.assert_allclose(surface.on_grid(lat, lon).mean, truth, atol=0.2)
    np.testing.assert_allclose(surface.on_grid(lat, lon - 360).mean, truth, atol=0.2)


def test_far_from_the_buoys_it_is_unsupported_and_unsure(surface):
    mean, std, support = (each[:, 0] for each in surface.on_grid(np.r_[0.0, 80], np.r_[180.0]))
    assert support[1] < 1e-4 < 0.5 < support[0]
    assert std[1] > 2 * std[0]
    assert 22 < mean[1] < 30


def test_the_matrix_product_equals_the_kernel_sum():
    rng = np.random.default_rng(0)
    places, values = rng.uniform(0, 10, (60, 4)), rng.normal(size=60)
    kernel, lat, lon = MapKernel(np.array([5.0, 1, 2, 4]), 1.0), np.r_[2.0, 7], np.r_[1.0, 4, 9]
    surface = Surface.of(kernel, places, values, day=10, depth=3)
    for i, j in np.ndindex(2, 3):
        weight = weights((placed(places, 4) - [10, lat[i], lon[j], level(3)]).T, kernel.bandwidths)
        expected = np.average(values, weights=weight)
        assert surface.on_grid(lat, lon).mean[i, j] == pytest.approx(expected, abs=1e-4)
        assert surface.nearest_on_grid(lat, lon)[i, j] == values[weight.argmax()]


def test_the_bandwidths_stretch_along_the_direction_in_which_the_field_is_flat(buoys):
    table = buoys[buoys["lon"] < 185].assign(lon=lambda t: 160 + (t["lon"] - 160) * 0.8)
    noise = np.random.default_rng(0).normal(0, 0.1, len(table))
    _, lat, lon = map_kernel(posed(table.assign(v=table["lat"] + noise), "v"), 4096).bandwidths
    assert lon > 2 * lat


def test_the_bandwidths_do_not_see_the_future(buoys):
    changed = buoys.assign(sst=buoys["sst"].where(buoys.index < 2100, buoys["air"]))
    first, second = (map_kernel(posed(table, "sst"), 2100) for table in (buoys, changed))
    np.testing.assert_array_equal(np.hstack(first), np.hstack(second))


def test_each_place_has_its_own_seasonal_cycle(buoys):
    day = np.arange(len(buoys)) // 30
    cycle = buoys["lon"] + buoys["lat"] * np.sin(2 * np.pi * day / 365.2425)
    problem = posed(buoys.assign(v=cycle + 0.3 * buoys["air"]), "v")
    np.testing.assert_allclose(Seasons.of(problem).usual(problem.X), cycle, atol=0.25)
