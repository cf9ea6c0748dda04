"""Cluster labels from eigenvectors: by k-means, by pivoted QR, or by discretisation."""

from functools import cache

import numpy as np
import scipy.linalg
from sklearn import config_context
from threadpoolctl import ThreadpoolController

from manifold_fast._linalg.unit_rows import unit_rows
from manifold_fast._types import FloatArray, IndexArray

_MAX_ROTATIONS = 30


def k_means_labels(
    vectors: FloatArray, n_clusters: int, n_init: int, random: np.random.RandomState, verbose: int
) -> IndexArray:
    from sklearn.cluster import k_means

    # More than one OpenMP thread would hang in a forked child.
    with _openmp().limit(limits=1), config_context(assume_finite=True):
        return k_means(vectors, n_clusters, n_init=n_init, random_state=random, verbose=verbose)[1]


def pivoted_qr_labels(vectors: FloatArray) -> IndexArray:
    """Labels from rotating the pivot rows onto the axes (Damle, Minden and Ying, 2019)."""
    pivots = scipy.linalg.qr(vectors.T, mode="r", pivoting=True)[1][: vectors.shape[1]]
    return np.abs(vectors @ _nearest_rotation(vectors[pivots].T)).argmax(axis=1)


def discretized_labels(vectors: FloatArray, random: np.random.RandomState) -> IndexArray:
    """Labels from alternating the nearest partition and rotation (Yu and Shi, 2003)."""
    n_rows, count = vectors.shape
    directions: FloatArray = unit_rows(unit_rows(vectors.T).T)
    chosen, overlaps = [random.randint(n_rows)], np.zeros(n_rows)
    while len(chosen) < count:  # Start from rows that are as orthogonal as can be found.
        overlaps += np.abs(directions @ directions[chosen[-1]])
        chosen.append(int(overlaps.argmin()))
    labels = (directions @ directions[chosen].T).argmax(axis=1)
    for _ in range(_MAX_ROTATIONS):
        sums = np.array([np.bincount(labels, column, count) for column in directions.T], float)
        earlier, labels = labels, (directions @ _nearest_rotation(sums)).argmax(axis=1)
        if np.array_equal(labels, earlier):
            break
    return labels


def _nearest_rotation(matrix: FloatArray) -> FloatArray:
    left, _, right = np.linalg.svd(matrix)
    return left @ right


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
