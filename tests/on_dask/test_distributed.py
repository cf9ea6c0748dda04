import os

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

import manifold_fast as mf
from manifold_fast._threads import thread_count

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")

y = np.repeat(["ant", "bee", "cat"], 100)  # Sorted, so that most blocks lack most classes.
X = np.random.default_rng(0).normal(size=(300, 6)) * np.arange(1, 7) + 1e6
X[:, :3] += 4 * (y[:, None] == np.unique(y))
CHUNKS = (0, 1, 120, 0, 2, 77, 100, 0)
FRAME = pd.DataFrame(X, np.arange(300) * 2, list("abcdef"))

EXACT = [
    mf.PCA(3, whiten=True),
    mf.PCA(0.8),
    mf.LinearDiscriminantAnalysis(),
    mf.LinearDiscriminantAnalysis("eigen", 0.2),
    mf.RegularizedLDA(),
    mf.Fisherfaces(),
    mf.NullSpaceLDA(),
    mf.OrthogonalLDA(),
    mf.CompleteLDA(),
    mf.DirectLDA(),
    mf.MaximumMarginCriterion(),
]


def uneven(rows=X):
    return da.from_array(rows, chunks=(CHUNKS, 4))


def unknown(rows=X):
    padded = np.insert(rows, [5, 5, 200], -1, axis=0)
    array = da.from_array(padded, chunks=((5, 2, 150, 146), -1))
    return array[array[:, 0] != -1]


def frame(rows=X):
    return dd.from_pandas(pd.DataFrame(rows, FRAME.index, FRAME.columns), npartitions=4)


each_layout = pytest.mark.parametrize("layout", [uneven, unknown, frame])


@pytest.mark.parametrize("estimator", EXACT, ids=repr)
def test_exact_fits_read_every_row(estimator):
    model = mf.distributed.fit(clone(estimator), uneven(), da.from_array(y, 70), sample_size=10)
    assert_allclose(model.transform(X), clone(estimator).fit(X, y).transform(X), atol=1e-6)


@each_layout
def test_results_equal_those_in_memory(scheduler, layout):
    rows = FRAME if layout is frame else X
    for estimator in (mf.PCA(2), mf.RegularizedLDA(), mf.LocalityPreservingProjection()):
        placed = mf.distributed.transform(mf.distributed.fit(estimator, layout(), y), layout())
        assert_allclose(placed.compute(), clone(estimator).fit_transform(rows, y), atol=1e-6)
    graph, expected = mf.distributed.neighbor_graph(layout(), 5), mf.neighbor_graph(X, 5)
    assert_array_equal(graph.indices, expected.indices)
    assert_allclose(graph.distances, expected.distances)


@each_layout
def test_a_bad_value_is_named_by_its_row_in_the_whole(scheduler, layout):
    bad = X.copy()
    bad[234, 2] = np.nan
    model = mf.PCA(2).fit(FRAME if layout is frame else X)
    lazy = mf.distributed.transform(model, layout(bad))
    for call in (
        lazy.compute,
        lambda: mf.distributed.fit(model, layout(bad)),
        lambda: mf.distributed.fit(mf.KernelPCA(2), layout(bad), sample_size=5),
        lambda: mf.distributed.neighbor_graph(layout(bad), 3),
    ):
        with pytest.raises(ValueError, match="NaN at row 234,"):
            call()


def test_a_row_without_a_direction_is_placed():
    rows = (X - 1e6) * (np.arange(300) != 234)[:, None]
    model = mf.LTSA(metric="cosine").fit(rows)
    assert_allclose(mf.distributed.transform(model, uneven(rows)).compute(), model.embedding_)


def test_missing_values_reach_an_estimator_that_takes_them():
    gappy, model = (
        np.where(np.eye(300, 6), np.nan, X - 1e6),
        mf.NearestNeighbors(metric="nan_euclidean"),
    )
    expected = clone(model).fit(gappy).kneighbors()[1]
    assert_array_equal(mf.distributed.fit(model, uneven(gappy)).kneighbors()[1], expected)


def test_a_pipeline_may_fill_missing_values():
    gappy, model = np.where(np.eye(300, 6), np.nan, X), make_pipeline(SimpleImputer(), mf.PCA(2))
    placed = mf.distributed.transform(mf.distributed.fit(model, uneven(gappy)), uneven(gappy))
    assert_allclose(placed.compute(), clone(model).fit_transform(gappy), atol=1e-7)


def test_a_killed_worker_changes_nothing(cluster, tmp_path):
    def die_once(block, mark):
        if len(block) == 77 and not mark.exists():
            mark.touch()
            os._exit(1)
        return block

    def fragile(name):
        return uneven().rechunk({1: -1}).map_blocks(die_once, tmp_path / name, meta=X[:0])

    with dask.config.set(scheduler=cluster):
        model = mf.distributed.fit(mf.PCA(2), fragile("fit"))
        placed = mf.distributed.transform(model, fragile("transform")).compute()
    assert len(list(tmp_path.iterdir())) == 2
    assert_allclose(placed, mf.PCA(2).fit_transform(X), atol=1e-6)


def test_a_task_keeps_to_one_thread():
    class Spy(mf.PCA):
        def _transform(self, rows):
            return np.full((len(rows), 1), thread_count())

    assert (mf.distributed.transform(Spy(1, n_jobs=4).fit(X), uneven()).compute() == 1).all()


