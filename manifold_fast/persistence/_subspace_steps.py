"""Migrates the linear, discriminant and tensor methods of version 1."""

from collections.abc import Callable
from typing import Any

State = dict[str, Any]


def _linear(state: State) -> None:
    state["_used_columns"] = None


def _tensor(state: State) -> None:
    _linear(state)
    state["repairs_"] = []


def _semi_supervised(state: State) -> None:
    _linear(state)
    state["smoothness_"] = float(state["smoothness"])


def _graph_embedding(state: State) -> None:
    _tensor(state)
    if isinstance(state["_projection"], dict):  # The direct form held an estimator of its own.
        state["_projection"] = state["_projection"]["_map"]


_LINEAR = (
    "CompleteLDA",
    "DirectLDA",
    "Fisherfaces",
    "KernelDiscriminantAnalysis",
    "LinearDiscriminantAnalysis",
    "LocalityPreservingProjection",
    "MarginalFisherAnalysis",
    "MaximumMarginCriterion",
    "NeighborhoodPreservingEmbedding",
    "NullSpaceLDA",
    "OrthogonalLDA",
    "PCA",
    "RegularizedLDA",
    "TwoDimensionalPCA",
)
SUBSPACE_STEPS: dict[str, Callable[[State], None]] = {
    **dict.fromkeys(_LINEAR, _linear),
    "GraphEmbedding": _graph_embedding,
    **dict.fromkeys(("DATER", "TensorMFA"), _tensor),
    **dict.fromkeys(("SemiSupervisedLDA", "SemiSupervisedMMC"), _semi_supervised),
}
