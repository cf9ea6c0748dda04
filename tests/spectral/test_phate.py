import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.stats import entropy
from sklearn.datasets import load_digits
from support.estimators import neighbor_overlap

import manifold_fast as mf
from manifold_fast._spectral import entropy as choice
from manifold_fast._spectral.potential import landmark_walk, potential_distances, smooth_along

X = np.random.default_rng(0).normal(size=(120, 4)) * [4, 2, 1, 1]


def dense_kernel(rows, knn=5, decay=40):
    distances = cdist(rows, rows)
    kernel = np.exp(-((distances / np.sort(distances)[:, [knn]]) ** decay))
    kernel[kernel < 1e-4] = 0
    return (kernel + kernel.T) / 2


def walk_on(kernel):
    return kernel / kernel.sum(axis=1, keepdims=True)


def dense_potential(kernel, t, gamma=1):
    power, exponent = np.linalg.matrix_power(walk_on(kernel), t), (1 - gamma) / 2
    return power**exponent / exponent if exponent else -np.log(power + 1e-7)


def three_arms(n_rows, seed=0):
    """Noisy rays in 20 dimensions, with each row's arm and its distance along that."""
    rng = np.random.default_rng(seed)
    arms, along = np.arange(n_rows) % 3, rng.random(n_rows)
    return np.eye(20)[arms] * along[:, None] + rng.normal(0, 0.02, (n_rows, 20)), arms, along


@pytest.mark.parametrize(
    ("t", "gamma", "knn", "decay"), [(1, 1, 5, 40), (13, 1, 5, 40), (6, 0, 8, 10), (7, -1, 3, 20)]
)
def test_classical_phate_is_pca_of_the_dense_potential(t, gamma, knn, decay):
    potential = dense_potential(dense_kernel(X, knn, decay), t, gamma)
    left, values, _ = np.linalg.svd(potential - potential.mean(axis=0))
    model = mf.PHATE(3, t=t, gamma=gamma, knn=knn, decay=decay, mds="classic", knn_max=119)
    assert_allclose(pdist(model.fit_transform(X)), pdist(left[:, :3] * values[:3]), atol=1e-5)


def test_metric_phate_is_a_stationary_point_of_the_potentials_stress():
    wanted, Y = pdist(dense_potential(dense_kernel(X), 9)), mf.PHATE(t=9).fit_transform(X)
    ratios = squareform(wanted / pdist(Y))
    guttman = (ratios.sum(axis=1)[:, None] * Y - ratios @ Y) / len(X)
    assert np.linalg.norm(guttman - Y) < 2e-3 * np.linalg.norm(Y)


def test_a_large_walk_keeps_its_distances_in_single_precision():
    kernel = dense_kernel(load_digits().data[:600])
    expected = cdist(*[dense_potential(kernel, 11)] * 2)
    found = potential_distances(sp.csr_array(kernel), 11, 1)
    assert_allclose(found, expected, atol=2e-3 * expected.max())


def test_the_time_is_the_knee_of_the_entropy_whether_exact_or_estimated(monkeypatch):
    rows = three_arms(450)[0]
    values = np.linalg.svd(walk_on(dense_kernel(rows)), compute_uv=False)
    times = np.arange(100)
    curve = np.array([entropy(values ** (time + 1)) for time in times])

    def misfit(part):
        line = np.polyfit(times[part], curve[part], 1)
        return np.abs(np.polyval(line, times[part]) - curve[part]).sum()

    knee = 1 + np.argmin([misfit(times <= i) + misfit(times >= i) for i in times[1:-1]])
    assert mf.PHATE().fit(rows).t_ == knee
    monkeypatch.setattr(choice, "_MOST_EXACT_STATES", 0)
    assert mf.PHATE().fit(rows).t_ == pytest.approx(knee, rel=0.2)


def test_a_step_between_landmarks_passes_through_a_point():
    kernel = dense_kernel(X)
    affinity, transitions = (part.toarray() for part in landmark_walk(sp.csr_array(kernel), 30))
    members = np.linalg.solve(walk_on(kernel), transitions).round()
    assert 5 < len(affinity) <= 30
    assert (np.sort(members)[:, -2:] == [0, 1]).all()
    expected = walk_on(members.T @ kernel) @ walk_on(kernel @ members)
    assert_allclose(walk_on(affinity), expected, atol=1e-12)


@pytest.mark.parametrize("n_landmark", [None, 200])
def test_branches_stay_apart_and_in_order_also_for_new_rows(n_landmark):
    (rows, arms, along), (new, new_arms, new_along) = three_arms(750), three_arms(150, seed=1)
    model = mf.PHATE(n_landmark=n_landmark).fit(rows)
    nearest = cdist(model.transform(new), model.embedding_).argmin(axis=1)
    assert (arms[nearest] == new_arms)[new_along > 0.15].all()
    assert np.abs(along[nearest] - new_along).max() < 0.15
    assert mf.metrics.tearing(rows, model.embedding_) < 0.05


def test_a_kernel_narrower_than_its_bandwidth_is_refused():
    with pytest.raises(ValueError, match="knn_max=3"):
        mf.PHATE(knn_max=3).fit(X)


@pytest.mark.slow
def test_the_potential_equals_the_phate_packages():
    peer = pytest.importorskip("phate").PHATE(t=9, n_landmark=None, verbose=0).fit(X)
    ours = mf.PHATE(119, t=9, mds="classic").fit_transform(X)
    assert_allclose(pdist(ours), pdist(peer.diff_potential), atol=1e-3)


def test_smoothing_keeps_more_neighbours_than_the_walk_alone_and_tears_no_more():
    rows = load_digits().data[:900]
    kernel, start = dense_kernel(rows), mf.PCA(2).fit_transform(rows)
    plain = np.linalg.matrix_power(walk_on(kernel), 4) @ start
    smoothed = smooth_along(sp.csr_array(kernel), start)
    assert neighbor_overlap(rows, smoothed, k=3) > 1.05 * neighbor_overlap(rows, plain, k=3)
    assert mf.metrics.tearing(rows, smoothed) < 1.05 * mf.metrics.tearing(rows, plain)
    assert_allclose(smooth_along(sp.csr_array(kernel), np.ones((900, 2))), 1)
