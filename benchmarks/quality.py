"""Quality measures that use none of manifold_fast, so that it is not judged by its own code."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.linalg import orthogonal_procrustes, subspace_angles
from scipy.spatial import KDTree, procrustes
from scipy.spatial.distance import pdist
from sklearn.neighbors import NearestNeighbors

from benchmarks.datasets import Dataset
from benchmarks.job import Figures

_SEARCH_SAMPLE = 1000
_LAYOUT_SAMPLE = 70_000
_PERPLEXITY = 30


def _sample(data: Dataset, size: int) -> np.ndarray:
    n = data.X.shape[0]
    return np.sort(np.random.default_rng(0).choice(n, min(size, n), replace=False))


@cache
def _true_neighbors(data: Dataset, k: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The distances and indices of the sampled rows' neighbours, themselves left out."""
    search = NearestNeighbors(n_neighbors=k + 1, n_jobs=-1).fit(data.X.astype(np.float64))
    distances, indices = search.kneighbors(data.X[_sample(data, size)].astype(np.float64))
    return distances[:, 1:], indices[:, 1:]


def _shared_share(found: np.ndarray, true: np.ndarray) -> float:
    return float((found[:, :, None] == true[:, None, :]).any(axis=1).mean())


def search_recall(data: Dataset, indices: np.ndarray) -> Figures:
    true = _true_neighbors(data, indices.shape[1], _SEARCH_SAMPLE)[1]
    return {"recall": _shared_share(indices[_sample(data, _SEARCH_SAMPLE)], true)}


def layout_quality(data: Dataset, Y: np.ndarray) -> Figures:
    """The share of 10 nearest neighbours that the map keeps, and that have the point's label."""
    size = _LAYOUT_SAMPLE if len(Y) <= _LAYOUT_SAMPLE else _SEARCH_SAMPLE
    rows = _sample(data, size)
    found = KDTree(Y).query(Y[rows], 11, workers=-1)[1][:, 1:]
    return {
        "10-NN recall": _shared_share(
            found, _true_neighbors(data, 3 * _PERPLEXITY, size)[1][:, :10]
        ),
        "label agreement": float((data.y[found] == data.y[rows, None]).mean()),
    }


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
