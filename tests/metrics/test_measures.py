import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.manifold import trustworthiness

import manifold_fast as mf
from manifold_fast import metrics
from manifold_fast._search.metric import Metric
from manifold_fast._threads import use_threads
from manifold_fast.metrics._pairing import Side

pytestmark = pytest.mark.usefixtures("instruction_set")

MEASURES = [
    metrics.trustworthiness,
    metrics.continuity,
    metrics.neighbor_recall,
    metrics.rnx_area,
    metrics.distance_rank_correlation,
]
rng = np.random.default_rng(0)
X = rng.normal(size=(300, 9))
Y = X[:, :2] + 0.3 * rng.normal(size=(300, 2))


def naive_ranks(rows):
    distances = cdist(rows, rows)
    np.fill_diagonal(distances, -1)
    return np.argsort(np.argsort(distances, axis=1, kind="stable"), axis=1)


@st.composite
def tied_pairs(draw):
    """Small whole numbers, so that ties and copies abound, in any precision, offset and unit."""
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    n, width = draw(st.integers(7, 100)), draw(st.integers(1, 20))
    data = rng.integers(draw(st.sampled_from([2, 5, 1000])), size=(n, width))
    data[0] += draw(st.sampled_from([0, 10**6]))
    data = (data + draw(st.sampled_from([0, 10**6]))) * 2.0 ** draw(st.sampled_from([-70, 0, 70]))
    return data.astype(draw(st.sampled_from("fd"))), rng.integers(6, size=(n, 2))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "precomputed"])
@pytest.mark.parametrize("k", [1, 12])
def test_trustworthiness_equals_scikit_learns(metric, k):
    data = cdist(X, X) if metric == "precomputed" else X
    expected = trustworthiness(data, Y, n_neighbors=k, metric=metric)
    assert mf.trustworthiness(data, Y, n_neighbors=k, metric=metric) == pytest.approx(
        expected, 1e-12
    )


@pytest.mark.parametrize("seed", range(3))
def test_rank_measures_equal_their_definitions(seed):
    rng = np.random.default_rng(seed)
    pair = rng.normal(size=(70, 1 + 4 * seed)), rng.normal(size=(70, 2))
    before, after = map(naive_ranks, pair)
    n, k = len(before), 3
    worse = np.maximum(before, after)
    for measure, listed, ranked in [
        (metrics.trustworthiness, after, before),
        (metrics.continuity, before, after),
    ]:
        excess = (np.maximum(ranked - k, 0) * (listed <= k)).sum(axis=1)
        expected = 1 - 2 * excess / (k * (2 * n - 3 * k - 1))
        assert_allclose(measure(*pair, n_neighbors=k, per_point=True), expected)
        distances, options = cdist(pair[0], pair[0]), {"metric": "precomputed", "per_point": True}
        assert_allclose(measure(distances, pair[1], n_neighbors=k, **options), expected)

    sizes = np.arange(1, n - 1)
    recalls = np.array([((worse <= size).sum(axis=1) - 1) / size for size in sizes]).T
    curves = ((n - 1) * recalls - sizes) / (n - 1 - sizes)
    assert_allclose(
        metrics.neighbor_recall(*pair, n_neighbors=k, per_point=True), recalls[:, k - 1]
    )
    assert_allclose(metrics.rnx_curve(*pair), curves.mean(axis=0), atol=1e-10)
    areas = np.average(curves, axis=1, weights=1 / sizes)
    assert_allclose(metrics.rnx_area(*pair, per_point=True), areas, atol=1e-10)


@given(tied_pairs(), st.sampled_from([3, 40]), st.sampled_from([1, 3]), st.booleans())
def test_nearer_and_tied_rows_are_counted_exactly(pair, n_targets, step, is_precomputed):
    rng, rows = np.random.default_rng(0), pair[0].repeat(3, axis=0)
    n, distances = len(rows), cdist(rows, rows)
    points = np.arange(0, n, step, dtype="i4")
    targets = (points[:, None] + rng.integers(1, n, (len(points), n_targets))).astype("i4") % n
    space = (distances, Metric("precomputed")) if is_precomputed else (rows, Metric())
    with use_threads(3):
        n_nearer, n_tied = Side(*space, points, space).count_ahead(targets)
    np.fill_diagonal(distances, np.inf)
    limits = np.take_along_axis(distances[points], targets, axis=1)[:, :, None]
    assert (n_nearer == (distances[points, None] < limits).sum(axis=2)).all()
    assert (n_tied == (distances[points, None] == limits).sum(axis=2) - 1).all()


@given(tied_pairs(), st.sampled_from(MEASURES))
def test_no_measure_depends_on_the_order_of_tied_rows(pair, measure):
    options = {"n_neighbors": 3} if measure in MEASURES[:3] else {}
    order = np.random.default_rng(0).permutation(len(pair[0]))
    shuffled = measure(pair[0][order], pair[1][order], **options)
    assert shuffled == pytest.approx(measure(*pair, **options), abs=1e-12)


