"""Linear discriminant analysis (Fisher, 1936; Rao, 1948), as a transformer and a classifier."""

import warnings
from typing import Annotated, Any, Literal, cast

import numpy as np
from scipy.special import log_softmax, softmax
from sklearn.base import ClassifierMixin

from manifold_fast._base.embedder import Embedder
from manifold_fast._base.moment_estimator import MomentEstimator
from manifold_fast._base.supervised import Supervised
from manifold_fast._base.used_columns import UsedColumns, by_feature
from manifold_fast._linalg.centred_rows import near_origin, project
from manifold_fast._linalg.checked_moments import checked_moments
from manifold_fast._linalg.columns import fix_signs, padded
from manifold_fast._linalg.eigenpairs import dense_eigenpairs
from manifold_fast._linalg.moments import Moments
from manifold_fast._subspace.shared_covariance import (
    Whitening,
    estimate_covariance,
    shrunk,
    whiten_covariance,
    whiten_wide_rows,
)
from manifold_fast._threads import threaded_blas
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    Fraction,
    IndexArray,
    NonNegative,
    Rows,
    Shape,
    Verbosity,
)

# ``tol`` is relative to the best axis, up to this separation in standard deviations. A feature that
# is constant within classes separates them without bound, and must not hide the other axes.
_WIDE_SEPARATION = 100


