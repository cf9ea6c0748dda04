"""Nyström's extension for new rows that come as affinities to the training rows."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from manifold_fast._spectral.eigenmaps import degrees_of
from manifold_fast._types import FloatArray, IndexArray, Rows, Shape


@dataclass(frozen=True, eq=False)
class GivenAffinity:
    """The solution on the training rows, which are also the columns of new ones."""

    pieces: Annotated[IndexArray, Shape("features", below="rows")]
    layout: Annotated[FloatArray, Shape("features", "components")]
    extension: Annotated[FloatArray, Shape("features", "components")]

    def extend(self, rows: Rows) -> FloatArray:
        """Each row stays in the piece of its strongest link. One with no links goes to zero."""
        if self.pieces.any():
            rows, own = rows.copy(), self.pieces[rows.argmax(axis=1)]
            if isinstance(rows, np.ndarray):
                rows *= self.pieces == own[:, None]
            else:
                rows.data *= self.pieces[rows.indices] == np.repeat(own, np.diff(rows.indptr))
        totals = degrees_of(rows)
        return (rows @ self.extension) / np.where(totals > 0, totals, 1)[:, None]
