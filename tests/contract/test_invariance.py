"""What must not change a result."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from support.control import BASELINE, LABELS, control
from support.estimators import (
    ORDER_DEPENDENT,
    assert_same_result,
    each,
    each_estimator,
    make,
    outcome,
)


@each_estimator
@settings(max_examples=4)
@given(st.floats(-30, 30), st.floats(-1e6, 1e6), st.integers(0, 99))
def test_any_unit_and_origin(kind, log_unit, distance, seed):
    origin = distance * np.random.default_rng(seed).normal(size=BASELINE.shape[1])
    moved = (BASELINE + origin) * 10**log_unit
    assert_same_result(kind, outcome(make(kind), moved, LABELS), control(kind), BASELINE)


@each(lambda kind: kind.__name__ not in ORDER_DEPENDENT)
@settings(max_examples=3)
@given(st.integers(0, 99))
def test_any_order_of_rows(kind, seed):
    order = np.random.default_rng(seed).permutation(len(BASELINE))
    result = outcome(make(kind), BASELINE[order], LABELS[order])[np.argsort(order)]
    assert_same_result(kind, result, control(kind), BASELINE)
