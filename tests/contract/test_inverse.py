"""`inverse_transform` of the embedders that keep their training rows."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from support.estimators import ESTIMATORS

import manifold_fast as mf

KINDS = [kind for kind in ESTIMATORS if hasattr(kind(), "novelty")] + [mf.MDS, mf.ClassicalMDS]


def sheet(n, seed=0):
    u = np.random.default_rng(seed).uniform(size=(n, 2)) * [1.5, 1]
    return np.c_[np.cos(u[:, 0]), np.sin(u[:, 0]), u[:, 1], 0.1 * u[:, 0]] + 50


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "n_components" in kind().get_params()])
def test_new_rows_come_back(kind):
    X, new = sheet(500), sheet(100, seed=1)
    model = kind()
    model.set_params(**{"random_state": 0} if "random_state" in model.get_params() else {})
    back = model.fit(X).inverse_transform(model.transform(new))
    assert np.mean((back - new) ** 2) < 0.1 * new.var(axis=0).mean()


@pytest.mark.parametrize("n_components", [1, 2, 7])
def test_it_is_the_kernel_weighted_mean(n_components):
    X = np.random.default_rng(0).poisson(0.4, (200, 30)).astype("u1")
    model = mf.UMAP(n_components=n_components, random_state=0).fit(X)
    Y = model.embedding_[:20] + 0.1
    distances = cdist(Y, model.embedding_)
    weights = np.maximum(1 - (distances / np.sort(distances)[:, 10:11]) ** 2, 0)
    assert_allclose(model.inverse_transform(Y), weights @ X / weights.sum(axis=1)[:, None])


def test_sparse_rows_stay_sparse_and_gaps_are_skipped():
    X = sheet(200) * (np.random.default_rng(0).random((200, 4)) < 0.9)
    model = mf.Isomap().fit(sp.csr_array(X))
    assert sp.issparse(model.inverse_transform(model.embedding_))
    gappy = mf.UMAP(metric="nan_euclidean", random_state=0).fit(np.where(X > 0, X, np.nan))
    assert (gappy.inverse_transform(gappy.embedding_) > 49).all()


def test_longitudes_wrap_around():
    X = np.random.default_rng(0).uniform(-0.1, 0.1, (200, 2))
    X[:, 1] = X[:, 1] % (2 * np.pi) - np.pi
    model = mf.Isomap(metric="haversine").fit(X)
    assert (np.abs(model.inverse_transform(model.embedding_)[:, 1]) > 3).all()


def test_refusals():
    X = sheet(60)
    with pytest.raises(ValueError, match="3 columns"):
        mf.UMAP().fit(X).inverse_transform(np.zeros((1, 3)))
    with pytest.raises(ValueError, match="precomputed"):
        mf.UMAP(metric="precomputed").fit(cdist(X, X)).inverse_transform(np.zeros((1, 2)))
