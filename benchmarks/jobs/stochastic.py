"""SNE, t-SNE, UMAP and LargeVis: fitting maps, and placing new rows on them."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

import manifold_fast as mf
from benchmarks.calls import ANOTHER_METHOD, embed, ours
from benchmarks.datasets import MNIST_SIZE, Dataset, augmented_mnist_50, mnist_50, real_or_digits
from benchmarks.job import Call, Figures, Job, Staged, warmed_up
from benchmarks.quality import layout_quality, tsne_quality

_SINGLE_ROWS = 20
_FITTED_ROWS = 60_000


def _open_tsne(**parameters: Any) -> Call:
    def call(data: Dataset) -> np.ndarray:
        model = resolve_name("openTSNE:TSNE")(n_jobs=-1, random_state=0, **parameters)
        return np.asarray(model.fit(data.X))

    return call


def _umap_learn(name: str = "umap-learn", **parameters: Any) -> dict[str, Staged]:
    return {name: warmed_up(embed("umap:UMAP", compatibility_layout=False, **parameters))}


def _first_fit(package: str, parameters: str) -> Call:
    """Import and fit in a new process that finds no cache of compiled code."""

    def call(data: Dataset) -> None:
        with tempfile.TemporaryDirectory() as folder:
            np.save(os.path.join(folder, "X.npy"), data.X)
            program = (
                f"import numpy, {package}; {package}.UMAP({parameters}).fit(numpy.load('X.npy'))"
            )
            environment = {**os.environ, "NUMBA_CACHE_DIR": folder}
            subprocess.run([sys.executable, "-c", program], cwd=folder, env=environment, check=True)

    return call


def _place_single_rows(estimator: str, **parameters: Any) -> Staged:
    """Fit to all but the last rows, then time placing those with one call each."""

    def prepare(data: Dataset) -> Callable[[], Any]:
        model = resolve_name(estimator)(**parameters).fit(data.X[: -3 * _SINGLE_ROWS])
        model.transform(data.X[-1:])
        batches = cycle(np.split(data.X[-3 * _SINGLE_ROWS :], 3))
        return lambda: [model.transform(row[None]) for row in next(batches)]

    return Staged(prepare)


def _place_last_rows(data: Dataset) -> Callable[[], Any]:
    model = mf.TSNE(random_state=0).fit(data.X[:_FITTED_ROWS])
    return lambda: np.r_[model.embedding_, model.transform(data.X[_FITTED_ROWS:])]


def _accuracy_of_last_rows(data: Dataset, Y: np.ndarray) -> Figures:
    classifier = KNeighborsClassifier(10).fit(Y[:_FITTED_ROWS], data.y[:_FITTED_ROWS])
    return {"10-NN accuracy": classifier.score(Y[_FITTED_ROWS:], data.y[_FITTED_ROWS:])}


def _place_in_bulk(data: Dataset) -> Callable[[], np.ndarray]:
    model = mf.UMAP(random_state=0).fit(data.X[:MNIST_SIZE])
    return lambda: model.transform(data.X[MNIST_SIZE:])


_TSNE, _UMAP, _LARGEVIS = (ours(name, random_state=0) for name in ("TSNE", "UMAP", "LargeVis"))
_TSNE_PEERS = {
    "scikit-learn-intelex": embed("sklearnex.manifold:TSNE", random_state=0),
    "manifolds-rs": embed("manifolds_rs:TSNE", approx="fft_3k"),
    "openTSNE": _open_tsne(),
}

_FITS = [
    Job("tsne-mnist50", mnist_50, _TSNE, _TSNE_PEERS, 20, tsne_quality),
    Job("tsne-mnist10k", lambda: mnist_50().head(10_000), _TSNE, _TSNE_PEERS, 4, tsne_quality),
    *(
        Job(
            name,
            data,
            _TSNE,
            {"openTSNE": _open_tsne(neighbors="exact", negative_gradient_method="bh")},
            quality=tsne_quality,
        )
        for name, data in [
            ("tsne-coil", partial(real_or_digits, "coil20_32")),
            ("tsne-worm", partial(real_or_digits, "worm_neurons", "X_pca")),
            ("tsne-sentences", partial(real_or_digits, "banking77_minilm")),
            ("tsne-mammoth", partial(real_or_digits, "mammoth_10k")),
        ]
    ),
    Job(
        "tsne-3d",
        lambda: mnist_50().head(5000),
        ours("TSNE", n_components=3, random_state=0),
        {"scikit-learn": embed("sklearn.manifold:TSNE", n_components=3, random_state=0)},
        quality=layout_quality,
    ),
    Job("sne", lambda: mnist_50().head(2000), ours("SNE", random_state=0), quality=layout_quality),
    Job("umap-mnist50", mnist_50, _UMAP, _umap_learn(), 5, layout_quality),
    Job(
        "umap-mnist50-10-components",
        mnist_50,
        ours("UMAP", n_components=10, random_state=0),
        _umap_learn(n_components=10),
        quality=layout_quality,
    ),
    Job(
        "umap-first-fit",
        lambda: mnist_50().head(1000),
        _first_fit("manifold_fast", ""),
        {"umap-learn": _first_fit("umap", "compatibility_layout=False")},
        30,
    ),
    Job("largevis-mnist50", mnist_50, _LARGEVIS, _umap_learn(ANOTHER_METHOD), 2, layout_quality),
]
_PLACEMENTS = [
    *(
        Job(
            f"{name.lower()}-{_SINGLE_ROWS}-single-rows",
            mnist_50,
            _place_single_rows(f"manifold_fast:{name}", random_state=0),
            {peer: _place_single_rows("umap:UMAP", compatibility_layout=False)},
            5,
        )
        for name, peer in [("TSNE", ANOTHER_METHOD), ("UMAP", "umap-learn")]
    ),
    Job("tsne-placed-rows", mnist_50, Staged(_place_last_rows), quality=_accuracy_of_last_rows),
    Job("tsne-fitted-rows", mnist_50, _TSNE, quality=_accuracy_of_last_rows),
    Job(
        "umap-transform-1m",
        partial(augmented_mnist_50, MNIST_SIZE + 1_000_000),
        Staged(_place_in_bulk),
        large=True,
    ),
]

JOBS = _FITS + _PLACEMENTS
