"""Passes over the checked rows of a Dask collection, which must be the same in each."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import dask
import numpy as np
from dask.base import get_scheduler
from dask.callbacks import Callback
from dask.delayed import Delayed
from distributed import Client, as_completed

from manifold_fast._input.duplicates import hash_rows
from manifold_fast._input.rows import check_rows
from manifold_fast._progress import progress
from manifold_fast._search.metric import Metric
from manifold_fast._types import Data, IndexArray, Mask, NDArray, Rows
from manifold_fast.distributed._blocks import Blocks, join, on_block, task


class Piece(NamedTuple):
    """Some rows, and their ascending numbers in the whole collection."""

    ids: IndexArray
    rows: Rows

    @classmethod
    def joined(cls, pieces: list["Piece"]) -> Self:
        """The rows of pieces from different blocks, which may come in any order."""
        ids, rows = zip(*sorted(pieces, key=lambda piece: piece.ids[0]), strict=True)
        return cls(np.concatenate(ids), join(rows))


@dataclass(frozen=True)
class _Block:
    part: Delayed
    start: int
    stop: int
    checksum: int


@dataclass(frozen=True)
class Passes:
    blocks: list[_Block]
    check: Callable[[Data], Rows]
    #: Which rows the passes see.
    is_seen: Mask

    @classmethod
    def of(cls, blocks: Blocks, metric: Metric) -> tuple[Self, IndexArray]:
        """The passes over all rows, and the hash of each row."""
        check = partial(check_rows, allow_nan=metric.allows_nan, keep_compact=True)
        filled, hashes = list(blocks.filled()), np.empty(blocks.n_rows, np.uint64)
        tasks = [task(_hash)(part, start, stop, check) for part, start, stop in filled]
        for start, found in results("Checking the rows", tasks):
            hashes[start : start + len(found)] = found
        known = [_Block(part, a, b, zlib.crc32(hashes[a:b].data)) for part, a, b in filled]
        return cls(known, check, np.ones(len(hashes), bool)), hashes

    def only(self, ids: IndexArray) -> Self:
        is_seen = np.zeros_like(self.is_seen)
        is_seen[ids] = True
        return replace(self, is_seen=is_seen)

    def tasks(self, function: Callable[[Piece], Any]) -> list[Delayed]:
        """A task for each block that has rows to see. A worker receives the function once."""
        shared = dask.delayed([function], traverse=False)
        return [
            task(_apply)(shared, block.part, block.start, self.check, block.checksum, seen)
            for block in self.blocks
            if (seen := np.packbits(self.is_seen[block.start : block.stop])).any()
        ]

    def take(self, ids: IndexArray) -> Rows:
        """The rows with these numbers, in memory."""
        found = Piece.joined(list(results("Sampling", self.only(ids).tasks(lambda piece: piece))))
        return found.rows[np.searchsorted(found.ids, ids)]


def current_client() -> Client | None:
    """The client through which Dask would compute now, or None under a local scheduler."""
    owner = getattr(get_scheduler(), "__self__", None)
    return owner if isinstance(owner, Client) else None


def results(stage: str, tasks: list[Delayed]) -> Iterator[Any]:
    """The results in any order. A cluster hands each over as it is ready, and then forgets it."""
    with progress(stage, len(tasks)) as advance:
        if (client := current_client()) is not None:
            pending = as_completed(client.compute(tasks), loop=client.loop)
            try:
                for future in pending:
                    yield future.result()
                    advance(1)
            finally:
                client.cancel(list(pending.futures))
        else:
            keys = {each.key for each in tasks}
            with Callback(posttask=lambda key, *_: advance(int(key in keys))):
                found = dask.compute(*tasks)
            yield from found


def _hash(block: Data, start: int, stop: int, check: Callable[[Data], Rows]) -> tuple[int, Any]:
    with on_block(start):
        _require_same(block.shape[0] == stop - start)
        return start, hash_rows(check(block))


def _apply(
    shared: list[Callable[[Piece], Any]],
    block: Data,
    start: int,
    check: Callable[[Data], Rows],
    checksum: int,
    seen: NDArray[np.uint8],
) -> Any:
    with on_block(start):
        rows = check(block)
        _require_same(zlib.crc32(hash_rows(rows).data) == checksum)
        places = np.flatnonzero(np.unpackbits(seen)).astype(np.int32)
        is_whole = len(places) == rows.shape[0]
        return shared[0](Piece(places + start, rows if is_whole else rows[places]))


def _require_same(is_same: bool) -> None:
    if not is_same:
        raise ValueError(
            "X gave other rows, or another order of them, when it was computed again, as a "
            "shuffled frame does. Write it to a file or persist() it first."
        )
