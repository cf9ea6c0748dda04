"""Places the rows of a Dask collection on a fitted map."""

from copy import copy
from typing import Any

import dask
import dask.array as da
import numpy as np
import scipy.sparse as sp
from sklearn.utils.validation import check_is_fitted

from manifold_fast._input.docstrings import plain_signature
from manifold_fast._input.estimator import Estimator
from manifold_fast._types import Data, FloatArray
from manifold_fast.distributed._blocks import Blocks, on_block, task


@plain_signature
def transform(model: Any, X: Data) -> Any:
    """Apply a fitted model to each block of rows, lazily.

    The model is one node of the task graph, so each worker receives it once.

    Parameters
    ----------
    model : fitted embedder, or a pipeline of them
    X : Dask array or frame of shape (n_samples, n_features)

    Returns
    -------
    Dask array or frame of shape (n_samples, n_components)
        With the blocks of ``X``; a frame also keeps its index.

    Examples
    --------
    >>> import dask.array as da
    >>> import manifold_fast as mf
    >>> X = da.random.default_rng(0).normal(size=(1000, 5), chunks=(300, 5))
    >>> mf.distributed.transform(mf.distributed.fit(mf.PCA(2), X), X).chunks
    ((300, 300, 300, 100), (2,))
    """
    check_is_fitted(model)
    blocks, snapshot = Blocks.of_table(X, as_written=True), _Snapshot(model)
    if blocks.n_columns != model.n_features_in_:
        raise ValueError(
            f"X has {blocks.n_columns} features, but {type(model).__name__} is expecting "
            f"{model.n_features_in_} features as input."
        )
    shared, dtype = dask.delayed(snapshot, traverse=False), blocks.dtype
    place = task(_place_frame if blocks.is_frame else _place)
    parts = [
        place(shared, part, start, dtype)
        for part, start in zip(blocks.parts, blocks.starts(), strict=True)
    ]
    if blocks.is_frame:
        import dask.dataframe as dd

        meta = _place_frame(snapshot, blocks.source._meta, 0, dtype)
        return dd.from_delayed(parts, meta, blocks.source.divisions, verify_meta=False)
    arrays = [
        da.from_delayed(part, (length, len(snapshot.names)), dtype)
        for part, length in zip(parts, blocks.source.chunks[0], strict=True)
    ]
    return da.concatenate(arrays, allow_unknown_chunksizes=True)


class _Snapshot:
    """The model as it is at this moment, which Dask passes on without looking inside."""

    def __init__(self, model: Any) -> None:
        self.model = _frozen_copy(model)
        self.names = list(model.get_feature_names_out())


def _frozen_copy(model: Any) -> Any:
    """A shallow copy on one thread. That will do, since a refit only replaces attributes."""
    model = copy(model)
    if hasattr(model, "steps"):
        model.steps = [(name, _frozen_copy(step)) for name, step in model.steps]
    if isinstance(model, Estimator):
        model.set_params(n_jobs=1)
    return model


def _place(snapshot: _Snapshot, block: Data, start: int, dtype: np.dtype[Any]) -> FloatArray:
    if block.shape[0] == 0:
        return np.empty((0, len(snapshot.names)), dtype)
    with on_block(start):
        placed = snapshot.model.transform(block)
    if sp.issparse(placed):
        raise TypeError(
            f"{type(snapshot.model).__name__} returns a sparse matrix and not coordinates. For "
            "neighbours, use manifold_fast.distributed.neighbor_graph."
        )
    return np.asarray(placed, dtype)


def _place_frame(snapshot: _Snapshot, block: Data, start: int, dtype: np.dtype[Any]) -> Data:
    return type(block)(_place(snapshot, block, start, dtype), block.index, snapshot.names)
