"""Score every estimator, with its defaults, on every labelled set, beside PCA or LDA.

It prints per cent as Markdown tables. A score in bold is clearly below its baseline. Beside it
stands that of scikit-learn's form of the method, if there is one, which tells a limit of the method
from a fault of ours. The exit status is 1 if any estimator raised.
"""

import argparse
import os
import sys
from collections.abc import Callable
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn import manifold
from sklearn.base import BaseEstimator, is_classifier, is_clusterer
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags

import manifold_fast as mf
from benchmarks.datasets import Dataset
from benchmarks.labelled import labelled_sets, training_half

# Points below the baseline that sampling does not explain, on some hundreds of test rows.
_CLEAR_GAP = 5
_PEER_NEIGHBORS = 12
_LOCAL = partial(manifold.LocallyLinearEmbedding, eigen_solver="dense")
_PEERS = {
    "Isomap": manifold.Isomap,
    "LocallyLinearEmbedding": _LOCAL,
    "LTSA": partial(_LOCAL, method="ltsa"),
    "SpectralClustering": partial(SpectralClustering, affinity="nearest_neighbors"),
    "SpectralEmbedding": manifold.SpectralEmbedding,
}


class Table(NamedTuple):
    title: str
    score: Callable[[Any, Dataset], float]
    baseline: Any
    estimators: list[Any]


def _rows_for(estimator: Any, data: Dataset) -> np.ndarray:
    return (
        data.X if get_tags(estimator).input_tags.three_d_array else data.X.reshape(len(data.X), -1)
    )


def _map_score(estimator: Any, data: Dataset) -> float:
    coordinates = estimator.fit_transform(_rows_for(estimator, data))
    return cross_val_score(KNeighborsClassifier(1), coordinates, data.y, cv=4).mean()


def _held_out_score(estimator: Any, data: Dataset) -> float:
    X, y, train = _rows_for(estimator, data), data.y, training_half(data.y)
    estimator.fit(X[train], y[train])
    if not hasattr(estimator, "transform"):
        return estimator.score(X[~train], y[~train])
    return _nearest_neighbor_score(estimator.transform(X), y, train)


def _semi_supervised_score(estimator: Any, data: Dataset) -> float:
    """A quarter of the rows have labels, but at least two of each class."""
    X, y, train = _rows_for(estimator, data), data.y, training_half(data.y)
    fewer = train.copy()
    fewer[train] = training_half(y[train])
    train = fewer | train & (np.bincount(y[fewer])[y] < 2)
    if is_classifier(estimator):
        estimator.fit(X[train], y[train])
    else:
        estimator.fit(X, np.where(train, y, -1))
    return _nearest_neighbor_score(estimator.transform(X), y, train)


def _nearest_neighbor_score(coordinates: np.ndarray, y: np.ndarray, train: np.ndarray) -> float:
    classifier = KNeighborsClassifier(1).fit(coordinates[train], y[train])
    return classifier.score(coordinates[~train], y[~train])


def _cluster_score(estimator: Any, data: Dataset) -> float:
    clusterer = estimator[-1] if hasattr(estimator, "steps") else estimator
    clusterer.set_params(n_clusters=len(np.unique(data.y)))
    return adjusted_rand_score(data.y, estimator.fit_predict(_rows_for(estimator, data)))


def _tables() -> list[Table]:
    kinds = (getattr(mf, name) for name in dir(mf) if name[0].isupper())
    estimators = [kind() for kind in kinds if issubclass(kind, BaseEstimator)]
    maps, supervised, clusterers = [], [], []
    for estimator in estimators:
        parameters = estimator.get_params()
        if "random_state" in parameters:
            estimator.set_params(random_state=0)
        if is_clusterer(estimator):
            clusterers.append(estimator)
        elif is_classifier(estimator) or (
            get_tags(estimator).target_tags.required and hasattr(estimator, "transform")
        ):
            supervised.append(estimator)
        elif "n_components" in parameters:
            maps.append(estimator.set_params(n_components=2))
    semi_supervised = [mf.SemiSupervisedLDA(), mf.SemiSupervisedMMC()]
    lda, k_means = mf.LinearDiscriminantAnalysis(), KMeans(n_init=10, random_state=0)
    return [
        Table("1-NN on a map of two components", _map_score, mf.PCA(2), maps),
        Table("1-NN on held-out rows", _held_out_score, lda, supervised),
        Table("1-NN on unlabelled rows", _semi_supervised_score, lda, semi_supervised),
        Table(
            "Adjusted Rand index", _cluster_score, make_pipeline(mf.PCA(0.9), k_means), clusterers
        ),
    ]


def _peer_score(table: Table, estimator: Any, data: Dataset) -> str:
    """The score of scikit-learn's form of the method, with as many neighbours, in brackets."""
    if (make := _PEERS.get(type(estimator).__name__)) is None:
        return ""
    peer = make()
    shared = {"n_neighbors", "random_state"} & peer.get_params().keys() & vars(estimator).keys()
    peer.set_params(**{name: getattr(estimator, name) for name in shared})
    if getattr(peer, "n_neighbors", 0) is None:
        peer.set_params(n_neighbors=_PEER_NEIGHBORS)
    try:
        return f" ({100 * table.score(peer, data):.0f})"
    except (ValueError, np.linalg.LinAlgError):
        return " (raises)"


def _print_table(table: Table, sets: list[Dataset], errors: list[str]) -> None:
    def print_row(*cells: str) -> None:
        print("|", " | ".join(cells), "|", flush=True)

    def cell(estimator: Any, data: Dataset, baseline: float) -> str:
        try:
            score = 100 * table.score(estimator, data)
        except Exception as error:
            errors.append(f"{type(estimator).__name__} on {data.source}: {error!r}")
            return "**raises**"
        if score >= baseline - _CLEAR_GAP:
            return f"{score:.0f}"
        return f"**{score:.0f}**{_peer_score(table, estimator, data)}"

    baselines = [100 * table.score(table.baseline, data) for data in sets]
    print()
    print_row(table.title, *(data.source for data in sets))
    print_row(*["---"] * (len(sets) + 1))
    print_row("Baseline", *(f"{score:.0f}" for score in baselines))
    for estimator in table.estimators:
        cells = (cell(estimator, data, score) for data, score in zip(sets, baselines, strict=True))
        print_row(type(estimator).__name__, *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="estimators, with wildcards")
    parser.add_argument("--rows", type=int, default=1000, help="the most rows of a set")
    parser.add_argument("--data", default="*", help="sets, with wildcards")
    options = parser.parse_args()
    if "MANIFOLD_FAST_DATA" not in os.environ:
        parser.error("set MANIFOLD_FAST_DATA to the folder of real data")
    sets = list(labelled_sets(Path(os.environ["MANIFOLD_FAST_DATA"]), options.rows, options.data))
    errors: list[str] = []
    for table in _tables():
        chosen = [
            estimator
            for estimator in table.estimators
            if any(fnmatch(type(estimator).__name__, pattern) for pattern in options.patterns)
        ]
        if chosen:
            _print_table(table._replace(estimators=chosen), sets, errors)
    sys.exit("\n".join(errors) or None)


if __name__ == "__main__":
    main()
