"""Runs several methods on one data set, over one neighbour search."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state, get_tags

import manifold_fast as mf
from manifold_fast._base.neighbor_embedder import GraphMethod
from manifold_fast._input.mixed_table import check_rows_under
from manifold_fast._input.parameters import check_parameters, public_function
from manifold_fast._input.rows import check_rows, dense
from manifold_fast._search.accuracy import NEARLY_EXACT
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.metric import Metric
from manifold_fast._search.ties import shareable_graph
from manifold_fast._types import Count, Data, FloatArray, MetricName, Rows, Seed
from manifold_fast.metrics import (
    distance_rank_correlation,
    global_correlation,
    neighbor_recall,
    tearing,
    trustworthiness,
)

_DEFAULT_NEIGHBORS = 15
_JUDGED_NEIGHBORS = 10
# Beyond this many rows the default Isomap takes landmarks, and so stays linear.
_MOST_EXACT_ROWS, _LANDMARKS = 10_000, 500
_COLUMNS = (
    "seconds",
    "neighbor_recall",
    "tearing",
    "global_correlation",
    "trustworthiness",
    "distance_rank_correlation",
)


@dataclass(repr=False)
class Comparison:
    """The result of `compare`. It prints as a table.

    Attributes
    ----------
    estimators, embeddings : dict
        By name, for each method that accepted the data.
    rows : dict
        By name: the seconds and the quality measures, or the ``"refusal"``.
    search_seconds : float
        The time of the shared search, which is in no method's row.
    labels : array-like or None
    """

    estimators: dict[str, Any]
    embeddings: dict[str, FloatArray]
    rows: dict[str, dict[str, Any]]
    search_seconds: float
    labels: Data

    def __repr__(self) -> str:
        width = max(map(len, ["method", *self.rows]))
        lines = ["  ".join(["method".ljust(width), *_COLUMNS])]
        for name, row in self.rows.items():
            cells = [f"{row[key]:{len(key)}.3f}" for key in _COLUMNS if key in row]
            lines.append("  ".join([name.ljust(width), *(cells or [f"refused: {row['refusal']}"])]))
        return "\n".join([*lines, f"(and {self.search_seconds:.3f} s of shared neighbour search)"])

    def to_frame(self) -> Any:
        """The table as a pandas frame, with one row for each method."""
        import pandas as pd

        methods = pd.Index(list(self.rows), name="method")
        return pd.DataFrame(list(self.rows.values()), methods, [*_COLUMNS, "refusal"])

    def plot(self, ax: Any = None) -> Any:
        """Draw the maps in a grid, coloured by the labels. Takes and returns an array of axes."""
        from manifold_fast.plot._grid import grid

        panels = {
            name: (self.embeddings.get(name), _caption(row)) for name, row in self.rows.items()
        }
        return grid(panels, self.labels, ax)


@public_function
def compare(
    X: Data,
    estimators: Sequence[Any] | Mapping[str, Any] | None = None,
    y: Data = None,
    *,
    metric: MetricName = "euclidean",
    sample_size: Count | None = 2000,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Comparison:
    """Embed ``X`` with several methods, and measure their time and their local and global quality.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_samples, n_features)
        Under ``metric="gower"`` it may have text, categories and missing values.
    estimators : sequence of estimators, or mapping from names to them, optional
        Anything with ``fit_transform``; copies are fitted. By default PCA, Isomap, LLE, Laplacian
        eigenmaps, t-SNE, UMAP, and t-SNE with its global term. One that refuses the data
        shows its reason in its row.
    y : array-like of shape (n_samples,), optional
        Colours the plots. Only methods that cannot do without labels are given it.
    metric : str or callable, default="euclidean"
        The distance by which quality is judged, and that the default methods use.
    sample_size : int or None, default=2000
        How many rows are judged, each against all rows. The global correlation takes 1,000.
    random_state : int or RandomState, default=0
        For that sample and the default methods.
    n_jobs : int, optional

    Returns
    -------
    Comparison
        With ``to_frame()``, ``plot()``, ``embeddings`` and ``estimators``. Local quality is taken
        at ten neighbours.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_digits
    >>> result = mf.compare(load_digits().data, [mf.PCA(2), mf.TSNE(random_state=0)])
    >>> max(result.rows, key=lambda name: result.rows[name]["neighbor_recall"])
    'TSNE'
    """
    checked = check_rows_under(metric, X, min_rows=3)
    # Gower's distance depends on the types of the columns, which only the table itself has.
    rows, n_rows = X if metric == "gower" else checked, checked.shape[0]
    methods = _named(_defaults(n_rows, metric, random_state) if estimators is None else estimators)
    if not methods:
        raise ValueError("estimators is empty. Pass at least one, or None for the default methods.")
    start = perf_counter()
    graphs = {} if metric == "gower" else _shared_graphs(rows, methods)
    result = Comparison({}, {}, {}, perf_counter() - start, y)

    seeded: dict[str, Any] = {"metric": metric, "random_state": _one_seed(random_state)}
    judging = {"sample_size": sample_size, **seeded}
    local = {"n_neighbors": min(_JUDGED_NEIGHBORS, (n_rows - 1) // 2), **judging}
    for name, method in methods.items():
        options = {"graph": graphs[name]} if name in graphs else {}
        start = perf_counter()
        try:
            Y = method.fit_transform(rows, y if _needs_labels(method) else None, **options)
            seconds, Y = perf_counter() - start, dense(check_rows(Y, name="Y"))
        except (ValueError, TypeError, MemoryError, RuntimeError) as refusal:
            result.rows[name] = {"refusal": " ".join(str(refusal).split())}
            continue
        result.estimators[name], result.embeddings[name] = method, Y
        result.rows[name] = {
            "seconds": seconds,
            "neighbor_recall": neighbor_recall(rows, Y, **local),
            "tearing": tearing(rows, Y, **local),
            "global_correlation": global_correlation(rows, Y, **seeded),
            "trustworthiness": trustworthiness(rows, Y, **local),
            "distance_rank_correlation": distance_rank_correlation(rows, Y, **judging),
        }
    return result


def _caption(row: dict[str, Any]) -> str:
    if "refusal" in row:
        return row["refusal"]
    return f"{row['seconds']:.2f} s, recall {row['neighbor_recall']:.2f}"


def _needs_labels(method: Any) -> bool:
    if hasattr(method, "steps"):
        return any(_needs_labels(step) for _, step in method.steps)
    if isinstance(method, mf.GraphEmbedding):  # Its graphs may be functions of the labels.
        return True
    return hasattr(method, "__sklearn_tags__") and get_tags(method).target_tags.required


def _one_seed(random_state: Seed) -> int:
    """A fixed seed, so that every method is judged on the same sample."""
    return int(check_random_state(random_state).randint(2**31))


def _defaults(n_rows: int, metric: MetricName, random_state: Seed) -> dict[str, Any]:
    shared: dict[str, Any] = {"metric": metric, "random_state": random_state}
    local = {"n_neighbors": min(_DEFAULT_NEIGHBORS, n_rows - 1), **shared}
    gaussian = {"perplexity": min(30, max(n_rows / 4, 1)), **shared}
    methods = [
        mf.ClassicalMDS(metric=metric) if metric == "precomputed" else mf.PCA(2),
        mf.Isomap(n_landmarks=_LANDMARKS if n_rows > _MOST_EXACT_ROWS else None, **local),
        mf.LocallyLinearEmbedding(**local),
        mf.SpectralEmbedding(**local),
        mf.TSNE(**gaussian),
        mf.UMAP(**local),
    ]
    return _named(methods) | {"TSNE(global_weight=1)": mf.TSNE(global_weight=1, **gaussian)}


def _named(estimators: Sequence[Any] | Mapping[str, Any]) -> dict[str, Any]:
    """Unfitted clones by name. Methods of one class are numbered."""
    if isinstance(estimators, Mapping):
        return {str(name): clone(method, safe=False) for name, method in estimators.items()}
    kinds = [type(method).__name__ for method in estimators]
    names = (
        kind if kinds.count(kind) == 1 else f"{kind} {kinds[: i + 1].count(kind)}"
        for i, kind in enumerate(kinds)
    )
    return _named(dict(zip(names, estimators, strict=True)))


def _shared_graphs(rows: Rows, methods: dict[str, Any]) -> dict[str, NeighborGraph]:
    """Each method's graph, from one search for each metric at the largest width needed."""
    needs: dict[str, tuple[Metric, int]] = {}
    for name, method in methods.items():
        with suppress(ValueError):  # The method's own fit will give the reason.
            if isinstance(method, GraphMethod):
                check_parameters(method)
                if (count := method._shareable_neighbor_count(rows.shape[0])) is not None:
                    needs[name] = method._metric(), count
    graphs: dict[str, NeighborGraph] = {}
    for name, (metric, count) in sorted(needs.items(), key=lambda need: -need[1][1]):
        if alike := [other for other in graphs if _are_equal(needs[other][0], metric)]:
            graphs[name] = graphs[alike[0]]
        elif metric.name not in ("precomputed", "gower"):
            with suppress(ValueError, MemoryError):
                graphs[name] = shareable_graph(rows, metric.fitted_to(rows), count, NEARLY_EXACT)
    return graphs


def _are_equal(first: Metric, second: Metric) -> bool:
    """Whether two metrics are the same. ``==`` fails on parameters that are arrays."""
    return (first.name, first.parameters.keys()) == (second.name, second.parameters.keys()) and all(
        np.array_equal(value, second.parameters[key]) for key, value in first.parameters.items()
    )
