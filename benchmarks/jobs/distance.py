"""Landmark Isomap, non-metric scaling, and the distance methods that have no direct peer."""

from functools import partial

import numpy as np
import scipy.sparse as sp
from scipy.linalg import orthogonal_procrustes
from scipy.spatial import procrustes
from sklearn.neighbors import kneighbors_graph

from benchmarks.calls import embed, ours
from benchmarks.datasets import Dataset, mnist_50, roll
from benchmarks.job import Figures, Job

_UNFOLDING_NEIGHBORS = 6


def _rigid_error(data: Dataset, Y: np.ndarray) -> Figures:
    truth, Y = data.y - data.y.mean(axis=0), Y - Y.mean(axis=0)
    left = Y @ orthogonal_procrustes(Y, truth)[0] - truth
    return {
        "rigid error": float(np.linalg.norm(left) / np.linalg.norm(truth)),
        "Procrustes error": float(np.sqrt(procrustes(truth, Y)[2])),  # also allows a scale
    }


def _unfolded_variance(data: Dataset) -> float:
    from manifold_fast import MaximumVarianceUnfolding

    return MaximumVarianceUnfolding(n_neighbors=_UNFOLDING_NEIGHBORS).fit(data.X).trace_


def _semidefinite_program(data: Dataset) -> float:
    """By SCS, a first-order solver, asked for no more than our own 1%."""
    import cvxpy

    graph = kneighbors_graph(data.X, _UNFOLDING_NEIGHBORS, mode="distance")
    edges = sp.triu(graph.maximum(graph.T), format="coo")
    K, i, j = cvxpy.Variable(graph.shape, PSD=True), edges.row, edges.col
    limits = [cvxpy.sum(K) == 0, K[i, i] + K[j, j] - 2 * K[i, j] <= edges.data**2]
    return cvxpy.Problem(cvxpy.Maximize(cvxpy.trace(K)), limits).solve(solver="SCS", eps=1e-2)


def _certified_gap(data: Dataset) -> float:
    from manifold_fast import MaximumVarianceUnfolding

    return MaximumVarianceUnfolding().fit(data.X).duality_gap_


def _unrolling(name: str, n: int, estimator: str, **parameters: object) -> Job:
    call = ours(estimator, **parameters)
    return Job(name, partial(roll, n), call, quality=_rigid_error, large=n > 100_000)


_LANDMARKS = {"n_neighbors": 12, "n_landmarks": 500, "random_state": 0}
_ORDINAL = {"metric_mds": False, "init": "classical_mds", "max_iter": 30}

JOBS = [
    _unrolling("landmark-isomap-100k", 100_000, "Isomap", **_LANDMARKS),
    _unrolling("landmark-isomap-1m", 1_000_000, "Isomap", **_LANDMARKS),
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
        lambda data, trace: {"trace": trace},
    ),
    Job("mvu-2k", partial(roll, 2000), _certified_gap, quality=lambda data, gap: {"gap": gap}),
    _unrolling("mvu-10k", 10_000, "MaximumVarianceUnfolding"),
    _unrolling("mvu-100k", 100_000, "MaximumVarianceUnfolding"),
    _unrolling("logmap-10k", 10_000, "Logmap"),
    _unrolling("logmap-100k", 100_000, "Logmap"),
    _unrolling("rml-10k", 10_000, "RiemannianManifoldLearning"),
    _unrolling("rml-100k", 100_000, "RiemannianManifoldLearning"),
]
