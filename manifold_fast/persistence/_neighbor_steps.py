"""Migrates the neighbour embedders of version 1, whose private attributes became a `FittedMap`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from manifold_fast._graph.barycentric import BarycentricExtension
from manifold_fast._graph.extension import Extension
from manifold_fast._graph.fitted_map import FittedMap
from manifold_fast._graph.perplexity import NEIGHBORS_PER_PERPLEXITY
from manifold_fast._layout.riemannian import AngleExtension
from manifold_fast._layout.sampled_placement import AttractionExtension
from manifold_fast._layout.sne_placement import DivergenceExtension
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import Points
from manifold_fast._search.search import NeighborSearch
from manifold_fast._spectral.geodesic_scaling import GeodesicExtension
from manifold_fast._spectral.logmap import LogmapExtension
from manifold_fast._spectral.nystrom import AffinityMap, NystromExtension
from manifold_fast._types import FloatArray, IndexArray, Rows

State = dict[str, Any]


@dataclass(frozen=True, eq=False)
class EuclideanExtension(Extension):
    """Version 1 fitted and placed by Euclidean local geometry, whatever picked the neighbours."""

    inner: BarycentricExtension | AngleExtension

    def place(
        self, rows: Rows, neighbors: NeighborGraph, points: Points, layout: FloatArray
    ) -> FloatArray:
        # sqeuclidean has the same geometry, and tells `lengths_of` to take the same roots.
        metric = Metric("sqeuclidean" if points.metric.is_squared else "euclidean")
        if points.metric.is_angular:
            neighbors = NeighborGraph(neighbors.indices, 2 * neighbors.distances)
        plain = replace(points, search=NeighborSearch(points.values, metric))
        return self.inner.place(rows, neighbors, plain, layout)

    @property
    def snap_radius(self) -> float:  # type: ignore[override]
        return self.inner.snap_radius


def _force_law(state: State) -> None:
    state["epsilon"], state["gradient_clip"] = state.pop("softening"), state.pop("strongest")


def fitted_map(extension_of: Callable[[State, int], Extension], state: State) -> None:
    """The step of an embedder. ``extension_of`` takes out the attributes that are its own."""
    count = state.pop("_n_fitted_neighbors")
    extension = extension_of(state, count)
    points, layout, spacings = (state.pop(name) for name in ("_points", "_layout", "_spacings"))
    if isinstance(extension, BarycentricExtension | AngleExtension) and not (
        points.metric.is_precomputed or points.metric.name in ("euclidean", "cosine")
    ):
        extension = EuclideanExtension(extension.n_neighbors, extension)
    # Novelty ranked the spacings themselves, which are the ratios to an even density.
    state["_map"] = FittedMap(points, layout, extension, min(count, 10), None, spacings)


def _labels(state: State) -> IndexArray:
    return state["component_labels_"][state["_points"].first_row]


def _isomap(state: State, count: int) -> Extension:
    names = "_fitted_radius", "_geodesics", "_triangulation", "_eigenvalues"
    return GeodesicExtension(count, *map(state.pop, names))


def _logmap(state: State, count: int) -> Extension:
    arrays = map(state.pop, ("_table", "_weights", "_origins"))
    return LogmapExtension(count, _labels(state), *arrays)


def _riemannian(state: State, count: int) -> Extension:
    return AngleExtension(max(count, 2), _labels(state), state.pop("_chart"))


def _unfolding(state: State, count: int) -> Extension:
    return BarycentricExtension(count, _labels(state))


def _local(state: State, count: int) -> Extension:
    return BarycentricExtension(count, state.pop("_pieces"), state.pop("_ridge"))


def _diffusion(state: State, count: int) -> Extension:
    state["n_neighbors_"] = count
    count += not state["_points"].is_graph
    labels, values = state.pop("_pieces"), state.pop("_extension")
    kernel = state["epsilon_"], state.pop("_n_held"), state.pop("_log_discounts")
    return NystromExtension(count, labels, values, *kernel)


def _eigenmap(state: State, count: int) -> Extension:
    labels, values, placing = map(state.pop, ("_pieces", "_extension", "_placing"))
    if placing == "barycentric":
        return BarycentricExtension(count + 1, labels)
    bandwidth = state["gamma_"] and 1 / state["gamma_"]
    n_floored = (count + 1) // 2 if placing == "held weights" else 0
    return NystromExtension(count + 1, labels, values, bandwidth, n_floored)


def _spectral_embedding(state: State) -> None:
    given = state.pop("_given")
    fitted_map(_eigenmap, state)
    if given is not None:
        images, layout = state["_map"].points, state["_map"].layout
        state["_map"] = AffinityMap(given["pieces"], given["extension"], images, layout)


def _divergence(state: State, count: int) -> Extension:
    if (fixed := state.pop("_map")) is None:
        return BarycentricExtension(0)
    wanted = max(int(NEIGHBORS_PER_PERPLEXITY * fixed["perplexity"]), 1)
    return DivergenceExtension(min(wanted, count), **fixed)


def _sampled(state: State, count: int) -> Extension:
    connectivity = state.pop("_connectivity", 1.0)
    return AttractionExtension(count, state.pop("_law"), connectivity, state.get("perplexity_"))


_EXTENSIONS: dict[str, Callable[[State, int], Extension]] = {
    "Isomap": _isomap,
    "Logmap": _logmap,
    "RiemannianManifoldLearning": _riemannian,
    "MaximumVarianceUnfolding": _unfolding,
    "DiffusionMap": _diffusion,
    **dict.fromkeys(("LocallyLinearEmbedding", "LTSA", "HessianEigenmaps"), _local),
    "ManifoldCharting": _local,
    "_DirectMap": lambda state, count: BarycentricExtension(count),
    **dict.fromkeys(("TSNE", "SNE"), _divergence),
    **dict.fromkeys(("UMAP", "LargeVis"), _sampled),
}
NEIGHBOR_STEPS: dict[str, Callable[[State], None]] = {
    "ForceLaw": _force_law,
    "SpectralEmbedding": _spectral_embedding,
    **{name: partial(fitted_map, step) for name, step in _EXTENSIONS.items()},
}
