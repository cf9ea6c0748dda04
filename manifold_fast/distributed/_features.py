"""Euclidean coordinates that stand in for a metric, fitted to a sample and applied to blocks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from manifold_fast._input.compact import widened
from manifold_fast._input.rows import dense
from manifold_fast._layout.rough_scores import features_under, outlier_limit
from manifold_fast._linalg.centred_rows import project
from manifold_fast._linalg.principal_axes import principal_axes
from manifold_fast._search.metric import BOOLEAN_METRICS, Metric
from manifold_fast._search.space import space_of
from manifold_fast._types import FloatArray, IndexArray, Rows
from manifold_fast.distributed._passes import Passes, results

# Centroids and axes are dense, so only the most used of a sparse matrix's columns count.
_MOST_SPARSE_COLUMNS = 2**13
# An outlier is drawn in to this many typical lengths, whose square single precision holds.
_LARGEST = 1e9
# The temporaries of a batch stay in the cache.
_BATCH_VALUES = 2**15


@dataclass(frozen=True, eq=False)
class Features:
    """Maps rows to float32 ones of a typical length of 1. Dense ones are centred."""

    mapping: Callable[[Rows], Rows]
    #: The columns that are kept of sparse rows, and what is subtracted from dense ones.
    columns: IndexArray
    centre: FloatArray
    unit: float

    @classmethod
    def for_start(cls, sample: Rows, metric: Metric) -> Self:
        """The features whose principal axes initialise a layout, as they do in memory."""
        return cls._fitted(sample, features_under(metric, sample) or widened)

    @classmethod
    def for_search(cls, sample: Rows, metric: Metric) -> Self:
        """Features that also follow the metric's weights."""
        space = space_of(metric)
        if metric.name in BOOLEAN_METRICS:
            return cls._fitted(sample, lambda rows: (rows != 0).astype(np.float32))
        if space is None or (mapping := space.map_rows) is None or metric.is_angular:
            return cls.for_start(sample, metric)
        prepare = dense if space.mixes_columns else widened
        return cls._fitted(sample, lambda rows: mapping(widened(prepare(rows))))

    @classmethod
    def _fitted(cls, sample: Rows, mapping: Callable[[Rows], Rows]) -> Self:
        rows, columns, centre = mapping(sample), np.empty(0, np.int32), np.empty(0)
        if isinstance(rows, np.ndarray):
            centre = np.quantile(rows, 0.5, axis=0, method="lower")
            sizes = np.abs(rows - centre).max(axis=1)
        else:
            used, counts = np.unique(np.r_[0, rows.indices], return_counts=True)
            columns = np.sort(used[np.argsort(-counts, kind="stable")[:_MOST_SPARSE_COLUMNS]])
            sizes = np.abs(rows.data)
        return cls(mapping, columns, centre, np.median(sizes[sizes > 0]) if sizes.any() else 1)

    def __call__(self, rows: Rows) -> Rows:
        if not len(self.columns):
            features = np.empty((rows.shape[0], len(self.centre)), np.float32)
            step = _BATCH_VALUES // rows.shape[1] + 1
            for start in range(0, len(features), step):
                batch = slice(start, start + step)
                features[batch] = self._scaled(self.mapping(rows[batch]) - self.centre)
            return features
        kept = sp.csr_array(self.mapping(rows))[:, self.columns]
        kept.data = self._scaled(kept.data).astype(np.float32)
        return kept

    def _scaled(self, values: FloatArray) -> FloatArray:
        with np.errstate(over="ignore"):
            return (values / self.unit).clip(-_LARGEST, _LARGEST)


def squared_lengths(rows: Rows) -> FloatArray:
    return np.vecdot(rows, rows) if isinstance(rows, np.ndarray) else (rows * rows).sum(axis=1)


def principal_scores(passes: Passes, sample: Rows, metric: Metric, count: int) -> FloatArray:
    """The rows along at most ``count`` principal axes of the sample, less its outliers."""
    features = Features.for_start(sample, metric)
    lengths = np.sqrt(squared_lengths(inner := features(sample)))
    inner = inner[lengths <= (outlier_limit(lengths) or np.inf)]
    found = principal_axes(inner, min(count, *inner.shape))
    tasks = passes.tasks(
        lambda piece: (piece.ids, project(features(piece.rows), found.mean, found.axes))
    )
    scores = np.zeros((len(passes.is_seen), found.axes.shape[1]), np.float32)
    for ids, block in results("Principal scores", tasks):
        scores[ids] = block
    return scores
