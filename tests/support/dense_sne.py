"""Neighbour probabilities by plain bisection, as a reference for SNE and t-SNE."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import entr, softmax


def dense_probabilities(X, perplexity, n_neighbors, queries=None):
    """p(j|i) over each row's nearest rows of X. Without queries, a row is not its own neighbour."""
    squares = cdist(X if queries is None else queries, X, "sqeuclidean")
    if queries is None:
        np.fill_diagonal(squares, np.inf)
    nearest = np.argsort(squares, axis=1)[:, :n_neighbors]
    energies = np.take_along_axis(squares, nearest, axis=1)
    log_precision = -np.log(energies[:, :1])
    for step in 8 * 0.5 ** np.arange(30):
        rows = softmax(-energies * np.exp(log_precision), axis=1)
        log_precision += step * np.sign(entr(rows).sum(axis=1, keepdims=True) - np.log(perplexity))
    probabilities = np.zeros_like(squares)
    np.put_along_axis(probabilities, nearest, rows, axis=1)
    return probabilities
