import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist
from scipy.stats import rankdata, spearmanr

import manifold_fast as mf
from manifold_fast.metrics import global_correlation, neighbor_recall, tearing

pytestmark = pytest.mark.usefixtures("instruction_set")

rng = np.random.default_rng(0)
X = rng.normal(size=(410, 6))
Y = X[:, :2] + 0.3 * rng.normal(size=(410, 2))


def as_input(rows, metric):
    return cdist(rows, rows) if metric == "precomputed" else rows


def scipy_name(metric):
    return "euclidean" if metric == "precomputed" else metric


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "precomputed"])
@pytest.mark.parametrize(("n", "k", "limit"), [(410, 10, 20), (410, 3, 20), (90, 10, 10)])
def test_tearing_equals_its_definition(metric, n, k, limit):
    before = rankdata(cdist(X[:n], X[:n], scipy_name(metric)), axis=1) - 1
    after = rankdata(cdist(Y[:n], Y[:n]), axis=1) - 1
    expected = ((before <= k) & (after > limit)).sum(axis=1) / k
    options = {"n_neighbors": k, "metric": metric}
    assert_allclose(tearing(as_input(X[:n], metric), Y[:n], per_point=True, **options), expected)
    assert tearing(as_input(X[:n], metric), Y[:n], **options) == pytest.approx(expected.mean())


def test_tearing_sees_the_cuts_that_recall_prefers_to_noise():
    line = np.sort(np.random.default_rng(1).random(1000))[:, None]
    cut = line + np.random.default_rng(2).permutation(20)[np.arange(1000) // 50, None]
    blurred = line + np.random.default_rng(3).normal(0, 0.003, line.shape)
    assert neighbor_recall(line, cut) > neighbor_recall(line, blurred)
    assert tearing(line, cut) > 0.04
    assert tearing(line, blurred) == 0


def test_a_sample_gives_the_tearing_of_its_rows():
    chosen = np.sort(np.random.RandomState(0).choice(len(X), 40, replace=False))
    expected = tearing(X, Y, per_point=True)[chosen]
    assert_allclose(tearing(X, Y, per_point=True, sample_size=40), expected)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "precomputed"])
@pytest.mark.parametrize("size", [50, 1000])
def test_global_correlation_equals_scipys(metric, size):
    chosen = np.random.RandomState(0).choice(len(X), min(size, len(X)), replace=False)
    expected = spearmanr(pdist(X[chosen], scipy_name(metric)), pdist(Y[chosen])).statistic
    found = global_correlation(as_input(X, metric), Y, metric=metric, sample_size=size)
    assert found == pytest.approx(expected)


def test_global_correlation_gives_ties_their_mean_rank():
    expected = spearmanr(pdist(X.round()), pdist(Y.round())).statistic
    assert global_correlation(X.round(), Y.round()) == pytest.approx(expected)


@pytest.mark.parametrize("data", [X, X.round(), np.eye(12)[np.arange(410) % 12]])
def test_tied_data_is_a_perfect_map_of_itself_and_a_collapsed_map_a_random_one(data):
    assert tearing(data, data) == 0
    assert global_correlation(data, data) == pytest.approx(1)
    assert tearing(data, np.zeros((410, 2))) == pytest.approx(0.95, abs=0.03)
    assert global_correlation(data, np.zeros((410, 2))) == 0


@pytest.mark.parametrize("measure", [tearing, global_correlation])
def test_neither_the_order_nor_the_storage_of_tied_rows_matters(measure):
    data, embedding, order = X.round(), Y.round(), np.random.default_rng(0).permutation(len(X))
    assert measure(data[order], embedding[order]) == pytest.approx(measure(data, embedding))
    assert measure(sp.csr_array(X), Y) == pytest.approx(measure(X, Y))


def test_compare_reports_both():
    result = mf.compare(X, [mf.PCA(2)])
    row, scores = result.to_frame().loc["PCA"], result.embeddings["PCA"]
    assert row["tearing"] == tearing(X, scores)
    assert row["global_correlation"] == global_correlation(X, scores)
