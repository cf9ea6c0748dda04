import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import brentq
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.datasets import load_digits, load_iris, make_blobs, make_swiss_roll
from sklearn.manifold import trustworthiness
from sklearn.neighbors import KNeighborsClassifier
from support.estimators import neighbor_overlap

import manifold_fast as mf
from manifold_fast._graph.fuzzy import memberships
from manifold_fast._graph.perplexity import conditional_probabilities, sampled_affinity

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 6))
CLASSES = RNG.integers(-1, 3, 200)
DIGITS, DIGIT_LABELS = load_digits(return_X_y=True)
both = pytest.mark.parametrize("kind", [mf.UMAP, mf.LargeVis])


def dense_graph(rows, n_neighbors=15, local_connectivity=1, set_op_mix_ratio=1):
    """The paper's formulas, one row at a time."""
    directed = np.zeros((len(rows), len(rows)))
    for weights, distances in zip(directed, cdist(rows, rows), strict=True):
        nearest = np.argsort(distances)[:n_neighbors]
        rho = np.interp(local_connectivity, np.arange(n_neighbors), distances[nearest])
        excess = np.maximum(distances[nearest[1:]] - rho, 0)
        sigma = brentq(lambda s, d=excess: np.exp(-d / s).sum() - np.log2(n_neighbors), 1e-9, 1e3)
        weights[nearest[1:]] = np.exp(-excess / max(sigma, 1e-3 * distances[nearest].mean()))
    intersection = directed * directed.T
    union = directed + directed.T - intersection
    return set_op_mix_ratio * union + (1 - set_op_mix_ratio) * intersection


def graph_of(rows, y=None, **settings):
    return mf.UMAP(n_epochs=0, **settings).fit(rows, y).graph_.toarray()


GRAPH_SETTINGS = [
    {},
    {"n_neighbors": 40, "local_connectivity": 0},
    {"n_neighbors": 8, "local_connectivity": 2.5, "set_op_mix_ratio": 0.4},
]


@pytest.mark.parametrize("settings", GRAPH_SETTINGS)
def test_the_graph_follows_the_paper(instruction_set, settings):
    assert_allclose(graph_of(X, **settings), dense_graph(X, **settings), atol=2e-5)


def test_memberships_survive_ties_zeros_and_infinity(instruction_set):
    rows = [[0, 0, 0, 0], [1, 1, 1, 2], [0, 1, 2, np.inf], [np.inf] * 4, [1e-30, 1e-20, 1, 1e30]]
    weights = memberships(np.float32(rows), 1)
    expected = [[1, 1, 1, 1], [1, 1, 1, 0], [1, 1, np.log2(5) - 2, 0], [0] * 4, [1, 1, 1, 0]]
    assert_allclose(weights, expected, atol=1e-5)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("settings", "y"),
    [
        *((settings, None) for settings in GRAPH_SETTINGS),
        ({"metric": "cosine"}, None),
        ({"target_weight": 0.3}, CLASSES),
        ({"target_metric": "l2"}, X[:, 0] + X[::-1, 1]),
    ],
)
def test_the_graph_equals_umap_learns(settings, y):
    peer = pytest.importorskip("umap").UMAP(transform_mode="graph", **settings).fit(X, y)
    assert_allclose(graph_of(X, y, **settings), peer.graph_.toarray(), atol=1e-3)


def test_labels_weaken_the_edges_between_classes():
    unlabelled = (CLASSES == -1)[:, None] | (CLASSES == -1)
    penalty = np.where(unlabelled, 1, 5 * (CLASSES[:, None] != CLASSES))
    directed = dense_graph(X) * np.exp(-penalty)
    directed /= directed.max(axis=1, keepdims=True)
    expected = directed + directed.T - directed * directed.T
    assert_allclose(graph_of(X, CLASSES), expected, atol=1e-4)
    assert_array_equal(graph_of(X, CLASSES.astype(str)), graph_of(X, CLASSES))


@pytest.mark.parametrize("target_weight", [0.5, 1])
def test_labels_part_classes_that_the_data_mixes(target_weight):
    y = np.arange(200) % 2
    Y = mf.UMAP(target_weight=target_weight, random_state=0).fit_transform(X, y)
    assert KNeighborsClassifier(10).fit(Y, y).score(Y, y) > 0.97


def test_a_continuous_target_orders_the_map():
    y = RNG.normal(size=(200, 1))
    plain, guided = (
        mf.UMAP(target_metric="l1", target_weight=0.9, random_state=0).fit_transform(X, target)
        for target in (None, y)
    )
    assert neighbor_overlap(y, guided) > 0.4 > 0.1 > neighbor_overlap(y, plain)


def test_too_many_neighbours_are_cut_down_with_a_warning():
    with pytest.warns(UserWarning, match="n_neighbors=50 .* n_samples=30"):
        assert_array_equal(graph_of(X[:30], n_neighbors=50), graph_of(X[:30], n_neighbors=30))


def test_a_copy_is_linked_to_its_first_row_alone():
    graph = graph_of(np.r_[X[:1], X, X[7:8]])
    distinct = np.r_[0, 2:201]
    assert_array_equal(graph[np.ix_(distinct, distinct)], graph_of(X))
    assert_array_equal(graph[[1, 201]], np.eye(202)[[0, 8]])
    assert_array_equal(graph, graph.T)
    assert mf.UMAP().fit(np.ones((5, 2))).graph_.shape == (5, 5)


