"""Classical scaling and SMACOF."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime, isotonic_regression
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import manifold
from sklearn.decomposition import PCA
from support.manifolds import flat, rigid_error

import manifold_fast as mf

rng = np.random.default_rng(0)
X = rng.normal(size=(240, 6)) * np.arange(1, 7)
D = cdist(X, X)
START = rng.normal(size=(240, 2))
PLANE = flat(150)[1]
PLANE_D = cdist(PLANE, PLANE)


@pytest.mark.parametrize("n", [40, 240])
@pytest.mark.parametrize("n_landmarks", [None, 240])
def test_euclidean_distances_give_pca(n, n_landmarks):
    pca = PCA(3).fit(X[:n])
    for metric, rows, new in (("euclidean", X[:n], X + 1), ("precomputed", D[:n, :n], None)):
        model = mf.ClassicalMDS(3, metric=metric, n_landmarks=n_landmarks).fit(rows)
        assert_allclose(model.eigenvalues_, pca.singular_values_**2)
        assert_allclose(model.dissimilarity_matrix_, D[:n, :n], atol=1e-12)
        signs = np.sign(model.embedding_[0] * pca.transform(X[:1]))
        placed = model.transform(cdist(X + 1, X[:n]) if new is None else new)
        assert_allclose(placed * signs, pca.transform(X + 1), atol=1e-8)


def test_takes_the_algebraically_largest_eigenvalues():
    distances = D**3  # Far from Euclidean: some negative eigenvalues outweigh positive ones.
    centring = np.eye(240) - 1 / 240
    values = np.linalg.eigvalsh(-0.5 * centring @ distances**2 @ centring)[::-1]
    assert -values[-1] > values[5]
    model = mf.ClassicalMDS(6, metric="precomputed").fit(distances)
    assert_allclose(model.eigenvalues_, values[:6])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_coordinates_that_the_data_lacks_are_zero(dtype):
    for metric, rows in (("euclidean", PLANE), ("precomputed", PLANE_D)):
        model = mf.ClassicalMDS(4, metric=metric)
        assert not model.fit_transform(rows.astype(dtype))[:, 2:].any()
        assert not model.transform(rows.astype(dtype) + 0.1)[:, 2:].any()


def test_four_landmarks_are_exact_on_a_plane():
    assert rigid_error(mf.ClassicalMDS(n_landmarks=4).fit_transform(flat(150)[0]), PLANE) < 1e-9


@pytest.mark.parametrize("settings", [{}, {"metric": "manhattan", "n_landmarks": 20}])
def test_many_rows_need_no_square_array(settings):
    assert mf.ClassicalMDS(**settings).fit_transform(rng.random((300_000, 3))).shape == (300_000, 2)


def test_takes_the_steps_of_scikit_learn():
    Y, stress = mf.smacof(D, init=START, max_iter=60, eps=0)
    expected, _ = manifold.smacof(D, init=START, n_init=1, max_iter=60, eps=0)
    assert_allclose(Y, expected, rtol=1e-7, atol=1e-9)
    # Release 1.6 reports the stress from before its last step.
    assert stress == pytest.approx(np.sum((pdist(expected) - pdist(X)) ** 2), rel=1e-7)


def test_stops_where_scikit_learn_does():
    pytest.importorskip("sklearn", minversion="1.7", reason="Its eps had another meaning before.")
    settings = {"init": START, "n_init": 1, "eps": 1e-4, "return_n_iter": True}
    assert mf.smacof(D, **settings)[2] == manifold.smacof(D, **settings)[2] < 300


@pytest.mark.parametrize("metric", [True, False])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_stress_never_rises(metric, is_weighted):
    weights = squareform(rng.integers(4, size=780)) if is_weighted else None
    settings = {
        "init": START[:40],
        "metric": metric,
        "weights": weights,
        "normalized_stress": False,
    }
    stresses = [mf.smacof(D[:40, :40], max_iter=n, **settings)[1] for n in range(1, 20)]
    assert (np.diff(stresses) < 0).all()


def test_a_weighted_fit_is_a_stationary_point_of_the_weighted_stress():
    weights = rng.random(190) ** 3

    def stress(flat):
        return weights @ (pdist(flat.reshape(20, 2)) - pdist(X[:20])) ** 2

    model = mf.MDS(eps=1e-14, max_iter=3000).fit(X[:20], weights=squareform(weights))
    assert_allclose(model.stress_, stress(model.embedding_))
    assert_allclose(approx_fprime(model.embedding_.ravel(), stress, 1e-7), 0, atol=1e-3)


@pytest.mark.parametrize("missing", ["at random", "far pairs"])
def test_recovers_a_plane_from_some_of_its_distances(missing):
    hidden = squareform(rng.random(11175) < 0.6) if missing == "at random" else PLANE_D > 0.4
    given = np.where(hidden, np.nan, PLANE_D)
    model = mf.MDS(metric="precomputed", eps=1e-12).fit(given[:140, :140])
    assert rigid_error(np.r_[model.embedding_, model.transform(given[140:, :140])], PLANE) < 1e-3


def test_non_metric_scaling_ignores_monotone_maps():
    fits = [mf.smacof(given, init=START, metric=False, max_iter=9) for given in (D, np.expm1(D))]
    assert_array_equal(fits[0][0], fits[1][0])


def test_non_metric_stress_is_kruskals():
    model = mf.MDS(metric_mds=False, eps=1e-12).fit(X[:50])
    ordered = pdist(model.embedding_)[np.argsort(pdist(X[:50]))]
    kruskal = np.linalg.norm(ordered - isotonic_regression(ordered).x) / np.linalg.norm(ordered)
    # Targets of a fixed size, as in scikit-learn, turn this sine into a tangent.
    assert_allclose(model.stress_, np.tan(np.arcsin(kruskal)), rtol=1e-4)


def test_non_metric_scaling_undoes_a_distortion_for_new_rows_too():
    distorted = PLANE_D**3
    model = mf.MDS(metric="precomputed", metric_mds=False).fit(distorted[:140, :140])
    Y = np.r_[model.embedding_, model.transform(distorted[140:, :140])]
    assert rigid_error(Y * pdist(PLANE).mean() / pdist(Y).mean(), PLANE) < 0.01


def test_further_starts_can_only_help():
    stresses = [mf.MDS(1, n_init=n, init="random", random_state=0).fit(X).stress_ for n in (1, 6)]
    assert stresses[1] < stresses[0]


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.ones((3, 3)), "shape"),
        (-np.eye(4), r"negative.*\(0, 0\)"),
        (np.arange(16.0).reshape(4, 4), "symmetric"),
        (np.kron(np.eye(2), np.ones((2, 2))), "links row 0 to row 2"),
    ],
)
def test_refuses_bad_weights(weights, message):
    with pytest.raises(ValueError, match=message):
        mf.smacof(D[:4, :4], weights=weights)


@pytest.mark.parametrize("kind", [mf.MDS, mf.ClassicalMDS])
def test_refuses_a_sparse_matrix_of_distances(kind):
    with pytest.raises(TypeError, match="sparse"):
        kind(metric="precomputed").fit(sp.csr_array(D))


@pytest.mark.parametrize(
    "model", [mf.Isomap(), mf.MDS(), mf.ClassicalMDS(metric="cosine")], ids=str
)
def test_half_a_million_rows_are_refused(model):
    with pytest.raises(MemoryError, match=r"2,000\.0 GB.*n_landmarks"):
        model.fit(rng.random((500_000, 3)))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs an enforced address limit")
@pytest.mark.parametrize("name", ["Isomap", "MDS"])
def test_a_memory_cap_is_honoured(name):
    script = (
        "import resource, numpy as np, manifold_fast as mf;"
        "resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30));"
        f"mf.{name}().fit(np.random.default_rng(0).random((30_000, 3)))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert "n_landmarks" in run.stderr.splitlines()[-1]


@pytest.mark.slow
def test_european_road_distances(data_folder):
    roads = pd.read_csv(data_folder / "eurodist.csv", index_col=0)
    model = mf.ClassicalMDS(metric="precomputed").fit(roads)
    assert_allclose(model.eigenvalues_, [19538377, 11856555], atol=0.5)


@pytest.mark.slow
def test_ekmans_colours_form_a_circle(data_folder):
    colours = pd.read_csv(data_folder / "ekman_dissimilarity.csv", index_col=0)
    model = mf.MDS(metric="precomputed", metric_mds=False).fit(colours)
    places = model.embedding_ @ [1, 1j]
    turns = np.angle(np.roll(places, -1) / places)
    assert abs(np.sign(turns).sum()) == 14
    assert_allclose(abs(turns.sum()), 2 * np.pi)
    assert np.abs(places).std() < 0.15 * np.abs(places).mean()
    assert model.stress_ < 0.04


def test_a_saved_model_that_has_lost_its_landmarks_is_refused(tmp_path):
    model = mf.ClassicalMDS(n_landmarks=20).fit(X)
    model.landmark_indices_ = None
    mf.save(model, tmp_path / "model")
    with pytest.raises(ValueError, match="Expected 20 distances"):
        mf.load(tmp_path / "model").transform(X)


@pytest.mark.parametrize("place", [0, 0.1])
def test_a_start_in_one_place_gives_way_to_the_usual_one(place):
    Y = mf.MDS().fit_transform(X[:40], init=np.full((40, 3), place))
    assert_array_equal(Y, mf.MDS(3).fit_transform(X[:40]))
