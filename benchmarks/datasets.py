"""The data that jobs run on: real where MANIFOLD_FAST_DATA has it, and generated otherwise."""

import os
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy import ndimage
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_digits, make_swiss_roll
from sklearn.decomposition import PCA

MNIST_SIZE = 70_000


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows, their labels or true coordinates if any, where they came from, and their metric."""

    X: Any
    y: Any
    source: str
    metric: str = "euclidean"

    def head(self, n: int) -> "Dataset":
        y = None if self.y is None else self.y[:n]
        return Dataset(self.X[:n], y, f"first {n:,} of {self.source}", self.metric)


def data_file(name: str) -> Path | None:
    """The file of a real data set, if MANIFOLD_FAST_DATA has it."""
    folder = os.environ.get("MANIFOLD_FAST_DATA")
    return path if folder and (path := Path(folder, f"{name}.npz")).exists() else None


def _read(name: str, key: str = "X") -> Dataset | None:
    """One array of a file of real data as flat float32 rows, or None if the file is not there."""
    if not (path := data_file(name)):
        return None
    with np.load(path) as arrays:
        X = arrays[key].astype(np.float32)
        return Dataset(X.reshape(len(X), -1), arrays.get("y", np.zeros(len(X))), name)


def real_or_digits(name: str, key: str = "X") -> Dataset:
    source = f"scikit-learn's digits (no {name} in MANIFOLD_FAST_DATA)"
    return _read(name, key) or Dataset(*load_digits(return_X_y=True), source)


def sparse_counts(name: str, shape: tuple[int, int]) -> Dataset:
    """``shape`` is that of the real counts, for those that are generated in their place."""
    if counts := _read(name):
        return replace(counts, X=sp.csr_matrix(counts.X))
    rates = 0.002 * shape[1] / np.arange(1, shape[1] + 1)  # Zipf's law
    X = sp.csr_matrix(np.random.default_rng(0).poisson(rates, shape), dtype=np.float32)
    return Dataset(X, np.zeros(shape[0]), f"generated counts (no {name} in MANIFOLD_FAST_DATA)")


def _jitter(images: np.ndarray, seed: int) -> np.ndarray:
    """The images as flat rows, all turned by one small angle and shifted by one small step."""
    rng = np.random.default_rng(seed)
    side = images.shape[1]
    basis = np.eye(side * side, dtype=np.float32).reshape(-1, side, side)
    basis = ndimage.rotate(basis, rng.uniform(-12, 12), axes=(1, 2), reshape=False, order=1)
    basis = ndimage.shift(basis, (0, *rng.uniform(-1.5, 1.5, 2)), order=1)
    return images.reshape(len(images), -1).astype(np.float32) @ basis.reshape(side * side, -1)


@cache
def mnist_784() -> Dataset:
    if mnist := _read("mnist"):
        return replace(mnist, source="MNIST")
    digits = load_digits()
    images = np.pad(
        ndimage.zoom(digits.images * 16, (1, 2.5, 2.5), order=1), [(0, 0), (4, 4), (4, 4)]
    )
    n_copies = -(-MNIST_SIZE // len(images))
    X = np.vstack([_jitter(images, seed) for seed in range(n_copies)])
    source = "scikit-learn's digits, enlarged and jittered (no MNIST in MANIFOLD_FAST_DATA)"
    return Dataset(X[:MNIST_SIZE], np.tile(digits.target, n_copies)[:MNIST_SIZE], source)


@cache
def _mnist_pca() -> PCA:
    return PCA(50, svd_solver="covariance_eigh").fit(mnist_784().X)


@cache
def mnist_50() -> Dataset:
    pixels = mnist_784()
    X = np.ascontiguousarray(_mnist_pca().transform(pixels.X))
    return replace(pixels, X=X, source=f"{pixels.source}, 50 components")


def distances_of_mnist_50(n: int) -> Dataset:
    data = mnist_50().head(n)
    return replace(data, X=squareform(pdist(data.X)), source=f"distances of the {data.source}")


def augmented_mnist_50(n: int) -> Dataset:
    """Any number of rows: jittered copies of MNIST, reduced to 50 components."""
    pixels = mnist_784()
    n_copies = -(-n // MNIST_SIZE)
    images = pixels.X.reshape(-1, 28, 28)
    X = np.vstack([_mnist_pca().transform(_jitter(images, seed)) for seed in range(n_copies)])
    source = f"{n:,} jittered rows of {pixels.source}, 50 components"
    return Dataset(np.ascontiguousarray(X[:n]), np.tile(pixels.y, n_copies)[:n], source)


def roll(n: int) -> Dataset:
    """A Swiss roll, with its unrolled coordinates as ``y``."""
    X, angle = make_swiss_roll(n, random_state=0)
    arc_length = (angle * np.hypot(1, angle) + np.arcsinh(angle)) / 2
    return Dataset(X, np.c_[arc_length, X[:, 1]], f"Swiss roll of {n:,}")
