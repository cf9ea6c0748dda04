"""The complete graph of distances among the training rows, as the scaling methods read it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from manifold_fast._caching import Caching
from manifold_fast._input.duplicates import hash_rows
from manifold_fast._input.memory import require_memory
from manifold_fast._input.precomputed import check_distance_matrix, refuse_negative
from manifold_fast._input.rows import private_copy
from manifold_fast._search.fingerprints import may_be_far_from_itself
from manifold_fast._search.metric import Metric
from manifold_fast._search.pairwise import pairwise_distances
from manifold_fast._types import FloatArray, IndexArray, Rows, Shape

USE_LANDMARKS = "ClassicalMDS(n_landmarks=500) and Isomap(n_landmarks=500) need linear memory."
# Bounds the distances that are held at once for rows that are only being placed.
_BLOCK_ENTRIES = 2**22


@dataclass(eq=False)
class Dissimilarities(Caching):
    """A private copy of the rows, which are the distances if the metric is precomputed."""

    rows: Annotated[Rows, Shape("rows", "features", finite=lambda own: not own.metric.allows_nan)]
    metric: Metric

    @classmethod
    def of(cls, rows: Rows, metric: Metric) -> "Dissimilarities":
        if metric.is_precomputed:
            rows = check_distance_matrix(require_dense(rows))
        return cls(private_copy(rows), metric.fitted_to(rows))

    def __len__(self) -> int:
        return self.rows.shape[0]

    @cached_property
    def matrix(self) -> FloatArray:
        """The distances among all rows."""
        if self.metric.is_precomputed:
            return self.rows
        n_bytes = len(self) ** 2 * self.rows.dtype.itemsize
        require_memory(n_bytes, f"The distance matrix of {len(self):,} rows", USE_LANDMARKS)
        return self._measure(self.rows, self.rows)

    def among(self, chosen: IndexArray) -> FloatArray:
        if self.metric.is_precomputed:
            return self.rows[np.ix_(chosen, chosen)]
        return self._measure(self.rows[chosen], self.rows[chosen])

    def map_blocks(
        self,
        place: Callable[[FloatArray], FloatArray],
        queries: Rows,
        chosen: IndexArray | None = None,
    ) -> FloatArray:
        """Apply ``place`` to the distances from new rows to all or some of the training rows."""
        columns = slice(None) if chosen is None else chosen
        if is_given := self.metric.is_precomputed:
            refuse_negative(require_dense(queries))
        references = None if is_given else self.rows[columns]
        step = max(_BLOCK_ENTRIES // len(self if chosen is None else chosen), 1)
        blocks = (queries[start : start + step] for start in range(0, queries.shape[0], step))
        return np.vstack(
            [
                place(block[:, columns] if is_given else self._measure(block, references))
                for block in blocks
            ]
        )

    def _measure(self, left: Rows, right: Rows) -> FloatArray:
        distances = pairwise_distances(left, right, self.metric)
        if self.metric.is_angular or may_be_far_from_itself(self.metric):
            if self.metric.allows_nan:  # Rows that differ only by their gaps are not one point.
                np.maximum(distances, np.finfo(distances.dtype).tiny, out=distances)
            distances[hash_rows(left)[:, None] == hash_rows(right)] = 0
        if not np.isfinite(distances.max()):
            raise ValueError(
                f"The metric {self.metric.name!r} gives NaN or infinity for some of these rows. "
                "Drop or rescale them, or choose another metric."
            )
        return distances


def require_dense(distances: Rows) -> FloatArray:
    if not isinstance(distances, np.ndarray):
        raise TypeError(
            "A sparse matrix of distances leaves out pairs that scaling needs. Pass a dense one, "
            "in which MDS reads NaN as missing, or use Isomap."
        )
    return distances
