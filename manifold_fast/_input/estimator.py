"""The root estimator class, which validates parameters and input and sets up threads."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from manifold_fast._input.docstrings import complete_docstring, plain_signature
from manifold_fast._input.mixed_table import MixedTable
from manifold_fast._input.parameters import check_parameters
from manifold_fast._input.rows import NAN_METRICS, check_rows
from manifold_fast._progress import show_progress
from manifold_fast._threads import use_threads
from manifold_fast._types import Count, Data, MetricName, NDArray, Rows, Shape, Verbosity


class Estimator(BaseEstimator):
    """The root of every estimator. Public methods open `_fitting` or `_applying`.

    An estimator that has one of the names below inherits its entry, as it does from any base.

    Parameters
    ----------
    metric : str or callable
        Any metric of `neighbor_graph`, a function of two rows, or "precomputed".
    metric_params : dict or None
        Further arguments of the metric.
    degree : float
        The degree of the polynomial kernel.
    coef0 : float
        The constant of the polynomial and sigmoid kernels.
    n_jobs : int or None
        The number of threads. None uses the cores that the process may use.
    verbose : bool
        Show the progress of a fit, stage by stage.

    Attributes
    ----------
    repairs_ : list of str
        What the fit changed in the textbook problem. Empty if nothing.
    """

    _min_rows: ClassVar[int] = 1
    #: Whether rows are read only through their distances, so that the metric may allow NaN.
    _reads_only_distances: ClassVar[bool] = False
    #: Whether float16, int8, uint8 and bool rows are kept in their type.
    _keeps_compact_rows: ClassVar[bool] = False

    # The values for an estimator that lacks these parameters.
    metric: MetricName = "euclidean"
    n_jobs: int | None = None
    verbose: Verbosity = False

    n_features_in_: Count
    feature_names_in_: Annotated[NDArray[Any], Shape("features")]
    #: Set only under Gower's metric.
    _mixed_table: MixedTable

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("manifold_fast."):
            complete_docstring(plain_signature(cls))

    @contextmanager
    def _fitting(self, X: Data) -> Iterator[Rows]:
        """Yield the checked training rows. A fit that fails leaves the estimator as it was."""
        with self._changing():
            for name in vars(self).keys() & self._fitted_attributes():
                delattr(self, name)
            yield self._check_rows(X, reset=True)

    @contextmanager
    def _updating(self, X: Data) -> Iterator[Rows]:
        """Yield rows that are to join the training rows. A failure leaves the model as it was."""
        self._check_fitted()
        if self.__sklearn_tags__().input_tags.pairwise:
            raise ValueError(
                "update needs the rows themselves, which a model of a precomputed matrix lacks. "
                "Fit the whole matrix, with the earlier embedding_ as anchors."
            )
        with self._changing():
            if self._table is not None:
                validate_data(self, X, reset=False, skip_check_array=True)
                self._mixed_table = self._table.with_categories_of(X)
            yield self._check_rows(X, reset=False)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Check the parameters, set up threads and progress, and undo a change that fails."""
        check_parameters(self)
        before = dict(vars(self))
        try:
            with use_threads(self.n_jobs), show_progress(self.verbose, type(self).__name__):
                yield
        except BaseException:
            self.__dict__ = before
            raise

    @contextmanager
    def _applying(self, X: Data) -> Iterator[Rows]:
        """Yield new rows, checked against the columns of the training rows."""
        self._check_fitted()
        with use_threads(self.n_jobs):
            yield self._check_rows(X, reset=False)

    def _check_rows(self, X: Data, *, reset: bool) -> Rows:
        tags = self.__sklearn_tags__().input_tags
        if self.metric == "gower" if reset else self._table is not None:
            return self._encode_table(X, reset)
        is_frame = hasattr(X, "columns")
        if is_frame:  # Wrong names come first: they may be the cause of other errors.
            validate_data(self, X, reset=reset, skip_check_array=True)
        rows = check_rows(
            X,
            min_rows=self._min_rows if reset else 1,
            allow_nan=tags.allow_nan,
            allow_any=self._allows_any_value(),
            keep_compact=self._keeps_compact_rows and not tags.pairwise,
        )
        if not is_frame:
            self._check_unnamed_columns(rows.shape[1], reset)
        return rows

    def _check_unnamed_columns(self, n_columns: int, reset: bool) -> None:
        """As `validate_data`, whose search for names takes longer than placing a few rows."""
        name = type(self).__name__
        if reset:
            self.n_features_in_ = n_columns
        if "feature_names_in_" in vars(self):
            warnings.warn(
                f"X does not have valid feature names, but {name} was fitted with feature names",
                stacklevel=2,
            )
        if n_columns != self.n_features_in_:
            raise ValueError(
                f"X has {n_columns} features, but {name} is expecting {self.n_features_in_} "
                "features as input."
            )

    def _allows_any_value(self) -> bool:
        """Whether rows may hold infinity, as well as NaN."""
        return False

    def _encode_table(self, X: Data, reset: bool) -> Rows:
        if not self._reads_only_distances:
            raise ValueError(
                f"{type(self).__name__} needs numeric features as well as distances, so it cannot "
                'take metric="gower". Encode and scale the columns first.'
            )
        validate_data(self, X, reset=reset, skip_check_array=True)
        if not reset:
            return self._mixed_table.encode(X)
        self._mixed_table, rows = MixedTable.fit_encode(X, self._min_rows)
        return rows

    @property
    def _table(self) -> MixedTable | None:
        return vars(self).get("_mixed_table")

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first."
            )

    @classmethod
    @cache
    def _fitted_attributes(cls) -> frozenset[str]:
        """The annotated attributes of our classes that have no value until a fit."""
        ours = (kind for kind in cls.__mro__ if kind.__module__.startswith("manifold_fast."))
        names = (name for kind in ours for name in kind.__annotations__)
        unset = frozenset(name for name in names if not hasattr(cls, name))
        return unset - set(inspect.signature(cls).parameters)

    def _computed_on_demand(self) -> set[str]:
        """The fitted attributes that take time or memory to read."""
        return set()

    if not TYPE_CHECKING:  # A type checker would take every name for an attribute.

        def __getattr__(self, name: str) -> Any:
            if name in type(self)._fitted_attributes():
                raise NotFittedError(
                    f"{type(self).__name__!r} object has no attribute {name!r}. It is not fitted, "
                    "or its fit did not set that."
                )
            return object.__getattribute__(self, name)  # Which raises the first error again.

    def __dir__(self) -> list[str]:
        # A notebook reads every name here, to show the model and to complete names.
        names = set(object.__dir__(self)) - self._computed_on_demand()
        return [name for name in names if hasattr(self, name)]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        has_distances = self.metric == "precomputed"
        tags.input_tags.positive_only = has_distances
        tags.input_tags.pairwise = has_distances or "precomputed" in (
            getattr(self, "kernel", None),
            getattr(self, "affinity", None),
        )
        tags.input_tags.allow_nan = self._reads_only_distances and self.metric in NAN_METRICS
        return tags
