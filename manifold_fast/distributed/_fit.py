"""Fits an estimator to a Dask collection: exactly from merged moments, or else to a sample."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, Literal

import dask
import numpy as np
import scipy.sparse as sp
from dask.delayed import Delayed
from sklearn.utils import check_random_state, get_tags

from manifold_fast._base.moment_estimator import MomentEstimator
from manifold_fast._base.supervised import Supervised
from manifold_fast._input.estimator import Estimator
from manifold_fast._input.labels import check_class_sizes, encode_labels
from manifold_fast._input.memory import require_memory
from manifold_fast._input.parameters import check_parameters, public_function
from manifold_fast._input.rows import check_rows
from manifold_fast._linalg.moments import Moments
from manifold_fast._types import Count, Data, IndexArray, NDArray, Seed
from manifold_fast.distributed._blocks import Blocks, join, on_block, renumbered, task
from manifold_fast.distributed._sample_size import default_sample_size

# The moments that one task merges. A tree of them keeps few in memory at once.
_FAN_IN = 8


@public_function
def fit(
    estimator: Any,
    X: Data,
    y: Data = None,
    sample_size: Count | Literal["auto"] = "auto",
    *,
    random_state: Seed = 0,
) -> Any:
    """Fit an estimator to data that need not fit in memory, and return it.

    `PCA`, `LinearDiscriminantAnalysis`, `RegularizedLDA`, `Fisherfaces`, `NullSpaceLDA`,
    `OrthogonalLDA`, `CompleteLDA`, `DirectLDA` and `MaximumMarginCriterion` are fitted exactly,
    to all rows. Every other method is fitted to a uniform sample, and `transform` places the rest.
    So are kernel forms, and LDA where it needs the covariance of each class.

    Parameters
    ----------
    estimator : estimator
    X : Dask array or frame of shape (n_samples, n_features)
    y : Dask array or series, or array-like, of shape (n_samples,)
        Its blocks need not match those of ``X``.
    sample_size : int or "auto", default="auto"
        The rows in the sample, for the methods that take one. "auto" is 100,000, or 5,000 to 10,000
        where the cost is quadratic or worse.
    random_state : int, RandomState or None, default=0
        Seeds the sample, which does not depend on how ``X`` is cut into blocks.

    Examples
    --------
    >>> import dask.array as da
    >>> import manifold_fast as mf
    >>> X = da.random.default_rng(0).normal(size=(1000, 5), chunks=(300, 5))
    >>> mf.distributed.fit(mf.PCA(2), X).n_samples_
    1000
    """
    if get_tags(estimator).input_tags.pairwise:
        raise ValueError("A precomputed matrix cannot be fitted in blocks. Pass the features.")
    is_exact = isinstance(estimator, MomentEstimator) and estimator._moments_suffice
    if is_exact:
        check_parameters(estimator)
    blocks = Blocks.of_table(X, as_written=dask.is_dask_collection(y)).measured()
    if blocks.n_rows == 0:
        raise ValueError("X has no rows.")
    labels = _aligned_labels(y, blocks)
    if not is_exact:
        size = default_sample_size(estimator) if sample_size == "auto" else sample_size
        return _fit_to_rows(estimator, blocks, labels, _sample(blocks.n_rows, size, random_state))
    if blocks.n_rows <= blocks.n_columns:  # The rows are smaller than their scatter matrix.
        return _fit_to_rows(estimator, blocks, labels, np.arange(blocks.n_rows))
    return _fit_to_moments(estimator, blocks, labels)


def _aligned_labels(y: Data, blocks: Blocks) -> list[Delayed | None]:
    """The labels of each block that has rows."""
    if y is None:
        return [None for _ in blocks.filled()]
    if not dask.is_dask_collection(y):
        y = np.asarray(y)
        _check_lengths(blocks.n_rows, len(y))
        return [dask.delayed(y[a:b], traverse=False) for _, a, b in blocks.filled()]
    given = Blocks.of(y, as_written=True)
    _refuse_separate_shuffles(blocks, given)
    given = given.measured()
    _check_lengths(blocks.n_rows, given.n_rows)
    parts = list(given.filled())
    firsts = [first for _, first, _ in parts]
    labels: list[Delayed | None] = []
    for _, start, stop in blocks.filled():
        covering = parts[
            np.searchsorted(firsts, start, "right") - 1 : np.searchsorted(firsts, stop)
        ]
        skipped = covering[0][1]
        labels.append(
            task(_cut)([part for part, _, _ in covering], start - skipped, stop - skipped)
        )
    return labels


def labels_in_memory(y: Data, blocks: Blocks) -> NDArray[Any]:
    return np.concatenate(dask.compute(*_aligned_labels(y, blocks)))


def _refuse_separate_shuffles(rows: Blocks, labels: Blocks) -> None:
    """A frame is optimised when it becomes an array, and then has a shuffle of its own."""
    if rows.is_frame and labels.is_frame:
        return
    # The shuffles whose order depends on timing are those that wait at a barrier.
    first, second = (
        {key for key in blocks.parts[0].dask if "barrier" in dask.utils.key_split(key)}
        for blocks in (rows, labels)
    )
    if first and second and first != second:
        raise ValueError(
            "X and y come from separate shuffles, so their rows may not match. Pass the frame's "
            "columns without converting them to arrays, or persist() the frame first."
        )


def _check_lengths(n_rows: int, n_labels: int) -> None:
    if n_rows != n_labels:
        raise ValueError(f"X and y have inconsistent numbers of samples: [{n_rows}, {n_labels}].")


def _cut(parts: list[Data], start: int, stop: int) -> NDArray[Any]:
    arrays = [np.asarray(part) for part in parts]
    return (arrays[0] if len(arrays) == 1 else np.concatenate(arrays))[start:stop]


def _sample(n_rows: int, size: int, seed: Seed) -> IndexArray:
    if n_rows <= size:
        return np.arange(n_rows)
    random = np.random.default_rng(check_random_state(seed).randint(2**31 - 1))
    return np.sort(random.choice(n_rows, size, replace=False))


def _fit_to_rows(
    estimator: Any, blocks: Blocks, labels: list[Delayed | None], chosen: IndexArray
) -> Any:
    if blocks.is_frame or not sp.issparse(blocks.source._meta):
        size = 2 * len(chosen) * blocks.n_columns * blocks.dtype.itemsize
        require_memory(size, f"A sample of {len(chosen):,} rows", "Pass a smaller sample_size.")
    picks, check = [], _block_check(estimator)
    for (part, start, stop), y in zip(blocks.filled(), labels, strict=True):
        within = chosen[slice(*np.searchsorted(chosen, [start, stop]))] - start
        picks.append(task(_pick)(part, y, start, within, check))
    rows, targets = zip(*dask.compute(*picks), strict=True)
    with renumbered(chosen.__getitem__):
        return estimator.fit(join(rows), None if targets[0] is None else np.concatenate(targets))


def _block_check(estimator: Any) -> Callable[[Data], object] | None:
    """None where text may be valid: under Gower's metric, or before another library's step."""
    if hasattr(estimator, "steps"):
        return _block_check(estimator.steps[0][1])
    if not isinstance(estimator, Estimator) or estimator.metric == "gower":
        return None
    return partial(check_rows, allow_nan=get_tags(estimator).input_tags.allow_nan)


def _pick(
    block: Data, y: Data, start: int, chosen: IndexArray, check: Callable[[Data], object] | None
) -> tuple[Data, Data]:
    if check is not None:  # A bad value is an error whether or not it is drawn.
        with on_block(start):
            check(block.reshape(len(block), -1) if block.ndim > 2 else block)
    rows = block.iloc[chosen] if hasattr(block, "iloc") else block[chosen]
    return rows, None if y is None else y[chosen]


@dataclass(frozen=True)
class _Summary:
    """The moments of some rows, with a group for each class that occurs among them."""

    classes: NDArray[Any]
    moments: Moments

    def merge(self, other: "_Summary") -> "_Summary":
        classes = np.union1d(self.classes, other.classes)
        return _Summary(classes, self._spread_over(classes).merge(other._spread_over(classes)))

    def _spread_over(self, classes: NDArray[Any]) -> Moments:
        own, places = self.moments, np.searchsorted(classes, self.classes)
        counts, means = np.zeros(len(classes), np.int64), np.tile(own.means[0], (len(classes), 1))
        counts[places], means[places] = own.counts, own.means
        return Moments(counts, means, own.scatter, own.unit)


def _fit_to_moments(
    estimator: MomentEstimator, blocks: Blocks, labels: list[Delayed | None]
) -> MomentEstimator:
    by_class = isinstance(estimator, Supervised)
    level = [
        task(_summarise)(part, y, start, by_class)
        for (part, start, _), y in zip(blocks.filled(), labels, strict=True)
    ]
    while len(level) > 1:
        level = [task(_merge)(*level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)]
    summary = level[0].compute()
    with estimator._fitting(_placeholder(blocks)):
        if isinstance(estimator, Supervised):
            check_class_sizes(summary.moments.counts)
            estimator.classes_ = summary.classes
        estimator._fit_moments(summary.moments, blocks.dtype)
    return estimator


def _summarise(block: Data, y: Data, start: int, by_class: bool) -> _Summary:
    with on_block(start):
        rows = check_rows(block)
        if not by_class:
            return _Summary(np.zeros(1), Moments.of(rows))
        classes, codes = encode_labels(y, rows.shape[0])
        return _Summary(classes, Moments.of(rows, codes, len(classes)))


def _merge(*summaries: _Summary) -> _Summary:
    with on_block(0):
        return reduce(_Summary.merge, summaries)


def _placeholder(blocks: Blocks) -> Data:
    """Two rows from which an estimator can record the number and the names of the columns."""
    rows = np.zeros((2, blocks.n_columns))
    return (
        type(blocks.source._meta)(rows, columns=blocks.source.columns) if blocks.is_frame else rows
    )
