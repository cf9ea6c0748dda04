"""The scatter plot of a map."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from scipy.ndimage import gaussian_filter

from manifold_fast._types import Data, FloatArray
from manifold_fast.plot._axes import LEGEND_ROWS, add_legend, axes_or_new
from manifold_fast.plot._colouring import (
    MISSING_COLOUR,
    PALETTE,
    VALUE_COLOURS,
    Categories,
    colouring,
)
from manifold_fast.plot._inputs import map_coordinates

# Beyond this many, markers are slow and hide each other, and the points are drawn as an image.
_MOST_MARKERS = 100_000
_IMAGE_SIDE = 900
_MOST_NAMED = 2 * LEGEND_ROWS


def scatter(
    Y: Data,
    labels: Data = None,
    *,
    values: Data = None,
    legend: bool | str = True,
    size: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a map, coloured by category or by value.

    Points are drawn in a shuffled order, so that no class covers the others. Above 100,000 they
    are averaged into pixels. With more than ten categories colours repeat, so up to forty are
    also named on the map.

    Parameters
    ----------
    Y : array-like of shape (n_samples, n_components)
        The first two columns are drawn, at one scale.
    labels : array-like of shape (n_samples,), optional
        Categories; missing ones are grey. Fractions, or over 100 numbers, are read as ``values``.
    values : array-like of shape (n_samples,), optional
        A quantity, shown with a colour bar.
    legend : bool or str, default=True
        Whether to draw the legend or colour bar. Text becomes its title.
    size : float, optional
        Marker area in points². By default it shrinks as the points grow in number.
    ax : matplotlib Axes, optional

    Examples
    --------
    >>> import manifold_fast as mf
    >>> ax = mf.plot.scatter([[0, 0], [1, 2], [2, 1]], ["cat", "dog", "cat"])
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['cat', 'dog']
    """
    points = map_coordinates(Y)
    shades = colouring(labels, values, len(points))
    ax = axes_or_new(ax)
    title = legend if isinstance(legend, str) else ""
    if shades is None:
        colours = np.broadcast_to(to_rgba_array(PALETTE[0]), (len(points), 4))
    elif isinstance(shades, Categories):
        colours = to_rgba_array(shades.colours)[shades.codes]
        if legend:
            _name_categories(ax, points, shades, title)
    else:
        scale = ScalarMappable(cmap=plt.get_cmap(VALUE_COLOURS).with_extremes(bad=MISSING_COLOUR))
        colours = scale.to_rgba(np.ma.masked_invalid(shades))
        if legend:
            ax.figure.colorbar(scale, ax=ax, shrink=0.8).set_label(title, parse_math=False)

    if len(points) > _MOST_MARKERS:
        _draw_pixels(ax, points, colours)
    else:
        order = np.random.default_rng(0).permutation(len(points))
        area = size or float(np.clip(2500 / len(points) ** 0.75, 0.3, 30))
        ax.scatter(
            points[order, 0],
            points[order, 1],
            c=colours[order],
            s=area,
            linewidths=0,
            rasterized=len(points) > 5000,
        )
    ax.set_aspect("equal", adjustable="datalim")
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_color("0.85")
    return ax


def _draw_pixels(ax: Axes, points: FloatArray, colours: FloatArray) -> None:
    """Give each pixel its points' mean colour, and an opacity that grows with their number."""
    corner = points.min(axis=0)
    pixel = (np.ptp(points, axis=0).max() or 1) / (_IMAGE_SIDE - 1)
    column, row = ((points - corner) / pixel).astype(np.intp).T
    height, width = row.max() + 1, column.max() + 1
    cell = row * width + column
    sums = [
        np.bincount(cell, channel, height * width).reshape(height, width) for channel in colours.T
    ]
    typical = np.median(sums[3][sums[3] > 0])
    *channels, count = (gaussian_filter(total, 0.6) for total in sums)
    opacity = np.minimum(np.sqrt(count / typical), 1)
    image = np.dstack(
        [*(np.minimum(total / np.maximum(count, 1e-12), 1) for total in channels), opacity]
    )
    left, bottom = corner
    extent = (left, left + width * pixel, bottom, bottom + height * pixel)
    ax.imshow(image, origin="lower", extent=extent)
    ax.use_sticky_edges = False
    ax.margins(0.05)
    ax.autoscale()


def _name_categories(ax: Axes, points: FloatArray, categories: Categories, title: str) -> None:
    names, colours = categories.names[:_MOST_NAMED], categories.colours[:_MOST_NAMED]
    if (n_unnamed := len(categories.names) - len(names)) > 0:
        names, colours = [*names[:-1], f"and {n_unnamed + 1} more"], [*colours[:-1], "none"]
    add_legend(
        ax, [Line2D([], [], marker="o", linestyle="", color=c) for c in colours], names, title
    )
    if len(PALETTE) < len(categories.names) <= _MOST_NAMED:
        halo = [withStroke(linewidth=2, foreground="white")]
        for code, name in enumerate(names):
            members = points[categories.codes == code]
            x, y = members[np.abs(members - np.median(members, axis=0)).sum(axis=1).argmin()]
            ax.text(
                x, y, name, fontsize="x-small", ha="center", parse_math=False, path_effects=halo
            )
