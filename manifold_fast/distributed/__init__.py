"""Data beyond one machine's memory, on Dask arrays and frames.

Dask schedules, moves and retries; each task calls the in-memory code on one block of rows, on one
thread. Every task is a pure function of its block, so a lost worker costs only time.
"""

from importlib.util import find_spec

if not all(map(find_spec, ("dask", "distributed", "pandas", "pyarrow"))):
    raise ImportError("manifold_fast.distributed needs Dask: pip install 'manifold_fast[dask]'")

from manifold_fast.distributed._fit import fit
from manifold_fast.distributed._fit_transform import fit_transform
from manifold_fast.distributed._neighbors import neighbor_graph
from manifold_fast.distributed._transform import transform

__all__ = ["fit", "fit_transform", "neighbor_graph", "transform"]
