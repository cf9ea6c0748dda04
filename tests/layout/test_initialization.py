import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.manifold import SpectralEmbedding
from support.estimators import shape_error
from support.manifolds import affine_error

import manifold_fast as mf
from manifold_fast._graph.symmetrize import symmetrize
from manifold_fast._layout.initialization import initial_layout
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import find_points

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 8)) * [5, 3, 1, 1, 1, 1, 1, 1] @ np.linalg.qr(RNG.normal(size=(8, 8)))[0]


def start(init, rows, metric="euclidean", n_components=2):
    points, graph = find_points(rows, Metric.of(metric), 10)
    affinity = symmetrize(graph.indices, np.ones(graph.indices.shape, np.float32), "mean")
    random = np.random.RandomState(0)
    return initial_layout(init, points, affinity, n_components, random, spread=1)


def error(layout, rows):
    return shape_error(layout, PCA(2).fit_transform(rows))


@pytest.mark.parametrize(
    "rows",
    [
        X,
        X + 1e8,
        (X * 1e20).astype("f4"),
        (X * 1e-20).astype("f4"),
        sp.csr_array(np.c_[X, np.full(400, 1.7e9)]),
        np.r_[X, np.full((1, 8), 1e12)],
        sp.csr_array(np.r_[X, np.full((1, 8), 1e12)]),
    ],
)
def test_pca_start_ignores_offsets_units_and_outliers(rows):
    layout = start("pca", rows)
    assert layout.dtype == np.float32
    assert 0.9 < layout[:400, 0].std() < 1.01
    assert error(layout[:400], X) < 0.02


def test_pca_start_follows_the_metric():
    assert error(start("pca", cdist(X, X), "precomputed"), X) < 0.1
    directions = X / np.linalg.norm(X, axis=1, keepdims=True)
    assert error(start("pca", X, "cosine"), directions) < 0.02
    assert error(start("pca", sp.csr_array(X), "cosine"), directions) < 0.02


def test_spectral_start_unrolls_each_piece_and_parts_them():
    along, across = RNG.uniform(size=(2, 1000)) * [[1.9 * np.pi], [4]]
    tube = np.c_[np.cos(along), np.sin(along), across]
    truth = np.c_[along, across]
    limit = affine_error(SpectralEmbedding(n_neighbors=11).fit_transform(tube), truth) + 0.05
    assert affine_error(start("spectral", tube), truth) < limit < affine_error(tube[:, :2], truth)
    inner, outer = np.split(start("spectral", np.r_[tube, tube * [3, 3, 1]]), 2)
    assert affine_error(inner, truth) < limit
    assert np.linalg.norm(inner.mean(axis=0) - outer.mean(axis=0)) > 3 * inner.std(axis=0).max()


@pytest.mark.parametrize("init", ["pca", "spectral", "random"])
@pytest.mark.parametrize(
    "rows", [X[:2], X[:3], X[:, :1].copy(), np.eye(6), sp.csr_array(np.eye(40))]
)
def test_degenerate_rows_start_apart_on_every_axis(init, rows):
    layout = start(init, rows, n_components=4)
    assert np.isfinite(layout).all()
    assert np.ptp(layout, axis=0).all()
    assert len(np.unique(layout, axis=0)) == rows.shape[0]


def test_a_given_start_is_checked_and_follows_the_distinct_rows():
    given = RNG.normal(size=(401, 2)).astype("f4")
    assert_array_equal(start(given, np.r_[X[:1], X]), np.delete(given, 1, axis=0))
    with pytest.raises(ValueError, match=r"init.*\(400, 2\)"):
        start(given, X)


@pytest.mark.parametrize("kind", [mf.TSNE, mf.SNE, mf.UMAP, mf.LargeVis])
@pytest.mark.parametrize("slopes", [(0, 0), (1, 0), (1, 3)])
def test_a_start_that_lacks_an_axis_still_unfolds(kind, slopes):
    rows = np.random.default_rng(0).uniform(size=(150, 2))
    Y = kind(init=3 + rows[:, :1] * slopes, random_state=0).fit_transform(rows)
    assert mf.trustworthiness(rows, Y) > 0.9
