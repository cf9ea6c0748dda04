"""Principal scores that are good enough to start from: fitted to a sample, without outliers."""

import numpy as np
import scipy.sparse as sp

from manifold_fast._input.centring import power_of_two, robust_centre
from manifold_fast._linalg.lanczos import operator_eigenpairs
from manifold_fast._types import FloatArray, Rows
from manifold_fast.neighbors._points import Points

_SAMPLE_ROWS = 2048
_LANDMARKS = 128
_TOLERANCE = 1e-2
# An outlier lies this many times further out than nine tenths of the rows do.
_OUTLIER_FACTOR = 10
# Keeps the temporaries of a projection in cache.
_BLOCK_ENTRIES = 2**17


def rough_scores(points: Points, count: int) -> FloatArray:
    """The points along their ``count`` leading axes, in no particular unit."""
    rows = points.values
    if points.metric.is_precomputed:
        # These are scores of the centred Gram matrix, whose spreads are those of the data squared.
        scores = _scores(_landmark_products(rows), count)
        spreads = np.sqrt(scores.std(axis=0))
        return scores / np.where(spreads > 0, spreads, 1)
    if points.metric.name == "correlation" and isinstance(rows, np.ndarray):
        rows = rows - rows.mean(axis=1, keepdims=True)
    if points.metric.name in ("cosine", "correlation"):
        rows = _directions(rows)
    return _scores(rows, count)


def _sample(n: int, size: int) -> slice | np.ndarray:
    """Drawn at random, as a stride could fall in step with the order of the rows."""
    return slice(n) if n <= size else np.random.default_rng(0).choice(n, size, replace=False)


def _outlier_limit(sizes: FloatArray) -> float:
    typical = np.sort(sizes, axis=None)[(sizes.size - 1) * 9 // 10]
    return _OUTLIER_FACTOR * float(typical) or float(sizes.max())


def _landmark_products(distances: FloatArray) -> FloatArray:
    """Inner products with some of the points, up to a shift of each column."""
    to_landmarks = distances[:, _sample(len(distances), _LANDMARKS)].astype(np.float64)
    squares = np.fmin(to_landmarks / (_outlier_limit(to_landmarks) or 1), 1) ** 2
    return squares.mean(axis=1, keepdims=True) - squares


def _largest_entries(rows: Rows) -> FloatArray:
    largest = abs(rows).max(axis=1)
    return largest if isinstance(rows, np.ndarray) else largest.toarray().ravel()


def _directions(rows: Rows) -> Rows:
    if isinstance(rows, np.ndarray):
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))
        return rows / np.where(lengths > 0, lengths, 1).astype(rows.dtype)[:, None]
    lengths = np.sqrt(rows.astype(np.float64).power(2).sum(axis=1))
    return sp.diags_array(1 / np.where(lengths > 0, lengths, 1)) @ rows


def _about_the_median(sample: Rows) -> tuple[FloatArray, Rows]:
    if isinstance(sample, np.ndarray):
        centre = robust_centre(sample).astype(sample.dtype)
        return centre, sample - centre
    # The median of a column is zero unless most rows fill it.
    filled = np.flatnonzero(np.bincount(sample.indices) > sample.shape[0] / 2)
    centre = np.zeros(sample.shape[1])
    centre[filled] = robust_centre(sample[:, filled].toarray())
    return centre, sample - sp.csr_array(np.ones((sample.shape[0], 1))) @ sp.csr_array(centre[None])


def _scores(rows: Rows, count: int) -> FloatArray:
    centre, sample = _about_the_median(rows[_sample(rows.shape[0], _SAMPLE_ROWS)])
    sizes = _largest_entries(sample)
    limit = _outlier_limit(sizes)
    unit = power_of_two(limit)
    sample = (sample[sizes <= limit] / unit).astype(np.float32, copy=False)
    axes = _leading_axes(sample, count)

    scores = np.zeros((rows.shape[0], count))
    scores[:, : axes.shape[1]] = _project(rows, centre, axes) / unit
    reach = 2 * np.abs(sample @ axes).max()
    return np.clip(np.nan_to_num(scores, copy=False), -reach, reach, out=scores)


def _leading_axes(sample: Rows, count: int) -> FloatArray:
    def scatter_times(block: FloatArray) -> FloatArray:
        scores = sample @ block.astype(np.float32)
        return sample.T @ (scores - scores.mean(axis=0))

    size = sample.shape[1]
    axes = operator_eigenpairs(scatter_times, size, min(count, size), tol=_TOLERANCE)[1]
    return axes.astype(np.float32)


def _project(rows: Rows, centre: FloatArray, axes: FloatArray) -> FloatArray:
    if not isinstance(rows, np.ndarray):
        return rows @ axes.astype(np.float64) - centre @ axes
    step = max(_BLOCK_ENTRIES // rows.shape[1], 1)
    with np.errstate(over="ignore", invalid="ignore"):  # Outliers are clipped afterwards.
        return np.vstack([(rows[i : i + step] - centre) @ axes for i in range(0, len(rows), step)])
