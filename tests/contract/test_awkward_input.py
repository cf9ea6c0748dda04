"""Awkward input gives the result that its clean control gives."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier
from support.awkward_inputs import CASES
from support.control import BASELINE, LABELS, control
from support.estimators import (
    LOCAL,
    assert_same_result,
    each,
    each_embedder,
    each_estimator,
    each_neighbor_embedder,
    each_neighbor_embedder_with_a_metric,
    each_precomputed_embedder,
    each_supervised_embedder,
    each_unsupervised_embedder,
    labels_for,
    make,
    neighbor_overlap,
    outcome,
    sheet_components,
)

TOO_SMALL_FOR_SOME = {"n2", "n3", "n5", "k_equals_n", "many_components", "one_feature"}
OUT_OF_RANGE = (
    r"(n_neighbors|perplexity|knn|n_components)\W.*(out of range|must be)|only one sample"
)


def run(kind, case, y=None):
    X, labels, settings = CASES[case]()
    return X, outcome(make(kind, **settings), X, y if labels is None else labels)


@each_neighbor_embedder
def test_the_control_keeps_neighbours_together(kind):
    Y = outcome(make(kind, n_components=sheet_components(kind)), BASELINE, LABELS)
    assert neighbor_overlap(BASELINE, Y) > 0.55


@each_estimator
@pytest.mark.parametrize(
    "case",
    [
        "constant_columns",
        "scale_1e_minus20",
        "scale_1e20",
        "scale_1e_minus20_f32",
        "scale_1e20_f32",
        "scale_1e_minus6",
        "scale_1e3",
        "offset_1e8_f32",
        "offset_1e3_f32",
        "offset_1e8_f64",
        "dtype_float32",
        "fortran_order",
        "strided_view",
        "readonly_memmap",
        "pandas_frame",
        "polars_frame",
        "sparse_csr",
        "sparse_int64_indices",
    ],
)
def test_units_offsets_and_containers_change_nothing(kind, case):
    X, result = run(kind, case, LABELS)
    if case == "offset_1e8_f32":  # Storage has rounded these rows, so they are their own control.
        clean = (X.astype(np.float64) - 1e8) / 2e3
        assert_same_result(kind, result, outcome(make(kind), clean, LABELS), clean)
    else:
        assert_same_result(kind, result, control(kind), BASELINE)


@each_estimator
def test_a_timestamp_column_changes_nothing(kind):
    X, result = run(kind, "constant_timestamp_column", LABELS)
    assert_same_result(kind, result, outcome(make(kind), X[:, :-1], LABELS), X[:, :-1])


@each_estimator
@pytest.mark.parametrize("case", ["dtype_int64", "dtype_uint8", "dtype_float16", "dtype_bool"])
def test_narrow_types_are_read_as_their_values(kind, case):
    X, result = run(kind, case, LABELS)
    clean = X.astype(np.float64)
    assert_same_result(kind, result, outcome(make(kind), clean, LABELS), clean)


@each_neighbor_embedder
@pytest.mark.parametrize("case", ["duplicates_30pct", "duplicates_one_clump"])
def test_copies_share_coordinates_and_disturb_nothing(kind, case):
    X, _, _ = CASES[case]()
    estimator = make(kind)
    Y = estimator.fit_transform(X)
    assert_array_equal(Y[200:], Y[cdist(X[200:], BASELINE).argmin(axis=1)])
    assert_same_result(kind, Y[:200], control(kind), BASELINE)
    assert len(estimator.embedding_) == len(estimator.component_labels_) == len(X)


@each_unsupervised_embedder
def test_equal_rows_give_zeros(kind):
    X = CASES["duplicates_all"]()[0]
    estimator = make(kind)
    assert_array_equal(estimator.fit_transform(X), np.zeros((100, 2)))
    assert np.isfinite(estimator.transform(X[:3] + 1)).all()


@each_unsupervised_embedder
def test_few_distinct_rows_keep_their_copies_together(kind):
    _, Y = run(kind, "few_distinct_rows")
    assert np.ptp(Y) > 0
    assert np.ptp(Y.reshape(30, 6, 2), axis=0).max() <= 1e-6 * np.ptp(Y)


@each_neighbor_embedder
@pytest.mark.parametrize("case", ["grid_ties", "collinear", "one_feature", "wide"])
def test_degenerate_geometry_keeps_neighbours_together(kind, case):
    X, Y = run(kind, case)
    assert neighbor_overlap(X, Y, k=8) > 0.5


@each_embedder
@pytest.mark.parametrize(
    "case",
    [
        "n2",
        "n3",
        "n5",
        "k_equals_n",
        "many_components",
        "one_feature",
        "collinear",
        "wide",
        "grid_ties",
        "duplicates_one_clump",
        "duplicates_all",
        "few_distinct_rows",
        "two_far_blobs",
        "huge_outlier",
    ],
)
def test_hard_shapes_give_finite_coordinates_or_name_what_is_out_of_range(kind, case):
    X, _, settings = CASES[case]()
    estimator = make(kind, **settings)
    try:
        Y = outcome(estimator, X, labels_for(X))
    except ValueError as error:
        refusal = str(error)
    else:
        assert len(Y) == len(X)
        assert np.isfinite(Y).all()
        assert np.isfinite(estimator.transform(X[:2] + 0.1)).all()
        return
    # Only a parameter that the shape of the data rules out is a reason. A collapse is not.
    assert case in TOO_SMALL_FOR_SOME, refusal
    assert re.search(OUT_OF_RANGE, refusal), refusal


@each_neighbor_embedder
@pytest.mark.parametrize("case", ["two_far_blobs", "two_far_blobs_large"])
def test_separate_pieces_keep_their_shapes_and_lie_apart(kind, case):
    X = CASES[case]()[0]
    # Isomap keeps the gap to scale, which takes an axis of its own.
    n_components, least_overlap = (3, 0.8) if kind.__name__ == "Isomap" else (2, 0.3)
    estimator = make(kind, n_components=n_components)
    Y, piece = estimator.fit_transform(X), np.arange(len(X)) * 2 // len(X)
    assert_array_equal(estimator.component_labels_, piece)
    for inside in (piece == 0, piece == 1):
        assert neighbor_overlap(X[inside], Y[inside]) > least_overlap
    assert_array_equal(
        KNeighborsClassifier(5).fit(Y, piece).predict(estimator.transform(X + 0.01)), piece
    )


@each(lambda kind: kind.__name__ in LOCAL)
@pytest.mark.parametrize("case", ["huge_outlier", "mild_outlier", "mild_outlier_small"])
def test_an_outlier_leaves_the_other_points_alone(kind, case):
    X, Y = run(kind, case)
    assert np.isfinite(Y).all()
    assert neighbor_overlap(X[:-1], Y[:-1]) > neighbor_overlap(BASELINE, control(kind)) - 0.05


@each_neighbor_embedder_with_a_metric
@pytest.mark.parametrize("case", ["cosine_ok", "cosine_near_parallel"])
def test_cosine_ignores_the_length_of_rows(kind, case):
    X, settings = CASES[case]()[0], {"metric": "cosine", "n_components": sheet_components(kind)}
    result = outcome(make(kind, **settings), X)
    clean = X.astype(np.float64)
    stretched = clean * np.random.default_rng(0).uniform(0.1, 10, (len(X), 1))
    reference = outcome(make(kind, **settings), stretched)
    assert_same_result(kind, result, reference, clean, metric="cosine")
    assert neighbor_overlap(clean, result, metric="cosine") > 0.5


@each_precomputed_embedder
@pytest.mark.parametrize("case", ["precomputed_ok", "precomputed_triangle_only"])
def test_a_distance_matrix_stands_in_for_the_rows(kind, case):
    assert_same_result(kind, run(kind, case)[1], control(kind), BASELINE)


@each_neighbor_embedder_with_a_metric
def test_a_sparse_graph_of_distances_stands_in_for_the_rows(kind):
    X, _, settings = CASES["precomputed_sparse_knn"]()
    estimator = make(kind, **settings)
    Y = estimator.fit_transform(X)
    assert neighbor_overlap(BASELINE, Y) > neighbor_overlap(BASELINE, control(kind)) - 0.05
    assert_array_equal(estimator.transform(X[:9]), Y[:9])


@each_neighbor_embedder_with_a_metric
def test_copies_in_a_distance_matrix_share_coordinates(kind):
    X = CASES["duplicates_one_clump"]()[0]
    Y = make(kind, metric="precomputed").fit_transform(cdist(X, X))
    assert_array_equal(Y[200:], np.tile(Y[0], (86, 1)))
    assert_same_result(kind, Y[:200], control(kind), BASELINE)


@each_supervised_embedder
@pytest.mark.parametrize(
    "case",
    [
        "lda_baseline",
        "lda_singleton_class",
        "lda_zero_within_variance",
        "lda_constant_column",
        "lda_wide",
        "lda_offset_f32",
    ],
)
def test_separable_classes_stay_separable(kind, case):
    X, y, _ = CASES[case]()
    Y = outcome(make(kind, n_neighbors=5), X, y)
    centres = np.array([Y[y == label].mean(axis=0) for label in np.unique(y)])
    assert (cdist(Y, centres).argmin(axis=1) == y).mean() > 0.9
