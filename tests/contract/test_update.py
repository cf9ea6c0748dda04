"""`update` adds rows to a map, and leaves the earlier ones where they are."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.exceptions import NotFittedError
from support.estimators import each, make, neighbor_overlap, takes

import manifold_fast as mf

each_growing = each(lambda kind: takes(kind, "anchor_weight"))
X, y = (part[:600] for part in load_digits(n_class=6, return_X_y=True))


def nearest(rows, among, count=10):
    return np.argsort(cdist(rows, among), axis=1, kind="stable")[:, 1 : count + 1]


def recall_of_last(rows, Y, count):
    before, after = nearest(rows[-count:], rows), nearest(Y[-count:], Y)
    return (before[:, :, None] == after[:, None]).any(axis=2).mean()


def assert_grows(model, batches, path):
    """Earlier rows stay, and added ones are training rows, also in a saved model."""
    seen = batches[:1]
    model.fit(batches[0])
    for batch in batches[1:]:
        before = model.embedding_.copy()
        assert model.update(batch) is model
        mf.save(model, path / "model.mf")
        model = mf.load(path / "model.mf")
        seen.append(batch)
        assert_array_equal(model.embedding_[: len(before)], before, strict=True)
        assert_array_equal(np.vstack([model.transform(part) for part in seen]), model.embedding_)
    return model


@each_growing
def test_a_new_class_gets_its_own_space(kind):
    old, new = X[y != 4], X[y == 4]
    rows, model = np.r_[old, new], make(kind).fit(old)
    unseen = model.novelty(new).mean()
    Y = model.update(new).embedding_
    assert (nearest(Y[len(old) :], Y) >= len(old)).mean() > 0.97
    refit = recall_of_last(rows, make(kind).fit_transform(rows), len(new))
    assert recall_of_last(rows, Y, len(new)) > 0.85 * refit
    assert model.novelty(new + 0.5).mean() < 0.6 < 0.9 < unseen
    assert ((model.inverse_transform(Y[len(old) :]) - new) ** 2).mean() < new.var(axis=0).mean()


@each_growing
def test_familiar_rows_join_their_clusters_over_ten_updates(kind):
    order = np.random.default_rng(0).permutation(len(X))
    rows, labels = X[order], y[order]
    model = make(kind).fit(rows[:400])
    for batch in np.split(rows[400:], 10):
        model.update(batch)
    Y = model.embedding_
    assert (labels[nearest(Y[400:], Y[:400], 1)[:, 0]] == labels[400:]).mean() > 0.95
    refit = recall_of_last(rows, make(kind).fit_transform(rows), 200)
    assert recall_of_last(rows, Y, 200) > 0.85 * refit


@each_growing
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (np.float32, np.float32),
        (np.uint8, np.uint8),
        (np.uint8, lambda rows: rows - 0.25),
        (sp.csr_array, sp.csr_array),
        (sp.csr_array, np.asarray),
        (np.asarray, sp.csr_array),
    ],
)
def test_takes_each_form_of_rows(kind, old, new, tmp_path):
    model = assert_grows(make(kind), [old(X[:100]), new(X[100:130])], tmp_path)
    assert neighbor_overlap(X[:130], model.embedding_) > 0.6


@each_growing
def test_duplicates_share_coordinates(kind, tmp_path):
    batches = [X[:100], X[[3, 100, 100, 101]], X[[101, 5]], X[[102]]]
    Y = assert_grows(make(kind), batches, tmp_path).embedding_
    assert_array_equal(Y[[100, 101, 104, 105]], Y[[3, 102, 103, 5]])
    bits = X[:100] > 8
    Y = make(kind, metric="jaccard").fit(1.0 * bits).update(2.0 * bits[:3]).embedding_
    assert_array_equal(Y[100:], Y[:3])


@each_growing
def test_isolated_rows_stay_apart_even_when_they_gain_a_neighbour(kind, tmp_path):
    rows, (lone, other, zero) = np.pad(X, ((0, 0), (0, 2))), np.eye(3, 66, 64)
    batches = [
        np.vstack([rows[:100], lone, zero]),
        np.vstack([rows[100:150], other, zero]),
        np.vstack([rows[150] + 9 * lone]),
    ]
    model = assert_grows(make(kind, metric="cosine"), batches, tmp_path)
    assert len(np.unique(model.embedding_[[100, 101, 152, 153]], axis=0)) == 1
    is_last = model.component_labels_ == model.component_labels_.max()
    assert_array_equal(np.flatnonzero(is_last), [101, 152, 153])


@each_growing
def test_grows_from_equal_rows(kind, tmp_path):
    model = assert_grows(make(kind), [X[[0] * 40], X[[0]], X[1:150]], tmp_path)
    assert neighbor_overlap(X[:150], model.embedding_[40:]) > 0.55


@each_growing
def test_new_rows_open_and_join_components(kind):
    line = np.c_[np.arange(900.0), np.random.default_rng(0).normal(size=900)]
    model = make(kind).fit(line[:250]).update(line[650:])
    assert_array_equal(model.component_labels_, np.repeat([0, 1], 250))
    assert not model.update(line[250:650]).component_labels_.any()


@each_growing
def test_tells_new_categories_of_a_table_apart(kind, tmp_path):
    def table(*names):
        sizes = np.random.default_rng(len(names)).normal(size=(2, 60 * len(names)))
        return pd.DataFrame({"name": np.repeat(names, 60), "width": sizes[0], "height": sizes[1]})

    batches = [table("a", "b", "c"), table("d", "e")]
    model = assert_grows(make(kind, metric="gower"), batches, tmp_path)
    names = model.inverse_transform(model.embedding_[180:])[:, 0]
    assert (names == batches[1]["name"]).mean() > 0.9


@each_growing
def test_a_failed_update_changes_nothing(kind, monkeypatch):
    with pytest.raises(NotFittedError):
        make(kind).update(X)
    with pytest.raises(ValueError, match="anchors"):
        make(kind, metric="precomputed").fit(D := cdist(X[:50], X[:50])).update(D)
    model = make(kind).fit(X[:100])
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match="features"):
        model.update(X[:, :5])

    def interrupt(self):
        raise KeyboardInterrupt

    monkeypatch.setattr(kind, "_note_added", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.update(X[100:150])
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("spread", [1e-25, 1e25])
def test_the_unit_of_the_map_does_not_matter(spread):
    def recall(unit):
        model = mf.UMAP(spread=unit, min_dist=0.1 * unit, random_state=0).fit(X[:200])
        return recall_of_last(X[:300], model.update(X[200:300]).embedding_.astype(float), 100)

    assert recall(spread) > 0.95 * recall(1)


def test_searches_only_for_the_new_rows():
    calls = []

    def distance(a, b):
        calls.append(None)
        return np.abs(a - b).sum()

    model = mf.UMAP(metric=distance, random_state=0).fit(X[:100])
    calls.clear()
    model.update(X[100:105])
    assert len(calls) <= 5 * 105
    assert (model.graph_ != model.graph_.T).nnz == 0
    closest = np.argsort(cdist(X[100:105], X[:105], "cityblock"), axis=1)[:, 1]
    assert model.graph_[np.arange(100, 105), closest] == pytest.approx(1)


def test_a_large_map_finds_the_one_row_that_a_new_row_shares_anything_with():
    random = np.random.default_rng(0)
    rows = np.zeros((22_000, 200), bool)
    rows[:, :100] = random.random((22_000, 100)) < 0.2
    rows[np.arange(0, 20_000, 200), np.arange(100, 200)] = True
    lone = np.eye(200, dtype=bool)[100:]
    model = mf.UMAP(metric="jaccard", n_epochs=5, random_state=0).fit(rows[:21_000])
    Y = model.update(np.r_[rows[21_000:], lone, rows[:50]]).embedding_
    assert not model.component_labels_.any()
    assert_array_equal(Y[-50:], Y[:50])
