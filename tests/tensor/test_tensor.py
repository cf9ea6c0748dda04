import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from support.scatters import assert_same_columns, classes, scatters, top

import manifold_fast as mf

X, y = classes([20] * 4, 30)
IMAGES = X.reshape(80, 5, 6)
each_method = pytest.mark.parametrize("kind", [mf.TwoDimensionalPCA, mf.DATER, mf.TensorMFA])


def test_two_dimensional_pca_is_pca_of_the_stacked_rows():
    model, deviations = mf.TwoDimensionalPCA(2).fit(IMAGES), IMAGES - IMAGES.mean(axis=0)
    stacked = PCA().fit(deviations.reshape(-1, 6))
    assert_allclose(model.components_, stacked.components_[:2], atol=1e-10)
    Y = model.transform(IMAGES)
    assert_allclose(Y.reshape(80, 5, 2), deviations @ model.components_.T, atol=1e-10)
    error = np.sum((model.inverse_transform(Y) - IMAGES) ** 2) / 80
    assert error == pytest.approx(np.sum(stacked.singular_values_[2:] ** 2) / 80)


@pytest.mark.parametrize(
    ("shape", "units"), [((4, 2, 200_000), 1), ((50, 4, 3), [1, 1e-4, 1e-9])], ids=["wide", "faint"]
)
def test_two_dimensional_pca_finds_axes_that_a_scatter_matrix_cannot(shape, units):
    images = np.random.default_rng(0).normal(size=shape) * units
    model, mean = mf.TwoDimensionalPCA(3).fit(images), images.mean(axis=0)
    _, lengths, axes = np.linalg.svd((images - mean).reshape(-1, shape[2]), full_matrices=False)
    assert_allclose(model.mean_, mean, atol=1e-14)
    assert_allclose(model.eigenvalues_, lengths[:3] ** 2 / len(images), rtol=1e-6)
    assert_allclose(np.abs(model.components_ @ axes[:3].T), np.eye(3), atol=1e-6)


def test_images_of_one_row_give_pca():
    assert_allclose(mf.TwoDimensionalPCA().fit_transform(X[:, None]), PCA(0.95).fit_transform(X))


@pytest.mark.parametrize("shape", [(30,), (30, 1), (1, 30)])
def test_vectors_give_the_linear_methods(shape):
    vectors = X.reshape(80, *shape)
    expected = LinearDiscriminantAnalysis().fit_transform(X, y)
    assert_same_columns(mf.DATER(ridge=0).fit_transform(vectors, y), expected)
    expected = mf.MarginalFisherAnalysis().fit_transform(X, y)
    assert_same_columns(mf.TensorMFA().fit_transform(vectors, y), expected)


@pytest.mark.parametrize("shape", [(5, 6), (3, 2, 5)])
def test_each_converged_factor_solves_its_own_eigenproblem(shape):
    tensors = X.reshape(80, *shape)
    model = mf.DATER(2, ridge=0, max_iter=500, tol=1e-10).fit(tensors, y)
    assert model.n_iter_ < 500
    for mode, factor in enumerate(model.factors_):
        Z = tensors
        for other, U in enumerate(model.factors_):
            if other != mode:
                Z = np.moveaxis(np.tensordot(Z, U, (other + 1, 0)), -1, other + 1)
        fibres = np.moveaxis(Z, mode + 1, -1).reshape(80, -1, shape[mode]).transpose(1, 0, 2)
        within, between, _ = np.sum([scatters(fibre, y) for fibre in fibres], axis=0)
        assert_same_columns(factor, top(between, within, 2), 1e-6)


def test_the_features_are_the_product_with_both_factors():
    model = mf.DATER((2, 3)).fit(IMAGES, y)
    U, V = model.factors_
    expected = U.T @ (IMAGES - model.mean_) @ V
    assert_allclose(model.transform(IMAGES), expected.reshape(80, 6), atol=1e-10)


