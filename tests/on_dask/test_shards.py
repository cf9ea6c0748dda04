"""The approximate graph and the map of all rows, with shards that are made small."""

import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.datasets import load_digits

import manifold_fast as mf

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")

from manifold_fast.distributed import _neighbors, _planning, _reference, _shuffle  # noqa: E402
from manifold_fast.distributed._lists import empty_lists, merge_lists  # noqa: E402

_DIGITS = load_digits()
LABELS = np.sort(_DIGITS.target)
X = _DIGITS.data[np.argsort(_DIGITS.target)]
X = X + np.random.default_rng(0).uniform(0, 0.1, X.shape) * (X > 0)
slow = pytest.mark.slow


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    options = replace(_planning.OPTIONS, rows_per_root=10, cell_limits=(64, 64))
    monkeypatch.setattr(_planning, "OPTIONS", options)
    monkeypatch.setattr(_reference, "_INDEXED", 2)


@pytest.fixture
def shard_sizes(monkeypatch):
    sizes, search = [], _neighbors._shard_graph

    def spy(*arguments):
        sizes.append(len(arguments[-1].ids))
        return search(*arguments)

    monkeypatch.setattr(_neighbors, "_shard_graph", spy)
    return sizes


def blocks(rows):
    return da.from_array(rows, ((0, 1, 700, len(rows) - 701), -1), asarray=False)


def unknown(rows):
    array = blocks(np.insert(rows, [5, 900], -1, axis=0))
    return array[array[:, 0] != -1]


def frame(rows):
    return dd.from_pandas(pd.DataFrame(rows).add_prefix("c"), npartitions=3)


def sparse(rows):
    return da.from_array(rows, (700, -1)).map_blocks(sp.csr_matrix)


def approximate(rows, count=10, **options):
    return mf.distributed.neighbor_graph(rows, count, exact=False, **options)


def true_recall(graph, rows, metric="euclidean", **parameters):
    """By brute force, which also checks the distances and that no list has a row twice."""
    table = cdist(rows, rows, metric, **parameters)
    np.fill_diagonal(table, np.inf)
    listed = np.take_along_axis(table, graph.indices, 1)
    assert_allclose(graph.distances, listed, rtol=1e-6, atol=1e-9)
    assert (np.diff(graph.distances) >= 0).all()
    assert np.diff(np.sort(graph.indices)).all()
    return (listed <= np.sort(table)[:, graph.n_neighbors - 1, None]).mean()


def test_lists_merge_alike_in_any_order(instruction_set):
    random = np.random.default_rng(0)
    table = random.integers(6, size=(40, 40)).astype(np.float32)
    subsets = [random.choice(40, size, replace=False) for size in (3, 25, 25, 30)]
    met = np.full_like(table, np.inf)
    for ids in subsets:
        met[np.ix_(ids, ids)] = table[np.ix_(ids, ids)]
    expected = np.argsort(met, kind="stable")[:, :5]
    expected[np.isinf(np.sort(met)[:, :5])] = -1
    for order in subsets, subsets[::-1]:
        best = empty_lists(40, 5, np.float32)
        for ids in order:
            lists = np.tile(np.arange(len(ids)), (len(ids), 1))
            merge_lists(best, ids, ids, mf.NeighborGraph(lists, table[np.ix_(ids, ids)]))
        assert_array_equal(best.indices, expected)


def test_a_distance_that_was_rounded_two_ways_is_listed_once(instruction_set):
    best = empty_lists(1, 3, np.float64)
    for distances in [1.0, 2.0], [np.nextafter(1, 2), 2.0]:
        merge_lists(best, [0], [7, 8], mf.NeighborGraph([[0, 1]], [distances]))
    assert best.indices.tolist() == [[7, 8, -1]]


@pytest.mark.parametrize("recall", [0.8, 0.99])
def test_the_recall_is_reached_and_measured_by_small_shards(recall, shard_sizes):
    graph = approximate(blocks(X), recall=recall)
    assert true_recall(graph, X) >= recall
    assert graph.recall == pytest.approx(true_recall(graph, X), abs=0.01)
    assert max(shard_sizes) < len(X) / 2
    assert sum(shard_sizes) < 2 * len(X)


