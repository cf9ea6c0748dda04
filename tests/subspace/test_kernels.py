import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import pairwise_kernels

from manifold_fast._subspace.feature_spaces import kernel_space
from manifold_fast._subspace.kernels import Kernel, KernelColumns


@pytest.mark.parametrize("name", ["poly", "rbf", "laplacian", "sigmoid", "cosine", "chi2"])
@pytest.mark.parametrize("left", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("right", [np.asarray, sp.csr_array])
def test_kernels_match_their_definitions(name, left, right):
    X = np.random.default_rng(0).uniform(size=(30, 4))
    X[3, 1] = 0
    matrix = KernelColumns(Kernel(name, 0.7), right(X[10:]))(left(X[:10]))
    expected = pairwise_kernels(X[:10], X[10:], name, filter_params=True, gamma=0.7)
    assert_allclose(matrix, expected, atol=1e-13)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rbf_survives_offsets_units_and_outliers(dtype):
    X = np.random.default_rng(0).normal(size=(40, 3)) + 1e3
    X = (np.r_[X, [[1e9, 2e9, 3e9]]] * 1e20).astype(dtype)
    kernel = Kernel.for_rows(X, "rbf")
    expected = np.exp(-kernel.gamma * cdist(X, X, "sqeuclidean"))
    assert np.median(expected) == pytest.approx(np.exp(-1), abs=0.05)
    assert_allclose(KernelColumns(kernel, X)(X, dtype), expected, atol=1e-12)
    assert_allclose(KernelColumns(kernel, X[:40])(X, dtype), expected[:, :40], atol=1e-5)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_a_bandwidth_beyond_the_range_of_float64_is_refused(unit):
    with pytest.raises(ValueError, match="Rescale"):
        Kernel.for_rows(np.random.default_rng(0).normal(size=(30, 3)) * unit, "rbf")


@pytest.mark.parametrize("name", ["rbf", "poly", "sigmoid"])
def test_kernel_features_give_the_positive_part_and_lift_back_to_rows(name):
    rng = np.random.default_rng(0)
    rows, centring = rng.normal(size=(80, 3)), np.eye(80) - 1 / 80
    space = kernel_space(rows, Kernel(name, 0.5), None, 0)
    features = space.features
    matrix = pairwise_kernels(rows, metric=name, gamma=0.5)
    values, vectors = np.linalg.eigh(centring @ matrix @ centring)
    assert_allclose(features @ features.T, vectors * values.clip(0) @ vectors.T, atol=1e-7)
    centre, directions = features[:9].mean(axis=0), features.T @ rng.normal(size=(80, 2))
    assert_allclose(
        space.back_project(centre, directions)(rows), (features - centre) @ directions, atol=1e-6
    )


@pytest.mark.parametrize(("offset", "dtype"), [(5e6, np.float64), (0, np.float32), (9, np.float32)])
def test_a_given_kernel_keeps_its_components_and_drops_its_rounding(offset, dtype):
    rows = np.random.default_rng(0).normal(size=(600, 5)) * [5, 1, 1, 1, 1]
    matrix = ((rows + offset) @ (rows + offset).T).astype(dtype)
    features = kernel_space(matrix, Kernel("precomputed", 1), None, 0).features
    expected = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False)
    assert_allclose(np.linalg.svd(features, compute_uv=False), expected, rtol=1e-3)


def test_a_negative_kernel_has_no_features():
    rows = np.random.default_rng(0).normal(size=(600, 5))
    assert not kernel_space(-rows @ rows.T, Kernel("precomputed", 1), None, 0).features.any()
