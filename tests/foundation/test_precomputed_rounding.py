"""The scan of a precomputed matrix lets rounding through, and nothing else."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from manifold_fast._input.precomputed import check_distance_matrix, check_symmetric

X = np.random.default_rng(0).normal(size=(530, 100))
SETS = {
    "plain": X,
    "offset": X + 3,
    "near copies": np.r_[X[:300], X[:200] + 1e-4],
    "far cluster": np.r_[X[:400], X[400:] + 1000],
    "outlier": np.r_[np.full((1, 100), 1e9), X],
    "tiny": X * 1e-12,
}


def by_dot_products(rows):
    rows = rows.astype(np.float32)
    norms = (rows**2).sum(axis=1)
    return np.sqrt(np.maximum(norms[:, None] - 2 * rows @ rows.T + norms, 0))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", SETS)
def test_accepts_float32_arithmetic(instruction_set, name, dtype):
    distances = by_dot_products(SETS[name]).astype(dtype)
    assert check_distance_matrix(distances) is distances


def test_accepts_float32_cosines_and_kernels():
    unit = (X / np.linalg.norm(X, axis=1, keepdims=True)).astype(np.float32)
    distances = 1 - unit @ unit.T
    assert distances.min() < 0
    assert check_distance_matrix(distances).min() == 0
    check_symmetric(np.exp(-(by_dot_products(X + 3) ** 2) / 4), "kernel")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", ["plain", "outlier", "tiny"])
@pytest.mark.parametrize("entry", [(1, 2), (17, 529), (528, 529), (400, 255)])
def test_finds_one_bad_entry_even_beside_an_outlier(instruction_set, name, entry, dtype):
    distances = cdist(SETS[name], SETS[name]).astype(dtype)
    named = rf"\({min(entry)}, {max(entry)}\)"
    for factor, message in ((1.001, named), (np.nan, named), (-1, "Negative")):
        spoiled = distances.copy()
        spoiled[entry] *= factor
        with pytest.raises(ValueError, match=message):
            check_distance_matrix(spoiled)


def test_an_outlier_hides_no_diagonal():
    distances = cdist(SETS["outlier"], SETS["outlier"])
    distances[5, 5] = 1
    with pytest.raises(ValueError, match=r"\(5, 5\)"):
        check_distance_matrix(distances)


@pytest.mark.parametrize("empty", [0, np.nan])
def test_mirrors_either_triangle(empty):
    distances = cdist(X[:30], X[:30])
    half = np.where(np.tri(30, dtype=bool), distances, empty)
    assert_array_equal(check_distance_matrix(half), distances)
    assert_array_equal(check_distance_matrix(half.T.copy()), distances)