def test_tensor_mfa_with_full_graphs_is_dater():
    full = mf.TensorMFA(2, n_neighbors=19, n_pairs=10**4, ridge=0).fit_transform(IMAGES, y)
    assert_allclose(full, mf.DATER(2, ridge=0).fit_transform(IMAGES, y), atol=1e-7)


@each_method
def test_flat_rows_with_a_shape_are_the_same_images(kind):
    model, flat = kind(2).fit(list(IMAGES), y), kind(2, shape=(5, 6)).fit(X, y)
    assert_allclose(flat.transform(X), model.transform(IMAGES))
    assert_allclose(flat.transform(IMAGES), model.transform(X))


@each_method
def test_wrong_shapes_are_refused(kind):
    with pytest.raises(ValueError, match="shape"):
        kind(shape=(4, 6)).fit(X, y)
    with pytest.raises(ValueError, match="shape"):
        kind().fit(IMAGES, y).transform(X.reshape(80, 6, 5))
    with pytest.raises(ValueError, match="n_components"):
        kind(7).fit(IMAGES, y)


@each_method
@pytest.mark.parametrize("unit", [1e-20, 1e20])
def test_units_and_offsets_change_nothing(kind, unit):
    moved = ((IMAGES + 100) * unit).astype(np.float32)
    expected = kind(2).fit_transform(IMAGES, y)
    assert_allclose(kind(2).fit_transform(moved, y) / unit, expected, atol=2e-3)


@pytest.mark.parametrize("kind", [mf.DATER, mf.TensorMFA])
def test_sweeps_that_do_not_converge_do_not_magnify_rounding(kind):
    for seed in range(12):
        images = classes([20] * 4, 30, seed=seed)[0].reshape(80, 5, 6)
        model = kind(2, max_iter=100)
        rounded = model.fit_transform(images.astype(np.float32), y)
        assert_allclose(rounded, model.fit_transform(images, y), atol=1e-4)


@pytest.mark.parametrize(
    ("shape", "n_classes", "expected"),
    [
        ((3, 40), 2, (3, 3)),
        ((40, 2), 3, (4, 2)),
        ((2, 2, 30), 2, (2, 2, 4)),
        ((12, 12), 2, (10, 10)),
    ],
)
def test_daters_default_is_as_large_as_the_classes_allow(shape, n_classes, expected):
    samples = np.random.default_rng(0).normal(size=(60, *shape))
    model = mf.DATER().fit(samples, np.arange(60) % n_classes)
    assert tuple(np.linalg.matrix_rank(factor) for factor in model.factors_) == expected


@pytest.mark.parametrize("kind", [mf.DATER, mf.TensorMFA])
def test_sweeps_that_did_not_converge_are_reported(kind):
    rng, labels = np.random.default_rng(0), np.arange(90) % 3
    noise = rng.normal(size=(90, 8, 9))
    clear = noise + 3 * labels[:, None, None] * np.outer(rng.normal(size=8), rng.normal(size=9))
    assert kind(1, max_iter=50).fit(clear, labels).repairs_ == []
    [report] = kind(2, max_iter=3).fit(noise, labels).repairs_
    assert "did not converge" in report
    textbook = kind(2, max_iter=30, tol=0, repair=False).fit(noise, labels)
    assert (textbook.n_iter_, textbook.repairs_) == (30, [])


@pytest.mark.parametrize("kind", [mf.DATER, mf.TensorMFA])
@pytest.mark.parametrize("channel_mode", [1, 2])
def test_a_channel_in_large_units_hides_no_other(kind, channel_mode):
    rng, labels = np.random.default_rng(0), np.arange(400) % 4
    windows = rng.normal(size=(4, 5, 1))[labels] * np.hanning(20) + 0.5 * rng.normal(
        size=(400, 5, 20)
    )
    windows[:, 0] = 1e7 * rng.normal(size=(400, 20))
    windows = np.moveaxis(windows, 1, channel_mode)
    Y = kind((2, 2)).fit(windows[:200], labels[:200]).transform(windows)
    nearest = mf.KNeighborsClassifier(1).fit(Y[:200], labels[:200])
    assert nearest.score(Y[200:], labels[200:]) > 0.9
