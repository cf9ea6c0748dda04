"""Rows on disk, through PCA and onto a UMAP map, on two workers with 1 GB each.

    python -m benchmarks.out_of_core [--rows 10000000]

The rows are jittered MNIST in 50 dimensions, written to a temporary Zarr store.
"""

import argparse
import resource
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter

import dask.array as da
import numpy as np
import zarr
from distributed import Client, LocalCluster
from sklearn.pipeline import make_pipeline

import manifold_fast as mf
from benchmarks.datasets import mnist_50

WORKERS = 2
BLOCK_ROWS = 125_000
BASELINE_ROWS = 500_000
SAMPLE_ROWS = 50_000
COMPONENTS = 10
NOISE = 30  # About a tenth of the spread of a column.


def write_rows(path: Path, n_rows: int) -> None:
    seeds, rng = mnist_50().X, np.random.default_rng(0)
    width = seeds.shape[1]
    store = zarr.create_array(
        path, shape=(n_rows, width), chunks=(BLOCK_ROWS, width), dtype="f4", compressors=None
    )
    noise = NOISE * rng.standard_normal((BLOCK_ROWS, width), np.float32)
    for start in range(0, n_rows, BLOCK_ROWS):
        count = min(BLOCK_ROWS, n_rows - start)
        store[start : start + count] = seeds[rng.integers(len(seeds), size=count)] + noise[:count]


@contextmanager
def stage(name: str, n_rows: int, rates: dict[str, float]) -> Iterator[None]:
    start = perf_counter()
    yield
    seconds = perf_counter() - start
    rates[name] = n_rows / seconds
    print(f"| {name} | {n_rows:,} | {seconds:.1f} | {rates[name]:,.0f} |", flush=True)


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def load_library() -> None:
    mf.UMAP(), mf.PCA(), mf.distributed.fit


def run(folder: Path, n_rows: int, client: Client) -> None:
    X, rates = da.from_zarr(folder / "rows.zarr"), {}
    client.run(load_library)
    print("| Stage | Rows | Seconds | Rows a second |\n|---|---|---|---|")
    with stage("Exact PCA", n_rows, rates):
        pca = mf.distributed.fit(mf.PCA(COMPONENTS), X)
    with stage("Draw a sample and fit UMAP", n_rows, rates):
        scores = mf.distributed.transform(pca, X)
        umap = mf.distributed.fit(mf.UMAP(random_state=0), scores, sample_size=SAMPLE_ROWS)
    model = make_pipeline(pca, umap)
    with stage("Transform from disk to disk", n_rows, rates):
        mf.distributed.transform(model, X).to_zarr(folder / "map.zarr")

    rows = X[:BASELINE_ROWS].compute()
    model.set_params(pca__n_jobs=WORKERS, umap__n_jobs=WORKERS).transform(rows[:1000])
    with stage("Transform in memory", len(rows), rates):
        expected = model.transform(rows)
    gaps = np.linalg.norm(zarr.open(folder / "map.zarr")[: len(rows)] - expected, axis=1)
    print(
        f"\nThroughput: {rates['Transform from disk to disk'] / rates['Transform in memory']:.0%}"
    )
    print(f"Largest gap between the two maps: {gaps.max():.1g}")
    print(f"Peak memory of a worker: {max(client.run(peak_bytes).values()) / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=10_000_000)
    n_rows = parser.parse_args().rows
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": "1GB"}
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(n_workers=WORKERS, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        write_rows(Path(folder) / "rows.zarr", n_rows)
        run(Path(folder), n_rows, client)


if __name__ == "__main__":
    main()
