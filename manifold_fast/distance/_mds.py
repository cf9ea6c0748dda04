"""Metric and non-metric multidimensional scaling (Kruskal 1964)."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from sklearn.utils import Tags

from manifold_fast._base.dissimilarity_embedder import DissimilarityEmbedder
from manifold_fast._graph.dissimilarities import Dissimilarities
from manifold_fast._graph.extension import SNAP_RADIUS, snap
from manifold_fast._layout.smacof import fit_stress, require_stress_memory
from manifold_fast._layout.stress import OrdinalStress, place_by_stress
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    MetricName,
    NonNegative,
    Rows,
    Seed,
    Shape,
    Verbosity,
)


class MDS(DissimilarityEmbedder):
    """Multidimensional scaling: coordinates whose distances match the dissimilarities.

    Minimises the stress, the weighted sum of squared errors over all pairs, by SMACOF.

    Parameters
    ----------
    metric_mds : bool, default=True
        False matches only the order of the dissimilarities.
    n_init : int, default=1
        The number of starts, of which the best is kept. All but the first are random.
    init : {"classical_mds", "random"}, default="classical_mds"
        The first start.
    max_iter : int, default=300
        The most steps from one start.
    eps : float, default=1e-6
        Stop when a step lowers the stress by less than this share of the squared distances.
    random_state : int, RandomState or None, default=None
        Draws the random starts.
    metric : str or callable, default="euclidean"
        Any metric that scikit-learn knows, a function of two rows, or "precomputed". In a
        precomputed matrix, NaN marks a missing pair.
    normalized_stress : bool or "auto", default="auto"
        Report Kruskal's Stress-1 in place of the raw stress. "auto" does so if not ``metric_mds``.

    Attributes
    ----------
    stress_ : float
    dissimilarity_matrix_ : array of shape (n_samples, n_samples)
    n_iter_ : int
        The number of steps from the best start.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_iris
    >>> model = mf.MDS(normalized_stress=True).fit(load_iris().data)
    >>> round(model.stress_, 2)
    0.03
    """

    stress_: float
    n_iter_: int
    # The monotone map of a non-metric fit, from dissimilarities to distances in the layout.
    _levels: Annotated[FloatArray, Shape("knots")] | None
    _targets: Annotated[FloatArray, Shape("knots")] | None

    def __init__(
        self,
        n_components: Count = 2,
        *,
        metric_mds: bool = True,
        n_init: Count = 1,
        init: Literal["classical_mds", "random"] = "classical_mds",
        max_iter: Count = 300,
        verbose: Verbosity = 0,
        eps: NonNegative = 1e-6,
        n_jobs: int | None = None,
        random_state: Seed = None,
        metric: MetricName = "euclidean",
        metric_params: dict[str, Any] | None = None,
        normalized_stress: bool | Literal["auto"] = "auto",
    ) -> None:
        self.n_components = n_components
        self.metric_mds = metric_mds
        self.n_init = n_init
        self.init = init
        self.max_iter = max_iter
        self.verbose = verbose
        self.eps = eps
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.metric = metric
        self.metric_params = metric_params
        self.normalized_stress = normalized_stress

    def fit(self, X: Data, y: Data = None, init: Data = None, *, weights: Data = None) -> Self:
        """Fit to the rows of ``X``.

        ``init`` gives starting coordinates, which overrule the parameters ``init`` and
        ``n_components``. ``weights`` is a symmetric matrix with the weight of each pair.
        """
        with self._fitting(X) as rows:
            self._fit(rows, y, init, weights)
        return self

    def fit_transform(
        self, X: Data, y: Data = None, init: Data = None, *, weights: Data = None
    ) -> FloatArray:
        """Fit to the rows of ``X``, as `fit` does, and return their coordinates."""
        return self.fit(X, y, init, weights=weights).embedding_.copy()

    def _fit(self, rows: Rows, y: Data, init: Data = None, weights: Data = None) -> None:
        n_bytes, is_weighted = rows.dtype.itemsize, weights is not None
        require_stress_memory(
            rows.shape[0], n_bytes, is_metric=self.metric_mds, is_weighted=is_weighted
        )
        self._training = Dissimilarities.of(rows, self._metric())
        stress, fit, self.stress_ = fit_stress(
            self._training.matrix,
            weights,
            init,
            is_metric=self.metric_mds,
            is_classical=self.init == "classical_mds",
            n_components=self.n_components,
            n_init=self.n_init,
            max_iter=self.max_iter,
            eps=self.eps,
            random_state=self.random_state,
            normalized=self.normalized_stress,
            ties_duplicates=True,
        )
        self.embedding_, self.n_iter_ = fit.layout.astype(rows.dtype, copy=False), fit.n_iter
        self._levels, self._targets = (
            stress.curve(fit.layout) if isinstance(stress, OrdinalStress) else (None, None)
        )

    def _transform(self, rows: Rows) -> FloatArray:
        if self._training.metric.is_precomputed and isinstance(rows, np.ndarray):
            is_unknown = np.isnan(rows).all(axis=1)
            if is_unknown.any():
                raise ValueError(f"Row {is_unknown.argmax()} is all NaN: nothing can place it.")
        return self._training.map_blocks(self._place, rows)

    def _place(self, distances: FloatArray) -> FloatArray:
        neighbors = _nearest_two(distances)
        starts = self.embedding_[neighbors.indices[:, 0]]
        placed = place_by_stress(self._targets_of(distances), self.embedding_, starts)
        return snap(placed, neighbors, self.embedding_, SNAP_RADIUS)

    def _targets_of(self, distances: FloatArray) -> FloatArray:
        if self._levels is None or self._targets is None:
            return distances
        # Past the largest dissimilarity of the fit, the map goes on in proportion.
        beyond = np.maximum(distances / (self._levels[-1] or 1), 1)
        return np.interp(distances, np.r_[0, self._levels], np.r_[0, self._targets]) * beyond

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan |= self.metric == "precomputed"
        return tags


def _nearest_two(distances: FloatArray) -> NeighborGraph:
    """The nearest training row, and the distance to the next that is no duplicate of it."""
    known = np.where(np.isnan(distances), np.inf, distances)
    nearest, least = known.argmin(axis=1), known.min(axis=1)
    second = known.min(axis=1, where=known > least[:, None], initial=np.inf)
    second = np.where(np.isfinite(second), second, least)
    return NeighborGraph(np.c_[nearest, nearest], np.c_[least, second])
