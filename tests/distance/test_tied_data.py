"""Categorical data, in which most distances are tied and many rows are duplicates."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist

import manifold_fast as mf

RNG = np.random.default_rng(0)
ONE_HOT = np.hstack([np.eye(size)[RNG.integers(size, size=300)] for size in (3, 4, 6, 9)])


@pytest.mark.parametrize(
    "model",
    [mf.Isomap(), mf.Isomap(n_landmarks=40), mf.Logmap(), mf.RiemannianManifoldLearning()],
    ids=str,
)
@pytest.mark.parametrize("noise", [0, 1e-10, 1e-6])
def test_a_row_beside_a_training_row_lands_beside_it(model, noise):
    Y = model.fit_transform(ONE_HOT)
    nudged = ONE_HOT + np.random.default_rng(1).normal(0, noise, ONE_HOT.shape)
    assert_allclose(model.transform(nudged), Y, atol=1e-4 * Y.std())


@pytest.mark.parametrize("settings", [{}, {"init": "random"}, {"metric_mds": False}], ids=str)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_duplicates_share_coordinates_in_mds(settings, is_weighted):
    rows = np.eye(60)[np.random.default_rng(0).integers(60, size=150)]
    model = mf.MDS(random_state=0, normalized_stress=False, **settings)
    Y = model.fit_transform(rows, weights=1 / (1 + cdist(rows, rows)) if is_weighted else None)
    assert not pdist(Y)[pdist(rows) == 0].any()
    assert_allclose(model.transform(rows), Y, atol=1e-12)
    if model.metric_mds and not is_weighted:
        assert model.stress_ == pytest.approx(((pdist(Y) - pdist(rows)) ** 2).sum())
