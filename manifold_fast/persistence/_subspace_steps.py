"""Migrates the linear, discriminant and tensor methods of version 1."""

from collections.abc import Callable
from typing import Any

State = dict[str, Any]


def _graph_embedding(state: State) -> None:
    if isinstance(state["_projection"], dict):  # The direct form held an estimator of its own.
        state["_projection"] = state["_projection"]["_map"]


SUBSPACE_STEPS: dict[str, Callable[[State], None]] = {
    "GraphEmbedding": _graph_embedding,
}
