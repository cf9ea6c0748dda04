import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.manifold import Isomap, LocallyLinearEmbedding, spectral_embedding
from support.manifolds import cylinder, subspace_angle
from support.scatters import (
    assert_same_columns,
    classes,
    knn_weights,
    laplacian,
    lle_weights,
    marginal_weights,
    scatters,
    top,
)

import manifold_fast as mf
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import find_points
from manifold_fast._search.search import NeighborSearch
from manifold_fast._subspace.graph_embedding import Span
from manifold_fast._subspace.marginal_graphs import marginal_graphs

CURVED = cylinder(150)[0]
X, y = classes([30] * 4, 8)
WIDE = np.random.default_rng(0).normal(size=(40, 70))


def complete(X, y):
    return np.full((len(X), len(X)), 1 / len(X))


def within_class(X, y):
    return (y[:, None] == y) / np.bincount(y)[y]


def test_reproduces_pca():
    model = mf.GraphEmbedding(3, intrinsic=complete, penalty="norm", maximize=True)
    expected = PCA(3).fit(X)
    assert_allclose(model.fit_transform(X), expected.transform(X), atol=1e-9)
    assert_allclose(model.eigenvalues_, expected.singular_values_**2)


def test_reproduces_kernel_pca_and_two_dimensional_pca():
    options = {"intrinsic": complete, "penalty": "norm", "maximize": True}
    kernel = mf.GraphEmbedding(3, form="kernel", gamma=0.1, **options).fit_transform(X)
    expected = KernelPCA(3, kernel="rbf", gamma=0.1).fit_transform(X)
    assert_allclose(np.abs(kernel), np.abs(expected), atol=1e-9)
    images = X.reshape(-1, 2, 4)
    tensor = mf.GraphEmbedding((2, 3), form="tensor", **options).fit(images)
    assert_same_columns(tensor.factors_[1], mf.TwoDimensionalPCA(3).fit(images).components_.T)


def test_reproduces_lda_and_its_other_forms():
    options = {"intrinsic": within_class, "penalty": complete}
    Y = mf.GraphEmbedding(3, ridge=0, **options).fit_transform(X, y)
    assert_same_columns(Y, LinearDiscriminantAnalysis().fit_transform(X, y))
    Y = mf.GraphEmbedding(3, form="kernel", ridge=1e-9, kernel="linear", **options).fit_transform(
        X, y
    )
    assert_same_columns(Y, mf.RegularizedLDA(ridge=0).fit_transform(X, y), 1e-6)
    tensor = {"shape": (2, 4), "ridge": 0}
    Y = mf.GraphEmbedding((2, 2), form="tensor", **tensor, **options).fit_transform(X, y)
    assert_same_columns(Y, mf.DATER((2, 2), **tensor).fit_transform(X, y))


def test_reproduces_isomap():
    geodesics = shortest_path(knn_weights(CURVED, 8) * cdist(CURVED, CURVED))
    H = np.eye(150) - 1 / 150
    model = mf.GraphEmbedding(2, intrinsic=-H @ geodesics**2 @ H / 2, form="direct")
    Y = model.fit_transform(CURVED) * np.sqrt(-model.eigenvalues_)
    assert_allclose(Y, Isomap(n_neighbors=8).fit_transform(CURVED), atol=1e-8)


@pytest.mark.parametrize("container", [np.asarray, sp.csr_array])
def test_reproduces_lle(container):
    M = lle_weights(CURVED, 8)
    model = mf.GraphEmbedding(2, intrinsic=container(M + M.T - M.T @ M), form="direct")
    expected = LocallyLinearEmbedding(n_neighbors=8, eigen_solver="dense").fit_transform(CURVED)
    assert_same_columns(model.fit_transform(CURVED), expected, 1e-5)


@pytest.mark.parametrize("container", [np.asarray, sp.csr_array])
def test_reproduces_laplacian_eigenmaps(container):
    W = knn_weights(CURVED, 8)
    model = mf.GraphEmbedding(2, intrinsic=container(W), penalty="degree", form="direct")
    expected = spectral_embedding(W, n_components=2, random_state=0)
    assert_allclose(model.fit_transform(CURVED), expected, atol=1e-6)


