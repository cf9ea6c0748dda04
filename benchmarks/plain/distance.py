"""Methods that keep distances."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.optimize import minimize
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import eigsh
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances

from benchmarks.generated import Generated
from benchmarks.plain.shared import (
    Array,
    Map,
    barycentric_map,
    dense,
    links,
    projection,
    search,
    top,
)


def _scaling(squares: Array) -> tuple[Array, Map]:
    """The layout, and the map from squared distances to coordinates."""
    mean = squares.mean(axis=0)
    values, vectors = eigsh((mean + mean[:, None] - mean.mean() - squares) / 2, 2, which="LA")
    return vectors * np.sqrt(values), lambda new: (mean - new) @ (vectors / np.sqrt(values) / 2)


def classical_mds(data: Generated) -> Map:
    if data.metric == "euclidean":
        return projection(data, lambda X: top(X.T @ X, 2))
    place = _scaling(pairwise_distances(data.X, metric=data.metric) ** 2)[1]
    return lambda new: place(pairwise_distances(new, data.X, metric=data.metric) ** 2)


def placing_by_stress(data: Generated) -> Map:
    """Guttman steps for new rows, around a layout that stands in for that of MDS."""
    layout = _scaling(pairwise_distances(data.X, metric=data.metric) ** 2)[0]

    def place(new: Any) -> Array:
        targets = pairwise_distances(new, data.X, metric=data.metric)
        Y = layout[targets.argmin(axis=1)]
        for _ in range(30):
            ratios = targets / cdist(Y, layout).clip(1e-12)
            Y = (ratios.sum(axis=1)[:, None] * Y - ratios @ layout) / len(layout)
        return Y

    return place


def _tangents(rows: Any) -> Array:
    rows = dense(rows)
    left, lengths, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    return (left[:, :2] - left[0, :2]) * lengths[:2]


def _central_point(graph: sp.csr_array) -> int:
    return int(dijkstra(graph, indices=np.arange(32)).sum(axis=0).argmin())


def logmap(data: Generated) -> Map:
    index = search(data, 12)
    graph = links(index, "distance")
    patch = dijkstra(graph, indices=_central_point(graph)).argsort()[:41]
    table, (u, v) = dijkstra(graph, indices=patch).T, _tangents(data.X[patch]).T
    weights = -np.linalg.pinv(np.c_[u, v, u * u, u * v, v * v, np.ones(len(u))])[:2].T

    def coordinates(distances: Array) -> Array:
        slopes = distances**2 @ weights
        return distances[:, :1] * slopes / np.linalg.norm(slopes, axis=1, keepdims=True)

    def place(new: Any) -> Array:
        distances, indices = index.kneighbors(new)
        return coordinates((table[indices] + distances[:, :, None]).min(axis=1))

    coordinates(table)
    return place


def riemannian(data: Generated) -> Map:
    """Outwards from a base, each point keeps its length and its angles at its predecessor."""
    index, X = search(data, 10), dense(data.X)
    graph = links(index, "distance")
    distances, parents = dijkstra(graph, indices=_central_point(graph), return_predecessors=True)
    order, layout = distances.argsort(), np.full((len(X), 2), np.nan)
    layout[order[:11]] = _tangents(X[order[:11]])
    for point in order[11:]:
        parent = parents[point]
        around = graph.indices[graph.indptr[parent] : graph.indptr[parent + 1]]
        around, step = around[~np.isnan(layout[around, 0])], X[point] - X[parent]
        way = np.linalg.lstsq(layout[around] - layout[parent], (X[around] - X[parent]) @ step)[0]
        layout[point] = layout[parent] + way * np.sqrt(step @ step / (way @ way or 1))
    return barycentric_map(data, index, layout)


def unfolding(data: Generated) -> Map:
    """A penalty on stretched edges, raised in three rounds of L-BFGS. It has no certificate."""
    index = search(data, 8)
    graph = links(index, "distance")
    edges, n = sp.triu(graph, format="coo"), graph.shape[0]
    identity, limits = sp.eye_array(n, format="csr"), edges.data**2
    incidence = identity[edges.row] - identity[edges.col]

    def cost(flat: Array, penalty: float) -> tuple[float, Array]:
        Y = flat.reshape(n, -1) - flat.reshape(n, -1).mean(axis=0)
        steps = incidence @ Y
        excess = np.maximum(np.vecdot(steps, steps) / limits - 1, 0)
        gradient = 4 * penalty * incidence.T @ (excess[:, None] * steps) - 2 * Y
        return penalty * excess**2 @ limits - np.vdot(Y, Y), gradient.ravel()

    start = np.random.default_rng(0).normal(0, 0.01, (n, 6))
    start[:, :2] = _tangents(data.X)
    flat = start.ravel()
    for penalty in n * np.array([1, 10, 100]):
        flat = minimize(cost, flat, penalty, "L-BFGS-B", True, options={"maxiter": 300}).x
    return barycentric_map(data, index, _tangents(flat.reshape(n, -1)))
