import io
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.colors import to_rgba
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from support.manifolds import cylinder

import manifold_fast as mf
from manifold_fast.metrics._pairing import judged_rows

X, Y = cylinder(200)


@pytest.fixture
def ax():
    figure, ax = plt.subplots()
    yield ax
    figure.savefig(io.BytesIO())  # Whatever was drawn must render.
    plt.close(figure)


def legend_of(ax):
    legend = ax.get_legend()
    entries = zip(legend.get_texts(), legend.legend_handles, strict=True)
    return {text.get_text(): to_rgba(handle.get_color()) for text, handle in entries}


def test_each_point_has_the_colour_that_the_legend_gives_its_label(ax):
    labels = np.where(Y[:, 0] < 2, "left", "right")
    assert mf.plot.scatter(Y, labels, ax=ax) is ax
    [dots] = ax.collections
    expected = [legend_of(ax)["left" if x < 2 else "right"] for x, _ in dots.get_offsets()]
    assert_allclose(dots.get_facecolors(), expected)


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["b", None, "a", float("nan")], ["a", "b", "missing"]),
        (pd.Series(["b", None, "a", "a"], dtype="string"), ["a", "b", "missing"]),
        (pd.Series(["10", "9", "9", "10"], dtype="category"), ["9", "10"]),
        (("b", np.nan, "a", "a"), ["a", "b", "missing"]),
        (pd.DataFrame({"a": pd.Categorical(list("abab"), ["b", "a"])}), ["b", "a"]),
        (pd.to_datetime(["2020-01-02", None] * 2), ["2020-01-02", "missing"]),
        ([1.0, np.inf, 0.0, 1.0], ["0", "1", "inf"]),
        ([2.0, np.nan, 10.0, 2.0], ["2", "10", "missing"]),
        (["_hidden", r"$\frac{$", "<b>", "<b>"], [r"$\frac{$", "<b>", "_hidden"]),
    ],
)
def test_labels_are_named_as_they_are(ax, labels, names):
    assert list(legend_of(mf.plot.scatter(Y[:4], labels, ax=ax))) == names


def test_a_quantity_gets_a_colour_bar(ax):
    mf.plot.scatter(Y, Y[:, 0], ax=ax)
    assert ax.get_legend() is None
    assert_allclose(ax.figure.axes[1].get_ylim(), [Y[:, 0].min(), Y[:, 0].max()])


def test_many_points_become_an_image_with_their_colours_in_place(ax):
    many = np.random.default_rng(0).uniform(size=(150_000, 2))
    mf.plot.scatter(many, many[:, 1] > 0.5, ax=ax)
    [image] = ax.images
    for rows, name in ((slice(400), "False"), (slice(500, None), "True")):
        pixels = image.get_array()[rows]
        assert np.abs(pixels[pixels[..., 3] > 0.5][:, :3] - legend_of(ax)[name][:3]).max() < 1e-6


def test_panels_that_share_their_axes_are_drawn_at_one_scale():
    figure, axes = plt.subplots(1, 2, sharex=True, sharey=True)
    for ax, height in zip(axes, [1, 5], strict=True):
        mf.plot.scatter([[0, 0], [2, height]], ax=ax)
    figure.canvas.draw()
    steps = np.ravel([np.diff(ax.transData.transform([[0, 0], [1, 1]]), axis=0) for ax in axes])
    plt.close(figure)
    assert_allclose(steps, steps[0])


def test_labels_of_the_wrong_length_are_refused(ax):
    with pytest.raises(ValueError, match="each of 200 points"):
        mf.plot.scatter(Y, [1, 2], ax=ax)


def test_thumbnails_sit_on_their_points_and_do_not_overlap(ax):
    images = np.broadcast_to(Y[:, 0, None, None], (len(Y), 4, 4))
    boxes = np.array([image.get_extent() for image in mf.plot.thumbnails(Y, images, ax=ax).images])
    centres = boxes.reshape(-1, 2, 2).mean(axis=2)
    assert pdist(centres, "chebyshev").min() > boxes[0, 1] - boxes[0, 0]
    shades = [image.get_array()[0, 0] for image in ax.images]
    assert_array_equal(np.argsort(shades), np.argsort(centres[:, 0]))


def test_a_missing_pixel_leaves_the_rest_of_the_thumbnails(ax):
    images = np.tile([[np.nan, 2], [4, 6]], (len(Y), 1, 1))
    shown = mf.plot.thumbnails(Y, images, ax=ax).images[0].get_array()
    assert shown.tolist() == [[None, 0], [0.5, 1]]


def test_the_shepard_plot_of_an_isometry_is_a_line(ax):
    [cells] = mf.plot.shepard(Y, 3 * Y[:, ::-1], ax=ax).collections
    assert np.corrcoef(cells.get_offsets().T)[0, 1] > 0.999


def test_the_rnx_plot_draws_the_curve_of_each_embedding(ax):
    lines = mf.plot.rnx(X, {"unrolled": Y, "_flat $": X[:, :2]}, ax=ax).lines
    assert_allclose(lines[0].get_ydata(), mf.metrics.rnx_curve(X, Y))
    assert [name[:8] for name in legend_of(ax)] == ["unrolled", "_flat $ "]


def test_the_residual_variance_plot_shows_the_models_figures(ax):
    isomap = mf.Isomap(n_neighbors=10, n_components=4).fit(X)
    [line] = mf.plot.residual_variance(isomap, ax=ax).lines
    assert_allclose(line.get_xydata(), np.c_[1:5, isomap.residual_variance_])


def test_point_quality_marks_a_misplaced_point(ax):
    torn = np.r_[Y[np.linalg.norm(Y - Y[0], axis=1).argmax()][None] + 1e-3, Y[1:]]
    [dots] = mf.plot.point_quality(Y, torn, ax=ax).collections
    darkest = dots.get_facecolors()[:, 1].argmin()
    assert_allclose(dots.get_offsets()[darkest], torn[0])


def test_ordered_categories_keep_their_order():
    labels = pd.Categorical(["high", None, "low", "mid"], ["low", "mid", "unused", "high"], True)
    ax = mf.plot.scatter(np.eye(4), labels)
    names = [text.get_text() for text in ax.get_legend().get_texts()]
    assert names == ["low", "mid", "high", "missing"]


def test_point_quality_draws_the_sample_that_was_judged():
    rows, drawn = np.random.default_rng(0).normal(size=(50, 2)), []

    def measure(X, Y, *, per_point, sample_size, random_state):
        drawn.extend(judged_rows(len(X), sample_size, random_state))
        return np.zeros(sample_size)

    ax = mf.plot.point_quality(rows, rows, partial(measure), sample_size=9, random_state=None)
    assert sorted(ax.collections[0].get_offsets()[:, 0]) == sorted(rows[drawn, 0])
