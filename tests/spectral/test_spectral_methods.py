"""Laplacian eigenmaps, diffusion maps and spectral clustering against their definitions."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import sklearn.cluster
import sklearn.manifold
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import rbf_kernel
from support.manifolds import cylinder, subspace_angle

import manifold_fast as mf
from manifold_fast._graph.packing import pack_components

X, NEW = np.split(cylinder(440)[0], [400])
ASSIGNMENTS = ["kmeans", "discretize", "cluster_qr"]
disconnected = pytest.mark.filterwarnings("ignore:.*not fully connected")


def as_array(matrix):
    return matrix.toarray() if sp.issparse(matrix) else matrix


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        (X, {}),
        (X, {"n_neighbors": 12}),
        (X, {"affinity": "rbf", "gamma": 2.0}),
        (X, {"affinity": "rbf", "gamma": 100.0}),
        (X, {"affinity": lambda rows: rbf_kernel(rows, gamma=5)}),
        (rbf_kernel(X, gamma=5), {"affinity": "precomputed"}),
        (cdist(X, X), {"affinity": "precomputed_nearest_neighbors", "n_neighbors": 12}),
    ],
)
def test_embedding_agrees_with_scikit_learn(data, settings):
    ours = mf.SpectralEmbedding(3, **settings).fit(data)
    theirs = sklearn.manifold.SpectralEmbedding(3, random_state=0, **settings).fit(data)
    assert_allclose(ours.embedding_, theirs.embedding_, atol=1e-6)
    assert_allclose(as_array(ours.affinity_matrix_), as_array(theirs.affinity_matrix_), atol=1e-12)
    assert_allclose(ours.transform(data), ours.embedding_, atol=1e-12)


@pytest.mark.parametrize("norm_laplacian", [True, False])
@pytest.mark.parametrize("drop_first", [True, False])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_the_function_solves_the_generalised_eigenproblem(norm_laplacian, drop_first, form):
    affinity = rbf_kernel(X, gamma=5)
    degrees = np.diag(affinity.sum(axis=1) - 1)
    laplacian = degrees - affinity + np.eye(400)
    expected = scipy.linalg.eigh(laplacian, degrees if norm_laplacian else None)[1]
    Y = mf.spectral_embedding(form(affinity), norm_laplacian=norm_laplacian, drop_first=drop_first)
    assert_allclose(np.abs(Y), np.abs(expected[:, drop_first : 8 + drop_first]), atol=1e-6)


def test_heat_weights():
    graph = mf.neighbor_graph(X, 9).to_sparse()
    graph.data = np.exp(-20 * graph.data**2)
    expected = sklearn.manifold.spectral_embedding((graph + graph.T).toarray() / 2, n_components=2)
    model = mf.SpectralEmbedding(affinity="heat", gamma=20, n_neighbors=10)
    assert_allclose(model.fit_transform(X), expected, atol=1e-6)


def test_new_affinities_are_extended_by_nystroms_formula():
    model = mf.SpectralEmbedding(affinity="precomputed").fit(rbf_kernel(X, gamma=5))
    rows = rbf_kernel(NEW, X, gamma=5)
    expected = rows @ model.embedding_ / rows.sum(axis=1, keepdims=True) / (1 - model.eigenvalues_)
    assert np.median(np.abs(model.transform(sp.csr_array(rows)) - expected)) < 1e-12


def test_default_neighbours_are_capped():
    assert mf.SpectralEmbedding().fit(cylinder(1500)[0]).n_neighbors_ == 100


@pytest.mark.parametrize(
    "model",
    [
        mf.SpectralEmbedding(affinity="heat"),
        mf.SpectralEmbedding(affinity="rbf"),
        mf.DiffusionMap(),
    ],
)
@pytest.mark.parametrize("height", [3, 1e6])
def test_an_outlier_takes_no_axis(model, height):
    expected = model.fit_transform(X)
    Y = model.fit_transform(np.r_[X, [[0, height, 0]]])[:400]
    assert subspace_angle(Y[:, :1] - Y[:, :1].mean(), expected - expected.mean(axis=0)) < 0.1


def test_negative_affinities_are_located():
    affinity = rbf_kernel(X)
    affinity[3, 9] = affinity[9, 3] = -1
    with pytest.raises(ValueError, match=r"\(3, 9\)"):
        mf.spectral_embedding(affinity)


@pytest.mark.parametrize("n_components", [1, 2, 3])
def test_pieces_keep_their_shapes_and_do_not_touch(n_components):
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(12), [200, 50, 1, 1, 30, 2, 80, 9, 9, 9, 1, 40])
    layout = rng.normal(size=(len(labels), n_components)) * rng.uniform(0.1, 3, 12)[labels, None]
    apart = pack_components(layout, labels)
    same = labels == labels[:, None]
    assert_allclose(cdist(apart, apart)[same], cdist(layout, layout)[same], atol=1e-12)
    centres = np.array([apart[labels == piece].mean(axis=0) for piece in range(12)])
    radii = np.array([cdist(centres[[i]], apart[labels == i]).max() for i in range(12)])
    assert (cdist(centres, centres) > radii + radii[:, None])[~np.eye(12, dtype=bool)].all()


def walk(rows, training, epsilon, alpha):
    discounts = np.exp(-cdist(training, training, "sqeuclidean") / epsilon).sum(axis=1) ** -alpha
    kernel = np.exp(-cdist(rows, training, "sqeuclidean") / epsilon) * discounts
    return kernel / kernel.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(("alpha", "t"), [(1, 1), (0.5, 3), (0, 2)])
def test_all_coordinates_give_the_diffusion_distance(alpha, t):
    rows = X[:160]
    model = mf.DiffusionMap(159, alpha=alpha, t=t).fit(rows)
    assert model.epsilon_ == pytest.approx(np.median(np.sort(cdist(rows, rows))[:, 10] ** 2))
    step = walk(rows, rows, model.epsilon_, alpha)
    stationary = scipy.linalg.null_space(step.T - np.eye(160))[:, 0]
    profiles = np.linalg.matrix_power(step, t) / np.sqrt(stationary / stationary.sum())
    assert_allclose(cdist(model.embedding_, model.embedding_), cdist(profiles, profiles), atol=1e-9)


def test_alpha_removes_the_density_of_a_circle():
    even = np.linspace(0, 2 * np.pi, 400, endpoint=False)
    angles = even + 0.6 * np.sin(even)
    circle = np.c_[np.cos(angles), np.sin(angles)]

    def error(alpha):
        values = mf.DiffusionMap(4, epsilon=0.01, alpha=alpha).fit(circle).eigenvalues_
        return np.abs(-4 * np.log(values) / 0.01 / [1, 1, 4, 4] - 1).max()

    assert error(1) < 0.01 < 0.1 < error(0)


def test_a_new_row_takes_one_step_of_the_walk():
    model = mf.DiffusionMap().fit(X)
    expected = walk(NEW, X, model.epsilon_, 1) @ model.embedding_ / model.eigenvalues_
    nearest, second = np.sort(cdist(NEW, X))[:, :2].T
    is_free = nearest > 0.1 * second
    assert_allclose(model.transform(NEW)[is_free], expected[is_free], atol=1e-10)


@disconnected
@pytest.mark.parametrize("assign_labels", ASSIGNMENTS)
@pytest.mark.parametrize("settings", [{"affinity": "nearest_neighbors"}, {"gamma": 60}])
def test_rings_are_separated(assign_labels, settings):
    rings, truth = make_circles(400, factor=0.4, noise=0.05, random_state=0)
    model = mf.SpectralClustering(2, assign_labels=assign_labels, random_state=0, **settings)
    assert adjusted_rand_score(model.fit_predict(rings), truth) == 1


@pytest.mark.parametrize("assign_labels", ASSIGNMENTS)
def test_connected_pieces_are_recovered_exactly(assign_labels):
    blobs, truth = make_blobs([200, 12, 60, 30, 150], 10, cluster_std=0.3, random_state=0)
    model = mf.SpectralClustering(5, affinity="nearest_neighbors", assign_labels=assign_labels)
    with pytest.warns(UserWarning, match="5 components"):
        assert adjusted_rand_score(model.fit_predict(blobs), truth) == 1


@disconnected
@pytest.mark.parametrize("assign_labels", ASSIGNMENTS)
@pytest.mark.parametrize("settings", [{"affinity": "nearest_neighbors"}, {"gamma": 0.5}])
def test_clusters_agree_with_scikit_learn(assign_labels, settings):
    blobs = make_blobs(400, centers=[[0, 0], [4, 0], [2, 4], [11, 9]], random_state=0)[0]
    ours, theirs = (
        kind(4, assign_labels=assign_labels, random_state=0, **settings).fit_predict(blobs)
        for kind in (mf.SpectralClustering, sklearn.cluster.SpectralClustering)
    )
    assert adjusted_rand_score(ours, theirs) > 0.98


@pytest.mark.parametrize("kernel", ["linear", "poly", "sigmoid", "cosine", "chi2"])
def test_kernels_are_scikit_learns(kernel):
    ours, theirs = (
        kind(2, affinity=kernel, random_state=0).fit(X[:40] + 1).affinity_matrix_
        for kind in (mf.SpectralClustering, sklearn.cluster.SpectralClustering)
    )
    assert_allclose(ours, theirs)


def test_copies_keep_their_rows_in_the_affinity_matrix():
    model = mf.SpectralEmbedding(n_neighbors=10).fit(np.r_[X, X[:50]])
    affinity = model.affinity_matrix_.toarray()
    assert_array_equal(affinity, affinity.T)
    assert affinity.sum() == 450 * 10


@pytest.mark.parametrize(("freedom", "shape"), [(3, (800, 10)), (2, (300, 50))])
def test_the_default_diffusion_map_survives_heavy_tails(freedom, shape):
    rows = np.random.default_rng(0).standard_t(freedom, size=shape)
    squares = np.sort(mf.DiffusionMap().fit_transform(rows) ** 2, axis=0)
    assert (squares[-10:].sum(axis=0) < squares.sum(axis=0) / 2).all()


def test_a_precomputed_affinity_has_no_inverse():
    path = np.eye(6, k=1) + np.eye(6, k=-1)
    model = mf.SpectralEmbedding(affinity="precomputed").fit(path)
    with pytest.raises(ValueError, match="affinity='precomputed' lacks"):
        model.inverse_transform(model.embedding_)
