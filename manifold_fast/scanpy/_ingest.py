"""scanpy's ``tl.ingest``: new cells on the map and under the labels of a reference."""

from collections.abc import Iterable
from functools import cache, partial
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from manifold_fast._graph.extension import Embedding
from manifold_fast._graph.fitted_map import FittedMap, Spacing
from manifold_fast._graph.fuzzy import classes_of_points, memberships
from manifold_fast._input.labels import UNLABELLED
from manifold_fast._input.parameters import public_function
from manifold_fast._layout.sampled_placement import AttractionExtension
from manifold_fast._search.points import find_points
from manifold_fast._types import Count, FloatArray, IndexArray, Rows
from manifold_fast.scanpy._neighbors import StoredNeighbors, representation
from manifold_fast.scanpy._shared_genes import SharedComponents, shared_expression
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
    Where the graph was built on PCA, it is measured in the components of both sets together.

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
    count, is_pca = k or stored.n_neighbors, stored.key in ("X_pca", *adata_ref.varm)
    components = cache(partial(SharedComponents, adata, adata_ref))
    if is_pca:
        known, new = (side[:, : stored.n_pcs].copy() for side in components(stored.key).scores)
    else:
        known, new = _given_space(adata, adata_ref, stored)
    fitted = _fitted_map(known, stored, count, adata_ref if "umap" in methods else None)
    coordinates = {
        f"X_{method}": fitted.transform(new) if method == "umap" else components("X_pca").scores[1]
        for method in methods
    }
    if is_pca:
        joint_known, joint_new = components(stored.key).joint_scores(known.shape[1])
        novelty = _fitted_map(joint_known, stored, count).novelty(joint_new)
    else:
        novelty = fitted.novelty(new)

    result = adata if inplace else adata.copy()
    result.obs["novelty"] = novelty
    result.obsm.update(coordinates)
    points = fitted.points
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


def _given_space(adata: AnnData, reference: AnnData, stored: StoredNeighbors) -> tuple[Rows, Rows]:
    """The reference and the new cells in a representation that is not PCA."""
    key, n_pcs = stored.key, stored.n_pcs
    if key == "X":
        known, new = shared_expression(adata, reference, np.ones(reference.n_vars))
        return known.whole(), new.whole()
    if key not in adata.obsm:
        raise ValueError(
            f"The reference's neighbours were found in obsm[{key!r}], which the new cells lack. "
            "Add it, in the same space, or pass the neighbors_key of a graph that was built on PCA."
        )
    return representation(reference, key, n_pcs), representation(adata, key, n_pcs)


def _fitted_map(
    rows: Rows, stored: StoredNeighbors, count: int, mapped: AnnData | None = None
) -> FittedMap:
    """The reference's rows, with the UMAP of ``mapped`` or else with a map of no axes."""
    layout: FloatArray = np.empty((rows.shape[0], 0))
    params = {}
    if mapped is not None:
        layout = representation(mapped, "X_umap", None)
        params = mapped.uns.get("umap", {}).get("params", {})
    points, graph = find_points(rows, stored.metric(), count)
    extension = AttractionExtension(count, UMAP(a=params.get("a"), b=params.get("b"))._force_law())
    found = Embedding(layout[points.first_row], graph.component_labels(), extension)
    return FittedMap.of(points, Spacing.of(graph), found, np.dtype(np.float32))


def _vote(classes: IndexArray, weights: FloatArray) -> tuple[IndexArray, FloatArray]:
    """The heaviest class of each row, and its share of the weight. The unlabelled cannot win."""
    support = np.column_stack([np.vecdot(weights, classes == own[:, None]) for own in classes.T])
    support[classes == UNLABELLED] = 0
    best = np.arange(len(classes)), support.argmax(axis=1)
    return classes[best], np.minimum(support[best] / weights.sum(axis=1), 1)
