from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.special import rel_entr
from sklearn import manifold
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier
from support.dense_sne import dense_probabilities
from support.estimators import neighbor_overlap

import manifold_fast as mf
from manifold_fast._layout.tsne_options import OPTIONS

DIGITS, LABELS = load_digits(return_X_y=True)
# Without the noise, ties would decide who is a neighbour.
X = DIGITS[:300] + np.random.default_rng(0).normal(0, 0.01, (300, 64))


def fit(rows=X, **parameters):
    return mf.TSNE(random_state=0, **parameters).fit(rows)


@cache
def default():
    return fit()


def dense_divergence(conditional, Y, dof=1, power=1):
    similarity = (1 + cdist(Y, Y, "sqeuclidean") / dof) ** -power
    np.fill_diagonal(similarity, 0)
    joint = (conditional + conditional.T) / (2 * len(Y))
    return rel_entr(joint, similarity / similarity.sum()).sum()


@pytest.mark.parametrize(
    ("parameters", "n_neighbors", "kernel"),
    [
        ({}, 90, (1, 1)),
        ({"method": "exact"}, 299, (1, 1)),
        ({"angle": 1.0, "exaggeration": 2}, 90, (1, 1)),
        ({"n_components": 1}, 90, (1, 1)),
        ({"n_components": 3}, 90, (2, 1.5)),
        ({"n_components": 6}, 90, (5, 3)),
        ({"dof": 0.6}, 90, (0.6, 0.6)),
        ({"perplexity": [5, 50]}, 150, (1, 1)),
    ],
)
def test_the_reported_divergence_is_that_of_the_map(parameters, n_neighbors, kernel):
    model = fit(**parameters)
    P = np.mean(
        [dense_probabilities(X, p, n_neighbors) for p in np.ravel(model.perplexity)], axis=0
    )
    expected = dense_divergence(P, model.embedding_, *kernel)
    assert model.kl_divergence_ == pytest.approx(expected, abs=1e-3)


def measured_divergence(model):
    """The cost of a map of `X`, from the definition."""
    dof = model.dof or max(model.n_components - 1, 1)
    P = dense_probabilities(X, model.perplexity, int(3 * model.perplexity))
    return dense_divergence(P, model.embedding_, dof, model.dof or (dof + 1) / 2)


def test_the_default_schedule_reaches_scikit_learns_divergence():
    P = dense_probabilities(X[:150], 30, 149)
    theirs = manifold.TSNE(method="exact", random_state=0).fit_transform(X[:150])
    ours = fit(X[:150], method="exact").embedding_
    assert dense_divergence(P, ours) < 1.02 * dense_divergence(P, theirs)


@pytest.mark.parametrize(
    "parameters",
    [
        {"n_components": 3, "perplexity": 3},
        {"n_components": 10},
        {"dof": 5, "perplexity": 3},
        {"dof": 100},
        {"dof": 0.3},
        {"exaggeration": 4},
        {"init": "random"},
        {"init": "spectral"},
    ],
)
def test_the_automatic_rate_does_as_well_as_the_classic_optimiser(parameters):
    classic, automatic = fit(learning_rate=50, **parameters), fit(**parameters)
    assert measured_divergence(automatic) < 1.06 * measured_divergence(classic)


def test_a_given_rate_and_start_give_the_textbook_first_step():
    start = np.random.default_rng(0).normal(size=(300, 2))
    model = fit(
        init=start,
        learning_rate=7,
        max_iter=1,
        early_exaggeration_iter=1,
        early_exaggeration=3,
        angle=0,
    )
    conditional, similarity = dense_probabilities(X, 30, 90), 1 / (1 + cdist(start, start) ** 2)
    np.fill_diagonal(similarity, 0)
    pairs = (3 * (conditional + conditional.T) / 600 - similarity / similarity.sum()) * similarity
    gradient = 4 * (pairs.sum(axis=1, keepdims=True) * start - pairs @ start)
    first_gain = 0.8
    assert_allclose(model.embedding_ - start, -7 * first_gain * gradient, atol=5e-5)
    assert (model.learning_rate_, model.n_iter_) == (7, 0)


