"""scanpy's ``pp.pca``."""

from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any, Literal

import numpy as np
from anndata import AnnData

from manifold_fast._input.parameters import check_count, public_function
from manifold_fast._linalg.centred_rows import project
from manifold_fast._linalg.moments import Moments
from manifold_fast._linalg.principal_axes import axes_of_moments, principal_axes
from manifold_fast._types import Count, Data, FloatArray, IndexArray, Rows, Seed
from manifold_fast.scanpy._expression import Expression, stack

#: scanpy's default number of components. With no more genes than this, it skips PCA.
DEFAULT_COMPONENTS = 50
# Above this many genes, their scatter matrix is likely to be larger than the cells.
_MOST_STREAMED_GENES = 5000
_CHUNK_SIZE = 6000


@public_function
def pca(
    data: AnnData,
    n_comps: Count | None = None,
    *,
    layer: str | None = None,
    zero_center: bool = True,
    svd_solver: str | None = None,
    chunked: bool = False,
    chunk_size: Count | None = None,
    random_state: Seed = 0,
    mask_var: Literal["auto"] | Data = "auto",
    use_highly_variable: bool | None = None,
    dtype: Any = "float32",
    key_added: str | None = None,
    copy: bool = False,
    n_jobs: int | None = None,
) -> AnnData | None:
    """Store principal components in ``obsm["X_pca"]``, ``varm["PCs"]`` and ``uns["pca"]``.

    Parameters
    ----------
    data : AnnData
        Its matrix may be dense, sparse or backed by a file.
    n_comps : int, optional
        The default is 50, or one less than the number of cells or of genes if that is fewer.
    layer : str, optional
        The layer to read in place of ``X``.
    zero_center : bool, default=True
        False gives the truncated SVD of the matrix as it is.
    svd_solver, random_state
        Change nothing: the solver always converges, and is deterministic.
    chunked : bool, default=False
        Read ``chunk_size`` cells at a time, as a backed matrix always is. The result is the same.
    chunk_size : int, optional
    mask_var : str, array of bool or None, default="auto"
        The genes to use, or a column of ``var`` that marks them. None is all, and "auto" is
        ``"highly_variable"`` if there is such a column.
    use_highly_variable : bool, optional
        scanpy's older form of ``mask_var="highly_variable"`` and ``mask_var=None``.
    dtype : dtype, default="float32"
        The type of the scores.
    key_added : str, optional
        One key for all three slots.
    copy : bool, default=False
        Return a changed copy, in place of None.
    n_jobs : int, optional
        The number of threads. None uses the cores that the process may use.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from anndata import AnnData
    >>> from sklearn.datasets import load_digits
    >>> adata = AnnData(load_digits().data)
    >>> mf.scanpy.pca(adata, 10)
    >>> adata.obsm["X_pca"].shape, adata.varm["PCs"].shape
    ((1797, 10), (64, 10))
    """
    adata = data.copy() if copy else data
    mask_var = _resolved_mask(adata, mask_var, use_highly_variable)
    genes = _marked_genes(adata, mask_var)
    side = min(adata.n_obs, len(genes))
    n_comps = min(DEFAULT_COMPONENTS, side - 1) if n_comps is None else n_comps
    check_count("n_comps", n_comps, side, f"{adata.n_obs} cells and {len(genes)} genes")
    expression = Expression.of(
        adata, layer, genes, chunk_size or (_CHUNK_SIZE if chunked else None)
    )
    scores, axes, total = decompose([expression], n_comps, zero_center)

    loadings = np.zeros((adata.n_vars, n_comps))
    loadings[genes] = axes
    variance = scores.var(axis=0, ddof=1, dtype=np.float64)
    is_by_variability = isinstance(mask_var, str) and mask_var == "highly_variable"
    params = {
        "zero_center": zero_center,
        "use_highly_variable": is_by_variability,
        "mask_var": mask_var
        if mask_var is None or isinstance(mask_var, str)
        else np.array(mask_var),
    }
    adata.obsm[key_added or "X_pca"] = scores.astype(dtype, copy=False)
    adata.varm[key_added or "PCs"] = loadings
    adata.uns[key_added or "pca"] = {
        "params": params if layer is None else params | {"layer": layer},
        "variance": variance,
        "variance_ratio": variance / (total or 1),
    }
    return adata if copy else None


def _resolved_mask(adata: AnnData, mask: Data, use_highly_variable: bool | None) -> Data:
    if not (isinstance(mask, str) and mask == "auto"):
        if use_highly_variable is not None:
            raise ValueError("Pass mask_var or use_highly_variable, not both.")
        return mask
    if use_highly_variable is None:
        use_highly_variable = "highly_variable" in adata.var
    return "highly_variable" if use_highly_variable else None


def _marked_genes(adata: AnnData, mask: Data) -> IndexArray:
    if mask is None:
        return np.arange(adata.n_vars)
    if isinstance(mask, str) and mask not in adata.var:
        raise ValueError(f"There is no var[{mask!r}] to choose the genes by.")
    marks = np.array(list(adata.var[mask] if isinstance(mask, str) else mask))
    if marks.dtype != bool or marks.shape != (adata.n_vars,):
        raise ValueError(f"mask_var must be True or False for each of the {adata.n_vars} genes.")
    return np.flatnonzero(marks)


def decompose(
    parts: list[Expression], count: int, zero_center: bool = True
) -> tuple[FloatArray, FloatArray, float]:
    """The scores of all parts' cells, the axes as columns, and the total variance of the genes."""

    def about_origin(rows: Rows) -> Rows:  # With their mirror images, the rows have a mean of zero.
        return rows if zero_center else stack([rows, -rows])

    def read() -> Iterator[Rows]:
        return (rows for part in parts for rows in part.blocks())

    blocks: Iterable[Rows]
    if any(part.block_size for part in parts) and len(parts[0].genes) <= _MOST_STREAMED_GENES:
        moments = reduce(Moments.merge, (Moments.of(about_origin(rows)) for rows in read()))
        found, blocks = axes_of_moments(moments, count), read()
    else:
        blocks = [whole := stack(list(read()))]
        found = principal_axes(about_origin(whole), count)
    scores = np.vstack([project(rows, found.mean, found.axes) for rows in blocks])
    squares = found.norm**2
    if not zero_center:
        sums = sum(rows.astype(np.float64).sum(axis=0) for rows in read())
        squares = squares / 2 - np.square(sums).sum() / len(scores)
    return scores, found.axes, squares / max(len(scores) - 1, 1)
