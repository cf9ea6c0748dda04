"""The scatter plot of a map."""

from datetime import date
from typing import Any, Literal

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, Normalize, to_rgba_array
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.lines import Line2D

from manifold_fast._input.parameters import public_function
from manifold_fast._input.selection import check_selection
from manifold_fast._types import Data, FloatArray, Mask
from manifold_fast.plot._axes import LEGEND_ROWS, EqualScale, add_legend, axes_or_new
from manifold_fast.plot._colouring import Categories, colouring, label_name
from manifold_fast.plot._inputs import map_coordinates
from manifold_fast.plot._names import Names
from manifold_fast.plot._palette import GREY, PALETTE, VALUE_COLOURS
from manifold_fast.plot._points import draw_points

_MOST_LISTED = 3 * LEGEND_ROWS


@public_function
def scatter(
    Y: Data,
    labels: Data = None,
    *,
    values: Data = None,
    palette: Data = None,
    cmap: str | Colormap | None = VALUE_COLOURS,
    vmin: float | date | np.datetime64 | None = None,
    vmax: float | date | np.datetime64 | None = None,
    on_top: Literal["high", "low", "random"] = "high",
    highlight: Data = None,
    legend: bool | str = True,
    annotate: bool | None = None,
    size: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a map, coloured by class or by value.

    Classes are drawn in a shuffled order, so that none covers the others. Above 100,000 the
    points are drawn as pixels.

    Parameters
    ----------
    Y : array-like of shape (n_samples, n_components)
        The first two columns are drawn, at one scale.
    labels : array-like of shape (n_samples,), optional
        Classes, each in its own colour. That depends only on a class's number, or on its place
        in a ``Categorical``, so it stays from plot to plot. -1 and missing labels are grey and
        underneath. Fractions are read as ``values``.
    values : array-like of shape (n_samples,), optional
        Numbers or dates, shown with a colour bar. Missing values are grey and underneath.
    palette : sequence of colours, mapping from labels to colours, or colour map, optional
        For ``labels``. A class that a mapping lacks keeps its default colour.
    cmap : str or Colormap, default="viridis"
    vmin, vmax : float or date, optional
        The ends of the colour bar. By default the range of the coloured values.
    on_top : {"high", "low", "random"}, default="high"
        Which values cover the others. A few rare ones show if they are on top, and "random" shows
        each place's typical value.
    highlight : mask, label or list of labels, optional
        The points that keep their colour; the rest are grey and underneath. Without classes, a
        list holds row numbers.
    legend : bool or str, default=True
        Whether to draw the legend or colour bar. Text becomes its title.
    annotate : bool, optional
        Whether to name the 60 largest classes on the map, clear of small clusters and of each
        other. By default they are named if the legend has more than ten.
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
    shades = colouring(labels, values, len(points), palette)
    is_lit = _highlighted(highlight, shades, len(points))
    is_new, ax = ax is None, axes_or_new(ax)
    title = legend if isinstance(legend, str) else ""
    if isinstance(shades, Categories):
        shades = shades if highlight is None else _only(shades, is_lit)
        is_lit = shades.codes < shades.n_labelled
        colours = to_rgba_array([*shades.colours, GREY])[shades.codes]
        front = np.flatnonzero(is_lit)
        if legend and shades.names:
            _list_classes(ax, shades, title, is_new)
        if annotate or (annotate is None and legend and shades.n_labelled > len(PALETTE)):
            ax.add_artist(Names(ax, points, shades))
    elif shades is None:
        colours, front = to_rgba_array([GREY, PALETTE[0]])[is_lit * 1], np.flatnonzero(is_lit)
    else:
        is_lit = is_lit & np.isfinite(shades)
        ends: list[Any] = [vmin, vmax]
        ticks: dict[str, Any] = {}
        if shades.dtype.kind == "M":
            shades = date2num(shades)
            ends = [None if end is None else date2num(end) for end in ends]
            ticks = {"ticks": (days := AutoDateLocator()), "format": ConciseDateFormatter(days)}
        scale = ScalarMappable(Normalize(*ends), plt.get_cmap(cmap).with_extremes(bad=GREY))
        colours = scale.to_rgba(np.ma.masked_where(~is_lit, shades))
        front = np.flatnonzero(is_lit)[np.argsort(shades[is_lit])[:: -1 if on_top == "low" else 1]]
        if legend:
            ax.figure.colorbar(scale, ax=ax, shrink=0.8, **ticks).set_label(title, parse_math=False)

    draw_points(ax, points[~is_lit], colours[~is_lit], size or _area(len(points)))
    # A few highlighted points must be seen, so their size goes by their own number.
    area = size or _area(
        len(points) if highlight is None else min(len(points), 10 * len(front) + 1)
    )
    is_ranked = isinstance(shades, np.ndarray) and on_top != "random"
    draw_points(ax, points[front], colours[front], area, is_ranked)
    ax.add_artist(EqualScale(ax))
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_color("0.85")
    return ax


def _area(n_points: int) -> float:
    return float(np.clip(2500 / n_points**0.75, 0.3, 30))


def _highlighted(highlight: Data, shades: Categories | FloatArray | None, n_points: int) -> Mask:
    if highlight is None:
        return np.ones(n_points, bool)
    chosen = (
        list(highlight)
        if np.iterable(highlight) and not isinstance(highlight, str)
        else [highlight]
    )
    is_mask = len(chosen) > 1 and isinstance(chosen[0], bool | np.bool_)
    if is_mask or not isinstance(shades, Categories):
        return check_selection(highlight, n_points, "highlight")
    codes = {name: code for code, name in enumerate(shades.names)}
    names = [label_name(label) for label in chosen]
    if unknown := [name for name in names if name not in codes]:
        raise ValueError(
            f"highlight has {unknown[0]!r}, which is not a label. To choose rows, pass a mask."
        )
    return np.isin(shades.codes, [codes[str(name)] for name in names])


def _only(categories: Categories, is_lit: Mask) -> Categories:
    """The classes of the highlighted points. Other points get the code after the last class."""
    kept, codes = np.unique(categories.codes[is_lit], return_inverse=True)
    all_codes = np.full(len(is_lit), len(kept))
    all_codes[is_lit] = codes
    # Unlabelled points that are asked for must stand out from the grey.
    colours = [categories.colours[code].replace(GREY, "#555555") for code in kept]
    return Categories([categories.names[code] for code in kept], colours, all_codes, len(kept))


def _list_classes(ax: Axes, categories: Categories, title: str, may_widen: bool) -> None:
    names, colours = categories.names[:_MOST_LISTED], categories.colours[:_MOST_LISTED]
    if (n_unlisted := len(categories.names) - len(names)) > 0:
        names, colours = [*names[:-1], f"and {n_unlisted + 1} more"], [*colours[:-1], "none"]
    handles = [Line2D([], [], marker="o", linestyle="", color=colour) for colour in colours]
    box = add_legend(ax, handles, names, title).get_window_extent()
    if may_widen:  # So that the legend leaves the map its room.
        figure = plt.gcf()
        width, height = figure.get_size_inches()
        figure.set_size_inches(max(width, height + box.width / figure.dpi), height)
