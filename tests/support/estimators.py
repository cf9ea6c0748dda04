"""Finds every public estimator, and drives any of them through one interface."""

import inspect

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

import manifold_fast as mf
from manifold_fast._base.embedder import Embedder
from manifold_fast._base.neighbor_embedder import GraphMethod, NeighborEmbedder

ESTIMATORS = [
    kind
    for kind in (getattr(mf, name) for name in mf.__all__ if name[0].isupper())
    if issubclass(kind, BaseEstimator)
]

#: What the cases in `awkward_inputs` assume, for the classes that have these parameters.
COMMON_SETTINGS = {"n_components": 2, "n_neighbors": 10, "random_state": 0}

#: Per class: what it needs beyond `COMMON_SETTINGS` on a few hundred rows.
SETTINGS = {
    "SpectralClustering": {"n_clusters": 3, "n_components": None},
    "KernelPCA": {"kernel": "rbf"},
}

#: Per class: what it needs on the ten to thirty rows of scikit-learn's estimator checks.
TINY_DATA_SETTINGS = {
    "TSNE": {"perplexity": 3},
}

#: Methods that follow a path which rounding can change. They are compared by quality alone.
ITERATIVE = {"TSNE", "SNE", "UMAP", "LargeVis", "PaCMAP", "MaximumVarianceUnfolding"}
#: Methods that start k-means from rows drawn by their position.
ORDER_DEPENDENT = {"ManifoldCharting", "SpectralClustering"}
STOCHASTIC = {"TSNE", "SNE", "UMAP", "LargeVis", "PaCMAP"}
#: Methods whose axes are vibration modes. On a 2 x 1 sheet the second may well be an overtone
#: of the long side, so it takes three to be sure of both sides.
HARMONIC = {"SpectralEmbedding", "DiffusionMap"}
#: Methods that must leave the other points as they were when an outlier is added.
LOCAL = STOCHASTIC | {
    "LocallyLinearEmbedding",
    "LTSA",
    "HessianEigenmaps",
    "SpectralEmbedding",
    "DiffusionMap",
}
#: Methods whose metric picks the neighbours, and which need the features too.
LINEAR_ON_A_GRAPH = {
    "LocalityPreservingProjection",
    "NeighborhoodPreservingEmbedding",
    "MarginalFisherAnalysis",
    "TensorMFA",
    "GraphEmbedding",
    "SemiSupervisedLDA",
    "SemiSupervisedMMC",
}


def takes(kind, parameter):
    return parameter in inspect.signature(kind).parameters


def make(kind, **overrides):
    """An instance with the suite's settings, less those that the class does not have."""
    settings = COMMON_SETTINGS | SETTINGS.get(kind.__name__, {}) | overrides
    return kind(**{name: value for name, value in settings.items() if takes(kind, name)})


def sheet_components(kind):
    """How many coordinates it takes to lay a sheet out."""
    return 3 if kind.__name__ in HARMONIC else 2


def is_embedder(kind):
    return issubclass(kind, Embedder)


def is_supervised(kind):
    return get_tags(make(kind)).target_tags.required


def each(condition=lambda kind: True):
    """Parametrise a test's ``kind`` over the estimators that meet a condition."""
    kinds = [kind for kind in ESTIMATORS if condition(kind)]
    return pytest.mark.parametrize("kind", kinds, ids=[kind.__name__ for kind in kinds])


each_estimator = each()
each_embedder = each(is_embedder)
each_unsupervised_embedder = each(
    lambda kind: issubclass(kind, Embedder) and not is_supervised(kind)
)
each_supervised_embedder = each(lambda kind: issubclass(kind, Embedder) and is_supervised(kind))
each_graph_method = each(lambda kind: issubclass(kind, GraphMethod))
each_neighbor_embedder = each(lambda kind: issubclass(kind, NeighborEmbedder))
each_neighbor_embedder_with_a_metric = each(
    lambda kind: issubclass(kind, NeighborEmbedder) and takes(kind, "metric")
)
each_precomputed_embedder = each(
    lambda kind: (
        issubclass(kind, Embedder)
        and takes(kind, "metric")
        and kind.__name__ not in LINEAR_ON_A_GRAPH
    )
)


def labels_for(X):
    """Three classes: the thirds of the data along its main axis."""
    X = np.asarray(X, np.float64)
    position = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)[0][:, 0]
    return np.argsort(np.argsort(position, kind="stable")) * 3 // len(X)


def fit(estimator, X, y=None, **options):
    """Fit, with labels only where they are required."""
    return estimator.fit(X, y if get_tags(estimator).target_tags.required else None, **options)


def apply(estimator, X):
    """What a fitted estimator has to say about rows, as an array with one row for each."""
    if isinstance(estimator, Embedder):
        return estimator.transform(X)
    if hasattr(estimator, "kneighbors"):
        return estimator.kneighbors(X)[0]
    return np.eye(estimator.n_clusters)[estimator.labels_]


def outcome(estimator, X, y=None, **options):
    """Fit, and return the result for the training rows."""
    if isinstance(estimator, Embedder):
        y = y if get_tags(estimator).target_tags.required else None
        return estimator.fit_transform(X, y, **options)
    return apply(fit(estimator, X, y, **options), X)


def neighbor_overlap(X, Y, k=10, metric="euclidean"):
    """The share of each row's k nearest neighbours in X that it keeps in Y."""
    X = X.toarray() if sp.issparse(X) else X
    before, after = (
        np.argsort(distances + np.diag(np.full(len(distances), np.inf)), axis=1)[:, :k]
        for distances in (cdist(X, X, metric), cdist(Y, Y))
    )
    return (before[:, :, None] == after[:, None, :]).any(axis=2).mean()


def shape_error(Y, reference):
    """The relative difference that no shift, rotation, reflection or scaling removes."""
    return np.sqrt(procrustes(reference, Y)[2])


def assert_same_result(kind, result, control, X, metric="euclidean"):
    """``control`` is the result for the clean rows ``X``."""
    assert np.isfinite(result).all()
    if kind.__name__ in ITERATIVE:
        quality = neighbor_overlap(X, result, metric=metric)
        assert quality > neighbor_overlap(X, control, metric=metric) - 0.05
    else:
        assert shape_error(result, control) < 0.02
