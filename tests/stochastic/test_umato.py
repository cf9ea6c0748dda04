"""``UMAP(umato=True)``: a skeleton of hubs that holds the map."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from scipy.stats import pearsonr
from support.estimators import neighbor_overlap

import manifold_fast as mf

rng = np.random.default_rng(0)
CENTRES = np.pad(np.array([[0, 0], [8, 1], [30, 0], [28, 35], [-45, 20]]) + 60, ((0, 0), (0, 4)))
CLUSTERS = CENTRES.repeat(60, axis=0) + rng.normal(size=(300, 6))


def umato(**settings):
    return mf.UMAP(**{"umato": True, "random_state": 0, "n_epochs": 200} | settings)


def arrangement(Y):
    return pearsonr(pdist(CENTRES), pdist(Y[:300].reshape(5, 60, -1).mean(axis=1))).statistic


def test_a_shell_stays_around_the_clusters_that_it_encloses():
    random = np.random.default_rng(1)
    inner = random.normal(size=(4, 60)).repeat(100, axis=0) + random.normal(0, 0.4, (400, 60))
    shell = random.normal(size=(300, 60))
    rows = np.r_[inner, 25 * shell / np.linalg.norm(shell, axis=1, keepdims=True)]

    def share_outside(Y):
        radii = np.linalg.norm(Y - Y.mean(axis=0), axis=1)
        return (radii[400:] > radii[:400].max()).mean()

    model = umato().fit(rows)
    assert share_outside(model.embedding_) > 0.9
    assert share_outside(umato(umato=False).fit_transform(rows)) < 0.3
    assert (model.umato_hub_info_[:400] > 0).all()
    assert (model.umato_hub_info_[400:] != 1).mean() > 0.9


@pytest.mark.parametrize(
    ("metric", "rows"),
    [
        ("euclidean", CLUSTERS),
        ("euclidean", np.r_[CLUSTERS, np.full((1, 6), 1e9)]),
        ("sqeuclidean", sp.csr_array(CLUSTERS)),
        ("precomputed", cdist(CLUSTERS, CLUSTERS)),
    ],
    ids=["plain", "stray row", "sparse", "precomputed"],
)
def test_keeps_the_arrangement_and_the_neighbours(metric, rows):
    Y = umato(metric=metric).fit_transform(rows)
    plain = umato(umato=False, init="random").fit_transform(CLUSTERS)
    assert arrangement(Y) > 0.9 > arrangement(plain)
    assert neighbor_overlap(CLUSTERS, Y[:300]) > neighbor_overlap(CLUSTERS, plain) - 0.05


def test_the_skeleton_of_flat_data_has_its_distances():
    flat = CLUSTERS[:, :2]
    ratios = pdist(umato(n_epochs=0).fit_transform(flat)) / pdist(flat)
    assert_allclose(ratios, np.median(ratios), rtol=0.02)


def test_hubs_are_rows_of_a_model_that_lives_on(tmp_path):
    rows = np.r_[np.zeros((1, 6)), CLUSTERS.repeat(2, axis=0)]
    mf.save(umato(metric="cosine", umato_n_hubs=25).fit(rows), tmp_path / "model.mf")
    model = mf.load(tmp_path / "model.mf").update(CLUSTERS[:9] + 0.1)
    hubs, parts = model.umato_hubs_, model.umato_hub_info_
    assert_array_equal(hubs % 2, [1] * 25)
    assert_array_equal(np.flatnonzero(parts == 2), hubs)
    assert_array_equal(parts[[0, 601, 609]], [0, 1, 1])
    assert (model * model).embedding_.shape == (610, 2)


def test_the_same_bits_on_any_number_of_threads():
    assert_array_equal(*(umato(n_jobs=n).fit_transform(CLUSTERS) for n in (1, 3)))


@pytest.mark.filterwarnings("ignore:n_neighbors")
@pytest.mark.parametrize("n_rows", [1, 2, 4])
def test_few_rows(n_rows):
    Y = umato(n_components=3, umato_n_hubs=10).fit_transform(CLUSTERS[:n_rows])
    assert len(np.unique(Y[np.isfinite(Y).all(axis=1)], axis=0)) == n_rows


@pytest.mark.parametrize("name", ["metric", "affinity"])
def test_a_graph_is_refused(name):
    with pytest.raises(ValueError, match="far rows"):
        umato(**{name: "precomputed"}).fit(mf.neighbor_graph(CLUSTERS, 20).to_sparse())
