"""Graphs, spans and placement, for all families."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.linalg import eigh
from sklearn.neighbors import NearestNeighbors

from benchmarks.generated import Generated

Array = np.ndarray
Map = Callable[[Any], Array]


def dense(X: Any) -> Array:
    return X.toarray() if sp.issparse(X) else X


def search(data: Generated, k: int) -> NearestNeighbors:
    return NearestNeighbors(n_neighbors=k, metric=data.metric).fit(data.X)


def links(index: NearestNeighbors, mode: str = "connectivity") -> sp.csr_array:
    graph = sp.csr_array(index.kneighbors_graph(mode=mode))
    graph.indices, graph.indptr = graph.indices.astype("i4"), graph.indptr.astype("i4")
    return graph.maximum(graph.T)


def laplacian(weights: sp.csr_array) -> sp.csr_array:
    return sp.diags_array(weights.sum(axis=1)) - weights


def ridged(scatter: Array, share: float = 1e-3) -> Array:
    return scatter + share * scatter.trace() / len(scatter) * np.eye(len(scatter))


def top(matrix: Array, count: int, against: Array | None = None) -> Array:
    size = len(matrix)
    return eigh(matrix, against, subset_by_index=(max(size - count, 0), size - 1))[1][:, ::-1]


def projection(data: Generated, axes_of: Callable[[Array], Array]) -> Map:
    """``axes_of`` gets the centred rows, in their own span if they are fewer than the columns."""
    X = dense(data.X).astype(np.float64)
    mean = X.mean(axis=0)
    X -= mean
    if len(X) < X.shape[1]:
        values, vectors = (part[..., 1:] for part in np.linalg.eigh(X @ X.T))
        roots = np.sqrt(values.clip(1e-12))
        axes = X.T @ (vectors / roots @ axes_of(vectors * roots))
    else:
        axes = axes_of(X)
    mean, axes = mean.astype(data.X.dtype), axes.astype(data.X.dtype)
    return lambda new: (dense(new) - mean) @ axes


def barycentric_weights(X: Array, centres: Array, indices: Array) -> Array:
    differences = X[indices] - centres[:, None]
    grams = (differences @ differences.mT).astype(np.float64)
    grams += 1e-3 * np.einsum("nii->n", grams)[:, None, None] * np.eye(indices.shape[1])
    weights = np.linalg.solve(grams, np.ones(indices.shape[1]))
    return weights / weights.sum(axis=1, keepdims=True)


def barycentric_map(data: Generated, index: NearestNeighbors, layout: Array) -> Map:
    def place(new: Any) -> Array:
        indices = index.kneighbors(new, return_distance=False)
        weights = barycentric_weights(dense(data.X), dense(new), indices)
        return np.einsum("nk,nkd->nd", weights, layout[indices])

    return place


def mean_map(index: NearestNeighbors, layout: Array) -> Map:
    """A new row lands at a heat-weighted mean of its neighbours."""

    def place(new: Any) -> Array:
        distances, indices = index.kneighbors(new)
        weights = np.exp(-((distances / distances[:, -1:]) ** 2))
        return np.einsum("nk,nkd->nd", weights, layout[indices]) / weights.sum(axis=1)[:, None]

    return place


def class_scatters(X: Array, y: Array) -> tuple[Array, Array]:
    """Within and between."""
    means = np.array([X[y == label].mean(axis=0) for label in range(y.max() + 1)])
    deviations, gaps = X - means[y], np.sqrt(np.bincount(y))[:, None] * (means - X.mean(axis=0))
    return deviations.T @ deviations, gaps.T @ gaps


def marginal_laplacians(data: Generated, k: int = 5, n_pairs: int = 40) -> list[sp.csr_array]:
    """Of each row's nearest in its class, and of each class's shortest pairs with the others."""
    kin, margins = [], []
    for label in np.unique(data.y):
        own, others = np.flatnonzero(data.y == label), np.flatnonzero(data.y != label)
        index = NearestNeighbors(n_neighbors=k, metric=data.metric).fit(data.X[own])
        kin.append([np.repeat(own, k), own[index.kneighbors(return_distance=False)].ravel()])
        distances, indices = index.kneighbors(data.X[others])
        shortest = np.argpartition(distances.ravel(), n_pairs)[:n_pairs]
        margins.append([others[shortest // k], own[indices.ravel()[shortest]]])
    graphs = (
        sp.csr_array((np.ones(ends.shape[1]), tuple(ends)), (len(data.y),) * 2)
        for ends in map(np.hstack, (kin, margins))
    )
    return [laplacian(graph.maximum(graph.T)) for graph in graphs]
