"""The bases of the methods whose samples are matrices or tensors."""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from numbers import Integral
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils import Tags

from manifold_fast._base.used_columns import UsedColumns
from manifold_fast._input.centring import centred, means_and_unit
from manifold_fast._input.estimator import Estimator
from manifold_fast._input.memory import require_memory
from manifold_fast._input.parameters import check_count
from manifold_fast._input.rows import dense
from manifold_fast._linalg.centred_rows import project
from manifold_fast._linalg.columns import fix_signs
from manifold_fast._linalg.generalized_eigenpairs import least_ratio_directions
from manifold_fast._subspace.feature_spaces import linear_space
from manifold_fast._subspace.graph_embedding import Span
from manifold_fast._subspace.projections import TensorProjection
from manifold_fast._subspace.ridge import Ridge, with_ridge
from manifold_fast._subspace.tensor_factors import ModeSolver, Pair, alternate
from manifold_fast._threads import threaded_blas
from manifold_fast._types import Data, FloatArray, Rows

# Outputs of about 10 x 10 are the best for faces, at any resolution.
_MODE_COMPONENTS = 10
# The automatic ridge. It cannot be estimated from a mode's spectrum, which pools many correlated
# fibres and so hides how few the samples are.
_MODE_RIDGE = 0.1
# It goes by the mean variance, up to this many medians: one channel may be in far larger units.
_MOST_ABOVE_MEDIAN = 10
# The centred samples, their products with two graphs, and one unfolding.
_COPIES_AT_PEAK = 5


class TensorInput(UsedColumns, Estimator):
    """Takes arrays of shape (n_samples, height, width, ...), or flat rows and a ``shape``.

    Parameters
    ----------
    shape : sequence of int or None
        The shape of a sample, for flat rows. Arrays of shape (n_samples, height, width, ...) need
        none.

    Attributes
    ----------
    mean_ : array of the shape of a sample
    sample_shape_ : tuple of int
    """

    shape: Sequence[int] | None
    sample_shape_: tuple[int, ...]

    def _check_rows(self, X: Data, *, reset: bool) -> Rows:
        given: tuple[int, ...] = ()
        if isinstance(X, list | tuple) and len(X) and np.ndim(X[0]) > 1:
            X = np.asarray(X)
        if not sp.issparse(X) and len(getattr(X, "shape", ())) > 2:
            given = tuple(X.shape[1:])
            X = np.asanyarray(X).reshape(len(X), prod(given))
        rows = super()._check_rows(X, reset=reset)
        if reset:
            declared = None if self.shape is None else tuple(map(int, self.shape))
            self.sample_shape_ = declared or given or (rows.shape[1],)
        if given not in ((), self.sample_shape_) or prod(self.sample_shape_) != rows.shape[1]:
            raise ValueError(
                f"The samples in X have the shape {given or (rows.shape[1],)}, which does not fit "
                f"shape={self.sample_shape_}."
            )
        return rows

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


