"""The covariance that LDA's classes share: its estimates, and the map that whitens it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import clone

from manifold_fast._input.centring import centred, means_and_unit
from manifold_fast._input.rows import dense
from manifold_fast._linalg.centred_rows import CentredRows
from manifold_fast._linalg.cholesky import Cholesky
from manifold_fast._linalg.moments import Moments
from manifold_fast._linalg.symmetric import plus_identity
from manifold_fast._subspace.feature_spaces import linear_space
from manifold_fast._subspace.ridge import estimated_ridge
from manifold_fast._types import FloatArray, IndexArray, Rows

# Below this spread, a direction in a covariance matrix is rounding.
_LEAST_TOLERANCE = 1e-6
# Classes differ along a null direction once their means are this many tolerances apart.
_SEPARATION = 10
# With fewer samples than this for each dimension, a null direction is an accident of sampling.
_SAMPLES_PER_DIMENSION = 2
# Principal scores in float32 correlate less than this.
_UNCORRELATED = 1e-3


@dataclass(frozen=True)
class Whitening:
    """Coordinates in which every class has the identity as its covariance."""

    means: FloatArray
    #: The class means in those coordinates, about any origin.
    centred_means: FloatArray
    #: Each feature's spread within the classes.
    spreads: FloatArray
    #: Turns directions in those coordinates into axes for the features.
    back_project: Callable[[FloatArray], FloatArray]
    #: The matrix of `back_project`, where it has been formed.
    axes: FloatArray | None = None


def whiten_covariance(moments: Moments, tol: float) -> Whitening:
    """The whitening of the pooled covariance. ``tol`` is the least standardised spread."""
    tol = max(tol, _LEAST_TOLERANCE)
    centred_means = (moments.means - moments.mean) / moments.unit
    scales = _scales(
        moments.scatter.diagonal(), moments.counts @ centred_means**2, moments.n_rows, tol
    )
    if _are_all_principal_scores(moments, centred_means):
        scales = np.full_like(scales, np.sqrt(np.mean(scales**2)))
    covariance = moments.scatter / moments.n_rows / scales / scales[:, None]
    basis = _whitener(covariance, centred_means / scales, moments.n_rows, tol) / scales[:, None]
    axes = basis / moments.unit
    return Whitening(
        moments.means, centred_means @ basis, scales * moments.unit, axes.__matmul__, axes
    )


def whiten_wide_rows(rows: Rows, codes: IndexArray, tol: float) -> Whitening:
    """As `whiten_covariance`, in the span of the standardised rows."""
    tol, counts, n_rows = max(tol, _LEAST_TOLERANCE), np.bincount(codes), len(codes)
    means, unit = means_and_unit(rows, codes, len(counts))
    mean = means[0] + counts @ (means - means[0]) / n_rows
    data, between = CentredRows.of(rows, mean, unit), counts @ ((means - mean) / unit) ** 2
    scales = _scales(data.column_squares - between, between, n_rows, tol)
    stored = data.stored
    space = linear_space(
        stored / scales if isinstance(stored, np.ndarray) else stored @ sp.diags_array(1 / scales)
    )
    moments = Moments.of(space.features, codes, len(counts))
    centred_means = moments.means - moments.mean
    basis = _whitener(moments.scatter * moments.unit**2 / n_rows, centred_means, n_rows, tol)

    def back_project(rotation: FloatArray) -> FloatArray:
        return space.back_project(moments.mean, basis @ rotation).axes / scales[:, None] / unit

    return Whitening(means, centred_means @ basis, scales * unit, back_project)


def _are_all_principal_scores(moments: Moments, centred_means: FloatArray) -> bool:
    """Whether the features are uncorrelated, and too many for the samples.

    Such features share one unit. Standardising each would put all rows equally far apart, and
    leave no spectrum from which to estimate the ridge.
    """
    size = len(moments.scatter)
    if size < 2 or moments.n_rows - len(centred_means) >= size:
        return False
    total = moments.scatter + (centred_means.T * moments.counts) @ centred_means
    spreads = np.sqrt(total.diagonal())
    pairs = np.abs(total.diagonal(1)) < _UNCORRELATED * spreads[1:] * spreads[:-1]
    return bool(pairs.mean() > 0.5)


def _scales(within: FloatArray, between: FloatArray, n_rows: int, tol: float) -> FloatArray:
    """Each feature's spread within classes, or ``tol`` times that between if it has none."""
    squares = np.maximum(within, tol**2 * between)
    return np.sqrt(np.where(squares > 0, squares / n_rows, 1))


