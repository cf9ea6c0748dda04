"""The base of the estimators that can be fitted a block of rows at a time."""

from abc import abstractmethod
from typing import Any

import numpy as np

from manifold_fast._input.estimator import Estimator
from manifold_fast._linalg.moments import Moments


class MomentEstimator(Estimator):
    """An estimator that reads only the `Moments` of its rows, by class if it is `Supervised`.

    Moments of separate blocks merge, so it can be fitted exactly to data of any length.
    """

    @property
    def _moments_suffice(self) -> bool:
        """Whether `_fit_moments` can fit the current parameters."""
        return True

    @abstractmethod
    def _fit_moments(self, moments: Moments, dtype: np.dtype[Any]) -> None:
        """Set the fitted attributes, for rows that were stored as ``dtype``."""
