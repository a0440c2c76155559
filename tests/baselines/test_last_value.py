import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from isopleth.baselines.last_value import last_value

rows = st.tuples(st.integers(0, 3), st.booleans(), st.floats(-9, 9) | st.just(np.nan))


@given(st.lists(rows, min_size=1, max_size=40))
def test_it_equals_a_search_back_through_the_stream(table):
    station, later, y = map(np.array, zip(*table, strict=True))
    moments, expected = later.cumsum(), []
    for i in range(len(y)):
        earlier = np.isfinite(y) & (moments < moments[i])
        expected.append([np.nan, *y[earlier], *y[earlier & (station == station[i])]][-1])
    np.testing.assert_array_equal(last_value(y, [station], moments), expected)
