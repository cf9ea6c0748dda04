"""scanpy's PCA, neighbours and UMAP."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

import manifold_fast as mf
from benchmarks.datasets import Dataset, sparse_counts
from benchmarks.job import Figures, Job, Staged
from benchmarks.quality import layout_quality, search_recall

_CELLS, _GENES = 100_000, 2000
# A blend has a real cell and some of its nearest. Half of the counts are kept, drawn afresh.
_NEAREST, _BLENDED, _KEPT_SHARE = 30, 4, 0.5
_WARM_UP_CELLS = 3000


def _log_normalized(counts: sp.csr_matrix) -> sp.csr_matrix:
    totals = np.maximum(counts.sum(axis=1).A1, 1)
    return sp.csr_matrix(sp.diags(np.median(totals) / totals) @ counts, dtype="f4").log1p()


def blended_cells() -> Dataset:
    """Log-normalised counts of the most variable genes, drawn from blends of neighbouring cells."""
    real, rng = sparse_counts("worm_neurons", (4186, 13488)), np.random.default_rng(0)
    logs = _log_normalized(real.X)
    genes = np.sort((logs.mean(axis=0).A1 ** 2 - logs.power(2).mean(axis=0).A1).argsort()[:_GENES])
    scores = PCA(30, random_state=0).fit_transform(logs[:, genes])
    nearest = NearestNeighbors(n_neighbors=_NEAREST).fit(scores).kneighbors()[1]
    origins = rng.integers(len(scores), size=(_CELLS, 1))
    parents = np.c_[origins, nearest[origins, rng.integers(_NEAREST, size=(_CELLS, _BLENDED - 1))]]
    weights = _BLENDED * _KEPT_SHARE * rng.dirichlet(np.ones(_BLENDED), _CELLS)
    places = np.arange(_CELLS).repeat(_BLENDED), parents.ravel()
    counts = sp.csr_matrix((weights.ravel(), places), (_CELLS, len(scores))) @ real.X[:, genes]
    counts.data = rng.poisson(counts.data).astype(float)
    counts.eliminate_zeros()
    X = _log_normalized(counts).sorted_indices()
    source = (
        f"{_CELLS:,} × {_GENES:,} blends of {real.source}, {X.nnz / _CELLS / _GENES:.0%} stored"
    )
    return Dataset(X, real.y[origins[:, 0]], source)


def _ours(adata: Any) -> None:
    mf.scanpy.pca(adata)
    mf.scanpy.neighbors(adata)
    mf.scanpy.umap(adata)


def _scanpy(adata: Any) -> None:
    import scanpy
    from pynndescent import PyNNDescentTransformer

    class Search(PyNNDescentTransformer):
        """scanpy's default search. scanpy 1.11 fails on the sparse arrays of pynndescent 0.8."""

        def fit_transform(self, X: np.ndarray) -> sp.csr_matrix:
            return sp.csr_matrix(super().fit_transform(X))

    scanpy.pp.pca(adata)
    scanpy.pp.neighbors(adata, transformer=Search(n_neighbors=15, n_jobs=-1))
    scanpy.tl.umap(adata)


def _on_cells(steps: Callable[[Any], None]) -> Staged:
    def run(X: sp.csr_matrix) -> Any:
        steps(adata := resolve_name("anndata:AnnData")(X))
        return adata

    def prepare(data: Dataset) -> Callable[[], Any]:
        run(data.X[:_WARM_UP_CELLS])
        return lambda: run(data.X)

    return Staged(prepare)


def _quality(data: Dataset, adata: Any) -> Figures:
    """The graph and the map are judged against the side's own components."""
    reduced = Dataset(adata.obsm["X_pca"], data.y, data.source)
    nearest = [row[row != i][:14] for i, row in enumerate(_listed(adata.obsp["distances"]))]
    return {
        "variance kept": float(adata.uns["pca"]["variance_ratio"].sum()),
        **search_recall(reduced, np.array(nearest)),
        **layout_quality(reduced, adata.obsm["X_umap"]),
    }


def _listed(distances: sp.csr_matrix) -> np.ndarray:
    n_cells = distances.shape[0]
    order = distances.data.reshape(n_cells, -1).argsort(axis=1)
    return np.take_along_axis(distances.indices.reshape(n_cells, -1), order, axis=1)


JOBS = [
    Job(
        "scanpy-cells",
        blended_cells,
        _on_cells(_ours),
        {"scanpy": _on_cells(_scanpy)},
        10,
        _quality,
        large=True,
    )
]