@pytest.mark.parametrize(
    ("metric", "parameters", "rows", "layout"),
    [
        ("cosine", {}, X * np.logspace(-3, 3, len(X))[:, None], sparse),
        ("euclidean", {}, np.r_[X + 1e9, np.full((1, 64), 1e30)], unknown),
        pytest.param("cityblock", {}, X.astype(np.float16), blocks, marks=slow),
        pytest.param("jaccard", {}, X > 8, blocks, marks=slow),
        pytest.param("seuclidean", {"V": np.logspace(-4, 4, 64)}, X, frame, marks=slow),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_metrics_and_kinds_of_rows(metric, parameters, rows, layout, shard_sizes):
    graph = approximate(layout(rows), metric=metric, metric_params=parameters, recall=0.95)
    assert true_recall(graph, rows.astype(np.float64), metric, **parameters) >= 0.95
    assert sum(shard_sizes) < 2 * len(X)


def test_duplicates_do_not_overfill_a_shard(shard_sizes):
    rows = np.r_[X[:900], X[[5] * 900], X[:300]]
    assert true_recall(approximate(blocks(rows)), rows) >= 0.99
    assert max(shard_sizes) < 700


def test_noise_costs_time_and_not_recall_or_memory(monkeypatch, shard_sizes):
    monkeypatch.setattr(_planning, "_capacity", lambda *_: 450)
    copies, pack = [], _shuffle._pack

    def spy(route, piece):
        copies.append(sum(map(len, route(piece))) / len(piece.ids))
        return pack(route, piece)

    monkeypatch.setattr(_shuffle, "_pack", spy)
    rows = np.random.default_rng(0).normal(size=(1200, 100))
    assert true_recall(approximate(blocks(rows)), rows) >= 0.99
    assert max(shard_sizes) <= 450
    assert sum(shard_sizes) > 4 * len(rows)
    assert np.median(copies) <= 3


def test_a_plan_that_falls_short_is_followed_by_another(monkeypatch):
    recalls, partition = [], _planning.Planner.partition

    def at_first_without_overlap(self, recall, aim):
        recalls.append(recall)
        planned = partition(self, recall, aim)
        return replace(planned, margin=1) if len(recalls) == 1 else planned

    monkeypatch.setattr(_planning.Planner, "partition", at_first_without_overlap)
    assert true_recall(approximate(blocks(X)), X) >= 0.99
    assert len(recalls) == 2


def test_the_borders_are_sewn_up_though_the_recall_would_not_show_them():
    line = np.arange(3000.0)[:, None] ** 1.01
    assert not approximate(blocks(line), 4, recall=0.8).component_labels().any()


def scores(rows, Y, metric):
    measures = mf.metrics.neighbor_recall, mf.metrics.tearing, mf.metrics.global_correlation
    return [measure(rows, Y, metric=metric) for measure in measures]


def assert_as_good(rows, found, expected, metric="euclidean"):
    recall, tearing, correlation = np.subtract(
        *(scores(rows, Y, metric) for Y in (found, expected))
    )
    assert recall > -0.015
    assert tearing < 0.01
    assert correlation > -0.06


@pytest.mark.parametrize(
    ("estimator", "layout"),
    [
        (mf.UMAP(), frame),
        (mf.TSNE(metric="cosine", global_weight=1), unknown),
        pytest.param(mf.UMAP(metric="cosine", global_weight=1), sparse, marks=slow),
        pytest.param(mf.UMAP(densmap=True, recall=1), blocks, marks=slow),
        pytest.param(mf.TSNE(), blocks, marks=slow),
        pytest.param(mf.LargeVis(), blocks, marks=slow),
    ],
    ids=lambda value: getattr(value, "__name__", None) or repr(value),
)
def test_the_map_is_as_good_as_in_memory(estimator, layout):
    found = mf.distributed.fit_transform(estimator.set_params(random_state=0), layout(X))
    assert not hasattr(estimator, "embedding_")
    assert_as_good(X, found, clone(estimator).fit_transform(X), estimator.metric)


def test_equal_rows_share_a_place_and_rows_of_zeros_lie_apart():
    rows = np.r_[X, X[::7], 3.3 * X[::9], np.zeros((50, 64))].astype(np.float32)
    Y = mf.distributed.fit_transform(mf.UMAP(metric="cosine", n_epochs=50), blocks(rows))
    own, copies, zeros = np.split(Y, [len(X), -50])
    assert Y.dtype == np.float32
    assert_array_equal(copies, np.r_[own[::7], own[::9]])
    assert len(np.unique(own, axis=0)) == len(X)
    assert len(np.unique(zeros, axis=0)) == 1
    assert ((zeros[0] > own.max(axis=0)) | (zeros[0] < own.min(axis=0))).any()


@slow
def test_duplicates_stay_points_of_their_own_on_request(monkeypatch):
    rounds, partition = [], _planning.Planner.partition
    monkeypatch.setattr(
        _planning.Planner, "partition", lambda *each: rounds.append(1) or partition(*each)
    )
    rows = np.r_[X, X[[3] * 600]]
    Y = mf.distributed.fit_transform(mf.UMAP(unique=False, n_epochs=50), blocks(rows))
    assert len(np.unique(Y, axis=0)) == len(rows)
    assert len(rounds) == 1


@pytest.mark.parametrize("n_distinct", [1, 2, 5])
def test_fewer_points_than_neighbours(n_distinct):
    kinds = np.arange(800) % n_distinct
    rows = X[kinds] * np.where(n_distinct > 1, np.linspace(1, 2, 800), 1)[:, None]
    Y = mf.distributed.fit_transform(mf.UMAP(metric="cosine", n_epochs=20), blocks(rows))
    assert_array_equal(Y, Y[kinds])
    assert len(np.unique(Y, axis=0)) == n_distinct


@slow
def test_the_order_of_tied_rows_does_not_show():
    rows = np.eye(1500) + np.repeat(np.eye(3), 500, axis=0) @ np.eye(3, 1500) * 9
    Y = mf.distributed.fit_transform(mf.UMAP(random_state=0), sparse(rows))[500:1000]
    radii = np.linalg.norm(Y - Y.mean(axis=0), axis=1)
    assert abs(spearmanr(radii, np.arange(500))[0]) < 0.15


@slow
def test_labels_and_a_given_start_stay_with_their_rows():
    start = np.random.default_rng(0).normal(size=(len(X), 2))
    assert_allclose(
        mf.distributed.fit_transform(mf.UMAP(init=start, n_epochs=0), blocks(X)), start, rtol=1e-6
    )
    parity = np.arange(len(X)) % 2
    Y = mf.distributed.fit_transform(
        mf.UMAP(target_weight=1), blocks(X), da.from_array(parity, 500)
    )
    assert (parity[mf.neighbor_graph(Y, 1).indices[:, 0]] == parity).mean() > 0.95


@slow
@pytest.mark.parametrize("stage", ["_pack", "_unpack"], ids=["shuffling", "searching"])
def test_a_killed_worker_changes_no_bit(cluster, tmp_path, monkeypatch, stage):
    model, mark = mf.UMAP(random_state=0), tmp_path / "died"
    expected = mf.distributed.fit_transform(model, blocks(X))

    def die_once(*arguments):
        if not mark.exists():
            mark.touch()
            os._exit(1)
        return getattr(_shuffle, stage)(*arguments)

    monkeypatch.setattr(_shuffle, stage, die_once)
    with dask.config.set(scheduler=cluster):
        assert_array_equal(mf.distributed.fit_transform(model, blocks(X)), expected)
    assert mark.exists()


def test_a_cutoff_treats_lone_and_empty_rows_as_in_memory():
    counts = np.pad(np.abs(X[:-3]), ((0, 3), (0, 1)))
    counts[-2, -1] = 1
    with pytest.warns(UserWarning, match=r"vertices \(1\)"):
        Y = mf.distributed.fit_transform(mf.UMAP(metric="hellinger"), blocks(counts))
    assert np.flatnonzero(np.isnan(Y).any(axis=1)).tolist() == [len(X) - 2]
    assert (Y[[-3, -1], None] > Y[:-3]).all()


def test_refusals():
    with pytest.raises(ValueError, match="global_weight"):
        mf.distributed.fit_transform(mf.UMAP(umato=True), blocks(X))
    with pytest.raises(TypeError, match="Only UMAP"):
        mf.distributed.fit_transform(mf.Isomap(), blocks(X))
    with pytest.raises(ValueError, match="precomputed"):
        mf.distributed.fit_transform(mf.UMAP(affinity="precomputed"), blocks(X))
    with pytest.raises(ValueError, match="NaN at row 1234,"):
        mf.distributed.fit_transform(mf.TSNE(), blocks(np.insert(X, 1234, np.nan, axis=0)))
    unstable = blocks(X).map_blocks(np.random.permutation, meta=X[:0])
    with pytest.raises(ValueError, match="persist"):
        mf.distributed.fit_transform(mf.UMAP(), unstable)
