"""A column of timestamps beside ordinary ones hides none of them."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn.neighbors import KNeighborsClassifier

import manifold_fast as mf
from manifold_fast._linalg.graded import scatter_eigenpairs
from manifold_fast._linalg.symmetric import is_semidefinite

YEAR = {"seconds": 3e7, "milliseconds": 3e10, "nanoseconds": 3e16}
DISCRIMINANTS = [
    mf.LinearDiscriminantAnalysis,
    mf.RegularizedLDA,
    mf.Fisherfaces,
    mf.NullSpaceLDA,
    mf.OrthogonalLDA,
    mf.CompleteLDA,
    mf.DirectLDA,
    mf.MaximumMarginCriterion,
    mf.SemiSupervisedLDA,
    mf.SemiSupervisedMMC,
    mf.MarginalFisherAnalysis,
    mf.DATER,
    mf.TensorMFA,
]


def with_times(X, year, position):
    times = year * (55 + np.random.default_rng(1).random(len(X)))
    return np.insert(X, position, times, axis=1)


@pytest.mark.parametrize("kind", DISCRIMINANTS)
@pytest.mark.parametrize("unit", YEAR)
@pytest.mark.parametrize(("n_rows", "n_columns"), [(300, 12), (60, 100)], ids=["tall", "wide"])
def test_discriminants_separate_new_rows(kind, unit, n_rows, n_columns):
    rng, y = np.random.default_rng(0), np.arange(n_rows + 200) % 5
    plain = 2 * rng.normal(size=(5, n_columns))[y] + rng.normal(size=(len(y), n_columns))
    for position in 0, 7:
        X = with_times(plain, YEAR[unit], position)
        Y = kind().fit(X[:n_rows], y[:n_rows]).transform(X)
        classifier = KNeighborsClassifier(1, algorithm="kd_tree").fit(Y[:n_rows], y[:n_rows])
        assert classifier.score(Y[n_rows:], y[n_rows:]) > 0.95


@pytest.mark.parametrize("kind", [mf.RegularizedLDA, mf.DATER, mf.OrthogonalLDA])
def test_the_unit_of_the_times_does_not_change_the_coordinates(kind):
    rng, y = np.random.default_rng(0), np.arange(200) % 3
    plain = rng.normal(size=(3, 6))[y] + rng.normal(size=(200, 6))
    moderate, large = (kind().fit_transform(with_times(plain, year, 2), y) for year in (1e4, 1e16))
    assert_allclose(large, moderate, atol=1e-4)


@pytest.mark.parametrize("kind", [mf.LocalityPreservingProjection, mf.GraphEmbedding])
def test_wide_rows_keep_all_their_components(kind):
    X = with_times(np.random.default_rng(0).normal(size=(40, 70)), YEAR["milliseconds"], 3)
    assert np.linalg.matrix_rank(kind(6).fit_transform(X)) == 6


def test_a_feature_that_names_one_class_hides_no_other_axis():
    rng, y = np.random.default_rng(0), np.arange(400) % 4
    X = np.c_[0.5 * rng.normal(size=(4, 8))[y] + rng.normal(size=(400, 8)), y == 0]
    assert mf.LinearDiscriminantAnalysis().fit_transform(X, y).shape == (400, 3)


def variances_beside(X, position):
    """As one column grows, the other components tend to those of the residuals on it."""
    X = X - X.mean(axis=0)
    times, others = X[:, position], np.delete(X, position, axis=1)
    residuals = others - np.outer(times, times @ others / (times @ times))
    return np.linalg.svd(residuals, compute_uv=False) ** 2 / (len(X) - 1)


def in_batches(model, X):
    for batch in np.array_split(X, 3):
        model.partial_fit(batch)
    return model


FITS = {
    "dense": lambda model, X: model.fit(X),
    "float32": lambda model, X: model.fit(X.astype(np.float32)),
    "sparse": lambda model, X: model.fit(sp.csr_array(X)),
    "batches": in_batches,
}


@pytest.mark.parametrize("how", FITS)
@pytest.mark.parametrize("shape", [(400, 9), (40, 90), (400, 200), (200, 250)])
@pytest.mark.parametrize("unit", YEAR)
@pytest.mark.parametrize("count", [1, 4])
def test_pca_finds_the_other_variances_and_the_noise(how, shape, unit, count):
    rng = np.random.default_rng(0)
    plain = rng.normal(size=shape) * (rng.random(shape) < 0.2) * np.linspace(3, 1, shape[1])
    X = with_times(plain, YEAR[unit], 5)
    expected = variances_beside(X, 5)
    model, rtol = FITS[how](mf.PCA(count), X), 1e-3 if how == "float32" else 1e-5
    assert_allclose(model.explained_variance_[1:], expected[: count - 1], rtol=rtol)
    if how != "float32":
        scores = model.transform(X)
        assert_allclose(scores.var(axis=0, ddof=1), model.explained_variance_, rtol=1e-4)
        assert_allclose(scores[:, 0].var(), X[:, 5].var())
    noise = expected[count - 1 :].sum() / (min(X.shape) - count)
    assert_allclose(model.noise_variance_, noise, rtol=rtol)


def test_minkas_estimate_and_a_linear_kernel_see_past_the_times():
    rng = np.random.default_rng(0)
    plain = 5 * rng.normal(size=(500, 3)) @ rng.normal(size=(3, 10)) + rng.normal(size=(500, 10))
    X = with_times(plain, YEAR["milliseconds"], 4)
    assert mf.PCA("mle").fit(X).n_components_ == 4
    found = mf.KernelPCA(4).fit(X).eigenvalues_[1:] / 499
    assert_allclose(found, variances_beside(X, 4)[:3], rtol=1e-6)


def test_an_indefinite_graded_matrix():
    """Its small eigenvalues are those of the Schur complement of the large entry."""
    core = np.random.default_rng(0).normal(size=(6, 6))
    core += core.T
    core[2, 2] = 3
    scales = np.where(np.arange(6) == 2, 1e15, 1)
    matrix = core * np.outer(scales, scales)
    complement = np.delete(np.delete(core - np.outer(core[2], core[2]) / 3, 2, 0), 2, 1)
    assert_allclose(scatter_eigenpairs(matrix, 6)[0], [3e30, *np.linalg.eigvalsh(complement)[::-1]])
    assert not is_semidefinite(matrix)
    assert is_semidefinite(core @ core * np.outer(scales, scales))
