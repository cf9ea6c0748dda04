"""Anchors hold their rows, and the rest of the map follows in their coordinates."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from support.estimators import each, make, neighbor_overlap, takes

import manifold_fast as mf

each_anchored = each(lambda kind: takes(kind, "anchor_weight"))
X = np.random.default_rng(0).permutation(load_digits(n_class=5).data)[:500]


def only(rows, coordinates):
    anchors = np.full((len(X), 2), np.nan)
    anchors[rows] = coordinates
    return anchors


@each_anchored
@pytest.mark.parametrize(("scale", "origin"), [(1, 0), (1e-4, 50), (1e5, -1e7)])
def test_free_rows_fall_in_among_pinned_ones_in_any_unit(kind, scale, origin, tmp_path):
    earlier = make(kind, random_state=1, init="random").fit_transform(X)
    given = origin + scale * earlier
    model = make(kind).fit(X[:450], anchors=only(np.s_[:200], given[:200])[:450])
    assert_array_equal(model.embedding_[:200], given[:200])
    assert_array_equal(model.transform(X[:450]), model.embedding_)

    mf.save(model, tmp_path / "model.mf")
    model = mf.load(tmp_path / "model.mf")
    for Y in np.r_[model.embedding_, model.transform(X[450:])], model.update(X[450:]).embedding_:
        errors = np.linalg.norm(Y - given, axis=1) / given.std(axis=0).max()
        assert max(np.median(errors[200:450]), np.median(errors[450:])) < 0.1
        assert neighbor_overlap(X, Y) > neighbor_overlap(X, earlier) - 0.06


@each_anchored
def test_one_pin_in_each_cluster_arranges_the_clusters(kind):
    rng = np.random.default_rng(0)
    labels = np.arange(len(X)) % 5
    rows = rng.normal(size=(len(X), 10)) + 3 * rng.normal(size=(5, 10))[labels]
    places = np.c_[np.arange(5.0), [0, 2, 0, 2, 0]]
    Y = make(kind).fit_transform(rows, anchors=only(np.s_[:5], places))
    nearest = np.linalg.norm(Y[:, None] - places, axis=2).argmin(axis=1)
    assert (nearest == labels).mean() > 0.95


@each_anchored
def test_a_greater_weight_holds_rows_closer_and_keeps_fewer_neighbours(kind):
    given = mf.PCA(2).fit_transform(X)
    maps = [make(kind, anchor_weight=w).fit_transform(X, anchors=given) for w in (0.01, 1, 1e4)]
    gaps = [np.linalg.norm(Y - given) / np.linalg.norm(given) for Y in maps]
    assert gaps[0] > 2 * gaps[1] > 2 * gaps[2]
    assert gaps[2] < 0.01
    assert neighbor_overlap(X, maps[0]) > neighbor_overlap(X, given) + 0.15


@each_anchored
def test_duplicates_and_isolated_rows_are_pinned_too(kind):
    rows = np.r_[X[:100], X[:2], np.zeros((1, 64))]
    anchors = np.full((103, 2), np.nan)
    anchors[[0, 100, 101, 102]] = [[0, 0], [1, 0], [5, 5], [9, 9]]
    Y = make(kind, metric="cosine").fit_transform(rows, anchors=anchors)
    assert_array_equal(Y[[0, 100, 101, 102]], anchors[[0, 100, 101, 102]])
    assert_allclose(Y[1], [5, 5])


@each_anchored
def test_anchors_are_checked_and_may_all_be_absent(kind):
    with pytest.raises(ValueError, match=r"shape .* = \(500, 2\)"):
        make(kind).fit(X, anchors=np.zeros((3, 2)))
    with pytest.raises(ValueError, match="Row 3 of anchors is only partly NaN"):
        make(kind).fit(X, anchors=only(3, [1, np.nan]))
    with pytest.raises(ValueError, match="infinity at row 3"):
        make(kind).fit(X, anchors=only(3, [1, np.inf]))
    free = make(kind).fit_transform(X[:80])
    assert_array_equal(make(kind).fit_transform(X[:80], anchors=np.full((80, 2), np.nan)), free)
