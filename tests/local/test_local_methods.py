"""The local methods against their definitions, known coordinates and scikit-learn."""

from functools import partial

import numpy as np
import pytest
import scipy.sparse as sp
import sklearn.manifold
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import make_blobs, make_swiss_roll
from support.manifolds import affine_error, cylinder, flat, share_of_ten, subspace_angle

import manifold_fast as mf
from manifold_fast._graph.local_grams import small_eigenpairs
from manifold_fast._spectral import alignment
from manifold_fast._spectral.localization import CollapseError
from manifold_fast._spectral.partition import closed_classes, find_outliers

LLE = partial(mf.LocallyLinearEmbedding, n_neighbors=10)
METHODS = {
    "standard": LLE,
    "modified": partial(LLE, method="modified"),
    "ltsa": mf.LTSA,
    "hessian": mf.HessianEigenmaps,
    "charting": partial(mf.ManifoldCharting, random_state=0),
}
ALIGNING = [name for name in METHODS if name != "charting"]
NOISY_ROLL = make_swiss_roll(300, noise=0.1, random_state=2)[0]


def textbook_matrix(X, k, method):
    matrix = np.zeros((len(X), len(X)))
    for patch in KDTree(X).query(X, k + 1)[1]:
        u, v = np.linalg.svd(X[patch] - X[patch].mean(axis=0))[0].T[:2]
        Q = np.linalg.qr(np.column_stack([np.ones(k + 1), u, v, u * u, u * v, v * v]))[0]
        part = np.eye(k + 1) - Q[:, :3] @ Q[:, :3].T if method == "ltsa" else Q[:, 3:] @ Q[:, 3:].T
        matrix[np.ix_(patch, patch)] += part
    return matrix


