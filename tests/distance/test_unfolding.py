import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.neighbors import kneighbors_graph
from support.manifolds import cylinder, rigid_error

from manifold_fast import MaximumVarianceUnfolding


def edges_of(X, k):
    graph = kneighbors_graph(X, k, mode="distance")
    return sp.triu(graph.maximum(graph.T), format="coo")


def test_brackets_and_reaches_the_optimum_of_an_sdp_solver():
    cvxpy = pytest.importorskip("cvxpy")
    X = cylinder(40)[0]
    edges, K = edges_of(X, 5), cvxpy.Variable((40, 40), PSD=True)
    i, j = edges.row, edges.col
    limits = [cvxpy.sum(K) == 0, K[i, i] + K[j, j] - 2 * K[i, j] <= edges.data**2]
    optimum = cvxpy.Problem(cvxpy.Maximize(cvxpy.trace(K)), limits).solve(solver="CLARABEL")
    for tol in (0.1, 0.01, 1e-5):
        model = MaximumVarianceUnfolding(n_neighbors=5, tol=tol).fit(X)
        assert model.duality_gap_ <= tol
        assert (1 - model.duality_gap_ - 1e-5) * optimum <= model.trace_ <= (1 + 1e-5) * optimum


def test_a_chain_straightens():
    angles = np.cumsum(np.linspace(0.05, 0.2, 30))
    X = np.c_[np.cos(angles), np.sin(angles)]
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(X, axis=0), axis=1))]
    model = MaximumVarianceUnfolding(1, n_neighbors=1, tol=1e-6).fit(X)
    assert_allclose(model.trace_, 30 * along.var(), rtol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_unrolls_a_cylinder_and_stretches_no_edge(seed):
    X, truth = cylinder(seed=seed)
    model = MaximumVarianceUnfolding().fit(X)
    Y, edges = model.embedding_, edges_of(X, 8)
    assert model.duality_gap_ < 0.01
    assert model.explained_variance_ratio_.sum() > 0.99
    assert rigid_error(Y, truth) < 0.1
    assert (np.linalg.norm(Y[edges.row] - Y[edges.col], axis=1) <= edges.data * (1 + 1e-12)).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_laplacian_basis_unrolls_a_cylinder(seed):
    X, truth = cylinder(seed=seed)
    model = MaximumVarianceUnfolding(solver="laplacian").fit(X)
    assert rigid_error(model.embedding_, truth) < 0.1
    assert model.duality_gap_ == 1


@pytest.mark.parametrize("distance", [1, 10, 1000])
def test_outliers_leave_the_laplacian_solution_its_shape(distance):
    X, truth = cylinder()
    outliers = np.array([[2, 1, 0], [0, 1, 2]]) * distance
    Y = MaximumVarianceUnfolding(4, solver="laplacian").fit_transform(np.r_[X, outliers])
    assert rigid_error(PCA(2).fit_transform(Y[: len(X)]), truth) < 0.1


@pytest.mark.parametrize("kind", ["near copies", "high dimension", "bottleneck", "outlier"])
def test_certifies_awkward_graphs(kind):
    rng, X = np.random.default_rng(0), cylinder(200)[0]
    bridge = np.linspace(X[0], X[0] + 5, 40)[1:-1]
    rows = {
        "near copies": np.r_[X, X[:50] + rng.normal(0, 1e-9, (50, 3))],
        "high dimension": rng.normal(size=(200, 20)),
        "outlier": np.r_[X, [[1e9, 1e9, 1e9]]],
        "bottleneck": np.r_[X, bridge, X + 5],
    }[kind]
    assert MaximumVarianceUnfolding().fit(rows).duality_gap_ < 0.01


@pytest.mark.parametrize(("shape", "sigma"), [((500, 1), 2), ((300, 20), 3)])
def test_certifies_edges_of_every_order_of_magnitude(shape, sigma):
    X = np.random.default_rng(1).lognormal(0, sigma, shape)
    model = MaximumVarianceUnfolding(max_iter=30).fit(X)
    assert model.duality_gap_ < 0.01
    assert model.trace_ > 0.99 * len(X) * X.var(axis=0).sum()  # The rows meet the limits too.


def test_refuses_a_result_that_misses_the_gap():
    with pytest.raises(RuntimeError, match=r"duality gap, is 0\.\d+"):
        MaximumVarianceUnfolding(max_iter=1).fit(cylinder()[0])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n", "solver"), [(2000, "auto"), (10_000, "low_rank"), (10_000, "laplacian")]
)
def test_large_problems(n, solver):
    X, truth = cylinder(n)
    model = MaximumVarianceUnfolding(solver=solver).fit(X)
    assert solver == "laplacian" or model.duality_gap_ < 0.01
    assert rigid_error(model.embedding_, truth) < 0.1
