"""Each hand-written routine of linear algebra, beside the library routine that it replaces."""

from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, eigsh, splu
from scipy.spatial.distance import cdist

import manifold_fast as mf
from benchmarks.datasets import Dataset, mnist_50, mnist_784, roll
from benchmarks.job import Call, Figures, Job
from manifold_fast import _native
from manifold_fast._input.centring import centred
from manifold_fast._linalg.blocks import sum_square_products
from manifold_fast._linalg.eigenpairs import operator_eigenpairs
from manifold_fast._linalg.sparse_operators import STRIP, SymmetricOperator
from manifold_fast._subspace.graph_embedding import graph_scatter
from manifold_fast._threads import use_threads

# Inverse iteration takes about this many solves with one strip of vectors.
_SOLVES = 5


def _laplacian(data: Dataset) -> sp.csr_array:
    links = mf.neighbor_graph(data.X, 10).to_sparse().sign().astype(np.float64)
    links = links.maximum(links.T)
    return sp.csr_array(sp.diags_array(links.sum(axis=1)) - links)


def _shifted_laplacian(data: Dataset) -> Dataset:
    """The Laplacian of the 10-NN graph, made regular, with right-hand sides as ``y``."""
    matrix = _laplacian(data) + 1e-3 * sp.eye_array(len(data.X))
    sides = np.random.default_rng(0).normal(size=(len(data.X), STRIP))
    return Dataset(matrix, sides, f"Laplacian of the {data.source}")


@use_threads(None)
def _multifrontal(data: Dataset) -> np.ndarray:
    operator = SymmetricOperator(data.X, np.ones(len(data.y)))
    solve, solution = operator.factorize(), np.empty(data.y.shape)
    for _ in range(_SOLVES):
        solution[operator.order] = solve(data.y[operator.order])
    return solution


def _superlu(data: Dataset) -> np.ndarray:
    """With SuperLU's quickest settings for a definite matrix: a symmetric order, and no pivots."""
    factors = splu(data.X.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    return [factors.solve(data.y) for _ in range(_SOLVES)][-1]


def _kernel_matrix() -> Dataset:
    data = mnist_50().head(6000)
    squares = cdist(data.X, data.X, "sqeuclidean")
    return Dataset(np.exp(-squares / np.median(squares)), None, f"RBF kernel of the {data.source}")


def _symmetric_product(matrix: np.ndarray, block: np.ndarray) -> np.ndarray:
    """Kernel PCA's product, which reads one triangle. Both eigensolvers are given it."""
    rows = np.ascontiguousarray(block.reshape(len(matrix), -1).T)
    products = np.empty(rows.shape)
    _native.kernels.multiply_off_diagonal(matrix, rows, products)
    return (products + rows * matrix.diagonal()).T


@use_threads(None)
def _block_lanczos(data: Dataset, count: int) -> np.ndarray:
    return operator_eigenpairs(partial(_symmetric_product, data.X), len(data.X), count)[0]


@use_threads(None)
def _arpack(data: Dataset, count: int) -> np.ndarray:
    operator = LinearOperator(data.X.shape, partial(_symmetric_product, data.X), dtype=np.float64)
    return eigsh(operator, count, which="LA", tol=1e-12)[0][::-1]


@use_threads(None)
def _graph_scatter_kernel(data: Dataset) -> np.ndarray:
    mean = data.X.mean(axis=0, dtype=np.float64)
    return graph_scatter(data.X, mean, 1.0, data.y)


@use_threads(None)
def _graph_scatter_blas(data: Dataset) -> np.ndarray:
    """X'LX by blocks of rows on all threads, from a centred copy of X."""
    rows = centred(data.X, data.X.mean(axis=0, dtype=np.float64))
    return sum_square_products(lambda block: rows[block].T @ (data.y[block] @ rows), *rows.shape)


def _with_laplacian(data: Dataset) -> Dataset:
    return Dataset(data.X, _laplacian(mnist_50().head(len(data.X))), data.source)


def _relative_difference(ours: Any, theirs: Any) -> Figures:
    return {"relative difference": float(np.abs(ours - theirs).max() / np.abs(theirs).max())}


def _job(name: str, data: Any, ours: Call, peer: str, theirs: Call) -> Job:
    return Job(f"engine-{name}", data, ours, {peer: theirs}, 1, difference=_relative_difference)


_GRAPHS = {"roll": lambda: roll(50_000), "mnist50": lambda: mnist_50().head(5000)}
_ROWS = {"mnist784": mnist_784, "mnist50": mnist_50}

JOBS = [
    *(
        _job(
            f"factorisation-{name}",
            lambda rows=rows: _shifted_laplacian(rows()),
            _multifrontal,
            "scipy splu",
            _superlu,
        )
        for name, rows in _GRAPHS.items()
    ),
    *(
        _job(
            f"lanczos-{count}",
            _kernel_matrix,
            partial(_block_lanczos, count=count),
            "scipy ARPACK",
            partial(_arpack, count=count),
        )
        for count in (2, 10, 50)
    ),
    *(
        _job(
            f"graph-scatter-{name}",
            lambda rows=rows: _with_laplacian(rows().head(30_000)),
            _graph_scatter_kernel,
            "numpy BLAS",
            _graph_scatter_blas,
        )
        for name, rows in _ROWS.items()
    ),
]
