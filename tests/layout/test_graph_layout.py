from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform

from manifold_fast import _native
from manifold_fast._layout.graph_layout import ForceLaw, sampled_layout
from manifold_fast._layout.sampled_placement import place_by_attraction

UMAP_LAW = ForceLaw(1.577, 0.895, 1.0, 0.001, 4.0, n_negatives=5, degree_power=0.0, extent=2.0)
LARGEVIS_LAW = ForceLaw(1.0, 1.0, 7.0, 0.1, 5.0, n_negatives=5, degree_power=0.75, extent=6.0)


def cost(layout, weights, law):
    """The paper's objective over all pairs, with no sampling, clipping or softening."""
    odds = law.a * pdist(layout, "sqeuclidean") ** law.b
    degrees = weights.sum(axis=1)
    chances = degrees**law.degree_power / np.sum(degrees**law.degree_power)
    pushes = law.n_negatives * law.strength * np.outer(degrees, chances)
    pulls, pushes = (squareform(each + each.T, checks=False) for each in (weights, pushes))
    return pulls @ np.log1p(odds) + pushes @ np.log1p(1 / odds)


def small_layout(law, n_components, seed=0):
    """A layout of 12 points, the exact minimum next to it, and the ratio of their costs."""
    rng = np.random.default_rng(0)
    weights = rng.uniform(0.2, 1, (12, 12)).astype(np.float32) * rng.uniform(1, 3, 12).astype("f4")
    weights = (weights + weights.T) * (1 - np.eye(12, dtype=np.float32))
    law = replace(law, epsilon=1e-6, gradient_clip=1e3)
    start = rng.normal(size=(12, n_components)) * law.extent
    layout = sampled_layout(
        sp.csr_array(weights),
        start,
        law,
        n_epochs=3000,
        learning_rate=1,
        seed=seed,
        coarse_first=False,
    ).astype(np.float64)
    polished = minimize(
        lambda flat: cost(flat.reshape(12, -1), weights, law),
        layout.ravel(),
        options={"maxiter": 15},
    )
    return layout, polished.x.reshape(12, -1), cost(layout, weights, law) / polished.fun


@pytest.mark.parametrize("law", [UMAP_LAW, LARGEVIS_LAW], ids=["UMAP", "LargeVis"])
@pytest.mark.parametrize("n_components", [1, 2, 3, 9])
def test_the_layout_is_a_minimum_of_the_exact_objective(instruction_set, law, n_components):
    layout, minimum, cost_ratio = small_layout(law, n_components)
    assert cost_ratio < 1.003
    assert_allclose(pdist(layout).mean(), pdist(minimum).mean(), rtol=0.07)


def test_a_small_graph_is_sampled_without_bias():
    """LargeVis's force law is computed exactly, so any excess comes from the samples."""
    assert np.median([small_layout(LARGEVIS_LAW, 2, seed)[2] for seed in range(5)]) < 1.0001


def test_edges_are_drawn_by_their_weights(instruction_set):
    weights = np.tile(np.float32([0, 0.5, 0.01, 0, 0.29, 0.2, 0]), (4000, 1))
    neighbors, drawn = np.tile(np.arange(7, dtype="i4"), (4000, 1)), np.empty((4000, 8), "i4")
    shares = np.empty(drawn.shape, "f4")
    _native.kernels.sample_edges(neighbors, weights, 0, drawn, shares)
    counts = 8 * ((drawn[:, :, None] == np.arange(7)) * shares[:, :, None]).sum(axis=1)
    assert np.abs(counts - 8 * weights).max() < 1.0001
    assert_allclose(counts.mean(axis=0), 8 * weights[0], atol=0.03)
    assert not counts[:, [0, 3, 6]].any()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_new_point_joins_its_heaviest_clump_of_neighbours(instruction_set, dtype):
    layout = np.array([[30, 0], [0, 0], [0.2, 0], [0, 0.2], [0.2, 0.2]], dtype)
    indices, weights = np.int32([[0, 1, 2, 3, 4]]), np.float32([[1, 0.7, 0.7, 0.7, 0.7]])
    placed = place_by_attraction(indices, weights, layout, UMAP_LAW)
    assert_allclose(placed, [[0.1, 0.1]], atol=0.02)
    scaled = place_by_attraction(indices, weights, 8 * layout, replace(UMAP_LAW, unit=8))
    assert_array_equal(scaled, 8 * placed)
