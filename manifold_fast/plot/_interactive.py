"""A map to explore in a browser."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import plotly.graph_objects as go

from manifold_fast._input.docstrings import plain_signature
from manifold_fast._search.given import padded_graph
from manifold_fast._types import Data, FloatArray, IndexArray, NDArray
from manifold_fast.plot._colouring import Categories, colouring, label_name
from manifold_fast.plot._inputs import map_coordinates
from manifold_fast.plot._names import anchors
from manifold_fast.plot._page import MapFigure, typed_array
from manifold_fast.plot._palette import GREY, PALETTE, VALUE_COLOURS
from manifold_fast.plot._text import cell_texts, hover_texts, named_columns, plain

# The buttons that send the data to Plotly's servers, by their names in each version.
_UPLOAD_BUTTONS = ["sendChartToCloud", "sendDataToCloud", "editInChartStudio"]
# Plotly slows down with each trace, so more classes than this share one, and have no legend.
_MOST_TRACES = 100
_MOST_NAMED = 1000
_N_DATE_TICKS = 6
# A sparse graph gives each row at most this many neighbours, unless all rows have more.
_MOST_NEIGHBORS = 30

Shades = Categories | NDArray[Any] | None


@plain_signature
def interactive(
    Y: Data,
    labels: Data = None,
    *,
    values: Data = None,
    hover: Data = None,
    graph: Data = None,
    palette: Data = None,
    title: str = "",
    path: str | os.PathLike[str] | None = None,
) -> go.Figure:
    """Make a map to explore in a browser, and to send on as one HTML file.

    The page has text search, the classes' names, wheel zoom, and a lasso that lists its rows and
    saves them as CSV. It makes no network request, and has no button that uploads its data. Text
    is never read as markup, nor in the CSV as a formula.

    Parameters
    ----------
    Y : array-like of shape (n_samples, n_components)
    labels, values : array-like of shape (n_samples,), frame or mapping of them, optional
        Colour the points, as in `scatter`. With more than one column, the page has a switch.
    hover : array-like of shape (n_samples,), frame or mapping of them, optional
        The text that is shown, searched and saved for each point; by default its row number.
    graph : NeighborGraph or sparse matrix of distances, optional
        A click on a point then shows its neighbours in the data.
    palette : optional
        As in `scatter`.
    title : str, optional
    path : str or path, optional
        Where to save the page.

    Returns
    -------
    plotly.graph_objects.Figure
        A notebook shows it as the page, and ``write_html(path)`` saves the page later. ``show()``,
        and ``write_html`` with plotly's options, give the plain figure.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> figure = mf.plot.interactive([[0, 0], [1, 2]], labels=["a", "b"], hover=["one", "two"])
    >>> [trace.name for trace in figure.data]
    ['a', 'b']
    """
    points = map_coordinates(Y)
    n = len(points)
    colourings: list[tuple[str | None, Shades]] = [
        *((name, colouring(each, None, n, palette)) for name, each in _columns(labels, "label")),
        *((name, colouring(None, each, n)) for name, each in _columns(values, "value")),
    ] or [(None, None)]
    columns = [(name, cell_texts("hover", each, n)) for name, each in _columns(hover, "text")]
    is_named = named_columns(hover) is not None
    texts = np.array(hover_texts(columns, is_named, n), dtype=object)
    names = [_annotations(points, shades) for _, shades in colourings]

    traces: list[dict[str, Any]] = []
    row_lists = []
    for number, (_, shades) in enumerate(colourings):
        for rows, trace in _traces(shades, n):
            trace["marker"]["size"] = float(np.clip(80 / n**0.3, 1.5, 9))
            trace |= {"type": "scattergl", "mode": "markers", "customdata": rows}
            trace |= {"meta": {"colouring": number, "rows": len(traces)}, "visible": number == 0}
            if number == 0:
                trace |= {"x": points[rows, 0], "y": points[rows, 1], "text": texts[rows]}
            traces.append(trace)
            row_lists.append(typed_array(rows))
    figure = MapFigure(traces, _layout(str(title), names[0]))
    figure._table = {
        "title": str(title),
        "x": typed_array(points[:, 0]),
        "y": typed_array(points[:, 1]),
        "rows": row_lists,
        "columns": columns,
        "isNamed": is_named,
        "colourings": [
            _described(*each, found) for each, found in zip(colourings, names, strict=True)
        ],
        "neighbors": None if graph is None else typed_array(_neighbors(graph, n)),
    }
    if path is not None:
        figure.write_html(path)
    return figure


def _columns(given: Data, default_name: str) -> list[tuple[str, Data]]:
    if given is None:
        return []
    columns = named_columns(given)
    return (
        [(str(getattr(given, "name", None) or default_name), given)] if columns is None else columns
    )


def _traces(shades: Shades, n_points: int) -> Iterator[tuple[IndexArray, dict[str, Any]]]:
    """The rows and the style of each trace of one colouring, from the bottom up."""
    bare = {"showlegend": False, "hoverinfo": "text"}
    if shades is None:
        yield np.arange(n_points), {"marker": {"color": PALETTE[0]}, **bare}
    elif not isinstance(shades, Categories):
        known = np.flatnonzero(np.isfinite(shades))
        if len(known) < n_points:
            yield np.flatnonzero(~np.isfinite(shades)), {"marker": {"color": GREY}, **bare}
        rows = known[np.argsort(shades[known])]
        marker = {"color": shades[rows], "colorscale": VALUE_COLOURS, "showscale": True}
        hover = "%{text}<extra>%{marker.color:.4~g}</extra>"
        if shades.dtype.kind == "M" and len(rows):
            times = _milliseconds(shades[rows])
            # The ticks are dates that occur, so that they are as fine as the data and no finer.
            ticks = np.unique(times.searchsorted(np.linspace(times[0], times[-1], _N_DATE_TICKS)))
            texts = [label_name(time) for time in shades[rows[ticks]]]
            marker |= {"color": times, "colorbar": {"tickvals": times[ticks], "ticktext": texts}}
            hover = "%{text}<extra></extra>"
        yield rows, {"marker": marker, "showlegend": False, "hovertemplate": hover}
    elif (count := len(shades.names)) > _MOST_TRACES:
        rows = np.argsort(shades.codes < shades.n_labelled, kind="stable")
        marker = {"color": shades.codes[rows], "colorscale": shades.colours}
        yield rows, {"marker": marker | {"cmin": 0, "cmax": count - 1}, **bare}
    else:
        for code in np.roll(np.arange(count), -shades.n_labelled):
            style = {
                "name": plain(shades.names[code]),
                "legendrank": code,
                "hoverinfo": "text+name",
            }
            marker = {"color": shades.colours[code]}
            yield (
                np.flatnonzero(shades.codes == code),
                {"marker": marker, "showlegend": True, **style},
            )


def _annotations(points: FloatArray, shades: Shades) -> list[dict[str, Any]]:
    """The names of the classes, largest first. Each stands just above its place, not to hide it."""
    if not isinstance(shades, Categories):
        return []
    style = {"name": "class", "showarrow": False, "yshift": 12, "bgcolor": "rgba(255,255,255,0.85)"}
    return [
        {"x": float(x), "y": float(y), "text": plain(shades.names[code]), **style}
        for code, (x, y) in anchors(points, shades, _MOST_NAMED).items()
    ]


def _described(
    name: str | None, shades: Shades, annotations: list[dict[str, Any]]
) -> dict[str, Any]:
    """A colouring as the script reads it."""
    described = {"name": name, "annotations": annotations}
    if isinstance(shades, Categories):
        return described | {"names": shades.names, "cells": typed_array(shades.codes)}
    if shades is not None and shades.dtype.kind == "M":
        known = np.unique(shades[np.isfinite(shades)])
        keys, texts = _milliseconds(known).astype(np.int64), np.datetime_as_string(known, "auto")
        names = dict(zip(keys.tolist(), texts.tolist(), strict=True)) | {"NaN": "missing"}
        return described | {"names": names, "cells": typed_array(_milliseconds(shades))}
    return described | {"cells": typed_array(np.empty(0) if shades is None else shades)}


def _milliseconds(times: NDArray[Any]) -> FloatArray:
    """Whole numbers, by which the script both colours a date and finds its text. NaT gives NaN."""
    return (times.astype("datetime64[ms]") - np.datetime64(0, "ms")) / np.timedelta64(1, "ms")


def _neighbors(graph: Data, n_points: int) -> IndexArray:
    """Each row's neighbours, nearest first, and padded with -1."""
    padded = padded_graph(graph, n_points, _MOST_NEIGHBORS)
    return np.where(np.isfinite(padded.distances), padded.indices, -1)


def _layout(title: str, names: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "title": {"text": plain(title).replace("\n", "<br>")},
        "template": "plotly_white",
        "font": {"color": "#222"},
        "xaxis": {"visible": False},
        "yaxis": {"visible": False, "scaleanchor": "x"},
        "legend": {"itemsizing": "constant"},
        "annotations": names[: len(PALETTE)],
        "dragmode": "pan",
        # In the layout, so that the upload button is gone however the figure is shown or saved.
        "modebar": {"remove": _UPLOAD_BUTTONS},
        "hoverlabel": {"namelength": -1, "align": "left"},
        "margin": {"l": 10, "r": 10, "t": 50, "b": 10},
    }
