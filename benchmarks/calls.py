"""Calls that many jobs make."""

from importlib import import_module
from pkgutil import resolve_name
from typing import Any

import numpy as np

from benchmarks.job import Call

#: The name of umap-learn as the peer of a method that it lacks.
ANOTHER_METHOD = "umap-learn (UMAP, another method)"


def embed(estimator: str, **parameters: Any) -> Call:
    """``fit_transform`` of the estimator with this dotted name, which is imported on first use."""
    return lambda data: resolve_name(estimator)(**parameters).fit_transform(data.X)


def ours(name: str, **parameters: Any) -> Call:
    return embed(f"manifold_fast:{name}", **parameters)


def tapkee(method: str, n_neighbors: int) -> Call:
    def call(data: Any) -> np.ndarray:
        columns = np.asfortranarray(data.X.T, np.float64)
        return import_module("tapkee").embed(columns, method=method, num_neighbors=n_neighbors)

    return call
