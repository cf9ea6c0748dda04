"""Approximate search against a float64 brute force: its recall, its distances and its bits."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import nan_euclidean_distances

import manifold_fast as mf
from manifold_fast._search.accuracy import Accuracy
from manifold_fast._search.metric import BOOLEAN_METRICS, Metric
from manifold_fast._search.search import NeighborSearch
from manifold_fast._threads import use_threads


def approximate(rows, name="euclidean", recall=0.99, parameters=None):
    return NeighborSearch(rows, Metric.of(name, parameters), Accuracy(recall, exact_if_small=False))


def recall(graph, exact):
    return np.mean(graph.distances <= exact.distances[:, -1:] * (1 + 1e-14))


def curved(n, seed=0):
    """Eight dimensions, bent into forty."""
    latent = np.random.default_rng(seed).normal(size=(n, 8))
    return np.sin(latent @ np.random.default_rng(9).normal(size=(8, 40)) / 3).astype("f4")


def bits(n):
    return curved(n) @ np.random.default_rng(1).normal(size=(40, 150)) > 2


def counts(n):
    """Sparse rows of about ten entries, in the columns that suit their place on a surface."""
    scores = curved(n) @ np.random.default_rng(1).normal(size=(40, 800))
    return sp.csr_array(np.maximum(scores - np.quantile(scores, 0.987, axis=1)[:, None], 0))


def with_gaps(n):
    return np.where(np.random.default_rng(1).random((n, 40)) < 0.05, np.nan, curved(n))


def brute_force(queries, rows, name, parameters):
    queries, rows = ((X.toarray() if sp.issparse(X) else X).astype("f8") for X in (queries, rows))
    if name == "nan_euclidean":
        return nan_euclidean_distances(queries, rows)
    if name == "hellinger":
        left, right = (np.sqrt(X / X.sum(axis=1, keepdims=True)) for X in (queries, rows))
        return cdist(left, right) / np.sqrt(2)
    if name in BOOLEAN_METRICS:
        queries, rows = queries != 0, rows != 0
    return np.nan_to_num(cdist(queries, rows, name, **parameters))


#: Each kind of codes under each formula: the rows, the metric and its arguments.
KINDS = {
    **{name: (curved, name, {}) for name in ("euclidean", "cosine", "correlation", "sqeuclidean")},
    **{name: (curved, name, {}) for name in ("cityblock", "chebyshev", "canberra")},
    "few columns": (lambda n: curved(n)[:, :9].copy(), "euclidean", {}),
    "few columns cosine": (lambda n: curved(n)[:, :9].copy(), "cosine", {}),
    "float16": (lambda n: curved(n).astype("f2"), "cosine", {}),
    "int8": (lambda n: (100 * curved(n)).astype("i1"), "euclidean", {}),
    "uint8": (lambda n: (120 + 100 * curved(n)).astype("u1"), "cityblock", {}),
    "minkowski": (curved, "minkowski", {"p": 3}),
    "fractional power": (curved, "minkowski", {"p": 0.7}),
    "seuclidean": (curved, "seuclidean", {"V": np.arange(1.0, 41)}),
    "mahalanobis": (curved, "mahalanobis", {"VI": np.eye(40) + 0.5}),
    "braycurtis": (lambda n: 1 + curved(n), "braycurtis", {}),
    "hellinger": (lambda n: 1.0 + curved(n).astype("f8"), "hellinger", {}),
    "nan_euclidean": (with_gaps, "nan_euclidean", {}),
    "few categories": (lambda n: np.round(curved(n)), "hamming", {}),
    "many categories": (lambda n: np.round(6 * curved(n)), "hamming", {}),
    **{name: (bits, name, {}) for name in ("jaccard", "dice", "yule", "russellrao", "hamming")},
    **{
        f"sparse {name}": (counts, name, {})
        for name in ("cosine", "correlation", "euclidean", "cityblock", "jaccard", "braycurtis")
    },
    "sparse canberra": (counts, "canberra", {}),
    "sparse chebyshev": (counts, "chebyshev", {}),
}
N_ROWS, N_CHECKED = 3000, 300


@cache
def case(kind):
    """The rows, some new ones, and the distances from the first rows and from the new ones."""
    make, name, parameters = KINDS[kind]
    both = make(N_ROWS + N_CHECKED)
    rows, new = both[:N_ROWS], both[N_ROWS:]
    own = brute_force(rows[:N_CHECKED], rows, name, parameters)
    np.fill_diagonal(own, np.inf)
    return rows, new, own, brute_force(new, rows, name, parameters)


def checked_recall(graph, distances):
    """The true recall of the first rows, whose distances must be exact, ordered and distinct."""
    indices, stated = graph.indices[: len(distances)], graph.distances[: len(distances)]
    found = np.take_along_axis(distances, indices, 1)
    assert_allclose(stated, found, 1e-6, 1e-7)
    assert (np.diff(graph.distances, axis=1) >= 0).all()
    assert (np.diff(np.sort(graph.indices), axis=1) > 0).all()
    last = np.sort(distances, axis=1)[:, graph.n_neighbors - 1 : graph.n_neighbors]
    return np.mean(found <= last * (1 + 1e-12))


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_row_reaches_the_recall_that_it_reports(instruction_set, kind):
    rows, new, own, to_new = case(kind)
    search = approximate(rows, KINDS[kind][1], 0.9, KINDS[kind][2])
    graph = search.graph(10)
    found = checked_recall(graph, own)
    assert found >= 0.9
    assert graph.recall == pytest.approx(found, abs=0.03)
    assert checked_recall(search.query(new, 10), to_new) >= 0.98
    batch = search.query(new, 10, is_batch=True)
    assert checked_recall(batch, to_new) >= 0.87


@pytest.mark.parametrize("kind", ["euclidean", "cityblock", "jaccard", "sparse cosine"])
def test_a_low_recall_skips_work_alike_on_any_number_of_threads(kind):
    make, name, _ = KINDS[kind]
    rows = make(12_000)
    one, three = (
        mf.neighbor_graph(rows, 10, metric=name, exact=False, recall=0.8, n_jobs=count)
        for count in (1, 3)
    )
    assert_array_equal(one.indices, three.indices)
    assert 0.8 <= one.recall == three.recall < 1


AWKWARD_ROWS = {
    "curved": lambda: curved(12_000),
    "noise": lambda: np.random.default_rng(0).normal(size=(12_000, 50)),
    "sorted with outliers": lambda: np.sort(curved(12_000), 0) + curved(12_000) ** -3 * 1e-3,
    "duplicates": lambda: curved(600)[np.random.default_rng(0).zipf(1.5, 6000) % 600],
    "far clusters": lambda: curved(12_000) + 1e4 * curved(30).astype("f8").repeat(400, axis=0),
    "beyond float32": lambda: curved(3000) + 1e10 * curved(10).astype("f8").repeat(300, axis=0),
    "projected": lambda: np.repeat(curved(9000), 13, axis=1),
    "rows of zeros": lambda: curved(6000) * (np.arange(6000) % 20 > 0)[:, None],
}


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(
    ("case", "k"), [*((case, 15) for case in AWKWARD_ROWS), ("curved", 1), ("curved", 90)]
)
def test_the_default_recall_holds_on_awkward_rows(case, k, metric):
    rows = AWKWARD_ROWS[case]()
    graph, exact = (mf.neighbor_graph(rows, k, metric=metric, exact=flag) for flag in (False, True))
    assert recall(graph, exact) >= 0.99
    assert (np.diff(graph.distances, axis=1) >= 0).all()
    assert (np.diff(np.sort(graph.indices), axis=1) > 0).all()
    assert (graph.distances >= exact.distances).all()


@pytest.mark.parametrize("case", AWKWARD_ROWS)
def test_a_batch_reaches_its_recall_on_awkward_rows(case):
    both = np.random.default_rng(0).permutation(AWKWARD_ROWS[case]())
    rows, new = both[1000:], both[:1000]
    found = approximate(rows, recall=0.9).query(new, 15, is_batch=True)
    assert recall(found, NeighborSearch(rows, Metric()).query(new, 15)) >= 0.87
    assert (np.diff(np.sort(found.indices), axis=1) > 0).all()


def test_a_batch_that_needs_two_levels_of_centroids_is_alike_on_any_number_of_threads():
    search, new = approximate(curved(25_000), recall=0.9), curved(20_000, seed=1)
    with use_threads(1):
        one = search.query(new, 10, is_batch=True)
    with use_threads(3):
        assert_array_equal(search.query(new, 10, is_batch=True).indices, one.indices)
    distances = brute_force(new[:N_CHECKED], search.rows, "euclidean", {})
    assert checked_recall(one, distances) == pytest.approx(0.9, abs=0.04)


def test_a_batch_is_filled_where_the_nearest_lists_are_short():
    scattered = 1e3 + 100 * np.random.default_rng(0).normal(size=(400, 40)).astype("f4")
    rows = np.r_[curved(4000), scattered]
    new = np.r_[curved(3000, seed=1), scattered[:20] + 1]
    found = approximate(rows, recall=0.85).query(new, 300, is_batch=True)
    checked_recall(found, brute_force(new, rows, "euclidean", {}))


@pytest.mark.parametrize("kind", ["euclidean", "jaccard", "sparse cosine", "canberra"])
@pytest.mark.parametrize(("n", "k"), [(2, 1), (3, 1), (20, 19), (70, 5), (300, 200)])
def test_few_rows(instruction_set, kind, n, k):
    rows, _, own, _ = case(kind)
    graph = approximate(rows[:n], KINDS[kind][1]).graph(k)
    assert checked_recall(graph, own[:n, :n]) >= 0.99


def test_recall_one_and_small_inputs_are_exact():
    rows = curved(3000)
    exact = mf.neighbor_graph(rows, 10, exact=True)
    for graph in (
        mf.neighbor_graph(rows, 10, exact=False, recall=1),
        mf.neighbor_graph(rows, 10, recall=0.5),
    ):
        assert graph.recall == exact.recall == 1
        assert_array_equal(graph.indices, exact.indices)
    with pytest.raises(ValueError, match="recall"):
        mf.neighbor_graph(rows, 10, recall=95)


def test_queries_skip_work(instruction_set):
    rows, queries = curved(12_000), curved(2000, seed=1)
    found = approximate(rows).query(queries, 10)
    assert 0.99 <= recall(found, NeighborSearch(rows, Metric()).query(queries, 10)) < 1


@pytest.mark.parametrize("name", ["euclidean", "cosine", "manhattan"])
def test_queries_unlike_the_rows_are_searched_as_well(name):
    rng = np.random.default_rng(0)
    rows = 6 * rng.normal(size=(100, 24)).repeat(150, axis=0) + rng.normal(size=(15_000, 24))
    between = (rows[rng.integers(0, 15_000, 300)] + rows[rng.integers(0, 15_000, 300)]) / 2
    search, exact = approximate(rows, name), NeighborSearch(rows, Metric(name))
    for queries in between, 6 * rng.normal(size=(300, 24)), 100 * between:
        assert recall(search.query(queries, 10), exact.query(queries, 10)) >= 0.98


@pytest.mark.parametrize("name", ["euclidean", "cosine", "correlation", "manhattan"])
def test_queries_ignore_their_batch_and_training_rows_find_themselves(name):
    rows, queries = curved(12_000), curved(900, seed=1)
    search = approximate(rows, name)
    with ThreadPoolExecutor(3) as pool:  # The first calls race to build the index.
        alone = list(pool.map(lambda row: search.query(row[None], 10).indices[0], queries))
    assert_array_equal(alone, search.query(queries, 10).indices)
    own = search.query(rows, 1)
    assert_array_equal(own.indices[:, 0], np.arange(len(rows)))
    assert not own.distances.any()


def test_rows_too_close_for_their_codes_are_still_ranked():
    rows = curved(12_000).astype("f8")
    rows[:60] = rows[0] + 1e-7 * rows[60:120]  # Too few to show in the sample's recall.
    found, exact = approximate(rows, recall=0.9), NeighborSearch(rows, Metric())
    assert_array_equal(found.query(rows[:60], 5).indices, exact.query(rows[:60], 5).indices)
    assert_array_equal(found.graph(5).indices[:60], exact.graph(5).indices[:60])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "metric"),
    [("mnist", "euclidean"), ("banking77_minilm", "cosine"), ("wordnet_minilm", "cosine"),
     ("molecules_ecfp4", "jaccard")],
)  # fmt: skip
def test_recall_on_real_data(data_folder, name, metric):
    rows = np.load(data_folder / f"{name}.npz")["X"]
    rows = rows.reshape(len(rows), -1)
    graph, some = mf.neighbor_graph(rows, 15, metric=metric, exact=False), slice(0, None, 20)
    last = mf.NearestNeighbors(n_neighbors=16, metric=metric).fit(rows).kneighbors(rows[some])[0]
    assert np.mean(graph.distances[some] <= last[:, -1:]) >= 0.99


@pytest.mark.slow
def test_a_million_rows_are_sorted_by_leaders_and_joined_in_parts():
    X = np.random.default_rng(0).standard_normal((1_100_000, 14), np.float32)
    one, two = (mf.neighbor_graph(X, 8, recall=0.85, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert_array_equal(one.indices, two.indices)
    for part in np.array_split(np.arange(0, len(X), 8000), 2):
        last = [np.partition(cdist(X[[i]], X)[0], 8)[8] for i in part]
        assert (one.distances[part] <= np.c_[last] * (1 + 1e-5)).mean() > 0.8
