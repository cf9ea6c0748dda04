"""PCA as a Gaussian model (Tipping and Bishop, 1999)."""

from typing import Annotated

import numpy as np

from manifold_fast._base.used_columns import UsedColumns, by_feature
from manifold_fast._input.estimator import Estimator
from manifold_fast._linalg.centred_rows import project, residual_squares
from manifold_fast._types import Data, FloatArray, Shape


class ProbabilisticPCA(UsedColumns, Estimator):
    """A Gaussian with its own variance along each component, and one noise variance elsewhere."""

    components_: Annotated[FloatArray, Shape("components", "features")] = by_feature()
    explained_variance_: Annotated[FloatArray, Shape("components")]
    mean_: Annotated[FloatArray, Shape("features")] = by_feature()
    noise_variance_: float
    #: What `mean_` lost in the cast to the data's type.
    _mean_remainder: Annotated[FloatArray, Shape("features")]
    _spreads: Annotated[FloatArray, Shape("components")]
    _whitens: bool

    @property
    def _exact_mean(self) -> FloatArray:
        """The mean in float64, for the used columns."""
        return vars(self)["mean_"] + self._mean_remainder

    def get_covariance(self) -> FloatArray:
        """Return the covariance matrix of the model."""
        self._check_fitted()
        return self._matrix(self._variances(), self.noise_variance_)

    def get_precision(self) -> FloatArray:
        """Return the inverse of the covariance matrix; the pseudo-inverse, if it is singular."""
        self._check_fitted()
        return self._matrix(_inverse(self._variances()), _inverse(self.noise_variance_))

    def score_samples(self, X: Data) -> FloatArray:
        """Return the log-likelihood of each row. Directions without variance are left out."""
        with self._applying(X) as rows:
            variances, noise = self._variances(), self.noise_variance_
            mean, axes = self._in_all_columns(self._exact_mean), self.components_.T.astype(float)
            squares = project(rows, mean, axes, np.float64) ** 2
            distances = squares @ _inverse(variances)
            log_volume = np.log(2 * np.pi * variances[variances > 0]).sum()
            if noise > 0:
                distances += residual_squares(rows, mean, axes) / noise
                log_volume += (len(axes) - len(variances)) * np.log(2 * np.pi * noise)
            return (-(distances + log_volume) / 2).astype(rows.dtype)

    def score(self, X: Data, y: Data = None) -> float:
        """Return the mean log-likelihood of the rows."""
        return float(self.score_samples(X).mean(dtype=np.float64))

    def _variances(self) -> FloatArray:
        variances = self._spreads**2
        if self._whitens:  # As scikit-learn defines the model of a whitened fit.
            return self.noise_variance_ + variances * np.maximum(
                variances - self.noise_variance_, 0
            )
        return np.maximum(variances, self.noise_variance_)

    def _matrix(self, along: FloatArray, elsewhere: float | FloatArray) -> FloatArray:
        matrix = self.components_.T * (along - elsewhere) @ self.components_
        matrix[np.diag_indices_from(matrix)] += elsewhere
        return matrix.astype(self.explained_variance_.dtype, copy=False)


def _inverse(values: FloatArray | float) -> FloatArray:
    return 1 / np.where(np.greater(values, 0), values, np.inf)
