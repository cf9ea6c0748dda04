"""Kinds of generated data that differ in type, width, sparsity, metric and structure."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.random import Generator
from sklearn.datasets import make_s_curve

from benchmarks.datasets import Dataset

N_CLASSES = 5
IMAGE_SHAPE = (20, 16)


def _sheet(n: int, rng: Generator) -> tuple[Any, Any]:
    X, position = make_s_curve(n, noise=0.01, random_state=rng.integers(2**31))
    return X, position.argsort().argsort() * N_CLASSES // n


def _blobs(n: int, rng: Generator) -> tuple[Any, Any]:
    y = np.arange(n) % N_CLASSES
    return rng.uniform(-10, 10, (N_CLASSES, 12))[y] + rng.normal(size=(n, 12)), y


def _waves(n: int, rng: Generator) -> tuple[Any, Any]:
    latent = rng.uniform(size=(n, 3))
    X = np.sin(latent @ rng.normal(0, 2, (3, 80)) + rng.uniform(0, 6, 80))
    X += rng.normal(0, 0.01, X.shape)
    return X.astype(np.float32), (latent[:, 0] * N_CLASSES).astype(int)


def _low_rank_classes(n: int, rng: Generator, width: int) -> tuple[Any, Any]:
    y, rank = np.arange(n) % N_CLASSES, 24
    latent = (rng.normal(0, 0.7, (N_CLASSES, rank))[y] + rng.normal(size=(n, rank))).astype("f4")
    axes = rng.normal(size=(rank, width)) / np.arange(1, rank + 1)[:, None] ** 0.5
    return latent @ axes.astype("f4") + 0.3 * rng.standard_normal((n, width), "f4") + 1, y


def _vectors(n: int, rng: Generator) -> tuple[Any, Any]:
    return _low_rank_classes(n, rng, 384)


def _images(n: int, rng: Generator) -> tuple[Any, Any]:
    X, y = _low_rank_classes(n, rng, IMAGE_SHAPE[0] * IMAGE_SHAPE[1])
    return X.astype(np.float64), y


def _counts(n: int, rng: Generator) -> tuple[Any, Any]:
    y, n_words, length = np.arange(n) % N_CLASSES, 1000, 30
    ranks = (n_words ** rng.uniform(size=(n, length))).astype(int)  # Zipf's law.
    is_topical = rng.uniform(size=ranks.shape) < 0.6
    words = (ranks + is_topical * y[:, None] * (n_words // N_CLASSES)) % n_words
    places = np.repeat(np.arange(n, dtype="i4"), length), words.ravel().astype("i4")
    return sp.csr_matrix((np.ones(n * length), places), (n, n_words)).log1p(), y


@dataclass(frozen=True)
class Kind:
    description: str
    draw: Callable[[int, Generator], tuple[Any, Any]]
    metric: str = "euclidean"


KINDS = {
    "sheet": Kind("S-curve, 3 float64 columns", _sheet),
    "blobs": Kind("separate clusters, 12 float64 columns", _blobs),
    "waves": Kind("curved 3-D solid, 80 float32 columns", _waves),
    "vectors": Kind("overlapping clusters, 384 float32 columns", _vectors, "cosine"),
    "images": Kind("overlapping clusters, 20 × 16 float64 columns", _images),
    "counts": Kind("word counts, 1,000 sparse float64 columns", _counts, "cosine"),
}


@dataclass(frozen=True, eq=False)
class Generated(Dataset):
    """With as many ``new`` rows from the same source."""

    new: Any = None


@lru_cache(maxsize=2 * len(KINDS))
def generate(name: str, n: int) -> Generated:
    kind, rng = KINDS[name], np.random.default_rng(n)
    X, y = kind.draw(2 * n, rng)
    old, new = np.split(rng.permutation(2 * n), 2)
    return Generated(X[old], y[old], f"{n:,} rows: {kind.description}", kind.metric, X[new])
