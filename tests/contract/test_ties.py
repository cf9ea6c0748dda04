"""Tied distances give no weight to the order of the rows."""

import numpy as np
from numpy.testing import assert_allclose
from support.estimators import (
    ITERATIVE,
    ORDER_DEPENDENT,
    STOCHASTIC,
    each,
    each_embedder,
    labels_for,
    make,
    outcome,
    shape_error,
)

import manifold_fast as mf
from manifold_fast._base.neighbor_embedder import GraphMethod

rng = np.random.default_rng(0)
#: Four categorical columns. Nearly every row's last neighbour is one of many at that distance.
X = np.unique(np.hstack([np.eye(c)[rng.integers(0, c, 260)] for c in (3, 4, 7, 9)]), axis=0)
X = X[rng.permutation(len(X))]
y = labels_for(X)


@each(
    lambda kind: issubclass(kind, GraphMethod) and kind.__name__ not in ITERATIVE | ORDER_DEPENDENT
)
def test_a_map_of_tied_rows_is_the_same_in_any_order(kind):
    order = np.lexsort(X.T)
    assert (
        shape_error(outcome(make(kind), X[order], y[order]), outcome(make(kind), X, y)[order])
        < 0.02
    )


@each(lambda kind: kind.__name__ in STOCHASTIC)
def test_the_first_rows_are_no_hubs(kind):
    """Pairs of rows share a column with each other alone, so their other neighbours all tie."""
    groups = np.arange(240) // 60
    rows = np.zeros((340, 250), bool)
    rows[:240, :200] = (np.arange(200) // 50 == groups[:, None]) & (
        np.random.default_rng(0).random((240, 200)) < 0.4
    )
    rows[240:, 200:] = np.eye(50, dtype=bool).repeat(2, axis=0)
    rows = np.c_[rows, np.eye(340, dtype=bool)[:, 240:]]
    Y = make(kind, metric="jaccard", perplexity=10).fit_transform(rows)
    nearest = mf.neighbor_graph(Y, 10).indices
    assert (nearest[:9] < 60).mean() > (nearest[9:60] < 60).mean() - 0.15


@each_embedder
def test_a_row_very_close_to_a_tied_row_lands_very_close_to_it(kind):
    estimator = make(kind)
    Y = outcome(estimator, X, y)
    nudged = X + np.random.default_rng(1).normal(0, 1e-9, X.shape)
    assert_allclose(estimator.transform(nudged), Y, atol=1e-4 * Y.std())


def test_the_score_of_a_collapsed_map_is_at_chance():
    class Collapsed(mf.KernelPCA):
        def _transform(self, rows):
            return np.zeros((rows.shape[0], 2))

    rows = np.eye(400)  # All distances tie, as they do on the map.
    assert Collapsed(2).fit(rows).score(rows) < 0.1
