"""The compiled products of rows, against NumPy."""

import numpy as np
import pytest
import scipy.sparse as sp

from manifold_fast._linalg.centred_rows import CentredRows, inner_products, project
from manifold_fast._linalg.moments import Moments
from manifold_fast._linalg.pooled_blas import centred_scatter, row_products
from manifold_fast._linalg.unit_rows import unit_rows
from manifold_fast._subspace.graph_embedding import Span
from manifold_fast._threads import use_threads


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n_columns", [1, 3, 8, 23, 24, 37])
def test_projection_on_few_axes_survives_an_offset(instruction_set, dtype, n_columns):
    rng = np.random.default_rng(0)
    rows = (1e4 + rng.normal(size=(50, n_columns))).astype(dtype)
    centre = rows.mean(axis=0, dtype=np.float64)
    for n_axes in range(14):
        axes = rng.normal(size=(n_columns, n_axes))
        found = project(rows, centre, axes)
        assert found.dtype == dtype
        np.testing.assert_allclose(found, (rows - centre) @ axes, atol=200 * np.finfo(dtype).eps)


@pytest.mark.parametrize("layout", [sp.csr_array, sp.csc_array])
def test_inner_products_of_sparse_rows(instruction_set, layout):
    rng = np.random.default_rng(0)
    left, right = (rng.normal(size=(n, 30)) * (rng.random((n, 30)) < 0.1) for n in (40, 25))
    found = inner_products(layout(left), layout(right))
    np.testing.assert_allclose(found, left @ right.T, atol=1e-14)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(1, 1), (7, 3), (385, 17), (2500, 50), (900, 301)])
def test_scatter_within_groups_survives_an_offset(instruction_set, dtype, shape):
    rng = np.random.default_rng(0)
    rows = (1e4 + rng.normal(size=shape)).astype(dtype)
    groups = rng.integers(3, size=shape[0], dtype=np.int32)
    centres = {group: rows[groups == group].mean(axis=0, dtype=float) for group in set(groups)}
    deviations = (rows - np.array([centres[group] for group in groups])) / 4
    found = []
    for n_threads in (1, 3):
        with use_threads(n_threads):
            moments = Moments.of(rows, groups, 3, dtype)
            found.append(moments.scatter * (moments.unit / 4) ** 2)
    np.testing.assert_array_equal(found[0], found[1].T)
    tolerance = 4 * shape[0] * np.finfo(dtype).eps
    np.testing.assert_allclose(found[0], deviations.T @ deviations, atol=tolerance, rtol=0)


@pytest.mark.parametrize("layout", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("shape", [(30, 5), (1700, 40), (800, 270)])
def test_scatter_over_a_graph_with_empty_rows(instruction_set, layout, shape):
    rng, n = np.random.default_rng(0), shape[0]
    rows = rng.normal(size=shape) * (rng.random(shape) < 0.3)
    links = rng.normal(size=(n, n)) * (rng.random((n, n)) < 1 / n)
    links += links.T
    span = Span.of(layout(rows))
    inside = (rows - rows.mean(axis=0)) @ span.basis / span.unit
    mixed = links @ inside
    np.testing.assert_allclose(span.scatter(sp.csr_array(links)), inside.T @ mixed, atol=1e-10)
    np.testing.assert_allclose(
        span.scatter(sp.csr_array(links), squared=True), mixed.T @ mixed, atol=1e-10
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("is_near", [False, True])
def test_projection_of_sparse_rows(instruction_set, dtype, is_near):
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(40, 30)) * (rng.random((40, 30)) < 0.1)).astype(dtype)
    centre, axes = rng.normal(size=30), rng.normal(size=(30, 47))
    found = project(sp.csr_array(rows), centre, axes, is_near=is_near)
    assert found.dtype == dtype
    np.testing.assert_allclose(found, (rows - centre) @ axes, atol=200 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(7, 30), (300, 41), (30000, 150)])
def test_scatter_of_unsorted_sparse_rows_with_an_offset_column(instruction_set, dtype, shape):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=shape) * (rng.random(shape) < 0.12)
    rows[1], rows[:, 5] = 0, 1e6 + rng.normal(size=shape[0])
    order, groups = rng.permutation(shape[1]), np.arange(shape[0], dtype=np.int32) % 3
    sparse = sp.csr_array(rows, dtype=dtype)[:, order]
    rows = sparse.toarray().astype(float)
    means = np.array([rows[group::3].mean(axis=0) for group in range(3)])
    moments, deviations = Moments.of(sparse, groups, 3), rows - means[groups]
    with use_threads(1):
        np.testing.assert_array_equal(Moments.of(sparse, groups, 3).scatter, moments.scatter)
    np.testing.assert_allclose(moments.means, means, 1e-12, 1e-14)
    np.testing.assert_allclose(
        moments.scatter * moments.unit**2, deviations.T @ deviations, 1e-9, 1e-6
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(1, 3000, 801), (1031, 23, 97), (530, 40, 530)])
def test_products_in_tiles(instruction_set, dtype, shape):
    rng = np.random.default_rng(0)
    left, right = (rng.integers(-9, 9, (n, shape[1])) for n in shape[::2])
    offsets, same = np.arange(len(right), dtype=dtype), right.astype(dtype)
    found = row_products(left.astype(dtype), same, offsets)
    np.testing.assert_array_equal(found, left @ right.T - offsets)
    same = same[:, :40].copy()
    np.testing.assert_array_equal(row_products(same, same), same @ same.T)


@pytest.mark.parametrize("types", ["ff", "fd", "dd"])
@pytest.mark.parametrize("shape", [(1, 1500), (1001, 51), (9001, 17)])
def test_scatter_in_bands_repeats_at_any_thread_count(instruction_set, types, shape):
    rng = np.random.default_rng(0)
    rows = (1e4 + rng.normal(size=shape)).astype(types[0])
    groups = rng.integers(0, 3, len(rows), np.int32)
    means = 1e4 + rng.normal(size=(3, shape[1]))
    deviations = (rows - means[groups]) / 2
    found = centred_scatter(rows, means, 2, types[1], groups)
    rounding = 100 * np.finfo(types[1]).eps * found.max()
    np.testing.assert_allclose(found, deviations.T @ deviations, atol=rounding)
    with use_threads(1):
        np.testing.assert_array_equal(found, centred_scatter(rows, means, 2, types[1], groups))


@pytest.mark.parametrize("container", [np.array, sp.csr_array])
def test_unit_rows_in_any_unit(instruction_set, container):
    rows = np.random.default_rng(0).integers(0, 3, (5, 21)).astype(float)
    expected = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    expected[4] = 0
    found = unit_rows(container(rows * np.c_[[1, 1e300, 1e-160, 5e-324, 0]]))
    np.testing.assert_allclose(sp.csr_array(found).toarray(), expected, atol=1e-15)


@pytest.mark.parametrize("container", [np.array, sp.csr_array])
def test_squares_of_centred_columns(instruction_set, container):
    rows = np.random.default_rng(0).integers(0, 3, (40, 21)) + 1e6 * (np.arange(21) == 2)
    found = CentredRows.of(container(rows), rows.mean(axis=0)).column_squares
    np.testing.assert_allclose(found, 40 * rows.var(axis=0), rtol=1e-12)
