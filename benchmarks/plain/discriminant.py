"""The relatives of LDA."""

from collections.abc import Callable

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

from benchmarks.generated import N_CLASSES, Generated
from benchmarks.plain.shared import (
    Array,
    Map,
    class_scatters,
    dense,
    laplacian,
    links,
    projection,
    ridged,
    search,
    top,
)

_COUNT = N_CLASSES - 1


def _from_scatters(axes_of: Callable[[Array, Array], Array]) -> Callable[[Generated], Map]:
    return lambda data: projection(data, lambda X: axes_of(*class_scatters(X, data.y)))


def _fisher(within: Array, between: Array) -> Array:
    return top(between, _COUNT, ridged(within))


def _fisher_in(basis: Array, within: Array, between: Array) -> Array:
    return basis @ _fisher(basis.T @ within @ basis, basis.T @ between @ basis)


def _null_and_regular(within: Array, between: Array) -> list[Array]:
    values, vectors = np.linalg.eigh(within)
    null, rest = np.split(vectors, [np.searchsorted(values, 1e-10 * values[-1])], axis=1)
    irregular = null @ top(null.T @ between @ null, _COUNT) if null.size else null
    return [irregular, _fisher_in(rest, within, between)]


regularized = _from_scatters(_fisher)
orthogonal = _from_scatters(lambda within, between: np.linalg.qr(_fisher(within, between))[0])
maximum_margin = _from_scatters(lambda within, between: top(between - within, _COUNT))
direct = _from_scatters(lambda within, between: _fisher_in(top(between, _COUNT), within, between))
complete = _from_scatters(lambda *scatters: np.hstack(_null_and_regular(*scatters)))
null_space = _from_scatters(lambda *scatters: np.hstack(_null_and_regular(*scatters))[:, :_COUNT])


def fisherfaces(data: Generated) -> Map:
    def axes_of(within: Array, between: Array) -> Array:
        basis = np.linalg.eigh(within + between)[1][:, -(len(data.y) - N_CLASSES) // 2 :]
        return _fisher_in(basis, within, between)

    return _from_scatters(axes_of)(data)


def kernel_discriminant(data: Generated) -> Map:
    gamma = 1 / (2 * dense(data.X[:256]).var(axis=0, dtype=np.float64).sum())
    X = data.X.astype(np.float64)
    kernel = rbf_kernel(X, gamma=gamma)
    mean, axes = kernel.mean(axis=0), _fisher(*class_scatters(kernel, data.y))
    return lambda new: (rbf_kernel(new, X, gamma=gamma) - mean) @ axes


def _semi_supervised(axes_of: Callable[[Array, Array], Array]) -> Callable[[Generated], Map]:
    def fit(data: Generated) -> Map:
        roughness = laplacian(links(search(data, 8)))

        def smooth_axes(X: Array) -> Array:
            within, between = class_scatters(X, data.y)
            return axes_of(within + X.T @ (roughness @ X) / 8, between)

        return projection(data, smooth_axes)

    return fit


semi_supervised_lda = _semi_supervised(_fisher)
semi_supervised_mmc = _semi_supervised(lambda noise, between: top(between - noise, _COUNT))
