"""Large inputs from small real ones: each row is a blend of a real row and a few of its neighbours.

Copies with a little noise would form tight clumps, which any search finds too easily.
"""

from pathlib import Path

import numpy as np

import manifold_fast as mf
from benchmarks.datasets import Dataset

_NEIGHBORS, _BLENDED = 15, 4
_BLOCK_ROWS = 20_000


def blend(data: Dataset, n_rows: int, path: Path, dtype: str = "float32") -> Dataset:
    """``n_rows`` blends in a memory map of the .npy file ``path``, which is written if absent."""
    rng = np.random.default_rng(0)
    seeds = rng.integers(len(data.X), size=n_rows)
    if not path.exists():
        nearest = mf.neighbor_graph(data.X, _NEIGHBORS, metric=data.metric).indices
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".part")
        X = np.lib.format.open_memmap(partial, "w+", dtype, (n_rows, data.X.shape[1]))
        for start in range(0, n_rows, _BLOCK_ROWS):
            own = seeds[start : start + _BLOCK_ROWS, None]
            parents = np.c_[own, nearest[own, rng.integers(_NEIGHBORS, size=(len(own), _BLENDED))]]
            weights = rng.dirichlet(np.ones(_BLENDED + 1), (len(own), 1)).astype(np.float32)
            X[start : start + len(own)] = (weights @ data.X[parents])[:, 0]
        X.flush()
        partial.rename(path)
    source = f"{n_rows:,} {dtype} blends of {data.source}"
    return Dataset(np.load(path, "r"), data.y[seeds], source, data.metric)
