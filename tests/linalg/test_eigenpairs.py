import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from manifold_fast._linalg.columns import fix_signs
from manifold_fast._linalg.eigenpairs import ConvergenceError, operator_eigenpairs, top_eigenpairs
from manifold_fast._linalg.vector_lanczos import vector_lanczos
from manifold_fast._threads import use_threads

SPECTRA = {
    "decaying": lambda n: 1 / np.arange(1, n + 1),
    "crowded": lambda n: np.linspace(1, 0, n),
    "repeated": lambda n: np.r_[2, 2, 2, np.linspace(1, 0, n - 3)],
    "large negative": lambda n: np.r_[3, 2, 1, np.linspace(0.5, -50, n - 3)],
    "rank one": lambda n: np.r_[1, np.zeros(n - 1)],
    "identity": np.ones,
    "zero": np.zeros,
    "huge": lambda n: 1e200 / np.arange(1, n + 1),
}


@pytest.mark.parametrize("size", [5, 60, 300])
@pytest.mark.parametrize("spectrum", SPECTRA)
def test_finds_a_planted_spectrum(spectrum, size):
    planted = SPECTRA[spectrum](size)
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(size, size)))[0]
    matrix = (axes * planted) @ axes.T
    values, vectors = top_eigenpairs(matrix, 3)
    rounding = 1e-11 * np.abs(planted).max()
    assert_allclose(values, planted[:3], atol=rounding)
    assert_allclose(matrix @ vectors, vectors * values, atol=rounding)
    assert_allclose(vectors.T @ vectors, np.eye(3), atol=1e-12)
    assert_array_equal(vectors, fix_signs(vectors))


def test_float32_sparse_matrix():
    diagonal = 1 / np.arange(1, 1001, dtype=np.float32)
    values, vectors = top_eigenpairs(sp.diags_array(diagonal).tocsr(), 2)
    assert_allclose(values, [1, 0.5], rtol=1e-6)
    assert_allclose(vectors, np.eye(1000, 2), atol=1e-5)


def test_an_unconverged_vector_is_never_returned():
    def solve(size):
        diagonal = np.linspace(1, 0, size)[:, None]
        return operator_eigenpairs(lambda block: diagonal * block, size, 1, max_iter=2)

    assert_allclose(solve(300)[0], [1])
    with pytest.raises(ConvergenceError, match="residual"):
        solve(6000)


def test_rounding_does_not_choose_the_sign():
    vectors = np.array([[-1, -1 - 1e-12], [1 + 1e-12, 1]])
    assert (fix_signs(vectors)[0] > 0).all()


@pytest.mark.parametrize("jitter", [0, 1e-13, 1e-9, 1e-5, 1e-2])
def test_an_eigenvalue_with_more_copies_than_a_narrow_block_is_wide(jitter):
    rng = np.random.default_rng(0)
    copies = 2 + jitter * rng.random(15)
    values = np.sort(np.r_[3, copies, 0.9 ** np.arange(700)])[::-1]
    axes = np.linalg.qr(rng.normal(size=(len(values),) * 2))[0]
    found, _ = top_eigenpairs(axes * values @ axes.T, 20)
    np.testing.assert_allclose(found, values[:20], atol=1e-10)


@pytest.mark.parametrize("centres", [False, True])
def test_one_vector_finds_distinct_eigenvalues(instruction_set, centres):
    rows = np.random.default_rng(0).random((203, 150))
    matrix = rows @ rows.T
    values, vectors = vector_lanczos(matrix.dot, len(matrix), 4, 1e-12, centres=centres)
    rows -= centres * rows.mean(axis=0)
    left, lengths, _ = np.linalg.svd(rows, full_matrices=False)
    assert_allclose(values, lengths[:4] ** 2, rtol=1e-11)
    assert_allclose(fix_signs(vectors), fix_signs(left[:, :4]), atol=1e-9)


def test_a_long_vector_gives_the_same_bits_on_any_number_of_threads(instruction_set):
    diagonal = 1 / np.random.default_rng(0).permutation(np.arange(1, 20_004))
    with use_threads(1):
        values, vectors = vector_lanczos(diagonal.__mul__, len(diagonal), 6, 1e-12)
    with use_threads(3):
        assert (vector_lanczos(diagonal.__mul__, len(diagonal), 6, 1e-12)[1] == vectors).all()
    assert_allclose(values, 1 / np.arange(1, 7), rtol=1e-12)
    assert_allclose(np.abs(vectors[np.argsort(-diagonal)[:6]]), np.eye(6), atol=1e-10)


@pytest.mark.parametrize("centres", [False, True])
def test_a_loose_tolerance_gives_no_ghost_eigenvalues(centres):
    rows = np.random.default_rng(0).normal(1, 1, (1500, 200)) / np.arange(1, 201)
    values, vectors = vector_lanczos(lambda v: rows @ (v @ rows), 1500, 30, 1e-8, centres=centres)
    left, lengths, _ = np.linalg.svd(rows - centres * rows.mean(axis=0), full_matrices=False)
    assert_allclose(values, lengths[:30] ** 2, rtol=1e-9)
    assert_allclose(np.abs(vectors.T @ left[:, :30]), np.eye(30), atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_one_vector_notices_a_missed_copy(instruction_set, seed):
    diagonal = np.r_[9, 5, 5, 1 / np.arange(1, 298)]
    np.random.default_rng(seed).shuffle(diagonal)
    found = vector_lanczos(lambda vector: diagonal * vector, 300, 3, 1e-12)
    assert found is None or found[0] == pytest.approx([9, 5, 5])
