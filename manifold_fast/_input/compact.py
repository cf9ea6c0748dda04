"""Rows in types narrower than float32, which the neighbour search reads as they are."""

from typing import Any

import numpy as np

from manifold_fast._types import Rows

COMPACT_TYPES = (np.float16, np.int8, np.uint8, np.bool_)


def result_dtype(rows: Any) -> np.dtype[Any]:
    """The type of what is computed from these rows: float32 for float16 and float32 ones."""
    return np.dtype(np.float32 if rows.dtype in (np.float16, np.float32) else np.float64)


def widened(rows: Rows) -> Rows:
    """Compact rows as floats, in a copy, and other rows as they are."""
    return rows.astype(result_dtype(rows), copy=False)
