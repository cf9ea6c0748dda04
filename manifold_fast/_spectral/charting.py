"""Manifold charting's connection step: the affine maps under which the charts agree best."""

import numpy as np
from sklearn.utils import check_random_state

from manifold_fast._graph.symmetrize import symmetrize
from manifold_fast._input.centring import power_of_two
from manifold_fast._input.memory import require_memory
from manifold_fast._linalg.bottom_eigenpairs import Solver
from manifold_fast._linalg.centred_rows import CentredRows
from manifold_fast._linalg.columns import fix_signs
from manifold_fast._linalg.eigenpairs import dense_eigenpairs
from manifold_fast._spectral.alignment import NO_EXTENT, Aligned, Patches
from manifold_fast._spectral.alignment_repair import first_delocalized, last_resorts
from manifold_fast._spectral.charts import fit_charts
from manifold_fast._spectral.localization import SPARE_AXES, delocalized_axes
from manifold_fast._types import FloatArray, IndexArray, Seed

# A chart starts with at least this many points for each number that fixes it along one axis.
_POINTS_PER_COEFFICIENT = 4


def chart_manifold(patches: Patches, n_components: int, n_charts: int, seed: Seed) -> Aligned:
    """The embedding of one connected component, from at most ``n_charts`` charts."""
    rows, random = _centred_rows(patches), check_random_state(seed)
    n_dimensions = min(n_components, len(rows.remainder))
    room = len(patches) // (_POINTS_PER_COEFFICIENT * (n_dimensions + 1))
    n_charts = max(min(n_charts, room), 1)
    n_bytes = 40 * n_charts * (n_dimensions + 1) * sum(rows.stored.shape)
    require_memory(n_bytes, f"Fitting {n_charts} charts", "Lower n_charts.")

    def align(count: int) -> Aligned:
        charts = fit_charts(rows, _cells(patches, count, random), n_dimensions, random)
        # In many dimensions posteriors are all or nothing, and charts would share no points.
        means = patches.matrix(np.full(patches.indices.shape, 1 / patches.indices.shape[1]))
        vectors, errors, rank = _connect(charts.coordinates(rows), (means @ charts.posteriors.T).T)
        axes: IndexArray = np.arange(rank)
        if patches.needs_repair(vectors[:, axes]):
            patches.repairs.note("localised axis: localised eigenvectors skipped")
            axes = delocalized_axes(vectors, rank, patches.radii)
        return Aligned(vectors[:, axes], errors[axes].sum())

    first = aligned = align(n_charts)
    # A chart on a few outlying points can take an axis. Larger charts absorb them.
    while patches.needs_repair(aligned.vectors):
        if n_charts == 1:
            attempts = last_resorts(patches, first.vectors, Solver())
            return Aligned(first_delocalized(patches, attempts), first.error)
        aligned = align(n_charts := n_charts // 2)
    if aligned is not first:
        patches.repairs.note(f"localised axis: n_charts lowered to {n_charts}")
    return aligned


def _centred_rows(patches: Patches) -> CentredRows:
    rows = patches.points.values[patches.members]
    centre = np.asarray(rows.astype(np.float64).mean(axis=0))
    return CentredRows.of(rows, centre, power_of_two(float(patches.neighbors.distances.max())))


def _cells(patches: Patches, count: int, random: np.random.RandomState) -> IndexArray:
    """The geodesic Voronoi cell of each point, around seeds from farthest-point sampling."""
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
    """Candidate axes, best first, the charts' disagreement on each, and the charts' dimension."""
    n_charts, _, n_points = coordinates.shape
    # With each chart's coordinates whitened under its shares, the eigenproblem is an ordinary one.
    sizes = shares.sum(axis=1)[:, None, None]
    coordinates = coordinates - coordinates @ shares[:, :, None] / sizes
    spreads, rotations = np.linalg.eigh(
        (coordinates * shares[:, None]) @ coordinates.transpose(0, 2, 1)
    )
    is_real = spreads > NO_EXTENT * spreads[:, -1:]
    rotations = rotations / np.sqrt(np.where(is_real, spreads, np.inf))[:, None]
    constants = np.broadcast_to(sizes**-0.5, (n_charts, 1, n_points))
    basis = np.concatenate([constants, rotations.transpose(0, 2, 1) @ coordinates], axis=1)
    basis = (basis * shares[:, None]).reshape(-1, n_points)

    basis -= basis.mean(axis=1, keepdims=True)  # Removes the constant from the solutions.
    count = int(is_real.sum(axis=1).max())
    n_candidates = min(count + SPARE_AXES, len(basis))
    agreements, maps = dense_eigenpairs(basis @ basis.T, n_candidates)
    is_found = agreements > NO_EXTENT
    vectors = basis.T @ maps[:, is_found] / np.sqrt(agreements[is_found])
    return fix_signs(vectors), np.maximum(1 / agreements[is_found] - 1, 0), count
