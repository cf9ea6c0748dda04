"""PHATE (Moon et al., 2019)."""

from typing import Annotated, Any, Literal

import scipy.sparse as sp
from sklearn.utils import check_random_state

from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._graph.barycentric import single_point_embedding
from manifold_fast._graph.components import component_labels
from manifold_fast._graph.extension import Embedding
from manifold_fast._input.memory import require_memory
from manifold_fast._input.parameters import check_count
from manifold_fast._layout.stress import MetricStress
from manifold_fast._search.accuracy import Accuracy, AutoRecall
from manifold_fast._search.graph import NeighborGraph, stored_neighbor_counts
from manifold_fast._search.points import Points, find_points
from manifold_fast._spectral.classical_scaling import classical_scaling
from manifold_fast._spectral.entropy import entropy_knee
from manifold_fast._spectral.potential import (
    TransitionExtension,
    decay_kernel,
    landmark_walk,
    potential_distances,
    smooth_along,
    transitions_of,
)
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    MetricName,
    Positive,
    Range,
    Rows,
    Seed,
    Verbosity,
)

# By default the kernel is cut off at this multiple of ``knn``.
_REACH = 8
# Of SMACOF.
_MOST_STEPS, _TOLERANCE = 300, 1e-6
# Three powers of the walk, and room for the distances.
_BYTES_PER_PAIR = 20


class PHATE(NeighborEmbedder):
    """PHATE: metric MDS of the potentials of a random walk. It shows trajectories and branches.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the map.
    knn : int, default=5
        A row's bandwidth is its distance to the neighbour of this rank.
    decay : float, default=40
        The kernel is ``exp(-(distance / bandwidth) ** decay)``.
    n_landmark : int or None, default=2000
        Above this many rows, the walk runs between at most this many groups of rows. None never
        groups them, and takes cubic time.
    t : int or "auto", default="auto"
        The number of steps of the walk. More steps remove more noise, and more detail. "auto" is
        the knee of the walk's von Neumann entropy.
    gamma : float, default=1
        The potential of a probability: its logarithm at 1, its root at 0, and itself at -1.
    knn_max : int, optional
        The kernel is zero beyond this many neighbours; by default ``8 * knn``.
    mds : {"metric", "classic"}, default="metric"
        "classic" stops at the classical scaling from which metric MDS starts.
    metric : str or callable, default="euclidean"
        The distance in the kernel, or "precomputed".
    metric_params : dict, optional
        Further arguments of the metric.
    random_state : int or RandomState, default=0
        Seeds the estimate of the entropy of a walk on over 800 rows or groups. A given ``t``
        does not use it.

    Attributes
    ----------
    t_ : int
        The number of steps that the walk took.
    component_labels_ : array of shape (n_samples,)
        The connected component of each row. The walk does not get from one to another.

    Examples
    --------
    >>> import numpy as np
    >>> import manifold_fast as mf
    >>> time = np.linspace(0, 12, 300)
    >>> Y = mf.PHATE().fit_transform(helix := np.c_[np.cos(time), np.sin(time), time / 4])
    >>> mf.metrics.tearing(helix, Y) < 0.01
    True
    """

    _reads_only_distances = _keeps_compact_rows = True
    _auto_accuracy = Accuracy(0.95, n_nearest=10, aim=0.99)

    t_: int

    def __init__(
        self,
        n_components: Count = 2,
        *,
        knn: Count = 5,
        decay: Positive = 40,
        n_landmark: Annotated[int, Range(10, open_high=True)] | None = 2000,
        t: Count | Literal["auto"] = "auto",
        gamma: Annotated[float, Range(-1, 1)] = 1,
        knn_max: Count | None = None,
        mds: Literal["metric", "classic"] = "metric",
        metric: MetricName = "euclidean",
        metric_params: dict[str, Any] | None = None,
        recall: AutoRecall = "auto",
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
    ) -> None:
        self.n_components = n_components
        self.knn = knn
        self.decay = decay
        self.n_landmark = n_landmark
        self.t = t
        self.gamma = gamma
        self.knn_max = knn_max
        self.mds = mds
        self.metric = metric
        self.metric_params = metric_params
        self.recall = recall
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _embed(self, points: Points, graph: NeighborGraph, y: Data) -> Embedding:
        if len(points) == 1:
            self.t_ = 1 if self.t == "auto" else int(self.t)
            return single_point_embedding(self.n_components)
        kernel = decay_kernel(graph, self.knn, self.decay)
        if self.n_landmark is None or len(points) <= self.n_landmark:
            layout = self._scaled_potentials(kernel)
        else:
            affinity, to_landmarks = landmark_walk(kernel, self.n_landmark)
            layout = smooth_along(kernel, to_landmarks @ self._scaled_potentials(affinity))
        labels = component_labels(kernel)
        extension = TransitionExtension(graph.n_neighbors, labels, self.knn, self.decay)
        return Embedding(layout, labels, extension)

    def _scaled_potentials(self, affinity: sp.csr_array) -> FloatArray:
        """The coordinates of the states of the walk on these affinities."""
        size = affinity.shape[0]
        advice = "Lower n_landmark, or raise knn to join the graph's components."
        require_memory(_BYTES_PER_PAIR * size**2, f"A walk on {size:,} states", advice)
        if self.t == "auto":
            self.t_ = entropy_knee(transitions_of(affinity), check_random_state(self.random_state))
        else:
            self.t_ = int(self.t)
        distances = potential_distances(affinity, self.t_, self.gamma)
        start = classical_scaling(distances, self.n_components).layout
        if self.mds == "classic" or not start.any():
            return start
        return MetricStress(distances, None).minimize(start, _MOST_STEPS, _TOLERANCE).layout

    def _neighbor_count(self, n_rows: int) -> int:
        check_count("knn", self.knn, n_rows - 1, f"n_samples={n_rows}")
        check_count("knn", self.knn, self.knn_max or self.knn, f"knn_max={self.knn_max}")
        return min(self.knn_max or _REACH * self.knn, n_rows - 1)

    def _find_points(self, rows: Rows, graph: Data) -> tuple[Points, NeighborGraph]:
        count, metric = self._neighbor_count(rows.shape[0]), self._metric()
        if self.knn_max is None and metric.is_precomputed and sp.issparse(rows):
            count = min(count, max(stored_neighbor_counts(rows, skip_self=True).min(), self.knn))
        return find_points(
            rows, metric, count, given=graph, accuracy=self._accuracy(), may_borrow=True
        )
