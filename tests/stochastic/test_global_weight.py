"""``global_weight`` arranges clusters as they lie in the data, and leaves their insides alone."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.datasets import load_digits
from support.estimators import each, make, neighbor_overlap, takes

import manifold_fast as mf

each_weighted = each(lambda kind: takes(kind, "global_weight"))


def clusters(n_rows=600, seed=0):
    """Twelve clusters, at very uneven distances in a plane away from the origin."""
    centres = np.random.default_rng(0).normal(size=(12, 2)) ** 3 * 15
    rows = np.random.default_rng(seed + 1).normal(size=(n_rows, 6))
    rows[:, :2] += centres[np.arange(n_rows) % 12]
    rows[:, 2] += 200
    return rows


def correlation(X, Y, metric="euclidean"):
    return spearmanr(pdist(X, metric), pdist(Y)).statistic


def embed(kind, X, **settings):
    return make(kind, **{"global_weight": 1, **settings}).fit_transform(X)


@each_weighted
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock", "precomputed"])
def test_clusters_lie_as_in_the_data_and_keep_their_neighbourhoods(kind, metric):
    X, name = clusters(), "euclidean" if metric == "precomputed" else metric
    given = cdist(X, X) if metric == "precomputed" else X
    plain, arranged = (embed(kind, given, metric=metric, global_weight=w) for w in (0, 1))
    assert 1 - correlation(X, arranged, name) < (1 - correlation(X, plain, name)) / 2
    before, after = (neighbor_overlap(X, Y, metric=name) for Y in (plain, arranged))
    assert after > before - 0.03


@pytest.mark.parametrize(
    "settings",
    [
        {"n_components": 3},
        {"init": "random"},
        {"learning_rate": 100},
        {"exaggeration": 4},
        {"dof": 0.6},
        {"method": "exact"},
        {"global_weight": 1e300},
    ],
    ids=str,
)
def test_tsne_is_arranged_under_its_other_options(settings):
    assert correlation(clusters(), embed(mf.TSNE, clusters(), **settings)) > 0.85


@each_weighted
@pytest.mark.parametrize(
    "change", [lambda X: X * 1e20, lambda X: (X * 1e-20).astype("f4"), sp.csr_array]
)
def test_units_and_storage_do_not_matter(kind, change):
    X = clusters()
    expected = correlation(X, embed(kind, X))
    assert correlation(X, embed(kind, change(X))) == pytest.approx(expected, abs=0.03)


@each_weighted
def test_no_point_is_flung_out_even_by_gross_outliers(kind):
    X = load_digits().data[:800]
    X[:3] += 1e6 * np.eye(3, 64)
    Y = embed(kind, X)
    radii = np.linalg.norm(Y - np.median(Y, axis=0), axis=1)
    assert radii.max() < 3 * np.median(radii)
    assert correlation(X[3:], Y[3:]) > 0.6


@each_weighted
def test_new_rows_land_in_the_arrangement(kind):
    model, new = make(kind, global_weight=1).fit(clusters()), clusters(200, seed=1)
    expected = correlation(clusters(), model.embedding_)
    assert correlation(new, model.transform(new)) == pytest.approx(expected, abs=0.03)


@each_weighted
def test_the_map_has_the_same_bits_on_any_number_of_threads(kind):
    assert_array_equal(*(embed(kind, clusters(2400), n_jobs=n_jobs) for n_jobs in (1, 3)))


@each_weighted
def test_a_saved_model_keeps_the_weight(kind, tmp_path):
    model, new = make(kind, global_weight=2).fit(clusters(120)), clusters(12, seed=1)
    mf.save(model, tmp_path / "model.mf")
    loaded = mf.load(tmp_path / "model.mf")
    assert loaded.global_weight == 2
    assert_array_equal(loaded.transform(new), model.transform(new))


def test_more_components_than_groups_are_arranged_too():
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(800, 3)) * [10, 3, 0.1]).repeat(8, axis=0) + rng.normal(
        0, 1e-3, (6400, 3)
    )
    plain, arranged = (embed(mf.TSNE, X, perplexity=3, global_weight=w) for w in (0, 1))
    assert correlation(X[::8], arranged[::8]) > 0.9 > correlation(X[::8], plain[::8])


@pytest.mark.parametrize("n_rows", [3, 4, 9])
def test_a_few_rows_make_a_finite_map(n_rows):
    assert np.isfinite(embed(mf.TSNE, clusters(n_rows), perplexity=2)).all()


@each_weighted
def test_a_sparse_matrix_of_distances_is_refused(kind):
    graph = mf.KNeighborsTransformer(n_neighbors=100).fit_transform(clusters())
    with pytest.raises(ValueError, match="distances between far rows"):
        embed(kind, graph, metric="precomputed")


@each_weighted
def test_noise_in_many_dimensions_does_not_hide_the_arrangement(kind):
    """Noise adds about the same to every distance. Metric MDS would spread each cluster widely."""
    rng = np.random.default_rng(0)
    centres = rng.uniform(0, 40, (12, 2))[np.arange(1200) % 12]
    X = np.c_[centres, rng.normal(0, 2, (1200, 100))]
    assert correlation(centres, embed(kind, X)) > 0.96


def measures(X, Y, labels):
    true, found = (mf.neighbor_graph(rows, 10).indices for rows in (X, Y))
    recall = (true[:, :, None] == found[:, None, :]).any(axis=2).mean()
    return mf.metrics.global_correlation(X, Y), recall, np.mean(labels[found] == labels[:, None])


@pytest.mark.slow
@each_weighted
@pytest.mark.parametrize("name", ["genomes_1000", "cord_blood_rna", "mammoth_10k"])
def test_most_of_the_gap_to_mds_closes_at_little_cost(data_folder, kind, name):
    with np.load(data_folder / f"{name}.npz") as data:
        X, labels = data["X"].astype(np.float32), data["y"]
    maps = [
        [kind(global_weight=w, random_state=s).fit_transform(X) for s in range(3)] for w in (0, 1)
    ]
    plain, arranged = np.mean([[measures(X, Y, labels) for Y in row] for row in maps], axis=1)
    some = np.random.default_rng(0).permutation(X)[:1000]
    best = correlation(some, mf.MDS(init="classical_mds").fit_transform(some))
    assert arranged[0] - plain[0] > 0.7 * (best - plain[0])
    assert (arranged[1:] > plain[1:] - 0.01).all()
