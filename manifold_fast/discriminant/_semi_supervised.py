"""Discriminants that also learn from unlabelled rows (Song, Nie, Zhang and Xiang, 2008)."""

from typing import Literal

from manifold_fast._base.graph_projector import GraphProjector
from manifold_fast._base.supervised import Supervised
from manifold_fast._search.accuracy import AutoRecall
from manifold_fast._subspace.feature_spaces import Landmarks
from manifold_fast._subspace.kernels import KernelName
from manifold_fast._subspace.ridge import Ridge
from manifold_fast._subspace.semi_supervised import graph_purity, semi_supervised_scatters
from manifold_fast._types import (
    Count,
    Data,
    MetricName,
    NonNegative,
    Positive,
    Rows,
    Seed,
    Verbosity,
)


class SemiSupervisedLDA(Supervised, GraphProjector):
    """LDA whose axes also vary smoothly over a neighbour graph of all rows.

    A label of -1 marks an unlabelled row. The axes are top(Sb, Sw + R + ridge).

    Parameters
    ----------
    n_components : int or None, default=None
        At most, and by default, one fewer than the classes.
    smoothness : float or "auto", default="auto"
        The weight of the graph's roughness R, scaled so that at 1 it has the trace of the labelled
        rows' total scatter. "auto" is at most 1, and falls steeply as edges join classes.
    n_neighbors : int or None, default=None
        The neighbours of each row in the graph. The default is 8.

    Attributes
    ----------
    smoothness_ : float
        The weight that was used.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> y[1::2] = -1
    >>> mf.SemiSupervisedLDA().fit_transform(X, y).shape
    (150, 2)
    """

    _allows_unlabelled = True
    _default_neighbors = 8

    smoothness_: float

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        smoothness: NonNegative | Literal["auto"] = "auto",
        n_neighbors: Count | None = None,
        metric: MetricName = "euclidean",
        ridge: Ridge = "auto",
        kernel: KernelName | None = None,
        gamma: Positive | None = None,
        degree: NonNegative = 3,
        coef0: float = 1,
        n_landmarks: Landmarks = "auto",
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
        recall: AutoRecall = "auto",
    ) -> None:
        self.n_components = n_components
        self.smoothness = smoothness
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.ridge = ridge
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.recall = recall

    def _fit(self, rows: Rows, y: Data, graph: Data = None) -> None:
        codes, n_classes = self._encode(y, rows.shape[0]), len(self.classes_)
        count = self._count_components(len(codes), n_classes, n_classes - 1)
        space, points, neighbors = self._space_and_neighbors(rows, graph, codes)
        mean, scatters, roughness = semi_supervised_scatters(space, points, neighbors, codes)
        purity = graph_purity(points, neighbors, codes)
        self.smoothness_ = purity if self.smoothness == "auto" else float(self.smoothness)
        noise = scatters.within_plus(self.ridge, self._ridge_floor) + self.smoothness_ * roughness
        axes = scatters.fisher_axes(noise, count)
        self._set_axes(space.back_project, mean, axes, count)


class SemiSupervisedMMC(Supervised, GraphProjector):
    """The maximum margin criterion, with axes that vary smoothly over a graph of all rows.

    A label of -1 marks an unlabelled row. The axes are top(Sb - beta Sw - R), and are orthonormal.

    Parameters
    ----------
    n_components : int or None, default=None
        By default one fewer than the classes. It may be more.
    smoothness : float or "auto", default="auto"
        The weight of the graph's roughness R, scaled so that at 1 it has the trace of the labelled
        rows' total scatter. "auto" is at most 0.5, and falls steeply as edges join classes.
    n_neighbors : int or None, default=None
        The neighbours of each row in the graph. The default is 8.
    beta : float, default=1.0
        The weight of the scatter within classes.

    Attributes
    ----------
    smoothness_ : float
        The weight that was used.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> y[1::2] = -1
    >>> mf.SemiSupervisedMMC().fit_transform(X, y).shape
    (150, 2)
    """

    _allows_unlabelled = True
    _default_neighbors = 8

    smoothness_: float

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        smoothness: NonNegative | Literal["auto"] = "auto",
        n_neighbors: Count | None = None,
        metric: MetricName = "euclidean",
        beta: float = 1.0,
        kernel: KernelName | None = None,
        gamma: Positive | None = None,
        degree: NonNegative = 3,
        coef0: float = 1,
        n_landmarks: Landmarks = "auto",
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
        recall: AutoRecall = "auto",
    ) -> None:
        self.n_components = n_components
        self.smoothness = smoothness
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.beta = beta
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.recall = recall

    def _fit(self, rows: Rows, y: Data, graph: Data = None) -> None:
        codes, n_classes = self._encode(y, rows.shape[0]), len(self.classes_)
        count = self._count_components(len(codes), n_classes)
        space, points, neighbors = self._space_and_neighbors(rows, graph, codes)
        mean, scatters, roughness = semi_supervised_scatters(space, points, neighbors, codes)
        purity = graph_purity(points, neighbors, codes)
        self.smoothness_ = purity / 2 if self.smoothness == "auto" else float(self.smoothness)
        margin = scatters.between - self.beta * scatters.within
        axes = scatters.top_axes(margin - self.smoothness_ * roughness, count)
        self._set_axes(space.back_project, mean, axes, count)
