"""A large model borrows its rows and keeps codes. The oracle is a model that keeps a plain copy."""

import io
import pickle
import tracemalloc
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.base import clone

import manifold_fast as mf
from manifold_fast._search import accuracy, quantization
from manifold_fast._search.lazy_rows import QuantizedRows, select_rows
from manifold_fast._search.metric import Metric
from manifold_fast._search.search import NeighborSearch
from manifold_fast.persistence._schema import check_model

N_ROWS, N_NEW = 2500, 300
STORED = Path(__file__).parents[1] / "persistence" / "models" / "codes_v2" / "UMAP.mf"


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch):
    monkeypatch.setattr(quantization, "_MIN_BYTES", 0)
    monkeypatch.setattr(accuracy, "_MIN_APPROXIMATE_ROWS", 0)
    monkeypatch.setattr(accuracy, "_MIN_ROWS_PER_NEIGHBOR", 0)


@cache
def _rows(case):
    rng, n = np.random.default_rng(0), N_ROWS + N_NEW
    latent = 3 * rng.normal(size=(8, 6))[rng.integers(8, size=n)] + rng.normal(size=(n, 6))
    X = (np.tanh(latent @ rng.normal(size=(6, 70)) / 6) + 0.05 * rng.normal(size=(n, 70))).astype(
        np.float32
    )
    match case:
        case "awkward":  # Duplicates, near duplicates, outliers and rows of zeros.
            X[100:150], X[150:200] = X[:50], X[50:100] + 1e-3 * X[200:250]
            X[300], X[301, 5], X[400:403] = 1e4 * X[300], 1e6, 0
        case "units":
            X = X * 10.0 ** np.linspace(-6, 0, 70) * 1e20 + 3e20
        case "huge":  # The squares overflow single precision.
            X *= 1e25
        case "time":
            X = np.c_[X, 1.7e9 + 1e7 * rng.random(n) ** 9]
        case "fine":
            X = (latent[:, :2] * [1, 0.01] @ rng.normal(size=(2, 70))).astype(np.float32)
        case "ties":
            X = (X > 0.2).astype(np.float32)
        case "float16" | "int8":
            X = (40 * X).astype(case)
    return X


def rows_of(case):
    return np.split(_rows(case).copy(), [N_ROWS])


def fit_both(model, X):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(quantization, "_MIN_BYTES", np.inf)
        plain = clone(model).fit(X)
    return model.fit(X), plain


def umap(**settings):
    return mf.UMAP(n_epochs=30, random_state=0, **settings)


def reloaded(model):
    mf.save(model, file := io.BytesIO())
    return mf.load(file)


def stored_type(model):
    values = model._map.points.values
    return values.codes.dtype if isinstance(values, QuantizedRows) else "exact"


def assert_places_alike(model, plain, X):
    gaps = np.linalg.norm(model.transform(X) - plain.transform(X), axis=1)
    assert np.quantile(gaps, 0.9) < 0.005 * np.ptp(plain.embedding_)
    shifts = model.novelty(X) - plain.novelty(X)
    assert abs(shifts.mean()) < 0.003
    assert np.abs(shifts).mean() < 0.02


@pytest.mark.parametrize(
    ("case", "metric", "kept"),
    [
        ("plain", "manhattan", "int8"),
        ("awkward", "euclidean", "int8"),
        ("awkward", "cosine", "int8"),
        ("awkward", "correlation", "int8"),
        ("units", "euclidean", "int8"),
        ("huge", "sqeuclidean", "int8"),
        ("fine", "euclidean", "int16"),
        ("time", "euclidean", "exact"),
        ("float16", "cosine", "int8"),
        ("int8", "euclidean", "exact"),
        ("plain", "seuclidean", "exact"),
    ],
)
def test_codes_keep_the_promises_of_a_model(case, metric, kept):
    X, new = rows_of(case)
    model, plain = fit_both(umap(metric=metric), given := X.copy())
    given[:] = 0
    assert stored_type(model) == kept
    assert_array_equal(model.embedding_, plain.embedding_)
    assert_array_equal(model.transform(X), model.embedding_)
    assert_places_alike(model, plain, new)

    nudged = X[1000:1200] + 1e-5 * (new[:200].astype(float) - X[1000:1200])
    width = np.ptp(model.embedding_)
    assert_allclose(model.transform(nudged), plain.transform(nudged), atol=1e-3 * width)

    means, wanted = (one.inverse_transform(plain.embedding_[500:900]) for one in (model, plain))
    assert (np.abs(means - wanted).mean(axis=0) <= 0.01 * np.ptp(new.astype(float), axis=0)).all()

    for copy in reloaded(model), pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy.transform(new), model.transform(new))
        assert_array_equal(copy.transform(X[:500]), model.embedding_[:500])


