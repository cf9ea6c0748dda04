"""Linear methods on a graph."""

import numpy as np
import scipy.sparse as sp

from benchmarks.generated import N_CLASSES, Generated
from benchmarks.plain.shared import (
    Array,
    Map,
    barycentric_weights,
    laplacian,
    links,
    marginal_laplacians,
    projection,
    ridged,
    search,
    top,
)


def graph_embedding(data: Generated) -> Map:
    roughness = laplacian(links(search(data, 10)))
    return projection(data, lambda X: top(X.T @ X, 2, ridged(X.T @ (roughness @ X))))


def lpp(data: Generated) -> Map:
    weights = links(search(data, 10), "distance")
    weights.data = np.exp(-(weights.data**2) / np.mean(weights.data**2))
    degrees, roughness = weights.sum(axis=1), laplacian(weights)
    return projection(data, lambda X: top(X.T * degrees @ X, 2, ridged(X.T @ (roughness @ X))))


def npe(data: Generated) -> Map:
    indices = search(data, 10).kneighbors(return_distance=False)
    n, k = indices.shape

    def axes_of(X: Array) -> Array:
        weights = barycentric_weights(X, X, indices).ravel()
        errors = X - sp.csr_array((weights, indices.ravel(), np.arange(n + 1) * k), (n, n)) @ X
        return top(X.T @ X, 2, ridged(errors.T @ errors))

    return projection(data, axes_of)


def mfa(data: Generated) -> Map:
    intrinsic, penalty = marginal_laplacians(data)
    return projection(
        data, lambda X: top(X.T @ (penalty @ X), N_CLASSES - 1, ridged(X.T @ (intrinsic @ X)))
    )
