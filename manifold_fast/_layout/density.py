"""The density term of densMAP (Narayan, Berger and Cho, 2021).

A point's radius is the logarithm of the weighted mean of its squared edge lengths. The weights are
the graph's in the data, and the similarities q on the map. The term is the total weight of the
edges, times minus the correlation of the two radii.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._graph.fuzzy import fuzzy_graph
from manifold_fast._graph.symmetrize import symmetrize
from manifold_fast._layout.graph_layout import ForceLaw
from manifold_fast._layout.negative_sampling import Gradient
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import Points
from manifold_fast._search.search import NeighborSearch
from manifold_fast._types import FloatArray

# Added to the sums on the map, which are zero for a point without edges.
_EPSILON = 1e-8
# Radii that vary less than this differ by rounding alone.
_LEAST_DEVIATION = 1e-4
# An edge's force is cut to this many times the repulsion's clip. Dense clusters need strong forces
# to contract, and without any limit a few points are thrown out.
_CLIP_FACTOR = 6
# The share of the first step's length to which the steps return when the term sets in.
_RESTART = 0.6


def local_radii(graph: NeighborGraph) -> FloatArray:
    """Each point's radius under the fuzzy union of its neighbour graph. A lone point has 0."""
    if not graph.n_neighbors:
        return np.zeros(graph.n_samples)
    lengths = np.nan_to_num(graph.distances.astype(np.float64), posinf=0)
    unit = lengths.max() or 1.0  # Squares in the data's own unit could overflow.
    weights, ones = fuzzy_graph(graph), np.ones(len(lengths))
    totals = weights.multiply(symmetrize(graph.indices, (lengths / unit) ** 2, "max")) @ ones
    tiny = np.finfo(np.float64).tiny
    return np.log(np.maximum(totals / np.maximum(weights @ ones, tiny), tiny)) + 2 * np.log(unit)


def radii_of_rows(
    points: Points, in_data: FloatArray, layout: FloatArray, n_neighbors: int
) -> FloatArray:
    """The radii of all training rows, in the data and among their neighbours on the map."""
    on_map = NeighborSearch(layout, Metric()).graph(n_neighbors)
    radii = np.array([in_data, local_radii(on_map)], np.float32)[:, points.point_of_row]
    radii[:, points.isolated_rows] = np.nan
    return radii


@dataclass
class DensityTerm:
    affinity: sp.csr_array
    radii: FloatArray
    law: ForceLaw
    weight: float
    #: Added to the variance of the radii on the map.
    variance_shift: float

    def __post_init__(self) -> None:
        self._edges = _native.sparse_parts(self.affinity)
        self._law = vars(self.law) | {"gradient_clip": _CLIP_FACTOR * self.law.gradient_clip}
        self._scores = (self.radii - self.radii.mean()) / max(self.radii.std(), _LEAST_DEVIATION)
        self._degrees = self.affinity @ np.ones(len(self.radii), np.float32)

    def starting_at(self, first_epoch: int) -> Gradient:
        return Gradient(self.gradient, first_epoch, interval=1, restart=_RESTART)

    def gradient(self, layout: FloatArray) -> FloatArray:
        """The gradient at a float32 layout, over each point's degree, as the optimiser takes it."""
        sums = np.empty((len(layout), 2), np.float32)
        _native.kernels.radius_sums(*self._edges, layout, self._law, sums)
        sums += _EPSILON
        radii = np.log(sums[:, 1] / sums[:, 0])
        radii -= radii.mean()
        variance = max(radii @ radii / len(radii) + self.variance_shift, _LEAST_DEVIATION**2)
        residuals = self._scores - radii * (self._scores @ radii / (len(radii) * variance))
        by_radius = residuals * (-self.weight * self._degrees.mean() / (2 * np.sqrt(variance)))

        by_sum, gradient = np.empty_like(sums), np.empty_like(layout)
        by_sum[:, 0], by_sum[:, 1] = -by_radius / sums[:, 0], by_radius / sums[:, 1]
        _native.kernels.radius_gradient(*self._edges, layout, self._law, by_sum, gradient)
        return gradient / np.maximum(self._degrees, _EPSILON)[:, None]
