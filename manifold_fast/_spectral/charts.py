"""A mixture of flat charts: probabilistic PCA components, fitted by expectation-maximisation.

No covariance is formed. Each round moves every chart's axes by one step of subspace iteration, and
all charts share two products with the rows, which may be sparse.
"""

from typing import NamedTuple

import numpy as np

from manifold_fast._linalg.centred_rows import CentredRows
from manifold_fast._progress import progress
from manifold_fast._types import FloatArray, IndexArray

_ROUNDS = 30
# The first rounds keep the starting cells, while the axes settle.
_SETTLING_ROUNDS = 4
# The mixture has settled once a round adds less than this to the mean log-likelihood.
_SETTLED_GAIN = 1e-3
# The least variance across a chart, as a share of that along it. Flat data has none.
_NOISE_FLOOR = 0.01


class Charts(NamedTuple):
    means: FloatArray  # (charts, features)
    axes: FloatArray  # (charts, features, dimensions), orthonormal
    posteriors: FloatArray  # (charts, points)

    def coordinates(self, rows: CentredRows) -> FloatArray:
        """Every point in every chart, with the shape (charts, dimensions, points)."""
        return _project(rows, self.means, self.axes)


def fit_charts(
    rows: CentredRows, cells: IndexArray, n_dimensions: int, random: np.random.RandomState
) -> Charts:
    """The fitted mixture, from one chart on each of the numbered cells."""
    squares, n_features = rows.row_squares(), len(rows.remainder)
    posteriors = (cells == np.arange(cells.max() + 1)[:, None]).astype(np.float64)
    axes = np.linalg.qr(random.normal(size=(len(posteriors), n_features, n_dimensions)))[0]
    local = _project(rows, np.zeros((len(axes), n_features)), axes)
    likelihood = -np.inf

    with progress("Charts", _SETTLING_ROUNDS + _ROUNDS) as advance:
        for step in range(-_SETTLING_ROUNDS, _ROUNDS):
            sizes = posteriors.sum(axis=1)
            kept = sizes >= min(n_dimensions + 2, sizes.max())
            if not kept.all():
                sizes, posteriors, local = sizes[kept], posteriors[kept], local[kept]
            weights = posteriors / sizes[:, None]
            means, axes = _move_charts(rows, weights, local)
            local = _project(rows, means, axes)
            if step >= 0:
                distances = squares - 2 * rows.times(means.T).T + (means**2).sum(axis=1)[:, None]
                scores = _log_densities(weights, local, distances, n_features)
                before = likelihood
                posteriors, likelihood = _posteriors(scores + np.log(sizes)[:, None])
                if abs(likelihood - before) < _SETTLED_GAIN:
                    advance(_ROUNDS - step)
                    break
            advance(1)
    return Charts(means, axes, posteriors)


def _project(rows: CentredRows, means: FloatArray, axes: FloatArray) -> FloatArray:
    n_charts, _, n_dimensions = axes.shape
    local = np.ascontiguousarray(rows.times(np.hstack(tuple(axes))).T)
    local = local.reshape(n_charts, n_dimensions, -1)
    local -= np.einsum("cf,cfd->cd", means, axes)[:, :, None]
    return local


def _move_charts(
    rows: CentredRows, weights: FloatArray, local: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The weighted means, and the old axes times the weighted covariances, made orthonormal."""
    n_charts, n_dimensions, n_points = local.shape
    terms = np.empty((n_charts, 1 + n_dimensions, n_points))
    terms[:, 0] = weights
    np.multiply(local - local @ weights[:, :, None], weights[:, None], out=terms[:, 1:])
    sums = rows.transposed_times(terms.reshape(-1, n_points).T).T
    sums = sums.reshape(n_charts, 1 + n_dimensions, -1)
    return sums[:, 0], np.linalg.qr(sums[:, 1:].transpose(0, 2, 1))[0]


def _log_densities(
    weights: FloatArray, local: FloatArray, distances: FloatArray, n_features: int
) -> FloatArray:
    """Each point's log density in each chart, given its squared ``distances`` from the means."""
    variances, rotations = np.linalg.eigh((local * weights[:, None]) @ local.transpose(0, 2, 1))
    n_across = n_features - local.shape[1]
    across = (np.einsum("cp,cp->c", weights, distances) - variances.sum(axis=1)) / max(n_across, 1)
    noise = np.maximum(across, _NOISE_FLOOR * variances.mean(axis=1))[:, None]
    noise = np.maximum(noise, np.finfo(float).eps)
    variances = np.maximum(variances, noise)
    # The cost of an offset is its squared length over the noise, less a discount along the axes.
    discounted = (rotations * np.sqrt(1 / noise - 1 / variances)[:, None]).transpose(
        0, 2, 1
    ) @ local
    costs = distances / noise - np.einsum("cdp,cdp->cp", discounted, discounted)
    costs += np.log(variances).sum(axis=1, keepdims=True) + n_across * np.log(noise)
    return -0.5 * costs


def _posteriors(scores: FloatArray) -> tuple[FloatArray, float]:
    """The posteriors and the mean log-likelihood, from the logarithms of joint densities."""
    least_score = -60  # As good as zero, and clear of slow denormal numbers.
    highest = scores.max(axis=0)
    scores -= highest
    shares = np.exp(np.maximum(scores, least_score, out=scores), out=scores)
    totals = shares.sum(axis=0)
    return shares / totals, float(np.mean(highest + np.log(totals)))
