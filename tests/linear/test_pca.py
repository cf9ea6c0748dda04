import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA
from support import awkward_inputs

import manifold_fast as mf


def correlated(n_rows, n_columns, seed=0):
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=(n_rows, 5)) * [9, 7, 5, 4, 3] @ rng.normal(size=(5, n_columns))
    return signal + rng.normal(size=signal.shape) + 3


def assert_same_model(ours, theirs, tolerance=1e-8):
    for name in (name for name in vars(theirs) if name.endswith("_")):
        expected = getattr(theirs, name)
        assert_allclose(getattr(ours, name), expected, tolerance, tolerance, err_msg=name)


@pytest.mark.parametrize("shape", [(200, 12), (30, 50)])
@pytest.mark.parametrize("n_components", [3, 0.9])
@pytest.mark.parametrize("whiten", [False, True])
def test_agrees_with_scikit_learn(shape, n_components, whiten):
    X, new = correlated(*shape), correlated(7, shape[1], seed=1)
    ours, theirs = (kind(n_components, whiten=whiten).fit(X) for kind in (mf.PCA, PCA))
    assert_same_model(ours, theirs)
    for method in ("transform", "score_samples"):
        assert_allclose(getattr(ours, method)(new), getattr(theirs, method)(new), 1e-7)
    assert_allclose(ours.get_covariance(), theirs.get_covariance(), 1e-7)
    assert_allclose(ours.get_precision(), theirs.get_precision(), atol=1e-9)
    scores = theirs.transform(new)
    assert_allclose(ours.inverse_transform(scores), theirs.inverse_transform(scores))


@pytest.mark.parametrize("seed", range(6))
def test_minkas_dimension(seed):
    X = np.random.default_rng(seed).normal(size=(60, 10)) * np.geomspace(1, 1 + seed, 10)
    assert mf.PCA("mle").fit(X).n_components_ == PCA("mle").fit(X).n_components_


def test_the_reconstruction_error_is_what_was_discarded():
    X = correlated(100, 20)
    model = mf.PCA(4).fit(X)
    error = np.sum((model.inverse_transform(model.transform(X)) - X) ** 2)
    assert error == pytest.approx(np.sum(np.linalg.svd(X - X.mean(axis=0))[1][4:] ** 2))


@pytest.mark.parametrize("shape", [(2000, 300), (300, 2000), (2000, 40)])
def test_sparse_rows_with_a_timestamp_column(instruction_set, shape):
    X = sp.random_array(shape, density=0.15 if shape[1] > 40 else 0.03, random_state=0).toarray()
    X *= np.geomspace(1, 9, shape[1])
    ours = mf.PCA(3).fit(sp.csr_array(np.c_[X, np.full(len(X), 1.7e9)]))
    theirs = PCA(3, svd_solver="full").fit(X)
    assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_)
    assert_allclose(ours.components_[:, :-1], theirs.components_, atol=1e-8)


@pytest.mark.parametrize(
    "options",
    [{"svd_solver": "arpack", "tol": 1e-7}, {"svd_solver": "randomized", "iterated_power": 4}],
)
@pytest.mark.parametrize("shape", [(400, 200), (200, 400)])
def test_rough_solvers(options, shape):
    X = correlated(*shape)
    assert_same_model(mf.PCA(3, **options).fit(X), PCA(3, svd_solver="full").fit(X), 1e-4)


@pytest.mark.parametrize("offset", [0, 1e5])
def test_long_float32_rows_with_and_without_an_offset(offset):
    X = (correlated(30000, 30) + offset).astype(np.float32)
    expected = PCA(5, svd_solver="full").fit_transform(X.astype(np.float64))
    assert_allclose(mf.PCA(5).fit_transform(X), expected, atol=1e-3)


@pytest.mark.parametrize("shape", [(300, 200), (200, 300)])
@pytest.mark.parametrize("options", [{}, {"svd_solver": "arpack", "tol": 1e-9}])
def test_a_sentinel_row_does_not_erase_the_other_components(shape, options):
    X = correlated(*shape)
    X[7] = 1e10
    expected = PCA(3, svd_solver="full").fit(X).singular_values_
    assert_allclose(mf.PCA(3, **options).fit(X).singular_values_, expected, rtol=1e-5)


@pytest.mark.parametrize(("dtype", "offset"), [("f8", 0), ("f8", 1e8), ("f4", 0), ("f4", 100)])
def test_whitening_leaves_null_components_at_zero(dtype, offset):
    X, _, options = awkward_inputs.pca_whiten_rank_deficient()
    Y = mf.PCA(**options).fit_transform((X + offset).astype(dtype))
    assert_allclose(Y.std(axis=0, ddof=1), [1, 1, 1, 0, 0], rtol=1e-4)


@pytest.mark.parametrize("n_components", [3, 0.9])
@pytest.mark.parametrize("container", [np.asarray, sp.csr_array])
def test_partial_fit_is_exact(n_components, container):
    X = correlated(200, 12) + 1e6
    model = mf.PCA(n_components)
    for batch in np.split(X, [1, 3, 90]):
        model.partial_fit(container(batch))
    assert_same_model(model, PCA(n_components, svd_solver="full").fit(X), 1e-7)
    carried_on = mf.PCA(n_components).fit(X[:90]).partial_fit(X[90:])
    assert_allclose(carried_on.components_, model.components_, atol=1e-8)


def test_a_refused_batch_changes_nothing():
    X = correlated(10, 12)
    model = mf.PCA(2).fit(X)
    before = model.transform(X)
    with pytest.raises(ValueError, match="first batch"):
        model.partial_fit(X)
    assert_array_equal(model.transform(X), before)


def test_the_noise_is_measured_beside_a_feature_in_huge_units():
    rows = np.random.default_rng(0).normal(size=(300, 6)) * [1e9, 3, 1, 1, 1, 1]
    model, tame = mf.PCA(2).fit(rows), mf.PCA(2).fit(rows / [1e6, 1, 1, 1, 1, 1])
    assert model.noise_variance_ == pytest.approx(tame.noise_variance_, rel=1e-5)
    expected = tame.score(rows / [1e6, 1, 1, 1, 1, 1]) - np.log(1e6)
    assert model.score(rows) == pytest.approx(expected, rel=1e-5)


def test_rows_that_the_components_hold_leave_no_noise():
    random = np.random.default_rng(0)
    for _ in range(5):
        rows = random.normal(size=(100, 3)) @ random.normal(size=(3, 8))
        assert mf.PCA(3).fit(rows).noise_variance_ == 0


def test_partial_fit_inherits_no_noise_from_a_fit_in_float32():
    random = np.random.default_rng(0)
    rows = (random.normal(size=(30_000, 5)) @ random.normal(size=(5, 30))).astype(np.float32)
    model = mf.PCA().fit(rows[:25_000]).partial_fit(rows[25_000:])
    expected = mf.PCA().fit(rows).explained_variance_
    np.testing.assert_allclose(model.explained_variance_, expected, rtol=1e-4)
