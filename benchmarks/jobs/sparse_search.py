"""Cosine search among sparse counts, against scikit-learn's."""

from functools import partial

import numpy as np
import scipy.sparse as sp
from sklearn import neighbors

import manifold_fast as mf
from benchmarks.datasets import Dataset, data_file
from benchmarks.job import Figures, Job


def _counts(name: str, shape: tuple[int, int]) -> Dataset:
    if path := data_file(f"{name}.npz"):
        with np.load(path) as data:
            return Dataset(sp.csr_matrix(data["X"], dtype=np.float32), data["y"], name)
    rates = 0.002 * shape[1] / np.arange(1, shape[1] + 1)  # Zipf's law
    X = sp.csr_matrix(np.random.default_rng(0).poisson(rates, shape), dtype=np.float32)
    return Dataset(X, np.zeros(shape[0]), f"generated counts (no {name} in MANIFOLD_FAST_DATA)")


def _distances(data: Dataset, estimator: type) -> np.ndarray:
    return estimator(n_neighbors=15, metric="cosine").fit(data.X).kneighbors()[0]


def _largest_difference(theirs: np.ndarray, ours: np.ndarray) -> Figures:
    return {"largest difference": float(np.abs(theirs - ours).max())}


JOBS = [
    Job(
        job,
        partial(_counts, name, shape),
        lambda data: _distances(data, mf.NearestNeighbors),
        {"scikit-learn": partial(_distances, estimator=neighbors.NearestNeighbors)},
        target=2,
        difference=_largest_difference,
    )
    for job, name, shape in [
        ("knn-sparse-words", "basehock", (1993, 4862)),
        ("knn-sparse-worm", "worm_neurons", (4186, 13488)),
    ]
]
