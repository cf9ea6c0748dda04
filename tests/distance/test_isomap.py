import tracemalloc

import numpy as np
import pytest
import sklearn.manifold
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from support.manifolds import cylinder, flat, rigid_error

import manifold_fast as mf
from manifold_fast._graph.joining import join_components
from manifold_fast._graph.shortest_paths import path_graph
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import find_points

X, TRUTH = cylinder()
NEW = cylinder(50, seed=1)[0]
joins = pytest.mark.filterwarnings("ignore:The number of connected", "ignore:Changing the sparsity")


@pytest.mark.parametrize(
    "settings",
    [
        {"n_neighbors": 10},
        {"n_neighbors": 7, "p": 1, "n_components": 3, "eigen_solver": "dense"},
        {"n_neighbors": 12, "metric": "chebyshev"},
        {"n_neighbors": None, "radius": 0.4},
    ],
    ids=str,
)
def test_agrees_with_scikit_learn(settings):
    ours, theirs = mf.Isomap(**settings).fit(X), sklearn.manifold.Isomap(**settings).fit(X)
    assert_allclose(ours.dist_matrix_, theirs.dist_matrix_, atol=1e-12)
    assert_allclose(ours.embedding_, theirs.embedding_, atol=1e-9)
    assert_allclose(ours.transform(NEW), theirs.transform(NEW), atol=1e-9)
    assert_allclose(ours.reconstruction_error(), theirs.reconstruction_error())
    assert_allclose(ours.kernel_pca_.eigenvalues_, theirs.kernel_pca_.eigenvalues_)
    assert_allclose(ours.kernel_pca_.eigenvectors_, theirs.kernel_pca_.eigenvectors_, atol=1e-9)
    kernel = -0.5 * ours.dist_matrix_[:9] ** 2
    assert_allclose(ours.kernel_pca_.transform(kernel), ours.embedding_[:9], atol=1e-9)
    assert_array_equal(ours.nbrs_.kneighbors(NEW, 3)[1], theirs.nbrs_.kneighbors(NEW, 3)[1])


def test_all_neighbours_give_pca():
    Y = mf.Isomap(n_neighbors=99).fit_transform(X[:100])
    assert rigid_error(Y, PCA(2).fit_transform(X[:100])) < 1e-12


def test_unrolls_a_cylinder_and_finds_its_dimension():
    model = mf.Isomap(n_neighbors=10, n_components=3).fit(X)
    assert rigid_error(model.embedding_[:, :2], TRUTH) < 0.1
    assert_allclose(model.residual_variance_, [0.08, 0.002, 0.002], rtol=0.5)


def test_four_landmarks_are_exact_on_a_plane():
    rows, truth = flat(100)
    model = mf.Isomap(n_neighbors=99, n_landmarks=4, random_state=0).fit(rows)
    assert rigid_error(model.embedding_, truth) < 1e-12
    assert_allclose(model.dist_matrix_, cdist(rows, rows[model.landmark_indices_]), atol=1e-12)
    assert_allclose(model.residual_variance_[1], 0, atol=1e-12)
    assert_allclose(np.cov(model.embedding_.T)[0, 1], 0, atol=1e-12)


def test_landmarks_approach_the_exact_result():
    exact = mf.Isomap(n_neighbors=10).fit(X)
    for count, error in ((50, 0.02), (499, 1e-3), (500, 1e-12), (9000, 1e-12)):
        model = mf.Isomap(n_neighbors=10, n_landmarks=count, random_state=0).fit(X)
        assert rigid_error(model.transform(NEW), exact.transform(NEW)) < error


def test_a_large_landmark_table_is_float32():
    rows, truth = cylinder(20_000)
    model = mf.Isomap(n_neighbors=12, n_landmarks=220, random_state=0).fit(rows)
    assert model.dist_matrix_.dtype == np.float32
    assert model.embedding_.dtype == np.float64
    assert rigid_error(model.embedding_, truth) < 0.04


