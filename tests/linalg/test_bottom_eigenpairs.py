"""The sparse eigensolver layer against LAPACK and against known spectra."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn.manifold._locally_linear import barycenter_kneighbors_graph
from sklearn.neighbors import kneighbors_graph
from support.manifolds import cylinder, subspace_angle

from manifold_fast._linalg import bottom_eigenpairs as layer
from manifold_fast._linalg.bottom_eigenpairs import Solver, bottom_eigenpairs
from manifold_fast._linalg.eigenpairs import ConvergenceError
from manifold_fast._linalg.sparse_operators import SquaredOperator, SymmetricOperator
from manifold_fast._spectral.eigenmaps import laplacian_eigenpairs, spectrum_by_component

N = 400
DATA = {"surface": cylinder(N)[0], "noise": np.random.default_rng(0).normal(size=(N, 30))}


def laplacian_operator(X):
    graph = kneighbors_graph(X, 8)
    matrix = sp.csr_array(sp.csgraph.laplacian(graph + graph.T))
    return SymmetricOperator(matrix, np.ones(N)), matrix.toarray()


def squared_operator(X):
    half = sp.csr_array(sp.eye(N) - barycenter_kneighbors_graph(X, 10))
    support = np.abs(np.linalg.svd(half.toarray())[0][:, -1]) > 1e-6
    return SquaredOperator(half, np.ones(N), support), (half.T @ half).toarray()


def cycle(n):
    step = sp.csr_array((np.ones(n), (np.arange(n), (np.arange(n) + 1) % n)))
    return step + step.T


@pytest.mark.parametrize("data", DATA)
@pytest.mark.parametrize("build", [laplacian_operator, squared_operator])
@pytest.mark.parametrize("method", ["auto", "dense", "factorized"])
@pytest.mark.parametrize("count", [2, 11])
def test_every_way_agrees_with_lapack(data, build, method, count, monkeypatch):
    monkeypatch.setattr(layer, "FALLBACK_SIZE", 0)
    operator, matrix = build(DATA[data])
    values, vectors = bottom_eigenpairs(operator, count, Solver(method))
    expected_values, expected = np.linalg.eigh(matrix)
    assert_allclose(values, expected_values[1 : count + 1], rtol=1e-7, atol=1e-14)
    assert_allclose(vectors.T @ vectors, np.eye(count), atol=1e-10)
    assert subspace_angle(vectors, expected[:, 1 : count + 1]) < 1e-5


@pytest.mark.parametrize("n", [50, 3000])
def test_both_copies_of_each_eigenvalue_of_a_cycle_are_found(n):
    values, _ = laplacian_eigenpairs(cycle(n), 4)
    assert_allclose(values, 1 - np.cos(2 * np.pi * np.array([1, 1, 2, 2]) / n), rtol=1e-8)


@pytest.mark.parametrize("method", ["auto", "factorized"])
def test_a_complete_graph_whose_eigenvalues_all_tie(method):
    complete = sp.csr_array(1 - np.eye(200))
    assert_allclose(laplacian_eigenpairs(complete, 3, solver=Solver(method))[0], 200 / 199)


@pytest.mark.parametrize("failure", ["zero pivot", "unstable", "memory"])
def test_a_failed_factorisation_falls_back(failure, monkeypatch):
    operator, matrix = laplacian_operator(DATA["surface"])
    wrong = np.linspace(1, 1e6, N)[:, None] ** -4.0 if failure == "unstable" else np.nan

    def factorize():
        if failure == "memory":
            raise MemoryError
        return lambda block: block * wrong

    monkeypatch.setattr(operator, "factorize", factorize)
    monkeypatch.setattr(layer, "FALLBACK_SIZE", 0)
    values, _ = bottom_eigenpairs(operator, 2, Solver("factorized"))
    assert_allclose(values, np.linalg.eigvalsh(matrix)[1:3])


def test_an_unconverged_result_is_never_returned():
    with pytest.raises(ConvergenceError, match=r"residual is \d"):
        laplacian_eigenpairs(cycle(6000), 2, solver=Solver(max_iter=1))


@pytest.mark.parametrize("normalized", [True, False])
def test_a_dense_affinity_gives_what_its_sparse_form_gives(normalized):
    X = DATA["surface"]
    affinity = np.exp(-((X[:, None] - X) ** 2).sum(axis=2))
    dense = laplacian_eigenpairs(affinity, 3, normalized=normalized)
    sparse = laplacian_eigenpairs(sp.csr_array(affinity), 3, normalized=normalized)
    assert_allclose(dense[0], sparse[0])
    assert_allclose(dense[1], sparse[1], atol=1e-6)


def test_each_piece_has_its_own_spectrum():
    graph = sp.block_diag([cycle(200), sp.csr_array((1, 1)), cycle(3), cycle(30)], format="csr")
    spectrum = spectrum_by_component(sp.csr_array(graph), 3)
    assert_allclose(np.bincount(spectrum.labels), [200, 1, 3, 30])
    assert_allclose(spectrum.values[:, 0], 1 - np.cos(2 * np.pi / np.array([200, 1, 3, 30])))
    assert not spectrum.vectors[200:204, 2].any()
