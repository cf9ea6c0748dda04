"""The options that `UMAP` has from umap-learn, and the answers to what is left out."""

import io

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, cosine, jensenshannon
from scipy.special import rel_entr, softmax
from scipy.stats import spearmanr, wasserstein_distance
from sklearn.datasets import load_digits
from support.estimators import neighbor_overlap

import manifold_fast as mf
from manifold_fast._graph.ordered_targets import label_distance

X, DIGITS = (part[:300] for part in load_digits(n_class=5, return_X_y=True))
NOISE = np.random.default_rng(0).uniform(0.01, 0.4, (200, 4))


def umap(**settings):
    return mf.UMAP(**{"random_state": 0, "n_epochs": 200} | settings)


@pytest.mark.slow
def test_takes_all_of_umap_learns_parameters():
    theirs = pytest.importorskip("umap").UMAP(random_state=0, n_epochs=200).get_params()
    assert_array_equal(mf.UMAP(**theirs).fit_transform(X), umap().fit_transform(X))


def test_precomputed_knn_is_the_graph():
    distances = cdist(NOISE, NOISE)
    lists = np.argsort(distances)[:, :20], np.sort(distances)[:, :20]
    found = mf.nearest_neighbors(NOISE, 20, "euclidean", {}, False, None, low_memory=True)
    assert_array_equal(found[0], lists[0])
    assert_allclose(found[1], lists[1])
    given = umap(precomputed_knn=found, unique=False).fit(NOISE)
    assert_allclose(given.graph_.toarray(), umap().fit(NOISE).graph_.toarray(), atol=1e-6)
    with pytest.warns(UserWarning, match="no search index"):
        without_index = umap(precomputed_knn=lists, unique=False).fit(NOISE)
    assert_allclose(without_index.transform(NOISE + 1e-9), without_index.embedding_, atol=1e-4)
    with pytest.raises(ValueError, match="does not belong to X"):
        umap(precomputed_knn=found).fit(NOISE[::-1])
    with pytest.warns(UserWarning, match="200 rows and X has 150"):
        fold = umap(precomputed_knn=lists).fit_transform(NOISE[50:])
    assert_array_equal(fold, umap().fit_transform(NOISE[50:]))


@pytest.mark.parametrize(
    ("name", "valid", "invalid"),
    [
        ("optimizer", "momentum", "standard"),
        ("negative_selection_range", 0.5, 0),
        ("negative_sample_scale", 0.25, -1),
        ("negative_sample_scale_adaptation_samples", 0, -1),
        ("recursive_coarsening_ratio", 2, 5),
        ("nearest_neighbor_backend", "rinnd", "annoy"),
        ("coarse_layout_weights", "fuzzy_union", "union"),
        ("init_rescale", "per_axis", "none"),
        ("init_scale_factor", 2, 0),
        ("n_jobs", -1, -2),
    ],
)
def test_settings_that_change_no_result_take_umap_learns_values(name, valid, invalid):
    assert_array_equal(umap(**{name: valid}).fit_transform(NOISE), umap().fit_transform(NOISE))
    with pytest.raises(ValueError, match=name):
        umap(**{name: invalid}).fit(NOISE)


def test_raw_data_is_all_the_training_rows():
    rows = np.r_[NOISE, NOISE[:5], np.zeros((1, 4))]
    assert_array_equal(umap(metric="cosine").fit(rows[:99]).update(rows[99:])._raw_data, rows)


def test_disconnection_distance_cuts_edges_and_gives_lone_rows_nan(tmp_path):
    rows = np.r_[NOISE, NOISE[:5] + 3, [[9, 9, 9, 9]]]
    with pytest.warns(UserWarning, match=r"A few of your vertices \(1\)"):
        mf.save(umap(disconnection_distance=1).fit(rows), tmp_path / "model.mf")
    model = mf.load(tmp_path / "model.mf")
    assert cdist(rows, rows)[model.graph_.nonzero()].max() < 1
    assert_array_equal(model.component_labels_, np.repeat([0, 1, 2], [200, 5, 1]))
    assert_array_equal(np.isnan(model.embedding_).all(axis=1), np.arange(206) == 205)
    assert np.isnan(model.transform(-rows[-1:])).all()
    assert np.isfinite(model.update(rows[-1:] + 0.1).embedding_).all()


def test_the_distances_of_a_disconnected_row_come_back_as_infinite():
    rows = np.r_[NOISE, [[9, 9, 9, 9]]]
    with pytest.warns(UserWarning, match="A few"):
        model = umap(metric="precomputed", disconnection_distance=5).fit(cdist(rows, rows))
    assert_array_equal(model._raw_data[200], [np.inf] * 200 + [0])


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_hellinger_cuts_rows_that_share_nothing_and_keeps_empty_ones(form, tmp_path):
    counts = np.zeros((202, 5))
    counts[:200, :4], counts[200, 4] = np.abs(NOISE), 3
    rows, is_lone = form(counts), np.arange(202) == 200
    with pytest.warns(UserWarning, match=r"A few of your vertices \(1\)"):
        mf.save(umap(metric="hellinger").fit(rows), tmp_path / "model.mf")
    model = mf.load(tmp_path / "model.mf")
    assert_array_equal(np.isnan(model.embedding_).any(axis=1), is_lone)
    assert_array_equal(model.transform(rows), model.embedding_)
    assert (model.embedding_[201] > model.embedding_[:200]).all()
    kept = umap(metric="hellinger", disconnection_distance=np.inf).fit_transform(rows)
    assert_array_equal(kept[200], kept[201])
    assert np.isfinite(umap(metric="jaccard").fit_transform(rows != 0)).all()


