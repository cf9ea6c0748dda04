"""The paths that only large maps take."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits

import manifold_fast as mf
from manifold_fast._graph.perplexity import conditional_probabilities, truncated_probabilities
from manifold_fast._layout import tsne_options
from manifold_fast._layout.tsne_cost import Approximation, StudentCost, StudentKernel
from manifold_fast._threads import use_threads

MESH = Approximation(angle=1e-3, spacing=0.5)
DIGITS = load_digits().data


def forces_on_a_chain(n, dimension, approximation):
    rng = np.random.default_rng(0)
    Y = rng.normal(0, 8, (5, dimension))[np.arange(n) % 5] + rng.normal(size=(n, dimension))
    weights = rng.uniform(0.001, 1, n - 1).astype(np.float32)
    affinity = sp.diags_array([weights, weights], offsets=[-1, 1], format="csr")
    order = np.arange(n, dtype=np.int32)
    cost = StudentCost(affinity, order, StudentKernel(1, 1), approximation, dimension)
    cost.update_forces(Y := Y.astype(np.float32))
    return Y.astype(np.float64), weights, cost


def test_packed_weights_keep_their_precision_beyond_a_million_points(instruction_set):
    Y, weights, cost = forces_on_a_chain(2**20 + 5, 2, MESH)
    strengths = weights / (1 + (np.diff(Y, axis=0) ** 2).sum(axis=1))
    # The word alone holds 6 bits of a weight here, which would leave errors of 0.008.
    assert_allclose(cost.preconditioner, np.r_[0, strengths] + np.r_[strengths, 0], rtol=1e-3)


@pytest.mark.parametrize(
    ("dimension", "approximation"), [(2, MESH), (3, Approximation(0.5))], ids=["mesh", "tree"]
)
def test_repulsion_built_on_all_threads(instruction_set, dimension, approximation):
    Y, _, cost = forces_on_a_chain(100_003, dimension, approximation)
    offsets = Y[::5000, None] - Y
    expected = (offsets / (1 + (offsets**2).sum(axis=2, keepdims=True)) ** 2).sum(axis=1)
    assert np.linalg.norm(cost.repulsion[::5000] - expected) < 0.03 * np.linalg.norm(expected)
    with use_threads(1):
        alone = forces_on_a_chain(100_003, dimension, approximation)[2]
    assert_array_equal(alone.repulsion, cost.repulsion)


def test_short_lists_get_the_bandwidths_of_long_ones():
    distances = mf.neighbor_graph(DIGITS, 90).distances
    expected = conditional_probabilities(distances, 30)[:, :40]
    expected /= expected.sum(axis=1, keepdims=True)
    found = truncated_probabilities(distances[:, :40], 90, np.array([30.0]))
    assert np.abs(found - expected).sum(axis=1).mean() < 0.05
    recalibrated = conditional_probabilities(distances[:, :40], 30)
    assert np.abs(recalibrated - expected).sum(axis=1).mean() > 0.2


def test_sampled_affinities_give_as_good_a_map(monkeypatch):
    whole = mf.TSNE(random_state=0).fit(DIGITS[:1500])
    monkeypatch.setattr(tsne_options, "OPTIONS", replace(tsne_options.OPTIONS, lean_rows=1000))
    lean = mf.TSNE(random_state=0).fit(DIGITS[:1500])
    assert lean.kl_divergence_ > whole.kl_divergence_ + 0.1
    assert lean.score(DIGITS[1500:]) > whole.score(DIGITS[1500:]) - 0.01
    trust = [mf.trustworthiness(DIGITS[:1500], each.embedding_) for each in (lean, whole)]
    assert trust[0] > trust[1] - 0.001


def test_too_many_rows_are_refused_before_the_search():
    with pytest.raises(ValueError, match="at most 268,435,455 rows"):
        mf.TSNE()._find_points(np.broadcast_to(np.float32(0), (2**28, 1)), None)


def test_the_graph_of_many_rows_links_each_duplicate_to_its_original():
    distinct = np.random.default_rng(0).random((30_000, 2))
    X = np.insert(distinct, np.arange(100, 30_000, 100), distinct[:299], axis=0)
    is_copy = np.insert(np.zeros(30_000, bool), np.arange(100, 30_000, 100), True)
    graph = mf.UMAP(n_epochs=0).fit(X).graph_
    assert graph.has_sorted_indices
    assert (graph != graph.T).nnz == 0
    assert (graph[~is_copy][:, ~is_copy] != mf.UMAP(n_epochs=0).fit(distinct).graph_).nnz == 0
    assert_array_equal(X[graph[is_copy].indices], X[is_copy])
