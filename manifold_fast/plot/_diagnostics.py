"""Plots that show how far a map can be trusted."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.utils import check_random_state

from manifold_fast._input.docstrings import plain_signature
from manifold_fast._input.parameters import public_function
from manifold_fast._types import Count, Data, MetricName
from manifold_fast.metrics import neighbor_recall
from manifold_fast.metrics._pairing import judged_rows, pair
from manifold_fast.metrics._rnx import curve_and_areas
from manifold_fast.plot._axes import add_legend, axes_or_new
from manifold_fast.plot._inputs import map_coordinates
from manifold_fast.plot._palette import PALETTE, class_colour
from manifold_fast.plot._scatter import scatter

_SHEPARD_PAIRS = 500_000


@plain_signature
def point_quality(
    X: Data,
    Y: Data,
    measure: Callable[..., Any] = neighbor_recall,
    *,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Colour a map by each point's value of a measure from `manifold_fast.metrics`.

    ``options``, such as ``n_neighbors`` or ``metric``, go to the measure. With ``sample_size``,
    only the judged points are drawn.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_iris
    >>> X = load_iris().data
    >>> ax = mf.plot.point_quality(X, X[:, :2], mf.trustworthiness, n_neighbors=10)
    """
    points = map_coordinates(Y)
    if options.get("sample_size") is not None:
        random = check_random_state(options.get("random_state", 0))
        options["random_state"] = deepcopy(random)  # So that the measure draws the same rows.
        points = points[judged_rows(len(points), options["sample_size"], random)]
    values = measure(X, Y, per_point=True, **options)
    name = getattr(measure, "__name__", "quality").replace("_", " ")
    return scatter(points, values=values, on_top="random", legend=name, ax=ax)


@public_function
def shepard(X: Data, Y: Data, *, metric: MetricName = "euclidean", ax: Axes | None = None) -> Axes:
    """Draw distances on the map against those in the data. A faithful map gives a thin line.

    Large data is sampled to about half a million pairs.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_iris
    >>> X = load_iris().data
    >>> ax = mf.plot.shepard(X, mf.PCA(2).fit_transform(X))
    """
    data, embedding = pair(X, Y, metric, int(_SHEPARD_PAIRS**0.5), random_state=0)
    among_sample = (
        np.vstack([side.distances(part)[:, side.points] for part in side.parts()])
        for side in (data, embedding)
    )
    wanted, found = (block[~np.eye(len(block), dtype=bool)] for block in among_sample)
    ax = axes_or_new(ax)
    ax.hexbin(wanted, found, gridsize=70, bins="log", mincnt=1, cmap="viridis_r", linewidths=0.1)
    ax.set(xlabel="distance in the data", ylabel="distance on the map")
    return ax


@plain_signature
def residual_variance(isomap: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a fitted Isomap's residual variance by dimension. The elbow is the data's dimension.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import make_s_curve
    >>> isomap = mf.Isomap(n_neighbors=10, n_components=5).fit(make_s_curve(300)[0])
    >>> ax = mf.plot.residual_variance(isomap)
    """
    variances = isomap.residual_variance_
    ax = axes_or_new(ax)
    ax.plot(np.arange(1, len(variances) + 1), variances, "o-", color=PALETTE[0], clip_on=False)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="dimensions", ylabel="residual variance", ylim=(0, None))
    return ax


@public_function
def rnx(
    X: Data,
    embeddings: Data,
    *,
    metric: MetricName = "euclidean",
    sample_size: Count | None = 2000,
    ax: Axes | None = None,
) -> Axes:
    """Draw the R_NX curve of one embedding, or of each in a mapping from names, with its area.

    ``metric`` and ``sample_size`` are as in `manifold_fast.metrics`.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_iris
    >>> X = load_iris().data
    >>> ax = mf.plot.rnx(X, {"sepals": X[:, :2], "petals": X[:, 2:]})
    """
    named = embeddings if isinstance(embeddings, Mapping) else {"embedding": embeddings}
    ax = axes_or_new(ax)
    lines, names = [], []
    for number, (name, Y) in enumerate(named.items()):
        curve, areas = curve_and_areas(*pair(X, Y, metric, sample_size, random_state=0))
        lines += ax.plot(np.arange(1, len(curve) + 1), curve, color=class_colour(number))
        names.append(f"{name} ({areas.mean():.2f})")
    add_legend(ax, lines, names, "method (area)")
    ax.set(xscale="log", xlabel="neighbourhood size k", ylabel="$R_{NX}(k)$", ylim=(0, 1))
    return ax