def test_tied_rows_keep_their_order_of_hashes_and_their_range():
    X, new = rows_of("ties")
    model, plain = fit_both(umap(), X)
    assert model._map.points.shuffles_ties
    assert stored_type(model) == "int8"
    assert_array_equal(model.embedding_, plain.embedding_)
    assert_array_equal(reloaded(model).transform(X), model.embedding_)
    assert_array_equal(reloaded(model).transform(new), model.transform(new))
    assert abs(model.score(new) - plain.score(new)) < 0.02
    means = model.inverse_transform(model.embedding_)
    assert 0 <= means.min() < means.max() <= 1 + 1e-6


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        mf.TSNE(max_iter=250, perplexity=10, random_state=0, global_weight=1),
        mf.LargeVis(n_epochs=5, random_state=0),
        mf.PaCMAP(num_iters=(5, 5, 5), random_state=0),
        mf.PHATE(n_landmark=50),
        mf.SpectralEmbedding(n_neighbors=20, random_state=0),
        mf.DiffusionMap(n_neighbors=20),
    ],
    ids=lambda model: type(model).__name__,
)
def test_every_embedder_that_searches_approximately_keeps_codes(model):
    X, new = rows_of("float16")
    X[1] = X[0]
    model, plain = fit_both(clone(model), X)
    assert stored_type(model) == "int8"
    assert model.embedding_.dtype == np.float32
    assert_array_equal(model.embedding_, plain.embedding_)
    assert_array_equal(reloaded(model).transform(X[:200]), model.embedding_[:200])
    assert_places_alike(model, plain, new)


def test_rows_past_a_cutoff_return_to_their_place():
    X = rows_of("plain")[0]
    cutoff = np.quantile(mf.neighbor_graph(X, 1).distances, 0.7)
    model = umap(disconnection_distance=cutoff).fit(X)
    assert len(model._map.points.isolated_rows) > 500
    assert_array_equal(model.transform(X), model.embedding_)


def test_exact_search_and_small_models_keep_their_rows(monkeypatch):
    X = rows_of("plain")[0]
    assert_array_equal(umap(recall=1).fit(X)._map.points.values, X, strict=True)
    monkeypatch.undo()
    assert_array_equal(umap().fit(X)._map.points.values, X, strict=True)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_update_codes_the_added_rows_and_knows_the_earlier_ones(metric):
    X, new = rows_of("awkward")
    added = np.r_[new[:200], X[:20], X[400:401], new[:5]]
    model, plain = fit_both(umap(metric=metric), X)
    before = model._map.points.values
    model, plain = reloaded(model).update(added), plain.update(added)
    after = model._map.points.values
    assert_array_equal(after.codes[: len(before)], before.codes)
    assert np.mean(after.steps[len(before) :] > 0) > 0.9
    assert_array_equal(model._map.points.point_of_row, plain._map.points.point_of_row)
    assert_array_equal(reloaded(model).transform(np.r_[X, added]), model.embedding_)
    assert abs(model.score(new[200:]) - plain.score(new[200:])) < 0.02
    assert abs(model.graph_ - plain.graph_).sum() < 0.05 * plain.graph_.sum()
    model.update(sp.csr_array(X[:3]))
    assert_array_equal(model.embedding_[-3:], model.embedding_[:3])


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["f2", "f4", "i1"])
def test_a_memory_map_is_never_copied_whole(dtype, tmp_path):
    rng = np.random.default_rng(0)
    X = np.lib.format.open_memmap(tmp_path / "rows.npy", "w+", dtype, (120_000, 700))
    X[:] = rng.standard_normal((len(X), 12), "f4") @ rng.standard_normal((12, 700), "f4") * 4
    X[1], X[2] = X[0], 0
    tracemalloc.start()
    model = mf.UMAP(metric="cosine", n_epochs=1, recall=0.5, n_neighbors=5, n_jobs=2).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(model._map.points) == len(X) - 2
    assert peak < 1.5 * X.size  # The model keeps a byte for each value.


