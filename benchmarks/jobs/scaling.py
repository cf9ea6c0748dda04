"""Isomap and multidimensional scaling."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial.distance import pdist, squareform

from benchmarks.calls import embed, ours, tapkee
from benchmarks.datasets import Dataset, mnist_50, roll
from benchmarks.job import Figures, Job
from benchmarks.quality import same_embedding


def _distance_matrix() -> Dataset:
    data = mnist_50().head(5000)
    return replace(data, X=squareform(pdist(data.X)), source=f"distances of the {data.source}")


def _stress(data: Dataset, Y: np.ndarray) -> Figures:
    wanted = pdist(data.X)
    return {"relative stress": float(((pdist(Y) - wanted) ** 2).sum() / (wanted**2).sum())}


_ISOMAP = embed("sklearn.manifold:Isomap", n_neighbors=12, n_jobs=-1)

JOBS = [
    Job(
        "isomap-mnist10k",
        lambda: mnist_50().head(10_000),
        ours("Isomap", n_neighbors=12),
        {"scikit-learn": _ISOMAP},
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
    Job(
        "smacof",
        lambda: mnist_50().head(3000),
        ours("MDS", random_state=0),
        {"scikit-learn": embed("sklearn.manifold:MDS", init="classical_mds", random_state=0)},
        10,
        _stress,
    ),
    Job(
        "classical-mds",
        _distance_matrix,
        ours("ClassicalMDS", metric="precomputed"),
        {"scikit-learn": embed("sklearn.manifold:ClassicalMDS", metric="precomputed")},
        30,
        difference=same_embedding,
    ),
]
