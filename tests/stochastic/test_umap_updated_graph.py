"""``graph_`` of an updated UMAP."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import manifold_fast as mf

ROWS = np.random.default_rng(0).normal(size=(160, 6))
REPEATED = np.r_[ROWS[:90], ROWS[:5], np.zeros((2, 6)), ROWS[90:], ROWS[85:95]]


def updated(rows, **settings):
    return mf.UMAP(n_epochs=0, **settings).fit(rows[:100]).update(rows[100:130]).update(rows[130:])


@pytest.mark.filterwarnings("ignore:.*of your vertices")
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"metric": "cosine"},
        {"unique": False},
        {"n_neighbors": 6, "set_op_mix_ratio": 0.3, "local_connectivity": 2},
        {"disconnection_distance": 2.2},
    ],
    ids=str,
)
def test_it_is_the_graph_of_a_refit(settings):
    refit = mf.UMAP(n_epochs=0, **settings).fit(REPEATED)
    assert_allclose(
        updated(REPEATED, **settings).graph_.toarray(), refit.graph_.toarray(), atol=1e-5
    )


@pytest.mark.parametrize(
    "given",
    [{"y": np.arange(100) % 3}, {"graph": mf.neighbor_graph(ROWS[:100], 14)}],
    ids=["y", "graph"],
)
def test_edges_that_a_search_would_not_find_again_stay(given):
    model = mf.UMAP(n_epochs=0).fit(ROWS[:100], **given)
    expected = mf.UMAP(n_epochs=0).fit(ROWS).graph_.toarray()
    expected[:100, :100] = model.graph_.toarray()
    assert model.update(ROWS[100:130]).graph_.shape == (130, 130)
    assert_allclose(model.update(ROWS[130:]).graph_.toarray(), expected, atol=1e-5)
    assert model.graph_.data.all()


def test_it_survives_saving_pickling_and_new_parameters_unread(tmp_path):
    model, expected = updated(ROWS), updated(ROWS).graph_.toarray()
    mf.save(model, tmp_path / "model.mf")
    copies = mf.load(tmp_path / "model.mf"), pickle.loads(pickle.dumps(model))
    model.set_params(n_neighbors=4, set_op_mix_ratio=0.0)
    for one in (model, *copies):
        assert_array_equal(one.graph_.toarray(), expected)
    assert model.fit(ROWS[:50]).graph_.shape == (50, 50)


def test_showing_or_saving_the_model_does_not_build_it(tmp_path):
    model = updated(ROWS)
    dir(model), model._repr_html_(), mf.save(model, tmp_path / "model.mf")
    assert "graph_" not in vars(model)
    assert model.graph_ is model.graph_
