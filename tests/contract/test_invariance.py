"""What must not change a result."""

from functools import cache

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from support.awkward_inputs import CASES
from support.estimators import (
    ORDER_DEPENDENT,
    assert_same_result,
    each,
    each_estimator,
    labels_for,
    make,
    outcome,
)

X = CASES["baseline"]()[0]
y = labels_for(X)


@cache
def control(kind):
    return outcome(make(kind), X, y)


@each_estimator
@settings(max_examples=4)
@given(st.floats(-30, 30), st.floats(-1e6, 1e6), st.integers(0, 99))
def test_any_unit_and_origin(kind, log_unit, distance, seed):
    origin = distance * np.random.default_rng(seed).normal(size=X.shape[1])
    moved = (X + origin) * 10**log_unit
    assert_same_result(kind, outcome(make(kind), moved, y), control(kind), X)


@each(lambda kind: kind.__name__ not in ORDER_DEPENDENT)
@settings(max_examples=3)
@given(st.integers(0, 99))
def test_any_order_of_rows(kind, seed):
    order = np.random.default_rng(seed).permutation(len(X))
    result = outcome(make(kind), X[order], y[order])[np.argsort(order)]
    assert_same_result(kind, result, control(kind), X)
