"""Defaults on data with tight groups, heavy tails, outliers and many dimensions."""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import adjusted_rand_score
from support.estimators import each_neighbor_embedder, make

import manifold_fast as mf

BLOBS, GROUPS = make_blobs(120, 6, centers=4 * np.eye(3, 6), random_state=0)


def agreement(Y, labels):
    return (labels[KDTree(Y).query(Y, 6)[1][:, 1:]] == labels[:, None]).mean()


@pytest.mark.parametrize("kernel", ["rbf", "exponential", "laplacian"])
@pytest.mark.parametrize(("count", "spread"), [(400, 1e-3), (400, 0.2), (1200, 1e-2)])
def test_the_default_bandwidth_sees_past_a_tight_majority(kernel, count, spread):
    idle = np.random.default_rng(0).normal(0, spread, (count, 6))
    Y = mf.KernelPCA(3, kernel=kernel).fit_transform(np.r_[BLOBS, idle])
    assert agreement(Y[:120], GROUPS) > 0.9


def test_a_few_outliers_leave_the_bandwidth_at_the_median():
    rows = np.r_[BLOBS, np.random.default_rng(0).normal(0, 1e4, (4, 6))]
    gamma = mf.KernelPCA(2, kernel="rbf").fit(rows).gamma_
    assert gamma == pytest.approx(1 / np.median(pdist(rows, "sqeuclidean")))


@pytest.mark.parametrize("spread", [1, 300])
def test_outliers_take_no_cluster(spread):
    far = np.random.default_rng(0).normal(500, spread, (5, 6))
    labels = mf.SpectralClustering(3, random_state=0).fit_predict(np.r_[BLOBS, far])
    assert adjusted_rand_score(labels[:120], GROUPS) > 0.9


def test_heavy_tails_take_no_cluster():
    groups = np.arange(450) % 3
    rows = 8 * np.eye(3, 6)[groups] + np.random.default_rng(0).standard_t(1.5, (450, 6))
    labels = mf.SpectralClustering(3, random_state=0).fit_predict(rows)
    assert adjusted_rand_score(labels, groups) > 0.7


@pytest.mark.parametrize("assign_labels", ["kmeans", "discretize", "cluster_qr"])
@pytest.mark.parametrize("form", [sp.csr_array, sp.csr_array.toarray])
def test_isolated_nodes_and_pairs_take_no_cluster(assign_labels, form):
    groups = np.arange(240) % 4
    communities = np.where(groups[:, None] == groups, 1, 0.02)
    pair = np.ones((2, 2))
    affinity = sp.csr_array(sp.block_diag([[[0.0]], pair, communities, [[1.0]]]))
    model = mf.SpectralClustering(4, affinity="precomputed", assign_labels=assign_labels)
    with pytest.warns(UserWarning, match="4 isolated nodes"):
        assert adjusted_rand_score(model.fit_predict(form(affinity))[3:-1], groups) == 1


def test_the_default_diffusion_map_beats_pca_on_images():
    X, y = (part[:900] for part in load_digits(return_X_y=True))
    model = mf.DiffusionMap().fit(X)
    assert model.n_neighbors_ == 15
    assert agreement(model.embedding_, y) > agreement(mf.PCA(2).fit_transform(X), y) + 0.1


@pytest.mark.filterwarnings("ignore:The number of connected")
@each_neighbor_embedder
def test_novelty_is_relative_to_the_local_density(kind):
    rng = np.random.default_rng(0)
    tight, diffuse = rng.normal(0, 0.1, (300, 4)), rng.normal(50, 5, (300, 4))
    model = make(kind).fit(np.r_[tight[:150], diffuse[:150]])
    assert np.median(model.novelty(tight[150:] + 0.5)) > 0.99
    for familiar in tight[150:], diffuse[150:]:
        assert 0.35 < np.median(model.novelty(familiar)) < 0.65
