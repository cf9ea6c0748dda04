"""scanpy's ``tl.ingest``: new cells on the map and under the labels of a reference."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from manifold_fast._graph.extension import Embedding
from manifold_fast._graph.fitted_map import FittedMap
from manifold_fast._graph.fuzzy import classes_of_points, memberships
from manifold_fast._input.labels import UNLABELLED
from manifold_fast._input.parameters import public_function
from manifold_fast._layout.sampled_placement import AttractionExtension
from manifold_fast._search.points import find_points
from manifold_fast._types import Count, FloatArray, IndexArray, Rows
from manifold_fast.scanpy._neighbors import StoredNeighbors, representation
from manifold_fast.scanpy._shared_genes import shared_expression, shared_scores
from manifold_fast.stochastic._umap import UMAP


@public_function
def ingest(
    adata: AnnData,
    adata_ref: AnnData,
    *,
    obs: str | Iterable[str] | None = None,
    embedding_method: str | Iterable[str] = ("umap", "pca"),
    labeling_method: Literal["knn"] = "knn",
    neighbors_key: str | None = None,
    inplace: bool = True,
    k: Count | None = None,
    n_jobs: int | None = None,
) -> AnnData | None:
    """Give new cells the coordinates and the labels of a reference, and store their novelty.

    ``obs["novelty"]`` is the share of reference cells that fit their surroundings better. Familiar
    cells score evenly between 0 and 1, and those of a type that the reference lacks score near 1.

    Parameters
    ----------
    adata : AnnData
        The new cells, normalised as the reference is. Genes are matched by name, in any order.
    adata_ref : AnnData
        The reference, after `neighbors` and the methods of ``embedding_method``, ours or scanpy's.
    obs : str or list of str, optional
        Columns of the reference's ``obs`` to transfer by a weighted vote of the nearest cells. The
        winner's share of the vote goes to ``obs[f"{name}_confidence"]``.
    embedding_method : str or list of str, default=("umap", "pca")
        Which of ``obsm["X_umap"]`` and ``obsm["X_pca"]`` to fill.
    labeling_method : "knn"
    neighbors_key : str, optional
        The reference's graph, which names the representation and the metric. A representation
        other than PCA or ``X`` must be in the ``obsm`` of both, in one space.
    inplace : bool, default=True
        False returns a changed copy, in place of None.
    k : int, optional
        How many reference cells vote and place. The default is the graph's ``n_neighbors``.
    n_jobs : int, optional
        The number of threads. None uses the cores that the process may use.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from anndata import AnnData
    >>> from sklearn.datasets import load_digits
    >>> X, digit = load_digits(return_X_y=True)
    >>> reference, new = AnnData(X[:500], {"digit": digit[:500]}), AnnData(X[500:])
    >>> mf.scanpy.neighbors(reference)
    >>> mf.scanpy.ingest(new, reference, obs="digit", embedding_method="pca")
    >>> list(new.obs)
    ['novelty', 'digit', 'digit_confidence']
    """
    columns, methods = _as_list(obs), _as_list(embedding_method)
    if unknown := set(methods) - {"umap", "pca"}:
        raise ValueError(f"embedding_method may be 'umap' and 'pca'; got {sorted(unknown)}.")
    if missing := [name for name in columns if name not in adata_ref.obs]:
        raise ValueError(f"The reference's obs has no {missing}. It has {list(adata_ref.obs)}.")
    if "umap" in methods and "X_umap" not in adata_ref.obsm:
        raise ValueError("The reference has no X_umap. Run umap, or pass embedding_method='pca'.")
    stored = StoredNeighbors(adata_ref, neighbors_key)
    known, new, scores = _common_space(adata, adata_ref, stored)
    if "pca" in methods and (scores is None or stored.key != "X_pca"):
        scores = shared_scores(adata, adata_ref, "X_pca")[1]

    count = k or stored.n_neighbors
    points, graph = find_points(known, stored.metric(), count)
    layout = np.empty((adata_ref.n_obs, 0))
    if "umap" in methods:
        layout = representation(adata_ref, "X_umap", None)
    params = adata_ref.uns.get("umap", {}).get("params", {})
    law = UMAP(a=params.get("a"), b=params.get("b"))._force_law()
    extension = AttractionExtension(count, law)
    found = Embedding(layout[points.first_row], graph.component_labels(), extension)
    fitted = FittedMap.of(points, graph, found, np.dtype(np.float32))

    result = adata if inplace else adata.copy()
    if "pca" in methods:
        result.obsm["X_pca"] = scores
    if "umap" in methods:
        result.obsm["X_umap"] = fitted.transform(new)
    result.obs["novelty"] = fitted.novelty(new)
    if columns:
        nearest = points.query(new, count)
        weights = memberships(nearest.distances, 1)
    for name in columns:
        labels = pd.Categorical(adata_ref.obs[name])
        classes = classes_of_points(labels.codes.astype(np.int32), points)
        winners, shares = _vote(classes[nearest.indices], weights)
        result.obs[name] = pd.Categorical.from_codes(winners, dtype=labels.dtype)
        result.obs[f"{name}_confidence"] = shares
    return None if inplace else result


def _as_list(names: str | Iterable[str] | None) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def _common_space(
    adata: AnnData, reference: AnnData, stored: StoredNeighbors
) -> tuple[Rows, Rows, FloatArray | None]:
    """Reference and new cells in the graph's representation, and all new scores if that is PCA."""
    key, n_pcs = stored.key, stored.n_pcs
    if key == "X":
        known, new = shared_expression(adata, reference, np.ones(reference.n_vars))
        return known.whole(), new.whole(), None
    if key == "X_pca" or key in reference.varm:
        scores = shared_scores(adata, reference, key)
        return scores[0][:, :n_pcs].copy(), scores[1][:, :n_pcs].copy(), scores[1]
    if key not in adata.obsm:
        raise ValueError(
            f"The reference's neighbours were found in obsm[{key!r}], which the new cells lack. "
            "Add it, in the same space, or pass the neighbors_key of a graph that was built on PCA."
        )
    return representation(reference, key, n_pcs), representation(adata, key, n_pcs), None


def _vote(classes: IndexArray, weights: FloatArray) -> tuple[IndexArray, FloatArray]:
    """The heaviest class of each row, and its share of the weight. The unlabelled cannot win."""
    support = np.column_stack([np.vecdot(weights, classes == own[:, None]) for own in classes.T])
    support[classes == UNLABELLED] = 0
    best = np.arange(len(classes)), support.argmax(axis=1)
    return classes[best], np.minimum(support[best] / weights.sum(axis=1), 1)
