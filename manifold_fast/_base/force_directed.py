"""What the methods that move points by forces share: anchors, and adding rows to a fitted map."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, ClassVar, Literal, Self, TypeAlias, cast

import numpy as np
import scipy.sparse as sp
from sklearn.utils import Tags, check_random_state

from manifold_fast._base.neighbor_embedder import GraphMethod
from manifold_fast._graph.added_edges import joined_labels
from manifold_fast._graph.added_lists import AddedLists
from manifold_fast._graph.extension import Embedding, Extension
from manifold_fast._graph.fitted_map import FittedMap, Spacing
from manifold_fast._graph.given_affinity import linked_points
from manifold_fast._input.compact import result_dtype
from manifold_fast._layout.anchors import (
    AnchoredStart,
    Frame,
    FramedExtension,
    aligned,
    anchors_of_points,
    check_anchors,
    warped,
)
from manifold_fast._layout.negative_sampling import Anchors
from manifold_fast._layout.relocation import Effort, relocated
from manifold_fast._search.added_rows import Addition, add_rows
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points, without_isolated
from manifold_fast._spectral.affinities import checked_affinity, tag_affinity, without_loops
from manifold_fast._spectral.nystrom import AffinityMap, Eigenmap
from manifold_fast._types import Data, FloatArray, IndexArray, Rows, Seed, Shape

Affinity: TypeAlias = Literal["nearest_neighbors", "precomputed"]

# Added points that start in one place would feel no force that separates them.
_JITTER = 1e-2


class ForceDirected(GraphMethod):
    """A mixin before `NeighborEmbedder`. A method adds a ``start`` to `_embed`, and has `_grow`.

    Parameters
    ----------
    affinity : {"nearest_neighbors", "precomputed"}
        "precomputed" lays out a given square matrix of similarities, sparse or dense. The metric
        and the parameters of the neighbourhoods are then unused.
    anchor_weight : float
        How strongly the ``anchors`` of `fit` hold their rows, against 1 for the pull of all a row's
        neighbours. Infinity pins them.
    """

    _relocation: ClassVar[Effort] = Effort(n_sweeps=3, most_familiar=1000)

    n_components: int
    affinity: Affinity = "nearest_neighbors"
    #: The unit of the map, for a method that lacks this parameter.
    spread: float = 1.0
    anchor_weight: float
    random_state: Seed
    _keep: Callable[[FittedMap, IndexArray], None]

    embedding_: Annotated[FloatArray, Shape("rows", "components")]
    component_labels_: Annotated[IndexArray, Shape("rows", below="rows")]
    _map: FittedMap | AffinityMap
    #: Set by the first update.
    _added_lists: AddedLists

    @abstractmethod
    def _embed(
        self, points: Points, graph: NeighborGraph, y: Data, start: AnchoredStart | None = None
    ) -> Embedding:
        """The embedding of the points, from ``start`` and under its anchors if there is one."""

    @abstractmethod
    def _grow(
        self, points: Points, neighbors: NeighborGraph, start: AnchoredStart
    ) -> tuple[FloatArray, Extension]:
        """The coordinates of all points and their extension, from the lists of the last ones."""

    def fit(self, X: Data, y: Data = None, *, graph: Data = None, anchors: Data = None) -> Self:
        """Fit to the rows of ``X``.

        ``graph`` spares the neighbour search: a `NeighborGraph` or a sparse matrix of distances
        that was built for these rows under this metric. ``anchors`` has the map's shape, with NaN
        in the free rows. The other rows are pinned or attracted there, by ``anchor_weight``, and
        the whole map comes out in the anchors' coordinates.
        """
        with self._fitting(X) as rows:
            self._fit(rows, y, graph, check_anchors(anchors, rows.shape[0], self.n_components))
        return self

    def fit_transform(
        self, X: Data, y: Data = None, *, graph: Data = None, anchors: Data = None
    ) -> FloatArray:
        """Fit to the rows of ``X``, as `fit` does, and return their coordinates."""
        with self._fitting(X) as rows:
            checked = check_anchors(anchors, rows.shape[0], self.n_components)
            return self._training_coordinates(rows, self._fit(rows, y, graph, checked))

    def update(self, X: Data) -> Self:
        """Add the rows of ``X`` to the map and to the training rows, after the earlier ones.

        Earlier rows keep their coordinates exactly. Unlike `transform`, it lets the new rows
        attract each other and be repelled by the map, so that a new cluster gets its own space.
        """
        with self._updating(X) as rows:
            before, embedding = cast(FittedMap, self._map), self.embedding_
            n_neighbors = self._neighbor_count(len(embedding) + rows.shape[0])
            addition = add_rows(before.points, rows, n_neighbors, self.unique)
            layout, extension = before.layout, before.extension
            if addition.neighbors.n_samples:
                lists = vars(self).get("_added_lists") or AddedLists.empty()
                self._added_lists = lists.extended(addition.points, addition.neighbors)
                layout, extension = self._lay_out_added(before, addition)
            labels = self.component_labels_[before.points.first_row]
            self._keep(
                before.grown(addition.points, addition.neighbors, layout, extension),
                joined_labels(labels, addition.neighbors),
            )
            np.copyto(self.embedding_[: len(embedding)], embedding, where=~np.isnan(embedding))
            self._note_added()
        return self

    def _note_added(self) -> None:
        """Extend the method's own attributes that have an entry for each row."""

    def _fit(
        self, rows: Rows, y: Data, graph: Data = None, anchors: FloatArray | None = None
    ) -> FloatArray:
        if self.affinity != "precomputed":
            points, neighbors = without_isolated(*self._find_points(rows, graph))
        elif graph is None:
            points, neighbors = linked_points(sp.csr_array(without_loops(checked_affinity(rows))))
        else:
            raise ValueError("A precomputed affinity is the graph, so graph= cannot be given too.")
        spacing = Spacing.of(neighbors)
        if anchors is None:
            # `_embed` gets the only reference to the lists, and may free them before the layout.
            handed = [neighbors]
            del neighbors
            found = self._embed(points, handed.pop(), y)
        else:
            free = self._embed(points, neighbors, y)
            found = self._anchor(free, points, neighbors, y, anchors_of_points(anchors, points))
        fitted = FittedMap.of(points, spacing, found, result_dtype(rows))
        self._keep(fitted, found.component_labels)
        if self.affinity == "precomputed":
            layout = self.embedding_
            found_map = Eigenmap(self.component_labels_, layout, layout.astype(np.float64))
            self._map = given = AffinityMap.of(rows, found_map)
            self.embedding_ = given.layout[given.images.point_of_row]
        if anchors is not None and np.isinf(self.anchor_weight):
            # Duplicates and isolated rows have no point of their own, and are pinned all the same.
            np.copyto(self.embedding_, anchors, where=~np.isnan(anchors))
        return self.embedding_

    def _anchor(
        self, free: Embedding, points: Points, graph: NeighborGraph, y: Data, anchors: FloatArray
    ) -> Embedding:
        """The embedding under the points' anchors and in their coordinates, from a free one."""
        if np.isnan(anchors).all():
            return free
        frame = Frame.of(anchors, free.coordinates)
        targets = frame.from_map(anchors)
        start = warped(aligned(free.coordinates, targets), targets, graph)
        held = Anchors(targets, self.anchor_weight)
        layout, labels, inner = self._embed(points, graph, y, AnchoredStart(start, held, frame))
        coordinates = frame.to_map(layout)
        if np.isinf(self.anchor_weight):
            np.copyto(coordinates, anchors, where=~np.isnan(anchors))
        extension = FramedExtension(inner.n_neighbors, inner, frame, layout)
        return Embedding(coordinates, labels, extension)

    def _lay_out_added(self, before: FittedMap, addition: Addition) -> tuple[FloatArray, Extension]:
        """The grown map's layout and extension. The optimiser works in its own frame."""
        points, neighbors, _ = addition
        fixed = np.vstack(
            [before.layout, self._known_coordinates(points.first_row[len(before.points) :])]
        )
        framed = before.extension if isinstance(before.extension, FramedExtension) else None
        start = np.where(np.isnan(fixed), _first_guess(before, addition), fixed)
        start = framed.frame.from_map(start) if framed else start
        pins = np.where(np.isnan(fixed), np.nan, start)
        random = check_random_state(self.random_state)
        noise = random.standard_normal((neighbors.n_samples, fixed.shape[1]))
        start[len(before.points) :] += _JITTER * self.spread * noise
        layout, extension = self._grow(points, neighbors, AnchoredStart(start, Anchors(pins)))
        movers, lists = np.flatnonzero(np.isnan(fixed[:, 0])), self._added_lists.indices
        breadth = getattr(extension, "perplexity", None) or extension.n_neighbors
        layout = relocated(layout, lists, movers, breadth, self._relocation, random)
        extension = extension.for_layout(layout)
        if framed:
            count = extension.n_neighbors
            extension = replace(framed, n_neighbors=count, inner=extension, layout=layout)
            layout = framed.frame.to_map(layout)
        return np.where(np.isnan(fixed), layout, fixed).astype(fixed.dtype), extension

    def _known_coordinates(self, rows: IndexArray) -> FloatArray:
        """NaN for a new row, and its coordinates for an earlier one, which was isolated."""
        known = self.embedding_.take(rows, axis=0, mode="clip")
        return np.where(rows[:, None] < len(self.embedding_), known, np.nan)

    def __sklearn_tags__(self) -> Tags:
        return tag_affinity(super().__sklearn_tags__(), self.affinity)


def _first_guess(before: FittedMap, addition: Addition) -> FloatArray:
    """The coordinates of all points, with the added ones where `transform` puts them."""
    nearest = addition.earlier_neighbors
    if len(before.points) == 1:
        return before.layout.repeat(len(addition.points), axis=0)
    rows = addition.points.values[len(before.points) :]
    placed = before.extension.place(rows, nearest, before.points, before.layout)
    return np.vstack([before.layout, placed])
