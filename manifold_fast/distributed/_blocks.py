"""A Dask array or frame as a list of blocks of whole rows."""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

import dask
import dask.array as da
import numpy as np
import scipy.sparse as sp
from dask.delayed import Delayed

from manifold_fast._input.labels import MissingLabelError
from manifold_fast._input.rows import BadValueError, refuse_annotated_data
from manifold_fast._threads import use_threads
from manifold_fast._types import Data, IndexArray


@dataclass(frozen=True)
class Blocks:
    parts: list[Delayed]
    #: The rows in each part, or None if Dask does not know them.
    lengths: list[int] | None
    #: The Dask collection, whose parts these are.
    source: Any

    @classmethod
    def of(cls, X: Data, *, as_written: bool = False) -> "Blocks":
        """The blocks of a Dask collection, or of anything that `dask.array.asarray` takes.

        ``as_written`` skips Dask's optimiser. That merges partitions, and gives each collection a
        shuffle of its own, after which the rows of two parts of one frame no longer match.
        """
        refuse_annotated_data(X)
        if hasattr(X, "npartitions") and not isinstance(X, da.Array):
            return cls(X.to_delayed(not as_written), None, X)
        if hasattr(X, "columns") and hasattr(X, "iloc"):
            import dask.dataframe as dd

            return cls.of(dd.from_pandas(X, npartitions=1, sort=False))
        array = da.asarray(X)
        if array.npartitions > len(array.chunks[0]):
            array = array.rechunk(dict.fromkeys(range(1, array.ndim), -1))
        lengths = None if np.isnan(array.shape[0]) else list(map(int, array.chunks[0]))
        return cls(list(array.to_delayed(not as_written).ravel()), lengths, array)

    @classmethod
    def of_table(cls, X: Data, *, as_written: bool = False) -> "Blocks":
        blocks = cls.of(X, as_written=as_written)
        if blocks.source.ndim < 2:
            raise ValueError("X must have a row for each sample and a column for each feature.")
        return blocks

    @property
    def is_frame(self) -> bool:
        return not isinstance(self.source, da.Array)

    @property
    def n_columns(self) -> int:
        return len(self.source.columns) if self.is_frame else int(np.prod(self.source.shape[1:]))

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of results: float32 for float16 and float32 data, and float64 for all else."""
        types = list(self.source.dtypes) if self.is_frame else [self.source.dtype]
        is_single = all(kind in (np.float16, np.float32) for kind in types)
        return np.dtype(np.float32 if is_single else np.float64)

    def measured(self) -> "Blocks":
        """With the lengths, which takes a pass over the data if Dask does not know them."""
        if self.lengths is not None:
            return self
        return replace(self, lengths=list(dask.compute(*(task(count_rows)(p) for p in self.parts))))

    @property
    def n_rows(self) -> int:
        return sum(self.measured().lengths or ())

    def starts(self) -> list[Any]:
        """The number of each part's first row: lazy, where the lengths are unknown."""
        if self.lengths is not None:
            return list(accumulate(self.lengths[:-1], initial=0))
        lengths = map(task(count_rows), self.parts[:-1])
        return list(accumulate(lengths, task(operator.add), initial=0))  # type: ignore[arg-type]

    def filled(self) -> Iterator[tuple[Delayed, int, int]]:
        """Each part that has rows, with the numbers of its first row and of the next part's."""
        bounds = pairwise(accumulate(self.measured().lengths or (), initial=0))
        for part, (start, stop) in zip(self.parts, bounds, strict=True):
            if stop > start:
                yield part, start, stop


def task(function: Callable[..., Any]) -> Callable[..., Delayed]:
    return dask.delayed(function, pure=False)


def join(parts: tuple[Data, ...]) -> Data:
    if hasattr(parts[0], "iloc"):
        import pandas as pd

        return pd.concat(parts)
    return sp.vstack(parts) if sp.issparse(parts[0]) else np.concatenate(parts)


def count_rows(block: Data) -> int:
    return block.shape[0]


@contextmanager
def on_block(start: int) -> Iterator[None]:
    """Keep a task to its one thread, and number the rows in errors as the whole array does."""
    with use_threads(1), renumbered(lambda row: start + row):
        yield


@contextmanager
def renumbered(number: Callable[[int], int | IndexArray]) -> Iterator[None]:
    try:
        yield
    except BadValueError as error:
        row = int(number(error.row))
        raise BadValueError(error.name, error.problem, row, error.column) from None
    except MissingLabelError as error:
        raise MissingLabelError(int(number(error.row))) from None
