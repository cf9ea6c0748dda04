"""Methods on images."""

from collections.abc import Callable

import numpy as np

from benchmarks.generated import IMAGE_SHAPE, N_CLASSES, Generated
from benchmarks.plain.shared import Array, Map, marginal_laplacians, ridged, top

_COUNT, _SWEEPS = 10, 20


def _images(X: Array) -> Array:
    return X.reshape(-1, *IMAGE_SHAPE)


def two_dimensional_pca(data: Generated) -> Map:
    mean = data.X.mean(axis=0)
    lines = (data.X - mean).reshape(-1, IMAGE_SHAPE[1])
    values, vectors = np.linalg.eigh(lines.T @ lines)
    axes = vectors[:, np.cumsum(values) > 0.05 * values.sum()]
    return lambda new: ((new - mean).reshape(-1, len(axes)) @ axes).reshape(len(new), -1)


def _alternate(data: Generated, pairs_of: Callable[[Array], list[tuple[Array, Array]]]) -> Map:
    """``pairs_of`` gives the cost and the constraint, each as two stacks of flat images."""
    mean = data.X.mean(axis=0)
    pairs = [(_images(first), _images(second)) for first, second in pairs_of(data.X - mean)]

    def factor(lines_of: Callable[[Array], Array]) -> Array:
        cost, constraint = (
            np.tensordot(lines_of(first), lines_of(second), [(0, 1), (0, 1)])
            for first, second in pairs
        )
        axes = top(constraint, _COUNT, ridged(cost, 0.1))
        return axes / np.linalg.norm(axes, axis=0)

    right = np.eye(IMAGE_SHAPE[1])
    for _ in range(_SWEEPS):
        left = factor(lambda images, right=right: (images @ right).mT)
        before, right = right, factor(lambda images, left=left: left.T @ images)
        if before.shape == right.shape and np.allclose(abs(before), abs(right), 0, 1e-6):
            break
    return lambda new: (left.T @ _images(new - mean) @ right).reshape(len(new), -1)


def dater(data: Generated) -> Map:
    def pairs_of(X: Array) -> list[tuple[Array, Array]]:
        means = np.array([X[data.y == label].mean(axis=0) for label in range(N_CLASSES)])
        deviations = X - means[data.y]
        return [(deviations, deviations), (means * np.bincount(data.y)[:, None], means)]

    return _alternate(data, pairs_of)


def tensor_mfa(data: Generated) -> Map:
    return _alternate(data, lambda X: [(X, graph @ X) for graph in marginal_laplacians(data)])
