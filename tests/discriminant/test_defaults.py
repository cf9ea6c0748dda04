"""The defaults hold up on new rows, on the kinds of data where the papers' settings do not."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

import manifold_fast as mf


def accuracy(model, X, y, n_train):
    Y = model.fit(X[:n_train], y[:n_train]).transform(X)
    return KNeighborsClassifier(1).fit(Y[:n_train], y[:n_train]).score(Y[n_train:], y[n_train:])


def lit_classes(n_rows, n_classes):
    """Like faces under changing light: a few directions of large variance that say nothing."""
    rng, y = np.random.default_rng(0), np.arange(n_rows) % n_classes
    light = 1.2 * rng.normal(size=(n_rows, 5)) @ rng.normal(size=(5, 200))
    return 0.5 * rng.normal(size=(n_classes, 200))[y] + light + rng.normal(size=(n_rows, 200)), y


def spirals(n_rows):
    rng, y = np.random.default_rng(0), np.arange(n_rows) % 2
    radii = rng.uniform(1, 14, n_rows)
    points = radii * np.exp(1j * (radii + np.pi * y))
    return np.c_[points.real, points.imag] + 0.3 * rng.normal(size=(n_rows, 2)), y


def test_marginal_fisher_analysis_matches_lda_on_large_gaussian_classes():
    rng, y = np.random.default_rng(3), np.arange(3000) % 5
    X = 0.22 * rng.normal(size=(5, 150))[y] + rng.normal(size=(3000, 150))
    least = accuracy(mf.LinearDiscriminantAnalysis(), X, y, 2000) - 0.04
    assert accuracy(mf.MarginalFisherAnalysis(), X, y, 2000) > least
    assert accuracy(mf.MarginalFisherAnalysis(n_pairs=40), X, y, 2000) < least - 0.1


@pytest.mark.parametrize("kind", [mf.KernelDiscriminantAnalysis, mf.MarginalFisherAnalysis])
@pytest.mark.parametrize(("data", "n_train"), [(lit_classes(300, 15), 75), (spirals(700), 400)])
def test_the_bandwidth_suits_nearly_linear_and_tightly_wound_classes(kind, data, n_train):
    model = kind(kernel="rbf")
    X, y = (part[:n_train] for part in data)
    by_median = kind(kernel="rbf", gamma=1 / np.median(pdist(X, "sqeuclidean")))
    assert accuracy(model, *data, n_train) > max(0.9, accuracy(by_median, *data, n_train) + 0.05)
    assert_allclose(kind(kernel="rbf", gamma=model.gamma_).fit_transform(X, y), model.transform(X))


def test_the_bandwidth_is_never_so_narrow_that_new_rows_map_to_one_point():
    rng, y = np.random.default_rng(0), np.arange(900) % 30
    X = 0.22 * rng.normal(size=(30, 100))[y] + rng.normal(size=(900, 100))
    least = accuracy(mf.RegularizedLDA(), X, y, 300) - 0.03
    assert accuracy(mf.KernelDiscriminantAnalysis(), X, y, 300) > least


def test_smoothing_is_weak_where_neighbours_are_of_other_classes():
    X, y = lit_classes(300, 15)
    model = mf.SemiSupervisedLDA()
    assert accuracy(model, X, y, 75) > accuracy(mf.RegularizedLDA(), X, y, 75) - 0.01
    assert model.smoothness_ < 0.01


@pytest.mark.parametrize(("kind", "most"), [(mf.SemiSupervisedLDA, 1), (mf.SemiSupervisedMMC, 0.5)])
def test_smoothing_is_strong_where_neighbours_share_a_class(kind, most):
    X, y = (part[:600] for part in load_digits(return_X_y=True))
    y[np.arange(600) % 3 > 0] = -1
    model = kind().fit(X, y)
    listed = y[NearestNeighbors(n_neighbors=8).fit(X).kneighbors()[1]]
    purity = (listed == y[:, None])[(listed >= 0) & (y[:, None] >= 0)].mean()
    assert purity > 0.9
    assert_allclose(model.smoothness_, most * purity**8, rtol=0.03)
    assert_allclose(kind(smoothness=model.smoothness_).fit_transform(X, y), model.transform(X))


@pytest.mark.parametrize("n_train", [110, 600])
def test_complete_lda_beside_a_direction_of_almost_no_variance(n_train):
    """Layer normalisation leaves one in sentence embeddings, and sampling does at n near D."""
    rng, y = np.random.default_rng(0), np.arange(1000) % 10
    X = 0.5 * rng.normal(size=(10, 100))[y] + rng.normal(size=(1000, 100))
    X = X - X.mean(axis=1, keepdims=True) + 1e-3 * rng.normal(size=X.shape)
    least = accuracy(mf.RegularizedLDA(), X, y, n_train) - 0.04
    assert accuracy(mf.CompleteLDA(), X, y, n_train) > least
