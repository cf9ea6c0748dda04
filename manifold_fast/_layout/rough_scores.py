"""Principal scores that are good enough to start from: under the metric, and without outliers."""

import numpy as np

from manifold_fast._linalg.principal_axes import leading_scores
from manifold_fast._linalg.unit_rows import unit_rows
from manifold_fast._search.points import Points
from manifold_fast._types import FloatArray, Rows

_LANDMARKS = 128
# An outlier lies this many times further out than nine tenths of the rows do.
_OUTLIER_FACTOR = 10
# The worst outliers hide lesser ones, so the search for them repeats.
_MOST_FITS = 4
_SAMPLE_ROWS = 1024


def rough_scores(points: Points, count: int) -> FloatArray:
    """The points along their ``count`` leading axes, in no particular unit."""
    rows = points.values
    if points.metric.is_precomputed:
        # These are scores of the centred Gram matrix, whose spreads are those of the data squared.
        scores = leading_scores(_landmark_products(rows), count)
        spreads = np.sqrt(scores.std(axis=0))
        return scores / np.where(spreads > 0, spreads, 1)
    if points.metric.name == "correlation" and isinstance(rows, np.ndarray):
        rows = rows - rows.mean(axis=1, keepdims=True)
    if points.metric.name in ("cosine", "correlation"):
        rows = _directions(rows) if isinstance(rows, np.ndarray) else unit_rows(rows)
    return _robust_scores(rows, count, _MOST_FITS)


def _directions(rows: FloatArray) -> FloatArray:
    """In the rows' own precision, as a float64 copy of many long rows would set the peak memory."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))
    return rows / np.where(lengths > 0, lengths, 1).astype(rows.dtype)[:, None]


def _outlier_limit(sizes: FloatArray) -> float:
    return _OUTLIER_FACTOR * float(np.quantile(sizes, 0.9, method="lower"))


def _landmark_products(distances: FloatArray) -> FloatArray:
    """Inner products with some of the points, up to a shift of each column."""
    landmarks = np.random.default_rng(0).permutation(len(distances))[:_LANDMARKS]
    to_landmarks = distances.take(landmarks, axis=1).astype(np.float64)
    squares = np.fmin(to_landmarks / (_outlier_limit(to_landmarks) or 1), 1) ** 2
    return squares.mean(axis=1, keepdims=True) - squares


def _robust_scores(rows: Rows, count: int, n_fits: int) -> FloatArray:
    """Outliers would take the axes for themselves. They are left out, and put on the rim."""
    scores = leading_scores(rows, count)
    sampled = slice(None, None, max(len(scores) // _SAMPLE_ROWS, 1))
    offsets = scores - np.median(scores[sampled], axis=0)
    sizes = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    is_far = sizes > _outlier_limit(sizes[sampled])
    if n_fits > 1 and is_far.any():
        scores[~is_far] = inner = _robust_scores(rows[~is_far], count, n_fits - 1)
        scores[is_far] = offsets[is_far] * (np.abs(inner).max() / sizes[is_far, None])
    return scores
