"""What surrounds the minimisation of stress: weights, missing pairs, initialisation, restarts."""

import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Literal

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_random_state

from manifold_fast._graph.components import component_labels
from manifold_fast._graph.dissimilarities import USE_LANDMARKS
from manifold_fast._graph.shortest_paths import all_geodesics, undirected
from manifold_fast._input.duplicates import first_duplicates
from manifold_fast._input.memory import require_memory
from manifold_fast._input.precomputed import check_symmetric
from manifold_fast._input.rows import check_rows, dense
from manifold_fast._layout.stress import MetricStress, OrdinalStress, Stress, StressFit
from manifold_fast._spectral.classical_scaling import classical_scaling
from manifold_fast._types import Data, FloatArray, IndexArray, Seed

# Bytes for each entry of the matrix, beyond the matrix: the sorted pairs with their working
# arrays, and the weights with the inverse of their Laplacian.
_ORDINAL_BYTES, _WEIGHTED_BYTES = 48, 32
# A start fills missing entries by paths through this many of each row's nearest known ones.
_FILLING_NEIGHBORS = 32


def require_stress_memory(n_rows: int, n_bytes: int, *, is_metric: bool, is_weighted: bool) -> None:
    """``n_bytes`` is what each entry of the matrix itself still needs."""
    n_bytes += _ORDINAL_BYTES * (not is_metric) + _WEIGHTED_BYTES * is_weighted
    require_memory(n_bytes * n_rows**2, f"MDS of {n_rows:,} rows", USE_LANDMARKS)


def fit_stress(
    dissimilarities: FloatArray,
    weights: Data,
    init: Data,
    *,
    is_metric: bool,
    is_classical: bool,
    n_components: int,
    n_init: int,
    max_iter: int,
    eps: float,
    random_state: Seed,
    normalized: bool | Literal["auto"],
    ties_duplicates: bool = False,
) -> tuple[Stress, StressFit, float]:
    """The stress function, its best minimum, and the raw or ``normalized`` stress there.

    There is one run from ``init``, or else ``n_init`` runs, of which the first may be classical.
    """
    n = len(dissimilarities)

    def starts() -> Iterator[FloatArray]:
        if is_classical:
            yield classical_scaling(_filled(dissimilarities, weights), n_components).layout
        random = check_random_state(random_state)
        while True:
            yield random.uniform(size=(n, n_components))

    given = []
    if init is not None:
        start = _check_start(init, n, n_init)
        n_components, n_init = start.shape[1], 1
        given = [start] if (start != start[0]).any() else []  # Equal points would never separate.
    weights = _check_weights(weights, dissimilarities)
    require_stress_memory(n, 0, is_metric=is_metric, is_weighted=weights is not None)
    stress = (MetricStress if is_metric else OrdinalStress)(dissimilarities, weights)
    if ties_duplicates:
        stress.first = _first_duplicates(dissimilarities, weights)
    fits = [stress.minimize(start, max_iter, eps) for start in given or islice(starts(), n_init)]
    is_normalized = not is_metric if normalized == "auto" else normalized
    reached = [fit.normalized_stress if is_normalized else fit.raw_stress for fit in fits]
    return stress, fits[np.argmin(reached)], min(reached)


def _first_duplicates(dissimilarities: FloatArray, weights: FloatArray | None) -> IndexArray | None:
    """Each row's first with the same dissimilarities and weights; None if all rows differ."""
    if weights is not None:
        is_apart = dissimilarities > 0
        dissimilarities = np.hstack([np.nan_to_num(dissimilarities, nan=-1), weights * is_apart])
    first = first_duplicates(np.ascontiguousarray(dissimilarities))
    return None if (first == np.arange(len(first))).all() else first


def _check_start(init: Data, n_rows: int, n_init: int) -> FloatArray:
    start = dense(check_rows(init, name="init")).astype(np.float64)
    if len(start) != n_rows:
        raise ValueError(f"init matrix should be of shape ({n_rows}, {start.shape[1]}).")
    if n_init > 1:
        warnings.warn(
            f"Explicit initial positions passed: performing only one init instead of {n_init}.",
            stacklevel=5,
        )
    return start


def _check_weights(weights: Data, dissimilarities: FloatArray) -> FloatArray | None:
    """The weights, zero on the diagonal and for missing pairs; None if all others are 1."""
    if weights is None:
        if not np.isnan(dissimilarities.max()):
            return None
        weights = np.ones_like(dissimilarities)
    else:
        weights = dense(check_rows(weights, name="weights"))
        if weights.shape != dissimilarities.shape:
            raise ValueError(
                f"weights must have one entry for each pair, in the shape {dissimilarities.shape}; "
                f"got {weights.shape}."
            )
        if weights.min() < 0:
            entry = divmod(int(weights.argmin()), len(weights))
            raise ValueError(f"weights cannot be negative, but entry {entry} is {weights.min():g}.")
        weights = check_symmetric(weights, "weight")
        weights = np.add(weights / 2, weights.T / 2, dtype=dissimilarities.dtype, order="C")
    weights[np.isnan(dissimilarities)] = 0
    np.fill_diagonal(weights, 0)
    if (labels := component_labels(weights)).any():
        raise ValueError(
            f"No chain of known distances with positive weights links row 0 to row "
            f"{np.argmax(labels > 0)}, so their places are undefined. Fit each group by itself."
        )
    return weights


def _filled(dissimilarities: FloatArray, weights: FloatArray | None) -> FloatArray:
    """The matrix with each unknown pair set to a path's length through known ones, or the mean."""
    if weights is None or np.count_nonzero(weights) == weights.size - len(weights):
        return dissimilarities
    known = np.where(weights > 0, dissimilarities, np.inf)
    count = min(_FILLING_NEIGHBORS, len(known) - 1)
    nearest = np.argpartition(known, count, axis=1)[:, :count]
    lengths = np.take_along_axis(known, nearest, axis=1)
    edges = lengths.ravel(), nearest.ravel(), np.arange(len(known) + 1) * count
    filled = all_geodesics(undirected(sp.csr_array(edges, known.shape).sorted_indices()))
    np.copyto(filled, known, where=weights > 0)
    filled[np.isinf(filled)] = known.mean(where=weights > 0)
    return filled
