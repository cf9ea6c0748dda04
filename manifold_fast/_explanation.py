"""Ranks the features that make a map, or a part of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from manifold_fast._input.parameters import check_count, public_function
from manifold_fast._input.rows import check_rows, dense
from manifold_fast._input.selection import check_selection
from manifold_fast._types import Count, Data, FloatArray, IndexArray, Mask, NDArray, Rows
from manifold_fast.metrics._features import explained_variance, moments, rank_biserial
from manifold_fast.metrics._pairing import check_embedding

_PRINTED_FEATURES = 10


@dataclass(repr=False, eq=False)
class Explanation:
    """The result of `explain`. It prints as a table of the best features.

    Attributes
    ----------
    table : dict
        The columns of `to_frame`, as arrays.
    order : array of shape (n_features,)
        The position in ``X`` of each feature of the table.
    """

    table: dict[str, NDArray[Any]]
    order: IndexArray
    _rows: Rows
    _coordinates: FloatArray
    _is_selected: Mask | None

    def __repr__(self) -> str:
        columns = []
        for name, values in self.table.items():
            form = "{}" if name == "feature" else "{:.3g}" if "mean" in name else "{:.3f}"
            cells = [name, *map(form.format, values[:_PRINTED_FEATURES])]
            justify = str.ljust if name == "feature" else str.rjust
            columns.append([justify(cell, max(map(len, cells))) for cell in cells])
        lines = ["  ".join(cells) for cells in zip(*columns, strict=True)]
        n_more = len(self.order) - _PRINTED_FEATURES
        return "\n".join(lines + [f"(and {n_more:,} more)"] * (n_more > 0))

    def to_frame(self) -> Any:
        """The table as a pandas frame, with one row for each feature, best first."""
        import pandas as pd

        return pd.DataFrame(self.table)

    def plot(self, n_features: int = 6, ax: Any = None) -> Any:
        """Draw the map once for each of the best features, coloured by it with high values on top.

        A selection is shown in a panel before them. Takes and returns an array of axes.
        """
        from manifold_fast.plot._grid import feature_grid

        check_count("n_features", n_features, np.inf, "any data")
        best = self.order[:n_features]
        names = zip(self.table["feature"], self.table["score"][:n_features], strict=False)
        titles = [f"{name} ({score:.2f})" for name, score in names]
        values = dense(self._rows[:, best]).T
        return feature_grid(self._coordinates, titles, values, self._is_selected, ax)


@public_function
def explain(
    X: Data,
    Y: Data,
    selection: Data = None,
    *,
    feature_names: Data = None,
    n_neighbors: Count = 15,
    n_jobs: int | None = None,
) -> Explanation:
    """Rank the features that set some rows apart, or else those that the map explains best.

    With a selection, ``score`` is the rank-biserial correlation of Wilcoxon's rank-sum test: 1 if
    the selected rows all lie above the rest, and -1 if all below. Features are ranked by its
    magnitude. ``effect_size`` is Cohen's d, beside ``mean_selected`` and ``mean_rest``.

    Without one, ``score`` is the share of a feature's variance that the mean of each row's
    neighbours on the map explains: 1 if it varies smoothly there, and about 0 if it is unrelated.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_samples, n_features)
        Any features of the mapped rows, such as the genes behind a map of principal components.
    Y : array-like of shape (n_samples, n_components)
    selection : array-like, optional
        A boolean mask, or the positions of rows.
    feature_names : array-like of shape (n_features,), optional
        By default a frame's columns, or else the columns' numbers.
    n_neighbors : int, default=15
        The size of a neighbourhood on the map. It is not used with a selection.
    n_jobs : int, optional

    Returns
    -------
    Explanation
        With ``to_frame()`` and ``plot()``.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_iris
    >>> iris = load_iris()
    >>> Y = mf.PCA(2).fit_transform(iris.data)
    >>> mf.explain(iris.data, Y, iris.target == 0, feature_names=iris.feature_names)
    feature             score  effect_size  mean_selected  mean_rest
    petal length (cm)  -1.000       -5.046           1.46       4.91
    petal width (cm)   -1.000       -4.055          0.246       1.68
    sepal length (cm)  -0.917       -2.170           5.01       6.26
    sepal width (cm)    0.759        1.594           3.43       2.87
    """
    rows = check_rows(X, min_rows=3)
    n_rows, n_features = rows.shape
    coordinates = dense(check_embedding(Y, n_rows))
    names = _names(
        getattr(X, "columns", None) if feature_names is None else feature_names, n_features
    )
    is_selected = None if selection is None else check_selection(selection, n_rows)
    if is_selected is None:
        table = {"score": explained_variance(rows, coordinates, min(n_neighbors, n_rows - 2))}
        order = np.argsort(-table["score"], kind="stable")
    else:
        table = _contrast(rows, is_selected)
        order = np.lexsort((-np.abs(table["effect_size"]), -np.abs(table["score"])))
    ranked = {name: column[order] for name, column in {"feature": names, **table}.items()}
    return Explanation(ranked, order, rows, coordinates, is_selected)


def _names(given: Data, n_features: int) -> NDArray[Any]:
    names = np.arange(n_features) if given is None else np.fromiter(given, object)
    if len(names) != n_features:
        raise ValueError(f"X has {n_features} features, but feature_names has {len(names)}.")
    return names


def _contrast(rows: Rows, is_selected: Mask) -> dict[str, FloatArray]:
    """The columns of the table that compare the selected rows with the rest."""
    if is_selected.all() or not is_selected.any():
        amount = "every" if is_selected.any() else "no"
        raise ValueError(f"selection has {amount} row, so there is nothing to compare.")
    inside, inner_squares = moments(rows, np.flatnonzero(is_selected))
    outside, outer_squares = moments(rows, np.flatnonzero(~is_selected))
    spread = np.sqrt((inner_squares + outer_squares) / (len(is_selected) - 2))
    with np.errstate(divide="ignore", invalid="ignore"):
        effect = np.where(inside == outside, 0, (inside - outside) / spread)
    return {
        "score": rank_biserial(rows, is_selected),
        "effect_size": effect,
        "mean_selected": inside,
        "mean_rest": outside,
    }
