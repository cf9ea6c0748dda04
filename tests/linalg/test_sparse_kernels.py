"""The sparse kernels against SciPy."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree

from manifold_fast import _native
from manifold_fast._threads import use_threads


def neighbor_matrix(n, n_features, k=6):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(n, n_features))
    columns = KDTree(X).query(X, k)[1].ravel()
    return sp.csr_array((rng.uniform(-1, 1, n * k), columns, np.arange(n + 1) * k), shape=(n, n))


def with_hub():
    matrix = neighbor_matrix(600, 2).tolil()
    matrix[17, :] = 0.01
    return matrix.tocsr()


PATTERNS = {
    "single": lambda: sp.csr_array([[1.0]]),
    "diagonal": lambda: sp.eye_array(40, format="csr"),
    "chain": lambda: neighbor_matrix(700, 1),
    "surface": lambda: neighbor_matrix(3000, 2),
    "filling": lambda: neighbor_matrix(1300, 15),
    "full": lambda: sp.csr_array(np.random.default_rng(0).uniform(-0.1, 0.1, (431, 431))),
    "hub": with_hub,
}


def dominant(matrix):
    return sp.csr_array(matrix + sp.diags_array(abs(matrix).sum(axis=1) + 1))


def factorize(matrix, symmetric):
    parts = _native.sparse_parts(matrix)
    transposed = parts if symmetric else _native.sparse_parts(matrix.T.tocsr())
    factors = _native.kernels.Factorization(*parts, *transposed)
    factors.factor(*parts, *transposed)
    return factors


def solve(factors, block, transpose=False):
    result = np.empty_like(block)
    factors.solve(block, transpose, result)
    return result


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_factors_solve_the_system_and_its_transpose(instruction_set, pattern, symmetric):
    matrix = PATTERNS[pattern]()
    matrix = dominant(matrix + matrix.T if symmetric else matrix)
    block = np.random.default_rng(1).normal(size=(matrix.shape[0], 16))
    factors = factorize(matrix, symmetric)
    assert_allclose(matrix @ solve(factors, block), block, atol=1e-12)
    assert_allclose(matrix.T @ solve(factors, block, transpose=True), block, atol=1e-12)


@pytest.mark.parametrize("pattern", ["surface", "filling"])
def test_solutions_have_the_same_bits_on_any_number_of_threads(pattern):
    matrix = dominant(PATTERNS[pattern]())
    block = np.random.default_rng(1).normal(size=(matrix.shape[0], 8))
    serial = solve(factorize(matrix, False), block)
    with use_threads(4):
        assert_array_equal(solve(factorize(matrix, False), block), serial)


def test_the_order_keeps_fill_near_that_of_superlu():
    matrix = neighbor_matrix(10_000, 2, k=13)
    matrix = dominant(matrix + matrix.T)
    reference = splu(matrix.tocsc(), permc_spec="MMD_AT_PLUS_A", options={"SymmetricMode": True})
    assert factorize(matrix, True).peak_bytes() < 3 * 8 * reference.L.nnz


def test_a_recurrence_step(instruction_set):
    matrix = neighbor_matrix(900, 3, k=7)
    block, result = np.random.default_rng(1).normal(size=(2, 900, 24))
    expected = 2 * matrix @ block - 3 * block + 0.5 * result
    _native.kernels.multiply_add(*_native.sparse_parts(matrix), block, 2, -3, 0.5, result)
    assert_allclose(result, expected, atol=1e-13)


def test_breadth_first_levels_of_a_grid():
    path = sp.diags_array([np.ones(19), np.ones(19)], offsets=[-1, 1])
    grid = sp.csr_array(sp.kronsum(path, path))
    order = np.empty(400, np.int32)
    assert _native.kernels.breadth_first_order(*_native.sparse_parts(grid), order) == (39, 20)
    assert_array_equal(np.sort(order), np.arange(400))
    assert (np.diff(order // 20 + order % 20) >= 0).all()
