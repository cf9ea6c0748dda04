"""Principal scores that are good enough to start from: under the metric, and without outliers."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

from manifold_fast._graph.landmarks import choose_landmarks
from manifold_fast._input.compact import COMPACT_TYPES, without_empty_columns
from manifold_fast._linalg.principal_axes import leading_scores
from manifold_fast._linalg.unit_rows import unit_rows
from manifold_fast._search.layout import sample_of
from manifold_fast._search.lazy_rows import LazyRows, select_rows
from manifold_fast._search.metric import Metric
from manifold_fast._search.pairwise import pairwise_distances
from manifold_fast._search.points import Points
from manifold_fast._spectral.classical_scaling import landmark_scaling
from manifold_fast._types import FloatArray, Rows

Features: TypeAlias = Callable[[Rows], Rows] | None

# The squares of shorter rows may have underflowed.
_MIN_SAFE_LENGTH = 1e-15
_LANDMARKS = 128
# An outlier lies this many times further out than nine tenths of the rows do.
_OUTLIER_FACTOR = 10
# The worst outliers hide lesser ones, so the search for them repeats.
_MOST_FITS = 4
_SAMPLE_ROWS = 1024


def rough_scores(points: Points, count: int) -> FloatArray:
    """The points along their ``count`` leading axes, in no particular unit."""
    rows = points.values
    # The numbers that stand for Gower's categories mean nothing as coordinates.
    if points.metric.is_precomputed or points.metric.name == "gower":
        landmarks = choose_landmarks(np.arange(len(points)), _LANDMARKS, 0)
        if points.metric.is_precomputed:
            table = rows.take(landmarks, axis=1).astype(np.float64)
        else:
            table = pairwise_distances(rows, rows[landmarks], points.metric, np.float64)
        return landmark_scaling(
            np.fmin(table, outlier_limit(sample_of(table, _SAMPLE_ROWS)) or 1), landmarks, count
        ).layout
    if sp.issparse(rows):
        rows = without_empty_columns(rows)
    return _robust_scores(rows, features_under(points.metric, rows), count, _MOST_FITS)


def features_under(metric: Metric, rows: Rows) -> Features:
    """A map of rows under which distances are roughly the metric's. None is the identity."""
    if metric.name == "hellinger":
        return lambda some: _directions(_single(some) ** 0.5)
    if metric.name == "correlation" and not sp.issparse(rows):
        return lambda some: _directions((some := _single(some)) - some.mean(axis=1, keepdims=True))
    if metric.is_angular:
        return lambda some: _directions(_single(some))
    if (metric.allows_nan or callable(metric.name)) and isinstance(rows, np.ndarray):
        sample = np.ma.masked_invalid(_single(sample_of(rows, _SAMPLE_ROWS)))
        typical = np.ma.median(sample, axis=0).filled(0)
        return lambda some: np.where(np.isnan(some), typical, some)
    return _single if rows.dtype in COMPACT_TYPES or isinstance(rows, LazyRows) else None


def _single(rows: Rows) -> Rows:
    """Compact rows in float32, which holds them exactly, and others as they are."""
    return rows.astype(np.promote_types(rows.dtype, np.float32), copy=False)


def _directions(rows: Rows) -> Rows:
    """The rows at unit length. Dense ones keep their precision, which is quicker."""
    if not isinstance(rows, np.ndarray):
        return unit_rows(rows)
    with np.errstate(over="ignore"):
        lengths = np.sqrt(np.vecdot(rows, rows))[:, None]
    is_in_range = ((lengths > _MIN_SAFE_LENGTH) & (lengths < np.inf)).all()
    return rows / lengths if is_in_range else unit_rows(rows).astype(rows.dtype)


def outlier_limit(sizes: FloatArray) -> float:
    return _OUTLIER_FACTOR * float(np.quantile(sizes, 0.9, method="lower"))


def _robust_scores(rows: Rows, features: Features, count: int, n_fits: int) -> FloatArray:
    """Outliers would take the axes for themselves. They are left out, and put on the rim."""
    scores = leading_scores(rows, count, features)
    sampled = slice(None, None, max(len(scores) // _SAMPLE_ROWS, 1))
    offsets = scores - np.median(scores[sampled], axis=0)
    sizes = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    is_far = sizes > outlier_limit(sizes[sampled])
    if n_fits > 1 and is_far.any():
        near = select_rows(rows, np.flatnonzero(~is_far))
        scores[~is_far] = inner = _robust_scores(near, features, count, n_fits - 1)
        scores[is_far] = offsets[is_far] * (np.abs(inner).max() / sizes[is_far, None])
    return scores
