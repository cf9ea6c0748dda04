import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA, KernelPCA
from sklearn.metrics.pairwise import rbf_kernel
from support import awkward_inputs
from support.manifolds import cylinder, rigid_error

import manifold_fast as mf

X, NEW = np.split(cylinder(330)[0] + 1, [301])


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "sigmoid", "cosine"])
@pytest.mark.parametrize("n_rows", [60, 301])
def test_agrees_with_scikit_learn(instruction_set, kernel, n_rows):
    options = {"kernel": kernel, "gamma": 0.1, "fit_inverse_transform": kernel != "sigmoid"}
    ours, theirs = (kind(2, **options).fit(X[:n_rows]) for kind in (mf.KernelPCA, KernelPCA))
    assert_allclose(ours.eigenvalues_, theirs.eigenvalues_)
    assert_allclose(ours.eigenvectors_, theirs.eigenvectors_, atol=1e-8)
    Y = theirs.transform(NEW)
    assert_allclose(ours.transform(NEW), Y, atol=1e-8)
    if ours.fit_inverse_transform:
        assert_allclose(ours.inverse_transform(Y), theirs.inverse_transform(Y), atol=1e-7)


def test_a_linear_kernel_is_pca_under_any_offset():
    Y = mf.KernelPCA().fit_transform(X + 1e8)
    assert_allclose(np.abs(Y), np.abs(PCA().fit_transform(X)), atol=1e-6)


def test_precomputed_and_callable_kernels():
    expected = mf.KernelPCA(2, kernel="rbf", gamma=2).fit(X).transform(NEW)
    model = mf.KernelPCA(2, kernel="precomputed").fit(rbf_kernel(X, gamma=2))
    assert_allclose(model.transform(rbf_kernel(NEW, X, gamma=2)), expected, atol=1e-9)
    model = mf.KernelPCA(2, kernel=lambda a, b, power: (a @ b) ** power, kernel_params={"power": 2})
    expected = mf.KernelPCA(2, kernel="poly", gamma=1, degree=2, coef0=0).fit_transform(NEW)
    assert_allclose(model.fit_transform(NEW), expected, atol=1e-9)


def test_float32_rows_give_the_same_embedding():
    single, double = (mf.KernelPCA(3, kernel="rbf").fit(X.astype(kind)) for kind in ("f4", "f8"))
    assert_allclose(single.transform(NEW.astype("f4")), double.transform(NEW), atol=1e-4)


def test_landmarks_approach_the_exact_embedding():
    exact = mf.KernelPCA(3, kernel="rbf").fit(X).transform(NEW)
    errors = [
        rigid_error(
            mf.KernelPCA(3, kernel="rbf", n_landmarks=count, random_state=0).fit(X).transform(NEW),
            exact,
        )
        for count in (10, 40, 200)
    ]
    assert errors[0] > errors[1] > errors[2]
    assert errors[2] < 1e-6


def test_the_inverse_works_with_landmarks_and_in_any_unit():
    options = {"kernel": "rbf", "fit_inverse_transform": True, "alpha": 1e-4, "random_state": 0}
    model = mf.KernelPCA(8, n_landmarks=150, **options).fit(X * 1e20)
    assert np.abs(model.inverse_transform(model.transform(NEW * 1e20)) / 1e20 - NEW).max() < 0.05


def test_the_negative_part_of_an_indefinite_kernel_is_zero():
    rows, _, options = awkward_inputs.kpca_indefinite()
    model = mf.KernelPCA(**options)
    Y = model.fit_transform(rows)
    assert Y.shape == (12, 12)
    assert not Y[:, -1].any()
    assert_allclose(model.transform(rows), Y, atol=1e-9)


@pytest.mark.parametrize("offset", [0, 3, 30])
@pytest.mark.parametrize("shape", [(50, 5), (300, 60)])
def test_the_rounding_of_a_float32_kernel_gives_no_components(shape, offset):
    rows = (np.random.default_rng(0).normal(size=shape) + offset).astype(np.float32)
    model = mf.KernelPCA(kernel="precomputed").fit(rows @ rows.T)
    assert_allclose(model.eigenvalues_, PCA().fit(rows.astype(float)).singular_values_ ** 2, 0.01)


@pytest.mark.parametrize("container", [np.array, sp.csr_array])
def test_a_cosine_kernel_ignores_the_length_of_each_row(container):
    lengths = np.logspace(-300, 300, len(X))[:, None]
    Y = mf.KernelPCA(2, kernel="cosine").fit_transform(container(X * lengths))
    assert_allclose(Y, KernelPCA(2, kernel="cosine").fit_transform(X), atol=1e-10)
