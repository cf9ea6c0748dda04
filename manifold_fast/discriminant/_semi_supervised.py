"""Discriminants that also learn from unlabelled rows (Song, Nie, Zhang and Xiang, 2008)."""

from abc import abstractmethod

import numpy as np
import scipy.sparse as sp

from manifold_fast._base.graph_projector import GraphProjector, features_of
from manifold_fast._base.supervised import Supervised
from manifold_fast._graph.symmetrize import symmetrize
from manifold_fast._input.labels import UNLABELLED
from manifold_fast._linalg.moments import Moments
from manifold_fast._search.accuracy import AutoRecall
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._subspace.class_scatters import ClassScatters
from manifold_fast._subspace.feature_spaces import Landmarks
from manifold_fast._subspace.graph_embedding import Span, laplacian
from manifold_fast._subspace.kernels import KernelName
from manifold_fast._subspace.ridge import Ridge
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    MetricName,
    NonNegative,
    Positive,
    Rows,
    Seed,
    Verbosity,
)


class _SemiSupervised(Supervised, GraphProjector):
    """The scatters come from the labelled rows, and the roughness R = X'LX from all rows."""

    _allows_unlabelled = True
    _default_neighbors = 8

    @abstractmethod
    def _axes(self, scatters: ClassScatters, roughness: FloatArray, count: int) -> FloatArray:
        """Up to ``count`` axes. The roughness already has its weight."""

    def _most_components(self) -> float:
        return np.inf

    def _fit(self, rows: Rows, y: Data, graph: Data = None) -> None:
        codes, n_rows = self._encode(y, rows.shape[0]), rows.shape[0]
        count = self._count_components(n_rows, len(self.classes_) - 1, self._most_components())
        space, points, neighbors = self._space_and_neighbors(rows, graph)
        span = Span.of(features_of(points, space))
        labelled = codes != UNLABELLED
        moments = Moments.of(space.features[labelled], codes[labelled], len(self.classes_))
        scatters = ClassScatters.of(moments, span.basis)
        roughness = span.scatter(_normalized_laplacian(neighbors))
        roughness *= self.smoothness * scatters.total.trace() / (roughness.trace() or 1)
        self._set_axes(space.lift, span.mean, self._axes(scatters, roughness, count), count)


def _normalized_laplacian(neighbors: NeighborGraph) -> sp.csr_array:
    weights = symmetrize(neighbors.indices, np.ones(neighbors.indices.shape), "max")
    scales = sp.diags_array(np.maximum(weights.sum(axis=1), 1) ** -0.5)
    return sp.csr_array(scales @ laplacian(weights) @ scales)


class SemiSupervisedLDA(_SemiSupervised):
    """LDA whose axes also vary smoothly over a neighbour graph of all rows.

    A label of -1 marks an unlabelled row. The axes are top(Sb, Sw + R + ridge).

    Parameters
    ----------
    n_components : int or None, default=None
        At most, and by default, one fewer than the classes.
    smoothness : float, default=1.0
        The weight of the graph's roughness R, scaled so that at 1 it has the trace of the labelled
        rows' total scatter.
    n_neighbors : int or None, default=None
        The neighbours of each row in the graph. The default is 8.
    metric : str or callable, default="euclidean"
        The distance that picks neighbours.
    ridge : float or "auto", default="auto"
        Added to the diagonal of the scatter that is minimised, as a multiple of the mean eigenvalue
        of the total scatter. "auto" estimates it from the spectrum.
    kernel : str, callable or None, default=None
        Gives the kernel form. The choices are those of `KernelPCA`.
    gamma : float or None, default=None
        The kernel's coefficient. By default it comes from the data, as in `KernelPCA`.
    degree : float, default=3
        The degree of the polynomial kernel.
    coef0 : float, default=1
        The constant of the polynomial and sigmoid kernels.
    n_landmarks : int, "auto" or None, default="auto"
        The rows on which the kernel is expanded. None takes all; "auto" takes 1,500 if there are
        more than 3,000.
    random_state : int, RandomState or None, default=None
        Seeds the choice of landmarks.
    recall : float or "auto", default="auto"
        The share of true neighbours that the search must find, from 20,000 rows. "auto" is enough
        to leave the result as good, and 1 is exact.
    n_jobs : int or None, default=None
        The number of threads. None uses every available core.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    components_ : array of shape (n_components, n_features)
    mean_ : array of shape (n_features,)
        These two exist only without a kernel.
    classes_ : array of shape (n_classes,)

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> y[1::2] = -1
    >>> mf.SemiSupervisedLDA().fit_transform(X, y).shape
    (150, 2)
    """

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        smoothness: NonNegative = 1.0,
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

    def _most_components(self) -> float:
        return len(self.classes_) - 1

    def _axes(self, scatters: ClassScatters, roughness: FloatArray, count: int) -> FloatArray:
        noise = scatters.within_plus(self.ridge, self._least_ridge) + roughness
        return scatters.fisher_axes(noise, count)


class SemiSupervisedMMC(_SemiSupervised):
    """The maximum margin criterion, with axes that vary smoothly over a graph of all rows.

    A label of -1 marks an unlabelled row. The axes are top(Sb - beta Sw - R), and are orthonormal.

    Parameters
    ----------
    n_components : int or None, default=None
        By default one fewer than the classes. It may be more.
    smoothness : float, default=0.5
        The weight of the graph's roughness R, scaled so that at 1 it has the trace of the labelled
        rows' total scatter.
    n_neighbors : int or None, default=None
        The neighbours of each row in the graph. The default is 8.
    metric : str or callable, default="euclidean"
        The distance that picks neighbours.
    beta : float, default=1.0
        The weight of the scatter within classes.
    kernel : str, callable or None, default=None
        Gives the kernel form. The choices are those of `KernelPCA`.
    gamma : float or None, default=None
        The kernel's coefficient. By default it comes from the data, as in `KernelPCA`.
    degree : float, default=3
        The degree of the polynomial kernel.
    coef0 : float, default=1
        The constant of the polynomial and sigmoid kernels.
    n_landmarks : int, "auto" or None, default="auto"
        The rows on which the kernel is expanded. None takes all; "auto" takes 1,500 if there are
        more than 3,000.
    random_state : int, RandomState or None, default=None
        Seeds the choice of landmarks.
    recall : float or "auto", default="auto"
        The share of true neighbours that the search must find, from 20,000 rows. "auto" is enough
        to leave the result as good, and 1 is exact.
    n_jobs : int or None, default=None
        The number of threads. None uses every available core.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    components_ : array of shape (n_components, n_features)
    mean_ : array of shape (n_features,)
        These two exist only without a kernel.
    classes_ : array of shape (n_classes,)

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> y[1::2] = -1
    >>> mf.SemiSupervisedMMC().fit_transform(X, y).shape
    (150, 2)
    """

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        smoothness: NonNegative = 0.5,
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

    def _axes(self, scatters: ClassScatters, roughness: FloatArray, count: int) -> FloatArray:
        margin = scatters.between - self.beta * scatters.within
        return scatters.top_axes(margin - roughness, count)
