"""Local geometry follows the metric."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist
from support.manifolds import affine_error, cylinder

import manifold_fast as mf

X, TRUTH = cylinder()
GEOMETRIC = [mf.LTSA, mf.HessianEigenmaps, mf.LocallyLinearEmbedding, mf.RiemannianManifoldLearning]


@pytest.mark.parametrize("kind", GEOMETRIC)
def test_local_geometry_is_that_of_the_metric(kind):
    units, new = np.array([1, 1e3, 1e-3]), cylinder(20, seed=1)[0]
    plain = kind(n_neighbors=12).fit(X)
    scaled = kind(n_neighbors=12, metric="seuclidean", metric_params={"V": units**2}).fit(X * units)
    placed = scaled.transform(np.r_[X, new] * units), plain.transform(np.r_[X, new])
    assert_allclose(*map(pdist, placed), atol=1e-5)


@pytest.mark.parametrize("kind", [mf.LTSA, mf.HessianEigenmaps, mf.RiemannianManifoldLearning])
def test_a_patch_of_the_globe_across_the_date_line(kind):
    truth = (TRUTH - TRUTH.mean(axis=0)) / 10
    rows = np.c_[truth[:, 0], truth[:, 1] % (2 * np.pi) - np.pi]
    assert affine_error(kind(metric="haversine").fit_transform(rows), truth) < 0.02


@pytest.mark.parametrize("metric", ["manhattan", lambda a, b: np.abs(a - b).sum()])
def test_any_metric_gives_what_its_distances_give(metric):
    rows = X[:150]
    expected = mf.LTSA(metric="precomputed").fit_transform(cdist(rows, rows, "cityblock"))
    assert_allclose(mf.LTSA(metric=metric).fit_transform(rows), expected, atol=1e-6)
