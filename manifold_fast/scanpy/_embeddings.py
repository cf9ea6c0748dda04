"""scanpy's ``tl.umap``, ``tl.tsne`` and ``tl.diffmap``."""

from typing import Annotated, Literal

import numpy as np
import scipy.sparse as sp
from anndata import AnnData
from sklearn.utils import check_random_state

from manifold_fast._graph.laplacian import degrees_of
from manifold_fast._input.parameters import check_parameters, public_function
from manifold_fast._layout.graph_layout import default_epochs, embed_graph
from manifold_fast._layout.initialization import Init
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import Points
from manifold_fast._search.search import NeighborSearch
from manifold_fast._spectral.eigenmaps import graph_eigenvectors
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    MetricName,
    NonNegative,
    NonNegativeInt,
    Positive,
    Range,
    Seed,
)
from manifold_fast.scanpy._neighbors import (
    StoredNeighbors,
    computed_representation,
    representation,
    stored_parameters,
)
from manifold_fast.stochastic._tsne import TSNE
from manifold_fast.stochastic._umap import UMAP

# The spread of a group's cells about its place in PAGA, as a share of the spread of the groups.
_PAGA_SPREAD = 0.05
# As in scanpy. With its wide min_dist, fewer keep fewer neighbours than it does.
_LEAST_EPOCHS = 200


@public_function
def umap(
    adata: AnnData,
    *,
    min_dist: NonNegative = 0.5,
    spread: Positive = 1.0,
    n_components: Count = 2,
    maxiter: NonNegativeInt | None = None,
    alpha: Positive = 1.0,
    gamma: NonNegative = 1.0,
    negative_sample_rate: NonNegativeInt = 5,
    init_pos: str | Data = "auto",
    random_state: Seed = 0,
    a: Positive | None = None,
    b: Positive | None = None,
    method: Literal["umap"] = "umap",
    key_added: str | None = None,
    neighbors_key: str | None = "neighbors",
    copy: bool = False,
    n_jobs: int | None = None,
) -> AnnData | None:
    """Store a UMAP layout of the stored connectivities in ``obsm["X_umap"]`` and ``uns["umap"]``.

    Parameters
    ----------
    adata : AnnData
        With a graph from `neighbors`, or from any tool that fills the same slots.
    min_dist, spread, n_components, negative_sample_rate, a, b, random_state
        As in `UMAP`, but with scanpy's defaults.
    maxiter, alpha, gamma
        The ``n_epochs``, ``learning_rate`` and ``repulsion_strength`` of `UMAP`. The default has
        at least 200 epochs.
    init_pos : str or array, default="auto"
        "pca", "spectral", "random", "paga", a key of ``obsm``, or coordinates. "auto" is "pca" of
        the graph's representation if that is in ``obsm``, and otherwise "spectral".
    method : "umap"
    key_added : str, optional
        One key for both slots.
    neighbors_key : str, default="neighbors"
        The ``key_added`` of `neighbors`.
    copy : bool, default=False
        Return a changed copy, in place of None.
    n_jobs : int, optional
        The number of threads. None uses the cores that the process may use.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from anndata import AnnData
    >>> from sklearn.datasets import load_iris
    >>> adata = AnnData(load_iris().data)
    >>> mf.scanpy.neighbors(adata)
    >>> mf.scanpy.umap(adata)
    >>> adata.obsm["X_umap"].shape
    (150, 2)
    """
    adata = adata.copy() if copy else adata
    model = UMAP(
        min_dist=min_dist,
        spread=spread,
        repulsion_strength=gamma,
        negative_sample_rate=negative_sample_rate,
        a=a,
        b=b,
    )
    check_parameters(model)
    law, stored = model._force_law(), StoredNeighbors(adata, neighbors_key)
    weights = stored.connectivities()
    weights = (weights / weights.data.max()).astype(np.float32)
    init, has_rows = _initialization(adata, init_pos, random_state), stored.key in adata.obsm
    if isinstance(init, str) and (init == "pca" or (init == "auto" and has_rows)):
        rows = representation(adata, stored.key, stored.n_pcs)
        init, search = "pca", NeighborSearch(rows, Metric())
    else:
        init = "spectral" if isinstance(init, str) and init == "auto" else init
        search = NeighborSearch(weights, Metric("precomputed"))
    cells = np.arange(adata.n_obs, dtype=np.int32)
    adata.obsm[key_added or "X_umap"] = embed_graph(
        Points(search, cells, cells),
        weights,
        law,
        init,
        n_components,
        n_epochs=max(default_epochs(adata.n_obs), _LEAST_EPOCHS) if maxiter is None else maxiter,
        learning_rate=alpha,
        random_state=random_state,
    )
    params = stored_parameters(a=law.a / spread ** (2 * law.b), b=law.b, random_state=random_state)
    adata.uns[key_added or "umap"] = {"params": params}
    return adata if copy else None


