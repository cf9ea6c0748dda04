"""The quick conversion of ordinary input, against scikit-learn's and SciPy's."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn.utils import check_array

from manifold_fast._input.rows import check_rows, private_copy

pytestmark = pytest.mark.usefixtures("instruction_set")

VALUES = np.arange(24).reshape(6, 4) % 5


@pytest.mark.parametrize("container", [np.array, np.asfortranarray, pd.DataFrame, sp.csr_matrix])
@pytest.mark.parametrize("dtype", ["f8", "f4", "i8", "u1", "?"])
def test_types_are_those_of_check_array(container, dtype):
    X = container(VALUES.astype(dtype))
    rows = check_rows(X)
    assert rows.dtype == check_array(X, accept_sparse=True, dtype=["f8", "f4"]).dtype
    assert_array_equal(rows.toarray() if sp.issparse(X) else rows, VALUES.astype(dtype))
    assert sp.issparse(X) or rows.flags.c_contiguous


@pytest.mark.parametrize("other", ["f8", "f2", "i8", "i2", "?"])
def test_a_frame_of_mixed_types(other):
    frame = pd.DataFrame(VALUES).astype({0: "f4", 1: "f4", 2: "f4", 3: other})
    expected = check_array(frame, dtype=[np.float64, np.float32])
    assert_array_equal(check_rows(frame), expected, strict=True)


@pytest.mark.parametrize("container", [np.array, sp.csr_array])
@pytest.mark.parametrize(("shape", "problem"), [((1, 3), "1 sample"), ((3, 0), "0 feature")])
def test_too_little_input_is_refused(container, shape, problem):
    with pytest.raises(ValueError, match=problem):
        check_rows(container(np.ones(shape)), min_rows=2)


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize(("width", "dtype"), [("i4", "f4"), ("i4", "f8"), ("i8", "f4")])
def test_sparse_rows_of_any_length_are_sorted(width, dtype, repeats):
    rng = np.random.default_rng(0)
    lengths = np.r_[0, 0, 255, 256, 257, 900, rng.integers(0, 40, 4000), 3, 0]
    columns = np.concatenate([rng.choice(1000, length, repeats) for length in lengths])
    values = rng.integers(1, 99, len(columns)).astype(dtype)
    X = sp.csr_array((values, columns, np.r_[0, lengths.cumsum()]), (len(lengths), 1000))
    X.indices, X.indptr = X.indices.astype(width), X.indptr.astype(width)
    expected, before = X.copy(), X.copy()
    expected.sum_duplicates()
    rows = check_rows(X)
    for name in ("indptr", "indices", "data"):
        assert_array_equal(getattr(rows, name), getattr(expected, name))
        assert_array_equal(getattr(X, name), getattr(before, name))
    assert np.shares_memory(check_rows(expected).indices, expected.indices)


def test_one_fall_among_empty_rows_is_seen():
    X = sp.csr_array(([1.0, 2, 3, 4], [2, 0, 2, 1], [0, 0, 1, 1, 1, 4, 4]), (6, 3))
    assert_array_equal(check_rows(X).indices, [2, 0, 1, 2])


@pytest.mark.parametrize(
    ("offsets", "columns", "problem"),
    [
        ([0, 1, 2], [0, -1], "indices must be >= 0"),
        ([0, 1, 2], [3, 0], "indices must be < 3"),
        ([0, 3, 2], [0, 1], "non-decreasing"),
        ([0, 2, 0], [0, 1], "non-decreasing"),
    ],
)
def test_a_broken_sparse_matrix_is_refused(offsets, columns, problem):
    X = sp.csr_array(np.eye(2, 3))
    X.indptr, X.indices = np.array(offsets, np.int32), np.array(columns, np.int32)
    with pytest.raises(ValueError, match=problem):
        check_rows(X)


def test_a_private_copy_shares_nothing():
    X = np.random.default_rng(0).integers(0, 3, (701, 503), np.uint8)
    matrix = sp.csr_array(X, dtype=float)
    kept = private_copy(matrix)
    pairs = [(getattr(matrix, name), getattr(kept, name)) for name in ("indptr", "indices", "data")]
    for given, copied in [(X, private_copy(X)), *pairs]:
        assert_array_equal(copied, given, strict=True)
        assert not np.shares_memory(given, copied)
