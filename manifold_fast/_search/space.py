"""Metrics as the kernels see them: one of a few norms, between rows that may be mapped first."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._input.centring import power_of_two
from manifold_fast._input.rows import dense
from manifold_fast._search.metric import Metric
from manifold_fast._types import FloatArray, Rows

if TYPE_CHECKING:
    from bindings import Table

# With this share of entries stored, a dense copy is searched faster and is hardly larger.
_DENSE_SHARE = 0.15
_SAMPLE_ROWS = 64


class Norm(IntEnum):
    """In the order of the kernels' enumeration."""

    euclidean = 0
    cosine = 1
    manhattan = 2
    chebyshev = 3
    minkowski = 4
    hamming = 5
    jaccard = 6
    correlation = 7


@dataclass(frozen=True)
class Space:
    """The metric is ``to_metric(norm(map_rows(a), map_rows(b)))``, and ``to_metric`` rises."""

    norm: Norm
    power: float = 1.0
    map_rows: Callable[[Rows], Rows] = lambda rows: rows
    to_metric: Callable[[FloatArray], FloatArray] = lambda lengths: lengths
    to_norm: Callable[[float], float] = lambda distance: distance

    def prepare(self, rows: Rows, like: Rows | None = None) -> Rows:
        """Map rows, into the layout of ``like`` or else the one that is searched faster."""
        if like is not None:
            wants_dense = isinstance(like, np.ndarray)
        else:
            is_full = rows.size >= _DENSE_SHARE * rows.shape[0] * rows.shape[1]
            wants_dense = is_full and self.norm != Norm.jaccard
        return self.map_rows(dense(rows) if wants_dense else sp.csr_array(rows))

    def kernel_metric(self, rows: Rows) -> tuple[int, float, float]:
        """The norm, its power, and a scale that brings the differences of ``rows`` near 1."""
        if self.norm == Norm.correlation and isinstance(rows, np.ndarray):
            return Norm.cosine, self.power, 1.0
        if self.norm in (Norm.cosine, Norm.correlation, Norm.hamming, Norm.jaccard):
            return self.norm, self.power, 1.0
        if (
            self.norm == Norm.minkowski and self.power < 1
        ):  # Roots do not overflow, and would round.
            return self.norm, self.power, 1.0
        if isinstance(rows, np.ndarray):
            sample = sample_of(rows, _SAMPLE_ROWS)
            sizes = np.abs(np.subtract(sample[1:] / 2, sample[:-1] / 2)).max(axis=1)
        else:
            sizes = np.abs(sample_of(rows.data, _SAMPLE_ROWS))
        sizes = np.sort(sizes[sizes > np.finfo(np.float64).tiny])
        return self.norm, self.power, 1 / power_of_two(sizes[len(sizes) // 2] if sizes.size else 0)


def space_of(metric: Metric) -> Space | None:
    """None for a metric that the kernels do not compute."""
    match metric.name, sorted(metric.parameters):
        case "euclidean" | "cosine" | "manhattan" | "chebyshev" | "hamming" as name, []:
            return Space(Norm[name])
        case "minkowski", ["p"]:
            return Space(Norm.minkowski, metric.parameters["p"])
        case "minkowski", ["p", "w"]:
            return _weighted(metric.parameters["p"], metric.parameters["w"])
        case "seuclidean", ["V"]:
            return _weighted(2, 1 / np.asarray(metric.parameters["V"]))
        case "sqeuclidean", []:
            return Space(Norm.euclidean, to_metric=np.square, to_norm=np.sqrt)
        case "correlation", []:
            return Space(Norm.correlation, map_rows=_without_means)
        case "jaccard", []:
            return Space(Norm.jaccard, map_rows=lambda rows: (rows != 0).astype(np.float32))
        case "haversine", []:
            return Space(Norm.euclidean, 1.0, _on_sphere, _arc_of_chord, _chord_of_arc)
    return None


def table(rows: Rows) -> "Table":
    if isinstance(rows, np.ndarray):
        return _native.kernels.Table(rows.shape, rows.ravel())
    offsets, columns, values = _native.sparse_parts(rows)
    return _native.kernels.Table(rows.shape, values, offsets, columns)


def sample_of(rows: FloatArray, count: int) -> FloatArray:
    """At most ``count`` rows, evenly spaced."""
    return rows[:: max(-(-len(rows) // count), 1)]


def _weighted(power: float, weights: FloatArray) -> Space:
    weights = np.asarray(weights, np.float64)
    if not (np.isfinite(weights).all() and (weights >= 0).all()):
        raise ValueError("The weights of a metric must be finite, and w cannot be negative.")
    factors = np.sign(weights) * weights ** (1 / power)

    def weigh(rows: Rows) -> Rows:
        if factors.shape != rows.shape[1:]:
            raise ValueError(
                f"The metric has {factors.size} weights, but the data has {rows.shape[1]} features."
            )
        if isinstance(rows, np.ndarray):
            return rows * factors
        entries = rows.data * factors[rows.indices], rows.indices, rows.indptr
        return sp.csr_array(entries, shape=rows.shape)

    return Space(Norm[str(Metric.of("minkowski", p=power).name)], power, weigh)


def _without_means(rows: Rows) -> Rows:
    if not isinstance(rows, np.ndarray):
        return rows  # The sparse kernel allows for the means itself.
    shifted = np.subtract(rows, rows[:, :1], dtype=np.float64)  # A constant row gives zeros.
    shifted -= shifted.mean(axis=1, keepdims=True)
    return shifted


def _on_sphere(rows: Rows) -> FloatArray:
    if rows.shape[1] != 2:
        raise ValueError("The haversine metric takes 2 columns: latitude and longitude in radians.")
    latitude, longitude = np.array(dense(rows).T, np.float64, order="C")
    around = np.cos(latitude)
    return np.c_[around * np.cos(longitude), around * np.sin(longitude), np.sin(latitude)]


def _arc_of_chord(chords: FloatArray) -> FloatArray:
    return 2 * np.arcsin(np.minimum(chords / 2, 1))


def _chord_of_arc(arc: float) -> float:
    return 2 * np.sin(arc / 2) if arc < np.pi else np.inf
