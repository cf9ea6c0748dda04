"""Time fits of millions of rows, each in a new process, and print their peak memory and quality.

    python -m benchmarks.scale [--folder FOLDER] [job ...]

Memory is the process's own: it counts rows that are loaded, and not those of a memory map.
"""

import argparse
import multiprocessing
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, wait
from dataclasses import dataclass
from fnmatch import fnmatch
from os import getpid
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

import numpy as np
import psutil
from scipy.spatial import KDTree

import manifold_fast as mf
from benchmarks.blends import blend
from benchmarks.datasets import Dataset, mnist_50
from benchmarks.modern import wordnet

_POLL_SECONDS = 0.02
_JUDGED_ROWS = 20_000
_ROWS_PER_NEW_ROW = 100


@dataclass(frozen=True)
class ScaleJob:
    method: str
    real: Callable[[], Dataset]
    n_rows: int
    dtype: str = "float32"
    #: Whether the fit reads the file through a memory map, and not a copy in memory.
    is_mapped: bool = False

    def path(self, folder: Path) -> Path:
        return folder / f"{self.real.__name__}-{self.n_rows}-{self.dtype}.npy"


JOBS = {
    "umap-1m": ScaleJob("UMAP", mnist_50, 1_000_000),
    "umap-10m": ScaleJob("UMAP", mnist_50, 10_000_000),
    "tsne-1m": ScaleJob("TSNE", mnist_50, 1_000_000),
    "tsne-10m": ScaleJob("TSNE", mnist_50, 10_000_000),
    "largevis-1m": ScaleJob("LargeVis", mnist_50, 1_000_000),
    "umap-mapped-500k": ScaleJob("UMAP", wordnet, 500_000, "float16", is_mapped=True),
    "umap-mapped-5m": ScaleJob("UMAP", wordnet, 5_000_000, "float16", is_mapped=True),
}


def _fit(job: ScaleJob, path: Path, metric: str) -> tuple[float, float, np.ndarray]:
    X = np.load(path, "r" if job.is_mapped else None)
    model = getattr(mf, job.method)(metric=metric, random_state=0)
    start, cpu_start = perf_counter(), process_time()
    model.fit(X)
    return perf_counter() - start, process_time() - cpu_start, model.embedding_


def label_agreement(labels: np.ndarray, Y: np.ndarray) -> float:
    """The share of 10 nearest neighbours with a row's label, within a sample of the map.

    Among all rows, the nearest would be blends of the same real rows, on any map.
    """
    some = np.random.default_rng(0).choice(len(Y), _JUDGED_ROWS, replace=False)
    found = KDTree(Y[some]).query(Y[some], 11)[1][:, 1:]
    return float(np.mean(labels[some][found] == labels[some, None]))


def _in_new_process(function: Callable[..., Any], *arguments: Any) -> tuple[Any, int]:
    """The result of the call, and its peak memory in bytes."""
    peak = 0
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        process = psutil.Process(pool.submit(getpid).result())
        call = pool.submit(function, *arguments)
        while wait([call], _POLL_SECONDS).not_done:
            memory = process.memory_info()
            peak = max(peak, memory.rss - memory.shared)
        return call.result(), peak


def report(name: str, folder: Path) -> None:
    job = JOBS[name]
    data = blend(job.real(), job.n_rows, job.path(folder), job.dtype)
    (seconds, cpu_seconds, Y), peak = _in_new_process(_fit, job, job.path(folder), data.metric)
    np.save(folder / f"{name}-map.npy", Y)
    figures = f"{seconds:.1f} | {cpu_seconds:.1f} | {peak / 1e9:.2f}"
    print(f"| {name} | {data.source} | {figures} | {label_agreement(data.y, Y):.3f} |", flush=True)


def _load_and_place(path: Path, rows: np.ndarray) -> tuple[float, float, np.ndarray]:
    load, _ = mf.load, mf.UMAP  # Imports are not timed.
    start, cpu_start = perf_counter(), process_time()
    model = load(path)
    model.transform(rows[:1])
    return perf_counter() - start, process_time() - cpu_start, model.transform(rows)


def report_saved(name: str, folder: Path) -> None:
    """The size of a saved UMAP, and the time from `load` to the first placed row."""
    data, path = wordnet(), folder / f"{name}.mf"
    is_new = np.arange(len(data.X)) % _ROWS_PER_NEW_ROW == 0
    model = mf.UMAP(metric=data.metric, random_state=0).fit(data.X[~is_new])
    mf.save(model, path)
    (seconds, cpu_seconds, Y), peak = _in_new_process(_load_and_place, path, data.X[is_new])
    found = KDTree(model.embedding_).query(Y, 10)[1]
    agreement = np.mean(data.y[~is_new][found] == data.y[is_new, None])
    source = f"{path.stat().st_size / 1e6:.0f} MB model of {data.source}"
    figures = f"{seconds:.2f} | {cpu_seconds:.2f} | {peak / 1e9:.2f} | {agreement:.3f}"
    print(f"| {name} | {source} | {figures} |", flush=True)


def main() -> None:
    jobs = dict.fromkeys(JOBS, report) | {"umap-saved": report_saved}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], epilog=", ".join(jobs))
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="job")
    parser.add_argument("--folder", type=Path, help="keeps the generated rows and the maps")
    options = parser.parse_args()
    print("| Job | Data | Seconds | CPU seconds | Peak GB | Label agreement |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as temporary:
        for name, run in jobs.items():
            if any(fnmatch(name, pattern) for pattern in options.patterns):
                run(name, options.folder or Path(temporary))


if __name__ == "__main__":
    main()
