import numpy as np
from hypothesis import given, settings
from hypothesis.extra import numpy as arrays

from websim.core.arrays import distinct


@settings(derandomize=True, deadline=None)
@given(arrays.arrays(arrays.integer_dtypes(), arrays.array_shapes(min_side=0, max_dims=2)))
def test_distinct_values_are_numpys(values):
    once, places = distinct(values)
    assert once.tolist() == np.unique(values).tolist()
    assert once[places].tolist() == values.tolist()
