"""Input that has no right answer is refused, and the message names the cause."""

import inspect

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from support.awkward_inputs import CASES
from support.control import BASELINE, LABELS
from support.estimators import (
    each,
    each_embedder,
    each_estimator,
    each_neighbor_embedder,
    each_neighbor_embedder_with_a_metric,
    each_precomputed_embedder,
    each_supervised_embedder,
    fit,
    make,
)

import manifold_fast as mf


def refuses(kind, case, message):
    X, y, settings = CASES[case]()
    with pytest.raises(ValueError, match=message):
        fit(make(kind, **settings), X, LABELS if y is None else y)


@each_estimator
def test_nan_and_infinity_are_located(kind):
    refuses(kind, "one_nan", "NaN at row 17, column 3")
    refuses(kind, "one_inf", "infinity at row 17, column 3")
    with pytest.raises(ValueError, match="NaN at row 17, column 3"):
        fit(make(kind), sp.csr_array(CASES["one_nan"]()[0]), LABELS)


@each_embedder
def test_nan_in_new_rows_is_located(kind):
    with pytest.raises(ValueError, match="NaN at row 17, column 3"):
        fit(make(kind), BASELINE, LABELS).transform(CASES["one_nan"]()[0])


@each_estimator
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_text_column_is_named(kind, frame):
    table = frame({"length": BASELINE[:, 0], "island": ["Dream"] * 200})
    with pytest.raises(ValueError, match="row 0, column 'island'"):
        fit(make(kind), table, LABELS)


@each_precomputed_embedder
@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("precomputed_negative", r"\(3, 9\)"),
        ("precomputed_similarity", r"\(0, 0\).*similarities"),
        ("precomputed_asymmetric", r"symmetric.*\(0, 1\)"),
    ],
)
def test_a_bad_distance_matrix_names_the_entry(kind, case, message):
    refuses(kind, case, message)


@each_neighbor_embedder_with_a_metric
def test_a_dense_adjacency_matrix_is_not_read_as_distances(kind):
    with pytest.raises(ValueError, match="affinity"):
        make(kind, metric="precomputed").fit(mf.UMAP().fit(BASELINE).graph_.toarray())


@each_neighbor_embedder_with_a_metric
def test_sparse_similarities_are_not_read_as_distances(kind):
    similarities = mf.neighbor_graph(BASELINE, 95).to_sparse()
    similarities.data = np.exp(-similarities.data)
    with pytest.raises(ValueError, match=r"similarities.*affinity"):
        make(kind, metric="precomputed").fit(similarities)


@each_estimator
def test_a_missing_time_is_located(kind):
    durations = (BASELINE * 1e6).astype("timedelta64[ms]")
    durations[17, 3] = "NaT"
    for table in durations, pd.DataFrame(durations), pl.DataFrame(durations):
        with pytest.raises(ValueError, match="NaN at row 17, column"):
            fit(make(kind), table, LABELS)


def test_a_date_column_beside_numbers_is_named():
    days = np.array(["2020-01-01", "NaT"], "datetime64[D]")
    with pytest.raises(ValueError, match=r"a time.* column 'day'"):
        mf.PCA().fit(pl.DataFrame({"day": days, "count": [1, 2]}))


@each_estimator
def test_an_anndata_is_refused_with_the_fix(kind):
    adata = pytest.importorskip("anndata").AnnData(BASELINE)
    with pytest.raises(TypeError, match=r"adata\.X"):
        fit(make(kind), adata, LABELS)


@each_supervised_embedder
@pytest.mark.parametrize(
    ("case", "message"), [("lda_one_class", "(1|one) class"), ("lda_all_singletons", "one sample")]
)
def test_useless_labels_are_refused(kind, case, message):
    refuses(kind, case, message)


@each_neighbor_embedder
@pytest.mark.parametrize("case", ["k_equals_n", "k_exceeds_n"])
def test_too_many_neighbours_names_the_range(kind, case):
    X, _, settings = CASES[case]()
    settings = settings | {"knn": settings["n_neighbors"]}
    estimator = make(kind, **{name: value + 1 for name, value in settings.items()})
    # UMAP cuts the number down, as umap-learn does.
    expect, outcome = (
        (pytest.warns, UserWarning) if kind is mf.UMAP else (pytest.raises, ValueError)
    )
    with expect(outcome, match=r"(n_neighbors|perplexity|knn).*\b(28|29|30)\b"):
        estimator.fit(X)


@each()
def test_every_parameter_is_checked(kind):
    unchecked = []
    for name in inspect.signature(kind).parameters:
        try:
            fit(make(kind).set_params(**{name: object()}), BASELINE, LABELS)
        except (ValueError, TypeError) as error:
            if name in str(error):
                continue
        unchecked.append(name)
    assert not unchecked


@each_embedder
def test_new_rows_must_have_the_training_columns(kind):
    with pytest.raises(ValueError, match="expecting 20 features"):
        fit(make(kind), BASELINE, LABELS).transform(np.ones((3, 19)))
