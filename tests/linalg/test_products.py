"""The compiled products of rows, against NumPy."""

import numpy as np
import pytest
import scipy.sparse as sp

from manifold_fast._linalg.centred_rows import inner_products, project


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n_columns", [1, 3, 8, 37])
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
