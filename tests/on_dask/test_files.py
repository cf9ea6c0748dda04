"""Frames and arrays that are read from real files, and then reordered."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import manifold_fast as mf

pd = pytest.importorskip("pandas")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")

N, FEATURES = 3000, ["c0", "c1", "c2"]
_RANDOM = np.random.default_rng(0)
LABELS = _RANDOM.integers(0, 3, N)
TABLE = pd.DataFrame(_RANDOM.normal(size=(N, 14)) + 4 * LABELS[:, None]).add_prefix("c")
TABLE = TABLE.assign(key=_RANDOM.permutation(N), label=LABELS)
EXPECTED = mf.LinearDiscriminantAnalysis().fit(TABLE[FEATURES], LABELS)

REORDERINGS = {
    "none": lambda frame: frame,
    "shuffle": lambda frame: frame.shuffle("key"),
    "shuffle_by_tasks": lambda frame: frame.shuffle("key", shuffle_method="tasks"),
    "set_index": lambda frame: frame.set_index("key"),
    "sort": lambda frame: frame.assign(coarse=frame.key // 500).sort_values("coarse"),
    "merge": lambda frame: frame.drop(columns="label").merge(frame[["key", "label"]], on="key"),
    "unseeded": lambda frame: frame.map_partitions(lambda part: part.sample(frac=1)),
}


@pytest.fixture(scope="module")
def frame(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parquet")
    dd.from_pandas(TABLE, npartitions=8).to_parquet(folder)
    return dd.read_parquet(folder)


@pytest.mark.parametrize("how", REORDERINGS)
def test_labels_stay_with_their_rows(frame, how):
    frame = REORDERINGS[how](frame)
    exact = mf.distributed.fit(mf.LinearDiscriminantAnalysis(), frame[FEATURES], frame.label)
    assert_allclose(exact.means_, EXPECTED.means_)
    sampled = mf.distributed.fit(mf.KNeighborsClassifier(), frame[FEATURES], frame.label, 500)
    assert sampled.score(TABLE[FEATURES], LABELS) > 0.98


@pytest.mark.parametrize("how", ["shuffle", "merge"])
def test_labels_stay_with_their_transformed_rows(frame, how):
    frame, pca = REORDERINGS[how](frame), mf.PCA(2).fit(TABLE[FEATURES])
    scores = mf.distributed.transform(pca, frame[FEATURES])
    model = mf.distributed.fit(mf.LinearDiscriminantAnalysis(), scores, frame.label)
    assert_allclose(model.means_, (EXPECTED.means_ - pca.mean_) @ pca.components_.T, atol=1e-10)


def test_arrays_of_a_shuffled_frame_are_paired_or_refused(frame):
    def means(X, y):
        return mf.distributed.fit(mf.LinearDiscriminantAnalysis(), X, y).means_

    shuffled = frame.shuffle("key", shuffle_method="disk")
    for y in shuffled.label, shuffled.label.to_dask_array():
        with pytest.raises(ValueError, match="persist"):
            means(shuffled[FEATURES].to_dask_array(), y)
    whole = shuffled[[*FEATURES, "label"]].to_dask_array()
    assert_allclose(means(whole[:, :3], whole[:, 3]), EXPECTED.means_)
    kept = shuffled.persist()
    assert_allclose(means(kept[FEATURES].values, kept.label.values), EXPECTED.means_)


@pytest.mark.slow
def test_labels_stay_with_their_rows_on_a_cluster(frame):
    distributed = pytest.importorskip("distributed")
    with distributed.Client(n_workers=2, processes=False, dashboard_address=None):
        for how in "shuffle", "merge", "set_index":
            test_labels_stay_with_their_rows(frame, how)
        shuffled = frame.shuffle("key")
        with pytest.raises(ValueError, match="persist"):
            mf.distributed.fit(
                mf.RegularizedLDA(), shuffled[FEATURES].values, shuffled.label.values
            )


@pytest.mark.parametrize("step", [lambda part: part, lambda part: part.dropna()])
def test_a_few_parquet_columns_are_transformed_in_their_blocks(frame, step):
    pca, columns = mf.PCA(2).fit(TABLE[FEATURES]), step(frame[FEATURES])
    placed = mf.distributed.transform(pca, columns)
    assert placed.npartitions == columns.npartitions
    assert_allclose(placed.compute(), pca.transform(TABLE[FEATURES]), atol=1e-10)
    assert_allclose(mf.distributed.fit(mf.PCA(2), columns).components_, pca.components_)


def test_zarr_rows_and_labels_in_different_chunks(tmp_path):
    pytest.importorskip("zarr")
    rows = TABLE[FEATURES].to_numpy()
    da.from_array(rows, (700, 2)).to_zarr(tmp_path / "rows")
    da.from_array(LABELS, 450).to_zarr(tmp_path / "labels")
    X, y = da.from_zarr(tmp_path / "rows"), da.from_zarr(tmp_path / "labels")
    model = mf.distributed.fit(mf.LinearDiscriminantAnalysis(), X, y)
    assert_allclose(model.means_, EXPECTED.means_)
    mf.distributed.transform(model, X).to_zarr(tmp_path / "map")
    assert_allclose(da.from_zarr(tmp_path / "map"), model.transform(rows), atol=1e-10)
