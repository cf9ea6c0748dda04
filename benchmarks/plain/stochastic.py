"""Stochastic neighbour embedding."""

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import entr, log_softmax, softmax
from sklearn.metrics import pairwise_distances

from benchmarks.generated import Generated
from benchmarks.plain.shared import Array, Map, mean_map, search

_PERPLEXITY = 30


def sne(data: Generated) -> Map:
    n = len(data.y)
    squares = pairwise_distances(data.X, metric=data.metric) ** 2
    far, log_precision = np.diag(np.full(n, 1e30)), np.full((n, 1), -np.log(squares.mean()))
    for step in 8 * 0.5 ** np.arange(16):
        P = softmax(-squares * np.exp(log_precision) - far, axis=1)
        log_precision += step * np.sign(entr(P).sum(axis=1, keepdims=True) - np.log(_PERPLEXITY))

    def cost(flat: Array) -> tuple[float, Array]:
        Y = flat.reshape(n, 2)
        log_Q = log_softmax(-cdist(Y, Y, "sqeuclidean") - far, axis=1)
        springs = P - np.exp(log_Q)
        springs = springs + springs.T
        return -np.vdot(P, log_Q), 2 * (springs.sum(axis=1)[:, None] * Y - springs @ Y).ravel()

    start = np.random.default_rng(0).normal(0, 0.1, 2 * n)
    found = minimize(cost, start, (), "L-BFGS-B", True, tol=1e-6, options={"maxiter": 300})
    return mean_map(search(data, 3 * _PERPLEXITY), found.x.reshape(n, 2))
