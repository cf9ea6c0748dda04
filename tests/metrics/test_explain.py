import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.stats import mannwhitneyu, ttest_ind

import manifold_fast as mf

random = np.random.default_rng(0)
Y = random.uniform(size=(300, 2))
LEFT = Y[:, 0] < 0.3
# Many ties and zeros, of both signs.
X = random.poisson(0.7, (300, 40)) * random.choice([-1.0, 1, 1], (300, 40))
X[:, 3], X[:, 5], X[:, 7] = X[:, 3] + 3 * LEFT, X[:, 5] - 9 * LEFT, np.sin(6 * Y[:, 1])


def by_feature(result):
    return result.to_frame().sort_values("feature")


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array, sp.csc_matrix])
@pytest.mark.parametrize("chosen", [LEFT, ~LEFT])
def test_a_selection_is_scored_as_scipys_tests_score_it(form, chosen, monkeypatch):
    monkeypatch.setattr("manifold_fast.metrics._features._BLOCK_ENTRIES", 500)
    result = mf.explain(form(X), Y, chosen)
    table, a, b = by_feature(result), X[chosen], X[~chosen]
    assert result.table["feature"][:2].tolist() == [5, 3]
    assert_allclose(table.score, 2 * mannwhitneyu(a, b)[0] / len(a) / len(b) - 1, atol=1e-12)
    assert_allclose(table.effect_size, ttest_ind(a, b)[0] * np.sqrt(1 / len(a) + 1 / len(b)))
    assert_allclose(table[["mean_selected", "mean_rest"]].T, [a.mean(0), b.mean(0)], atol=1e-12)


@pytest.mark.parametrize(("form", "least"), [(np.asarray, 0), (sp.csr_array, 0), (sp.csr_array, 1)])
def test_with_no_selection_the_score_is_the_variance_explained(form, least, monkeypatch):
    monkeypatch.setattr("manifold_fast.metrics._features._LEAST_DENSITY", least)
    result = mf.explain(form(X), Y)
    residuals = X - X[cdist(Y, Y).argsort(axis=1)[:, 1:16]].mean(axis=1)
    expected = 1 - (residuals**2).mean(axis=0) / (1 + 1 / 15) / X.var(axis=0, ddof=1)
    assert_allclose(by_feature(result).score, expected)
    assert result.table["feature"][:3].tolist() == [7, 5, 3]
    assert abs(result.table["score"][3:].mean()) < 0.02


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("selection", [None, LEFT])
def test_units_and_offsets_change_no_score_and_a_constant_scores_zero(form, selection):
    columns = np.c_[
        X[:, 3], X[:, 3] * 1e-25, X[:, 3] * 1e25, X[:, 3] + 1e5, 0 * LEFT + 0.1, 0 * LEFT
    ]
    scores = by_feature(mf.explain(form(columns.astype(np.float32)), Y, selection)).score
    assert_allclose(scores, [scores.iloc[0]] * 4 + [0, 0], rtol=1e-5)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_features_take_the_names_of_a_frames_columns(frame):
    named = frame({f"gene {j}": X[:, j] for j in range(40)})
    assert repr(mf.explain(named, Y)).splitlines()[1].startswith("gene 7 ")


@pytest.mark.parametrize(
    "selection",
    [LEFT.nonzero(), set(LEFT.nonzero()[0]), list(LEFT), pd.Series(LEFT, dtype="boolean")],
)
def test_rows_can_be_selected_in_any_usual_way(selection):
    assert mf.explain(X, Y, selection).to_frame().equals(mf.explain(X, Y, LEFT).to_frame())


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        (LEFT * 1, "may be labels"),
        (LEFT[1:], "each of 300 rows"),
        ([300], "row number 300"),
        ([], "no row"),
        (LEFT | True, "every row"),
        ([None, *LEFT[1:]], "none missing"),
    ],
)
def test_a_doubtful_selection_is_refused(selection, message):
    with pytest.raises(ValueError, match=message):
        mf.explain(X, Y, selection)


def test_the_plot_shows_the_selection_and_where_each_feature_rises():
    names = [f"${j}" for j in range(40)]
    axes = mf.explain(sp.csr_array(X), Y, LEFT, feature_names=names).plot(2).ravel()
    assert [ax.get_title().split()[0] for ax in axes] == ["selection", "$5", "$3"]
    on_top = [ax.collections[-1].get_offsets()[-20:, 0] < 0.3 for ax in axes]
    assert_array_equal(np.mean(on_top, axis=1), [1, 0, 1])
    plt.close(axes[0].figure)


@pytest.mark.slow
def test_the_top_genes_of_each_cell_type_are_scanpys(data_folder):
    scanpy = pytest.importorskip("scanpy")
    data = np.load(data_folder / "cord_blood_rna.npz")
    cells = scanpy.AnnData(np.log1p(1000 * data["counts"] / data["counts"].sum(axis=1)[:, None]))
    cells.obs["type"] = pd.Categorical(data["label_names"][data["y"]])
    scanpy.tl.rank_genes_groups(cells, "type", method="wilcoxon", rankby_abs=True)
    for name in data["label_names"]:
        ours = mf.explain(
            sp.csr_array(cells.X),
            data["X"][:, :2],
            cells.obs["type"] == name,
            feature_names=cells.var_names,
        ).to_frame()[:20]
        theirs = scanpy.get.rank_genes_groups_df(cells, name)[:20]
        assert list(ours.feature) == list(theirs.names)
        assert_array_equal(np.sign(ours.score), np.sign(theirs.scores))