def test_the_similarity_curve_and_its_unit():
    model = mf.UMAP(random_state=0).fit(X)
    assert_allclose([model.a_, model.b_], [1.577, 0.895], atol=1e-3)
    wide = mf.UMAP(min_dist=0.4, spread=4, random_state=0).fit(X)
    assert_allclose(wide.embedding_, 4 * model.embedding_)
    assert_allclose(wide.a_, model.a_ / 4 ** (2 * model.b_))
    given = mf.UMAP(a=model.a_, b=model.b_, min_dist=0.9, random_state=0).fit(X)
    assert_array_equal(given.embedding_, model.embedding_)


@pytest.mark.parametrize(
    "settings", [{"min_dist": 0.8}, {"repulsion_strength": 4}, {"negative_sample_rate": 20}]
)
def test_parameters_that_loosen_the_map(settings):
    def spacing(**settings):
        Y = mf.UMAP(random_state=0, **settings).fit_transform(X)
        return np.sort(cdist(Y, Y), axis=1)[:, 5].mean()

    assert spacing(**settings) > 1.3 * spacing()


@pytest.mark.parametrize(
    ("settings", "y", "message"),
    [
        ({"min_dist": 2}, None, "min_dist=2.*spread=1"),
        ({"a": 1.0}, None, "both a and b"),
        ({"n_neighbors": 1}, None, "n_neighbors"),
        ({"dens_frac": 2}, None, "dens_frac"),
        ({"init": np.zeros((200, 3))}, None, r"init.*\(200, 2\)"),
        ({}, CLASSES[:9], "9 rows"),
    ],
)
def test_refusals(settings, y, message):
    with pytest.raises(ValueError, match=message):
        mf.UMAP(**settings).fit(X, y)


@pytest.mark.parametrize(
    "settings",
    [
        {"n_neighbors": 2, "set_op_mix_ratio": 0},
        {"set_op_mix_ratio": 0, "init": "spectral"},
        {"negative_sample_rate": 0},
        {"local_connectivity": 99},
        {"min_dist": 0, "n_components": 1},
        {"min_dist": 1, "learning_rate": 1e3},
        {"a": 1e-3, "b": 9},
        {"n_epochs": 1, "init": np.zeros((700, 2))},
    ],
)
def test_extreme_settings_give_finite_maps(settings):
    model = mf.UMAP(**{"n_epochs": 30, **settings}).fit(DIGITS[:700], DIGIT_LABELS[:700])
    assert np.isfinite(model.embedding_).all()
    assert np.isfinite(model.transform(DIGITS[700:720])).all()


@both
@pytest.mark.parametrize("init", ["pca", "spectral", "random"])
def test_digits_keep_their_neighbours(kind, init):
    Y = kind(init=init, random_state=0).fit_transform(DIGITS[:500])
    assert trustworthiness(DIGITS[:500], Y, n_neighbors=10) > 0.98


@both
@pytest.mark.parametrize("n_components", [2, 5, 21])
def test_new_digits_join_their_class(instruction_set, kind, n_components):
    model = kind(n_components=n_components, n_epochs=100, random_state=0).fit(DIGITS[::2])
    classifier = KNeighborsClassifier(10).fit(model.embedding_, DIGIT_LABELS[::2])
    assert classifier.score(model.transform(DIGITS[1::2]), DIGIT_LABELS[1::2]) > 0.95


@both
def test_separate_clusters_keep_their_arrangement(kind):
    centres = np.random.default_rng(0).uniform(-100, 100, (15, 2)) @ np.eye(2, 10)
    rows = make_blobs(900, centers=centres, random_state=0)[0]
    Y = kind(n_neighbors=15, random_state=0).fit_transform(rows)
    assert spearmanr(pdist(rows[::9]), pdist(Y[::9])).statistic > 0.85


@both
@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_a_given_start_is_refined_at_any_scale(kind, scale):
    first = kind(random_state=0).fit_transform(DIGITS[:300]).astype(np.float32)
    assert_array_equal(kind(init=first, n_epochs=0).fit_transform(DIGITS[:300]), first)
    second = kind(init=first * scale, random_state=1).fit_transform(DIGITS[:300])
    assert procrustes(first, second)[2] < 0.1


def test_largevis_draws_edges_by_symmetric_snes_affinities():
    graph = mf.neighbor_graph(X, 60)
    expected = np.zeros((200, 200))
    for row, indices, distances in zip(expected, graph.indices, graph.distances, strict=True):

        def chances(beta, distances=distances):
            weights = np.exp(-beta * (distances**2 - distances[0] ** 2))
            return weights / weights.sum()

        beta = brentq(lambda beta: np.prod(chances(beta) ** -chances(beta)) - 20, 0, 50)
        row[indices] = chances(beta)
    weights = conditional_probabilities(graph.distances, 20)
    drawn = sampled_affinity(graph.indices, weights.__getitem__, 48, 0).toarray()
    assert_allclose(2 * drawn, expected + expected.T, atol=2 / 48)


def test_largevis_defaults_adapt_to_small_data():
    assert mf.LargeVis(n_epochs=0).fit(DIGITS[:600]).perplexity_ == 50
    assert mf.LargeVis(n_epochs=0).fit(X).perplexity_ == 16
    assert mf.LargeVis(n_epochs=0).fit(X[:31]).perplexity_ == 10


def test_largevis_keeps_the_neighbours_of_a_small_set():
    iris = load_iris().data
    assert mf.trustworthiness(iris, mf.LargeVis(random_state=0).fit_transform(iris)) > 0.975


@both
@pytest.mark.parametrize("seed", range(3))
def test_a_rolled_sheet_stays_in_one_piece(kind, seed):
    rows = make_swiss_roll(3000, random_state=seed)[0]
    Y = kind(random_state=seed).fit_transform(rows)
    assert mf.metrics.tearing(rows, Y) < 0.012
