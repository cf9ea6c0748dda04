"""Nyström's extension: an eigenvector at a new row is a weighted mean of its values nearby."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple, NoReturn, Self

import numpy as np

from manifold_fast._graph.barycentric import weighted_sums
from manifold_fast._graph.components import in_nearest_component
from manifold_fast._graph.extension import SNAP_RADIUS, Extension, snap
from manifold_fast._graph.heat import heat_exponents
from manifold_fast._graph.laplacian import degrees_of
from manifold_fast._graph.packing import packing_offsets
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import Points, find_points
from manifold_fast._spectral.affinities import refuse_negative_affinity
from manifold_fast._spectral.eigenmaps import Spectrum, extension_gains
from manifold_fast._types import FloatArray, IndexArray, NonNegativeInt, Positive, Rows, Shape


class Eigenmap(NamedTuple):
    """Scaled eigenvectors, with the connected components packed side by side."""

    labels: IndexArray
    layout: FloatArray
    #: What a new row averages: the layout, with each axis of each component scaled by 1 / (1 - λ).
    values: FloatArray

    @classmethod
    def of(cls, spectrum: Spectrum, scales: FloatArray | None = None) -> Self:
        """``scales`` has a row for each component, and by default gives points equal areas."""
        labels, scales = spectrum.labels, spectrum.shares()[:, None] if scales is None else scales
        layout = spectrum.vectors * scales[labels]
        offsets = packing_offsets(layout, labels)[labels]
        gains = extension_gains(spectrum.values)[labels]
        return cls(labels, layout + offsets, layout * gains + offsets)


@dataclass(frozen=True, eq=False)
class NystromExtension(Extension):
    """Averages ``values`` over the neighbours in the nearest one's connected component."""

    labels: Annotated[IndexArray, Shape("points", below="rows")]
    values: Annotated[FloatArray, Shape("points", "components")]
    #: The arguments of `heat_exponents`. Without a bandwidth, all neighbours weigh the same.
    bandwidth: Positive | None = None
    n_floored: NonNegativeInt = 0
    #: The logarithm of a further weight on each point.
    log_weights: Annotated[FloatArray, Shape("points")] | None = None

    def place(
        self, rows: Rows, neighbors: NeighborGraph, points: Points, layout: FloatArray
    ) -> FloatArray:
        exponents = np.where(in_nearest_component(neighbors, self.labels), 0.0, -np.inf)
        if self.bandwidth is not None:
            exponents += heat_exponents(neighbors.distances, self.bandwidth, self.n_floored)
        if self.log_weights is not None:
            exponents += self.log_weights[neighbors.indices]
        weights = np.exp(exponents - exponents.max(axis=1, keepdims=True))
        weights /= weights.sum(axis=1, keepdims=True)
        return weighted_sums(weights, neighbors.indices, self.values)


@dataclass(frozen=True, eq=False)
class AffinityMap:
    """A fitted map whose new rows come as affinities to the training rows.

    Affinities give no distances, so a training row is recognised by the result of Nyström's
    formula: ``images`` holds those results, and ``layout`` the coordinates that they stand for.
    """

    labels: Annotated[IndexArray, Shape("features", below="rows")]
    values: Annotated[FloatArray, Shape("features", "components")]
    images: Points
    layout: Annotated[FloatArray, Shape("points", "components")]

    @classmethod
    def of(cls, affinity: Rows, found: Eigenmap) -> Self:
        averages = _averages(affinity, found.labels, found.values)
        images, _ = find_points(averages, Metric(), 1)
        return cls(found.labels, found.values, images, found.layout[images.first_row])

    def transform(self, rows: Rows) -> FloatArray:
        placed = _averages(refuse_negative_affinity(rows), self.labels, self.values)
        if len(self.images) == 1:
            return placed
        return snap(placed, self.images.query(placed, 2), self.layout, SNAP_RADIUS)

    def neighbors_before_and_after(self, rows: Rows, count: int) -> NoReturn:
        raise ValueError("score needs distances, which affinity='precomputed' lacks.")

    def inverse(self, coordinates: FloatArray, table: object) -> NoReturn:
        raise ValueError("inverse_transform needs rows, which affinity='precomputed' lacks.")

    def novelty(self, rows: Rows) -> NoReturn:
        raise ValueError("novelty needs distances, which affinity='precomputed' lacks.")


def _averages(rows: Rows, labels: IndexArray, values: FloatArray) -> FloatArray:
    """Nyström's formula within the component of each row's strongest edge. No edges give zero."""
    if labels.any():
        rows, own = rows.copy(), labels[rows.argmax(axis=1)]
        if isinstance(rows, np.ndarray):
            rows *= labels == own[:, None]
        else:
            rows.data *= labels[rows.indices] == np.repeat(own, np.diff(rows.indptr))
    totals = degrees_of(rows)
    return (rows @ values) / np.where(totals > 0, totals, 1)[:, None]
