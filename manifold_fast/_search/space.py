"""Metrics as the kernels see them: one of a few norms, between rows that may be mapped first."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._input.compact import widened
from manifold_fast._input.rows import dense
from manifold_fast._search.metric import Metric
from manifold_fast._types import FloatArray, Rows

#: In the order of the kernels' enumeration. The boolean metrics come last.
Norm = IntEnum(
    "Norm",
    "euclidean cosine correlation manhattan chebyshev minkowski hamming canberra braycurtis "
    "nan_euclidean gower given jaccard dice rogerstanimoto russellrao sokalsneath yule",
    start=0,
)
# Names for the same function.
_SYNONYMS = {"matching": "hamming", "sokalmichener": "rogerstanimoto"}


@dataclass(frozen=True)
class Space:
    """The metric is ``to_metric(norm(map_rows(a), map_rows(b)))``, and ``to_metric`` rises."""

    norm: Norm
    power: float = 1.0
    map_rows: Callable[[Rows], Rows] | None = None
    to_metric: Callable[[FloatArray], FloatArray] | None = None
    to_norm: Callable[[float], float] = lambda distance: distance
    #: Whether the map mixes columns, and so needs them dense and centred.
    mixes_columns: bool = False
    #: Those of Gower's metric, which are equal by default.
    weights: FloatArray | None = None


def space_of(metric: Metric) -> Space | None:
    """None for a metric that the kernels do not compute."""
    name = metric.name
    if not isinstance(name, str):
        return None
    match _SYNONYMS.get(name, name), sorted(metric.parameters):
        case "minkowski", ["p"]:
            return Space(Norm.minkowski, metric.parameters["p"])
        case "minkowski", ["p", "w"]:
            return _weighted(metric.parameters["p"], metric.parameters["w"])
        case "seuclidean", ["V"]:
            return _weighted(2, 1 / np.asarray(metric.parameters["V"]))
        case "mahalanobis", ["VI"]:
            return Space(Norm.euclidean, map_rows=_whitening(metric.whitener), mixes_columns=True)
        case "sqeuclidean", []:
            return Space(Norm.euclidean, to_metric=np.square, to_norm=np.sqrt)
        case "hellinger", []:
            return Space(Norm.cosine, 1.0, _square_roots, np.sqrt, np.square)
        case "gower", ["w"]:
            return Space(Norm.gower, weights=_checked_weights(metric.parameters["w"]))
        case "haversine", []:
            return Space(Norm.euclidean, 1.0, _on_sphere, _arc_of_chord, _chord_of_arc)
        case norm, [] if norm in Norm.__members__:
            return Space(Norm[norm])
    return None


def _checked_weights(weights: FloatArray) -> FloatArray:
    weights = np.array(weights, np.float64)
    if not (np.isfinite(weights).all() and (weights >= 0).all()):
        raise ValueError("The weights of a metric must be finite, and w cannot be negative.")
    return weights


def check_weight_count(weights: FloatArray, n_features: int) -> None:
    if weights.shape != (n_features,):
        raise ValueError(
            f"The metric has {weights.size} weights, but the data has {n_features} features."
        )


def _weighted(power: float, weights: FloatArray) -> Space:
    weights = _checked_weights(weights)
    factors = np.sign(weights) * weights ** (1 / power)

    def weigh(rows: Rows) -> Rows:
        check_weight_count(factors, rows.shape[1])
        if isinstance(rows, np.ndarray):
            return rows * factors
        entries = rows.data * factors[rows.indices], rows.indices, rows.indptr
        return sp.csr_array(entries, shape=rows.shape)

    return Space(Norm[str(Metric.of("minkowski", p=power).name)], power, weigh)


def _whitening(whitener: FloatArray) -> Callable[[Rows], FloatArray]:
    def whiten(rows: Rows) -> FloatArray:
        if rows.shape[1] != len(whitener):
            raise ValueError(
                f"The metric's matrix has {len(whitener)} columns, but the data has "
                f"{rows.shape[1]} features."
            )
        # Unlike BLAS, this kernel gives a row the same bits in any batch.
        result = np.empty(rows.shape)
        _native.kernels.project_rows(rows, np.zeros(len(whitener)), whitener, result)
        return result

    return whiten


def _square_roots(rows: Rows) -> Rows:
    if rows.size and rows.min() < 0:
        raise ValueError(
            f"The Hellinger distance compares counts or shares, but X has the negative value "
            f"{rows.min():g}. Choose another metric."
        )
    if isinstance(rows, np.ndarray):
        return np.sqrt(rows, dtype=np.float64)
    return rows.astype(np.float64).sqrt()


def _on_sphere(rows: Rows) -> FloatArray:
    if rows.shape[1] != 2:
        raise ValueError("The haversine metric takes 2 columns: latitude and longitude in radians.")
    latitude, longitude = np.array(dense(widened(rows)).T, np.float64, order="C")
    around = np.cos(latitude)
    return np.c_[around * np.cos(longitude), around * np.sin(longitude), np.sin(latitude)]


def _arc_of_chord(chords: FloatArray) -> FloatArray:
    return 2 * np.arcsin(np.minimum(chords / 2, 1))


def _chord_of_arc(arc: float) -> float:
    return 2 * np.sin(arc / 2) if arc < np.pi else np.inf
