"""The names of classes, written on a map where they hide the least."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from scipy import ndimage

from manifold_fast._types import FloatArray, IndexArray
from manifold_fast.plot._colouring import Categories

MOST_NAMES = 60
_ANCHOR_CELLS = 24
# Names are placed on a grid whose cells have this side, in printer's points.
_CELL = 1.5
# A class scattered among others is no cluster. Its purity is taken in squares of this many cells.
_PATCH_CELLS = 4
# An island with fewer points than this counts as a part of a cluster of this size.
_SMALLEST_CLUSTER = 10
# Hiding a whole cluster is as bad as standing this many cells away from one's class.
_HIDING_COST = 150
# A name with no place below this cost is left to the legend.
_MOST_COST = 60


def anchors(points: FloatArray, categories: Categories, most: int) -> dict[int, FloatArray]:
    """For each of the largest classes, largest first, the point where it is densest."""
    sizes = np.bincount(categories.codes)[: categories.n_labelled]
    by_class, ends = np.argsort(categories.codes, kind="stable"), np.cumsum(sizes)
    found = {}
    for code in np.argsort(-sizes, kind="stable")[:most]:
        members = points[by_class[ends[code] - sizes[code] : ends[code]]]
        cell = np.ptp(members, axis=0).max() / (_ANCHOR_CELLS - 1) or 1
        column, row = ((members - members.min(axis=0)) / cell).astype(np.intp).T
        counts = np.bincount(row * _ANCHOR_CELLS + column, minlength=_ANCHOR_CELLS**2)
        density = ndimage.gaussian_filter(
            counts.reshape(_ANCHOR_CELLS, -1) * 1.0, 2, mode="constant"
        )
        found[int(code)] = members[density[row, column].argmax()]
    return found


class Names(Artist):
    """Writes the names, and moves them before each drawing, when the size of the axes is known."""

    zorder = 0

    def __init__(self, ax: Axes, points: FloatArray, categories: Categories) -> None:
        super().__init__()
        self.set_in_layout(False)
        self._ax, self._points = ax, points
        self._codes = categories.codes
        self._labels = []
        halo = [withStroke(linewidth=2, foreground="white")]
        for code, (x, y) in anchors(points, categories, MOST_NAMES).items():
            text = ax.text(x, y, categories.names[code], ha="center", va="center", size="x-small")
            text.set(parse_math=False, path_effects=halo, in_layout=False)
            ax.add_artist(leader := Line2D([], [], color="0.2", linewidth=0.4, in_layout=False))
            self._labels.append(((x, y), text, leader))

    def draw(self, renderer: RendererBase) -> None:
        ax, cell = self._ax, np.float64(_CELL * self._ax.figure.dpi / 72)
        corner, shape = (
            ax.bbox.min,
            np.maximum(np.floor_divide(ax.bbox.size, cell), 1).astype(np.intp),
        )
        cells = np.floor((ax.transData.transform(self._points) - corner) / cell).astype(np.intp)
        is_seen = ((cells >= 0) & (cells < shape)).all(axis=1)
        weights = _hiding_weights(cells[is_seen], self._codes[is_seen], tuple(shape))
        for anchor, text, leader in self._labels:
            home = (ax.transData.transform(anchor) - corner) / cell
            text.set_visible(True)
            size = (
                np.ceil(np.divide(text.get_window_extent(renderer).size, cell)).astype(np.intp) + 1
            )
            start = (
                _best_corner(weights, home, size) if ((home >= 0) & (home < shape)).all() else None
            )
            text.set_visible(start is not None)
            leader.set_visible(start is not None)
            if start is None:
                continue
            weights[start[0] : start[0] + size[0], start[1] : start[1] + size[1]] += 1
            places = np.array([start + size / 2, np.clip(home, start, start + size), home])
            centre, *ends = ax.transData.inverted().transform(corner + cell * places)
            text.set_position(centre)
            leader.set_data(*np.transpose(ends))


def _hiding_weights(cells: IndexArray, codes: IndexArray, shape: tuple[int, ...]) -> FloatArray:
    """For each cell, the share that it holds of a cluster: an island, or a patch of one class."""
    flat = np.ravel_multi_index(tuple(cells.T), shape)
    is_inked = np.bincount(flat, minlength=np.prod(shape)).reshape(shape) > 0
    island = ndimage.label(ndimage.maximum_filter(is_inked, 3))[0].ravel()[flat]
    patch = np.ravel_multi_index(tuple(cells.T // _PATCH_CELLS), shape)
    of_class = np.unique(patch + is_inked.size * codes, return_inverse=True)[1]
    purity = _group_sizes(of_class) / _group_sizes(patch)
    of_island = 1 / np.maximum(_group_sizes(island), _SMALLEST_CLUSTER)
    shares = np.bincount(
        flat, np.maximum(purity**2 / _group_sizes(codes), of_island), is_inked.size
    )
    return ndimage.uniform_filter(shares.reshape(shape), 3, float)  # A marker is wider than a cell.


def _group_sizes(groups: IndexArray) -> IndexArray:
    return np.bincount(groups)[groups]


def _best_corner(weights: FloatArray, home: FloatArray, size: IndexArray) -> IndexArray | None:
    """The lower corner of the box that is cheapest, for what it hides and how far it strays."""
    low = np.maximum(home - size - _MOST_COST, 0).astype(np.intp)
    high = (home + size + _MOST_COST).astype(np.intp)
    near = weights[low[0] : high[0], low[1] : high[1]]
    if (size > near.shape).any():
        return None
    sums, (w, h) = np.pad(near.cumsum(axis=0).cumsum(axis=1), (1, 0)), size
    hidden = sums[w:, h:] - sums[:-w, h:] - sums[w:, :-h] + sums[:-w, :-h]
    dx, dy = (np.abs(np.arange(hidden.shape[i]) + low[i] + size[i] / 2 - home[i]) for i in (0, 1))
    gap = np.hypot(np.maximum(dx - w / 2, 0)[:, None], np.maximum(dy - h / 2, 0))
    cost = _HIDING_COST * hidden + gap + np.hypot(dx[:, None], dy) / 4
    best = np.unravel_index(cost.argmin(), cost.shape)
    return low + best if cost[best] < _MOST_COST else None