@pytest.mark.parametrize("n_landmarks", [None, 40])
def test_a_far_clump_leaves_the_largest_piece_unchanged(n_landmarks):
    settings = {"n_neighbors": 10, "n_landmarks": n_landmarks, "random_state": 0}
    clumps = np.r_[NEW[:20] + 50, NEW[20:] - 30]
    model = mf.Isomap(disconnected="largest", **settings).fit(np.r_[X, clumps])
    assert_allclose(model.embedding_[:500], mf.Isomap(**settings).fit_transform(X), atol=1e-9)
    assert_array_equal(np.bincount(model.component_labels_), [500, 20, 30])
    assert_allclose(model.transform(clumps + 1e-9), model.embedding_[500:], atol=1e-5)


@joins
@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_large_pieces_are_joined_as_in_scikit_learn(metric):
    rows = make_blobs(200, 3, centers=5, cluster_std=0.1, random_state=0)[0]
    rows = cdist(rows, rows) if metric == "precomputed" else rows
    with pytest.warns(UserWarning, match="connected components of the neighbors graph is 5"):
        ours = mf.Isomap(metric=metric).fit(rows)
    assert_allclose(
        ours.dist_matrix_, sklearn.manifold.Isomap(metric=metric).fit(rows).dist_matrix_
    )


@joins
def test_islands_open_no_short_cut():
    tips = np.array([[1.1, 1, -0.3], [0.3, 1, -1.1]])  # Just off the two ends of the cylinder.
    islands = np.repeat(tips, 9, axis=0) + NEW[:18] * 1e-3
    Y = mf.Isomap(n_neighbors=8).fit_transform(np.r_[X, islands])
    assert rigid_error(Y[:500], TRUTH) < 0.1


def test_the_links_complete_the_shortest_spanning_tree():
    points, neighbors = find_points(X, Metric(), 1)
    joined = join_components(
        points, path_graph(neighbors), neighbors.component_labels(), as_tree=True
    )
    assert_allclose(joined.toarray().sum() / 2, minimum_spanning_tree(cdist(X, X)).sum())


def test_copies_keep_their_rows_in_the_attributes():
    model = mf.Isomap(n_neighbors=10).fit(np.r_[X, X[:7]])
    assert model.dist_matrix_.shape == (507, 507)
    assert_array_equal(model.dist_matrix_[500:], model.dist_matrix_[:7])
    assert model.nbrs_.n_samples_fit_ == len(model.kernel_pca_.eigenvectors_) == 507


def test_a_row_with_nothing_in_its_radius_goes_through_its_nearest():
    model = mf.Isomap(n_neighbors=None, radius=0.4).fit(X)
    assert np.isfinite(model.transform(np.r_[NEW, NEW + 5])).all()


def test_one_square_array_at_peak():
    rows = cylinder(3000)[0].astype(np.float32)
    tracemalloc.start()
    mf.Isomap(n_neighbors=10).fit(rows).reconstruction_error()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * 4 * 3000**2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"radius": 1.0}, "Both n_neighbors and radius"),
        ({"n_neighbors": None}, "one of n_neighbors and radius"),
        ({"n_landmarks": 2}, "n_components=2 .* n_landmarks=2"),
    ],
)
def test_refuses_settings_that_clash(settings, message):
    with pytest.raises(ValueError, match=message):
        mf.Isomap(**settings).fit(X)


@pytest.mark.slow
def test_recovers_the_pose_and_light_of_the_isomap_faces(data_folder):
    faces = np.load(data_folder / "isomap_faces_32.npz")
    model = mf.Isomap(n_neighbors=6, n_components=5).fit(faces["X"].reshape(698, -1))
    assert_allclose(model.residual_variance_, [0.201, 0.087, 0.026, 0.022, 0.016], atol=1e-3)
    truth = np.c_[faces["poses"], faces["lights"]]
    correlations = np.abs(np.corrcoef(model.embedding_[:, :3].T, truth.T)[:3, 3:])
    assert_allclose(correlations.max(axis=1), [0.99, 0.91, 0.93], atol=0.006)
    assert len(set(correlations.argmax(axis=1))) == 3
