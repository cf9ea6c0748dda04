import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_digits, make_s_curve
from sklearn.manifold import trustworthiness
from sklearn.neighbors import KNeighborsClassifier

import manifold_fast as mf
from manifold_fast._layout.pacmap import mid_near_partners, pacmap_layout, scaled_neighbors
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import find_points

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 5)) * RNG.uniform(0.3, 3, (300, 1))
DIGITS, LABELS = load_digits(return_X_y=True)


def test_neighbours_are_the_nearest_by_the_scaled_distance():
    distances = cdist(X, X) + np.diag(np.full(300, np.inf))
    scales = np.sort(distances)[:, 3:6].mean(axis=1)
    expected = np.argsort(distances**2 / np.outer(scales, scales))[:, :10]
    assert_array_equal(np.sort(scaled_neighbors(mf.neighbor_graph(X, 299), 10)), np.sort(expected))


@pytest.mark.parametrize("metric", ["cityblock", "cosine"])
@pytest.mark.parametrize("is_precomputed", [False, True])
def test_a_mid_near_partner_is_the_second_nearest_of_six(metric, is_precomputed):
    distances = cdist(X, X, metric)
    rows, name = (distances, "precomputed") if is_precomputed else (X, metric)
    points = find_points(rows, Metric.of(name), 5)[0]
    partners = mid_near_partners(points, X, 20, np.random.default_rng(0))
    quantiles = np.take_along_axis(distances.argsort().argsort(), partners, axis=1) / 300
    # The second smallest of six uniform numbers follows Beta(2, 5).
    assert_allclose([quantiles.mean(), quantiles.var()], [2 / 7, 10 / 392], rtol=0.08)


@pytest.mark.parametrize("n_components", [2, 3])
def test_the_layout_is_a_minimum_of_the_papers_last_loss(instruction_set, n_components):
    neighbors = mf.neighbor_graph(X[:30], 4).indices

    def loss(flat):
        padded = 1 + cdist(*[flat.reshape(30, -1)] * 2, "sqeuclidean")
        near = np.take_along_axis(padded, neighbors, axis=1)
        return np.sum(near / (10 + near)) + 8 * np.sum(np.mean(1 / (1 + padded), axis=1))

    start = X[:30, :n_components]
    layout = pacmap_layout(start, neighbors, neighbors[:, :0], 8, (0, 0, 4000), 0.2, 0)
    polished = minimize(loss, layout.ravel().astype(np.float64), options={"maxiter": 30})
    assert loss(layout) < 1.002 * polished.fun
    assert_allclose(pdist(layout).mean(), pdist(polished.x.reshape(30, -1)).mean(), rtol=0.05)


def test_mid_near_pairs_give_the_arrangement_from_a_random_start():
    rows = make_s_curve(1000, random_state=0)[0]
    without, default = (
        mf.metrics.global_correlation(
            rows, mf.PaCMAP(MN_ratio=ratio, init="random", random_state=0).fit_transform(rows)
        )
        for ratio in (0, 0.5)
    )
    assert default > max(without + 0.1, 0.75)


def test_digits_keep_their_neighbours_and_new_ones_join_their_class():
    model = mf.PaCMAP(random_state=0).fit(DIGITS[::2])
    assert trustworthiness(DIGITS[::2], model.embedding_, n_neighbors=10) > 0.97
    classifier = KNeighborsClassifier(10).fit(model.embedding_, LABELS[::2])
    assert classifier.score(model.transform(DIGITS[1::2]), LABELS[1::2]) > 0.94


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_the_map_is_as_good_as_the_pacmap_packages():
    peer = pytest.importorskip("pacmap").PaCMAP(random_state=0).fit_transform(DIGITS)
    ours = mf.PaCMAP(random_state=0).fit_transform(DIGITS)
    assert trustworthiness(DIGITS, ours) > trustworthiness(DIGITS, peer) - 0.003


@pytest.mark.parametrize(
    ("theirs", "plain"),
    [
        (
            {"distance": "angular", "num_iters": 20},
            {"metric": "cosine", "num_iters": [100, 100, 20]},
        ),
        ({"n_neighbors": None, "apply_pca": False}, {}),
    ],
)
def test_the_packages_spellings(theirs, plain):
    assert_array_equal(*(mf.PaCMAP(random_state=0, **s).fit_transform(X) for s in (theirs, plain)))


def test_small_data_leaves_room_for_all_three_kinds_of_pairs():
    assert mf.PaCMAP().fit(X[:21]).n_neighbors_ == 6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"num_iters": (5, 5)}, "num_iters"),
        ({"num_iters": (5, -5, 5)}, "num_iters"),
        ({"distance": "angular", "metric": "cosine"}, "not both"),
        ({"distance": "precomputed"}, "metric="),
        ({"n_neighbors": 300}, "n_neighbors"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(ValueError, match=message):
        mf.PaCMAP(**settings).fit(X)