@pytest.mark.parametrize(
    "parameters",
    [
        {"early_exaggeration": 4},
        {"early_exaggeration_iter": 0},
        {"angle": 0.3},
        {"metric": "manhattan"},
        {"init": "spectral"},
    ],
)
def test_an_option_changes_the_map_and_keeps_it_good(parameters):
    Y = fit(**parameters).embedding_
    assert not np.allclose(Y, default().embedding_, atol=0.1)
    assert neighbor_overlap(X, Y) > neighbor_overlap(X, default().embedding_) - 0.05


def test_late_exaggeration_tightens_clusters():
    def looseness(Y):
        return np.median(KDTree(Y).query(Y, 11)[0][:, -1]) / Y.std()

    assert looseness(fit(exaggeration=4).embedding_) < 0.7 * looseness(default().embedding_)


@pytest.mark.parametrize("learning_rate", ["auto", 100])
@pytest.mark.parametrize("max_iter", [1, 30, 251])
def test_max_iter_is_obeyed(max_iter, learning_rate):
    assert fit(max_iter=max_iter, learning_rate=learning_rate).n_iter_ == max_iter - 1


def test_a_small_gradient_stops_the_fit():
    assert fit(min_grad_norm=1).n_iter_ < default().n_iter_ / 2


def test_a_cost_that_stalls_stops_the_fit(capsys):
    model = fit(learning_rate=1e300, n_iter_without_progress=10, max_iter=5000, verbose=2)
    assert model.n_iter_ < 2000
    assert np.isfinite(model.embedding_).all()
    log = capsys.readouterr().out
    assert "did not make any progress" in log
    assert f"error = {model.kl_divergence_:.7f}" in log.splitlines()[-1]


def test_a_callback_sees_every_row_and_can_stop_the_fit():
    rows, seen = np.r_[X, X[:5]], []

    def callback(iteration, divergence, embedding):
        seen.append((iteration, divergence, embedding))
        return iteration == 60

    model = fit(rows, n_components=3, callback=callback, callback_every=20)
    assert [iteration for iteration, _, _ in seen] == [20, 40, 60]
    assert (model.n_iter_, model.kl_divergence_) == (59, seen[-1][1])
    assert_array_equal(model.embedding_, seen[-1][2])


def test_watching_changes_nothing():
    def scribble(iteration, divergence, embedding):
        embedding[:] = 0

    assert_array_equal(fit(callback=scribble).embedding_, default().embedding_)


@pytest.mark.parametrize("learning_rate", ["auto", 2])
def test_a_map_recovers_from_a_long_collapse(learning_rate):
    noise = np.random.default_rng(0).normal(size=(100, 20))
    model = fit(noise, early_exaggeration_iter=3000, learning_rate=learning_rate)
    assert model.kl_divergence_ < 1.2 * fit(noise).kl_divergence_


def test_few_distinct_rows_keep_their_neighbours():
    line = np.arange(12.0)[:, None] ** 1.3
    Y = fit(np.repeat(line, 10, axis=0)).embedding_[::10]
    assert neighbor_overlap(line, Y, k=2) > 0.8


def test_refusals_name_their_cause():
    with pytest.raises(ValueError, match="metric given"):
        fit(X[:40], metric=lambda a, b: -1)
    with pytest.raises(ValueError, match=r"\(300, 2\)"):
        fit(init=np.zeros((300, 3)))
    with pytest.raises(TypeError, match="sparse"):
        fit(sp.csr_array(cdist(X, X)), metric="precomputed", method="exact")
    with pytest.raises(MemoryError, match=r"GB.*barnes_hut"):
        fit(np.zeros((2_000_000, 1)), method="exact")