def test_without_unique_each_copy_is_a_point():
    rows = np.r_[NOISE, NOISE[:30]]
    model = umap(unique=False).fit(rows[:220]).update(rows[220:])
    Y, graph = model.embedding_, model.graph_
    assert len(np.unique(Y, axis=0)) == 230
    assert np.diff(graph.indptr).min() >= 14
    assert_allclose(graph[np.arange(30), np.arange(200, 230)], 1)
    assert np.median(np.linalg.norm(Y[:30] - Y[200:], axis=1)) < 0.1 * Y.std()
    assert_array_equal(model.transform(rows[200:]), Y[:30])
    crowd = umap(unique=False).fit_transform(np.r_[NOISE, NOISE[[0] * 100]])
    assert neighbor_overlap(NOISE, crowd[:200]) > 0.5


def test_few_rows():
    with pytest.warns(UserWarning, match="cut down"):
        model = umap().fit(NOISE[:1])
    assert_array_equal(model.embedding_, [[0, 0]])
    with pytest.raises(ValueError, match="one row"):
        model.transform(NOISE)
    assert neighbor_overlap(NOISE, model.update(NOISE[1:]).embedding_) > 0.5


@pytest.mark.slow
def test_umap_learns_function_finds_the_rows_without_edges():
    find = pytest.importorskip("umap.utils").disconnected_vertices
    rows = np.r_[np.pad(X, ((0, 0), (0, 1))), np.eye(1, 65, 64), np.pad(X[:3], ((0, 0), (0, 1)))]
    assert_array_equal(np.flatnonzero(find(umap(metric="jaccard").fit(rows))), [300])


def test_graph_mode_gives_edges_to_the_training_rows():
    model = umap(transform_mode="graph")
    assert (model.fit_transform(NOISE[:150]) != umap().fit(NOISE[:150]).graph_).nnz == 0
    edges = model.transform(NOISE[150:]).toarray()
    assert_array_equal(edges.argmax(axis=1), cdist(NOISE[150:], NOISE[:150]).argmin(axis=1))
    assert_allclose(edges.sum(axis=1), 4, atol=0.1)


def test_a_list_of_epochs_keeps_each_map(tmp_path):
    mf.save(umap(n_epochs=[200, 0, 35], init="random").fit(X), tmp_path / "model.mf")
    maps = mf.load(tmp_path / "model.mf").embedding_list_
    assert_array_equal(maps[-1], umap(init="random").fit_transform(X))
    assert neighbor_overlap(X, maps[1]) < neighbor_overlap(X, maps[2])
    assert not np.allclose(maps[0], maps[1])


def test_a_function_may_take_nan_and_return_a_gradient():
    def distance(a, b):
        return np.nanmean(np.abs(a[1:] - b[1:])), a

    rows = X[:60].copy()
    rows[::3, 20] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        umap(metric=distance).fit(rows)
    model = umap(metric=distance).fit(rows[:50], ensure_all_finite="allow-nan")
    rows[55, 0] = np.inf
    with pytest.raises(ValueError, match="infinity"):
        model.update(rows[50:], ensure_all_finite="allow-nan")
    model.update(rows[50:], ensure_all_finite=False)
    assert_array_equal(model.transform(rows, ensure_all_finite=False), model.embedding_)
    assert neighbor_overlap(X[:60], model.embedding_) > 0.8


def test_tqdm_kwds_reach_the_bar():
    umap(tqdm_kwds={"file": (log := io.StringIO()), "desc": "Mine"}).fit(NOISE)
    assert "Mine: 100%" in log.getvalue()


def test_operators_combine_the_graphs():
    left, right = (umap().fit(half) for half in np.hsplit(NOISE, 2))
    union, both, contrast = left + right, left * right, left - left
    assert_array_equal(union.graph_.toarray() > 0, (left.graph_ + right.graph_).toarray() > 0)
    alone = max(neighbor_overlap(NOISE, one.embedding_) for one in (left, right))
    assert neighbor_overlap(NOISE, both.embedding_) > alone
    product = (left.graph_ * right.graph_).toarray()
    shared = np.flatnonzero(product.max(axis=1) > 0.05)
    assert_allclose(both.graph_[shared, product[shared].argmax(axis=1)], 1, rtol=1e-6)
    assert contrast.graph_[left.graph_ > 0.99].max() < 0.1
    with pytest.raises(ValueError, match="same rows"):
        left * umap().fit(NOISE[:50])


