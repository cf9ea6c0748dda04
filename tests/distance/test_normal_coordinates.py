"""Logmap and Riemannian manifold learning."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph
from support.manifolds import cap, cylinder, flat, rigid_error

from manifold_fast import Logmap, RiemannianManifoldLearning

X, TRUTH = cylinder()
both = pytest.mark.parametrize("kind", [Logmap, RiemannianManifoldLearning])


def paths(k):
    return dijkstra(kneighbors_graph(X, k, mode="distance"), False, return_predecessors=True)


def test_logmap_keeps_the_distances_from_the_medoid():
    model, geodesics = Logmap().fit(X), paths(12)[0]
    assert_array_equal(model.base_points_, [geodesics.sum(axis=1).argmin()])
    assert_allclose(np.linalg.norm(model.embedding_, axis=1), geodesics[model.base_points_[0]])
    assert rigid_error(model.embedding_, TRUTH) < 0.15


def test_logmap_is_exact_on_a_plane():
    rows, truth = flat(200)
    model = Logmap(n_neighbors=149, patch_size=12).fit(rows[:150])
    assert rigid_error(model.embedding_, truth[:150]) < 1e-11
    assert rigid_error(model.transform(rows), truth) < 1e-11


def test_logmap_finds_the_normal_coordinates_of_a_sphere():
    rows, truth = cap()
    arcs = 2 * np.arcsin(cdist(rows, rows) / 2)
    model = Logmap(n_neighbors=499, patch_size=12, base_point=0, metric="precomputed")
    assert rigid_error(model.fit_transform(arcs), truth) < 2e-3


def test_logmap_needs_enough_points_for_a_quadratic():
    with pytest.raises(ValueError, match=r"patch_size=4 .* between 5 and 499"):
        Logmap(patch_size=4).fit(X)


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_growing_is_exact_on_a_plane(metric):
    rows, truth = flat()
    rows = cdist(rows, rows[:400]) if metric == "precomputed" else rows
    model = RiemannianManifoldLearning(metric=metric).fit(rows[:400])
    assert rigid_error(np.r_[model.embedding_, model.transform(rows[400:])], truth) < 1e-11


def test_growing_keeps_the_edges_of_the_tree_from_the_centre():
    model, (geodesics, parents) = RiemannianManifoldLearning().fit(X), paths(10)
    Y, (base,) = model.embedding_, model.base_points_
    assert base == geodesics.max(axis=1).argmin()
    anchors = np.where(parents[base] < 0, base, parents[base])
    assert_allclose(*(np.linalg.norm(each - each[anchors], axis=1) for each in (Y, X)), atol=1e-14)
    assert rigid_error(Y, TRUTH) < 0.02


def test_growing_finds_the_normal_coordinates_of_a_sphere():
    rows, truth = cap(2000)
    assert rigid_error(RiemannianManifoldLearning(base_point=0).fit_transform(rows), truth) < 0.05


@both
def test_three_dimensions_of_a_bent_solid(kind):
    truth = np.random.default_rng(0).random((3000, 3)) * [3, 1.5, 1.5]
    rows = np.c_[np.cos(truth[:, 0]), np.sin(truth[:, 0]), truth[:, 1:]]
    assert rigid_error(kind(3).fit_transform(rows), truth) < (0.2 if kind is Logmap else 0.02)


@both
def test_a_line_has_no_second_coordinate(kind):
    along = np.random.default_rng(0).random(100)
    Y = kind().fit_transform(np.outer(along, [1, 2, 2]))
    assert not Y[:, 1].any()
    assert rigid_error(Y[:, :1], 3 * along[:, None]) < 1e-9


@both
def test_the_base_point_serves_its_own_piece(kind):
    model = kind(base_point=503).fit(np.r_[X, X + 50])
    assert model.base_points_[0] < 500
    assert model.base_points_[1] == 503


@pytest.mark.slow
@both
def test_errors_do_not_grow_with_the_number_of_points(kind):
    rows, truth = cylinder(100_000)
    assert rigid_error(kind().fit_transform(rows), truth) < (0.06 if kind is Logmap else 0.002)


def test_an_outlier_that_lists_the_base_point_does_not_tilt_its_tangents():
    outlier = X[0] * [4, 1, 4]
    Y = RiemannianManifoldLearning(base_point=0).fit_transform(np.r_[X, [outlier]])
    assert rigid_error(Y[:-1], TRUTH) < 0.05