def _initialization(adata: AnnData, init: Data, seed: Seed) -> Init | Literal["auto"]:
    if not isinstance(init, str):
        return "auto" if init is None else init
    if init in ("auto", "pca", "spectral", "random"):
        return init  # type: ignore[return-value]
    return _paga_positions(adata, seed) if init == "paga" else representation(adata, init, None)


def _paga_positions(adata: AnnData, seed: Seed) -> FloatArray:
    if "pos" not in (paga := adata.uns.get("paga", {})):
        raise ValueError("There is no uns['paga']['pos']. Run scanpy's tl.paga and pl.paga first.")
    places = np.asarray(paga["pos"])
    noise = check_random_state(seed).standard_normal((adata.n_obs, places.shape[1]))
    return places[adata.obs[paga["groups"]].cat.codes] + _PAGA_SPREAD * places.std(axis=0) * noise


@public_function
def tsne(
    adata: AnnData,
    n_pcs: NonNegativeInt | None = None,
    *,
    n_components: Count = 2,
    use_rep: str | None = None,
    perplexity: Positive = 30,
    metric: MetricName = "euclidean",
    early_exaggeration: Positive = 12,
    learning_rate: Positive | Literal["auto"] = "auto",
    random_state: Seed = 0,
    key_added: str | None = None,
    copy: bool = False,
    n_jobs: int | None = None,
) -> AnnData | None:
    """Store a t-SNE map in ``obsm["X_tsne"]`` and ``uns["tsne"]``.

    Parameters
    ----------
    adata : AnnData
    n_pcs, use_rep
        The representation, as in `neighbors`.
    n_components, perplexity, metric, early_exaggeration, learning_rate, random_state, n_jobs
        As in `TSNE`.
    key_added : str, optional
        One key for both slots.
    copy : bool, default=False
        Return a changed copy, in place of None.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from anndata import AnnData
    >>> from sklearn.datasets import load_iris
    >>> mf.scanpy.tsne(AnnData(load_iris().data), copy=True).obsm["X_tsne"].shape
    (150, 2)
    """
    adata = adata.copy() if copy else adata
    params = {
        "n_components": n_components,
        "perplexity": perplexity,
        "early_exaggeration": early_exaggeration,
        "learning_rate": learning_rate,
        "metric": metric,
        "random_state": random_state,
    }
    model = TSNE().set_params(**params).fit(computed_representation(adata, use_rep, n_pcs))
    adata.obsm[key_added or "X_tsne"] = model.embedding_
    adata.uns[key_added or "tsne"] = {"params": stored_parameters(**params, use_rep=use_rep)}
    return adata if copy else None


@public_function
def diffmap(
    adata: AnnData,
    n_comps: Annotated[int, Range(2, open_high=True)] = 15,
    *,
    neighbors_key: str | None = None,
    random_state: Seed = 0,
    copy: bool = False,
    n_jobs: int | None = None,
) -> AnnData | None:
    """Store diffusion components in ``obsm["X_diffmap"]`` and ``uns["diffmap_evals"]``.

    They are the leading eigenvectors of the symmetric, density-normalised transition matrix of the
    stored connectivities (Haghverdi et al., 2016). The first is the stationary state.

    Parameters
    ----------
    adata : AnnData
    n_comps : int, default=15
        It is cut down to one less than the number of cells.
    neighbors_key : str, optional
        The ``key_added`` of `neighbors`.
    random_state
        Changes nothing: the solver is deterministic.
    copy : bool, default=False
        Return a changed copy, in place of None.
    n_jobs : int, optional
        The number of threads. None uses the cores that the process may use.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from anndata import AnnData
    >>> from sklearn.datasets import load_iris
    >>> adata = AnnData(load_iris().data)
    >>> mf.scanpy.neighbors(adata)
    >>> mf.scanpy.diffmap(adata)
    >>> adata.obsm["X_diffmap"].shape
    (150, 15)
    """
    adata = adata.copy() if copy else adata
    weights = StoredNeighbors(adata, neighbors_key).connectivities()
    # Taking a subset of the cells can leave some without edges. Their coordinates are zero.
    linked = np.flatnonzero(densities := degrees_of(weights))
    discounts = sp.diags_array(1 / densities[linked])
    kernel = sp.csr_array(discounts @ weights[linked][:, linked] @ discounts)
    found = graph_eigenvectors(kernel, min(n_comps, len(linked) - 1))
    vectors = np.zeros((adata.n_obs, found.shape[1]), np.float32)
    vectors[linked] = np.sqrt(degrees_of(kernel))[:, None] * found
    adata.obsm["X_diffmap"] = vectors
    adata.uns["diffmap_evals"] = np.vecdot(found.T, (kernel @ found).T).astype(np.float32)
    return adata if copy else None