def test_ordered_labels_differ_by_degrees():
    first, second = np.array([0, 0, 1]), np.array([0, 1, 2])
    assert_allclose(label_distance("ordinal", [1, 2, 5])(first, second), [0, 0.5, 1.5])
    assert_allclose(label_distance("count", [0, 1, 4])(first, second), [0, 1, 1])
    words = label_distance("string", ["kitten", "sittin", "sit"])
    assert_allclose(words(first, second), [0, 1, 1.5])
    levels = {"cat_hierarchy": [{1: "a", 2: "b", 5: "c"}, {1: "x", 2: "x", 5: "y"}]}
    nested = label_distance("hierarchical_categorical", [1, 2, 5], levels)
    assert_allclose(nested(first, second), [0, 0.5, 1])
    with pytest.raises(ValueError, match="cat_hierarchy"):
        umap(target_metric="hierarchical_categorical").fit(X, DIGITS)
    ranks = np.arange(200) % 5
    edges = umap(target_metric="ordinal").fit(NOISE, ranks).graph_.tocoo()
    gaps = np.abs(ranks[edges.row] - ranks[edges.col])
    assert (np.diff([np.median(edges.data[gaps == gap]) for gap in range(4)]) < 0).all()


def shares(row):
    return row / row.sum()


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("taxicab", lambda a, b: np.abs(a - b).sum()),
        ("jensen-shannon", lambda a, b: jensenshannon(a, b) ** 2),
        ("wasserstein_1d", lambda a, b: wasserstein_distance(range(4), range(4), a, b)),
        (
            "circular_kantorovich",
            lambda a, b: min(
                wasserstein_distance(range(4), range(4), np.roll(a, i), np.roll(b, i))
                for i in range(4)
            ),
        ),
        ("true_angular", lambda a, b: np.arccos(1 - cosine(a, b)) / np.pi),
        ("linf", lambda a, b: np.abs(a - b).max()),
        (
            "poincare",
            lambda a, b: np.arccosh(1 + 2 * sum((a - b) ** 2) / (1 - a @ a) / (1 - b @ b)),
        ),
        ("softmax_hellinger", lambda a, b: abs(1 - np.sqrt(softmax(a) * softmax(b)).sum()) ** 0.5),
        (
            "symmetric_kl",
            lambda a, b: sum(rel_entr(shares(a), shares(b)) + rel_entr(shares(b), shares(a))) / 2,
        ),
    ],
)
def test_metric_names(name, formula):
    expected = np.sort(cdist(NOISE[:30], NOISE[:30], formula))[:, 1:4]
    assert_allclose(mf.neighbor_graph(NOISE[:30], 3, metric=name).distances, expected, rtol=1e-6)


def test_spearmanr():
    expected = np.sort(1 - spearmanr(X[:30], axis=1).statistic)[:, 1:4]
    assert_allclose(mf.neighbor_graph(X[:30], 3, metric="spearmanr").distances, expected)


@pytest.mark.slow
def test_ll_dirichlet_is_umap_learns():
    theirs = pytest.importorskip("umap.distances").ll_dirichlet
    found = mf.neighbor_graph(X[:30], 3, metric="ll_dirichlet")
    expected = [[theirs(X[i], X[j]) for j in row] for i, row in enumerate(found.indices)]
    assert_allclose(found.distances, expected, rtol=0.01)  # It approximates the beta function.


def test_kulsinski():
    found = mf.neighbor_graph([[1, 1, 0, 0], [1, 0, 1, 0]], 1, metric="kulsinski")
    assert_allclose(found.distances, 5 / 6)


@pytest.mark.parametrize("kind", [mf.UMAP, mf.TSNE])
@pytest.mark.parametrize("form", [sp.csr_array, np.asarray])
def test_lays_out_a_precomputed_affinity(kind, form, tmp_path):
    graph = np.pad(7 * umap().fit(X).graph_.toarray(), (0, 1))
    model = kind(affinity="precomputed", random_state=0).fit(form(graph))
    Y = model.embedding_
    assert neighbor_overlap(X, Y[:-1]) > neighbor_overlap(X, umap().fit_transform(X)) - 0.05
    assert (Y[-1] > Y[:-1]).all()
    mf.save(model, tmp_path / "model.mf")
    assert_array_equal(mf.load(tmp_path / "model.mf").transform(form(graph)), Y)
    anchors = np.where(np.arange(301)[:, None] < 50, -Y, np.nan)
    assert_array_equal(model.fit_transform(form(graph), anchors=anchors)[:50], -Y[:50])
    with pytest.raises(ValueError, match="Negative"):
        model.fit(form(-graph))


def test_what_is_left_out_names_the_way_here():
    with pytest.raises(ValueError, match="n_components=3"):
        umap(output_metric="haversine").fit(X)
    with pytest.raises(ImportError, match="anchors"):
        from manifold_fast import AlignedUMAP  # noqa: F401
    with pytest.raises(ImportError, match="inverse_transform"):
        mf.ParametricUMAP()
    with pytest.raises(TypeError, match=r"max_iter.*pass angle"):
        mf.TSNE(n_iter=500, theta=0.5)
