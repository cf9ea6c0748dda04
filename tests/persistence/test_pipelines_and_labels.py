"""Pipelines, labels of any ordinary kind, and file objects."""

import datetime as dt
import io
import os
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn import config_context, preprocessing
from sklearn.pipeline import Pipeline, make_pipeline

import manifold_fast as mf

X = np.random.default_rng(0).normal(size=(60, 5)) * [1, 10, 100, 1, 1] + 3
CODES = np.arange(60) % 3
DAYS = pd.date_range("2024-03-30", periods=3)


def again(model):
    mf.save(model, file := io.BytesIO())
    return mf.load(file)


LABELS = {
    "cut": pd.cut(X[:, 0], 3),
    "cut of whole numbers": pd.cut(CODES, [0, 1, 2, 3], right=False),
    "cut of dates": pd.cut(DAYS[CODES], 3),
    "datetime64": DAYS[CODES],
    "date": DAYS.date[CODES],
    "time": [dt.time(code, 30) for code in CODES],
    "datetime in a zone": [
        dt.datetime(2024, 3 * code + 1, 1, tzinfo=ZoneInfo("Europe/Oslo")) for code in CODES
    ],
    "Timestamp in a zone": pd.Series((DAYS + pd.Timedelta(1)).tz_localize("Europe/Oslo")[CODES]),
    "timedelta": [dt.timedelta(-int(code), 5, 7) for code in CODES],
    "Timedelta": [pd.Timedelta(int(code) + 1, "ns") for code in CODES],
    "Period": pd.period_range("2024-01", periods=3, freq="Q")[CODES],
    "Decimal": [Decimal(f"{code}.10") for code in CODES],
}


@pytest.mark.parametrize("kind", [mf.LinearDiscriminantAnalysis, mf.KNeighborsClassifier])
@pytest.mark.parametrize("name", LABELS)
def test_labels_come_back_as_they_were(name, kind):
    model = kind().fit(X, LABELS[name])
    expected, found = model.predict(X), again(model).predict(X)
    assert_array_equal(found, expected, strict=True)
    assert [(type(one), str(one)) for one in found] == [(type(one), str(one)) for one in expected]


@pytest.mark.parametrize(
    "scaler",
    [
        preprocessing.StandardScaler(),
        preprocessing.StandardScaler(with_mean=False, with_std=False),
        preprocessing.MinMaxScaler((-1, 2), clip=True),
        preprocessing.MaxAbsScaler(),
        preprocessing.RobustScaler(with_centering=False),
        preprocessing.Normalizer("l1"),
    ],
    ids=lambda scaler: type(scaler).__name__,
)
def test_a_reference_map_is_one_file(scaler):
    frame = pd.DataFrame(X).add_prefix("gene ")
    model = make_pipeline(scaler, mf.PCA(3), mf.UMAP(n_epochs=10, random_state=0))
    loaded = again(model.set_output(transform="pandas").fit(frame))
    assert repr(loaded) == repr(model)
    pd.testing.assert_frame_equal(loaded.transform(frame + 0.1), model.transform(frame + 0.1))


def test_a_pipeline_may_be_nested_unfitted_or_skip_steps():
    inner = make_pipeline(preprocessing.StandardScaler(), mf.PCA(2))
    model = Pipeline(
        [("a", inner), ("b", "passthrough"), ("c", None), ("d", mf.KNeighborsClassifier())]
    )
    assert_array_equal(again(model).fit(X, CODES).predict(X), model.fit(X, CODES).predict(X))
    assert_array_equal(again(model).predict_proba(X), model.predict_proba(X))


def test_a_scaler_keeps_its_requests_and_its_counts_of_missing_values():
    with config_context(enable_metadata_routing=True):
        scaler = preprocessing.StandardScaler().set_transform_request(copy=True)
        loaded = again(scaler.fit(np.where(np.eye(60, 5, 1), np.nan, X)))
        assert loaded.get_metadata_routing().transform.requests == {"copy": True}
    assert_array_equal(loaded.n_samples_seen_, [60, 59, 59, 59, 59])


def test_a_pipelines_cache_of_pickles_is_not_saved(tmp_path):
    assert again(make_pipeline(mf.PCA(), memory=str(tmp_path))).memory is None


def test_a_model_goes_through_a_pipe():
    model, (source, sink) = mf.Isomap(n_neighbors=8).fit(X), os.pipe()
    with open(source, "rb") as reader, ThreadPoolExecutor(1) as other:
        loaded = other.submit(mf.load, reader)
        with open(sink, "wb") as writer:
            mf.save(model, writer)
            assert not writer.closed
        assert_array_equal(loaded.result().transform(X + 0.1), model.transform(X + 0.1))


def test_a_text_file_is_refused():
    with pytest.raises(TypeError, match="binary mode"):
        mf.save(mf.PCA(), io.StringIO())
    with pytest.raises(TypeError, match="binary mode"):
        mf.load(io.StringIO())
