import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support.manifolds import cylinder

import manifold_fast as mf
from manifold_fast._search.search import NeighborSearch
from manifold_fast.metrics import stability

X = cylinder(300)[0]


class ScattersTheRight(BaseEstimator):
    """Keeps the rows left of zero where they are, and puts the others at random."""

    def __init__(self, random_state=0):
        self.random_state = random_state

    def fit(self, X, y=None):
        return self

    def fit_transform(self, X, y=None):
        noise = np.random.default_rng(self.random_state).uniform(10, 11, X.shape)
        return np.where(X[:, :1] < 0, X, noise)


@pytest.mark.parametrize("wrap", [lambda step: step, make_pipeline])
def test_rows_that_depend_on_the_seed_score_as_chance_and_the_others_score_one(wrap):
    rows = np.random.default_rng(0).normal(size=(600, 2))
    scores = stability(wrap(ScattersTheRight()), rows, n_refits=2, per_point=True)
    is_left = rows[:, 0] < 0
    assert (scores[is_left] == 1).all()
    assert scores[~is_left].mean() == pytest.approx(10 / (0.9 * (~is_left).sum()), abs=0.01)


def test_a_given_map_is_the_one_that_is_judged():
    assert stability(mf.PCA(3), X, Y=X) == 1
    assert stability(mf.PCA(3), X, Y=np.random.default_rng(0).permutation(X)) < 0.06


def test_refits_share_one_search_and_get_what_their_own_would_give(monkeypatch):
    searched, nearest = [], NeighborSearch._nearest

    def recording_search(self, queries, n_neighbors):
        searched.append(self.rows.shape[1])
        return nearest(self, queries, n_neighbors)

    apart = stability(make_pipeline(mf.Isomap(n_neighbors=8)), X, per_point=True)
    monkeypatch.setattr(NeighborSearch, "_nearest", recording_search)
    assert (stability(mf.Isomap(n_neighbors=8), X, per_point=True) == apart).all()
    assert searched.count(X.shape[1]) == 1


def test_a_sheet_is_more_stable_than_noise_and_the_result_repeats():
    umap, noise = mf.UMAP(n_epochs=100), np.random.default_rng(0).normal(size=(300, 30))
    score = stability(umap, X, n_refits=2)
    assert stability(umap, X, n_refits=2, n_jobs=1) == score
    assert score > 0.65 > 0.4 > stability(umap, noise, n_refits=2)


@pytest.mark.parametrize(
    ("metric", "rows"),
    [
        ("euclidean", sp.coo_matrix(X)),
        ("euclidean", X.tolist()),
        ("euclidean", pd.DataFrame(X, index=np.arange(300)[::-1])),
        ("precomputed", cdist(X, X)),
    ],
)
def test_the_form_of_the_data_does_not_matter(metric, rows):
    expected = stability(mf.Isomap(n_neighbors=8), X, n_refits=2)
    found = stability(mf.Isomap(n_neighbors=8, metric=metric), rows, n_refits=2)
    assert found == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    "method",
    [
        mf.Isomap(n_neighbors=8, metric="gower"),
        mf.Isomap(n_neighbors=8, metric="seuclidean"),
        make_pipeline(StandardScaler(), mf.LinearDiscriminantAnalysis()),
    ],
)
def test_each_refit_may_estimate_its_own_metric_or_use_labels(method):
    assert stability(method, pd.DataFrame(X), list(X.argmax(axis=1)), n_refits=2) > 0.7
