"""Principal component analysis (Pearson, 1901)."""

from functools import partial
from numbers import Integral
from typing import Annotated, Any, Literal, Self

import numpy as np
import scipy.sparse as sp
from sklearn.utils import Tags, check_random_state

from manifold_fast._base.embedder import Embedder
from manifold_fast._base.moment_estimator import MomentEstimator
from manifold_fast._base.probabilistic_pca import ProbabilisticPCA
from manifold_fast._input.centring import narrowed
from manifold_fast._input.parameters import check_count, check_parameters
from manifold_fast._linalg.centred_rows import near_origin, project
from manifold_fast._linalg.columns import safe_norm
from manifold_fast._linalg.eigenpairs import operator_eigenpairs, sketched_eigenpairs
from manifold_fast._linalg.moments import Moments
from manifold_fast._linalg.principal_axes import (
    PrincipalAxes,
    Solver,
    axes_of_moments,
    principal_axes,
)
from manifold_fast._subspace.pca_noise import discarded_share, likeliest_dimension
from manifold_fast._subspace.pca_options import check_components, named_solver
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    NonNegative,
    NonNegativeInt,
    Rows,
    Seed,
    Shape,
    Share,
    Verbosity,
)


class PCA(ProbabilisticPCA, MomentEstimator, Embedder):
    """Project onto the directions of greatest variance. A drop-in for scikit-learn's class.

    The result does not depend on the offset or the unit of the data. Sparse rows are centred
    implicitly, and `partial_fit` is exact.

    Parameters
    ----------
    n_components : int, float, "mle" or None, default=None
        A count, a share of the variance to pass, Minka's estimate, or all.
    copy : bool, default=True
        Makes no difference: the caller's array is never changed.
    whiten : bool, default=False
        Scale each component to unit variance. Components without variance are zero.
    svd_solver : {"auto", "full", "covariance_eigh", "arpack", "randomized"}, default="auto"
        Picks among equivalent algorithms, so the quickest converged one is used whatever it says,
        unless ``tol`` or ``iterated_power`` asks for a rougher answer.
    tol : float, default=0
        With "arpack", the relative residual at which Lanczos iteration stops.
    iterated_power : int or "auto", default="auto"
        With "randomized", the number of power iterations. "auto" gives the converged answer.
    n_oversamples : int, default=10
        The spare vectors of those power iterations.
    power_iteration_normalizer : {"auto", "QR", "LU", "none"}, default="auto"
        Picks among equivalent algorithms. QR is always used.
    random_state : int, RandomState or None, default=None
        Seeds those power iterations. All other solves are deterministic.

    Attributes
    ----------
    components_ : array of shape (n_components, n_features)
    explained_variance_, explained_variance_ratio_, singular_values_ : (n_components,) arrays
    mean_ : array of shape (n_features,)
    noise_variance_ : float
        The mean variance of the discarded components.
    n_components_, n_samples_ : int

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_iris
    >>> X = load_iris().data
    >>> mf.PCA(2).fit(X + 1e9).explained_variance_ratio_.round(3)
    array([0.925, 0.053])
    """

    _min_rows = 1

    explained_variance_ratio_: Annotated[FloatArray, Shape("components")]
    singular_values_: Annotated[FloatArray, Shape("components")]
    n_components_: int
    n_samples_: int
    _fit_svd_solver: str
    _is_near: bool
    _moments: Moments | None

    def __init__(
        self,
        n_components: NonNegativeInt | Share | Literal["mle"] | None = None,
        *,
        copy: bool = True,
        whiten: bool = False,
        svd_solver: Literal["auto", "full", "covariance_eigh", "arpack", "randomized"] = "auto",
        tol: NonNegative = 0.0,
        iterated_power: NonNegativeInt | Literal["auto"] = "auto",
        n_oversamples: Count = 10,
        power_iteration_normalizer: Literal["auto", "QR", "LU", "none"] = "auto",
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
    ) -> None:
        self.n_components = n_components
        self.copy = copy
        self.whiten = whiten
        self.svd_solver = svd_solver
        self.tol = tol
        self.iterated_power = iterated_power
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _fit(self, rows: Rows, y: Data) -> None:
        name = named_solver(self.svd_solver, self.n_components, rows.shape, sp.issparse(rows))
        wanted = check_components(self.n_components, rows.shape, name)
        self._fit_svd_solver = name
        rows = self._fit_columns(rows, int(wanted) + 1)
        found = principal_axes(rows, wanted, self._rough_solver())
        self._set_model(found, rows.shape[0], rows.dtype, rows)

    def _rough_solver(self) -> Solver | None:
        if self._fit_svd_solver == "arpack" and self.tol > 0:
            return partial(operator_eigenpairs, tol=self.tol)
        if self._fit_svd_solver == "randomized" and self.iterated_power != "auto":
            return partial(
                sketched_eigenpairs,
                n_iterations=self.iterated_power,
                n_spare=self.n_oversamples,
                random=check_random_state(self.random_state),
            )
        return None

    def partial_fit(self, X: Data, y: Data = None) -> Self:
        """Add a batch of rows of any size. The result is that of one fit to all rows so far.

        The model keeps a matrix of features by features. It can carry on from `fit` only where
        that formed one too: with no fewer rows than features, and up to about 2,000 features.
        """
        if not self.__sklearn_is_fitted__():
            with self._fitting(X) as rows:
                self._fit_moments(Moments.of(rows), rows.dtype)
            return self
        check_parameters(self)
        with self._applying(X) as rows:
            if self._moments is None:
                raise ValueError(
                    "partial_fit cannot carry on from this fit, which formed no scatter matrix. "
                    "Use partial_fit for the first batch too."
                )
            dtype = np.result_type(rows.dtype, self.components_.dtype)
            self._fit_moments(self._moments.merge(Moments.of(rows)), dtype)
        return self

    def _fit_moments(self, moments: Moments, dtype: np.dtype[Any]) -> None:
        n_rows, n_columns = moments.n_rows, self.n_features_in_
        wanted = self.n_components
        if isinstance(wanted, Integral):  # Later batches may bring the rows that are lacking.
            check_count("n_components", wanted, n_columns, f"n_features={n_columns}", least=0)
        else:
            wanted = check_components(wanted, (n_rows, n_columns), "covariance_eigh")
        self._set_model(axes_of_moments(moments, wanted, stored_as=dtype), n_rows, dtype)
        self._fit_svd_solver = "covariance_eigh"

    def _set_model(
        self, found: PrincipalAxes, n_rows: int, dtype: np.dtype[Any], rows: Rows | None = None
    ) -> None:
        lengths, root = found.singular_values, np.sqrt(max(n_rows - 1, 1))
        shares = (lengths / (found.norm or 1)) ** 2
        count = likeliest_dimension(shares, n_rows) if self.n_components == "mle" else len(lengths)
        n_left = min(n_rows, self.n_features_in_) - count
        noise_share = discarded_share(found, count, rows) / n_left if n_left > 0 else 0
        self._moments = found.moments if self._used_columns is None else None
        self.n_samples_, self.n_components_ = n_rows, count
        self.components_ = np.array(found.axes[:, :count].T, dtype, order="C")
        self.mean_ = found.mean.astype(dtype)
        self._mean_remainder = found.mean - found.mean.astype(dtype)
        self._spreads, self._whitens = lengths[:count] / root, bool(self.whiten)
        self._is_near = near_origin(safe_norm(found.mean), found.norm / root)
        self.singular_values_ = narrowed(lengths[:count], dtype)
        self.explained_variance_ratio_ = shares[:count].astype(dtype)
        with np.errstate(over="ignore", invalid="ignore"):
            self.explained_variance_ = narrowed(self._spreads**2, dtype)
            self.noise_variance_ = float((found.norm / root * np.sqrt(noise_share)) ** 2)

    def _transform(self, rows: Rows) -> FloatArray:
        axes, rows = vars(self)["components_"].T, self._in_used_columns(rows)
        if self._whitens:
            axes = axes / np.where(self._spreads > 0, self._spreads, np.inf)
        return project(rows, self._exact_mean, axes, is_near=self._is_near)

    def inverse_transform(self, X: Data) -> FloatArray:
        """Return the points of the fitted subspace that have the coordinates ``X``."""
        scores = self._check_coordinates(X)
        axes = self.components_
        dtype = np.result_type(scores.dtype, axes.dtype)
        axes = axes * self._spreads[:, None] if self._whitens else axes
        rows = scores @ axes.astype(dtype, copy=False)
        rows += self._in_all_columns(self._exact_mean.astype(dtype))
        return rows

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.svd_solver not in ("full", "randomized")
        return tags
