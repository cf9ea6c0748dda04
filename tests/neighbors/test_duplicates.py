"""Rows that are equal up to rounding, and rows that only look so."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from manifold_fast._input.duplicates import first_duplicates, hash_rows
from manifold_fast._search.duplicates import first_equal_up_to_rounding
from manifold_fast._search.metric import Metric

pytestmark = pytest.mark.usefixtures("instruction_set")

rng = np.random.default_rng(0)
X = rng.normal(size=(300, 12))


def rounded(rows, size):
    return rows * (1 + size * np.random.default_rng(1).uniform(-1, 1, rows.shape))


def test_a_hash_depends_on_the_values_alone():
    rows = rng.integers(-3, 4, (50, 21)) * (rng.random((50, 21)) < 0.2)
    expected = hash_rows(rows.astype("f8"))
    for same in *map(rows.astype, ["f2", "f4", "i1"]), sp.csr_array(rows.astype("f4")):
        assert_array_equal(hash_rows(same), expected)
    assert_array_equal(hash_rows(rows > 0), hash_rows((rows > 0).astype("f8")))


def test_many_rows_are_matched_across_the_threads_tables():
    rows = rng.integers(0, 300, (70_000, 2)).astype("f4")
    rows[rows == 0] = np.nan
    _, first, inverse = np.unique(np.nan_to_num(rows) @ [1, 300], True, True)
    assert_array_equal(first_duplicates(rows), first[inverse])


@pytest.mark.parametrize("layout", [np.asarray, sp.csr_array])
@pytest.mark.parametrize(("dtype", "size"), [("f4", 2e-7), ("f8", 1e-14), ("f8", 2e-7)])
@pytest.mark.parametrize("unit", [1e-20, 1, 1e20])
def test_every_row_may_have_near_duplicates(layout, dtype, size, unit):
    rows = layout(rounded(np.tile(X * unit, (20, 1)), size).astype(dtype))
    assert_array_equal(first_equal_up_to_rounding(rows, Metric()), np.arange(6000) % 300)


def test_near_duplicates_show_in_a_distance_matrix():
    rows = rounded(np.tile(X, (2, 1)), 1e-7)
    first = first_equal_up_to_rounding(cdist(rows, rows), Metric("precomputed"))
    assert_array_equal(first, np.arange(600) % 300)


@pytest.mark.parametrize("name", ["cosine", "correlation"])
@pytest.mark.parametrize("n_directions", [1, 300])
def test_parallel_rows_are_found_without_a_search(name, n_directions):
    directions = np.arange(3000) % n_directions
    shifts = rng.normal(size=(3000, 1)) * (name == "correlation")
    rows = ((X[directions] + shifts) * rng.uniform(0.1, 10, (3000, 1))).astype("f4")
    assert_array_equal(first_equal_up_to_rounding(rows, Metric(name)), directions)


DIFFERENT = {
    "offset in single precision": (X * 30 + 1e8).astype("f4"),
    "offset and an outlier": np.r_[X + 1e9, np.zeros((1, 12))],
    "two far groups": np.r_[X[:150] + 1e9, X[150:] - 1e9],
    "a far group": np.r_[X[:200], X[200:] + 1e8],
    "a time column": np.c_[X, 1.7e9 + np.repeat(rng.uniform(0, 3e7, 150), 2)],
    "a tiny group at the origin": np.r_[X[:200], X[200:] * 1e-12],
    "steps of one rounding": 1 + np.arange(3000, dtype="f4")[:, None] * np.finfo("f4").eps,
}


@pytest.mark.parametrize("case", DIFFERENT)
def test_real_differences_are_kept(case):
    rows = DIFFERENT[case]
    assert_array_equal(first_equal_up_to_rounding(rows, Metric()), np.arange(len(rows)))


def test_an_outlier_does_not_merge_the_rest_of_a_distance_matrix():
    rows = np.r_[X, np.full((1, 12), 1e9)]
    first = first_equal_up_to_rounding(cdist(rows, rows), Metric("precomputed"))
    assert_array_equal(first, np.arange(301))
