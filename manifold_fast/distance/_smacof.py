"""SMACOF (de Leeuw 1977) as a function."""

from typing import Literal

from manifold_fast._graph.dissimilarities import require_dense
from manifold_fast._input.parameters import public_function
from manifold_fast._input.precomputed import check_distance_matrix
from manifold_fast._input.rows import check_rows
from manifold_fast._layout.smacof import fit_stress
from manifold_fast._types import Count, Data, FloatArray, NonNegative, Seed, Verbosity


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
    n_jobs, max_iter, verbose, eps, random_state
        As in `MDS`.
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
    _, fit, stress = fit_stress(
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
        normalized=normalized_stress,
    )
    layout = fit.layout.astype(matrix.dtype, copy=False)
    return (layout, stress, fit.n_iter) if return_n_iter else (layout, stress)
