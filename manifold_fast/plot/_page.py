"""A plotly figure that saves itself as one page, with our script and the rows behind it."""

import gzip
import html
import json
import os
from base64 import b64encode
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs
from plotly.utils import PlotlyJSONEncoder

from manifold_fast._types import NDArray
from manifold_fast.plot._text import LINE, MOST_CHARACTERS

# The script fills these in from the table, so that no text or coordinate is stored twice.
_FROM_TABLE = ("x", "y", "text", "customdata")


class MapFigure(go.Figure):
    """The figure of `interactive`. Given plotly's options, its methods give plotly's plain page."""

    _table: dict[str, Any]

    def to_html(self, *args: Any, **options: Any) -> str:
        """The page, which needs no other file."""
        if args or options:
            return super().to_html(*args, **options)
        rules = {"line": LINE, "mostCharacters": MOST_CHARACTERS}
        figure = {
            "data": list(map(_without_rows, self.data)),
            "layout": self.layout.to_plotly_json(),
        }
        data = {"figure": figure, "table": self._table, "hoverRules": rules}
        return Template(_asset("map.html")).substitute(
            style=_asset("map.css"),
            script=_asset("map.js"),
            plotly=_packed_plotly(),
            data=_packed(json.dumps(data, cls=PlotlyJSONEncoder, separators=(",", ":"))),
        )

    def write_html(self, file: Any, *args: Any, **options: Any) -> None:
        """Save the page to a path, or to an open text file."""
        if args or options:
            super().write_html(file, *args, **options)
        elif isinstance(file, str | os.PathLike):
            Path(file).write_text(self.to_html(), encoding="utf-8")
        else:
            file.write(self.to_html())

    # A notebook shows the page too.
    _ipython_display_ = None

    def _repr_mimebundle_(self, *args: Any, **options: Any) -> dict[str, str]:
        return {"text/html": self._repr_html_()}

    def _repr_html_(self) -> str:
        page = html.escape(self.to_html())
        return f'<iframe srcdoc="{page}" style="width: 100%; height: 600px; border: 0"></iframe>'

    def __reduce__(self) -> tuple[Any, ...]:
        return *super().__reduce__(), {"_table": self._table}


def typed_array(values: NDArray[Any]) -> dict[str, str]:
    """The numbers as plotly's typed array, of the narrowest of three types that holds them."""
    with np.errstate(over="ignore"):
        is_single = np.array_equal(values, values.astype(np.float32), equal_nan=True)
    kind = "i4" if values.dtype.kind in "iu" else "f4" if is_single else "f8"
    return {"dtype": kind, "bdata": b64encode(values.astype(f"<{kind}").tobytes()).decode()}


def _without_rows(trace: Any) -> dict[str, Any]:
    if not (isinstance(trace.meta, dict) and "colouring" in trace.meta):
        return trace.to_plotly_json()  # The user has added it.
    kept = {key: value for key, value in trace.to_plotly_json().items() if key not in _FROM_TABLE}
    if trace.marker.colorscale:
        kept["marker"] = kept["marker"] | {"color": None}
    return kept


def _asset(name: str) -> str:
    return files(__package__).joinpath("page", name).read_text(encoding="utf-8")


def _packed(text: str) -> str:
    """The text compressed, in base64, which no HTML parser can mistake for markup."""
    return b64encode(gzip.compress(text.encode(), 5, mtime=0)).decode()


@cache
def _packed_plotly() -> str:
    return _packed(get_plotlyjs())
