"""The axes and the legend that the matplotlib plots share."""

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

LEGEND_ROWS = 20


def axes_or_new(ax: Axes | None) -> Axes:
    return ax or plt.subplots(layout="constrained")[1]


def add_legend(ax: Axes, handles: list[Line2D], names: list[str], title: str) -> Legend:
    legend = ax.legend(
        handles,
        [" "] * len(names),
        title=title,
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        ncols=-(-len(names) // LEGEND_ROWS),
        fontsize="small",
        frameon=False,
        handlelength=1,
    )
    # Set afterwards, because a legend drops names that start with "_" and typesets those with "$".
    for text, name in zip([legend.get_title(), *legend.get_texts()], [title, *names], strict=True):
        text.set(text=name, parse_math=False)
    return legend
