"""Measures of a layout ``Y``, and of the data."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors

from benchmarks.generated import Generated
from benchmarks.plain.shared import Array, search


def _distances(data: Generated, Y: Array) -> tuple[Array, Array]:
    return pairwise_distances(data.X, metric=data.metric), cdist(Y, Y)


def _ranks(distances: Array) -> Array:
    ranks = np.empty(distances.shape, np.int32)
    np.put_along_axis(ranks, distances.argsort(axis=1), np.arange(len(ranks)), axis=1)
    return ranks


def continuity(data: Generated, Y: Array, k: int = 5) -> float:
    n, indices = len(Y), search(data, k).kneighbors(return_distance=False)
    excess = np.take_along_axis(_ranks(cdist(Y, Y)), indices, axis=1) - k
    return 1 - 2 * excess.clip(0).sum() / (n * k * (2 * n - 3 * k - 1))


def neighbor_recall(data: Generated, Y: Array) -> float:
    before, after = (
        index.kneighbors(return_distance=False)
        for index in (search(data, 10), NearestNeighbors(n_neighbors=10).fit(Y))
    )
    return (before[:, :, None] == after[:, None]).any(axis=2).mean()


def stress(data: Generated, Y: Array) -> float:
    wanted, found = _distances(data, Y)
    found *= np.vdot(wanted, found) / np.vdot(found, found)
    return np.linalg.norm(wanted - found) / np.linalg.norm(found)


def distance_rank_correlation(data: Generated, Y: Array) -> float:
    n, gaps = len(Y) - 1, np.subtract(*map(_ranks, _distances(data, Y)), dtype=np.float64)
    return 1 - 6 * np.vecdot(gaps, gaps).mean() / (n * (n * n - 1))


def rnx_curve(data: Generated, Y: Array) -> Array:
    n, k = len(Y), np.arange(1, len(Y) - 1)
    counts = np.bincount(np.maximum(*map(_ranks, _distances(data, Y))).ravel(), minlength=n)
    return ((n - 1) * np.cumsum(counts[1:-1]) / (n * k) - k) / (n - 1 - k)


def rnx_area(data: Generated, Y: Array) -> float:
    return np.average(rnx_curve(data, Y), weights=1 / np.arange(1, len(Y) - 1))


def intrinsic_dimension(data: Generated) -> float:
    logs = np.log(search(data, 10).kneighbors()[0])
    return 1 / (logs[:, -1:] - logs[:, :-1]).mean()
