"""scanpy's ``pp.neighbors``, and the reading of what it stores."""

import warnings
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
import scipy.sparse as sp
from anndata import AnnData

from manifold_fast._graph.fuzzy import fuzzy_graph
from manifold_fast._input.parameters import check_count, public_function
from manifold_fast._input.rows import check_rows
from manifold_fast._search.accuracy import DEFAULT_RECALL, Recall
from manifold_fast._search.metric import Metric
from manifold_fast._search.search import neighbor_graph
from manifold_fast._spectral.affinities import checked_affinity, without_loops
from manifold_fast._types import MetricName, NonNegativeInt, Range, Rows, Seed
from manifold_fast.scanpy._expression import Expression
from manifold_fast.scanpy._pca import DEFAULT_COMPONENTS, pca


@public_function
def neighbors(
    adata: AnnData,
    n_neighbors: Annotated[int, Range(2, open_high=True)] = 15,
    n_pcs: NonNegativeInt | None = None,
    *,
    use_rep: str | None = None,
    knn: Literal[True] = True,
    method: Literal["umap"] = "umap",
    metric: MetricName = "euclidean",
    metric_kwds: Mapping[str, Any] | None = None,
    random_state: Seed = 0,
    key_added: str | None = None,
    copy: bool = False,
    recall: Recall = DEFAULT_RECALL,
    n_jobs: int | None = None,
) -> AnnData | None:
    """Store the graph in ``obsp["distances"]``, ``obsp["connectivities"]``, ``uns["neighbors"]``.

    Parameters
    ----------
    adata : AnnData
    n_neighbors : int, default=15
        The size of a neighbourhood, the cell itself included. It is cut down to all cells.
    n_pcs : int, optional
        How many leading columns of the representation to use. 0 means ``X``.
    use_rep : str, optional
        "X" or a key of ``obsm``. The default is ``X`` for up to 50 genes, and otherwise "X_pca",
        which is computed if it is missing.
    knn, method
        Only scanpy's defaults are accepted: the weights are UMAP's, on the nearest neighbours.
    metric : str or callable, default="euclidean"
        As in `neighbor_graph`.
    metric_kwds : dict, optional
        The metric's parameters.
    random_state
        Changes nothing: the search is deterministic.
    key_added : str, optional
        The key in ``uns``, and a prefix for those in ``obsp``.
    copy : bool, default=False
        Return a changed copy, in place of None.
    recall : float, default=0.99
        The share of the true neighbours that the search must find, from 20,000 cells. 1 is exact.
    n_jobs : int, optional
        The number of threads. None uses the cores that the process may use.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from anndata import AnnData
    >>> from sklearn.datasets import load_iris
    >>> adata = AnnData(load_iris().data)
    >>> mf.scanpy.neighbors(adata)
    >>> sorted(adata.obsp)
    ['connectivities', 'distances']
    """
    adata = adata.copy() if copy else adata
    if n_neighbors > adata.n_obs:
        message = f"n_neighbors={n_neighbors} is cut down to the {adata.n_obs} cells."
        warnings.warn(message, stacklevel=3)
        n_neighbors = adata.n_obs
    rows, arguments = computed_representation(adata, use_rep, n_pcs), dict(metric_kwds or {})
    graph = neighbor_graph(
        rows, n_neighbors - 1, metric=metric, metric_params=arguments, recall=recall
    )
    key = key_added or "neighbors"
    prefix = "" if key == "neighbors" else f"{key}_"  # scanpy reads that key without a prefix.
    adata.obsp[f"{prefix}distances"] = sp.csr_matrix(graph.to_sparse())
    adata.obsp[f"{prefix}connectivities"] = sp.csr_matrix(fuzzy_graph(graph).sorted_indices())
    adata.uns[key] = {
        "connectivities_key": f"{prefix}connectivities",
        "distances_key": f"{prefix}distances",
        "params": stored_parameters(
            n_neighbors=n_neighbors,
            method=method,
            random_state=random_state,
            metric=metric,
            metric_kwds=arguments or None,
            use_rep=use_rep,
            n_pcs=n_pcs,
        ),
    }
    return adata if copy else None


def stored_parameters(**parameters: object) -> dict[str, object]:
    """The parameters for ``uns``, without None and generators, which a file cannot hold."""
    return {
        name: value
        for name, value in parameters.items()
        if not isinstance(value, np.random.RandomState | np.random.Generator | None)
    }


def representation_key(adata: AnnData, use_rep: str | None, n_pcs: int | None) -> str:
    """The key of ``obsm`` that scanpy's rule picks, or "X"."""
    return use_rep or ("X" if n_pcs == 0 or adata.n_vars <= DEFAULT_COMPONENTS else "X_pca")


def representation(adata: AnnData, key: str, n_pcs: int | None) -> Rows:
    """The checked rows of ``X``, or of the first ``n_pcs`` columns of an entry of ``obsm``."""
    if key == "X":
        return Expression.of(adata).whole()
    if key not in adata.obsm:
        raise ValueError(f"There is no obsm[{key!r}]. Compute it first, or use {list(adata.obsm)}.")
    rows = check_rows(adata.obsm[key], name=f"obsm[{key!r}]")
    if n_pcs is None:
        return rows
    check_count("n_pcs", n_pcs, rows.shape[1], f"the {rows.shape[1]} columns of obsm[{key!r}]")
    return check_rows(rows[:, :n_pcs])


def computed_representation(adata: AnnData, use_rep: str | None, n_pcs: int | None) -> Rows:
    """As `representation`, after a PCA if the default one is missing."""
    key = representation_key(adata, use_rep, n_pcs)
    if use_rep is None and key == "X_pca" and key not in adata.obsm:
        pca(adata, n_pcs)
    return representation(adata, key, n_pcs)


class StoredNeighbors:
    """The record of a neighbour graph in ``uns``, whether ours, scanpy's or another tool's."""

    def __init__(self, adata: AnnData, key: str | None) -> None:
        if (key := key or "neighbors") not in adata.uns:
            raise ValueError(f"There is no uns[{key!r}]. Run neighbors first.")
        self._adata, self._record = adata, adata.uns[key]
        self._params = params = self._record.get("params", {})
        self.n_neighbors = int(params.get("n_neighbors", 15))
        self.n_pcs: int | None = params.get("n_pcs")
        self.key = representation_key(adata, params.get("use_rep"), self.n_pcs)

    def metric(self) -> Metric:
        arguments = dict(self._params.get("metric_kwds", {}))
        return Metric.of(self._params.get("metric", "euclidean"), arguments)

    def connectivities(self) -> sp.csr_array:
        """The weights: symmetric, in float64, and without loops."""
        key = self._record.get("connectivities_key", "connectivities")
        if key not in self._adata.obsp:
            raise ValueError(f"There is no obsp[{key!r}]. Run neighbors first.")
        weights = check_rows(sp.csr_array(self._adata.obsp[key]), name=f"obsp[{key!r}]")
        weights = sp.csr_array(without_loops(checked_affinity(weights)))
        if not weights.nnz:
            raise ValueError(f"obsp[{key!r}] links none of these cells. Run neighbors again.")
        return weights
