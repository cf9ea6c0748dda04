"""The labelled sets of real data, cut to a size at which every estimator is quick."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.datasets import Dataset

# The array that users would reduce, where it is not X.
_FEATURES = {"pbmc700": "X_pca", "worm_neurons": "X_pca"}
# A class needs a few rows on each side of a split.
_LEAST_CLASS = 4


def labelled_sets(folder: Path, most_rows: int, pattern: str = "*") -> Iterator[Dataset]:
    """A seeded sample of each file that has labels ``y``, with the mean in place of NaN."""
    for path in sorted(folder.glob(f"{pattern}.npz")):
        with np.load(path) as arrays:
            if "y" not in arrays:
                continue
            X, y = arrays[_FEATURES.get(path.stem, "X")], arrays["y"]
        known = np.flatnonzero(y != -1)
        chosen = np.random.default_rng(0).permutation(known)[:most_rows]
        codes = np.unique(y[chosen], return_inverse=True)[1]
        is_kept = np.bincount(codes)[codes] >= _LEAST_CLASS
        X = X[chosen[is_kept]].astype(np.float32)
        yield Dataset(np.where(np.isnan(X), np.nanmean(X, axis=0), X), codes[is_kept], path.stem)


def training_half(y: np.ndarray) -> np.ndarray:
    """A mask of every second row of each class."""
    is_training = np.zeros(len(y), bool)
    for label in np.unique(y):
        is_training[np.flatnonzero(y == label)[::2]] = True
    return is_training