class TensorProjector(TensorInput):
    """A method hands `_fit_factors` the scatters of its criterion, and a solver for them.

    Parameters
    ----------
    ridge : float or "auto"
        Added to the diagonal of the scatter that is minimised, as a multiple of the mean eigenvalue
        of the mode's total scatter. "auto" is 0.1, or an estimate if the samples are vectors.
    max_iter : int
        The most sweeps over the modes of a tensor.
    tol : float
        Stop once no mode's subspace moves further than this in a sweep.
    repair : bool
        Stop sweeps whose steps no longer shrink, and keep the one that moved least. False keeps the
        last of ``max_iter``.

    Attributes
    ----------
    factors_ : list of arrays
        For each mode, its length by its components, with columns of unit length.
    n_iter_ : int
    repairs_ : list of str
        Says so if the sweeps did not converge, and is otherwise empty.
    """

    n_components: Any
    ridge: Ridge
    max_iter: int
    tol: float
    repair: bool

    n_iter_: int
    repairs_: list[str]
    _projection: TensorProjection

    def _mode_counts(self, for_vectors: int) -> list[int]:
        """``n_components`` for each mode. ``for_vectors`` is the default if samples are vectors."""
        shape, wanted = self.sample_shape_, self.n_components
        if wanted is None:
            return [min(for_vectors if self._has_vectors else _MODE_COMPONENTS, m) for m in shape]
        if isinstance(wanted, Integral):
            wanted = [1 if size == 1 < max(shape) else wanted for size in shape]
        if len(wanted) != len(shape):
            raise ValueError(f"n_components={wanted} needs one count for each mode of {shape}.")
        for count, size in zip(wanted, shape, strict=True):
            check_count(
                "n_components", count, size, f"samples of shape {shape} (n_features={prod(shape)})"
            )
        return list(map(int, wanted))

    @property
    def _has_vectors(self) -> bool:
        return prod(self.sample_shape_) == max(self.sample_shape_)

    def _mode_ridge(self, total: FloatArray) -> Ridge:
        """``ridge`` for a mode with this total scatter."""
        if self.ridge != "auto" or self._has_vectors:
            return self.ridge
        variances = total.diagonal()[total.diagonal() > 0]
        if not len(variances):
            return _MODE_RIDGE
        typical = np.quantile(variances, 0.5, method="lower")
        return _MODE_RIDGE * min(1, _MOST_ABOVE_MEDIAN * typical / variances.mean())

    def _ratio_solver(self, degrees_of_freedom: int) -> ModeSolver:
        """A solver for the least ratio of two scatters, the first with a ridge, given the total."""

        def solve(scatters: list[FloatArray], count: int) -> FloatArray:
            cost, constraint, total = scatters
            cost = with_ridge(cost, self._mode_ridge(total), total, degrees_of_freedom)
            return least_ratio_directions(cost, constraint, count)

        return solve

    def _fit_factors(
        self,
        rows: Rows,
        counts: list[int],
        pairs_of: Callable[[FloatArray], Sequence[Pair]],
        solve: ModeSolver,
    ) -> None:
        """Fit a factor for each mode. ``pairs_of`` takes the centred flat samples."""
        if len(self.sample_shape_) == 1:
            rows = self._fit_columns(rows)
        n_rows, n_columns = rows.shape
        size = 8 * _COPIES_AT_PEAK * n_rows * (min(rows.shape) if self._has_vectors else n_columns)
        require_memory(size, f"{type(self).__name__} on {n_rows:,} samples", "Fit to a sample.")
        shape, ((mean,), unit) = self.sample_shape_, means_and_unit(rows)
        sweep = partial(
            alternate, solve=solve, max_iter=self.max_iter, tol=self.tol, repair=self.repair
        )
        if not self._has_vectors:
            pairs = pairs_of(centred(dense(rows), mean, unit))
            factors, self.n_iter_, self.repairs_ = sweep(pairs, shape, counts)
        else:  # The one mode may be far longer than the samples are many, so use their span.
            with threaded_blas(rows.shape):
                space = linear_space(rows)
                span = Span.of(space.features)
                basis = span.basis if span.basis.size else np.zeros((len(span.basis), 1))
                samples = project(space.features, span.mean, basis / span.unit, np.float64)
                found = sweep(pairs_of(samples), basis.shape[1:], [max(counts)])
                [inner], self.n_iter_, self.repairs_ = found
                axes = fix_signs(space.back_project(span.mean, basis @ inner).axes)
            factors = [np.ones((1, 1)) for _ in shape]
            factors[np.argmax(shape)] = axes
        self._projection = TensorProjection(mean, factors)

    def _transform(self, rows: Rows) -> FloatArray:
        return self._projection(self._in_used_columns(rows))

    @property
    def _n_features_out(self) -> int:
        return self._projection.n_outputs

    @property
    def factors_(self) -> list[FloatArray]:
        """For each mode, an array of shape (its length, its components)."""
        return [self._in_all_columns(factor, 0) for factor in self._projection.factors]

    @property
    def mean_(self) -> FloatArray:
        """The mean sample."""
        return self._in_all_columns(self._projection.mean).reshape(self.sample_shape_)
