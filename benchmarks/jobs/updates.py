"""Adding rows to a fitted map."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pkgutil import resolve_name
from typing import Any

import numpy as np

from benchmarks.datasets import Dataset, mnist_50
from benchmarks.job import Job, Staged
from benchmarks.modern import molecules, wordnet
from benchmarks.quality import layout_quality

# Enough rows for umap-learn to take its approximate search, and so to compile it.
_WARM_UP_ROWS = 5500


def _update(estimator: str, **parameters: Any) -> Staged:
    """Fit to ten elevenths of the rows, and time the addition of the rest."""

    def fitted(X: np.ndarray, metric: str) -> Callable[[], np.ndarray]:
        n_earlier = len(X) * 10 // 11
        model = resolve_name(estimator)(metric=metric, **parameters).fit(X[:n_earlier])

        def update() -> np.ndarray:
            model.update(X[n_earlier:])
            return model.embedding_

        return update

    def prepare(data: Dataset) -> Callable[[], np.ndarray]:
        fitted(data.X[:_WARM_UP_ROWS], data.metric)()
        return fitted(data.X, data.metric)

    return Staged(prepare)


def _shuffled(load: Callable[[], Dataset]) -> Callable[[], Dataset]:
    """For a set that is sorted by subject, so that the added rows are like the earlier ones."""

    @cache
    def shuffled() -> Dataset:
        data = load()
        order = np.random.default_rng(0).permutation(len(data.X))
        return replace(data, X=data.X[order], y=None if data.y is None else data.y[order])

    return shuffled


JOBS = [
    Job(
        name,
        data,
        _update("manifold_fast:UMAP", random_state=0),
        {"umap-learn": _update("umap:UMAP", compatibility_layout=False)},
        10,
        layout_quality,
        consumes=True,
    )
    for name, data in {
        "umap-update": mnist_50,
        "umap-update-wordnet": _shuffled(wordnet),
        "umap-update-molecules": _shuffled(molecules),
    }.items()
]
