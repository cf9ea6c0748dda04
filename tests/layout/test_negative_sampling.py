import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform

from manifold_fast._layout.negative_sampling import Anchors, Gradient, Loss, PairLaw, Pairs, descend

N = 13
ORDER = np.random.default_rng(0).permutation(N).astype(np.int32)
STEPS = 0.2 * np.linspace(1, 0, 1500) ** 2
ATTRACTION = PairLaw(Loss.LOG_SIMILARITY, 1.0)


def ring(hop):
    """Each point is joined to the two that lie ``hop`` places away."""
    forward = np.roll(np.eye(N, dtype=np.float32), hop, axis=1)
    return sp.csr_array(forward + forward.T)


def normal(n_components, seed=0):
    return np.random.default_rng(seed).normal(size=(N, n_components))


def mean_loss(layout, graph, loss):
    """The sum over the points of their mean loss, with each pair counted once."""
    return squareform(graph, checks=False) @ loss(pdist(layout, "sqeuclidean")) / graph[0].sum()


def assert_is_minimum(layout, cost, is_free=slice(None)):
    def of_free(flat):
        moved = layout.astype(np.float64)
        moved[is_free] = flat.reshape(-1, layout.shape[1])
        return cost(moved)

    best = minimize(of_free, layout[is_free].ravel())
    assert_allclose(layout[is_free].ravel(), best.x, atol=0.06)


@pytest.mark.parametrize("n_components", [1, 2, 5])
def test_a_list_of_terms_descends_their_weighted_sum(instruction_set, n_components):
    wide, narrow = PairLaw(Loss.SIMILARITY, 0.1), PairLaw(Loss.SIMILARITY, 0.5)
    targets = normal(n_components)
    terms = [
        Pairs(narrow, ORDER, 64, weight=-2.0),
        Pairs(wide, ring(1), 8, weight=3.0),
        Pairs(ATTRACTION, ring(2), 4, weight=np.arange(len(STEPS)) < 50),
        Pairs(ATTRACTION, ring(5), 4, scale=np.full(N, 0.25)),
        Gradient(lambda layout: 0.5 * (layout - targets), interval=1),
    ]
    assert_is_minimum(
        descend(targets, ORDER, terms, STEPS, 0),
        lambda layout: (
            mean_loss(layout, np.ones((N, N)), lambda s: 2 / (1 + s / 2))
            + mean_loss(layout, ring(1).toarray(), lambda s: -3 / (1 + s / 10))
            + mean_loss(layout, ring(5).toarray(), lambda s: np.log1p(s) / 4)
            + np.sum((layout - targets) ** 2) / 4
        ),
    )


def test_a_gradient_is_asked_for_at_its_epochs_and_held_between(instruction_set):
    seen = []

    def downhill_along_the_first_axis(layout):
        seen.append(layout.copy())
        return np.tile([-3.0, 0.0], (N, 1))

    start, term = normal(2), Gradient(downhill_along_the_first_axis, first_epoch=0, interval=7)
    layout = descend(start, ORDER, [term], np.ones(25), 0)
    # Under a constant gradient, each Adam step has the full length.
    moves = np.array([*seen, layout]) - start
    assert_allclose(moves[:, :, 0].T, np.tile([0, 7, 14, 21, 25], (N, 1)), atol=0.02)
    assert_allclose(moves[:, :, 1], 0, atol=1e-6)

    seen.clear()
    descend(start, ORDER, [term._replace(first_epoch=12)], np.ones(25), 0)
    assert len(seen) == 2
    assert_array_equal(seen[0], start.astype(np.float32))


@pytest.mark.parametrize("n_components", [1, 2, 5])
def test_anchors_pin_or_attract_by_their_weights(instruction_set, n_components):
    coordinates = normal(n_components, seed=1).astype(np.float32)
    coordinates[[1, 2, 7, 9]] = np.nan
    weights = np.tile([np.inf, 3, 0.5], 5)[:N]
    is_pinned = np.isinf(weights) & ~np.isnan(coordinates[:, 0])
    terms = [Pairs(ATTRACTION, ring(1), 8), Gradient(lambda layout: np.full(layout.shape, 0.1))]
    anchors = Anchors(coordinates, weights)
    layout = descend(normal(n_components), ORDER, terms, STEPS, 0, anchors=anchors)
    assert_array_equal(layout[is_pinned], coordinates[is_pinned])
    assert_is_minimum(
        layout,
        lambda layout: (
            mean_loss(layout, ring(1).toarray(), np.log1p)
            + 0.1 * layout.sum()
            + np.nansum(np.nan_to_num(weights, posinf=0)[:, None] * (layout - coordinates) ** 2) / 2
        ),
        ~is_pinned,
    )


@pytest.mark.parametrize("weight", [np.inf, 1e30])
def test_every_point_may_be_held(instruction_set, weight):
    terms = [Pairs(ATTRACTION, ring(1), 8), Pairs(ATTRACTION, ORDER, 8, weight=-1.0)]
    layout = descend(normal(3), ORDER, terms, STEPS, 0, anchors=Anchors(normal(3, 1), weight))
    assert_allclose(layout, normal(3, 1), atol=1e-4)
