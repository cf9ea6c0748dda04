"""The colours, the drawing order and the names of the scatter plot."""

from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from matplotlib import pyplot as plt
from matplotlib.colors import to_hex, to_rgba_array
from scipy.spatial.distance import pdist

import manifold_fast as mf

GREY = "#d9d9d9"


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def drawn(n_points, *args, **options):
    """The colour of each row of a map along a line, in the order in which they are drawn."""
    ax = mf.plot.scatter(np.arange(n_points)[:, None], *args, **options)
    return {
        int(x): to_hex(colour)
        for dots in ax.collections
        for (x, _), colour in zip(dots.get_offsets(), dots.get_facecolors(), strict=True)
    }


def legend():
    return [text.get_text() for text in plt.gca().get_legend().get_texts()]


@pytest.mark.parametrize(("count", "least_gap"), [(45, 0.1), (1000, 0)])
def test_any_number_of_numbered_classes_get_distinct_colours(count, least_gap):
    colours = drawn(count, np.arange(count), annotate=False)
    assert pdist(to_rgba_array([*colours.values(), GREY, "white"])).min() > least_gap
    assert len(plt.gcf().axes) == 1  # There is no colour bar.


@pytest.mark.parametrize(
    "labels",
    [
        np.array([3, 0, 40, 500]),
        np.array(["3", "0", "40", "500"]),
        pd.Categorical(list("cadb"), list("dcba")),
        pl.Series(list("cadb"), dtype=pl.Enum(list("dcba"))),
    ],
)
def test_a_class_keeps_its_colour_when_others_are_absent(labels):
    whole, part = drawn(4, labels), drawn(2, labels[:2])
    assert [part[0], part[1]] == [whole[0], whole[1]]
    assert legend() in (["0", "3"], ["c", "a"])


@pytest.mark.parametrize(
    "labels",
    [
        [0, -1, 1, -1],
        [0, -1, 1, np.nan],
        ["a", "-1", "b", None],
        pd.Series([0, None, 1, -1], dtype="Int64"),
        pd.Categorical(["0", "-1", "1", None]),
        np.ma.masked_equal([0, 9, 1, 9], 9),
    ],
)
def test_unlabelled_points_are_grey_and_underneath_and_take_no_colour(labels):
    colours = drawn(4, labels)
    assert {row: colours[row] for row in list(colours)[:2]} == {1: GREY, 3: GREY}
    assert {0: colours[0], 1: colours[2]} == drawn(2, [0, 1])


def test_a_palette_is_a_list_a_mapping_or_a_name():
    assert drawn(2, [5, 2], palette=["red", "blue"]) == {0: "#0000ff", 1: "#ff0000"}
    assert drawn(2, [5, -1], palette={5: "red", -1: "k"}) == {0: "#ff0000", 1: "#000000"}
    assert drawn(2, ["a", "b"], palette="tab10") == {0: "#1f77b4", 1: "#ff7f0e"}
    with pytest.raises(ValueError, match="1 colours for 2 classes"):
        drawn(2, [5, 2], palette=["red"])


def test_values_follow_the_colour_map_between_its_ends_with_high_ones_on_top():
    values = [30, np.nan, -5, 10]
    colours = drawn(4, values=values, cmap="gray", vmin=0, vmax=20)
    assert list(colours.items()) == [(1, GREY), (2, "#000000"), (3, "#808080"), (0, "#ffffff")]
    assert list(drawn(4, values=values, on_top="low")) == [1, 0, 3, 2]
    assert drawn(4, values=sp.csr_matrix(np.c_[values])) == drawn(4, values=values)


def test_a_rare_high_value_shows_among_pixels():
    Y = np.random.default_rng(0).uniform(size=(150_000, 2)).round(1)
    [image] = mf.plot.scatter(Y, values=np.arange(len(Y)) == 5, cmap="gray").images
    rows, columns = np.nonzero(image.get_array()[..., 0] == 1)
    assert np.allclose([columns.mean() / 899, rows.mean() / 899], Y[5], atol=0.01)


@pytest.mark.parametrize("highlight", ["b", ["b"], {"b"}, [False, True, False, True]])
def test_highlighted_points_keep_their_colour_on_top_of_grey_ones(highlight):
    own = drawn(4, list("abcb"))[1]
    assert list(drawn(4, list("abcb"), highlight=highlight).values()) == [GREY, GREY, own, own]
    assert legend() == ["b"]


def test_highlighting_takes_rows_where_there_are_no_classes():
    assert [row for row, colour in drawn(4, highlight=[2]).items() if colour != GREY] == [2]
    assert set(drawn(2, values=[1, 2], highlight=[]).values()) == {GREY}
    with pytest.raises(ValueError, match="'2', which is not a label"):
        drawn(4, list("abcb"), highlight=[2])


def test_the_map_fills_its_axes_after_a_change_of_shape_and_given_limits_stay():
    ax = mf.plot.scatter([[0, 0], [1, 1]])
    for size in (9, 3), (3, 4):
        ax.figure.set_size_inches(size)
        ax.figure.canvas.draw()
    assert ax.get_xlim() == pytest.approx((-0.05, 1.05))
    ax.set_xlim(0.2, 0.3)
    ax.set_ylim(0.2, 0.3)
    ax.figure.canvas.draw()
    assert np.ptp(ax.get_xlim()) < 0.15


def test_names_hide_neither_small_clusters_nor_each_other_at_any_size():
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(16), 12)
    Y = np.c_[labels % 4, labels // 4] + random.normal(0, 0.02, (len(labels), 2))
    ax = mf.plot.scatter(Y, [f"cluster {label}" for label in labels])
    for size in (7, 5), (5, 3):
        ax.figure.set_size_inches(size)
        ax.figure.canvas.draw()
        boxes = {
            text.get_text(): text.get_window_extent() for text in ax.texts if text.get_visible()
        }
        on_screen = ax.transData.transform(Y)
        assert len(boxes) == 16
        assert not any(a.overlaps(b) for a, b in combinations(boxes.values(), 2))
        for label in range(16):
            box = boxes[f"cluster {label}"]
            assert box.count_contains(on_screen) == 0
            assert box.padded(20).count_contains(on_screen[labels == label]) > 0


DAYS = pd.Series(pd.to_datetime(["2021-01-01", None, "2025-01-01", "2022-01-01"]))


@pytest.mark.parametrize(
    "dates",
    [DAYS, DAYS.dt.tz_localize("Asia/Tokyo"), list(DAYS.dt.date), pl.Series(DAYS.to_numpy())],
)
def test_dates_colour_by_time_and_the_bar_shows_them(dates):
    assert drawn(4, values=dates) == drawn(4, values=[0, np.nan, 1461, 365])
    assert drawn(4, values=dates, vmax=DAYS[3]) == drawn(4, values=[0, np.nan, 1461, 365], vmax=365)
    figure = mf.plot.scatter(np.eye(4), values=dates).figure
    figure.draw_without_rendering()
    assert {"2021", "2025"} <= {text.get_text() for text in figure.axes[1].get_yticklabels()}


@pytest.mark.parametrize("values", [["a", "b"], pd.Series([(1, 2), (3, 4)]), [DAYS[0], "a"]])
def test_values_of_another_kind_are_refused(values):
    with pytest.raises(ValueError, match="numbers or dates"):
        mf.plot.scatter(np.eye(2), values=values)
