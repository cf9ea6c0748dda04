"""SMACOF (de Leeuw 1977) as a function: checks, starts and restarts around the stress engine."""

import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Literal

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_random_state

from manifold_fast._graph.dissimilarities import USE_LANDMARKS, require_dense
from manifold_fast._graph.shortest_paths import all_geodesics, undirected
from manifold_fast._input.memory import require_memory
from manifold_fast._input.parameters import public_function
from manifold_fast._input.precomputed import check_distance_matrix, check_symmetric
from manifold_fast._input.rows import check_rows, dense
from manifold_fast._layout.stress import MetricStress, OrdinalStress, Stress, StressFit
from manifold_fast._spectral.classical_scaling import classical_scaling
from manifold_fast._types import Count, Data, FloatArray, NonNegative, Seed, Verbosity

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
) -> tuple[Stress, list[StressFit]]:
    """One fit from ``init``, or ``n_init`` fits of which the first may start classically."""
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
        given = [start] if (start != start[0]).any() else []  # No step parts equal points.
    weights = _check_weights(weights, dissimilarities)
    require_stress_memory(n, 0, is_metric=is_metric, is_weighted=weights is not None)
    stress = (MetricStress if is_metric else OrdinalStress)(dissimilarities, weights)
    return stress, [
        stress.minimize(start, max_iter, eps) for start in given or islice(starts(), n_init)
    ]


def best_fit(
    fits: list[StressFit], normalized: bool | Literal["auto"], is_metric: bool
) -> tuple[StressFit, float]:
    """The fit with the least stress, and that stress."""
    is_normalized = not is_metric if normalized == "auto" else normalized
    stresses = [fit.normalized_stress if is_normalized else fit.raw_stress for fit in fits]
    return fits[np.argmin(stresses)], min(stresses)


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
    """Zero on the diagonal and for missing pairs; None if all other weights are 1."""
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
    _refuse_unlinked(weights)
    return weights


def _refuse_unlinked(weights: FloatArray) -> None:
    reached = frontier = np.arange(len(weights)) == 0
    while frontier.any() and not reached.all():
        frontier = weights[frontier].any(axis=0) & ~reached
        reached = reached | frontier
    if not reached.all():
        raise ValueError(
            f"No chain of known distances with positive weights links row 0 to row "
            f"{reached.argmin()}, so their places are undefined. Fit each group by itself."
        )


def _filled(dissimilarities: FloatArray, weights: FloatArray | None) -> FloatArray:
    """Pairs without weight get the length of a path through known ones, or else the mean."""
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


@public_function
def smacof(
    dissimilarities: Data,
    *,
    metric: bool = True,
    n_components: Count = 2,
    init: FloatArray | None = None,
    n_init: Count = 1,
    n_jobs: int | None = None,
    max_iter: Count = 300,
    verbose: Verbosity = 0,
    eps: NonNegative = 1e-6,
    random_state: Seed = None,
    return_n_iter: bool = False,
    normalized_stress: bool | Literal["auto"] = "auto",
    weights: Data = None,
) -> tuple[FloatArray, float] | tuple[FloatArray, float, int]:
    """Find coordinates whose distances match the dissimilarities, by majorising their stress.

    Parameters
    ----------
    dissimilarities : array of shape (n_samples, n_samples)
        Symmetric, with NaN where a pair is missing.
    metric : bool, default=True
        False matches only the order of the dissimilarities.
    n_components : int, default=2
        The number of coordinates, unless ``init`` is given.
    init : array of shape (n_samples, n_components), optional
        The start. By default, or if all its rows are equal, it is random.
    n_init : int, default=1
        The number of random starts, of which the best is kept.
    n_jobs : int, optional
        The number of threads. None uses the cores that the process may use.
    max_iter : int, default=300
        The most steps from one start.
    verbose : int, default=0
        Show a progress bar.
    eps : float, default=1e-6
        Stop when a step lowers the stress by less than this share of the squared distances.
    random_state : int, RandomState or None, default=None
        Draws the starts.
    return_n_iter : bool, default=False
        Also return the number of steps of the best start.
    normalized_stress : bool or "auto", default="auto"
        Return Kruskal's Stress-1 in place of the raw stress. "auto" does so if not ``metric``.
    weights : array of shape (n_samples, n_samples), optional
        The weight of each pair in the stress.

    Returns
    -------
    embedding : array of shape (n_samples, n_components)
    stress : float
    n_iter : int
        Only with ``return_n_iter``.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> Y, stress = mf.smacof([[0, 3, 5], [3, 0, 4], [5, 4, 0]], random_state=0)
    >>> Y.shape, stress < 1e-3
    ((3, 2), True)
    """
    matrix = check_rows(dissimilarities, name="dissimilarities", allow_nan=True, min_rows=2)
    _, fits = fit_stress(
        check_distance_matrix(require_dense(matrix)),
        weights,
        init,
        is_metric=metric,
        is_classical=False,
        n_components=n_components,
        n_init=n_init,
        max_iter=max_iter,
        eps=eps,
        random_state=random_state,
    )
    fit, stress = best_fit(fits, normalized_stress, metric)
    layout = fit.layout.astype(matrix.dtype, copy=False)
    return (layout, stress, fit.n_iter) if return_n_iter else (layout, stress)