def one_hot(n_columns, n_levels):
    levels = np.random.default_rng(0).integers(n_levels, size=(n_columns, 500))
    return np.hstack(np.eye(n_levels)[levels])


@pytest.mark.parametrize("data", [one_hot(3, 80), one_hot(2, 400), one_hot(1, 12), X])
@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_a_collapsed_map_scores_as_a_random_one(data, metric):
    collapsed, random = np.zeros((len(data), 2)), np.random.default_rng(1).random((len(data), 2))
    data = cdist(data, data) if metric == "precomputed" else data
    for measure in MEASURES:
        expected = measure(data, random, metric=metric)
        assert measure(data, collapsed, metric=metric) == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("data", [one_hot(3, 20), one_hot(1, 12), X.round()])
@pytest.mark.parametrize("measure", MEASURES)
def test_tied_data_is_a_perfect_map_of_itself(data, measure):
    assert measure(data, data) == pytest.approx(1)


def test_trustworthiness_is_the_mean_over_the_ways_to_break_the_datas_ties():
    data, rng = X[:120, :4].round(), np.random.default_rng(0)
    jittered = (data + rng.normal(0, 1e-6, data.shape) for _ in range(20))
    expected = np.mean([trustworthiness(rows, Y[:120]) for rows in jittered])
    assert mf.trustworthiness(data, Y[:120]) == pytest.approx(expected, abs=2e-3)


def test_rank_correlation_equals_scipys_with_ties():
    data, embedding = X[:60].round(), Y[:60].round()
    rows = zip(cdist(data, data), cdist(embedding, embedding), strict=True)
    expected = [spearmanr(np.delete(a, i), np.delete(b, i))[0] for i, (a, b) in enumerate(rows)]
    assert_allclose(metrics.distance_rank_correlation(data, embedding, per_point=True), expected)


def test_stress_equals_its_definition():
    wanted, found = pdist(X), pdist(Y)
    for rescale, scale in [(False, 1), (True, found @ wanted / (found @ found))]:
        expected = np.linalg.norm(scale * found - wanted) / np.linalg.norm(scale * found)
        assert metrics.stress(X, Y, rescale=rescale) == pytest.approx(expected)
    assert np.sqrt((metrics.stress(X, Y, per_point=True) ** 2).mean()) == pytest.approx(expected)
    assert metrics.stress(Y, 7 * Y[:, ::-1]) < 1e-7


@pytest.mark.parametrize("measure", MEASURES)
def test_a_sample_gives_the_values_of_its_rows(measure):
    chosen = np.sort(np.random.RandomState(0).choice(len(X), 40, replace=False))
    copies = np.r_[X[:280], np.tile(X[0], (20, 1))]
    assert_allclose(
        measure(copies, Y, per_point=True, sample_size=40),
        measure(copies, Y, per_point=True)[chosen],
    )


@pytest.mark.parametrize("measure", [*MEASURES, metrics.stress])
def test_sparse_rows_give_the_same_value(measure):
    assert measure(sp.csr_array(X), Y) == pytest.approx(measure(X, Y))


def test_an_embedding_of_other_rows_is_refused():
    with pytest.raises(ValueError, match="300 rows and its embedding has 299"):
        mf.trustworthiness(X, Y[1:])


def test_an_isometry_has_no_stress_beyond_rounding():
    rows = np.random.default_rng(0).normal(size=(200, 5))
    assert mf.metrics.stress(rows, 3 * rows[:, ::-1]) < 1e-14


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_stress_is_the_same_in_any_unit(unit):
    rows = np.random.default_rng(0).normal(size=(300, 4))
    layout, stress = 3 * rows[:, :2], mf.metrics.stress
    assert stress(rows * unit, layout) == pytest.approx(stress(rows, layout))
    assert stress(rows, layout * unit) == pytest.approx(stress(rows, layout))
    unscaled = stress(rows * unit, layout * unit, rescale=False)
    assert unscaled == pytest.approx(stress(rows, layout, rescale=False))


def test_rank_correlation_equals_scipys_on_clusters_within_clusters(instruction_set):
    rng = np.random.default_rng(0)
    X = rng.integers(1, 60, (300, 1)) * 1e3 ** rng.integers(0, 7, (300, 1))
    Y = np.log(X) + rng.normal(size=X.shape)
    others = ~np.eye(len(X), dtype=bool)
    before, after = (np.abs(side - side.T)[others].reshape(len(X), -1) for side in (X, Y))
    expected = [spearmanr(*row).statistic for row in zip(before, after, strict=True)]
    found = mf.metrics.distance_rank_correlation(X, Y, metric="manhattan", per_point=True)
    np.testing.assert_allclose(found, expected, atol=1e-12)