@pytest.mark.parametrize("case", ["awkward", "fine"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
def test_the_kernels_read_what_codes_stand_for(instruction_set, case, metric):
    X, new = rows_of(case)
    X, resolved = X[:500], Metric.of(metric)
    graph = NeighborSearch(X, resolved).graph(10)
    stored = quantization.with_rows(
        umap().fit(rows_of(case)[0])._map.points.values, X, resolved, graph
    )
    values = stored.origins + stored.units * stored.steps[:, None].astype(float) * stored.codes
    values[stored.steps == 0] = stored.exact_values
    coded = np.flatnonzero(stored.steps[-500:])
    errors = cdist(X[coded], values[-500:][coded], metric).diagonal()
    assert_allclose(stored.errors[-500:][coded], errors, rtol=1e-3, atol=1e-14)
    chosen = np.flatnonzero(values.any(axis=1))[::-3]
    found = NeighborSearch(select_rows(stored, chosen), resolved).query(new, 5)
    wanted = np.sort(cdist(new, values[chosen], metric))[:, :5]
    assert_allclose(found.distances, wanted, rtol=1e-6, atol=1e-14)


def test_a_stored_model_of_codes_still_works():
    model, stored = mf.load(STORED), np.load(STORED.with_suffix(".npz"))
    assert stored_type(model) == "int8"
    assert model._map.points.query_plan is not None
    assert_array_equal(model.transform(stored["training"]), model.embedding_[-20:])
    assert_allclose(model.transform(stored["new"]), stored["transform"], rtol=0, atol=1e-2)


def test_a_loaded_model_searches_by_its_saved_plan():
    X, new = rows_of("plain")
    points = reloaded(umap().fit(X))._map.points
    exact = NeighborSearch(X, Metric()).query(new, 14).indices

    def recall(plan):
        found = replace(points, search=replace(points.search), query_plan=plan).query(new, 14)
        return (found.indices[:, :, None] == exact[:, None]).any(axis=2).mean()

    assert recall(points.query_plan) > 0.98
    shuffled = np.random.default_rng(0).permutation(points.query_plan.row_lists)
    assert recall(replace(points.query_plan, row_lists=shuffled, max_cosine=-1e9)) < 0.5


@pytest.mark.parametrize(
    ("part", "name", "edit"),
    [
        ("values", "steps", np.zeros_like),
        ("values", "errors", lambda errors: errors - 1),
        ("values", "units", lambda units: units[1:]),
        ("values", "codes", lambda codes: codes.astype(np.int32)),
        ("query_plan", "sample_lists", lambda lists: lists[:0]),
        ("query_plan", "row_lists", lambda lists: lists - 1),
        ("query_plan", "n_reranked", lambda count: 10**6),
        ("query_plan", "max_cosine", lambda cosine: np.nan),
    ],
)
def test_damaged_codes_and_plans_are_refused(part, name, edit):
    model = reloaded(umap().fit(rows_of("plain")[0][:400]))
    owner = getattr(model._map.points, part)
    object.__setattr__(owner, name, edit(getattr(owner, name)))
    with pytest.raises(ValueError, match=f"{name}|codes of its rows|saved index"):
        check_model(model)
