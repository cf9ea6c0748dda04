"""Users' text, in the forms that plotly shows as it is. ``page/map.js`` follows the same rules."""

import re
from collections.abc import Mapping
from typing import Any

from manifold_fast._types import Data
from manifold_fast.plot._colouring import label_name
from manifold_fast.plot._inputs import one_for_each_point

#: One line of wrapped text: up to a line's end, or else to a space, or else anywhere.
LINE = r"[^\n]{0,60}\n|[^\n]{1,60}(?: |$)|[^\n]{60}"
#: More of a cell than this would not fit the screen. The page's list and its CSV have it all.
MOST_CHARACTERS = 600

_LINE, _MARKUP = re.compile(LINE), re.compile("[&<>%$]")


def plain(text: str) -> str:
    """The text with what plotly would interpret escaped: tags, %{templates} and $formulas$."""
    return _MARKUP.sub(lambda mark: f"&#{ord(mark[0])};", text)


def named_columns(table: Data) -> list[tuple[str, Any]] | None:
    """The columns of a frame or a mapping with their names, or None for anything else."""
    if isinstance(table, Mapping) or (hasattr(table, "iloc") and table.ndim == 2):
        return [(str(name), column) for name, column in table.items()]
    return [(each.name, each) for each in table] if hasattr(table, "get_columns") else None


def cell_texts(name: str, column: Data, n_points: int) -> list[str]:
    """The text of each entry. A missing one has none."""
    array = one_for_each_point(name, column, n_points)
    if array.dtype.kind in "mM" and hasattr(column, "to_list"):
        array = column.to_list()  # A frame's own times print without nanoseconds.
    return [cell if type(cell) is str else label_name(cell) or "" for cell in array]


def hover_texts(columns: list[tuple[str, list[str]]], is_named: bool, n_points: int) -> list[str]:
    """For each row its wrapped cells, one under another, or else its number."""
    fields = []
    for name, cells in columns:
        heading = f"<b>{plain(name)}</b> " if is_named else ""
        texts = {cell: heading + _wrapped(cell) for cell in set(cells)}
        fields.append(map(texts.__getitem__, cells))
    joined = map("<br>".join, zip(*fields, strict=True)) if fields else [""] * n_points
    return [text or f"row {row}" for row, text in enumerate(joined)]


def _wrapped(text: str) -> str:
    lines = _LINE.findall(text[:MOST_CHARACTERS])
    return "<br>".join(map(plain, lines)) + "…" * (len(text) > MOST_CHARACTERS)
