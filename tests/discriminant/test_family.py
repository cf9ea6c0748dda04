import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn.datasets import load_wine, make_circles
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from support.manifolds import subspace_angle
from support.scatters import assert_same_columns, classes, knn_weights, scatters, top

import manifold_fast as mf

SMALL = classes([3, 4, 5, 7, 8], 100)
TALL = classes([30, 40, 50, 20], 8)


def axes(estimator, data):
    return estimator.fit(*data).components_.T


def fisher(data, count=3):
    within, between, _ = scatters(*data)
    return top(between, within, count)


@pytest.mark.parametrize("data", [SMALL, TALL])
@pytest.mark.parametrize("container", [np.asarray, sp.csr_array])
def test_regularized_lda_solves_its_eigenproblem(data, container):
    (X, y), (within, between, total) = data, scatters(*data)
    noise = within + 0.3 * total.trace() / np.linalg.matrix_rank(total) * np.eye(len(total))
    model = mf.RegularizedLDA(3, ridge=0.3).fit(container(X), y)
    A = model.components_.T
    assert_same_columns(A, top(between, noise, 3))
    assert_allclose(A.T @ noise @ A / (len(y) - y.max() - 1), np.eye(3), atol=1e-9)
    assert_allclose(model.transform(X), (X - X.mean(axis=0)) @ A, atol=1e-9)


def test_the_ridge_runs_from_null_space_lda_to_the_class_means():
    null = axes(mf.NullSpaceLDA(), SMALL)
    assert subspace_angle(axes(mf.RegularizedLDA(ridge=1e-9), SMALL), null) < 1e-6
    means = top(scatters(*SMALL)[1], count=4)
    assert subspace_angle(axes(mf.RegularizedLDA(ridge=1e9), SMALL), means) < 1e-6


@pytest.mark.parametrize("kind", [mf.RegularizedLDA, mf.Fisherfaces, mf.MarginalFisherAnalysis])
def test_defaults_do_not_swamp_features_in_small_units(kind):
    X, y = load_wine(return_X_y=True)
    pipeline = make_pipeline(kind(), KNeighborsClassifier(1))
    assert pipeline.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9


@pytest.mark.parametrize("kept", [12, 0.9])
def test_fisherfaces_is_pca_and_then_lda(kept):
    expected = make_pipeline(PCA(kept), LinearDiscriminantAnalysis()).fit_transform(*SMALL)
    assert_same_columns(mf.Fisherfaces(pca_components=kept).fit_transform(*SMALL), expected)


def test_null_space_lda_collapses_each_class():
    A, (within, between, _) = axes(mf.NullSpaceLDA(), SMALL), scatters(*SMALL)
    assert_allclose(A.T @ within @ A, 0, atol=1e-10)
    assert_allclose(A.T @ A, np.eye(4), atol=1e-12)
    spreads = A.T @ between @ A
    assert_allclose(spreads, np.diag(np.sort(spreads.diagonal())[::-1]), atol=1e-9)
    assert spreads[-1, -1] > 1


@pytest.mark.parametrize("kind", [mf.NullSpaceLDA, mf.OrthogonalLDA, mf.CompleteLDA])
def test_without_a_null_space_they_span_lda(kind):
    assert subspace_angle(axes(kind(), TALL), fisher(TALL)) < 1e-9


def test_orthogonal_lda():
    A = axes(mf.OrthogonalLDA(), SMALL)
    assert_allclose(A.T @ A, np.eye(4), atol=1e-12)
    assert subspace_angle(A, axes(mf.NullSpaceLDA(), SMALL)) < 1e-9


def test_complete_lda_has_both_kinds_of_axis():
    A, (within, between, _) = axes(mf.CompleteLDA(), SMALL), scatters(*SMALL)
    R = top(within, count=22)
    assert_allclose(A[:, 4:].T @ within @ A[:, 4:] / 22, np.eye(4), atol=1e-9)
    median = np.linalg.eigvalsh(R.T @ within @ R)[10]
    assert_allclose(A[:, :4] * np.sqrt(median / 22), axes(mf.NullSpaceLDA(), SMALL), atol=1e-9)
    assert_same_columns(A[:, 4:], R @ top(R.T @ between @ R, R.T @ within @ R, 4))


def test_direct_lda_whitens_within_the_span_of_the_means():
    A, (within, between, _) = axes(mf.DirectLDA(), TALL), scatters(*TALL)
    assert_allclose(A.T @ within @ A / 136, np.eye(3), atol=1e-10)
    spreads = A.T @ between @ A
    assert_allclose(spreads, np.diag(np.sort(spreads.diagonal())[::-1]), atol=1e-8)
    assert subspace_angle(A, top(between, count=3)) < 1e-9
    assert subspace_angle(A, fisher(TALL)) > 0.1


def test_maximum_margin_criterion():
    within, between, total = scatters(*TALL)
    assert_same_columns(axes(mf.MaximumMarginCriterion(8), TALL), top(between - within, count=8))
    assert_same_columns(axes(mf.MaximumMarginCriterion(5, beta=-1), TALL), top(total, count=5))
    null = axes(mf.NullSpaceLDA(), SMALL)
    assert subspace_angle(axes(mf.MaximumMarginCriterion(beta=1e6), SMALL), null) < 1e-4
    # Directions outside the data would outrank those with a negative margin.
    assert mf.MaximumMarginCriterion(20).fit_transform(*SMALL).std(axis=0).min() > 0.1


