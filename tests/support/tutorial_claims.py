"""What each tutorial tells its reader to expect. A function takes the names that its page made."""

import numpy as np
import pytest

import manifold_fast as mf


def first_map(page):
    assert mf.metrics.neighbor_recall(page.X, page.Y) == pytest.approx(0.58, abs=0.02)
    best = mf.explain(page.X, page.Y, page.digit == 0, feature_names=page.data.feature_names)
    best = best.to_frame()[:4]
    assert set(best["feature"]) == {f"pixel_{row}_{column}" for row in "34" for column in "34"}
    assert (best["score"] < 0).all()


def single_cells(page):
    cells, new = page.reference, page.new.obs
    genes = mf.explain(
        cells.X, page.Y, page.clusters == page.killers, feature_names=cells.var_names
    )
    assert genes.to_frame()["feature"][0] == "NKG7"
    assert new["novelty"][new["published"] == "CD19+ B"].median() == pytest.approx(0.98, abs=0.02)


def text(page):
    familiar, foreign = page.novelty.groupby(page.is_pin).median()
    assert familiar == pytest.approx(0.5, abs=0.1)
    assert foreign == pytest.approx(0.98, abs=0.02)
    search = mf.NearestNeighbors(n_neighbors=1).fit(page.old)
    before, after = (
        np.median(search.kneighbors(Y[page.subject == "PIN"])[0]) for Y in (page.placed, page.added)
    )
    assert after > 5 * before


def classical(page):
    assert mf.intrinsic_dimension(page.X) == pytest.approx(2, abs=0.05)
    assert page.accuracy(mf.PCA(39)) < page.accuracy() < page.accuracy(mf.Fisherfaces(10))
