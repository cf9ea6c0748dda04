"""The kNN estimators against scikit-learn's, on data without ties."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import neighbors as reference
from sklearn.manifold import Isomap
from sklearn.metrics import DistanceMetric
from sklearn.pipeline import make_pipeline

import manifold_fast as mf

rng = np.random.default_rng(0)
X, QUERIES = rng.normal(size=(150, 10)), rng.normal(size=(40, 10))
LABELS = rng.choice(["a", "b", "c"], (150, 2))
TARGETS = rng.normal(size=(150, 2))
WEIGHTS = ["uniform", "distance", lambda distances: np.exp(-distances)]


def both(name, rows=X, y=None, **parameters):
    return (getattr(source, name)(**parameters).fit(rows, y) for source in (mf, reference))


@pytest.mark.parametrize("queries", [QUERIES, None], ids=["new", "own"])
@pytest.mark.parametrize("parameters", [{}, {"p": 1}, {"metric": "cosine"}, {"metric": "canberra"}])
def test_nearest_neighbors(parameters, queries):
    ours, theirs = both("NearestNeighbors", **parameters)
    assert ours.effective_metric_ == theirs.effective_metric_
    assert_allclose(ours.kneighbors(queries), theirs.kneighbors(queries))
    radius = np.median(ours.kneighbors(queries)[0][:, -1]) * 1.0001
    found, expected = (
        m.radius_neighbors(queries, radius, sort_results=True) for m in (ours, theirs)
    )
    for part, expected_part in zip(found, expected, strict=True):
        assert [len(row) for row in part] == [len(row) for row in expected_part]
        assert_allclose(np.concatenate(part), np.concatenate(expected_part))
    for mode in ("connectivity", "distance"):
        for method, size in (("kneighbors_graph", 4), ("radius_neighbors_graph", radius)):
            found, expected = (getattr(m, method)(queries, size, mode) for m in (ours, theirs))
            assert type(found) is type(expected)
            assert_allclose(found.toarray(), expected.toarray())


@pytest.mark.parametrize("columns", [0, slice(None)], ids=["one", "two"])
@pytest.mark.parametrize("weights", WEIGHTS)
def test_classifier_and_regressor(weights, columns):
    for queries in (QUERIES, None):
        ours, theirs = both("KNeighborsClassifier", y=LABELS[:, columns], weights=weights)
        assert_array_equal(ours.predict(queries), theirs.predict(queries))
        assert_allclose(ours.predict_proba(queries), theirs.predict_proba(queries))
        ours, theirs = both("KNeighborsRegressor", y=TARGETS[:, columns], weights=weights)
        assert_allclose(ours.predict(queries), theirs.predict(queries))


@pytest.mark.parametrize("unit", [1e-310, 1, 1e20])
def test_a_zero_distance_takes_all_the_weight(unit):
    rows = np.array([[0.0], [0], [1], [2]]) * unit
    model = mf.KNeighborsRegressor(4, weights="distance", metric="manhattan")
    assert_array_equal(model.fit(rows, [1, 3, 50, 70]).predict(rows), [2, 2, 50, 70])


def test_an_offset_changes_no_prediction():
    expected = mf.KNeighborsClassifier().fit(X, LABELS).predict(QUERIES)
    assert_array_equal(
        mf.KNeighborsClassifier().fit(X + 1e8, LABELS).predict(QUERIES + 1e8), expected
    )


def test_precomputed_distances_may_be_directed_or_one_triangle():
    distances, model = cdist(X, X), mf.NearestNeighbors(metric="precomputed")
    expected = mf.NearestNeighbors().fit(X).kneighbors()[1]
    for matrix in (np.triu(distances), distances * np.arange(1, 151)[:, None]):
        assert_array_equal(model.fit(matrix).kneighbors()[1], expected)
    with pytest.raises(ValueError, match="Negative"):
        model.kneighbors(-distances)
    with pytest.raises(ValueError, match="similarities"):
        model.fit(np.exp(-distances))


def test_rows_of_zeros_are_at_right_angles_to_all():
    rows = np.r_[X[:9], np.zeros((2, 10))]
    for layout in (rows, sp.csr_array(np.c_[rows, np.zeros((11, 200))])):
        distances = mf.NearestNeighbors(metric="cosine").fit(layout).kneighbors(None, 10)[0]
        assert_array_equal(distances[9:], 1)


def test_missing_values_under_nan_euclidean():
    rows = np.where(rng.uniform(size=X.shape) < 0.05, np.nan, X)
    ours, theirs = both("NearestNeighbors", rows, metric="nan_euclidean")
    assert_allclose(ours.kneighbors(), theirs.kneighbors())


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"metric": "euclid"}, "metric"), ({"metric": "haversine"}, "2 columns"), ({"p": 0}, "'p'")],
)
def test_a_bad_metric_is_refused_by_fit(parameters, message):
    with pytest.raises(ValueError, match=message):
        mf.NearestNeighbors(**parameters).fit(X)


@pytest.mark.parametrize("mode", ["distance", "connectivity"])
def test_transformer(mode):
    ours, theirs = both("KNeighborsTransformer", mode=mode)
    assert_allclose(ours.transform(QUERIES).toarray(), theirs.transform(QUERIES).toarray())
    assert_allclose(ours.fit_transform(X).toarray(), theirs.fit_transform(X).toarray(), atol=1e-7)


def test_transformer_lists_each_row_before_its_copies():
    graph = mf.KNeighborsTransformer(n_neighbors=3).fit_transform(np.repeat(X, 6, axis=0))
    assert isinstance(graph, sp.csr_matrix)
    assert_array_equal(graph.indptr, 4 * np.arange(901))
    assert_array_equal(graph.indices[::4], np.arange(900))


@pytest.mark.filterwarnings("error")
def test_transformer_feeds_scikit_learn():
    steps = mf.KNeighborsTransformer(n_neighbors=8), Isomap(n_neighbors=8, metric="precomputed")
    expected = Isomap(n_neighbors=8).fit_transform(X)
    assert_allclose(make_pipeline(*steps).fit_transform(X), expected, atol=1e-8)


@pytest.mark.filterwarnings("ignore")
def test_scanpy_takes_our_transformer_and_we_take_its_graph():
    scanpy = pytest.importorskip("scanpy")
    rows = X.astype("f4")
    ours, theirs = scanpy.AnnData(rows), scanpy.AnnData(rows)
    # The Gaussian method spares the half minute that UMAP's takes to compile.
    options = {"n_neighbors": 12, "use_rep": "X", "method": "gauss"}
    scanpy.pp.neighbors(ours, transformer=mf.KNeighborsTransformer(n_neighbors=12), **options)
    scanpy.pp.neighbors(
        theirs, transformer=reference.KNeighborsTransformer(n_neighbors=12), **options
    )
    for name in ("distances", "connectivities"):
        assert_allclose(ours.obsp[name].toarray(), theirs.obsp[name].toarray(), atol=1e-5)
    graph = mf.NeighborGraph.from_sparse(theirs.obsp["distances"], 11)
    assert_array_equal(graph.indices, mf.neighbor_graph(rows, 11).indices)


@pytest.mark.parametrize(("name", "options"), [("manhattan", {}), ("minkowski", {"p": 3})])
def test_a_metric_object_stands_for_its_name(name, options):
    metric = DistanceMetric.get_metric(name, **options)
    found = mf.NearestNeighbors(metric=metric).fit(X).kneighbors(QUERIES)
    assert_allclose(found, mf.NearestNeighbors(metric=name, **options).fit(X).kneighbors(QUERIES))


@pytest.mark.parametrize("by_distance", [False, True])
@pytest.mark.parametrize("are_new", [False, True])
def test_each_query_may_have_its_own_radius(are_new, by_distance):
    random = np.random.default_rng(1)
    rows, radii = random.normal(size=(600, 3)), random.uniform(0, 1, 600)
    queries = rows + 0.1 if are_new else None
    distances = cdist(rows + 0.1, rows) if are_new else cdist(rows, rows) + np.diag([np.inf] * 600)
    search = mf.NearestNeighbors().fit(rows)
    _, found = search.radius_neighbors(queries, radii, sort_results=by_distance)
    for indices, row, radius in zip(found, distances, radii, strict=True):
        inside = np.flatnonzero(row <= radius)
        assert_array_equal(indices, inside[row[inside].argsort()] if by_distance else inside)
    with pytest.raises(ValueError, match="one for each of 600 queries"):
        search.radius_neighbors(queries, radii[1:])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_returned_distance_is_within_itself_as_a_radius(dtype):
    search, queries = mf.NearestNeighbors().fit(X.astype(dtype)), QUERIES.astype(dtype)
    radii = search.kneighbors(queries)[0][:, -1]
    for query, radius in zip(queries, radii, strict=True):
        assert search.radius_neighbors_graph([query], radius).nnz == 5
    assert search.radius_neighbors_graph(queries, radii).nnz == 5 * len(queries)


def test_a_row_on_the_radius_is_found_below_a_power_of_one():
    search = mf.NearestNeighbors(p=0.5).fit([[1, 0], [0, 0], [0, 1]])
    assert search.radius_neighbors_graph([[1, 0]], 4).nnz == 3


def test_sparse_formats_that_lose_or_invent_zero_distances_are_refused():
    with pytest.raises(TypeError, match="explicit zeros"):
        mf.NearestNeighbors(metric="precomputed").fit(sp.bsr_array(cdist(X, X)))
