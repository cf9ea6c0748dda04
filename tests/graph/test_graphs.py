import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import connected_components

import manifold_fast as mf
from manifold_fast._graph.coarsening import (
    Level,
    coarser_levels,
    inverse_order,
    locality_order,
    rank_affinity,
)
from manifold_fast._graph.symmetrize import symmetrize

RULES = {
    "sum": lambda a, b: a + b,
    "mean": lambda a, b: (a + b) / 2,
    "max": np.maximum,
    "fuzzy": lambda a, b: 0.7 * (a + b - a * b) + 0.3 * a * b,
}


def random_graph(n, k, dtype=np.float32):
    rng = np.random.default_rng(0)
    indices = np.argsort(rng.random((n, n)), axis=1)[:, :k]
    weights = rng.random((n, k)).astype(dtype)
    weights[weights < 0.2] = 0
    return indices, weights


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    ("n", "k", "dtype"), [(1, 0, "f4"), (2, 1, "f8"), (700, 19, "f4"), (530, 520, "f8")]
)
def test_symmetrize_equals_the_dense_formula_and_stores_zeros(instruction_set, rule, n, k, dtype):
    indices, weights = random_graph(n, k, dtype)
    directed, linked = np.zeros((n, n)), np.zeros((n, n), bool)
    np.put_along_axis(directed, indices, weights, axis=1)
    np.put_along_axis(linked, indices, True, axis=1)
    result = symmetrize(indices, weights, rule, union_share=0.7)
    assert result.dtype == dtype
    assert_allclose(result.toarray(), RULES[rule](directed, directed.T), atol=1e-6)
    assert_array_equal(result.toarray(), result.toarray().T)
    assert_array_equal(result.indices, np.nonzero(linked | linked.T)[1])


def test_repeated_neighbours_add_up(instruction_set):
    indices = np.random.default_rng(0).integers(30, size=(30, 40))
    counts = np.array([np.bincount(row, minlength=30) for row in indices])
    result = symmetrize(indices, np.ones(indices.shape), "sum")
    assert_array_equal(result.toarray(), counts + counts.T)


def test_each_level_adds_up_the_finer_one(instruction_set):
    finer = symmetrize(*random_graph(600, 5), "sum")
    for groups, coarser in coarser_levels(finer):
        members = np.eye(coarser.shape[0])[groups]
        assert_allclose(coarser.toarray(), members.T @ finer @ members, rtol=1e-4)
        finer = coarser
    assert finer.shape == (1, 1)


def test_locality_order_brings_neighbours_together():
    graph = mf.neighbor_graph(np.random.default_rng(0).random((2000, 2)), 8)
    order = locality_order(2000, coarser_levels(rank_affinity(graph)))
    assert_array_equal(np.sort(order), np.arange(2000))
    places = inverse_order(order)
    assert np.median(np.abs(places[graph.indices] - places[:, None])) < 12


@pytest.mark.parametrize("is_sorted", [False, True])
def test_groups_are_those_of_a_serial_greedy_pass(instruction_set, is_sorted):
    X = np.random.default_rng(0).random((3000, 1))
    affinity = rank_affinity(mf.neighbor_graph(np.sort(X, axis=0) if is_sorted else X, 6))
    # Whole numbers add up exactly, in any order.
    affinity.data = np.round(420 * affinity.data)
    leaders, masses, expected = np.arange(3000), affinity.sum(axis=1), np.full(3000, -1)
    for i in range(3000):
        if expected[i] < 0:
            edges = slice(*affinity.indptr[i : i + 2])
            offered = leaders[affinity.indices[edges]]
            best = leaders[i] = offered[np.argmax(affinity.data[edges] / masses[offered])]
            expected[[i, best]] = expected[best] if expected[best] >= 0 else expected.max() + 1
            masses[best] += masses[i]
    assert_array_equal(next(coarser_levels(affinity)).groups, expected)


def test_a_large_graph_has_scipys_components_and_contraction(instruction_set):
    graph = mf.neighbor_graph(np.random.default_rng(0).random((50_000, 2)), 3)
    affinity = rank_affinity(graph)
    assert_array_equal(graph.component_labels(), connected_components(affinity)[1])
    groups, coarser = next(coarser_levels(affinity))
    members = sp.csr_array((np.ones(50_000), (np.arange(50_000), groups)))
    assert abs(coarser - members.T @ affinity @ members).max() < 1e-4
    order = locality_order(50_000, [Level(groups, coarser)])
    assert_array_equal(order, np.argsort(groups, kind="stable"))
