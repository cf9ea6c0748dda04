"""The data and its embedding as two metric spaces, read a block of distances at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.utils import check_random_state

from manifold_fast import _native
from manifold_fast._input.centring import centred, power_of_two, robust_centre
from manifold_fast._input.mixed_table import check_rows_under
from manifold_fast._input.precomputed import check_distance_matrix
from manifold_fast._input.rows import check_rows
from manifold_fast._search.layout import table
from manifold_fast._search.metric import Metric
from manifold_fast._search.pairwise import pairwise_distances
from manifold_fast._search.ties import hash_order, nearest_others, paired_order
from manifold_fast._types import Data, FloatArray, IndexArray, MetricName, Rows, Seed

# Each block reads all rows anew, so it needs enough queries to pay for that.
_BLOCK_QUERIES = 256
_MOST_BLOCK_ENTRIES = 2**24


@dataclass(frozen=True)
class Side:
    """One of the two spaces, and the rows in it that are judged."""

    rows: Rows
    metric: Metric
    points: IndexArray
    #: The rows and the metric of the other space.
    other: tuple[Rows, Metric]

    @property
    def n_rows(self) -> int:
        return self.rows.shape[0]

    def parts(self) -> Iterator[slice]:
        step = int(np.clip(_MOST_BLOCK_ENTRIES // self.n_rows, 1, _BLOCK_QUERIES))
        return (slice(start, start + step) for start in range(0, len(self.points), step))

    def distances(self, part: slice) -> FloatArray:
        """The distances from a part of the judged rows to all rows."""
        chosen = self.rows[self.points[part]]
        if self.metric.is_precomputed:
            return chosen.astype(np.float64, copy=False)
        return pairwise_distances(chosen, self.rows, self.metric, np.float64)

    def judged_distances(self) -> FloatArray:
        """The distances among the judged rows."""
        if self.metric.is_precomputed:
            return self.rows[np.ix_(self.points, self.points)].astype(np.float64, copy=False)
        chosen = self.rows[self.points]
        return pairwise_distances(chosen, chosen, self.metric, np.float64)

    def neighbors(self, n_neighbors: int) -> IndexArray:
        """The nearest other rows of each judged row."""
        return nearest_others(self.rows, self.metric, self.tie_order, self.points, n_neighbors)

    @cached_property
    def tie_order(self) -> IndexArray:
        """The order in which tied rows are listed."""
        return paired_order(self.rows, self.metric, *self.other)

    def count_ahead(self, targets: IndexArray) -> tuple[IndexArray, IndexArray]:
        """For each judged row's targets, how many other rows are nearer, and how many tie."""
        n_nearer, n_tied = np.empty_like(targets), np.empty_like(targets)
        if self.metric.name == "euclidean" and isinstance(rows := self.rows, np.ndarray):
            centre = robust_centre(rows)
            unit = power_of_two(
                np.maximum(rows.max(axis=0) - centre, centre - rows.min(axis=0)).max()
            )
            coarse = centred(rows, centre, unit, np.float32)
            _native.kernels.rank_euclidean_targets(
                table(rows), coarse, unit, self.points, targets, n_nearer, n_tied
            )
            return n_nearer, n_tied
        for part in self.parts():
            _native.kernels.rank_targets(
                self.distances(part), self.points[part], targets[part], n_nearer[part], n_tied[part]
            )
        return n_nearer, n_tied


def pair(
    X: Data, Y: Data, metric: MetricName, sample_size: int | None, random_state: Seed
) -> tuple[Side, Side]:
    resolved = Metric.of(metric)
    rows = check_rows_under(metric, X, min_rows=3)
    n_rows, coordinates = rows.shape[0], check_embedding(Y, rows.shape[0])
    if resolved.is_precomputed:
        if not isinstance(rows, np.ndarray):
            raise ValueError("Quality is judged on all distances, so pass them as a dense matrix.")
        rows = check_distance_matrix(rows)
    points = judged_rows(n_rows, sample_size, random_state)
    data, embedding = (rows, resolved.fitted_to(rows)), (coordinates, Metric())
    return Side(*data, points, embedding), Side(*embedding, points, data)


def check_embedding(Y: Data, n_rows: int) -> Rows:
    coordinates = check_rows(Y, name="Y")
    if coordinates.shape[0] != n_rows:
        raise ValueError(f"X has {n_rows} rows and its embedding has {coordinates.shape[0]}.")
    return coordinates


def map_neighbors(coordinates: Rows, n_neighbors: int) -> IndexArray:
    """The nearest other rows of every row of a map."""
    order, everyone = hash_order(coordinates, Metric()), np.arange(coordinates.shape[0])
    return nearest_others(coordinates, Metric(), order, everyone, n_neighbors)


def judged_rows(n_rows: int, sample_size: int | None, random_state: Seed) -> IndexArray:
    rows = np.arange(n_rows, dtype=np.int32)
    if sample_size is None or sample_size >= n_rows:
        return rows
    return np.sort(check_random_state(random_state).choice(rows, sample_size, replace=False))


def summary(values: FloatArray, per_point: bool) -> float | FloatArray:
    return values if per_point else float(values.mean())
