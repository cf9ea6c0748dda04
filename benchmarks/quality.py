"""Quality measures that use none of manifold_fast, so that it is not judged by its own code."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.linalg import orthogonal_procrustes, subspace_angles
from scipy.spatial import KDTree, procrustes
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors

from benchmarks.datasets import Dataset
from benchmarks.job import Figures

_SEARCH_SAMPLE = 2000
_GLOBAL_SAMPLE = 1000
_BLOCK_ROWS = 250
_ROUNDING = 1e-6
_LAYOUT_SAMPLE = 70_000
_PERPLEXITY = 30


def _sample(data: Dataset, size: int) -> np.ndarray:
    n = data.X.shape[0]
    return np.sort(np.random.default_rng(0).choice(n, min(size, n), replace=False))


def _distances(data: Dataset, left: np.ndarray, right: np.ndarray | slice) -> np.ndarray:
    """The distances between two selections of the rows."""
    if data.metric not in ("jaccard", "hamming"):
        return pairwise_distances(data.X[left], data.X[right], data.metric, n_jobs=-1)
    # For bits a matrix product is a hundred times quicker.
    first, second = (data.X[rows].astype(np.float32) for rows in (left, right))
    shared = first @ second.T
    either = first.sum(axis=1)[:, None] + second.sum(axis=1) - shared
    return (either - shared) / (
        np.maximum(either, 1) if data.metric == "jaccard" else first.shape[1]
    )


@cache
def _true_neighbors(data: Dataset, k: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The distances and indices of the sampled rows' neighbours, themselves left out."""
    rows = _sample(data, size)
    if data.metric == "euclidean":
        search = NearestNeighbors(n_neighbors=k + 1, n_jobs=-1).fit(data.X.astype(np.float64))
        distances, indices = search.kneighbors(data.X[rows].astype(np.float64))
        return distances[:, 1:], indices[:, 1:]
    parts = []
    for block in np.array_split(rows, -(-len(rows) // _BLOCK_ROWS)):
        distances = _distances(data, block, slice(None))
        distances[np.arange(len(block)), block] = np.inf
        nearest = np.argpartition(distances, range(k), axis=1)[:, :k].copy()
        parts.append((np.take_along_axis(distances, nearest, 1), nearest))
    return np.vstack([part[0] for part in parts]), np.vstack([part[1] for part in parts])


def _shared_share(found: np.ndarray, true: np.ndarray) -> float:
    return float((found[:, :, None] == true[:, None, :]).any(axis=1).mean())


def search_recall(data: Dataset, indices: np.ndarray) -> Figures:
    """A row that ties with the last true neighbour counts as found."""
    rows = _sample(data, _SEARCH_SAMPLE)
    last = _true_neighbors(data, indices.shape[1], _SEARCH_SAMPLE)[0][:, -1:]
    blocks = np.array_split(rows, max(len(rows) // 20, 1))
    found = np.vstack([_own_distances(data, block, indices[block]) for block in blocks])
    return {"recall": float(np.mean(found <= last * (1 + _ROUNDING) + _ROUNDING * last.mean()))}


def _own_distances(data: Dataset, rows: np.ndarray, neighbors: np.ndarray) -> np.ndarray:
    distances = _distances(data, rows, neighbors.ravel()).reshape(len(rows), *neighbors.shape)
    return distances[np.arange(len(rows)), np.arange(len(rows))]


def layout_quality(data: Dataset, Y: np.ndarray) -> Figures:
    """What a map keeps of each row's 10 nearest neighbours, and of all distances.

    Tearing is the share of those neighbours that the map puts beyond a twentieth of all rows. The
    global correlation is Spearman's, over all pairs of 1,000 rows.
    """
    is_whole = len(Y) <= _LAYOUT_SAMPLE and data.metric == "euclidean"
    size, k = (_LAYOUT_SAMPLE, 3 * _PERPLEXITY) if is_whole else (_SEARCH_SAMPLE, 10)
    rows, some = _sample(data, size), _sample(data, _GLOBAL_SAMPLE)
    true = _true_neighbors(data, k, size)[1][:, :10]
    found = KDTree(Y).query(Y[rows], 11, workers=-1)[1][:, 1:]
    # The distance within which a twentieth of the rows lie, as a sample of them shows.
    others = KDTree(Y[_sample(data, _SEARCH_SAMPLE)])
    reach = others.query(Y[rows], [max(others.n // 20, 1)], workers=-1)[0]
    figures = {
        "10-NN recall": _shared_share(found, true),
        "tearing": float(np.mean(np.linalg.norm(Y[true] - Y[rows, None], axis=2) > reach)),
        "global correlation": spearmanr(
            squareform(_distances(data, some, some), checks=False), pdist(Y[some])
        ).statistic,
    }
    if data.y is not None:
        figures["label agreement"] = float((data.y[found] == data.y[rows, None]).mean())
    return figures


@cache
def _joint_probabilities(data: Dataset) -> sp.coo_array:
    distances, indices = _true_neighbors(data, 3 * _PERPLEXITY, _LAYOUT_SAMPLE)
    excess = distances**2 - distances[:, :1] ** 2
    excess /= excess.mean(axis=1, keepdims=True)
    log_precision = np.zeros((len(excess), 1))
    for step in 8 * 0.5 ** np.arange(20):
        energy = excess * np.exp(log_precision)
        weights = np.exp(-energy)
        total = weights.sum(axis=1, keepdims=True)
        entropy = np.log(total) + (weights * energy).sum(axis=1, keepdims=True) / total
        log_precision += step * np.sign(entropy - np.log(_PERPLEXITY))
    n, k = indices.shape
    conditional = sp.csr_array(
        ((weights / total).ravel(), indices.ravel(), np.arange(n + 1) * k), (n, n)
    )
    return ((conditional + conditional.T) / (2 * n)).tocoo()


def _student_sum(Y: np.ndarray) -> float:
    """The sum of 1 / (1 + distance²) over all ordered pairs of different points."""
    norms, ones = (Y**2).sum(axis=1), np.ones(len(Y))
    left = np.c_[-2 * Y, norms + 1, ones].astype(np.float32)
    right = np.c_[Y, ones, norms].astype(np.float32).T.copy()
    total, step = -float(len(Y)), 16
    for start in range(0, len(Y), step):
        block = left[start : start + step] @ right[:, start:]
        np.reciprocal(block, out=block)
        total += 2 * float(block.sum()) - float(block[:, :step].sum())
    return total


def tsne_quality(data: Dataset, Y: np.ndarray) -> Figures:
    Y = np.asarray(Y, np.float64) - np.mean(Y, axis=0)
    P = _joint_probabilities(data)
    squared = ((Y[P.row] - Y[P.col]) ** 2).sum(axis=1)
    divergence = P.data @ np.log(np.maximum(P.data, 1e-300) * (1 + squared)) + np.log(
        _student_sum(Y)
    )
    return {"KL": float(divergence), **layout_quality(data, Y)}


def _error_after_map(data: Dataset, Y: np.ndarray, solver: Callable[..., Any]) -> float:
    """The relative error against the true coordinates that the solver's linear map leaves."""
    truth, Y = data.y - data.y.mean(axis=0), Y - Y.mean(axis=0)
    return float(np.linalg.norm(Y @ solver(Y, truth)[0] - truth) / np.linalg.norm(truth))


def _procrustes_error(first: np.ndarray, second: np.ndarray) -> float:
    """What the best rigid motion and change of scale leave."""
    return float(np.sqrt(procrustes(first, second)[2]))


def affine_error(data: Dataset, Y: np.ndarray) -> Figures:
    return {"affine error": _error_after_map(data, Y, np.linalg.lstsq)}


def rigid_error(data: Dataset, Y: np.ndarray) -> Figures:
    return {
        "rigid error": _error_after_map(data, Y, orthogonal_procrustes),
        "Procrustes error": _procrustes_error(data.y, Y),
    }


def relative_stress(data: Dataset, Y: np.ndarray) -> Figures:
    wanted = pdist(data.X)
    return {"relative stress": float(((pdist(Y) - wanted) ** 2).sum() / (wanted**2).sum())}


def returned(name: str) -> Callable[[Dataset, float], Figures]:
    """For a call that returns its own figure."""
    return lambda data, value: {name: value}


def same_subspace(ours: np.ndarray, peer: np.ndarray) -> Figures:
    centred = (Y - Y.mean(axis=0, dtype=np.float64) for Y in (ours, peer))
    return {"angle to ours": float(subspace_angles(*centred).max())}


def same_embedding(ours: np.ndarray, peer: np.ndarray) -> Figures:
    return {"Procrustes error to ours": _procrustes_error(ours, peer)}


def same_values(ours: np.ndarray, peer: np.ndarray) -> Figures:
    return {"largest difference": float(np.abs(ours - peer).max())}
