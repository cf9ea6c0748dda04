"""Neighbour search. The row itself is left out of its neighbours on every side."""

from functools import partial

import numpy as np
from sklearn import neighbors

import manifold_fast as mf
from benchmarks.datasets import Dataset, mnist_50, mnist_784, roll, sparse_counts
from benchmarks.job import Job, warmed_up
from benchmarks.quality import same_values, search_recall


def _ours(data: Dataset, k: int, exact: bool) -> np.ndarray:
    return mf.neighbor_graph(data.X, k, exact=exact).indices


def _intelex(data: Dataset, k: int) -> np.ndarray:
    from sklearnex.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=k + 1, algorithm="brute").fit(data.X)
    return search.kneighbors(data.X)[1][:, 1:]


def _kd_tree(data: Dataset, k: int) -> np.ndarray:
    from scipy.spatial import cKDTree

    return cKDTree(data.X, balanced_tree=False).query(data.X, k + 1, workers=-1)[1][:, 1:]


def _nndescent(data: Dataset, k: int) -> np.ndarray:
    from pynndescent import NNDescent

    return NNDescent(data.X, n_neighbors=k + 1, n_jobs=-1).neighbor_graph[0][:, 1:]


def _hnsw(data: Dataset, k: int) -> np.ndarray:
    import faiss

    index = faiss.IndexHNSWFlat(data.X.shape[1], 16)
    index.hnsw.efSearch = k + 1
    index.add(data.X)
    return index.search(data.X, k + 1)[1][:, 1:]


def _cosine_distances(data: Dataset, estimator: type) -> np.ndarray:
    return estimator(n_neighbors=15, metric="cosine").fit(data.X).kneighbors()[0]


_DENSE = [
    Job(
        name,
        data,
        partial(_ours, k=k, exact=exact),
        {peer: warmed_up(partial(call, k=k)) if call is _nndescent else partial(call, k=k)},
        target,
        search_recall,
    )
    for name, data, k, exact, peer, call, target in [
        ("knn-mnist50", mnist_50, 90, True, "scikit-learn-intelex", _intelex, 6),
        ("knn-mnist784", mnist_784, 15, True, "scikit-learn-intelex", _intelex, 10),
        ("knn-roll", partial(roll, 1_000_000), 12, True, "scipy", _kd_tree, 3),
        ("ann-mnist50", mnist_50, 15, False, "pynndescent", _nndescent, 2),
        ("ann-mnist784", mnist_784, 15, False, "pynndescent", _nndescent, 2),
        ("ann-mnist50-k90", mnist_50, 90, False, "faiss-cpu", _hnsw, 3),
    ]
]
_SPARSE = [
    Job(
        name,
        partial(sparse_counts, counts, shape),
        lambda data: _cosine_distances(data, mf.NearestNeighbors),
        {"scikit-learn": partial(_cosine_distances, estimator=neighbors.NearestNeighbors)},
        2,
        difference=same_values,
    )
    for name, counts, shape in [
        ("knn-sparse-words", "basehock", (1993, 4862)),
        ("knn-sparse-worm", "worm_neurons", (4186, 13488)),
    ]
]

JOBS = _DENSE + _SPARSE
