"""The axes and the legend that the matplotlib plots share."""

import matplotlib.pyplot as plt
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

LEGEND_ROWS = 20


def axes_or_new(ax: Axes | None) -> Axes:
    return ax or plt.subplots(layout="constrained")[1]


class EqualScale(Artist):
    """Gives both axes one scale, with the map as large as fits.

    Matplotlib widens the limits at each trial of a layout, and may never narrow them again. This
    is drawn first, and fits them anew unless the user has set them.
    """

    zorder = -10

    def __init__(self, ax: Axes) -> None:
        super().__init__()
        self.set_in_layout(False)
        self._ax = ax
        # Panels that share both axes cannot each widen their limits.
        is_shared = ax in ax.get_shared_x_axes() and ax in ax.get_shared_y_axes()
        ax.set_aspect("equal", adjustable="box" if is_shared else "datalim")

    def draw(self, renderer: RendererBase) -> None:
        if self._ax.get_adjustable() == "datalim":
            self._ax.autoscale_view()
            self._ax.apply_aspect()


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
