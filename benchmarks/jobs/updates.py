"""Adding rows to a fitted map."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

import numpy as np

from benchmarks.datasets import Dataset, mnist_50
from benchmarks.job import Job, Staged
from benchmarks.quality import layout_quality

# Enough rows for umap-learn to take its approximate search, and so to compile it.
_WARM_UP_ROWS = 5500


def _update(estimator: str, **parameters: Any) -> Staged:
    """Fit to ten elevenths of the rows, and time the addition of the rest."""

    def fitted(X: np.ndarray) -> Callable[[], np.ndarray]:
        n_earlier = len(X) * 10 // 11
        model = resolve_name(estimator)(**parameters).fit(X[:n_earlier])

        def update() -> np.ndarray:
            model.update(X[n_earlier:])
            return model.embedding_

        return update

    def prepare(data: Dataset) -> Callable[[], np.ndarray]:
        fitted(data.X[:_WARM_UP_ROWS])()
        return fitted(data.X)

    return Staged(prepare)


JOBS = [
    Job(
        "umap-update",
        mnist_50,
        _update("manifold_fast:UMAP", random_state=0),
        {"umap-learn": _update("umap:UMAP", compatibility_layout=False)},
        10,
        layout_quality,
        large=True,  # An update changes the model, so it can run only once.
    )
]