@pytest.mark.parametrize("data", [SMALL, TALL])
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (mf.KernelDiscriminantAnalysis, {"ridge": 0.1}),
        (mf.MaximumMarginCriterion, {}),
        (mf.SemiSupervisedLDA, {"ridge": 0.1}),
        (mf.SemiSupervisedMMC, {}),
        (mf.MarginalFisherAnalysis, {"ridge": 0.1}),
        (mf.LocalityPreservingProjection, {"ridge": 0.1}),
        (mf.NeighborhoodPreservingEmbedding, {"ridge": 0.1}),
    ],
)
def test_a_linear_kernel_gives_the_linear_method(kind, options, data):
    X, y = data
    new = X[::2] + np.random.default_rng(1).normal(size=X[::2].shape)
    linear = mf.RegularizedLDA if kind is mf.KernelDiscriminantAnalysis else kind
    expected = np.abs(linear(**options).fit(X, y).transform(new))
    for model, rows in (
        (kind(kernel="linear", **options).fit(X, y), new),
        (kind(kernel="precomputed", **options).fit(X @ X.T, y), new @ X.T),
    ):
        assert_allclose(np.abs(model.transform(rows)), expected, atol=1e-6)


def test_landmarks_that_span_the_features_are_exact():
    options = {"kernel": "poly", "degree": 2, "ridge": 0.1, "random_state": 0}
    exact = mf.KernelDiscriminantAnalysis(**options).fit_transform(*TALL)
    rough = mf.KernelDiscriminantAnalysis(n_landmarks=100, **options).fit_transform(*TALL)
    assert_allclose(np.abs(rough), np.abs(exact), atol=1e-5)


@pytest.mark.parametrize("n_landmarks", [None, 30])
@pytest.mark.parametrize("kind", [mf.KernelDiscriminantAnalysis, mf.MarginalFisherAnalysis])
def test_one_rbf_component_separates_circles(kind, n_landmarks):
    X, y = make_circles(400, factor=0.4, noise=0.05, random_state=0)
    model = kind(kernel="rbf", n_landmarks=n_landmarks, random_state=0).fit(X[:200], y[:200])
    Y = model.transform(X[200:])[:, 0]
    assert Y[y[200:] == 0].min() > Y[y[200:] == 1].max() or (
        Y[y[200:] == 1].min() > Y[y[200:] == 0].max()
    )


def test_without_smoothness_the_unlabelled_rows_do_nothing():
    X, y = TALL
    some = np.where(np.arange(len(y)) % 2, y, -1)
    labelled = X[some >= 0], y[some >= 0]
    assert_same_columns(
        axes(mf.SemiSupervisedLDA(smoothness=0, ridge=0.1), (X, some)),
        axes(mf.RegularizedLDA(ridge=0.1), labelled),
    )
    assert_same_columns(
        axes(mf.SemiSupervisedMMC(smoothness=0), (X, some)),
        axes(mf.MaximumMarginCriterion(), labelled),
    )


def test_two_class_semi_supervised_lda_is_regularised_least_squares():
    X, y = classes([40, 30], 6)
    known = np.arange(70) % 3 == 0
    W, centred = knn_weights(X, 8), X - X.mean(axis=0)
    R = centred.T @ (np.eye(70) - W / np.sqrt(np.outer(W.sum(1), W.sum(1)))) @ centred
    total = scatters(X[known], y[known])[2]
    penalty = total.trace() * (2 * R / R.trace() + 0.01 / 6 * np.eye(6))
    expected = np.linalg.solve(total + penalty, X[known].T @ (y[known] - y[known].mean()))
    model = mf.SemiSupervisedLDA(smoothness=2, ridge=0.01)
    assert_same_columns(axes(model, (X, np.where(known, y, -1))), expected[:, None])


def test_the_graph_carries_two_labels_along_two_lines():
    truth = np.repeat([0, 1], 100)
    X = np.c_[np.tile(np.linspace(-5, 5, 100), 2), 2 * truth]
    X += np.random.default_rng(0).normal(0, 0.1, X.shape)
    known, y = [20, 179], np.full(200, -1)
    y[known] = 0, 1

    def accuracy(model):
        Y = model.fit_transform(X, y)
        return KNeighborsClassifier(1).fit(Y[known], [0, 1]).score(Y, truth)

    assert accuracy(mf.SemiSupervisedLDA(smoothness=0)) < 0.6
    assert accuracy(mf.SemiSupervisedLDA()) > 0.7
    assert accuracy(mf.SemiSupervisedMMC(smoothness=10)) == 1


def test_kernel_options_need_a_kernel():
    with pytest.raises(ValueError, match="gamma has no effect"):
        mf.MaximumMarginCriterion(gamma=1).fit(*TALL)


def test_the_default_ridge_does_not_depend_on_how_a_kernel_was_rounded():
    X = np.random.default_rng(0).normal(size=(400, 2))
    kernel, y = np.exp(-((X[:, None] - X) ** 2).sum(axis=2) / 2), np.hypot(*X.T) > 1
    model = mf.KernelDiscriminantAnalysis(kernel="precomputed")
    fine, coarse = (np.abs(model.fit_transform(kernel.astype(kind), y)) for kind in "df")
    assert np.linalg.norm(coarse - fine) < 0.005 * np.linalg.norm(fine)
