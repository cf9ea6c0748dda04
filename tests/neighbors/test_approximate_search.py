"""Approximate search keeps its recall, and is as repeatable as exact search."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import manifold_fast as mf
from manifold_fast._search import indexes as _indexes
from manifold_fast._search.accuracy import requested_accuracy
from manifold_fast._search.metric import Metric
from manifold_fast._search.search import NeighborSearch


def recall(graph, exact):
    return np.mean(graph.distances <= exact.distances[:, -1:])


def curved(n, seed=0):
    """Eight dimensions, bent into forty."""
    latent = np.random.default_rng(seed).normal(size=(n, 8))
    return np.sin(latent @ np.random.default_rng(9).normal(size=(8, 40)) / 3).astype("f4")


ROWS = {
    "curved": lambda: curved(12_000),
    "noise": lambda: np.random.default_rng(0).normal(size=(12_000, 50)),
    "sorted with outliers": lambda: np.sort(curved(12_000), 0) + curved(12_000) ** -3 * 1e-3,
}


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(
    ("case", "k"), [*((case, 15) for case in ROWS), ("curved", 1), ("curved", 90)]
)
def test_recall(case, k, metric):
    rows = ROWS[case]()
    graph, exact = (mf.neighbor_graph(rows, k, metric=metric, exact=flag) for flag in (False, True))
    assert recall(graph, exact) >= 0.99
    assert (np.diff(graph.distances, axis=1) >= 0).all()


def test_it_skips_work_and_reports_true_distances(instruction_set):
    rows, queries = curved(12_000), curved(2000, seed=1)
    found = NeighborSearch(rows, Metric(), requested_accuracy(False)).query(queries, 10)
    assert 0.99 <= recall(found, NeighborSearch(rows, Metric()).query(queries, 10)) < 1
    true = np.linalg.norm(rows[found.indices] - queries[:, None], axis=2)
    assert_allclose(found.distances, true, 1e-5)


def test_the_thread_count_changes_no_bit():
    rows = np.repeat(curved(9000), 4, axis=1)
    one, three = (mf.neighbor_graph(rows, 10, exact=False, n_jobs=count) for count in (1, 3))
    assert_array_equal(one.indices, three.indices)


@pytest.mark.parametrize("name", ["euclidean", "cosine", "correlation"])
def test_queries_ignore_their_batch_and_training_rows_find_themselves(name):
    rows, queries = curved(12_000), curved(900, seed=1)
    search = NeighborSearch(rows, Metric(name), requested_accuracy(False))
    with ThreadPoolExecutor(3) as pool:  # The first calls race to build the index.
        alone = list(pool.map(lambda row: search.query(row[None], 10).indices[0], queries))
    assert_array_equal(alone, search.query(queries, 10).indices)
    own = search.query(rows, 1)
    assert_array_equal(own.indices[:, 0], np.arange(len(rows)))
    assert not own.distances.any()


def test_rows_too_close_for_their_codes_are_still_ranked():
    rows = curved(12_000).astype("f8")
    rows[:60] = rows[0] + 1e-7 * rows[60:120]  # Too few to show in the sample's recall.
    found, exact = (
        NeighborSearch(rows, Metric(), requested_accuracy(flag)).query(rows[:60], 5)
        for flag in (False, True)
    )
    assert_array_equal(found.indices, exact.indices)


@pytest.fixture
def coarse_cells(monkeypatch):
    """Searches small inputs as large ones are searched."""
    monkeypatch.setattr(_indexes, "_LEAST_COARSE_ROWS", 0)


AWKWARD_ROWS = {
    **ROWS,
    "copies": lambda: curved(600)[np.random.default_rng(0).zipf(1.5, 6000) % 600],
    "far clusters": lambda: curved(12_000) + 1e4 * curved(30).astype("f8").repeat(400, axis=0),
    "projected": lambda: np.repeat(curved(9000), 4, axis=1),
}


@pytest.mark.parametrize(
    ("case", "k", "metric"),
    [
        *((case, 15, "euclidean") for case in AWKWARD_ROWS),
        ("curved", 1, "euclidean"),
        ("curved", 90, "cosine"),
    ],
)
def test_fringes_keep_the_recall(coarse_cells, instruction_set, case, k, metric):
    rows = AWKWARD_ROWS[case]()
    graph, exact = (mf.neighbor_graph(rows, k, metric=metric, exact=flag) for flag in (False, True))
    assert recall(graph, exact) >= 0.99
    assert (np.diff(np.sort(graph.indices), axis=1) > 0).all()
    assert (graph.distances >= exact.distances).all()


def test_fringes_skip_work_alike_at_any_thread_count(coarse_cells):
    rows = curved(30_000)
    one, three = (mf.neighbor_graph(rows, 10, exact=False, n_jobs=count) for count in (1, 3))
    assert_array_equal(one.indices, three.indices)
    assert 0.99 <= recall(one, mf.neighbor_graph(rows, 10, exact=True)) < 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "metric"), [("mnist", "euclidean"), ("banking77_minilm", "cosine")]
)
def test_recall_on_real_data(data_folder, name, metric):
    rows = np.load(data_folder / f"{name}.npz")["X"].astype("f4")
    rows = rows.reshape(len(rows), -1)
    graph, exact = (
        mf.neighbor_graph(rows, 15, metric=metric, exact=flag) for flag in (False, True)
    )
    assert recall(graph, exact) >= 0.99