def test_the_sample_is_seeded_and_ignores_the_blocks():
    def sample(rows, **options):
        return mf.distributed.fit(mf.KernelPCA(2), rows, sample_size=40, **options).X_fit_

    assert sample(uneven()).shape == (40, 6)
    assert_array_equal(sample(uneven()), sample(unknown()))
    assert not np.array_equal(sample(uneven()), sample(uneven(), random_state=1))


@pytest.mark.parametrize(
    ("estimator", "size"),
    [
        (mf.UMAP(), 100_000),
        (mf.TSNE(), 100_000),
        (mf.Isomap(n_landmarks=100), 100_000),
        (mf.ClassicalMDS(), 100_000),
        (mf.KernelPCA(kernel="rbf"), 100_000),
        (mf.SpectralEmbedding(), 100_000),
        (mf.Isomap(), 10_000),
        (mf.ClassicalMDS(metric="cosine"), 10_000),
        (mf.SpectralEmbedding(affinity="rbf"), 10_000),
        (make_pipeline(SimpleImputer(), mf.LTSA()), 10_000),
        (mf.MDS(), 5_000),
        (mf.TSNE(method="exact"), 5_000),
        (mf.KernelPCA(kernel="rbf", n_landmarks=None), 5_000),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_default_sample_suits_the_method(estimator, size, monkeypatch):
    monkeypatch.setattr(type(estimator), "fit", lambda self, rows, y: len(rows))
    assert mf.distributed.fit(estimator, da.zeros((120_000, 2))) == size


def test_frames_keep_their_names_and_index():
    labels = dd.from_pandas(pd.Series(y, dtype="category"), npartitions=3)
    model = mf.distributed.fit(mf.LinearDiscriminantAnalysis(), frame(), labels)
    assert list(model.feature_names_in_) == list("abcdef")
    assert list(model.classes_) == ["ant", "bee", "cat"]
    placed = mf.distributed.transform(model, frame()).compute()
    assert placed.index.equals(FRAME.index)
    assert list(placed.columns) == list(model.get_feature_names_out())


def test_a_lazy_result_outlives_a_refit():
    rows = (X - 1e6).astype(np.float32)
    pipeline = make_pipeline(mf.PCA(4), mf.KernelPCA(2, kernel="rbf")).fit(rows)
    expected, lazy = pipeline.transform(rows), mf.distributed.transform(pipeline, uneven(rows))
    pipeline.fit(rows[:50] * 3)
    assert lazy.dtype == np.float32
    assert_allclose(lazy.compute(), expected, atol=1e-4)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_ties_are_ordered_by_index(metric):
    grid = np.random.default_rng(0).integers(3, size=(300, 4)).astype(float)
    graph = mf.distributed.neighbor_graph(uneven(grid), 130, metric=metric)
    assert_array_equal(graph.indices, mf.neighbor_graph(grid, 130, metric=metric).indices)


def test_sparse_blocks():
    rows = np.maximum(X - 1e6, 0)
    blocks = da.from_array(rows, chunks=(90, -1)).map_blocks(sp.csr_matrix)
    for estimator in (mf.PCA(2), mf.KernelPCA(2, kernel="rbf")):
        placed = mf.distributed.transform(mf.distributed.fit(estimator, blocks), blocks)
        assert_allclose(placed.compute(), clone(estimator).fit_transform(rows), atol=1e-8)


def test_refusals():
    labels = np.repeat([0.0, 1.0], 150)
    labels[250] = np.nan
    with pytest.raises(ValueError, match="label at row 250"):
        mf.distributed.fit(mf.RegularizedLDA(), uneven(), labels)
    with pytest.raises(ValueError, match="requires y"):
        mf.distributed.fit(mf.RegularizedLDA(), uneven())
    with pytest.raises(ValueError, match="inconsistent"):
        mf.distributed.fit(mf.RegularizedLDA(), uneven(), y[1:])
    with pytest.raises(ValueError, match="precomputed"):
        mf.distributed.fit(mf.KernelPCA(kernel="precomputed"), uneven())
    with pytest.raises(NotFittedError):
        mf.distributed.transform(mf.PCA(), uneven())
    with pytest.raises(ValueError, match="expecting 5 features"):
        mf.distributed.transform(mf.PCA().fit(X[:, :5]), uneven())


def test_float32_neighbours_are_merged_before_their_distances_are_rounded():
    rows = (np.random.default_rng(0).integers(0, 4, (200, 6)) * 0.1).astype(np.float32)
    found = mf.distributed.neighbor_graph(da.from_array(rows, chunks=(70, -1)), 10)
    expected = mf.neighbor_graph(rows, 10)
    np.testing.assert_array_equal(found.indices, expected.indices)
    np.testing.assert_array_equal(found.distances, expected.distances, strict=True)


def test_a_mixed_table_is_fitted_as_in_memory():
    table = FRAME.assign(animal=y).iloc[::3]
    expected = mf.ClassicalMDS(metric="gower").fit_transform(table)
    model = mf.distributed.fit(mf.ClassicalMDS(metric="gower"), dd.from_pandas(table, 3))
    assert_allclose(model.embedding_, expected, atol=1e-9)


def test_gowers_metric_is_not_searched_in_blocks():
    with pytest.raises(ValueError, match="whole table"):
        mf.distributed.neighbor_graph(dd.from_pandas(FRAME, 3), 3, metric="gower")
