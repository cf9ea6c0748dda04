"""Anchors: coordinates to which some points are pinned or attracted.

Anchors may be in any unit, while forces balance at one scale. So a free layout is made first. It
gives the scale of the anchors, and is then moved onto them as the start of the anchored one.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple, Self

import numpy as np
from scipy.linalg import orthogonal_procrustes

from manifold_fast._graph.coarsening import coarser_levels, rank_affinity
from manifold_fast._graph.extension import Extension
from manifold_fast._input.rows import check_rows, dense
from manifold_fast._layout.negative_sampling import Anchors
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._types import Data, FloatArray, IndexArray, Positive, Rows, Shape


class AnchoredStart(NamedTuple):
    """Where an optimiser starts, and the anchors that hold there."""

    coordinates: FloatArray
    anchors: Anchors
    #: Leads from these coordinates to the map's, where they differ.
    frame: "Frame | None" = None

    def in_unit(self, unit: float) -> tuple[FloatArray, Anchors]:
        anchors = self.anchors._replace(coordinates=self.anchors.coordinates / unit)
        return self.coordinates / unit, anchors


@dataclass(frozen=True, eq=False)
class Frame:
    """The map's coordinates are ``origin + scale * y``, for the optimiser's coordinates y."""

    origin: Annotated[FloatArray, Shape("components")]
    scale: Positive

    @classmethod
    def of(cls, anchors: FloatArray, free_layout: FloatArray) -> Self:
        """The frame in which the anchors spread as widely as their points do when left free."""
        is_anchored = ~np.isnan(anchors[:, 0])
        given, free = anchors[is_anchored], free_layout[is_anchored].astype(np.float64)
        wanted, natural = (float(np.linalg.norm((y - y[0]).std(axis=0))) for y in (given, free))
        return cls(given.mean(axis=0), wanted / natural if wanted and natural else 1.0)

    def to_map(self, layout: FloatArray) -> FloatArray:
        return self.origin + self.scale * layout.astype(np.float64)

    def from_map(self, coordinates: FloatArray) -> FloatArray:
        return (coordinates - self.origin) / self.scale


@dataclass(frozen=True, eq=False)
class FramedExtension(Extension):
    """Places new rows in the optimiser's ``layout``, and gives the map's coordinates."""

    inner: Extension
    frame: Frame
    layout: Annotated[FloatArray, Shape("points", "components")]

    def place(
        self, rows: Rows, neighbors: NeighborGraph, points: Points, layout: FloatArray
    ) -> FloatArray:
        return self.frame.to_map(self.inner.place(rows, neighbors, points, self.layout))


def check_anchors(anchors: Data, n_rows: int, n_components: int) -> FloatArray | None:
    """The anchors of the rows in float64, or None if no row has one."""
    if anchors is None:
        return None
    checked = dense(check_rows(anchors, name="anchors", allow_nan=True)).astype(np.float64)
    if checked.shape != (n_rows, n_components):
        raise ValueError(
            f"anchors must have the shape (n_samples, n_components) = ({n_rows}, {n_components}), "
            f"with NaN in the free rows; got the shape {checked.shape}."
        )
    is_free = np.isnan(checked)
    if (is_partial := is_free.any(axis=1) != is_free.all(axis=1)).any():
        raise ValueError(
            f"Row {is_partial.argmax()} of anchors is only partly NaN. Give a row all its "
            "coordinates, or none."
        )
    return None if is_free.all() else checked


def anchors_of_points(anchors: FloatArray, points: Points) -> FloatArray:
    """Each point's anchor: that of the first of its rows to have one."""
    rows = np.setdiff1d(np.flatnonzero(~np.isnan(anchors[:, 0])), points.isolated_rows)
    anchored, first = np.unique(points.point_of_row[rows], return_index=True)
    merged = np.full((len(points), anchors.shape[1]), np.nan)
    merged[anchored] = anchors[rows[first]]
    return merged


def aligned(layout: FloatArray, anchors: FloatArray) -> FloatArray:
    """The layout after the rigid motion that best fits centred anchors (Procrustes)."""
    is_anchored = ~np.isnan(anchors[:, 0])
    centred = layout - layout[is_anchored].mean(axis=0, dtype=np.float64)
    return centred @ orthogonal_procrustes(centred[is_anchored], anchors[is_anchored])[0]


def warped(layout: FloatArray, anchors: FloatArray, graph: NeighborGraph) -> FloatArray:
    """The layout with anchored points on their anchors, and the others carried along.

    This is push-pull interpolation over the graph's coarsening: a free point takes the mean shift
    of the anchored points in the smallest of its groups that has any. So one anchor moves a whole
    cluster, which its few edges could not pull there.
    """
    shifts = anchors - layout
    anchored, waiting = (np.flatnonzero(np.isnan(shifts[:, 0]) == free) for free in (False, True))
    groups: IndexArray = np.arange(len(layout))
    for level in coarser_levels(rank_affinity(graph)) if len(waiting) else ():
        groups = level.groups[groups]
        totals = np.zeros((level.affinity.shape[0], layout.shape[1]))
        np.add.at(totals, groups[anchored], shifts[anchored])
        counts = np.bincount(groups[anchored], minlength=len(totals))[groups[waiting]]
        reached = waiting[counts > 0]
        shifts[reached] = totals[groups[reached]] / counts[counts > 0, None]
        waiting = waiting[counts == 0]
    return layout + np.nan_to_num(shifts)
