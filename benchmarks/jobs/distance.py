"""Isomap, multidimensional scaling, and the other methods that keep distances."""

from functools import partial

import scipy.sparse as sp
from sklearn.neighbors import kneighbors_graph

import manifold_fast as mf
from benchmarks.calls import embed, ours, tapkee
from benchmarks.datasets import Dataset, distances_of_mnist_50, mnist_50, roll
from benchmarks.job import Job
from benchmarks.quality import relative_stress, returned, rigid_error, same_embedding

_UNFOLDING_NEIGHBORS = 6
_LANDMARKS = {"n_neighbors": 12, "n_landmarks": 500, "random_state": 0}
_ORDINAL = {"metric_mds": False, "init": "classical_mds", "max_iter": 30}


def _unfolded_variance(data: Dataset) -> float:
    return mf.MaximumVarianceUnfolding(n_neighbors=_UNFOLDING_NEIGHBORS).fit(data.X).trace_


def _semidefinite_program(data: Dataset) -> float:
    """By SCS, a first-order solver, asked for no more than our own 1%."""
    import cvxpy

    graph = kneighbors_graph(data.X, _UNFOLDING_NEIGHBORS, mode="distance")
    edges = sp.triu(graph.maximum(graph.T), format="coo")
    K, i, j = cvxpy.Variable(graph.shape, PSD=True), edges.row, edges.col
    limits = [cvxpy.sum(K) == 0, K[i, i] + K[j, j] - 2 * K[i, j] <= edges.data**2]
    return cvxpy.Problem(cvxpy.Maximize(cvxpy.trace(K)), limits).solve(solver="SCS", eps=1e-2)


def _certified_gap(data: Dataset) -> float:
    return mf.MaximumVarianceUnfolding().fit(data.X).duality_gap_


def _unrolling(name: str, n: int, estimator: str, **parameters: object) -> Job:
    call = ours(estimator, **parameters)
    return Job(name, partial(roll, n), call, quality=rigid_error, large=n > 100_000)


JOBS = [
    Job(
        "isomap-mnist10k",
        lambda: mnist_50().head(10_000),
        ours("Isomap", n_neighbors=12),
        {"scikit-learn": embed("sklearn.manifold:Isomap", n_neighbors=12, n_jobs=-1)},
        30,
        difference=same_embedding,
    ),
    Job(
        "isomap-roll",
        partial(roll, 10_000),
        ours("Isomap", n_neighbors=12),
        {"tapkee": tapkee("isomap", 12)},
        20,
        difference=same_embedding,
    ),
    _unrolling("landmark-isomap-100k", 100_000, "Isomap", **_LANDMARKS),
    _unrolling("landmark-isomap-1m", 1_000_000, "Isomap", **_LANDMARKS),
    Job(
        "classical-mds",
        partial(distances_of_mnist_50, 5000),
        ours("ClassicalMDS", metric="precomputed"),
        {"scikit-learn": embed("sklearn.manifold:ClassicalMDS", metric="precomputed")},
        30,
        difference=same_embedding,
    ),
    Job(
        "smacof",
        lambda: mnist_50().head(3000),
        ours("MDS", random_state=0),
        {"scikit-learn": embed("sklearn.manifold:MDS", init="classical_mds", random_state=0)},
        10,
        relative_stress,
    ),
    Job(
        "smacof-non-metric",
        lambda: mnist_50().head(1000),
        ours("MDS", **_ORDINAL),
        {"scikit-learn": embed("sklearn.manifold:MDS", **_ORDINAL)},
    ),
    Job(
        "mvu-200",
        partial(roll, 200),
        _unfolded_variance,
        {"cvxpy": _semidefinite_program},
        20,
        returned("trace"),
    ),
    Job("mvu-2k", partial(roll, 2000), _certified_gap, quality=returned("gap")),
    _unrolling("mvu-10k", 10_000, "MaximumVarianceUnfolding"),
    _unrolling("mvu-100k", 100_000, "MaximumVarianceUnfolding"),
    _unrolling("logmap-10k", 10_000, "Logmap"),
    _unrolling("logmap-100k", 100_000, "Logmap"),
    _unrolling("rml-10k", 10_000, "RiemannianManifoldLearning"),
    _unrolling("rml-100k", 100_000, "RiemannianManifoldLearning"),
]
