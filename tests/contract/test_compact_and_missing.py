"""Rows in narrow types, in hashed columns and with missing values, through every embedder."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils import get_tags
from support.estimators import ESTIMATORS

import manifold_fast as mf

STOCHASTIC = [mf.UMAP, mf.TSNE, mf.LargeVis, mf.PaCMAP, mf.SNE]
LABELS = np.arange(240) % 4


def counts(n_columns=60):
    rng = np.random.default_rng(0)
    return rng.poisson(rng.gamma(0.4, 6, (4, n_columns))[LABELS])


def label_agreement(Y):
    return (LABELS[mf.neighbor_graph(Y, 10).indices] == LABELS[:, None]).mean()


@pytest.mark.parametrize("kind", STOCHASTIC)
@pytest.mark.parametrize(
    ("dtype", "metric"),
    [
        ("f2", "cosine"),
        ("i1", "euclidean"),
        ("u1", "hellinger"),
        ("u1", "correlation"),
        ("?", "dice"),
    ],
)
def test_compact_rows_are_embedded_placed_and_saved(kind, dtype, metric, tmp_path):
    X = counts().astype(dtype)
    model = kind(metric=metric, random_state=0)
    Y = model.fit_transform(X)
    assert Y.dtype == ("f4" if dtype == "f2" else "f8")
    assert label_agreement(Y) > 0.95
    graph = mf.neighbor_graph(X, 239, metric=metric)
    assert label_agreement(kind(metric=metric, random_state=0).fit_transform(X, graph=graph)) > 0.95
    mf.save(model, tmp_path / "model.mf")
    for rows in X, X.astype("f8"):
        assert_array_equal(mf.load(tmp_path / "model.mf").transform(rows), Y)


@pytest.mark.parametrize(("dtype", "metric"), [("f2", "cosine"), ("?", "jaccard")])
def test_a_map_makes_no_wide_copy_of_compact_rows(dtype, metric):
    X = np.random.default_rng(0).integers(0, 2, (30_000, 1000), "u1").astype(dtype)
    X[:, :500] = X[np.arange(30_000) % 300, :500]
    tracemalloc.start()
    mf.UMAP(metric=metric, n_epochs=1, recall=0.1).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # The model keeps a copy, and ties take a shuffled one. One in float32 adds 4 bytes a value.
    assert peak < 2 * X.nbytes + 3 * X.size


@pytest.mark.parametrize("kind", STOCHASTIC)
def test_hashed_columns_give_the_map_of_the_used_ones(kind):
    X = sp.csr_array(counts(200) * (counts(200) > 5), dtype="f8")
    names = np.sort(np.random.default_rng(0).choice(2**40, 200, replace=False))
    wide = sp.csr_array((X.data, names[X.indices], X.indptr.astype("i8")), (240, 2**40))
    model = kind(metric="cosine", random_state=0).fit(wide)
    assert label_agreement(model.embedding_) > 0.95
    assert_allclose(model.transform(wide[:9]), model.embedding_[:9])


def takes_missing_values(kind):
    has_metric = "metric" in kind().get_params() and hasattr(kind, "fit_transform")
    return has_metric and get_tags(kind(metric="nan_euclidean")).input_tags.allow_nan


@pytest.mark.parametrize(
    "kind", [kind for kind in ESTIMATORS if takes_missing_values(kind) and hasattr(kind, "score")]
)
def test_missing_values_under_nan_euclidean(kind):
    rng = np.random.default_rng(0)
    plane = rng.uniform(size=(330, 2)) * [2, 1]
    X = plane @ np.linalg.qr(rng.normal(size=(60, 2)))[0].T
    gappy = np.where(rng.random(X.shape) < 0.02, np.nan, X)
    scores = []
    for rows in X, gappy:
        model = kind(metric="nan_euclidean")
        model.set_params(**{"random_state": 0} if "random_state" in model.get_params() else {})
        Y = np.r_[model.fit_transform(rows[:300]), model.transform(rows[300:])]
        scores.append(mf.trustworthiness(plane, Y))
    assert scores[1] > scores[0] - 0.05
    with pytest.raises(ValueError, match="NaN"):
        kind().fit(gappy)
