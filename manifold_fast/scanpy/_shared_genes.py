"""Two sets of cells on the genes that they share, and in the principal components of one."""

import warnings
from functools import cached_property

import numpy as np
from anndata import AnnData

from manifold_fast._linalg.centred_rows import project
from manifold_fast._types import FloatArray, IndexArray
from manifold_fast.scanpy._expression import Expression
from manifold_fast.scanpy._neighbors import representation
from manifold_fast.scanpy._pca import decompose

# With less of the weight than this in the shared genes, the names are probably of two kinds.
_LEAST_SHARED = 0.25
# Directions of the scores that are this small beside the largest hold only float32's rounding.
_ROUNDING = 1e-5


def shared_expression(
    adata: AnnData, reference: AnnData, weights: FloatArray, layer: str | None = None
) -> tuple[Expression, Expression]:
    """The reference and the new cells, on the genes that both have and that carry weight."""
    used = np.flatnonzero(weights)
    places = _places(adata, reference, used)
    is_shared = places >= 0
    if not is_shared.all():
        lacking = reference.var_names[used[~is_shared]]
        message = (
            f"The new cells lack {len(lacking)} of the {len(used)} genes that the reference uses, "
            f"such as {list(lacking[:3])}."
        )
        if weights[used[is_shared]].sum() < _LEAST_SHARED * weights.sum():
            raise ValueError(
                f"{message} Their var_names begin {list(adata.var_names[:3])}. Give both the same "
                "kind of names, and keep all genes of the new cells."
            )
        warnings.warn(f"{message} The shared genes stand in for them.", stacklevel=2)
    return (
        Expression.of(reference, layer, used[is_shared]),
        Expression.of(adata, layer, places[is_shared]),
    )


class SharedComponents:
    """The reference's principal components ``obsm[key]``, on the genes that the new cells have."""

    def __init__(self, adata: AnnData, reference: AnnData, key: str) -> None:
        axes_key, record_key = ("PCs", "pca") if key == "X_pca" else (key, key)
        if axes_key not in reference.varm or key not in reference.obsm:
            raise ValueError(f"The reference needs obsm[{key!r}] and varm[{axes_key!r}]. Run pca.")
        self._stored = representation(reference, key, None)
        axes = np.asarray(reference.varm[axes_key])[:, : self._stored.shape[1]]
        params = reference.uns.get(record_key, {}).get("params", {})
        weights = np.square(axes).sum(axis=1)
        if params.get("mask_var") is None and not params.get("use_highly_variable", True):
            weights += np.finfo(weights.dtype).tiny  # A silent gene may still mark a new type.
        self._sides = shared_expression(adata, reference, weights, params.get("layer"))
        self._axes = axes[self._sides[0].genes]

    @cached_property
    def scores(self) -> tuple[FloatArray, FloatArray]:
        """The reference and the new cells, in the reference's components.

        Both are projected alike. An affine map, fitted to the stored scores by least squares, then
        restores the reference's mean and what the lacking genes would have added.
        """
        known, new = map(self._projected, self._sides)
        origin, mean = known.mean(axis=0), self._stored.mean(axis=0, dtype=np.float64)
        known, new = known - origin, new - origin
        # Solving for the departure from the identity leaves alone the directions without cells.
        scatter, cross = known.T @ known, known.T @ (self._stored - mean - known)
        linear = np.eye(len(scatter)) + np.linalg.lstsq(scatter, cross, _ROUNDING**2)[0]
        dtype = self._stored.dtype
        return (known @ linear + mean).astype(dtype), (new @ linear + mean).astype(dtype)

    def joint_scores(self, count: int) -> tuple[FloatArray, FloatArray]:
        """The reference and the new cells, in the components of both together.

        The reference's own are blind to genes that only a new type expresses. They also hold more
        of its cells' noise than of others', so that every new cell looks closer than it is.
        """
        n_known = len(self._stored)
        scores = decompose(list(self._sides), min(count, n_known, len(self._axes)))[0]
        return scores[:n_known], scores[n_known:]

    def _projected(self, side: Expression) -> FloatArray:
        origin = np.zeros(len(self._axes))
        return np.vstack([project(rows, origin, self._axes, np.float64) for rows in side.blocks()])


def _places(adata: AnnData, reference: AnnData, used: IndexArray) -> IndexArray:
    """The column in ``adata`` of each used gene, or -1. Case counts only where it has to."""
    if adata.var_names.equals(reference.var_names):
        return used
    names, wanted = adata.var_names.astype(str), reference.var_names[used].astype(str)
    repeated = names[names.duplicated()].union(
        reference.var_names[reference.var_names.duplicated()]
    )
    if len(ambiguous := wanted.intersection(repeated)):
        raise ValueError(
            f"Genes are matched by name, and {list(ambiguous[:3])} name several. Call "
            "var_names_make_unique() on both sets of cells."
        )
    folded = names.str.upper()
    is_spare = ~(folded.duplicated(keep=False) | names.isin(reference.var_names))
    by_name = {name: i for i, name in enumerate(names)}
    by_folded = {folded[i]: i for i in np.flatnonzero(is_spare)}
    return np.array([by_name.get(name, by_folded.get(name.upper(), -1)) for name in wanted], int)
