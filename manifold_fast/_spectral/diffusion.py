"""The random walk of a diffusion map, and its spectrum."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from manifold_fast._graph.components import component_labels, component_members
from manifold_fast._graph.heat import heat_exponents, median_square
from manifold_fast._graph.laplacian import degrees_of
from manifold_fast._graph.symmetrize import symmetrize
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._spectral.eigenmaps import (
    WEAKEST_EDGE,
    Spectrum,
    laplacian_eigenpairs,
    spectrum_by_component,
)
from manifold_fast._spectral.localization import (
    LEAST_POINTS,
    SPARE_AXES,
    CollapseError,
    Repairs,
    delocalized_axes,
    is_localized,
)
from manifold_fast._types import FloatArray

#: The default bandwidth is the median squared distance to the neighbour of this rank.
BANDWIDTH_RANK = 10
#: On a surface, the default kernel has fallen to 0.002 at the neighbour of this rank.
KERNEL_NEIGHBORS = 64
# In many dimensions it hardly falls, and the many far points outweigh the near ones: the map is
# then no better than PCA. So a kernel that is still above exp(-3) there is cut off much sooner.
_LEAST_DECAY, _CUT_NEIGHBORS = 3, 15


class Walk(NamedTuple):
    """The heat kernel with the density divided out at both ends (alpha-normalisation)."""

    weights: sp.csr_array
    #: What each point's weights were multiplied by: its kernel density to the power -alpha.
    discounts: FloatArray
    #: As in `heat_exponents`.
    n_floored: int

    @classmethod
    def of(
        cls, graph: NeighborGraph, epsilon: float, alpha: float, n_floored: int, has_loops: bool
    ) -> Self:
        weights = np.exp(heat_exponents(graph.distances, epsilon, n_floored))
        kernel = symmetrize(graph.indices, weights, "max")
        if has_loops:
            kernel = kernel + sp.diags_array(np.ones(graph.n_samples))
        discounts = degrees_of(kernel) ** -float(alpha)
        kernel.data *= np.repeat(discounts, np.diff(kernel.indptr)) * discounts[kernel.indices]
        return cls(kernel, discounts, n_floored)


def default_kernel_graph(graph: NeighborGraph) -> NeighborGraph:
    """The neighbours that the kernel keeps by default. They do not depend on its bandwidth."""
    if graph.n_neighbors <= _CUT_NEIGHBORS:
        return graph
    near, far = (graph.distances[:, :rank][:, -1] for rank in (BANDWIDTH_RANK, KERNEL_NEIGHBORS))
    decays = median_square(far) > _LEAST_DECAY * median_square(near)
    return graph if decays else graph.narrow(_CUT_NEIGHBORS)


def solve_walk(
    graph: NeighborGraph, epsilon: float, alpha: float, count: int, repairs: Repairs
) -> tuple[Walk, Spectrum]:
    """The walk and its spectrum, repaired if it cuts points off or is localised."""
    walk = Walk.of(graph, epsilon, alpha, 0, has_loops=True)
    labels = component_labels(walk.weights, WEAKEST_EDGE)
    cuts_points_off = (labels[graph.indices[:, :BANDWIDTH_RANK]] != labels[:, None]).any()
    if not (repairs.are_allowed and cuts_points_off):
        spectrum = spectrum_by_component(walk.weights, count, labels=labels)
        if not (repairs.are_allowed and _localized_components(spectrum)):
            return walk, spectrum
    for used_alpha, n_floored, has_loops in _attempts(alpha, graph.n_neighbors):
        walk = Walk.of(graph, epsilon, used_alpha, n_floored, has_loops)
        spectrum = spectrum_by_component(walk.weights, count)
        localized = _localized_components(spectrum)
        for label in localized:
            _skip_localized(spectrum, walk.weights, label)
        if not _localized_components(spectrum):
            break
    else:
        raise CollapseError("Raise epsilon, lower alpha, or use SpectralEmbedding.")
    repairs.note(f"remote points: the nearest {n_floored} edges of each point raised to 1/e")
    if not has_loops:
        repairs.note("remote points: the kernel's diagonal removed")
    if used_alpha != alpha:
        repairs.note("remote points: alpha lowered to 0")
    if localized:
        repairs.note("localised axis: localised eigenvectors skipped")
    return walk, spectrum


def _attempts(alpha: float, n_neighbors: int) -> Iterator[tuple[float, int, bool]]:
    """Alpha, how many edges of each point get a floor, and whether loops stay; mildest first."""
    n_floored = min(BANDWIDTH_RANK, n_neighbors)
    yield alpha, n_floored, True
    # Once its dense neighbours are discounted, a remote point's loop can trap the walk.
    yield alpha, n_floored, False
    # So can the edges among the few points of one long tail.
    while n_floored < min(n_neighbors, KERNEL_NEIGHBORS):
        n_floored = min(2 * n_floored, n_neighbors)
        yield alpha, n_floored, False
    # Dividing by the density is what makes those edges outweigh the ones that lead back.
    yield 0, n_floored, False


def _localized_components(spectrum: Spectrum) -> list[int]:
    return [
        label
        for label, members in enumerate(component_members(spectrum.labels))
        if len(members) >= LEAST_POINTS and is_localized(spectrum.vectors[members])
    ]


def _skip_localized(spectrum: Spectrum, weights: sp.csr_array, label: int) -> None:
    """In one component, replace the eigenvectors of small groups that the walk hardly leaves."""
    members, count = np.flatnonzero(spectrum.labels == label), spectrum.values.shape[1]
    values, vectors = laplacian_eigenpairs(weights[members][:, members], count + SPARE_AXES)
    axes = delocalized_axes(vectors, count)
    spectrum.values[label], spectrum.vectors[members] = values[axes], vectors[:, axes]
