"""Every estimator behaves as scikit-learn's tools expect."""

import inspect
import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from support import awkward_inputs
from support.estimators import (
    TINY_DATA_SETTINGS,
    apply,
    each_embedder,
    each_estimator,
    fit,
    labels_for,
    make,
    outcome,
)

X = awkward_inputs.baseline()[0]
y = labels_for(X)


@each_estimator
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_passes_scikit_learns_estimator_checks(kind):
    reports = check_estimator(kind(**TINY_DATA_SETTINGS.get(kind.__name__, {})), on_fail=None)
    failed = (report for report in reports if report["status"] == "failed")
    assert not {report["check_name"]: repr(report["exception"]) for report in failed}


@each_embedder
def test_works_in_a_searched_pipeline(kind):
    pipeline = make_pipeline(make(kind), KNeighborsClassifier(3))
    search = GridSearchCV(
        pipeline, {"kneighborsclassifier__n_neighbors": [1]}, cv=2, error_score="raise"
    )
    assert search.fit(X, y).best_score_ > 0.5


@each_embedder
def test_pandas_output_keeps_the_index(kind):
    frame = awkward_inputs.pandas_frame()[0]
    estimator = make(kind).set_output(transform="pandas")
    for result in (outcome(estimator, frame, y), estimator.transform(frame)):
        assert isinstance(result, pd.DataFrame)
        assert result.index.equals(frame.index)
        assert list(result.columns) == list(estimator.get_feature_names_out())


@each_estimator
def test_survives_pickle_and_clone(kind):
    estimator = fit(make(kind), X, y)
    expected = apply(estimator, X + 0.01)
    assert_array_equal(apply(pickle.loads(pickle.dumps(estimator)), X + 0.01), expected)
    assert_allclose(apply(fit(clone(estimator), X, y), X + 0.01), expected, atol=1e-6)


@each_embedder
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_keeps_the_precision_of_its_input(kind, dtype):
    estimator = make(kind)
    assert outcome(estimator, X.astype(dtype), y).dtype == dtype
    assert estimator.transform(X.astype(np.float32)).dtype == np.float32
    assert estimator.transform(X).dtype == np.float64


@each_embedder
def test_single_precision_frames_give_single_precision(kind):
    single = X.astype(np.float32)
    for frame in pl.DataFrame(single), pd.DataFrame(single).astype("Float32"):
        assert outcome(make(kind), frame, y).dtype == np.float32


@each_estimator
def test_shares_no_memory_with_the_caller(kind):
    mine, labels = X.copy(), y.copy()
    estimator = make(kind)
    result = outcome(estimator, mine, labels)
    assert_array_equal(mine, X)
    expected = apply(estimator, X + 0.01).copy()
    mine[:], labels[:], result[:] = 0, 0, 0
    assert_array_equal(apply(estimator, X + 0.01), expected)


@each_estimator
def test_a_refit_forgets_the_first_fit(kind):
    estimator = fit(make(kind), X[:120, :7] * 3, y[:120])
    apply(estimator, X[:120, :7])
    assert_allclose(outcome(estimator, X, y), outcome(make(kind), X, y), atol=1e-6)


@each_embedder
def test_a_failed_fit_leaves_the_model_as_it_was(kind):
    estimator, bad = make(kind), awkward_inputs.one_nan()[0][:, :9]
    with pytest.raises(ValueError, match="NaN"):
        fit(estimator, bad, y)
    with pytest.raises(NotFittedError):
        estimator.transform(X)
    expected = fit(estimator, X, y).transform(X)
    with pytest.raises(ValueError, match="NaN"):
        fit(estimator, bad, y)
    assert_array_equal(estimator.transform(X), expected)


@each_estimator
def test_progress_is_shown_only_on_request(kind, capsys):
    fit(make(kind), X, y)
    assert capsys.readouterr() == ("", "")
    fit(make(kind).set_params(verbose=True), X, y)
    assert "100%" in capsys.readouterr().err


@each_estimator
def test_documents_every_parameter_and_gives_an_example(kind):
    documented = inspect.getdoc(kind)
    assert ">>>" in documented
    section = re.search(r"^Parameters\n-+\n(.*?)^\w+\n---", documented, re.DOTALL | re.MULTILINE)
    entries = re.findall(r"^(\w[\w, ]*?)(?: :|$)", section[1], re.MULTILINE)
    names = [name for entry in entries for name in entry.split(", ")]
    assert sorted(names) == sorted(inspect.signature(kind).parameters)
