"""Manifold charting (Brand, 2002), with a mixture of probabilistic PCA components as the charts."""

import numpy as np
from sklearn.utils import check_random_state

from manifold_fast._graph.graphs import symmetrize
from manifold_fast._input.centring import power_of_two
from manifold_fast._input.memory import require_memory
from manifold_fast._linalg.centred_rows import CentredRows
from manifold_fast._linalg.columns import fix_signs
from manifold_fast._linalg.eigenpairs import dense_eigenpairs
from manifold_fast._spectral.alignment import NO_EXTENT, Aligned, Patches
from manifold_fast._spectral.charts import fit_charts
from manifold_fast._spectral.localization import SPARE_AXES, sound_axes
from manifold_fast._types import Count, FloatArray, IndexArray, Seed, Verbosity
from manifold_fast.local._base import LocalEmbedder

# A chart starts with at least this many points for each number that fixes it along one axis.
_POINTS_PER_COEFFICIENT = 4


class ManifoldCharting(LocalEmbedder):
    """Manifold charting: flat charts cover the data, and affine maps join them into one.

    Parameters
    ----------
    n_components : int, default=2
        The dimension of the charts, and of the embedding.
    n_charts : int, default=20
        The most charts in each connected piece. Each must be small enough to be nearly flat. A
        small piece gets fewer, and so does one whose map would collapse.
    n_neighbors : int, optional
        The neighbours that define connected pieces, keep the starting charts from bridging folds,
        make charts overlap, and place new rows. By default 12, or more for many components.
    random_state : int or RandomState, optional
        Seeds the starting charts.
    n_jobs : int, optional
        The number of threads. By default, all the usable cores.
    verbose : bool, default=False
        Whether to show progress.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
        Orthonormal columns, if the neighbour graph is connected.
    reconstruction_error_ : float
        The sum of the squared distances between each point and where its charts put it.
    component_labels_ : array of shape (n_samples,)
        The piece of the neighbour graph that each row was embedded with.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import make_s_curve
    >>> X, position = make_s_curve(1000, random_state=0)
    >>> mf.ManifoldCharting(random_state=0).fit_transform(X).shape
    (1000, 2)
    """

    def __init__(
        self,
        n_components: Count = 2,
        *,
        n_charts: Count = 20,
        n_neighbors: Count | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
    ) -> None:
        self.n_components = n_components
        self.n_charts = n_charts
        self.n_neighbors = n_neighbors
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _least_neighbors(self) -> int:
        return 1

    def _embed_piece(self, patches: Patches, n_components: int) -> Aligned:
        rows, random = _centred_rows(patches), check_random_state(self.random_state)
        n_dimensions = min(n_components, len(rows.remainder))
        room = len(patches) // (_POINTS_PER_COEFFICIENT * (n_dimensions + 1))
        n_charts = max(min(self.n_charts, room), 1)
        n_bytes = 40 * n_charts * (n_dimensions + 1) * sum(rows.stored.shape)
        require_memory(n_bytes, f"Fitting {n_charts} charts", "Lower n_charts.")

        while True:
            charts = fit_charts(rows, _cells(patches, n_charts, random), n_dimensions, random)
            aligned = _align(patches, charts.coordinates(rows), charts.posteriors)
            # A chart on a few outlying points can take an axis. Larger charts hold them in.
            if n_charts == 1 or not patches.collapse_in(aligned.vectors):
                break
            n_charts //= 2
        patches.refuse_collapse(aligned.vectors)
        return aligned


def _align(patches: Patches, coordinates: FloatArray, posteriors: FloatArray) -> Aligned:
    # In many dimensions posteriors are all or nothing, and charts would share no points.
    means = patches.matrix(np.full(patches.indices.shape, 1 / patches.indices.shape[1]))
    vectors, errors, count = _connect(coordinates, (means @ posteriors.T).T)
    axes: IndexArray = np.arange(count)
    if patches.collapse_in(vectors[:, axes]):
        axes = sound_axes(vectors, count, patches.radii)
    return Aligned(vectors[:, axes], errors[axes].sum())


def _centred_rows(patches: Patches) -> CentredRows:
    rows = patches.points.values[patches.members]
    centre = np.asarray(rows.astype(np.float64).mean(axis=0))
    return CentredRows.of(rows, centre, power_of_two(float(patches.neighbors.distances.max())))


def _cells(patches: Patches, count: int, random: np.random.RandomState) -> IndexArray:
    """The nearest of evenly spread seeds, measured along the graph so as not to cross a fold."""
    from scipy.sparse.csgraph import dijkstra

    graph = symmetrize(patches.indices[:, 1:], patches.neighbors.distances.astype(float), "max")
    cells, distances = np.zeros(len(patches), np.int32), np.full(len(patches), np.inf)
    seed = random.randint(len(patches))
    for cell in range(count):
        from_seed = dijkstra(graph, indices=seed, limit=distances.max())
        cells[from_seed < distances] = cell
        distances = np.minimum(distances, from_seed)
        seed = int(distances.argmax())
    return cells


def _connect(coordinates: FloatArray, shares: FloatArray) -> tuple[FloatArray, FloatArray, int]:
    """Find the affine maps under which the charts agree best about the points that they share.

    Returns candidate axes, best first, their disagreements, and the dimension of the charts.
    """
    n_charts, _, n_points = coordinates.shape
    # With each chart's coordinates whitened under its shares, the eigenproblem is an ordinary one.
    sizes = shares.sum(axis=1)[:, None, None]
    coordinates = coordinates - coordinates @ shares[:, :, None] / sizes
    spreads, turns = np.linalg.eigh(
        (coordinates * shares[:, None]) @ coordinates.transpose(0, 2, 1)
    )
    is_real = spreads > NO_EXTENT * spreads[:, -1:]
    turns = turns / np.sqrt(np.where(is_real, spreads, np.inf))[:, None]
    constants = np.broadcast_to(sizes**-0.5, (n_charts, 1, n_points))
    basis = np.concatenate([constants, turns.transpose(0, 2, 1) @ coordinates], axis=1)
    basis = (basis * shares[:, None]).reshape(-1, n_points)

    basis -= basis.mean(axis=1, keepdims=True)  # Removes the constant from the solutions.
    count = int(is_real.sum(axis=1).max())
    n_candidates = min(count + SPARE_AXES, len(basis))
    agreements, maps = dense_eigenpairs(basis @ basis.T, n_candidates)
    is_found = agreements > NO_EXTENT
    vectors = basis.T @ maps[:, is_found] / np.sqrt(agreements[is_found])
    return fix_signs(vectors), np.maximum(1 / agreements[is_found] - 1, 0), count
