"""t-SNE beyond the headline: other kinds of data, three dimensions, new rows and a million rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.calls import embed, ours
from benchmarks.datasets import Dataset, augmented_mnist_50, data_file, mnist_50
from benchmarks.job import Figures, Job, Staged
from benchmarks.quality import layout_quality, tsne_quality

_FITTED_ROWS = 60_000
_OTHER_DATA = {
    "coil": ("coil20_32.npz", "X"),
    "worm": ("worm_neurons.npz", "X_pca"),
    "sentences": ("banking77_minilm.npz", "X"),
    "mammoth": ("mammoth_10k.npz", "X"),
}


def _load(name: str, key: str) -> Dataset:
    if not (path := data_file(name)):
        return Dataset(*load_digits(return_X_y=True), f"scikit-learn's digits (no {name})")
    with np.load(path) as arrays:
        X = arrays[key].astype(np.float32)
        return Dataset(X.reshape(len(X), -1), arrays.get("y", np.zeros(len(X))), name)


def _open_tsne_by_tree(data: Dataset) -> np.ndarray:
    from openTSNE import TSNE

    model = TSNE(n_jobs=-1, neighbors="exact", negative_gradient_method="bh", random_state=0)
    return np.asarray(model.fit(data.X))


def _place_last_rows(data: Dataset) -> Callable[[], Any]:
    from manifold_fast import TSNE

    model = TSNE(random_state=0).fit(data.X[:_FITTED_ROWS])
    return lambda: np.r_[model.embedding_, model.transform(data.X[_FITTED_ROWS:])]


def _accuracy_of_last_rows(data: Dataset, Y: np.ndarray) -> Figures:
    classifier = KNeighborsClassifier(10).fit(Y[:_FITTED_ROWS], data.y[:_FITTED_ROWS])
    return {"10-NN accuracy": classifier.score(Y[_FITTED_ROWS:], data.y[_FITTED_ROWS:])}


_TSNE = ours("TSNE", random_state=0)

JOBS = [
    *(
        Job(
            f"tsne-{name}",
            partial(_load, *place),
            _TSNE,
            {"openTSNE": _open_tsne_by_tree},
            quality=tsne_quality,
        )
        for name, place in _OTHER_DATA.items()
    ),
    Job(
        "tsne-3d",
        lambda: mnist_50().head(5000),
        ours("TSNE", n_components=3, random_state=0),
        {"scikit-learn": embed("sklearn.manifold:TSNE", n_components=3, random_state=0)},
        quality=layout_quality,
    ),
    Job("sne", lambda: mnist_50().head(2000), ours("SNE", random_state=0), quality=layout_quality),
    Job("tsne-placed-rows", mnist_50, Staged(_place_last_rows), quality=_accuracy_of_last_rows),
    Job("tsne-fitted-rows", mnist_50, _TSNE, quality=_accuracy_of_last_rows),
    *(
        Job(
            f"tsne-{name}",
            partial(augmented_mnist_50, n),
            _TSNE,
            quality=layout_quality,
            large=True,
        )
        for name, n in (("100k", 100_000), ("1m", 1_000_000))
    ),
]
