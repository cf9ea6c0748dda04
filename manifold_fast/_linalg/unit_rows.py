"""Scales rows to unit length, as the cosine metric and kernel need."""

import numpy as np

from manifold_fast._linalg.centred_rows import squared_norms
from manifold_fast._types import FloatArray, Rows


def unit_rows(rows: Rows) -> Rows:
    """The rows at length 1, in float64. Each gets its own unit, which keeps its squares finite."""
    rows = rows.astype(np.float64)
    sizes = (abs(rows) * (1 / rows.shape[1])).sum(axis=1)
    _divide_rows(rows, np.ldexp(0.5, np.frexp(sizes)[1]))
    lengths = np.sqrt(squared_norms(rows))
    _divide_rows(rows, np.where(lengths > 0, lengths, 1))
    return rows


def _divide_rows(rows: Rows, divisors: FloatArray) -> None:
    if isinstance(rows, np.ndarray):
        rows /= divisors[:, None]
    else:
        rows.data /= np.repeat(divisors, np.diff(rows.indptr))
