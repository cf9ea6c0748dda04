"""t-SNE, UMAP and LargeVis."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from itertools import cycle
from pkgutil import resolve_name
from typing import Any

import numpy as np

from benchmarks.calls import embed, ours
from benchmarks.datasets import Dataset, mnist_50
from benchmarks.job import Call, Job, Staged, warmed_up
from benchmarks.quality import layout_quality, tsne_quality

_SINGLE_ROWS = 20


def _open_tsne(data: Dataset) -> np.ndarray:
    from openTSNE import TSNE

    return np.asarray(TSNE(n_jobs=-1, random_state=0).fit(data.X))


def _place_single_rows(estimator: str, **parameters: Any) -> Staged:
    """Fit to all but the last rows, then time placing those with one call each."""

    def prepare(data: Dataset) -> Callable[[], Any]:
        model = resolve_name(estimator)(**parameters).fit(data.X[: -3 * _SINGLE_ROWS])
        model.transform(data.X[-1:])
        batches = cycle(np.split(data.X[-3 * _SINGLE_ROWS :], 3))
        return lambda: [model.transform(row[None]) for row in next(batches)]

    return Staged(prepare)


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


_TSNE_PEERS = {
    "scikit-learn-intelex": embed("sklearnex.manifold:TSNE", random_state=0),
    "manifolds-rs": embed("manifolds_rs:TSNE", approx="fft_3k"),
    "openTSNE": _open_tsne,
}
_UMAP_PEER = {"umap-learn": warmed_up(embed("umap:UMAP", compatibility_layout=False))}

JOBS = [
    Job("tsne-mnist50", mnist_50, ours("TSNE", random_state=0), _TSNE_PEERS, 5, tsne_quality),
    Job(
        "tsne-mnist10k",
        lambda: mnist_50().head(10_000),
        ours("TSNE", random_state=0),
        _TSNE_PEERS,
        4,
        tsne_quality,
    ),
    Job("umap-mnist50", mnist_50, ours("UMAP", random_state=0), _UMAP_PEER, 3, layout_quality),
    Job(
        "largevis-mnist50",
        mnist_50,
        ours("LargeVis", random_state=0),
        _UMAP_PEER,
        2,
        layout_quality,
    ),
    *(
        Job(
            f"{name.lower()}-{_SINGLE_ROWS}-single-rows",
            mnist_50,
            _place_single_rows(f"manifold_fast:{name}", random_state=0),
            {"umap-learn": _place_single_rows("umap:UMAP", compatibility_layout=False)},
            5,
        )
        for name in ("TSNE", "UMAP")
    ),
    Job(
        "umap-first-fit",
        lambda: mnist_50().head(1000),
        _first_fit("manifold_fast", ""),
        {"umap-learn": _first_fit("umap", "compatibility_layout=False")},
        30,
    ),
]