@pytest.mark.parametrize("penalty", ["identity", "degree"])
def test_the_sparse_and_dense_solvers_agree_on_a_graph_in_pieces(penalty):
    W = scipy.linalg.block_diag(*(knn_weights(part, 8) for part in np.split(CURVED, [40, 90])))
    dense, sparse = (
        mf.GraphEmbedding(5, intrinsic=graph, penalty=penalty, form="direct").fit(CURVED)
        for graph in (W, sp.csr_array(W))
    )
    assert_allclose(sparse.eigenvalues_, dense.eigenvalues_, atol=1e-9)
    assert subspace_angle(sparse.transform(CURVED), dense.transform(CURVED)) < 1e-6


def test_reproduces_lpp():
    model = mf.GraphEmbedding(3, intrinsic=lambda X, y: knn_weights(X, 10), penalty="degree")
    expected = mf.LocalityPreservingProjection(3, weights="binary").fit_transform(X)
    assert_same_columns(model.fit_transform(X), expected)


def test_lpp_on_the_lda_graph_spans_lda():
    model = mf.GraphEmbedding(3, intrinsic=within_class, penalty="degree", ridge=0).fit(X, y)
    within, between, _ = scatters(X, y)
    assert subspace_angle(model.components_.T, top(between, within, 3)) < 1e-9


@pytest.mark.parametrize("container", [np.asarray, sp.csr_array])
def test_lpp_solves_its_eigenproblem_with_heat_weights(container):
    rows = np.maximum(X - 2, 0)
    edges, squares = knn_weights(rows, 10), cdist(rows, rows, "sqeuclidean")
    W = edges * np.exp(-squares / squares[edges > 0].mean())
    centred = rows - np.average(rows, axis=0, weights=W.sum(axis=1))
    A = top(centred.T * W.sum(axis=1) @ centred, centred.T @ laplacian(W) @ centred, 3)
    model = mf.LocalityPreservingProjection(3, ridge=0)
    assert_same_columns(model.fit_transform(container(rows)), centred @ A)


def test_on_independent_rows_lpp_is_laplacian_eigenmaps_and_npe_is_lle():
    lpp = mf.LocalityPreservingProjection(n_neighbors=6, weights="binary", ridge=0)
    expected = spectral_embedding(knn_weights(WIDE, 6), n_components=2, random_state=0)
    assert_same_columns(lpp.fit_transform(WIDE), expected, 1e-6)
    npe = mf.NeighborhoodPreservingEmbedding(n_neighbors=6, ridge=0)
    expected = LocallyLinearEmbedding(n_neighbors=6, eigen_solver="dense").fit_transform(WIDE)
    assert_same_columns(npe.fit_transform(WIDE), expected, 1e-6)


def test_graph_scatter_across_several_panels():
    rows = np.random.default_rng(0).normal(size=(400, 350))
    span, L = Span.of(rows), laplacian(knn_weights(rows, 3))
    assert_allclose(span.scatter(sp.csr_array(L)) * span.unit**2, rows.T @ L @ rows, atol=1e-8)


@pytest.mark.parametrize(
    "kind",
    [
        mf.LocalityPreservingProjection,
        mf.NeighborhoodPreservingEmbedding,
        mf.MarginalFisherAnalysis,
    ],
)
def test_long_float32_rows_give_the_result_of_float64(kind):
    rows, labels = classes([1000] * 3, 80)
    rows[:, 0], rows[:, 1] = rows[:, 2] + rows[:, 3], 7
    rows = (rows + 10).astype(np.float32)
    single, double = (kind().fit_transform(rows.astype(dtype), labels) for dtype in ("f4", "f8"))
    assert_same_columns(single, double, 1e-4)


def test_a_principal_step_confines_the_axes():
    axes = mf.LocalityPreservingProjection(3, pca_components=3).fit(X).components_
    assert subspace_angle(axes.T, PCA(3).fit(X).components_.T) < 1e-9


def test_mfa_solves_its_eigenproblem_and_is_not_lda():
    L, Lp = map(laplacian, marginal_weights(X, y, 5, 40))
    within, between, total = scatters(X, y)
    A = mf.MarginalFisherAnalysis(6, n_pairs=40, ridge=0.2).fit(X, y).components_.T
    assert_same_columns(A, top(X.T @ Lp @ X, X.T @ L @ X + 0.2 * total.trace() / 8 * np.eye(8), 6))
    assert subspace_angle(A[:, :3], top(between, within, 3)) > 0.05


