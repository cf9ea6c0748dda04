"""How much of a map recurs when its estimator is fitted again."""

from typing import Annotated, Any

import numpy as np
import scipy.sparse as sp
from scipy.stats import nbinom
from sklearn.base import clone
from sklearn.utils import _safe_indexing, check_random_state, get_tags

from manifold_fast._base.neighbor_embedder import GraphMethod
from manifold_fast._graph.overlap import shared_neighbors
from manifold_fast._input.parameters import check_count, check_parameters, public_function
from manifold_fast._input.rows import check_rows, refuse_annotated_data
from manifold_fast._search.given import subgraph
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.ties import shareable_graph
from manifold_fast._types import Count, Data, Range, Seed
from manifold_fast.metrics._pairing import check_embedding, map_neighbors, summary

# Each refit leaves out one of this many equal parts of the rows.
_FOLDS = 10
# The chance that a refit finds some row with too few neighbours left, and searches for them.
_SEARCH_RISK = 0.01


@public_function
def stability(
    estimator: Any,
    X: Data,
    y: Data = None,
    *,
    Y: Data = None,
    n_refits: Annotated[int, Range(2)] = 5,
    n_neighbors: Count = 10,
    per_point: bool = False,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Any:
    """The share of each row's neighbours on the map that recur in refits, from 0 to 1.

    Each refit takes a random 90% of the rows, another seed and, if the estimator has an ``init``,
    a random start. It is compared with the map on those rows alone. Our neighbour methods search
    once for all the fits, unless their metric is estimated from the rows, as Gower's is.

    Parameters
    ----------
    estimator : estimator
        Anything with ``fit_transform``; copies are fitted.
    X : array, sparse matrix or frame of shape (n_samples, n_features)
    y : array-like of shape (n_samples,), optional
        Labels for the fits.
    Y : array-like of shape (n_samples, n_components), optional
        The map to judge, if you have it. By default the estimator's map of all rows.
    n_refits : int, default=5
    n_neighbors : int, default=10
    per_point : bool, default=False
        Return one value for each row, in place of their mean.
    random_state : int or RandomState, default=0
        Draws the rows and the seeds.
    n_jobs : int, optional

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import make_s_curve
    >>> X = make_s_curve(300, random_state=0)[0]
    >>> mf.metrics.stability(mf.PCA(3), X)
    1.0
    """
    refuse_annotated_data(X)
    X = sp.csr_array(X) if sp.issparse(X) else X if hasattr(X, "shape") else np.asarray(X)
    n_rows, random = X.shape[0], check_random_state(random_state)
    fewest_kept = n_rows * (_FOLDS - 1) // _FOLDS
    check_count("n_neighbors", n_neighbors, fewest_kept - 1, f"90% of n_samples={n_rows}")
    Y = None if Y is None else check_embedding(Y, n_rows)
    graph = _graph_for_refits(estimator, X)
    if Y is None:
        first = _copy(estimator, random, is_refit=False)
        Y = check_rows(first.fit_transform(X, y, **({"graph": graph} if graph else {})), name="Y")

    is_pairwise = hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.pairwise
    # In the map's order, the parts follow neither the order of the rows nor rounding.
    order, totals, counts = np.lexsort(Y.T), np.zeros(n_rows), np.zeros(n_rows)
    for refit in range(n_refits):
        if refit % _FOLDS == 0:  # The parts are disjoint, so that every row is judged.
            parts = np.array_split(random.permutation(order), _FOLDS)
        kept = np.delete(np.arange(n_rows), parts[refit % _FOLDS])
        rows, labels = _safe_indexing(X, kept), None if y is None else _safe_indexing(y, kept)
        again = _copy(estimator, random, is_refit=True).fit_transform(
            _safe_indexing(rows, kept, axis=1) if is_pairwise else rows,
            labels,
            **({"graph": subgraph(graph, kept)} if graph else {}),
        )
        maps = Y[kept], check_rows(again, name="Y")
        totals[kept] += shared_neighbors(*(map_neighbors(each, n_neighbors) for each in maps))
        counts[kept] += 1
    return summary(totals / counts, per_point)


def _copy(estimator: Any, random: np.random.RandomState, is_refit: bool) -> Any:
    """An unfitted copy with all its steps seeded. A refit's get new seeds and a random start."""
    copy = clone(estimator, safe=False)
    for key, value in (copy.get_params() if hasattr(copy, "get_params") else {}).items():
        name = key.rpartition("__")[2]
        if name == "random_state" and (is_refit or value is None):
            copy.set_params(**{key: random.randint(2**31)})
        elif name == "init" and is_refit:
            copy.set_params(**{key: "random"})
    return copy


def _graph_for_refits(estimator: Any, X: Data) -> NeighborGraph | None:
    """A graph that is wide enough for any 90% of the rows, or None if the fits cannot share one."""
    if not isinstance(estimator, GraphMethod):
        return None
    check_parameters(estimator)
    n_rows, metric = X.shape[0], estimator._metric()
    count = estimator._shareable_neighbor_count(n_rows)
    if count is None or metric.is_precomputed or metric.name == "gower":
        return None
    rows = check_rows(X, allow_nan=metric.allows_nan, keep_compact=estimator._keeps_compact_rows)
    if metric.fitted_to(rows) is not metric:
        return None
    spare = int(nbinom.isf(_SEARCH_RISK / n_rows, count, 1 - 1 / _FOLDS))
    return shareable_graph(rows, metric, min(count + spare, n_rows - 1), estimator._accuracy())
