"""The kernels on neighbourhoods against plain NumPy."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

from manifold_fast._graph.barycentric import barycentric_weights
from manifold_fast._graph.local_grams import small_eigenpairs
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import find_points
from manifold_fast._spectral.alignment import Patches, orthonormalize
from manifold_fast._spectral.localization import Repairs


@pytest.mark.parametrize("form", ["float64", "float32", "sparse"])
@pytest.mark.parametrize(("n_features", "k"), [(1, 1), (3, 12), (21, 7)])
def test_barycentric_weights(instruction_set, form, n_features, k):
    X = np.random.default_rng(0).normal(size=(203, n_features)).astype(np.float32)
    X[:, 1:] *= X[:, 1:] > 0
    rows = sp.csr_array(X) if form == "sparse" else X.astype(form)
    points, graph = find_points(rows, Metric(), k)
    differences = X[graph.indices].astype(np.float64) - X[:, None]
    grams = differences @ differences.transpose(0, 2, 1)
    grams += 1e-3 * np.trace(grams, axis1=1, axis2=2)[:, None, None] * np.eye(k)
    expected = np.linalg.solve(grams, np.ones(k))
    expected /= expected.sum(axis=1, keepdims=True)
    assert_allclose(barycentric_weights(points, graph), expected, atol=1e-10)


@pytest.mark.parametrize(("size", "rank"), [(1, 1), (5, 0), (12, 2), (13, 13), (40, 25)])
def test_small_eigenpairs(instruction_set, size, rank):
    roots = np.random.default_rng(0).normal(size=(19, size, rank))
    matrices = roots @ roots.transpose(0, 2, 1) * 1e40
    values, vectors = small_eigenpairs(matrices, size)
    # Rotations stop once every coupling is below four roundings of the trace.
    bound = 4 * np.finfo(float).eps * np.sqrt(size) * np.trace(matrices, axis1=1, axis2=2).max()
    assert_allclose(values, np.linalg.eigvalsh(matrices)[:, ::-1], rtol=0, atol=bound)
    assert_allclose(vectors @ matrices, values[:, :, None] * vectors, rtol=0, atol=bound)
    assert_allclose(vectors @ vectors.transpose(0, 2, 1) - np.eye(size), 0, atol=1e-13)


def test_orthonormalize_is_a_thin_qr_that_zeroes_dependent_rows(instruction_set):
    vectors = np.random.default_rng(0).normal(size=(11, 5, 9))
    vectors[:, 2] = vectors[:, 0] - 3 * vectors[:, 1]
    expected = np.linalg.qr(vectors[:, [0, 1, 3, 4]].transpose(0, 2, 1))[0]
    result = orthonormalize(vectors)
    assert not result[:, 2].any()
    assert_allclose(np.abs(result[:, [0, 1, 3, 4]] @ expected) - np.eye(4), 0, atol=1e-13)


@pytest.mark.parametrize("complement", [False, True])
def test_alignment_sums_the_patches(instruction_set, complement):
    rng, n = np.random.default_rng(0), 700
    points, graph = find_points(rng.normal(size=(n, 4)), Metric(), 6)
    patches = Patches(points, np.arange(n), graph, np.zeros(n, int), Repairs(False))
    vectors = rng.normal(size=(n, 3, 7))
    expected = np.zeros((n, n))
    for patch, V in zip(patches.indices, vectors, strict=True):
        expected[np.ix_(patch, patch)] += np.eye(7) - V.T @ V if complement else V.T @ V
    assert_allclose(patches.align(vectors, complement=complement).toarray(), expected, atol=1e-12)
