from typing import Literal

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal
from scipy.sparse.csgraph import connected_components

import manifold_fast as mf
from manifold_fast._input.duplicates import first_duplicates
from manifold_fast._input.memory import require_memory
from manifold_fast._input.parameters import conforms
from manifold_fast._input.rows import check_rows
from manifold_fast._types import Count, FloatArray, Fraction, Positive, Seed

pytestmark = pytest.mark.usefixtures("instruction_set")

few_values = arrays(
    st.sampled_from([np.float32, np.float64]),
    array_shapes(min_dims=2, max_dims=2, max_side=20),
    elements=st.sampled_from([0.0, -0.0, 1.0]),
)


@given(few_values)
def test_first_duplicates_equal_a_naive_search(X):
    expected = (X[:, None] == X[None]).all(axis=2).argmax(axis=1)
    assert_array_equal(first_duplicates(X), expected)
    stored_zeros = sp.csr_array(X + 1)
    stored_zeros.data -= 1
    assert_array_equal(first_duplicates(stored_zeros), expected)


@pytest.mark.parametrize("k", [1, 2, 7])
def test_components_equal_scipys(k):
    X = np.random.default_rng(k).normal(size=(400, 2)) + 40 * (np.arange(400) % 3)[:, None]
    graph = mf.neighbor_graph(X, k)
    assert_array_equal(graph.component_labels(), connected_components(graph.to_sparse())[1])


@pytest.mark.parametrize(
    "table",
    [
        np.ma.masked_equal([[1, 2], [3, -9]], -9),
        pd.DataFrame({0: [1, 3], 1: pd.array([2, None], dtype="Int64")}),
        [[1, 2], [3, None]],
    ],
)
def test_every_form_of_a_missing_value_is_located(table):
    with pytest.raises(ValueError, match="NaN at row 1, column 1"):
        check_rows(table)


def test_foreign_byte_order_and_unaligned_memory_are_read_rightly():
    X = np.arange(6.0).reshape(3, 2)
    unaligned = np.frombuffer(b"x" + X.tobytes(), offset=1).reshape(3, 2)
    for table in (X.astype(X.dtype.newbyteorder()), unaligned):
        assert_array_equal(check_rows(table), X)
        assert check_rows(table).flags.aligned


def test_a_dense_copy_of_a_sparse_matrix_is_an_array():
    rows = check_rows(sp.csr_matrix(np.eye(3)).todense())
    assert type(rows) is np.ndarray
    assert_array_equal(rows, np.eye(3))


def test_repeated_sparse_entries_are_summed_in_a_copy():
    X = sp.csr_array(([1.0, 2.0, 4.0], [1, 0, 1], [0, 3]), shape=(1, 2))
    assert_array_equal(check_rows(X).data, [2, 5])
    assert_array_equal(X.data, [1, 2, 4])


def test_a_sparse_index_out_of_range_is_refused():
    X = sp.csr_array(np.eye(3))
    X.indices[1] = 1000
    with pytest.raises(ValueError, match="ind"):
        check_rows(X)


@pytest.mark.parametrize(
    ("hint", "valid", "invalid"),
    [
        (Count, [1, np.int8(3)], [0, 2.0, "1", None]),
        (Positive, [1, 1e-300, np.float32(2)], [0, np.inf, np.nan]),
        (Fraction | Literal["auto"], [0, 1.0, "auto"], [1.1, "Auto", np.ones(2)]),
        (Seed, [None, 0, np.random.RandomState(0)], [-1, 2**32, "0"]),
        (FloatArray, [np.ones(2), [1.0], pd.DataFrame([1])], ["pca", 1.0]),
    ],
)
def test_annotations_state_what_is_valid(hint, valid, invalid):
    assert all(conforms(value, hint) for value in valid)
    assert not any(conforms(value, hint) for value in invalid)


def test_a_job_beyond_memory_is_refused_with_its_estimate():
    with pytest.raises(MemoryError, match=r"1,000,000\.0 GB.*Use landmarks"):
        require_memory(1e15, "This job", "Use landmarks.")


@pytest.mark.parametrize(("value", "problem"), [(pd.NA, "NaN"), (pd.Timestamp("2020"), "a time")])
def test_other_cells_that_are_not_numbers_are_named(value, problem):
    with pytest.raises(ValueError, match=f"{problem}.* at row 1, column 'b'"):
        check_rows(pd.DataFrame({"a": [1.0, 2.0], "b": [3.0, value]}))
