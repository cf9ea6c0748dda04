"""Each way of summing t-SNE's forces, against dense arithmetic in double precision."""

from functools import cache

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.special import rel_entr

import manifold_fast as mf
from manifold_fast._graph.perplexity import conditional_probabilities
from manifold_fast._graph.symmetrize import symmetrize
from manifold_fast._layout.tsne_cost import Approximation, StudentCost, StudentKernel

pytestmark = pytest.mark.usefixtures("instruction_set")

# A tiny angle makes the tree and the exact sum dearer than the mesh.
MESH = Approximation(angle=1e-3, spacing=0.5)


def clusters(n, dimension, seed=0):
    rng = np.random.default_rng(seed)
    centres = rng.normal(0, 4, (7, dimension))
    return (centres[rng.integers(7, size=n)] + rng.normal(size=(n, dimension))).astype(np.float32)


@cache
def make_affinity(n):
    graph = mf.neighbor_graph(clusters(n, 5, seed=1), min(n - 1, 30))
    return symmetrize(graph.indices, conditional_probabilities(graph.distances, 10), "mean")


def make_cost(Y, approximation, dof=None):
    """A cost whose neighbours are unrelated to the layout, in an order unrelated to both."""
    n, dimension = Y.shape
    order = np.random.default_rng(2).permutation(n).astype(np.int32)
    kernel = StudentKernel.of(dof, dimension)
    return StudentCost(make_affinity(n), order, kernel, approximation, dimension)


def dense_terms(Y, kernel):
    closeness = 1 / (1 + cdist(Y, Y, "sqeuclidean") / kernel.unit**2)
    np.fill_diagonal(closeness, 0)
    similarity = closeness**kernel.power
    return closeness, similarity / similarity.sum()


def dense_divergence(Y, kernel):
    return rel_entr(make_affinity(len(Y)).toarray() / len(Y), dense_terms(Y, kernel)[1]).sum()


def laplacian_times(weights, Y):
    centred = Y - np.median(Y, axis=0).astype(np.float64)
    return weights.sum(axis=1, keepdims=True) * centred - weights @ centred


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def repulsion_error(Y, approximation, dof=None):
    cost = make_cost(Y, approximation, dof)
    layout = cost.to_layout(Y)
    repulsion_weight = cost.update_forces(layout)
    closeness, Q = dense_terms(layout * np.float64(cost.kernel.unit), cost.kernel)
    return relative_error(
        cost.repulsion * (repulsion_weight / len(Y)), laplacian_times(Q * closeness, layout)
    )


@pytest.mark.parametrize("dimension", [1, 2, 3, 4, 7])
@pytest.mark.parametrize("dof", [None, 0.5, 0.7, 3])
def test_the_exact_gradient_matches_finite_differences(dimension, dof):
    Y = clusters(37, dimension) / 3
    cost = make_cost(Y, Approximation(), dof)
    found = cost.to_coordinates(cost.gradient(cost.to_layout(Y))) / cost.kernel.unit

    def divergence(flat):
        return dense_divergence(flat.reshape(Y.shape), cost.kernel)

    expected = approx_fprime(Y.astype(np.float64).ravel(), divergence, 1e-7)
    assert relative_error(found.ravel(), expected) < 5e-4


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_the_tree_approaches_the_exact_sum(dimension):
    Y = clusters(1001, dimension)
    errors = [repulsion_error(Y, Approximation(angle)) for angle in (0.8, 0.4, 0.1, 1e-6)]
    assert errors == sorted(errors, reverse=True)
    assert np.less(errors, [0.08, 0.02, 1e-3, 2e-4]).all()


@pytest.mark.parametrize("dof", [None, 0.5, 4])
@pytest.mark.parametrize("scale", [(1e-6, 1e-6), (0.1, 0.1), (1, 1), (2, 0.01)])
def test_multilevel_summation_is_close_to_the_exact_sum_at_any_scale(scale, dof):
    Y = clusters(1001, 2) * np.float32(scale)
    assert repulsion_error(Y, MESH, dof) < 0.03


def test_a_point_alone_on_the_grid_does_not_repel_itself():
    Y = np.r_[clusters(1000, 2) / 4, np.float32([[25.1, 25.3]])]
    pushes = []
    for approximation in (MESH, Approximation()):
        cost = make_cost(Y, approximation)
        cost.update_forces(cost.to_layout(Y))
        pushes.append(cost.to_coordinates(cost.repulsion)[-1])
    assert 0 < relative_error(*pushes) < 0.1


@pytest.mark.parametrize("approximation", [Approximation(0.5), Approximation(0.5, 0.5)])
def test_remote_and_coincident_points_cost_no_accuracy(approximation):
    Y = clusters(1001, 2)
    Y[:300], Y[-1] = Y[0], 1e12
    assert repulsion_error(Y, approximation) < 0.03


@pytest.mark.parametrize("dimension", [1, 2, 3, 5])
def test_the_divergence_is_measured_on_all_edges(dimension, monkeypatch):
    monkeypatch.setattr("manifold_fast._layout.tsne_cost._MOST_EXACT_POINTS", 0)
    Y = clusters(1001, dimension)
    cost = make_cost(Y, Approximation(angle=0.8, spacing=0.5, lightest=0.1))
    expected = dense_divergence(Y, cost.kernel)
    assert cost.divergence(cost.to_layout(Y)) == pytest.approx(expected, abs=1.5e-3)


def test_sampled_edges_keep_their_total_attraction_and_act_both_ways():
    Y = clusters(1001, 2)
    exact, sampled = (make_cost(Y, Approximation(lightest=weight)) for weight in (0, 0.02))
    for cost in (exact, sampled):
        cost.update_forces(cost.to_layout(Y))
    assert 0.01 < relative_error(sampled.attraction, exact.attraction) < 0.2
    assert sampled.preconditioner.sum() == pytest.approx(exact.preconditioner.sum(), rel=0.01)
    assert np.abs(sampled.attraction.sum(axis=0)).max() < 1e-5 * np.abs(sampled.attraction).sum()
