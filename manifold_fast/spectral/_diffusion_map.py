"""Diffusion maps (Coifman and Lafon, 2006)."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
import scipy.sparse as sp

from manifold_fast._graph.components import members_of_pieces
from manifold_fast._graph.graphs import symmetrize
from manifold_fast._input.parameters import check_count
from manifold_fast._linalg.sparse_operators import diagonal_matrix
from manifold_fast._search.accuracy import NEARLY_EXACT, AutoRecall
from manifold_fast._search.graph import NeighborGraph, stored_neighbor_counts
from manifold_fast._search.points import Points, find_points
from manifold_fast._spectral.eigenmaps import (
    Spectrum,
    affinity_pieces,
    degrees_of,
    laplacian_eigenpairs,
    spectrum_of_pieces,
)
from manifold_fast._spectral.localization import (
    LEAST_POINTS,
    SPARE_AXES,
    CollapseError,
    is_collapsed,
    sound_axes,
)
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    Fraction,
    MetricName,
    NonNegative,
    Positive,
    Rows,
    Shape,
    Verbosity,
)
from manifold_fast.spectral._base import NystromEmbedder, heat_exponents, lay_out, median_square

_BANDWIDTH_RANK = 10
# Up to this many rows the kernel has all pairs.
_MOST_ROWS_UNCUT = 1000
# On a surface the default kernel has fallen to 0.002 at this neighbour.
_USUAL_NEIGHBORS = 64


class DiffusionMap(NystromEmbedder):
    """Diffusion maps: coordinates whose distances compare where random walks from two points lead.

    Parameters
    ----------
    n_components : int, default=2
        The number of coordinates.
    epsilon : float, optional
        The kernel is ``exp(-distance**2 / epsilon)``. By default, the median squared distance to
        the tenth neighbour. If that cuts remote points off, or they take over an axis, their
        nearest links are strengthened, and an axis that still shows only a clump is passed over.
    alpha : float, default=1
        How much of the sampling density is removed: 1 leaves only the geometry, and 0 gives the
        plain random walk on the kernel.
    t : float, default=1
        The number of steps of the walk. More steps shrink the finer coordinates.
    n_neighbors : int, optional
        The kernel is zero unless one point is among this many nearest of the other. By default all
        pairs count up to 1,000 rows, and 64 neighbours above that. From 20,000 rows the search may
        miss 1% of the neighbours.
    metric : str or callable, default="euclidean"
        The distance in the kernel.
    metric_params : dict, optional
        Further arguments of the metric.
    recall : float or "auto", default="auto"
        The share of true neighbours that the search must find, from 20,000 rows. "auto" is enough
        to leave the result as good, and 1 is exact.
    n_jobs : int, optional
        The number of threads. By default, all the usable cores.
    verbose : bool, default=False
        Whether to show progress.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
    eigenvalues_ : array of shape (n_components,)
        Those of one step of the walk, descending and without the 1, on the largest connected piece.
    epsilon_ : float
    component_labels_ : array of shape (n_samples,)
        The piece of each row. The walk does not get from one piece to another.

    Examples
    --------
    On a circle, the first two coordinates are a circle again.

    >>> import numpy as np
    >>> import manifold_fast as mf
    >>> angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    >>> Y = mf.DiffusionMap(t=0).fit_transform(np.c_[np.cos(angles), np.sin(angles)])
    >>> np.allclose(np.linalg.norm(Y, axis=1), np.sqrt(2))
    True
    """

    _auto_accuracy = NEARLY_EXACT

    eigenvalues_: Annotated[FloatArray, Shape("components")]
    epsilon_: float
    _n_held: int
    _log_discounts: Annotated[FloatArray, Shape("points")]

    def __init__(
        self,
        n_components: Count = 2,
        *,
        epsilon: Positive | None = None,
        alpha: Fraction = 1.0,
        t: NonNegative = 1,
        n_neighbors: Count | None = None,
        metric: MetricName = "euclidean",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
        recall: AutoRecall = "auto",
    ) -> None:
        self.n_components = n_components
        self.epsilon = epsilon
        self.alpha = alpha
        self.t = t
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.recall = recall

    def _neighbor_count(self, n_rows: int) -> int:
        check_count("n_components", self.n_components, n_rows - 1, f"n_samples={n_rows}")
        if self.n_neighbors is None:
            return n_rows - 1 if n_rows <= _MOST_ROWS_UNCUT else _USUAL_NEIGHBORS
        return super()._neighbor_count(n_rows)

    def _find_points(self, rows: Rows, graph: Data) -> tuple[Points, NeighborGraph]:
        count, metric = self._neighbor_count(rows.shape[0]), self._metric()
        if self.n_neighbors is None and metric.is_precomputed and sp.issparse(rows):
            count = min(count, max(stored_neighbor_counts(rows, skip_self=True).min(), 1))
        return find_points(rows, metric, count, given=graph, accuracy=self._accuracy())

    def _placing_neighbor_count(self) -> int:
        """One more for the loop, unless the rows of a sparse graph may be too short for that."""
        return self._n_fitted_neighbors + (not self._points.is_graph)

    def _embed_single_point(self) -> FloatArray:
        self.epsilon_, self.eigenvalues_ = float(self.epsilon or 1), np.zeros(self.n_components)
        self._n_held, self._log_discounts = 0, np.zeros(1)
        return super()._embed_single_point()

    def _embed(self, points: Points, graph: NeighborGraph, y: Data) -> FloatArray:
        nearest = graph.narrow(min(_BANDWIDTH_RANK, graph.n_neighbors))
        self.epsilon_ = float(self.epsilon or median_square(nearest.distances[:, -1]))
        walk, spectrum = self._solve(graph, nearest)
        shares = spectrum.shares()
        self.eigenvalues_ = 1 - spectrum.values[shares.argmax()]
        # Each eigenvector gets unit variance under its piece's stationary distribution.
        volumes = np.bincount(spectrum.labels, degrees_of(walk))
        scales = np.sqrt(volumes * shares)[:, None] * np.abs(1 - spectrum.values) ** self.t
        layout, extension = lay_out(spectrum, scales)
        self._set_pieces(spectrum.labels, extension)
        return layout

    def _solve(self, graph: NeighborGraph, nearest: NeighborGraph) -> tuple[sp.csr_array, Spectrum]:
        """The walk and its spectrum. Only the default kernel is repaired."""
        self._n_held = 0
        walk = self._normalized_kernel(graph)
        labels = affinity_pieces(walk)
        cuts_points_off = (labels[nearest.indices] != labels[:, None]).any()
        if self.epsilon is not None or not cuts_points_off:
            spectrum = spectrum_of_pieces(walk, self.n_components, labels=labels)
            if not _collapsed_pieces(spectrum):
                return walk, spectrum
        if self.epsilon is None:
            for n_held, has_loops in _repairs(nearest.n_neighbors, graph.n_neighbors):
                self._n_held = n_held
                walk = self._normalized_kernel(graph, has_loops=has_loops)
                spectrum = _sound_spectrum(walk, self.n_components)
                if not _collapsed_pieces(spectrum):
                    return walk, spectrum
        raise CollapseError("Raise epsilon, lower alpha, or use SpectralEmbedding.")

    def _normalized_kernel(self, graph: NeighborGraph, *, has_loops: bool = True) -> sp.csr_array:
        """The weights of the walk, with the density discounted at both ends."""
        weights = np.exp(heat_exponents(graph.distances, self.epsilon_, self._n_held))
        kernel = symmetrize(graph.indices, weights, "max")
        if has_loops:
            kernel = kernel + diagonal_matrix(np.ones(graph.n_samples))
        discounts = degrees_of(kernel) ** -float(self.alpha)
        self._log_discounts = np.log(discounts)
        kernel.data *= np.repeat(discounts, np.diff(kernel.indptr)) * discounts[kernel.indices]
        return kernel

    def _place(self, rows: Rows, neighbors: NeighborGraph) -> FloatArray:
        exponents = heat_exponents(neighbors.distances, self.epsilon_, self._n_held)
        return self._extend(neighbors, exponents + self._log_discounts[neighbors.indices])


def _repairs(n_nearest: int, n_neighbors: int) -> Iterator[tuple[int, bool]]:
    """How many links of each point are strengthened, and whether it keeps its loop, in turn."""
    yield n_nearest, True
    # Once its dense neighbours are discounted, a remote point's loop can trap the walk.
    yield n_nearest, False
    # So can the links among the few points of one long tail.
    n_held = n_nearest
    while n_held < min(n_neighbors, _USUAL_NEIGHBORS):
        n_held = min(2 * n_held, n_neighbors)
        yield n_held, False


def _collapsed_pieces(spectrum: Spectrum) -> list[int]:
    return [
        piece
        for piece, members in enumerate(members_of_pieces(spectrum.labels))
        if len(members) >= LEAST_POINTS and is_collapsed(spectrum.vectors[members])
    ]


def _sound_spectrum(walk: sp.csr_array, count: int) -> Spectrum:
    """Passes over the eigenvectors of small clumps that the walk hardly leaves."""
    spectrum = spectrum_of_pieces(walk, count)
    for piece in _collapsed_pieces(spectrum):
        members = np.flatnonzero(spectrum.labels == piece)
        values, vectors = laplacian_eigenpairs(walk[members][:, members], count + SPARE_AXES)
        axes = sound_axes(vectors, count)
        spectrum.values[piece], spectrum.vectors[members] = values[axes], vectors[:, axes]
    return spectrum
