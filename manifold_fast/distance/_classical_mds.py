"""Classical scaling (Torgerson 1952), with landmarks (de Silva, Tenenbaum 2004)."""

from typing import Annotated, Any

import numpy as np

from manifold_fast._base.dissimilarity_embedder import DissimilarityEmbedder
from manifold_fast._graph.dissimilarities import Dissimilarities
from manifold_fast._graph.landmarks import choose_landmarks
from manifold_fast._input.memory import require_memory
from manifold_fast._input.parameters import check_count
from manifold_fast._linalg.centred_rows import project
from manifold_fast._linalg.columns import leading_signs
from manifold_fast._linalg.principal_axes import principal_axes
from manifold_fast._search.metric import Metric
from manifold_fast._spectral.classical_scaling import (
    Triangulation,
    classical_scaling,
    on_principal_axes,
)
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    IndexArray,
    MetricName,
    Rows,
    Seed,
    Shape,
    Verbosity,
)


class ClassicalMDS(DissimilarityEmbedder):
    """Classical multidimensional scaling, also called principal coordinates analysis.

    Finds the coordinates whose inner products best match those that the distances imply. For
    Euclidean rows these are the principal components, and no distance is ever computed.

    Parameters
    ----------
    n_components : int, default=2
        The number of coordinates. Those with no positive eigenvalue are zero.
    n_landmarks : int, optional
        Scale only this many random rows, and place the rest from their distances to those.
        Time and memory are then linear in the number of rows.
    random_state : int, RandomState or None, default=None
        Chooses the landmarks.

    Attributes
    ----------
    eigenvalues_ : array of shape (n_components,)
        The largest eigenvalues of the doubly centred matrix, which are the sums of squares of the
        coordinates where they are positive.
    landmark_indices_ : array of shape (n_landmarks,) or None
    dissimilarity_matrix_ : array of shape (n_samples, n_samples)
        Computed when it is first read, if the fit did not need it.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> distances = [[0, 3, 5], [3, 0, 4], [5, 4, 0]]
    >>> Y = mf.ClassicalMDS(metric="precomputed").fit_transform(distances)
    >>> round(float(((Y[0] - Y[2]) ** 2).sum() ** 0.5), 6)
    5.0
    """

    eigenvalues_: Annotated[FloatArray, Shape("components")]
    landmark_indices_: Annotated[IndexArray, Shape("landmarks", below="rows")] | None
    # New rows are triangulated, or else they are Euclidean and are projected.
    _triangulation: Triangulation | None
    _mean: Annotated[FloatArray, Shape("features")] | None
    _axes: Annotated[FloatArray, Shape("features", "components")] | None

    def __init__(
        self,
        n_components: Count = 2,
        *,
        metric: MetricName = "euclidean",
        metric_params: dict[str, Any] | None = None,
        n_landmarks: Count | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
    ) -> None:
        self.n_components = n_components
        self.metric = metric
        self.metric_params = metric_params
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _fit(self, rows: Rows, y: Data) -> FloatArray:
        n_rows = rows.shape[0]
        check_count("n_components", self.n_components, n_rows, f"n_samples={n_rows}")
        self._training = Dissimilarities.of(rows, self._metric())
        self.landmark_indices_ = self._triangulation = self._mean = self._axes = None
        if self.n_landmarks is None and self._training.metric == Metric():
            layout = self._project(rows)
        else:
            if self.n_landmarks is None:
                scaling = classical_scaling(self._training.matrix, self.n_components)
            else:
                self._triangulation = self._scale_landmarks(self.n_landmarks)
                scaling = on_principal_axes(
                    self._transform(self._training.rows), self._triangulation
                )
            layout, self.eigenvalues_ = scaling.layout, scaling.eigenvalues
            self._triangulation = scaling.triangulation
        self.embedding_ = layout.astype(rows.dtype, copy=False)
        return self.embedding_

    def _project(self, rows: Rows) -> FloatArray:
        found = principal_axes(rows, min(self.n_components, rows.shape[1]))
        n_null = self.n_components - len(found.singular_values)
        axes = np.pad(found.axes * (found.singular_values > 0), ((0, 0), (0, n_null)))
        scores = project(rows, found.mean, axes)
        signs = leading_signs(scores)
        self._mean, self._axes = found.mean, axes * signs
        self.eigenvalues_ = np.pad(found.singular_values**2, (0, n_null))
        return scores * signs

    def _scale_landmarks(self, count: int) -> Triangulation:
        check_count("n_components", self.n_components, count - 1, f"n_landmarks={count}")
        landmarks = choose_landmarks(np.arange(len(self._training)), count, self.random_state)
        require_memory(8 * len(landmarks) ** 2, "Scaling these landmarks", "Lower n_landmarks.")
        self.landmark_indices_ = landmarks
        return classical_scaling(self._training.among(landmarks), self.n_components).triangulation

    def _transform(self, rows: Rows) -> FloatArray:
        if self._triangulation is None:
            assert self._mean is not None and self._axes is not None  # noqa: PT018
            return project(rows, self._mean, self._axes)
        return self._training.map_blocks(self._triangulation.place, rows, self.landmark_indices_)
