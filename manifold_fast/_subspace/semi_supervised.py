"""Class scatters of the labelled rows, and a Laplacian regulariser from all rows."""

import numpy as np
import scipy.sparse as sp

from manifold_fast._graph.laplacian import laplacian
from manifold_fast._graph.symmetrize import symmetrize
from manifold_fast._input.labels import UNLABELLED
from manifold_fast._linalg.moments import Moments
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._subspace.class_scatters import ClassScatters
from manifold_fast._subspace.feature_spaces import FeatureSpace
from manifold_fast._subspace.graph_embedding import Span
from manifold_fast._types import FloatArray, IndexArray

# Smoothing helped on real data where nine edges in ten stay within a class, and hurt below seven.
_PURITY_POWER = 8


def semi_supervised_scatters(
    space: FeatureSpace, points: Points, neighbors: NeighborGraph, codes: IndexArray
) -> tuple[FloatArray, ClassScatters, FloatArray]:
    """The mean, the scatters, and the roughness X'LX scaled to the trace of the total scatter."""
    span, labelled = Span.of(space.of_points(points)), codes != UNLABELLED
    moments = Moments.of(space.features[labelled], codes[labelled], codes.max() + 1)
    scatters = ClassScatters.of(moments, span.basis)
    weights = symmetrize(neighbors.indices, np.ones(neighbors.indices.shape), "max")
    scales = sp.diags_array(np.maximum(weights.sum(axis=1), 1) ** -0.5)
    roughness = span.scatter(sp.csr_array(scales @ laplacian(weights) @ scales))
    return span.mean, scatters, roughness * scatters.total.trace() / (roughness.trace() or 1)


def graph_purity(points: Points, neighbors: NeighborGraph, codes: IndexArray) -> float:
    """An estimate of the chance that eight neighbours of a row all share its class.

    It comes from the edges between labelled rows, and is 1 if there are none. Smoothing over a
    graph that joins classes would draw them together.
    """
    classes = np.full(len(points), UNLABELLED)
    np.maximum.at(classes, points.point_of_row, codes)
    own, listed = classes[:, None], classes[neighbors.indices]
    is_known = (own != UNLABELLED) & (listed != UNLABELLED)
    return float((((own == listed)[is_known].sum() + 1) / (is_known.sum() + 1)) ** _PURITY_POWER)