@pytest.mark.parametrize("n_components", [2, 3])
def test_the_same_bits_on_any_number_of_threads_at_a_size_that_uses_the_mesh(n_components):
    rows = np.random.default_rng(0).normal(size=(9000, 3))
    one, five = (fit(rows, n_components=n_components, max_iter=40, n_jobs=n) for n in (1, 5))
    assert_array_equal(one.embedding_, five.embedding_)
    assert one.kl_divergence_ == five.kl_divergence_


def placed_and_joint_accuracy(rows, labels, n_fitted, **parameters):
    def accuracy(fitted, new):
        classifier = KNeighborsClassifier(10).fit(fitted, labels[:n_fitted])
        return classifier.score(new, labels[n_fitted:])

    model = fit(rows[:n_fitted], **parameters)
    joint = np.split(fit(rows, **parameters).embedding_, [n_fitted])
    return accuracy(model.embedding_, model.transform(rows[n_fitted:])), accuracy(*joint)


@pytest.mark.parametrize("parameters", [{}, {"n_components": 3}, {"n_components": 4}, {"dof": 0.7}])
def test_placed_rows_are_classified_as_well_as_fitted_ones(parameters):
    order = np.random.default_rng(0).permutation(1000)
    placed, joint = placed_and_joint_accuracy(DIGITS[order], LABELS[order], 700, **parameters)
    assert placed > joint - 0.02


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("n_components", [2, 4])
def test_a_placed_row_lies_at_a_minimum_of_its_own_divergence(n_components):
    model, new = fit(n_components=n_components), DIGITS[300:340]
    P, dof = dense_probabilities(X, 30, 90, queries=new), n_components - 1

    def costs(places):
        similarity = (1 + cdist(places, model.embedding_) ** 2 / dof) ** (-(dof + 1) / 2)
        return rel_entr(P, similarity / similarity.sum(axis=1, keepdims=True)).sum(axis=1)

    placed = model.transform(new)
    moves = 0.1 * np.r_[np.eye(n_components), -np.eye(n_components)]
    assert all((costs(placed + move) > costs(placed) - 2e-3).all() for move in moves)


@pytest.mark.slow
def test_mnist_beats_the_divergence_of_open_tsne_and_places_its_test_set(data_folder):
    with np.load(data_folder / "mnist.npz") as mnist:
        pixels, labels = mnist["X"].reshape(-1, 784).astype(np.float32), mnist["y"]
    rows = mf.PCA(50).fit_transform(pixels)
    assert fit(rows).kl_divergence_ < 2.83
    placed, joint = placed_and_joint_accuracy(rows, labels, 60_000)
    assert placed > max(joint - 0.02, 0.95)


@pytest.mark.slow
def test_the_views_of_an_object_form_a_ring(data_folder):
    with np.load(data_folder / "coil20_32.npz") as coil:
        Y = fit(coil["X"].reshape(1440, -1)).embedding_.reshape(20, 72, 2)
    steps = np.linalg.norm(Y - np.roll(Y, 1, axis=1), axis=2)
    is_closed = steps.max(axis=1) < 0.1 * steps.sum(axis=1)
    assert is_closed.sum() >= 10


def test_only_a_large_map_is_exaggerated_by_default(monkeypatch):
    X = np.random.default_rng(0).normal(size=(200, 5))

    def placed(**settings):
        return mf.TSNE(random_state=0, **settings).fit(X[:150]).transform(X)

    np.testing.assert_array_equal(placed(), placed(exaggeration=1))
    small = replace(OPTIONS, late_exaggeration_points=(10, 50, 100))
    monkeypatch.setattr("manifold_fast._layout.tsne_options.OPTIONS", small)
    np.testing.assert_array_equal(placed(), placed(exaggeration=OPTIONS.late_exaggerations[-1]))
    assert np.ptp(placed()) < np.ptp(placed(exaggeration=1))