@pytest.mark.parametrize(
    ("method", "on_flat", "on_cylinder"),
    [
        ("standard", 0.1, 0.15),
        ("modified", 0.01, 0.02),
        ("ltsa", 1e-8, 0.02),
        ("hessian", 1e-8, 0.02),
        ("charting", 1e-8, 0.05),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_known_coordinates_are_recovered(method, on_flat, on_cylinder, seed):
    for (X, truth), bound in ((flat(seed=seed), on_flat), (cylinder(seed=seed), on_cylinder)):
        Y = METHODS[method]().fit_transform(X)
        assert affine_error(Y, truth) < bound
        assert_allclose(Y.T @ Y, np.eye(2), atol=1e-9)
        assert_allclose(Y.sum(axis=0), 0, atol=1e-9)


@pytest.mark.parametrize("method", ["standard", "modified"])
@pytest.mark.parametrize("n_features", [3, 30])
def test_agrees_with_scikit_learn(method, n_features):
    rng = np.random.default_rng(0)
    X = np.c_[NOISY_ROLL, rng.normal(0, 0.05, (300, n_features - 3))]
    settings = {"n_neighbors": 12, "n_components": 2, "method": method}
    expected, expected_error = sklearn.manifold.locally_linear_embedding(
        X, eigen_solver="dense", **settings
    )
    Y, error = mf.locally_linear_embedding(X, **settings)
    assert subspace_angle(Y, expected) < 1e-5
    assert error == pytest.approx(expected_error, rel=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_the_ridge_bends_a_flat_sheet_as_it_does_in_scikit_learn(seed):
    X, _ = flat(seed=seed)
    theirs = sklearn.manifold.LocallyLinearEmbedding(n_neighbors=10, eigen_solver="dense")
    assert subspace_angle(LLE().fit_transform(X), theirs.fit_transform(X)) < 1e-5


def test_transform_agrees_with_scikit_learn():
    X, new = np.split(cylinder(600)[0], [500])
    ours, theirs = LLE().fit(X), sklearn.manifold.LocallyLinearEmbedding(n_neighbors=10).fit(X)
    signs = np.sign((ours.embedding_ * theirs.embedding_).sum(axis=0))
    assert_allclose(ours.transform(new), theirs.transform(new) * signs, atol=1e-4)
    assert_array_equal(ours.nbrs_.kneighbors(new)[1], theirs.nbrs_.kneighbors(new)[1])


@pytest.mark.parametrize(("method", "trace"), [("ltsa", 300 * 10), ("hessian", 300 * 3)])
def test_tangent_methods_match_their_definitions(method, trace):
    matrix = textbook_matrix(NOISY_ROLL, 12, method)
    assert matrix.trace() == pytest.approx(trace)
    values, vectors = np.linalg.eigh(matrix)
    model = METHODS[method]().fit(NOISY_ROLL)
    assert subspace_angle(model.embedding_, vectors[:, 1:3]) < 1e-5
    assert model.reconstruction_error_ == pytest.approx(values[1:3].sum())
    assert_array_equal(
        LLE(n_neighbors=12, method=method).fit(NOISY_ROLL).embedding_, model.embedding_
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_spiral_unrolls_into_one_axis(method):
    turns = np.sort(np.random.default_rng(0).uniform(0, 0.02, 400) + np.linspace(3, 12, 400))
    X = turns[:, None] * np.c_[np.cos(turns), np.sin(turns)]
    assert (
        affine_error(METHODS[method](n_components=1).fit_transform(X), turns[:, None] ** 2) < 0.15
    )


@pytest.mark.parametrize("method", ["ltsa", "hessian", "charting"])
def test_a_line_has_no_second_axis(method):
    position = np.random.default_rng(0).uniform(0, 0.5, 200) + np.arange(200)
    Y = METHODS[method]().fit_transform(np.outer(position, [1, 2, 3]))
    assert affine_error(Y[:, :1], position[:, None]) < 1e-7
    assert not Y[:, 1].any()


def test_charts_do_not_bridge_the_folds_of_a_roll():
    X, turns = make_swiss_roll(2000, random_state=1)
    assert affine_error(METHODS["charting"]().fit_transform(X), np.c_[turns**2, X[:, 1]]) < 0.05


@pytest.mark.parametrize("method", ALIGNING)
def test_distances_and_sparse_rows_give_the_same_embedding(method):
    X, new = np.split(cylinder(330)[0], [300])
    model = METHODS[method]().fit(X)
    from_distances = METHODS[method](metric="precomputed").fit(cdist(X, X))
    assert_allclose(from_distances.transform(cdist(new, X)), model.transform(new), atol=1e-6)
    from_sparse = METHODS[method]().fit(sp.csr_array(X))
    assert_allclose(from_sparse.transform(new), model.transform(sp.csr_array(new)), atol=1e-6)


@pytest.mark.parametrize("method", ["standard", "modified", "ltsa"])
def test_distances_that_are_not_euclidean_still_give_the_long_axis(method):
    X, truth = cylinder()
    Y = METHODS[method](metric="precomputed").fit_transform(cdist(X, X, "cityblock"))
    assert abs(np.corrcoef(Y[:, 0], truth[:, 0])[0, 1]) > 0.9


def test_distances_that_are_not_euclidean_give_the_nearest_geometry_that_is():
    X, _ = cylinder()
    distances, residuals = cdist(X, X, "cityblock"), np.eye(len(X))
    for i, near in enumerate(np.argsort(distances, axis=1)[:, 1:11]):
        squares = distances[i, near] ** 2
        values, axes = np.linalg.eigh(squares + squares[:, None] - distances[near][:, near] ** 2)
        values = np.maximum(values, 0)
        weights = axes @ (axes.sum(axis=0) / (values + 1e-3 * values.sum()))
        residuals[i, near] = -weights / weights.sum()
    expected = np.linalg.svd(residuals)[2][-3:-1].T
    assert subspace_angle(LLE(metric="precomputed").fit_transform(distances), expected) < 1e-5


def test_a_sparse_graph_without_the_distances_among_neighbours_is_refused():
    with pytest.raises(ValueError, match="distances among the neighbours"):
        LLE(metric="precomputed").fit(mf.neighbor_graph(NOISY_ROLL, 10).to_sparse())


@pytest.mark.parametrize("method", METHODS)
def test_a_bridge_between_two_sheets_collapses_neither(method):
    X, truth = flat(300)
    shift = 3 * np.linalg.svd(X)[2][-1]
    model = METHODS[method]().fit(np.r_[X, X + shift, X[:1] + shift / 2])
    assert_array_equal(model.component_labels_[:600], np.repeat([0, 1], 300))
    for Y in np.split(model.embedding_[:600], 2):
        assert affine_error(Y, truth) < 0.1

    # Rows between the sheets have neighbours in both, and must not land in the gap.
    placed = model.transform(X[1:50] + 0.499 * shift + 0.001)
    assert (KDTree(model.embedding_[:600]).query(placed)[1] < 300).mean() > 0.9


def sheet_with_clumps(seed):
    _, sheet = flat(800, seed)
    noise = np.random.default_rng(seed + 1).normal(0, 0.002, (56, 2))
    return np.r_[sheet, noise + sheet[:4].repeat(14, axis=0)]


@pytest.mark.parametrize("seed", range(4))
def test_closed_classes_leave_no_axis_to_rounding(seed):
    X = sheet_with_clumps(seed)
    model = LLE().fit(X)
    assert model.reconstruction_error_ > 1e-12
    assert (
        subspace_angle(LLE().fit_transform(X @ [[0.6, 0.8], [-0.8, 0.6]]), model.embedding_) < 1e-4
    )


def test_several_closed_classes_in_one_sheet():
    truth = sheet_with_clumps(0)
    assert closed_classes(mf.neighbor_graph(truth, 10).indices).max() >= 3
    model = LLE().fit(truth)
    assert not model.component_labels_.any()
    # Unopened, the axes are null vectors that rounding picks, with errors of 0.35 to 0.43.
    assert affine_error(model.embedding_, truth) < 0.25


@pytest.mark.parametrize("method", ["modified", "ltsa", "hessian", "charting"])
def test_a_small_clump_of_outliers_moves_no_other_point(method):
    X, _ = cylinder()
    clump = np.random.default_rng(0).normal([0, 8, 0], 0.1, (3, 3))
    Y = METHODS[method]().fit_transform(np.r_[X, clump])
    assert_allclose(Y[:500], METHODS[method]().fit_transform(X), atol=1e-9)


def assert_shows_the_data(X, Y):
    """Not collapsed, and neighbours in the data are much nearer on the map than random pairs."""
    assert share_of_ten(Y) < 0.5
    nearest = KDTree(X).query(X, 6)[1][:, 1:]
    share = np.median(np.linalg.norm(Y[nearest] - Y[:, None], axis=2)) / np.median(pdist(Y))
    assert share < 0.8


@pytest.mark.parametrize("method", ["modified", "ltsa", "hessian"])
def test_a_collapse_is_repaired_or_else_refused(method, monkeypatch):
    X = np.random.default_rng(0).normal(size=(500, 20))
    model = METHODS[method](n_neighbors=12)
    Y = model.fit_transform(X)
    assert_shows_the_data(X, Y)
    assert_allclose(Y.T @ Y, np.eye(2), atol=1e-9)
    monkeypatch.setattr(alignment, "is_localized", lambda *_: True)
    with pytest.raises(CollapseError, match="n_neighbors"):
        model.fit(X)


def test_a_collapse_is_repaired_after_closed_classes_are_opened():
    X = make_blobs(600, 10, centers=40, cluster_std=2.5, random_state=0)[0]
    assert_shows_the_data(X, LLE(n_neighbors=3).fit_transform(X))


@pytest.mark.parametrize("kind", [mf.LocallyLinearEmbedding, mf.LTSA, mf.HessianEigenmaps])
def test_tails_that_earn_every_low_eigenvector_are_no_reason_to_refuse(kind):
    X = np.random.default_rng(0).standard_t(2, size=(1500, 50))
    assert_shows_the_data(X, kind().fit_transform(X))


@pytest.mark.parametrize("n_features", [3, 10, 50])
def test_charts_on_a_few_outlying_points_are_no_reason_to_refuse(n_features):
    X = np.random.default_rng(0).lognormal(size=(1000, n_features))
    Y = mf.ManifoldCharting(random_state=0).fit_transform(X)
    outliers = find_outliers(mf.neighbor_graph(X, 12))  # These are outliers, and land as such.
    assert_shows_the_data(X[~outliers], Y[~outliers])


@pytest.mark.parametrize("size", [12, 60])
def test_small_eigenpairs_on_either_side_of_the_switch_to_lapack(size):
    halves = np.random.default_rng(0).normal(size=(9, size, size))
    matrices = halves @ halves.mT
    values, vectors = small_eigenpairs(matrices, 3)
    np.testing.assert_allclose(values, np.linalg.svd(halves)[1][:, :3] ** 2)
    np.testing.assert_allclose(vectors @ matrices, values[:, :, None] * vectors, atol=1e-8)


def test_a_long_tail_is_no_collapse():
    truth = np.random.default_rng(0).lognormal(0, 1.5, size=(400, 2))
    Y = mf.LTSA().fit_transform(truth)
    assert share_of_ten(Y) > 0.5
    assert affine_error(Y, truth) < 0.2


def test_too_few_neighbours_for_a_hessian_names_the_range():
    with pytest.raises(ValueError, match="between 9 and 299"):
        mf.HessianEigenmaps(n_neighbors=8, n_components=3).fit(NOISY_ROLL)
