"""What `transform` promises."""

from functools import cache

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from support import awkward_inputs
from support.estimators import each_embedder, each_neighbor_embedder, labels_for, make, outcome

TRAIN, NEW = np.split(awkward_inputs.transform_consistency()[0], [200])


@cache
def fitted(kind):
    """A model, its training coordinates, and their spread."""
    estimator = make(kind)
    Y = outcome(estimator, TRAIN, labels_for(TRAIN))
    return estimator, Y, np.linalg.norm(Y.std(axis=0))


@each_embedder
def test_a_row_does_not_depend_on_its_batch(kind):
    estimator, _, spread = fitted(kind)
    together = estimator.transform(NEW)
    alone = np.vstack([estimator.transform(row[None]) for row in NEW[:8]])
    among_strangers = estimator.transform(np.r_[NEW[::-1], NEW * 1e6])[: len(NEW)][::-1]
    assert_allclose(alone, together[:8], rtol=0, atol=1e-9 * spread)
    assert_allclose(among_strangers, together, rtol=0, atol=1e-9 * spread)


@each_embedder
def test_training_rows_return_to_their_places_on_a_map_that_never_moves(kind):
    estimator, Y, spread = fitted(kind)
    estimator.transform(NEW)
    assert_allclose(estimator.transform(TRAIN), Y, rtol=0, atol=1e-7 * spread)
    assert_allclose(estimator.transform(TRAIN[5:40:3]), Y[5:40:3], rtol=0, atol=1e-7 * spread)
    if hasattr(estimator, "embedding_"):
        assert_array_equal(estimator.embedding_, Y)


@each_embedder
def test_a_row_very_close_to_a_training_row_lands_very_close_to_it(kind):
    estimator, Y, spread = fitted(kind)
    nudged = TRAIN + np.random.default_rng(0).normal(0, 1e-6, TRAIN.shape)
    assert np.abs(estimator.transform(nudged) - Y).max() < 0.01 * spread


@each_neighbor_embedder
def test_new_rows_land_beside_the_rows_they_resemble(kind):
    estimator, Y, spread = fitted(kind)
    assert np.median(np.linalg.norm(estimator.transform(NEW) - Y[:40], axis=1)) < 0.1 * spread


@each_neighbor_embedder
def test_a_row_between_two_training_rows_lands_between_them(kind):
    """These rows are too far out to be snapped, and must beat a copy of their nearest row."""
    estimator, Y, _ = fitted(kind)
    partner = cdist(TRAIN, TRAIN).argsort(axis=1)[:, 4]
    rows, expected = (0.55 * values + 0.45 * values[partner] for values in (TRAIN, Y))
    placed, copied = estimator.transform(rows), Y[cdist(rows, TRAIN).argmin(axis=1)]
    error, error_of_copy, shift = (
        np.median(np.linalg.norm(gaps, axis=1))
        for gaps in (placed - expected, copied - expected, placed - copied)
    )
    assert shift > 0.05 * error_of_copy
    # LargeVis spreads its map so far that the cost has a minimum beside each neighbour.
    assert error < (1.1 if kind.__name__ == "LargeVis" else 0.7) * error_of_copy


@each_embedder
def test_a_far_row_gets_finite_coordinates(kind):
    assert np.isfinite(fitted(kind)[0].transform(NEW * 1e9)).all()


@each_neighbor_embedder
def test_novelty_tells_foreign_rows_from_familiar_ones(kind):
    estimator = fitted(kind)[0]
    noise = np.random.default_rng(0).normal(size=(30, TRAIN.shape[1])) * TRAIN.std()
    assert estimator.novelty(noise).min() == 1
    assert 0.05 < np.median(estimator.novelty(NEW)) < 0.7
