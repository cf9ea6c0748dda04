"""A map to explore in a browser."""

import html
import os

import numpy as np
import plotly.graph_objects as go

from manifold_fast._types import Data
from manifold_fast.plot._colouring import Categories, colouring
from manifold_fast.plot._inputs import map_coordinates, one_for_each_point
from manifold_fast.plot._palette import PALETTE, VALUE_COLOURS

# The buttons that send the data to Plotly's servers, by their names in each version.
_UPLOAD_BUTTONS = ["sendChartToCloud", "sendDataToCloud", "editInChartStudio"]


def interactive(
    Y: Data,
    labels: Data = None,
    *,
    values: Data = None,
    hover: Data = None,
    title: str = "",
    path: str | os.PathLike[str] | None = None,
) -> go.Figure:
    """Make a WebGL map with zoom and hover text. Labels and text are never read as markup.

    The map makes no network request, and has no button that uploads its data.

    Parameters
    ----------
    Y : array-like of shape (n_samples, n_components)
    labels, values : array-like of shape (n_samples,), optional
        Colour the points, as in `scatter`.
    hover : array-like of shape (n_samples,), optional
        Text for each point; by default its row number.
    title : str, optional
    path : str or path, optional
        Where to save the map, as one HTML file that works offline.

    Returns
    -------
    plotly.graph_objects.Figure
        Its ``write_html`` saves the map later.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> figure = mf.plot.interactive([[0, 0], [1, 2]], labels=["a", "b"], hover=["one", "two"])
    >>> [trace.name for trace in figure.data]
    ['a', 'b']
    """
    points = map_coordinates(Y)
    n = len(points)
    shades = colouring(labels, values, n)
    lines = (
        (f"row {i}" for i in range(n)) if hover is None else one_for_each_point("hover", hover, n)
    )
    texts = np.array([_plain(line) for line in lines], dtype=object)
    size = float(np.clip(60 / n**0.3, 1.5, 9))

    def trace(chosen: Data, name: str, **marker: object) -> go.Scattergl:
        return go.Scattergl(
            x=points[chosen, 0],
            y=points[chosen, 1],
            text=texts[chosen],
            name=_plain(name),
            mode="markers",
            marker={"size": size, **marker},
            hoverinfo="text+name" if name else "text",
        )

    if isinstance(shades, Categories):
        traces = [
            trace(shades.codes == code, name, color=colour)
            for code, (name, colour) in enumerate(zip(shades.names, shades.colours, strict=True))
        ]
    elif shades is None:
        traces = [trace(slice(None), "", color=PALETTE[0])]
    else:
        traces = [trace(slice(None), "", color=shades, colorscale=VALUE_COLOURS, showscale=True)]

    layout = go.Layout(
        title={"text": _plain(title)},
        template="plotly_white",
        xaxis={"visible": False},
        yaxis={"visible": False, "scaleanchor": "x"},
        legend={"itemsizing": "constant"},
        # In the layout, so that the upload button is gone however the figure is shown or saved.
        modebar={"remove": _UPLOAD_BUTTONS},
        hoverlabel={"namelength": -1},
        margin={"l": 10, "r": 10, "t": 50, "b": 10},
    )
    figure = go.Figure(traces, layout)
    if path is not None:
        figure.write_html(
            os.fspath(path),
            include_plotlyjs=True,
            config={"displaylogo": False, "showSendToCloud": False},
        )
    return figure


def _plain(text: object) -> str:
    """The text with what plotly would interpret escaped: tags, %{templates} and $formulas$."""
    escaped = html.escape(str(text), quote=False)
    return escaped.replace("%", "&#37;").replace("$", "&#36;").replace("\n", "<br>")
