"""Saving is safe, and loading trusts nothing in the file."""

import io
import json
import os
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.covariance import ShrunkCovariance
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from support.awkward_inputs import baseline

import manifold_fast as mf

X = baseline()[0][:60, :5]
MODEL = mf.LocallyLinearEmbedding(n_neighbors=8).fit(X)


@pytest.fixture
def path(tmp_path):
    mf.save(MODEL, tmp_path / "model.mf")
    return tmp_path / "model.mf"


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(path, changes):
    """A copy with some members replaced, and with checksums that are right."""
    copy = path.with_name("changed.mf")
    with zipfile.ZipFile(copy, "w") as archive:
        for name, content in (members(path) | changes).items():
            archive.writestr(name, content)
    return copy


def as_npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def with_manifest(path, change):
    manifest = json.loads(members(path)["model.json"])
    change(manifest)
    return rewritten(path, {"model.json": json.dumps(manifest)})


def test_a_graph_comes_back_whole(path):
    graph = mf.neighbor_graph(X.astype(np.float32), 4)
    mf.save(graph, path)
    assert_array_equal(mf.load(path).indices, graph.indices, strict=True)
    assert_array_equal(mf.load(path).distances, graph.distances, strict=True)


def test_column_names_text_labels_and_the_output_setting_are_kept(path):
    frame, y = pd.DataFrame(X).add_prefix("größe "), pd.Series(["a", "b", "c"] * 20, dtype=object)
    model = mf.LinearDiscriminantAnalysis().set_output(transform="pandas").fit(frame, y)
    mf.save(model, path)
    pd.testing.assert_frame_equal(mf.load(path).transform(frame), model.transform(frame))
    assert_array_equal(mf.load(path).predict(frame), model.predict(frame))


def test_an_unfitted_model_keeps_its_parameters(path):
    mf.save(mf.TSNE(perplexity=np.float32(5), random_state=np.random.RandomState(3)), path)
    assert mf.load(path).perplexity == 5
    assert mf.load(path).random_state.rand() == np.random.RandomState(3).rand()


@pytest.mark.parametrize(
    ("model", "rows"),
    [
        (mf.GraphEmbedding(form="direct"), X),
        (mf.GraphEmbedding(form="kernel"), X),
        (mf.GraphEmbedding(form="tensor", shape=(2, 2)), X[:, :4]),
        (mf.LinearDiscriminantAnalysis(priors=[0, 0.5, 0.5]), X),
        (mf.LinearDiscriminantAnalysis("eigen"), X.astype(np.float32) * 1e22),
        (
            mf.LinearDiscriminantAnalysis(
                "eigen", covariance_estimator=ShrunkCovariance(shrinkage=0.3)
            ),
            X,
        ),
        (mf.KNeighborsTransformer(metric="nan_euclidean"), np.where(np.eye(60, 5), np.nan, X)),
    ],
    ids=lambda value: "".join(repr(value).split()) if hasattr(value, "fit") else "",
)
def test_unusual_settings_load_again(path, model, rows):
    mf.save(model.fit(rows, np.arange(60) % 3), path)
    assert repr(mf.load(path)) == repr(model)
    assert not abs(mf.load(path).transform(rows) - model.transform(rows)).sum()


def test_metadata_requests_are_kept(path):
    with config_context(enable_metadata_routing=True):
        mf.save(mf.Isomap().set_fit_request(graph="neighbours").fit(X), path)
        assert mf.load(path).get_metadata_routing().fit.requests == {"graph": "neighbours"}


def test_a_model_that_would_not_load_is_not_saved(path):
    model = mf.PCA().fit(X)
    model.mean_ = model.mean_[1:]
    with pytest.raises(ValueError, match=r"would not load.*mean_"):
        mf.save(model, path)


def test_code_is_not_saved(path):
    with pytest.raises(TypeError, match=r"NearestNeighbors\.metric: it is a callable"):
        mf.save(mf.NearestNeighbors(metric=lambda a, b: 1.0), path)
    with pytest.raises(TypeError, match="a FunctionTransformer"):
        mf.save(make_pipeline(FunctionTransformer(np.log1p), MODEL), path)


def test_a_random_state_that_would_not_load_is_not_saved(path):
    with pytest.raises(TypeError, match=r"UMAP\.random_state: .* PCG64"):
        mf.save(mf.UMAP(random_state=np.random.RandomState(np.random.PCG64(0))), path)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent.model\.mf"):
        mf.save(MODEL, tmp_path / "absent" / "model.mf")


def test_a_failed_write_leaves_the_old_file_whole(path, monkeypatch):
    def full_disk(*args, **kwargs):
        raise OSError("No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(np.lib.format, "write_array", full_disk)
    with pytest.raises(OSError, match="No space"):
        mf.save(mf.PCA().fit(X), path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_private_file_stays_private(path):
    path.chmod(0o600)
    mf.save(MODEL, path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_foreign_and_newer_files_are_named_as_such(path):
    with pytest.raises(ValueError, match=r"newer.*Upgrade"):
        mf.load(with_manifest(path, lambda manifest: manifest.update(format_version=99)))
    np.savez(path.with_name("arrays.npz"), X=X)
    with pytest.raises(ValueError, match="damaged or foreign"):
        mf.load(path.with_name("arrays.npz"))


@pytest.mark.parametrize("name", ["Popen", "load", "__class__", "NeighborSearch"])
def test_a_file_can_name_only_public_models(path, name):
    def rename(manifest):
        manifest["model"]["object"][0] = name

    with pytest.raises(ValueError, match="no model named"):
        mf.load(with_manifest(path, rename))


def test_a_file_cannot_replace_a_method(path):
    def add_attribute(manifest):
        manifest["model"]["object"][1]["transform"] = 1

    with pytest.raises(ValueError, match="no attribute 'transform'"):
        mf.load(with_manifest(path, add_attribute))


def test_a_pickled_array_is_refused(path):
    with pytest.raises(ValueError, match="Cannot load"):
        mf.load(rewritten(path, {"0.npy": as_npy(np.array([{}, []], dtype=object))}))


def test_every_array_is_checked_for_its_shape_and_range(path):
    for name, content in members(path).items():
        array = np.load(io.BytesIO(content)) if name.endswith(".npy") else np.zeros(())
        if array.ndim == 0 or array.size == 0:
            continue
        spoiled = np.full_like(array, np.nan if array.dtype.kind == "f" else 10**6)
        for wrong in (array[None], spoiled, array.astype(np.complex128)):
            with pytest.raises(ValueError, match="Cannot load"):
                mf.load(rewritten(path, {name: as_npy(wrong)}))


@given(st.floats(0, 1, exclude_max=True))
def test_a_truncated_file_is_refused(path, share):
    content = path.read_bytes()
    path.with_name("cut.mf").write_bytes(content[: int(share * len(content))])
    with pytest.raises(ValueError, match="damaged"):
        mf.load(path.with_name("cut.mf"))


@settings(max_examples=200)
@given(st.data())
def test_a_changed_byte_is_refused_or_harmless(path, data):
    content = bytearray(path.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path.with_name("flipped.mf").write_bytes(content)
    try:
        model = mf.load(path.with_name("flipped.mf"))
    except ValueError:
        return
    assert_array_equal(model.transform(X + 0.01), MODEL.transform(X + 0.01))


def test_a_sparse_matrix_that_lists_an_entry_twice_is_refused(path):
    model = mf.NearestNeighbors().fit(sp.csr_array(X))
    model._search.rows.indices[1] = 0
    mf.save(model, path)
    with pytest.raises(ValueError, match="twice"):
        mf.load(path)
