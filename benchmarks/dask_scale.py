"""The jobs of `benchmarks.scale` from a Zarr store, on two Dask workers of one thread.

    python -m benchmarks.dask_scale [--folder FOLDER] [--alone] job

The workers have no memory limit, so nothing is spilled to hide their peak. Unless ``--alone`` is
given, the same fit then runs in memory on two threads.
"""

import argparse
import tempfile
from pathlib import Path
from time import perf_counter, process_time

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import manifold_fast as mf
from benchmarks.blends import blend
from benchmarks.out_of_core import WORKERS, load_library, peak_bytes
from benchmarks.scale import JOBS, label_agreement

_BLOCK_BYTES = 25_000_000


def _stored(path: Path) -> da.Array:
    """The rows of a .npy file, from a Zarr store beside it. The workers write it if absent."""
    store, rows = path.with_suffix(".zarr"), np.load(path, "r")
    if not store.exists():
        step = _BLOCK_BYTES // rows[0].nbytes
        chunks = da.core.normalize_chunks((step, -1), rows.shape)

        def read(block_id: tuple[int, int]) -> np.ndarray:
            return np.array(np.load(path, "r")[block_id[0] * step :][:step])

        da.map_blocks(read, chunks=chunks, dtype=rows.dtype).to_zarr(store, compressors=None)
    return da.from_zarr(store)


def report(name: str, folder: Path, client: Client, alone: bool) -> None:
    job = JOBS[name]
    data = blend(job.real(), job.n_rows, job.path(folder), job.dtype)
    X = _stored(job.path(folder))
    model = getattr(mf, job.method)(metric=data.metric, random_state=0, n_jobs=WORKERS)
    load_library(), client.run(load_library)

    def cpu_seconds() -> float:
        return process_time() + sum(client.run(process_time).values())

    start, cpu_start = perf_counter(), cpu_seconds()
    Y = mf.distributed.fit_transform(model, X)
    seconds, cpu = perf_counter() - start, cpu_seconds() - cpu_start
    np.save(folder / f"{name}-dask-map.npy", Y)
    peaks = f"{max(client.run(peak_bytes).values()) / 1e9:.2f} | {peak_bytes() / 1e9:.2f}"
    print(f"{data.source}\n")
    print("| Fit | Seconds | CPU seconds | Worker's GB | Client's GB | Label agreement |")
    print("|---" * 6 + "|")
    print(f"| Dask | {seconds:.1f} | {cpu:.1f} | {peaks} | {label_agreement(data.y, Y):.3f} |")
    if not alone:
        rows = np.array(data.X)
        start, cpu_start = perf_counter(), process_time()
        Y = model.fit_transform(rows)
        own, cpu = perf_counter() - start, process_time() - cpu_start
        print(f"| In memory | {own:.1f} | {cpu:.1f} | | | {label_agreement(data.y, Y):.3f} |")
        print(f"\nThroughput: {own / seconds:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("--folder", type=Path, help="keeps the generated rows and the map")
    parser.add_argument("--alone", action="store_true", help="leaves out the fit in memory")
    options = parser.parse_args()
    settings = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}
    with (
        tempfile.TemporaryDirectory() as temporary,
        LocalCluster(n_workers=WORKERS, threads_per_worker=1, **settings) as cluster,
        Client(cluster) as client,
    ):
        report(options.job, options.folder or Path(temporary), client, options.alone)


if __name__ == "__main__":
    main()