class LinearDiscriminantAnalysis(
    ClassifierMixin, UsedColumns, Supervised, MomentEstimator, Embedder
):
    """Gaussian classes with one covariance. A drop-in for scikit-learn's class.

    Where the classes differ along a direction in which none of them varies, the covariance gets a
    ridge instead of losing that direction. Otherwise it is not regularised unless you ask.

    Parameters
    ----------
    solver : {"svd", "lsqr", "eigen"}, default="svd"
        "svd" never forms the covariance of wide data. The other two allow shrinkage, and weight
        each class's covariance by its prior. "lsqr" only classifies.
    shrinkage : float, "auto" or None, default=None
        The weight of a multiple of the identity in the covariance. "auto" is Ledoit and Wolf's.
    priors : array of shape (n_classes,) or None, default=None
        By default, the shares of the classes in the data.
    n_components : int or None, default=None
        The coordinates that `transform` returns: at most, and by default, n_classes - 1.
    store_covariance : bool, default=False
        Keep ``covariance_`` under "svd" too.
    tol : float, default=1e-4
        The spread, in standardised features, below which a direction counts as null.
    covariance_estimator : estimator or None, default=None
        Estimates the covariance of each class, in place of shrinkage.

    Attributes
    ----------
    coef_ : array of shape (n_classes, n_features), or (1, n_features) for two classes
    intercept_ : array of shape (n_classes,), or (1,) for two classes
    covariance_ : array of shape (n_features, n_features)
    explained_variance_ratio_ : array of shape (n_components,)
    means_ : array of shape (n_classes, n_features)
    priors_, classes_ : arrays of shape (n_classes,)
    scalings_ : array of shape (n_features, rank)
    xbar_ : array of shape (n_features,)

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> lda = mf.LinearDiscriminantAnalysis().fit(X, y)
    >>> lda.score(X, y), lda.transform(X).shape
    (0.98, (150, 2))
    """

    coef_: Annotated[FloatArray, Shape("decisions", "features")] = by_feature()
    # A prior of zero gives an infinite intercept, and a covariance can overflow float32.
    intercept_: Annotated[FloatArray, Shape("decisions", finite=False)]
    covariance_: Annotated[FloatArray, Shape("features", "features", finite=False)] | None
    explained_variance_ratio_: Annotated[FloatArray, Shape("ratios")] | None
    means_: Annotated[FloatArray, Shape("classes", "features")] = by_feature()
    priors_: Annotated[FloatArray, Shape("classes")]
    scalings_: Annotated[FloatArray, Shape("features", "scalings")] | None = by_feature(0)
    xbar_: Annotated[FloatArray, Shape("features")] = by_feature()
    # The model in float64 and about its centre, where an offset costs no digits.
    _centre: Annotated[FloatArray, Shape("features")]
    _weights: Annotated[FloatArray, Shape("features", "classes")]
    _biases: Annotated[FloatArray, Shape("classes", finite=False)]
    _common_weights: Annotated[FloatArray, Shape("features")]
    _axes: Annotated[FloatArray, Shape("features", "components")]
    _fitted_solver: str
    _is_near: bool

    def __init__(
        self,
        solver: Literal["svd", "lsqr", "eigen"] = "svd",
        shrinkage: Fraction | Literal["auto"] | None = None,
        priors: FloatArray | None = None,
        n_components: Count | None = None,
        store_covariance: bool = False,
        tol: NonNegative = 1e-4,
        covariance_estimator: Any = None,
        *,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
    ) -> None:
        self.solver = solver
        self.shrinkage = shrinkage
        self.priors = priors
        self.n_components = n_components
        self.store_covariance = store_covariance
        self.tol = tol
        self.covariance_estimator = covariance_estimator
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def _moments_suffice(self) -> bool:
        weighs_classes = self.priors is not None and (self.solver != "svd" or self.store_covariance)
        return not (
            weighs_classes or self.shrinkage == "auto" or self.covariance_estimator is not None
        )

    def _fit(self, rows: Rows, y: Data) -> None:
        codes = self._encode(y, rows.shape[0])
        priors = self._check_options(np.bincount(codes))
        if self.solver == "svd" and not self.store_covariance:
            rows = self._fit_columns(rows)
        if self.solver == "svd" and rows.shape[0] < rows.shape[1]:
            with threaded_blas(rows.shape):
                self._solve(whiten_wide_rows(rows, codes, self.tol), priors, rows.dtype)
        elif self.solver == "svd" or self._moments_suffice:
            self._solve_pooled(checked_moments(rows, codes, len(priors)), priors, rows.dtype)
        else:
            options = self.shrinkage, self.covariance_estimator
            moments = estimate_covariance(rows, codes, priors, *options)
            total = estimate_covariance(rows, codes * 0, np.ones(1), *options)
            self._solve_covariances(moments, total, priors, rows.dtype)
        if self.solver == "svd" and self.store_covariance:
            self._keep_covariance(estimate_covariance(rows, codes, priors), rows.dtype)

    def _fit_moments(self, moments: Moments, dtype: np.dtype[Any]) -> None:
        self._solve_pooled(moments, self._check_options(moments.counts), dtype)
        if self.solver == "svd" and self.store_covariance:
            self._keep_covariance(moments, dtype)

    def _check_options(self, counts: IndexArray) -> FloatArray:
        """Refuse options that conflict, and return the priors."""
        most = min(len(counts) - 1, self.n_features_in_)
        if (self.n_components or 0) > most:
            raise ValueError(
                "n_components cannot be larger than min(n_features, n_classes - 1). "
                f"It must be between 1 and {most}."
            )
        if self.solver == "svd" and self.shrinkage is not None:
            raise NotImplementedError("shrinkage not supported with 'svd' solver. Use 'eigen'.")
        if self.covariance_estimator is not None:
            _check_covariance_estimator(self.covariance_estimator, self.solver, self.shrinkage)
        return counts / counts.sum() if self.priors is None else _check_priors(self.priors, counts)

    def _solve_pooled(self, moments: Moments, priors: FloatArray, dtype: np.dtype[Any]) -> None:
        if self.solver == "svd":
            self._solve(whiten_covariance(moments, self.tol), priors, dtype)
        else:
            within, total = (shrunk(part, self.shrinkage) for part in (moments, moments.pooled()))
            self._solve_covariances(within, total, priors, dtype)

    def _solve_covariances(
        self, within: Moments, total: Moments, priors: FloatArray, dtype: np.dtype[Any]
    ) -> None:
        self._keep_covariance(within, dtype)
        between = total.scatter * (total.unit / within.unit) ** 2 - within.scatter
        self._solve(whiten_covariance(within, self.tol), priors, dtype, between, within.unit)

    def _keep_covariance(self, moments: Moments, dtype: np.dtype[Any]) -> None:
        with np.errstate(over="ignore"):
            covariance = moments.scatter / moments.n_rows * moments.unit * moments.unit
            self.covariance_ = covariance.astype(dtype)

    def _solve(
        self,
        whitening: Whitening,
        priors: FloatArray,
        dtype: np.dtype[Any],
        between: FloatArray | None = None,
        unit: float = 1.0,
    ) -> None:
        """Set the model. Once whitened, a score is the log prior less half the squared distance."""
        means, back_project = whitening.means, whitening.back_project
        self._centre = means[0] + priors @ (means - means[0])
        centred_means = whitening.centred_means - priors @ whitening.centred_means
        self._weights = back_project(centred_means.T)
        with np.errstate(divide="ignore"):
            self._biases = np.log(priors) - (centred_means**2).sum(axis=1) / 2
        # These two solvers define their scores without centring, which adds a term to them all.
        self._common_weights = np.zeros(len(self._centre))
        if between is not None:
            basis = cast(FloatArray, whitening.axes)
            self._common_weights = basis @ (self._centre @ basis)

        if between is None:
            _, lengths, rotation = np.linalg.svd(
                np.sqrt(priors)[:, None] * centred_means, full_matrices=False
            )
            rank = np.sum(lengths > self.tol * min(lengths.max(initial=0), _WIDE_SEPARATION))
            self._set_scalings(lengths**2, back_project(rotation[:rank].T), dtype)
        elif self.solver == "eigen" and basis.size:
            scaled = basis * unit
            values, rotation = dense_eigenpairs(scaled.T @ between @ scaled, centred_means.shape[1])
            self._set_scalings(values, basis @ rotation, dtype)
        else:
            self._set_scalings(np.empty(0), basis[:, :0], dtype)
        self._fitted_solver = self.solver
        self._is_near = near_origin(np.abs(self._centre), whitening.spreads)
        self.means_, self.xbar_ = means.astype(dtype), self._centre.astype(dtype)
        self.priors_ = priors.astype(dtype)
        weights, biases = self._decision_rule()
        self.coef_ = weights.T.astype(dtype)
        self.intercept_ = (biases - self._centre @ weights).astype(dtype)

    def _set_scalings(self, values: FloatArray, axes: FloatArray, dtype: np.dtype[Any]) -> None:
        count = self.n_components or min(len(self.classes_) - 1, self.n_features_in_)
        axes = fix_signs(axes)
        # By default there are only as many coordinates as the class means span.
        self._axes = padded(axes, self.n_components or max(min(count, axes.shape[1]), 1))
        if self.solver != "lsqr":
            self.scalings_ = axes.astype(dtype)
            shares = padded(values[None] / (values.sum() or 1), count)[0]
            self.explained_variance_ratio_ = shares.astype(dtype)

    def _decision_rule(self) -> tuple[FloatArray, FloatArray]:
        """The weights and biases of `decision_function`, for centred rows."""
        if len(self.classes_) == 2:
            return np.diff(self._weights), np.diff(self._biases)
        common = self._common_weights
        return self._weights + common[:, None], self._biases + common @ self._centre / 2

    def _transform(self, rows: Rows) -> FloatArray:
        if self._fitted_solver == "lsqr":
            raise NotImplementedError(
                "transform not implemented for 'lsqr' solver (use 'svd' or 'eigen')."
            )
        rows = self._in_used_columns(rows)
        coordinates = project(rows, self._centre, self._axes, is_near=self._is_near)
        if self._fitted_solver == "eigen":  # Its coordinates are defined without centring.
            coordinates += self._centre @ self._axes
        return coordinates

    def _scores(self, X: Data, *, as_decisions: bool = False) -> FloatArray:
        with self._applying(X) as rows:
            weights, biases = (
                self._decision_rule() if as_decisions else (self._weights, self._biases)
            )
            rows = self._in_used_columns(rows)
            scores = project(rows, self._centre, weights, is_near=self._is_near)
            scores += biases
            return scores

    def decision_function(self, X: Data) -> FloatArray:
        """Return each class's log posterior up to a constant; for two classes, the log odds."""
        scores = self._scores(X, as_decisions=True)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Data) -> Any:
        """Return the likeliest class of each row."""
        likeliest = self._scores(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Data) -> FloatArray:
        """Return the posterior probability of each class."""
        return softmax(self._scores(X), axis=1)

    def predict_log_proba(self, X: Data) -> FloatArray:
        """Return the log of `predict_proba`, where a probability of 0 is the least normal float."""
        scores = self._scores(X)
        return np.maximum(log_softmax(scores, axis=1), np.log(np.finfo(scores.dtype).tiny))

    @property
    def _n_features_out(self) -> int:
        return self._axes.shape[1]


def _check_priors(given: Data, counts: IndexArray) -> FloatArray:
    priors = np.array(given, np.float64)
    if not (priors >= 0).all() or not 0 < priors.sum() < np.inf:
        raise ValueError("priors must be non-negative, finite, and not all zero.")
    if priors.shape != counts.shape:
        raise ValueError(f"priors needs one number for each of the {len(counts)} classes.")
    if abs(priors.sum() - 1) > 1e-5:
        warnings.warn("The priors do not sum to 1. Renormalizing", UserWarning, stacklevel=5)
    return priors / priors.sum()


def _check_covariance_estimator(estimator: Any, solver: str, shrinkage: object) -> None:
    if not hasattr(estimator, "fit"):
        raise TypeError(f"covariance_estimator must have a fit method. Got {estimator!r} instead.")
    if solver == "svd":
        raise ValueError("covariance estimator is not supported with svd solver. Try 'eigen'.")
    if shrinkage not in (None, 0):
        raise ValueError(
            "covariance_estimator and shrinkage parameters are not None. "
            "Only one of the two can be set."
        )