@pytest.mark.parametrize("sizes", [[30] * 4, [3, 100, 70, 90, 5]])
@pytest.mark.parametrize("apart", [0, 10])
def test_mfa_by_default_links_each_row_to_its_nearest_of_other_classes(sizes, apart):
    rows, labels = classes(sizes, 8)
    rows += apart * labels[:, None]
    distances, is_same = cdist(rows, rows), labels[:, None] == labels
    np.fill_diagonal(distances, np.inf)

    def scatter(is_allowed, count):
        allowed = np.where(is_allowed, distances, np.inf)
        W = (allowed <= np.sort(allowed)[:, [count - 1]]) & (allowed < np.inf)
        W = W | W.T
        for _ in range(3):
            W = W / np.sqrt(np.outer(W.sum(0), W.sum(0)))
        return rows.T @ laplacian(W) @ rows

    A = mf.MarginalFisherAnalysis(4, ridge=0).fit(rows, labels).components_.T
    assert_same_columns(A, top(scatter(~is_same, 20), scatter(is_same, 10), 4), 1e-6)


@pytest.mark.parametrize("n_pairs", [None, 40])
def test_mfa_does_not_search_all_rows_once_for_each_class(n_pairs, monkeypatch):
    sizes, query = [], NeighborSearch.query

    def counted(search, queries, count):
        sizes.append(search.rows.shape[0] + queries.shape[0])
        return query(search, queries, count)

    monkeypatch.setattr(NeighborSearch, "query", counted)
    mf.MarginalFisherAnalysis(2, n_pairs=n_pairs).fit(*classes([5] * 400, 6))
    assert 0 < sum(sizes) < 10 * 2000


def test_mfa_with_full_graphs_is_lda():
    model = mf.MarginalFisherAnalysis(n_neighbors=29, n_pairs=10**4, ridge=0)
    assert_same_columns(model.fit_transform(X, y), LinearDiscriminantAnalysis().fit_transform(X, y))


@pytest.mark.parametrize("n_listed", [1, 6, 30])
@pytest.mark.parametrize("apart", [0, 1, 30])
def test_short_neighbour_lists_are_completed_exactly(n_listed, apart):
    labels = np.repeat(np.arange(4, dtype=np.int32), [1, 3, 60, 90])
    rows = np.random.default_rng(0).normal(size=(154, 3)) + apart * labels[:, None]
    found = marginal_graphs(*find_points(rows, Metric(), n_listed), labels, 5, 40)
    for graph, expected in zip(found, marginal_weights(rows, labels, 5, 40), strict=True):
        assert_allclose(graph.toarray(), expected)


@pytest.mark.slow
def test_a_large_penalty_graph_has_nearly_all_nearest_rows_of_other_classes():
    labels, random = np.arange(21_000, dtype=np.int32) % 3, np.random.default_rng(0)
    rows = random.normal(size=(21_000, 24)) + random.normal(size=(3, 24))[labels]
    penalty = marginal_graphs(*find_points(rows, Metric(), 25), labels, 5, None)[1]
    distances = np.where(labels[:300, None] == labels, np.inf, cdist(rows[:300], rows))
    nearest = np.argpartition(distances, 20)[:, :20]
    assert np.take_along_axis(penalty[:300].toarray() > 0, nearest, axis=1).mean() >= 0.99


def test_copies_with_different_labels_both_count():
    rows, labels = np.r_[X[:60], X[:2]], np.r_[y[:60], 2, 2].astype(np.int32)
    intrinsic, penalty = marginal_graphs(*find_points(rows, Metric(), 5), labels, 5, 2)
    assert intrinsic[60, 61] == penalty[0, 60] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"intrinsic": np.ones((3, 3))}, "shape"),
        ({"intrinsic": sp.eye_array(120, k=1)}, r"entry \(0, 1\)"),
        ({"penalty": -np.ones(120)}, "negative"),
        ({"kernel": "rbf"}, "kernel has no effect"),
        ({"n_components": (2, 2)}, "tensor"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        mf.GraphEmbedding(**options).fit(X)


def test_the_direct_form_tells_foreign_rows_apart():
    rows = np.random.default_rng(0).normal(size=(100, 3))
    assert (mf.GraphEmbedding(form="direct").fit(rows).novelty(rows + 50) == 1).all()
    assert not hasattr(mf.GraphEmbedding(form="linear"), "novelty")