def _whitener(
    covariance: FloatArray, centred_means: FloatArray, n_rows: int, tol: float
) -> FloatArray:
    factor = Cholesky.of(covariance, tol**2, unit=1)
    if factor.rank == len(covariance):
        return factor.whitener()
    null = np.linalg.qr(factor.null_basis()[0])[0]
    if np.abs(centred_means @ null).max(initial=0) <= _SEPARATION * tol:
        basis = factor.whitener()
        return basis - null @ (null.T @ basis)
    freedom = n_rows - len(centred_means)
    is_undersampled = freedom < _SAMPLES_PER_DIMENSION * factor.rank
    ridge = max(
        estimated_ridge(covariance, np.ones(len(covariance)), freedom) if is_undersampled else 0,
        tol**2,
    )
    return Cholesky.of(plus_identity(covariance, ridge)).whitener()


def shrunk(moments: Moments, shrinkage: Any) -> Moments:
    """The moments, with the scatter shrunk towards a multiple of the identity of equal trace."""
    if not shrinkage:
        return moments
    level = shrinkage * moments.scatter.trace() / len(moments.scatter)
    return replace(moments, scatter=plus_identity((1 - shrinkage) * moments.scatter, level))


def estimate_covariance(
    rows: Rows, codes: IndexArray, priors: FloatArray, shrinkage: Any = None, estimator: Any = None
) -> Moments:
    """Moments whose covariance is the mean, under the priors, of an estimate for each class."""
    means, unit = means_and_unit(rows, codes, len(priors))
    covariance = sum(
        prior * _class_covariance(rows[codes == code], unit, shrinkage, estimator)
        for code, prior in enumerate(priors)
    )
    return Moments(np.bincount(codes), means, np.asarray(covariance * len(codes)), unit)


def _class_covariance(rows: Rows, unit: float, shrinkage: Any, estimator: Any) -> FloatArray:
    if estimator is not None:
        estimator = clone(estimator, safe=False)
        estimator.fit(dense(rows))
        if not hasattr(estimator, "covariance_"):
            raise ValueError(f"{type(estimator).__name__} does not have a covariance_ attribute")
        return np.atleast_2d(estimator.covariance_).astype(np.float64) / unit / unit
    moments = Moments.of(rows)
    scatter = (
        _ledoit_wolf(rows, moments) if shrinkage == "auto" else shrunk(moments, shrinkage).scatter
    )
    return scatter / moments.n_rows * (moments.unit / unit) ** 2


def _ledoit_wolf(rows: Rows, moments: Moments) -> FloatArray:
    """The scatter, with the shrinkage that suits the standardised features."""
    n_rows, size = rows.shape
    variances = moments.scatter.diagonal() / n_rows
    # scikit-learn gives a feature that is constant in the class a scale of 1 in the data's units.
    scales = np.where(variances > 0, variances, moments.unit**-2)
    correlation = moments.scatter / n_rows / np.sqrt(scales) / np.sqrt(scales)[:, None]
    level, squares = correlation.trace() / size, np.sum(correlation**2)
    deviations = centred(dense(rows), moments.means[0], moments.unit)
    lengths = np.square(deviations, out=deviations) @ (1 / scales)
    noise, distance = (lengths @ lengths / n_rows - squares) / n_rows, squares - size * level**2
    weight = np.clip(noise / distance, 0, 1) if distance > 0 else 0
    return (1 - weight) * moments.scatter + weight * level * n_rows * np.diag(scales)
