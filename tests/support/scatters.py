"""Labelled data, and the textbook quantities against which linear methods are tested."""

import numpy as np
import scipy.linalg
from scipy.spatial.distance import cdist


def classes(sizes, n_features, seed=0):
    """Overlapping Gaussian classes with correlated features."""
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(len(sizes)), sizes)
    noise = rng.normal(size=(len(y), n_features)) @ rng.normal(size=(n_features, n_features))
    return noise / np.sqrt(n_features) + rng.normal(size=(len(sizes), n_features))[y] + 3, y


def scatters(X, y):
    """Sw, Sb and St."""
    means = np.array([X[y == label].mean(axis=0) for label in y])
    within, between = X - means, means - X.mean(axis=0)
    return within.T @ within, between.T @ between, within.T @ within + between.T @ between


def top(A, B=None, count=1):
    return scipy.linalg.eigh(A, B)[1][:, ::-1][:, :count]


def laplacian(W):
    return np.diag(W.sum(axis=1)) - W


def knn_weights(X, k):
    """1 where either row is among the other's k nearest."""
    W = np.zeros((len(X), len(X)))
    np.put_along_axis(W, np.argsort(cdist(X, X), axis=1)[:, 1 : k + 1], 1, axis=1)
    return np.maximum(W, W.T)


def lle_weights(X, k):
    M = np.zeros((len(X), len(X)))
    for i, near in enumerate(np.argsort(cdist(X, X), axis=1)[:, 1 : k + 1]):
        gram = (X[near] - X[i]) @ (X[near] - X[i]).T
        weights = np.linalg.solve(gram + 1e-3 * gram.trace() * np.eye(k), np.ones(k))
        M[i, near] = weights / weights.sum()
    return M


def marginal_weights(X, y, n_neighbors, n_pairs):
    distances, (W, Wp) = cdist(X, X), np.zeros((2, len(X), len(X)))
    for label in np.unique(y):
        own, others = np.flatnonzero(y == label), np.flatnonzero(y != label)
        W[np.ix_(own, own)] = knn_weights(X[own], n_neighbors)
        shortest = np.argsort(distances[np.ix_(own, others)], axis=None)[:n_pairs]
        Wp[own[shortest // len(others)], others[shortest % len(others)]] = 1
    return W, np.maximum(Wp, Wp.T)


def assert_same_columns(A, B, tolerance=1e-7):
    """Column by column, up to sign and length."""
    A, B = (M / np.linalg.norm(M, axis=0) for M in (A, B))
    np.testing.assert_allclose(A * np.sign((A * B).sum(axis=0)), B, atol=tolerance)
