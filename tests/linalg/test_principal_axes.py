from functools import reduce

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from manifold_fast._input.centring import centred, means_and_unit
from manifold_fast._linalg.moments import Moments
from manifold_fast._linalg.principal_axes import leading_scores, principal_axes
from manifold_fast._threads import use_threads


def decaying(n_rows, n_columns, last=1e-2):
    rng, rank = np.random.default_rng(0), min(n_rows - 1, n_columns, 40)
    left = rng.normal(size=(n_rows, rank))
    left = np.linalg.qr(left - left.mean(axis=0))[0]
    right = np.linalg.qr(rng.normal(size=(n_columns, rank)))[0]
    lengths = np.geomspace(1, last, rank)
    return left * lengths @ right.T, lengths, right


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_centring_kernels(instruction_set, dtype):
    rng = np.random.default_rng(0)
    X, groups = rng.normal(size=(30000, 19)).astype(dtype), rng.integers(3, size=30000, dtype="i4")
    means, unit = means_and_unit(X, groups, 3)
    assert_allclose(means, [X[groups == k].mean(axis=0, dtype=float) for k in range(3)], atol=1e-13)
    assert unit <= np.abs(X - X[0]).max() < 2 * unit
    for result in (np.float32, np.float64):
        expected = ((X - means[groups]) / unit).astype(result)
        assert_array_equal(centred(X, means, unit, result, groups), expected)


@pytest.mark.parametrize("shape", [(300, 20), (20, 300), (700, 400), (400, 700)])
@pytest.mark.parametrize("container", [np.asarray, sp.csr_array])
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-170, 0), (1e170, 0), (1, 1e6)])
def test_axes_in_any_unit(shape, container, unit, offset):
    X, lengths, axes = decaying(*shape)
    found = principal_axes(container(X * unit + offset), 3)
    assert_allclose(found.singular_values / unit, lengths[:3], rtol=1e-7)
    assert_allclose(np.abs(axes[:, :3].T @ found.axes), np.eye(3), atol=1e-7)
    assert_allclose(found.norm / unit, np.linalg.norm(lengths), rtol=1e-7)


@pytest.mark.parametrize("shape", [(300, 60), (60, 300)])
def test_faint_axes_are_resolved_and_null_ones_are_zero(shape):
    X, lengths, _ = decaying(*shape, last=1e-9)
    found = principal_axes(X, 60)
    assert_allclose(found.singular_values[:40], lengths, rtol=1e-3)
    assert_allclose(found.singular_values[40:], 0, atol=1e-11)
    assert_allclose(found.axes.T @ found.axes, np.eye(60), atol=1e-8)


@pytest.mark.parametrize("shape", [(5, 3), (3, 5)])
def test_equal_rows(shape):
    found = principal_axes(np.full(shape, 0.1), 3)
    assert not found.singular_values.any()
    assert_allclose(found.axes.T @ found.axes, np.eye(3), atol=1e-12)


@pytest.mark.parametrize("unit", [1e-170, 1, 1e170])
def test_moments_merge(unit):
    rng = np.random.default_rng(0)
    X, groups = (rng.normal(size=(200, 4)) + 1e6) * unit, np.arange(200, dtype="i4") // 70
    blocks = np.split(np.arange(200), [1, 2, 90, 150])
    merged = reduce(Moments.merge, (Moments.of(X[block], groups[block], 3) for block in blocks))
    whole = Moments.of(X, groups, 3)
    assert_allclose(merged.means, whole.means, rtol=1e-14)
    assert_allclose(merged.scatter * (merged.unit / whole.unit) ** 2, whole.scatter, atol=1e-7)


def test_leading_scores_repeat_at_any_thread_count():
    X = (decaying(40000, 120)[0] * 1e20).astype(np.float32)
    results = []
    for n_threads in (1, 3):
        with use_threads(n_threads):
            results.append(leading_scores(X, 2))
    assert_array_equal(*results)
    assert results[0][:, 0].std() == pytest.approx(1, rel=0.05)
    assert leading_scores(X[:9, :1].copy(), 2).shape == (9, 2)


@pytest.mark.parametrize("large_unit", [1, 1e9])
@pytest.mark.parametrize(("n_rows", "forms_scatter"), [(400, False), (6000, True)])
def test_many_sparse_rows_are_solved_by_their_scatter(n_rows, forms_scatter, large_unit):
    rng = np.random.default_rng(0)
    X = rng.poisson(0.1, (n_rows, 300)) * np.linspace(1, 2, 300)
    X[:, 0] = large_unit * rng.normal(1000, 1, n_rows)
    found = principal_axes(sp.csr_array(X), 5)
    assert (found.moments is not None) == forms_scatter
    _, lengths, axes = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    assert_allclose(found.singular_values, lengths[:5], rtol=1e-6)
    assert_allclose(np.abs(axes[:5] @ found.axes), np.eye(5), atol=1e-4)


REPEATED = {
    "blocks": lambda: sp.block_diag([sp.random(50, 80, 0.1, random_state=0)] * 6),
    "ring": lambda: sum(np.roll(np.eye(300), shift, axis=1) for shift in range(20)),
    "tied categories": lambda: np.eye(250)[np.r_[:250, np.arange(5).repeat(9), 5:99, 5:40]],
    "many blocks": lambda: sp.block_diag([sp.random(130, 150, 0.04, random_state=0)] * 8),
    "many tied categories": lambda: sp.eye(1100).tocsr()[
        np.r_[:1100, np.arange(9).repeat(30), 9:600, 9:200]
    ],
}


@pytest.mark.parametrize("count", [2, 5])
@pytest.mark.parametrize("name", REPEATED)
def test_sparse_rows_give_every_copy_of_a_repeated_value(instruction_set, name, count):
    rows = sp.csr_array(REPEATED[name]())
    expected = np.linalg.svd(rows.toarray() - rows.mean(axis=0), compute_uv=False)[:count]
    np.testing.assert_allclose(principal_axes(rows, count).singular_values, expected, rtol=1e-9)
