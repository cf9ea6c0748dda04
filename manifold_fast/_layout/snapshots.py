"""Keeps the layouts that the negative-sampling optimiser passes through."""

import sys
from functools import partial

import numpy as np

from manifold_fast._graph.extension import place_apart
from manifold_fast._layout.anchors import AnchoredStart
from manifold_fast._layout.negative_sampling import Gradient
from manifold_fast._search.points import Points
from manifold_fast._types import Data, FloatArray


class Snapshots:
    """The layout after each of a list of ``epochs``, read by terms that exert no force."""

    def __init__(self, epochs: Data, unit: float) -> None:
        self._epochs = sorted(map(int, epochs)) if np.ndim(epochs) else []
        self._unit = unit
        self._layouts: dict[int, FloatArray] = {}
        self.terms = [Gradient(partial(self._read, n), n, sys.maxsize) for n in self._epochs]

    def of_rows(
        self, last: FloatArray, points: Points, start: AnchoredStart | None
    ) -> list[FloatArray]:
        """The coordinates of the rows after each epoch, given the ``last`` layout."""
        maps = []
        for epoch in self._epochs:
            layout = self._layouts.get(epoch, last)
            if start and start.frame:
                layout = start.frame.to_map(layout)
            maps.append(layout[points.point_of_row])
            maps[-1][points.isolated_rows] = place_apart(layout)
        return maps

    def _read(self, epoch: int, layout: FloatArray) -> FloatArray:
        self._layouts[epoch] = layout * self._unit
        return np.zeros_like(layout)
