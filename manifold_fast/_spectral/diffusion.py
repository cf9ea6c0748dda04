"""The random walk of a diffusion map, and its spectrum."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from manifold_fast._graph.components import component_labels, component_members
from manifold_fast._graph.heat import heat_exponents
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
    delocalized_axes,
    is_localized,
)
from manifold_fast._types import FloatArray

#: The default bandwidth is the median squared distance to the neighbour of this rank.
BANDWIDTH_RANK = 10
#: On a surface, the default kernel has fallen to 0.002 at the neighbour of this rank.
KERNEL_NEIGHBORS = 64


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


def solve_walk(
    graph: NeighborGraph, epsilon: float, alpha: float, count: int, *, repair: bool
) -> tuple[Walk, Spectrum]:
    """The walk and its spectrum. ``repair`` mends one that is localised or cuts points off."""
    walk = Walk.of(graph, epsilon, alpha, 0, has_loops=True)
    labels = component_labels(walk.weights, WEAKEST_EDGE)
    cuts_points_off = (labels[graph.indices[:, :BANDWIDTH_RANK]] != labels[:, None]).any()
    if not (repair and cuts_points_off):
        spectrum = spectrum_by_component(walk.weights, count, labels=labels)
        if not _localized_components(spectrum):
            return walk, spectrum
    for n_floored, has_loops in _repairs(graph.n_neighbors) if repair else ():
        walk = Walk.of(graph, epsilon, alpha, n_floored, has_loops)
        spectrum = _delocalized_spectrum(walk.weights, count)
        if not _localized_components(spectrum):
            return walk, spectrum
    raise CollapseError("Raise epsilon, lower alpha, or use SpectralEmbedding.")


def _repairs(n_neighbors: int) -> Iterator[tuple[int, bool]]:
    """How many edges of each point get a floor, and whether it keeps its loop, mildest first."""
    n_floored = min(BANDWIDTH_RANK, n_neighbors)
    yield n_floored, True
    # Once its dense neighbours are discounted, a remote point's loop can trap the walk.
    yield n_floored, False
    # So can the edges among the few points of one long tail.
    while n_floored < min(n_neighbors, KERNEL_NEIGHBORS):
        n_floored = min(2 * n_floored, n_neighbors)
        yield n_floored, False


def _localized_components(spectrum: Spectrum) -> list[int]:
    return [
        label
        for label, members in enumerate(component_members(spectrum.labels))
        if len(members) >= LEAST_POINTS and is_localized(spectrum.vectors[members])
    ]


def _delocalized_spectrum(weights: sp.csr_array, count: int) -> Spectrum:
    """The spectrum without the eigenvectors of small groups that the walk hardly leaves."""
    spectrum = spectrum_by_component(weights, count)
    for label in _localized_components(spectrum):
        members = np.flatnonzero(spectrum.labels == label)
        values, vectors = laplacian_eigenpairs(weights[members][:, members], count + SPARE_AXES)
        axes = delocalized_axes(vectors, count)
        spectrum.values[label], spectrum.vectors[members] = values[axes], vectors[:, axes]
    return spectrum
