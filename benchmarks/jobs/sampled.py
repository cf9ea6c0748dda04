"""UMAP and LargeVis at scale, in more dimensions, and placing rows in bulk."""

from collections.abc import Callable
from functools import partial

import numpy as np

import manifold_fast as mf
from benchmarks.calls import embed, ours
from benchmarks.datasets import MNIST_SIZE, Dataset, augmented_mnist_50, mnist_50
from benchmarks.job import Job, Staged, warmed_up
from benchmarks.quality import layout_quality


def _place_in_bulk(data: Dataset) -> Callable[[], np.ndarray]:
    model = mf.UMAP(random_state=0).fit(data.X[:MNIST_SIZE])
    return lambda: model.transform(data.X[MNIST_SIZE:])


JOBS = [
    Job(
        "umap-mnist50-10-components",
        mnist_50,
        ours("UMAP", n_components=10, random_state=0),
        {"umap-learn": warmed_up(embed("umap:UMAP", n_components=10, compatibility_layout=False))},
        quality=layout_quality,
    ),
    Job(
        "umap-transform-1m",
        partial(augmented_mnist_50, MNIST_SIZE + 1_000_000),
        Staged(_place_in_bulk),
        large=True,
    ),
    *(
        Job(
            f"{name.lower()}-{label}",
            partial(augmented_mnist_50, size),
            ours(name, random_state=0),
            quality=layout_quality,
            large=True,
        )
        for name in ("UMAP", "LargeVis")
        for label, size in (("100k", 100_000), ("1m", 1_000_000))
    ),
]
