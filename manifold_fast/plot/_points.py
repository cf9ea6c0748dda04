"""Draws coloured points, as markers or as an image."""

import numpy as np
from matplotlib.axes import Axes
from scipy.ndimage import gaussian_filter, maximum_filter

from manifold_fast._types import FloatArray, IndexArray

# Beyond this many, markers are slow and hide each other, and the points are drawn as an image.
_MOST_MARKERS = 100_000
_IMAGE_SIDE = 900


def draw_points(
    ax: Axes, points: FloatArray, colours: FloatArray, area: float, is_ranked: bool = False
) -> None:
    """Draw points in a shuffled order, or if they are ranked, each on top of those before it."""
    if len(points) > _MOST_MARKERS:
        _draw_pixels(ax, points, colours, is_ranked)
    elif len(points):
        order = slice(None) if is_ranked else np.random.default_rng(0).permutation(len(points))
        x, y = points[order].T
        ax.scatter(x, y, c=colours[order], s=area, linewidths=0, rasterized=len(points) > 5000)


def _draw_pixels(ax: Axes, points: FloatArray, colours: FloatArray, is_ranked: bool) -> None:
    """Give each pixel its points' mean colour, or the top one's, and an opacity by their number."""
    corner = points.min(axis=0)
    pixel = (np.ptp(points, axis=0).max() or 1) / (_IMAGE_SIDE - 1)
    column, row = ((points - corner) / pixel).astype(np.intp).T
    shape = row.max() + 1, column.max() + 1
    cell: IndexArray = row * shape[1] + column

    def totals(weights: FloatArray | None) -> FloatArray:
        return np.bincount(cell, weights, shape[0] * shape[1]).reshape(shape).astype(np.float32)

    counts = totals(None)
    density = gaussian_filter(counts, 0.6)
    if is_ranked:
        top = np.zeros(counts.size, np.intp)
        np.maximum.at(top, cell, np.arange(len(points)))
        image = colours.astype(np.float32)[maximum_filter(top.reshape(shape), 3)]
    else:
        sums = np.dstack([gaussian_filter(totals(channel), 0.6) for channel in colours.T])
        image = np.minimum(sums / np.maximum(density, 1e-12)[..., None], 1)
    image[..., 3] = np.minimum(np.sqrt(density / np.median(counts[counts > 0])), 1)
    left, bottom = corner
    extent = (left, left + shape[1] * pixel, bottom, bottom + shape[0] * pixel)
    ax.imshow(image, origin="lower", extent=extent)
    ax.use_sticky_edges = False
    ax.margins(0.05)
    ax.autoscale()
