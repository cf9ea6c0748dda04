"""Sparse rows in millions of hashed columns cost by their entries."""

import pickle
import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn.base import clone

import manifold_fast as mf

_RANDOM = np.random.default_rng(0)
y = np.arange(120) % 4
# The last twenty rows are new, and only they use the last ten columns.
NARROW = _RANDOM.random((120, 300)) * (
    _RANDOM.random((120, 300)) < 0.1 * _RANDOM.random((4, 300))[y]
)
NARROW[:100, -10:] = 0
NARROW = sp.csr_array(NARROW)
LINEAR = [
    mf.PCA(3),
    mf.TwoDimensionalPCA(3),
    mf.LinearDiscriminantAnalysis(),
    mf.RegularizedLDA(),
    mf.Fisherfaces(),
    mf.CompleteLDA(),
    mf.MaximumMarginCriterion(),
    mf.DATER(),
]
ON_A_GRAPH = [
    mf.LocalityPreservingProjection(),
    mf.NeighborhoodPreservingEmbedding(),
    mf.GraphEmbedding(),
    mf.MarginalFisherAnalysis(),
    mf.SemiSupervisedLDA(),
    mf.TensorMFA(),
]
KERNELS = [mf.KernelDiscriminantAnalysis(kernel=name) for name in ("rbf", "cosine", "laplacian")]
KERNEL_PCA = [mf.KernelPCA(3, kernel=name) for name in ("linear", "cosine", "rbf")]


def hashed(n_columns):
    names = np.sort(np.random.default_rng(1).choice(n_columns, 300, replace=False))
    return sp.csr_array(
        (NARROW.data, names[NARROW.indices], NARROW.indptr), (120, n_columns)
    ), names


@pytest.mark.parametrize("model", LINEAR + ON_A_GRAPH + KERNELS + KERNEL_PCA, ids=repr)
def test_the_result_is_that_of_the_used_columns_and_no_array_spans_the_others(model):
    X, _ = hashed(2**24)
    expected = clone(model).fit(NARROW[:100], y[:100]).transform(NARROW)
    tracemalloc.start()
    try:
        found = clone(model).fit(X[:100], y[:100]).transform(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert_allclose(found, expected, atol=1e-6 * np.abs(expected).max())
    assert peak < 2**24


@pytest.mark.parametrize("model", LINEAR + KERNEL_PCA, ids=repr)
def test_public_arrays_cover_all_columns_and_survive_saving(model, tmp_path):
    X, names = hashed(2**17)
    narrow, wide = (clone(model).fit(rows[:100], y[:100]) for rows in (NARROW, X))
    mf.save(wide, tmp_path / "model")
    for fitted in wide, mf.load(tmp_path / "model"), pickle.loads(pickle.dumps(wide)):
        assert_allclose(
            fitted.transform(X[100:].toarray()), narrow.transform(NARROW[100:]), 0, 1e-8
        )
        for name in "components_", "mean_", "coef_", "means_", "xbar_":
            if hasattr(narrow, name):
                whole = getattr(fitted, name)
                assert whole.shape[-1] == 2**17
                assert_allclose(whole[..., names], getattr(narrow, name), atol=1e-8)
                assert not np.delete(whole, names, axis=-1).any()


def test_pca_rebuilds_rows_and_lda_classifies_them():
    X, names = hashed(2**17)
    narrow, wide = (mf.PCA(3).fit(rows[:100]) for rows in (NARROW, X))
    scores = narrow.transform(NARROW[:5])
    assert_allclose(
        wide.inverse_transform(scores)[:, names], narrow.inverse_transform(scores), 0, 1e-9
    )
    assert_allclose(wide.noise_variance_, narrow.noise_variance_)
    narrow, wide = (
        mf.LinearDiscriminantAnalysis().fit(rows[:100], y[:100]) for rows in (NARROW, X)
    )
    assert_allclose(wide.decision_function(X), X @ wide.coef_.T + wide.intercept_, atol=1e-8)
    assert_allclose(wide.predict_proba(X), narrow.predict_proba(NARROW), atol=1e-8)
