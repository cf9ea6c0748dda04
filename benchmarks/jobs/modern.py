"""Graphs and maps of embeddings, fingerprints and sparse text, and under other metrics."""

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any

import numpy as np

import manifold_fast as mf
from benchmarks.calls import ANOTHER_METHOD
from benchmarks.datasets import Dataset, mnist_50, mnist_784
from benchmarks.job import Call, Figures, Job, Staged
from benchmarks.modern import (
    cytometry,
    mnist_bits,
    molecules,
    tenth_of_words,
    under,
    wordnet,
    wordnet_tfidf,
    words,
)
from benchmarks.quality import layout_quality, search_recall

_K = 15
_HELD_OUT_ROWS = 500
# Enough rows for umap-learn to take its approximate search, and so to compile it.
_WARM_UP_ROWS = 5000


def _compiled(call: Call) -> Staged:
    """For a peer that compiles at run time, and is too slow to warm up on all the rows."""

    def prepare(data: Dataset) -> Callable[[], Any]:
        call(data.head(_WARM_UP_ROWS))
        return partial(call, data)

    return Staged(prepare)


def _map(estimator: str, **parameters: Any) -> Call:
    return lambda data: resolve_name(estimator)(metric=data.metric, **parameters).fit_transform(
        data.X
    )


def _graph(data: Dataset, recall: float) -> np.ndarray:
    return mf.neighbor_graph(data.X, _K, metric=data.metric, recall=recall).indices


def _nndescent(data: Dataset, k: int) -> np.ndarray:
    index = resolve_name("pynndescent:NNDescent")(data.X, data.metric, n_neighbors=k + 1, n_jobs=-1)
    return index.neighbor_graph[0][:, 1 : _K + 1]


def _mnist_under(metric: str, data: Callable[[], Dataset]) -> Callable[[], Dataset]:
    return lambda: under(metric, data().head(50_000))


def _inverse(estimator: str, **parameters: Any) -> Staged:
    """Fit to some rows, place others, and time their way back."""

    def prepare(data: Dataset) -> Callable[[], np.ndarray]:
        model = resolve_name(estimator)(**parameters).fit(data.X[:-_HELD_OUT_ROWS])
        placed = model.transform(data.X[-_HELD_OUT_ROWS:])
        model.inverse_transform(placed[:5])
        return partial(model.inverse_transform, placed)

    return Staged(prepare)


def _reconstruction_error(data: Dataset, rows: np.ndarray) -> Figures:
    true = data.X[-_HELD_OUT_ROWS:]
    return {"share of variance lost": float(np.mean((rows - true) ** 2) / true.var(axis=0).mean())}


_UMAP_LEARN = _compiled(_map("umap:UMAP", compatibility_layout=False))
_MAPS = [
    ("UMAP", "wordnet", wordnet, 5),
    ("UMAP", "words", words, 5),
    ("UMAP", "molecules", molecules, 5),
    ("UMAP", "mnist-bits", mnist_bits, 5),
    ("UMAP", "tfidf", wordnet_tfidf, 6),
    ("UMAP", "cytometry", cytometry, 9),
    ("UMAP", "manhattan", lambda: under("manhattan", mnist_784()), 2),
    ("UMAP", "canberra", _mnist_under("canberra", mnist_784), 2),
    ("UMAP", "braycurtis", _mnist_under("braycurtis", mnist_784), 2),
    ("UMAP", "chebyshev", _mnist_under("chebyshev", mnist_50), 2),
    ("UMAP", "hamming", _mnist_under("hamming", mnist_bits), 2),
    ("TSNE", "wordnet", wordnet, 2),
    ("TSNE", "words", words, 2),
]
# The recalls are those of pynndescent's defaults. It reaches 0.99 with twice the neighbours.
_GRAPHS = [
    ("wordnet", wordnet, 0.95, _K, 4),
    ("words", words, 0.81, _K, 4),
    ("molecules", molecules, 0.94, _K, 4),
    ("wordnet-0.99", wordnet, 0.99, 2 * _K, 3),
]

JOBS = [
    *(
        Job(
            f"{method.lower()}-{name}",
            data,
            _map(f"manifold_fast:{method}", random_state=0),
            {"umap-learn" if method == "UMAP" else ANOTHER_METHOD: _UMAP_LEARN},
            target,
            layout_quality,
        )
        for method, name, data, target in _MAPS
    ),
    # What the maps would be from a nearly exact graph.
    *(
        Job(
            f"{method.lower()}-{name}-0.99",
            data,
            _map(f"manifold_fast:{method}", random_state=0, recall=0.99),
            quality=layout_quality,
            large=True,
        )
        for method, name, data, _ in _MAPS
    ),
    *(
        Job(
            f"graph-{name}",
            data,
            partial(_graph, recall=recall),
            {"pynndescent": _compiled(partial(_nndescent, k=k))},
            target,
            search_recall,
        )
        for name, data, recall, k, target in _GRAPHS
    ),
    Job("graph-words-tenth", tenth_of_words, partial(_graph, recall=0.81), quality=search_recall),
    Job(
        "umap-inverse",
        lambda: mnist_784().head(10_500),
        _inverse("manifold_fast:UMAP", random_state=0),
        {"umap-learn": _inverse("umap:UMAP", compatibility_layout=False)},
        50,
        _reconstruction_error,
    ),
]
