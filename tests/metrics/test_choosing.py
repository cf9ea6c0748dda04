"""The tools for choosing a dimension, a parameter and a method."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine, make_swiss_roll
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support.manifolds import cylinder

import manifold_fast as mf
from manifold_fast._search.search import NeighborSearch


def sphere(dimension, seed=0):
    points = np.random.default_rng(seed).normal(size=(500, dimension + 1))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("X", "method", "low", "high"),
    [
        (make_swiss_roll(2000, random_state=0)[0], "mle", 1.9, 2.1),
        (make_swiss_roll(2000, random_state=0)[0], "twonn", 1.8, 2.1),
        (sphere(2), "mle", 1.9, 2.1),
        (sphere(2), "twonn", 1.8, 2.1),
        (sphere(5), "mle", 4.7, 4.9),
    ],
)
def test_intrinsic_dimension_of_known_manifolds(X, method, low, high):
    assert low < mf.intrinsic_dimension(X, method=method) < high


def test_two_neighbours_find_five_dimensions_in_a_typical_sample():
    # One sample of 500 has a standard deviation of 5 / sqrt(500) = 0.22.
    estimates = [mf.intrinsic_dimension(sphere(5, seed), method="twonn") for seed in range(9)]
    assert 4.5 < np.median(estimates) < 5.4
    nearest = np.sort(cdist(sphere(5), sphere(5)), axis=1)
    assert estimates[0] == pytest.approx(499 / np.log(nearest[:, 2] / nearest[:, 1]).sum())


def test_intrinsic_dimension_ignores_copies_and_the_squaring_of_the_cosine():
    expected = pytest.approx(mf.intrinsic_dimension(sphere(3)))
    assert mf.intrinsic_dimension(np.tile(sphere(3), (3, 1))) == expected
    assert mf.intrinsic_dimension(sphere(3), metric="cosine") == expected


def test_a_search_without_labels_rejects_the_k_that_short_circuits_a_roll():
    X, position = make_swiss_roll(1500, noise=0.3, random_state=0)
    search = GridSearchCV(mf.Isomap(), {"n_neighbors": [50, 7]}, cv=3, n_jobs=2).fit(X)
    assert search.best_params_ == {"n_neighbors": 7}
    short_circuited = mf.Isomap(n_neighbors=50).fit(X)
    for model, unrolls in [(search.best_estimator_, True), (short_circuited, False)]:
        assert (abs(np.corrcoef(model.embedding_[:, 0], position)[0, 1]) > 0.98) == unrolls


def test_a_projection_scores_higher_the_more_it_keeps():
    X = cylinder(300)[0]
    assert mf.ClassicalMDS(1).fit(X).score(X) < mf.ClassicalMDS(2).fit(X).score(X) < 0.9
    assert mf.ClassicalMDS(3).fit(X).score(X) == 1


def test_compare_searches_the_data_once_and_reports_a_refusal(monkeypatch):
    X, truth = cylinder(300)
    widths, search = [], NeighborSearch.graph

    def recording_search(self, n_neighbors):
        widths.append(n_neighbors)
        return search(self, n_neighbors)

    monkeypatch.setattr(NeighborSearch, "graph", recording_search)
    methods = [
        mf.PCA(2),
        mf.Isomap(n_neighbors=12),
        mf.LTSA(n_neighbors=20),
        mf.Isomap(n_neighbors=300),
    ]
    result = mf.compare(X, methods, y=truth[:, 0])
    assert [width for width in widths if width != 10] == [20]  # The measures take ten.

    table = result.to_frame()
    assert list(table.index) == ["PCA", "Isomap 1", "LTSA", "Isomap 2"]
    expected = mf.metrics.neighbor_recall(X, methods[1].fit_transform(X))
    assert (
        table.loc["Isomap 1", "neighbor_recall"] == expected > table.loc["PCA", "neighbor_recall"]
    )
    assert "n_neighbors=300" in table.loc["Isomap 2", "refusal"]
    assert "n_neighbors=300" in str(result).splitlines()[4]
    assert [ax.get_title() for ax in result.plot().ravel()] == list(table.index)
    plt.close("all")


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_compare_has_defaults_that_accept_small_data(metric):
    result = mf.compare(cylinder(40)[0], metric=metric)
    assert len(result.embeddings) == len(result.rows) == 7
    assert result.estimators["TSNE(global_weight=1)"].global_weight == 1


def test_compare_seeds_the_landmarks_of_its_default_isomap(monkeypatch):
    monkeypatch.setattr("manifold_fast._comparison._MOST_EXACT_ROWS", 10)
    monkeypatch.setattr("manifold_fast._comparison._LANDMARKS", 10)
    first, second = (mf.compare(cylinder(60)[0]).embeddings["Isomap"] for _ in range(2))
    np.testing.assert_allclose(first, second)


def test_compare_shares_no_search_between_metrics_that_only_print_alike():
    X, columns = np.random.default_rng(0).normal(size=(30, 1200)), np.arange(1200)
    weights = np.ones(1200), np.where(abs(columns - 600) < 300, 9.0, 1.0)
    methods = [mf.Isomap(metric="minkowski", metric_params={"w": w}) for w in weights]
    assert len(mf.compare(X, methods).embeddings) == 2


def test_compare_refuses_an_empty_list():
    with pytest.raises(ValueError, match="at least one"):
        mf.compare(sphere(2), [])


def test_compare_gives_each_method_the_result_of_its_own_fit():
    X, y = load_wine(return_X_y=True)
    methods = {
        "graph of labels": mf.GraphEmbedding(intrinsic=lambda X, y: y[:, None] == y),
        "pipeline": make_pipeline(StandardScaler(), mf.RegularizedLDA()),
        "kernel": mf.LocalityPreservingProjection(kernel="cosine"),
    }
    result = mf.compare(X, methods, y)
    for name, method in methods.items():
        np.testing.assert_allclose(result.embeddings[name], method.fit_transform(X, y))


def test_compare_reports_a_foreign_method_that_returns_nan():
    class Broken:
        def fit_transform(self, X, y):
            return X[:, :2] * np.nan

    assert "NaN" in mf.compare(sphere(2), [Broken(), mf.PCA(2)]).rows["Broken"]["refusal"]


@pytest.mark.parametrize("kinds", [["a", "b", "c", None], [1, 2, 50, 100]])
def test_a_mixed_table_is_compared_as_each_method_reads_it(kinds):
    random = np.random.default_rng(0)
    kind = pd.Categorical(np.array(kinds, object)[random.integers(4, size=80)])
    frame = pd.DataFrame({"kind": kind, "a": 100 * random.random(80), "b": random.random(80)})
    umap = mf.UMAP(metric="gower", n_epochs=20, random_state=0)
    result = mf.compare(frame, [umap], metric="gower")
    Y = umap.fit_transform(frame)
    assert np.array_equal(result.embeddings["UMAP"], Y)
    expected = mf.metrics.neighbor_recall(frame, Y, metric="gower")
    assert result.rows["UMAP"]["neighbor_recall"] == pytest.approx(expected)


def test_a_method_under_gower_is_compared_on_a_numeric_array():
    X = np.random.default_rng(0).random((80, 3)) * [1, 10, 100]
    isomap = mf.Isomap(metric="gower", n_neighbors=10)
    assert np.allclose(mf.compare(X, [isomap]).embeddings["Isomap"], isomap.fit_transform(X))
