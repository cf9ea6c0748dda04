"""A saved model is the model."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from support.awkward_inputs import CASES
from support.estimators import (
    apply,
    each_estimator,
    each_precomputed_embedder,
    fit,
    labels_for,
    make,
)

import manifold_fast as mf


def assert_round_trip(model, X, path):
    expected = apply(model, X)  # First, so that whatever it caches is there to be left out.
    mf.save(model, path)
    loaded = mf.load(path)
    assert repr(loaded) == repr(model)
    assert vars(loaded).keys() == vars(model).keys()
    assert_array_equal(apply(loaded, X), expected, strict=True)


@each_estimator
@pytest.mark.parametrize("form", ["float64", "float32 with copies", "sparse in two pieces"])
def test_a_loaded_model_gives_the_same_results(kind, form, tmp_path):
    X = {
        "float64": CASES["baseline"]()[0],
        "float32 with copies": CASES["duplicates_30pct"]()[0].astype(np.float32),
        "sparse in two pieces": CASES["two_far_blobs"]()[0],
    }[form]
    store = sp.csr_array if "sparse" in form else np.asarray
    model = fit(make(kind), store(X), labels_for(X))
    assert_round_trip(model, store(X + 0.01), tmp_path / "model.mf")


@each_precomputed_embedder
def test_a_model_of_precomputed_distances_is_saved_too(kind, tmp_path):
    X, _, settings = CASES["precomputed_ok"]()
    assert_round_trip(fit(make(kind, **settings), X), X[:20] + 0.01, tmp_path / "model.mf")
