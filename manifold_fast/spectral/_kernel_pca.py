"""Kernel PCA (Schölkopf, Smola and Müller, 1998)."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import scipy.linalg
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from manifold_fast._base.embedder import Embedder
from manifold_fast._graph.landmarks import choose_landmarks
from manifold_fast._input.centring import narrowed
from manifold_fast._input.memory import require_memory
from manifold_fast._input.rows import private_copy
from manifold_fast._linalg.columns import leading_signs, padded
from manifold_fast._linalg.eigenpairs import operator_eigenpairs, sketched_eigenpairs
from manifold_fast._linalg.principal_axes import Solver
from manifold_fast._spectral.kernel_pca import (
    KernelComponents,
    exact_components,
    linear_components,
    nystrom_components,
)
from manifold_fast._subspace.feature_spaces import Landmarks, count_landmarks
from manifold_fast._subspace.kernels import Kernel, KernelColumns, KernelName
from manifold_fast._subspace.projections import ColumnProjection, KernelProjection, LinearProjection
from manifold_fast._threads import threaded_blas, use_threads
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    NonNegative,
    NonNegativeInt,
    Rows,
    Seed,
    Shape,
    Verbosity,
)

# The kernel matrix of this many rows takes 3.2 GB in float64.
_MOST_EXACT_ROWS = 20_000
_SPARE_VECTORS = 10
# A negative eigenvalue beyond this share of the largest is not rounding.
_NEGATIVE = {np.dtype(np.float32): 5e-3, np.dtype(np.float64): 1e-5}


class KernelPCA(Embedder):
    """PCA on the features of a kernel. A drop-in for scikit-learn's class.

    Parameters
    ----------
    n_components : int or None, default=None
        None keeps every component that has a positive eigenvalue.
    kernel : str or callable, default="linear"
        "linear", "poly", "rbf", "sigmoid", "cosine", "laplacian", "chi2", "additive_chi2",
        "exponential" (of the Euclidean distance), "precomputed", or a function of two rows.
    gamma : float or None, default=None
        The kernel's coefficient. For "rbf", "laplacian" and "exponential" the default is 1 over
        the median of the distance in the exponent; for the others it is 1 / n_features.
    kernel_params : dict or None, default=None
        Keyword arguments of a callable kernel.
    alpha : float, default=1.0
        The ridge of the regression behind `inverse_transform`.
    fit_inverse_transform : bool, default=False
        Learn that regression.
    eigen_solver : {"auto", "dense", "arpack", "randomized"}, default="auto"
        Picks among equivalent algorithms, so the quickest converged one is used whatever it says,
        unless ``tol``, ``max_iter`` or ``iterated_power`` asks for a rougher answer.
    tol : float, default=0
        With "auto" or "arpack", the relative residual at which Lanczos iteration stops.
    max_iter : int or None, default=None
        The most products that it may take.
    iterated_power : int or "auto", default="auto"
        With "randomized", the number of power iterations. "auto" gives the converged answer.
    remove_zero_eig : bool, default=False
        Drop the components whose eigenvalue is zero, instead of returning zeros for them.
    random_state : int, RandomState or None, default=None
        Seeds the landmarks and the power iterations.
    copy_X : bool, default=True
        Makes no difference: the model always keeps its own copy of the rows.
    n_landmarks : int, "auto" or None, default="auto"
        Approximate the kernel through this many rows, in time and memory linear in n_samples.
        None is exact, and "auto" takes 1,500 above 20,000 rows. Linear and cosine kernels
        are always exact.

    Attributes
    ----------
    eigenvalues_ : array of shape (n_components,)
    eigenvectors_ : array of shape (n_samples, n_components)
    gamma_ : float
    X_fit_ : array of shape (n_landmarks, n_features)
        The rows on which the kernel is expanded.
    dual_coef_, X_transformed_fit_ : arrays with a row for each of those
        The regression behind `inverse_transform`.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import make_circles
    >>> X, y = make_circles(400, factor=0.3, noise=0.05, random_state=0)
    >>> side = mf.KernelPCA(2, kernel="rbf", gamma=2).fit_transform(X)[:, 0] > 0
    >>> len(set(zip(side, y)))  # The first component tells the two circles apart.
    2
    """

    eigenvalues_: Annotated[FloatArray, Shape("components")]
    eigenvectors_: Annotated[FloatArray, Shape("rows", "components")]
    gamma_: float
    X_fit_: Annotated[Rows, Shape("landmarks", "features")]
    dual_coef_: Annotated[FloatArray, Shape("landmarks", "features")] | None
    X_transformed_fit_: Annotated[FloatArray, Shape("landmarks", "components")] | None
    _projection: LinearProjection | ColumnProjection | KernelProjection
    _inverse_kernel: Kernel | None

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        kernel: KernelName = "linear",
        gamma: NonNegative | None = None,
        degree: NonNegative = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        alpha: NonNegative = 1.0,
        fit_inverse_transform: bool = False,
        eigen_solver: Literal["auto", "dense", "arpack", "randomized"] = "auto",
        tol: NonNegative = 0,
        max_iter: Count | None = None,
        iterated_power: NonNegativeInt | Literal["auto"] = "auto",
        remove_zero_eig: bool = False,
        random_state: Seed = None,
        copy_X: bool = True,
        n_jobs: int | None = None,
        n_landmarks: Landmarks = "auto",
        verbose: Verbosity = False,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.alpha = alpha
        self.fit_inverse_transform = fit_inverse_transform
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.iterated_power = iterated_power
        self.remove_zero_eig = remove_zero_eig
        self.random_state = random_state
        self.copy_X = copy_X
        self.n_jobs = n_jobs
        self.n_landmarks = n_landmarks
        self.verbose = verbose

    def _fit(self, rows: Rows, y: Data) -> FloatArray:
        if self.fit_inverse_transform and self.kernel == "precomputed":
            raise ValueError("Cannot fit_inverse_transform with a precomputed kernel.")
        if self.fit_inverse_transform and not isinstance(rows, np.ndarray):
            raise NotImplementedError("Inverse transform not implemented for sparse matrices!")
        kernel, n_rows = self._kernel_for(rows), rows.shape[0]
        n_landmarks = count_landmarks(self.n_landmarks, kernel, n_rows, _MOST_EXACT_ROWS)
        self.gamma_ = kernel.gamma
        chosen = choose_landmarks(np.arange(n_rows), n_landmarks, self.random_state)
        self.X_fit_ = rows[chosen] if len(chosen) < n_rows else private_copy(rows)
        count = min(self.n_components or n_rows, n_rows)
        scores = self._adopt(self._components(rows, kernel, count), count, rows.dtype)
        if self.fit_inverse_transform:
            self._fit_inverse(rows, scores)
        return scores

    def _kernel_for(self, rows: Rows) -> Kernel:
        options = self.gamma, self.degree, self.coef0, self.kernel_params
        return Kernel.for_rows(rows, self.kernel, *options)

    def _components(self, rows: Rows, kernel: Kernel, count: int) -> KernelComponents:
        if kernel.name in ("linear", "cosine"):
            solver = self._rough_solver(rows)
            return linear_components(rows, count, solver, cosine=kernel.name == "cosine")
        columns = None if kernel.name == "precomputed" else KernelColumns(kernel, self.X_fit_)
        if columns is not None and self.X_fit_.shape[0] < rows.shape[0]:
            return nystrom_components(rows, columns, count)
        return exact_components(rows, columns, count, self._rough_solver(rows))

    def _rough_solver(self, rows: Rows) -> Solver | None:
        if self.eigen_solver == "randomized" and self.iterated_power != "auto":
            return partial(
                sketched_eigenpairs,
                n_iterations=self.iterated_power,
                n_spare=_SPARE_VECTORS,
                random=check_random_state(self.random_state),
            )
        if self.eigen_solver in ("auto", "arpack") and (self.tol or self.max_iter):
            return partial(
                operator_eigenpairs, dtype=rows.dtype, tol=self.tol, max_iter=self.max_iter
            )
        return None

    def _adopt(self, found: KernelComponents, count: int, dtype: np.dtype[Any]) -> FloatArray:
        values, scores, projection = found
        if self.kernel == "precomputed" and values[-1] < -_NEGATIVE[dtype] * max(values[0], 0):
            raise ValueError(
                f"There are significant negative eigenvalues ({values[-1]:g}, where the largest is "
                f"{values[0]:g}), so this matrix is not a kernel. Ask for fewer n_components."
            )
        if self.n_components is None or self.remove_zero_eig:
            count = int(np.sum(values > 0))
        values, scores = padded(np.maximum(values[None], 0), count)[0], padded(scores, count)
        signs = leading_signs(scores)
        scores *= signs
        axes = padded(projection.axes, count)
        self._projection = replace(projection, axes=np.multiply(axes, signs, out=axes))
        self.eigenvalues_ = narrowed(values, dtype)
        self.eigenvectors_ = (scores / np.sqrt(np.where(values > 0, values, 1))).astype(
            dtype, copy=False
        )
        return scores

    def _fit_inverse(self, rows: Rows, scores: FloatArray) -> None:
        """Kernel ridge regression from the coordinates of `X_fit_` back to it."""
        if self.X_fit_.shape[0] < rows.shape[0]:
            scores = padded(self._projection(self.X_fit_), scores.shape[1])
        require_memory(16 * len(scores) ** 2, "The inverse transform", "Pass fewer n_landmarks.")
        self.X_transformed_fit_ = scores.astype(rows.dtype)
        self._inverse_kernel = self._kernel_for(scores) if scores.size else None
        matrix = self._inverse_columns(self.X_transformed_fit_)
        matrix[np.diag_indices_from(matrix)] += self.alpha
        try:
            with threaded_blas(matrix.shape):
                weights = scipy.linalg.cho_solve(scipy.linalg.cho_factor(matrix), self.X_fit_)
        except np.linalg.LinAlgError:  # The kernel is indefinite, or alpha is too small.
            weights = np.linalg.lstsq(matrix, self.X_fit_)[0]
        self.dual_coef_ = weights.astype(rows.dtype)

    def _inverse_columns(self, scores: Rows) -> FloatArray:
        assert self.X_transformed_fit_ is not None
        if self._inverse_kernel is None:
            return np.ones((scores.shape[0], len(self.X_transformed_fit_)))
        if self._inverse_kernel.name == "linear":  # Not centred afterwards, so the origin matters.
            return scores @ self.X_transformed_fit_.T.astype(np.float64)
        return KernelColumns(self._inverse_kernel, self.X_transformed_fit_)(scores)

    def inverse_transform(self, X: Data) -> FloatArray:
        """Return approximate rows for the coordinates ``X``. It needs ``fit_inverse_transform``."""
        weights = getattr(self, "dual_coef_", None)
        if weights is None:
            raise NotFittedError(
                "The inverse transform is not available: fit with fit_inverse_transform=True."
            )
        with use_threads(self.n_jobs):
            scores = self._check_coordinates(X)
            return (self._inverse_columns(scores) @ weights).astype(scores.dtype)

    def _transform(self, rows: Rows) -> FloatArray:
        return self._projection(rows)

    @property
    def _n_features_out(self) -> int:
        return len(self.eigenvalues_)
