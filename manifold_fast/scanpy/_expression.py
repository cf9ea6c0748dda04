"""Reads chosen genes of an expression matrix, which may be in memory or in a file."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp
from anndata import AnnData
from anndata.abc import CSCDataset

from manifold_fast._input.rows import BadValueError, check_rows, dense
from manifold_fast._types import Data, IndexArray, Rows

# A block of a file has this many entries, zeros included.
_BLOCK_ENTRIES = 2**26


@dataclass(frozen=True, eq=False)
class Expression:
    """The cells by some of the genes, in the order of ``genes``."""

    matrix: Data
    genes: IndexArray
    #: The cells that are read at once. None reads all.
    block_size: int | None

    @classmethod
    def of(
        cls,
        adata: AnnData,
        layer: str | None = None,
        genes: IndexArray | None = None,
        block_size: int | None = None,
    ) -> Self:
        if layer is not None and layer not in adata.layers:
            raise ValueError(f"There is no layer {layer!r}. The layers are {list(adata.layers)}.")
        matrix = adata.X if layer is None else adata.layers[layer]
        if matrix is None:
            raise ValueError("This AnnData has no expression matrix: its X is None.")
        genes = np.arange(adata.n_vars) if genes is None else genes
        if isinstance(matrix, CSCDataset):  # Any block of its cells would read the whole file.
            matrix = matrix.to_memory()
        if not (isinstance(matrix, np.ndarray) or sp.issparse(matrix)):
            block_size = block_size or _BLOCK_ENTRIES // adata.n_vars + 1
        return cls(matrix, genes, block_size)

    def blocks(self) -> Iterator[Rows]:
        """Checked rows, which may share the matrix's memory."""
        n_cells, n_genes = self.matrix.shape
        takes_all = np.array_equal(self.genes, np.arange(n_genes))
        for start in range(0, n_cells, size := self.block_size or n_cells):
            block = self.matrix if size >= n_cells else self.matrix[start : start + size]
            if not (isinstance(block, np.ndarray) or sp.issparse(block)):
                block = block.compute() if hasattr(block, "compute") else block[:]
            try:
                yield check_rows(block if takes_all else block[:, self.genes])
            except BadValueError as error:
                gene = int(self.genes[error.column])  # type: ignore[call-overload]
                raise BadValueError("X", error.problem, start + error.row, gene) from None

    def whole(self) -> Rows:
        return stack(list(self.blocks()))


def stack(blocks: list[Rows]) -> Rows:
    """The rows of all blocks, which are sparse only if all blocks are. One block is not copied."""
    if len(blocks) == 1:
        return blocks[0]
    if all(map(sp.issparse, blocks)):
        return sp.vstack(blocks, "csr")
    return np.vstack([dense(rows) for rows in blocks])
