"""Several maps side by side."""

import textwrap
from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from manifold_fast._types import Data, FloatArray, Mask
from manifold_fast.plot._scatter import scatter

_MOST_COLUMNS = 4
_PANEL_INCHES = 3.2


def grid(panels: Mapping[str, tuple[FloatArray | None, str]], labels: Data, axes: Any) -> Any:
    """Draw a grid of panels. Each is a map with its caption, or None with the reason."""
    axes, cells = _cells(len(panels), axes)
    last_map = max((i for i, (Y, _) in enumerate(panels.values()) if Y is not None), default=None)
    for number, (ax, (name, (Y, note))) in enumerate(zip(cells, panels.items(), strict=False)):
        ax.set_title(name, parse_math=False)
        if Y is None:
            ax.set_axis_off()
            reason = textwrap.fill(note, 38)
            ax.text(0.5, 0.5, reason, ha="center", va="center", fontsize="small", parse_math=False)
        else:
            scatter(Y, labels, legend=number == last_map, ax=ax).set_xlabel(note, color="0.35")
    return axes


def feature_grid(
    Y: FloatArray, titles: list[str], columns: FloatArray, selection: Mask | None, axes: Any
) -> Any:
    """Draw one map in the colours of each column, after a panel for any selection."""
    panels: list[tuple[str, dict[str, Any]]]
    panels = [(title, {"values": values}) for title, values in zip(titles, columns, strict=True)]
    if selection is not None:
        panels.insert(0, ("selection", {"highlight": selection}))
    axes, cells = _cells(len(panels), axes)
    for ax, (title, colours) in zip(cells, panels, strict=False):
        scatter(Y, **colours, ax=ax).set_title(title, parse_math=False)
    return axes


def _cells(count: int, axes: Any) -> tuple[Any, Any]:
    """The given or a new array of axes, and the same in one row. Spare ones are turned off."""
    if axes is None:
        n_rows = -(-count // _MOST_COLUMNS)
        n_columns = -(-count // n_rows)
        size = n_columns * _PANEL_INCHES + 0.6, n_rows * _PANEL_INCHES
        axes = plt.subplots(n_rows, n_columns, figsize=size, squeeze=False, layout="constrained")[1]
    cells = np.ravel(axes)
    if len(cells) < count:
        raise ValueError(f"{count} maps need as many axes; got {len(cells)}.")
    for ax in cells[count:]:
        ax.set_axis_off()
    return axes, cells
