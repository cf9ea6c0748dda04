"""Generated single-cell data."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from anndata import AnnData


def cells(n_cells=400, n_genes=120, n_types=4, seed=0):
    """Sparse log counts of some cell types, which do not depend on the seed."""
    rates = np.random.default_rng(0).lognormal(-1, 1, (n_types, n_genes))
    types = np.arange(n_cells) % n_types
    counts = np.random.default_rng(seed).poisson(rates[types])
    return AnnData(
        sp.csr_matrix(np.log1p(counts), dtype=np.float32),
        pd.DataFrame({"type": pd.Categorical([f"type {i}" for i in types])}).rename(index=str),
        pd.DataFrame(index=[f"Gene{i}" for i in range(n_genes)]),
    )


def path_of_cells(n_cells=300):
    """Cells along one curved trajectory, in the order of their ``obs["time"]``."""
    rng = np.random.default_rng(0)
    time = np.sort(rng.uniform(size=n_cells))
    X = np.sin(np.outer(time, rng.normal(0, 4, 20)) + rng.uniform(0, 6, 20))
    return AnnData((X + rng.normal(0, 0.05, X.shape)).astype(np.float32), {"time": time})
