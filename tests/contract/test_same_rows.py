"""Which rows count as the same, and which as related to no other."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import nan_euclidean_distances
from support.control import BASELINE, LABELS, control
from support.estimators import (
    assert_same_result,
    each,
    each_neighbor_embedder,
    each_neighbor_embedder_with_a_metric,
    each_precomputed_embedder,
    is_embedder,
    make,
    outcome,
    takes,
)

import manifold_fast as mf

each_embedder_with_a_metric = each(lambda kind: is_embedder(kind) and takes(kind, "metric"))


def bits():
    """Random half-spaces of the sheet, of which a row lies in about a fifth."""
    rng = np.random.default_rng(2)
    return BASELINE @ rng.normal(size=(20, 300)) > rng.normal(1.2, 1, size=300)


def dice(a, b):
    """It is 0 / 0 from a row of zeros to itself."""
    total = np.count_nonzero(a) + np.count_nonzero(b)
    return np.count_nonzero(a != b) / total if total else np.nan


@each_neighbor_embedder
@pytest.mark.parametrize(("dtype", "noise"), [("f4", 1e-7), ("f8", 1e-15), ("f8", 1e-7)])
def test_rows_that_differ_by_rounding_share_coordinates(kind, dtype, noise):
    clump = BASELINE[0] * (1 + noise * np.random.default_rng(0).normal(size=(40, 20)))
    Y = make(kind).fit_transform(np.r_[BASELINE, clump].astype(dtype))
    assert_array_equal(Y[200:], np.tile(Y[0], (40, 1)))
    assert_same_result(kind, Y[:200], control(kind), BASELINE)


@each_neighbor_embedder_with_a_metric
def test_zero_distances_between_different_rows_merge_nothing(kind):
    """Each row is at zero from its nearest, as when two people skip the question they differ on."""
    distances = cdist(BASELINE, BASELINE)
    own, nearest = np.arange(200), distances.argsort(axis=1)[:, 1]
    distances[own, nearest] = distances[nearest, own] = 0
    estimator = make(kind, metric="precomputed")
    Y = estimator.fit_transform(distances)
    assert len(np.unique(Y, axis=0)) == 200
    assert_allclose(estimator.transform(distances), Y, atol=1e-6 * Y.std())


@pytest.mark.parametrize("layout", ["dense", "sparse"])
def test_skipped_answers_leave_the_groups_of_a_survey_apart(layout):
    rng, groups = np.random.default_rng(1), np.arange(400) % 4
    answers = (2 * (groups[:, None] == np.arange(8) % 4) + rng.normal(0, 0.4, (400, 8))).round()
    answers[rng.random(answers.shape) < 0.2] = np.nan
    distances = np.nan_to_num(nan_euclidean_distances(answers), nan=9)
    if layout == "sparse":
        distances = mf.neighbor_graph(distances, 100, metric="precomputed").to_sparse()
    Y = mf.UMAP(metric="precomputed", random_state=0).fit_transform(distances)
    assert np.unique(Y, axis=0, return_counts=True)[1].max() < 10
    assert (groups[cdist(Y, Y).argsort(axis=1)[:, 1:9]] == groups[:, None]).mean() > 0.85


@pytest.mark.parametrize("kind", [mf.Isomap, mf.Logmap, mf.SpectralEmbedding, mf.TSNE, mf.UMAP])
def test_rows_with_missing_answers_stay_apart_and_return(kind):
    """Many pairs agree on all that both answered, and some have answered nothing in common."""
    rng = np.random.default_rng(0)
    answers = rng.integers(3, size=(400, 8)).astype(float)
    answers[rng.permuted(np.tile(np.arange(8) < 4, (400, 1)), axis=1)] = np.nan
    estimator = make(kind, metric="nan_euclidean")
    Y = estimator.fit_transform(answers)
    assert len(np.unique(Y, axis=0)) > 350
    assert_allclose(estimator.transform(answers), Y, atol=1e-6 * Y.std())


@each_embedder_with_a_metric
@pytest.mark.parametrize("metric", ["russellrao", "sokalsneath", dice])
def test_training_rows_return_though_far_from_themselves(kind, metric):
    X = bits()[::2]
    X[5] = False
    estimator = make(kind, metric=metric)
    Y = outcome(estimator, X, LABELS[::2])
    assert_allclose(estimator.transform(X), Y, atol=1e-6 * Y.std())


@each_precomputed_embedder
def test_duplicates_share_coordinates_and_return_to_them(kind):
    labels = np.random.default_rng(0).integers(0, 60, 150)
    X, estimator = np.eye(60)[labels], make(kind)
    Y = estimator.fit_transform(X)
    assert_allclose(Y[(labels[:, None] == labels).argmax(axis=1)], Y, atol=1e-6 * Y.std())
    assert_allclose(estimator.transform(X), Y, atol=1e-6 * Y.std())


@each_embedder_with_a_metric
@pytest.mark.parametrize("layout", [np.asarray, sp.csr_array])
def test_a_row_of_zeros_under_cosine_is_ordinary(kind, layout):
    X = layout(np.r_[np.zeros((3, 20)), BASELINE[3:] + 1])
    estimator = make(kind, metric="cosine")
    Y = outcome(estimator, X, LABELS)
    assert np.isfinite(Y).all()
    assert_allclose(estimator.transform(X[:9]), Y[:9], atol=1e-6 * Y.std())


@each_neighbor_embedder_with_a_metric
@pytest.mark.parametrize("metric", ["cosine", "jaccard", "precomputed"])
def test_rows_that_share_nothing_lie_apart_and_move_no_other(kind, metric):
    """One is all zeros, and the others have columns of their own."""
    X = sp.block_diag([np.eye(12)[:, 1:], bits()]).toarray()
    X, related = (X, X[12:]) if metric != "precomputed" else _jaccard_matrices(X)
    estimator, alone = make(kind, metric=metric), make(kind, metric=metric)
    Y = estimator.fit_transform(X)
    assert_same_result(kind, Y[12:], alone.fit_transform(related), BASELINE)
    assert ((Y[:12] > Y[12:].max(axis=0)) | (Y[:12] < Y[12:].min(axis=0))).any(axis=1).all()
    assert not set(estimator.component_labels_[:12]) & set(estimator.component_labels_[12:])
    assert_allclose(estimator.transform(X[:20]), Y[:20], atol=1e-6 * Y.std())


def _jaccard_matrices(X):
    distances = cdist(X > 0, X > 0, "jaccard")
    return distances, distances[12:, 12:]
