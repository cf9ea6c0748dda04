"""Runs dense algebra on blocks of rows, each centred and multiplied while it is in the cache."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from manifold_fast._threads import thread_count, threaded_blas, use_threads
from manifold_fast._types import FloatArray, IndexArray, Rows

Result = TypeVar("Result")

# A block of this many numbers fits a core's share of the cache, and dwarfs the cost of a call.
_BLOCK_ENTRIES = 2**18
# Starting a thread costs nearly as much as one block.
_BLOCKS_PER_THREAD = 2
# Adding up a block's square product costs as much as multiplying about a hundred of its rows.
_LEAST_SQUARED_ROWS = 2048
# Blocks twice as long are a tenth quicker, where there are this many to share among the threads.
_MANY_BLOCKS = 32
# Above this size, a square product for each thread would take too much memory.
_LARGEST_PRIVATE_SQUARE = 1024


def block_rows(n_columns: int) -> int:
    return max(_BLOCK_ENTRIES // max(n_columns, 1), 64)


def map_blocks(function: Callable[[slice], Result], n_rows: int, size: int) -> Iterator[Result]:
    """Yield the function of each block of ``size`` rows, in order.

    The call's threads take whole blocks. These do not depend on the thread count, so neither do
    the results.
    """
    blocks = [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]
    n_threads = min(thread_count(), len(blocks) // _BLOCKS_PER_THREAD)
    if n_threads < 2:
        yield from map(function, blocks)
        return
    task = use_threads(1)(function)
    with use_threads(None), ThreadPoolExecutor(n_threads) as pool:  # Ends any `threaded_blas`.
        # A short queue bounds the results that are held, and the wait after Ctrl-C.
        queue = deque(pool.submit(task, block) for block in blocks[: n_threads + 1])
        for block in blocks[n_threads + 1 :]:
            yield queue.popleft().result()
            queue.append(pool.submit(task, block))
        while queue:
            yield queue.popleft().result()


def for_each_block(function: Callable[[slice], object], n_rows: int, size: int) -> None:
    """As `map_blocks`, for a function that stores its own result."""
    deque(map_blocks(function, n_rows, size), maxlen=0)


def take_rows(rows: Rows, indices: IndexArray) -> Rows:
    """``rows[indices]``, copied on all threads. The indices must be in range."""
    if not isinstance(rows, np.ndarray):
        return rows[indices]
    taken = np.empty((len(indices), rows.shape[1]), rows.dtype)

    def take_block(block: slice) -> None:
        np.take(rows, indices[block], axis=0, out=taken[block], mode="clip")

    for_each_block(take_block, len(indices), 4 * block_rows(rows.shape[1]))
    return taken


def scatter_block_rows(n_columns: int) -> int:
    return max(block_rows(n_columns), _LEAST_SQUARED_ROWS)


def sum_square_products(
    product: Callable[[slice], FloatArray], n_rows: int, size: int
) -> FloatArray:
    """The sum in float64 of a ``size`` by ``size`` product of each block of rows."""
    total, step = np.zeros((size, size)), scatter_block_rows(size)
    step *= 2 if n_rows > _MANY_BLOCKS * step else 1
    if size <= _LARGEST_PRIVATE_SQUARE:
        for square in map_blocks(product, n_rows, step):
            total += square
        return total
    with threaded_blas((n_rows, size)):
        for start in range(0, n_rows, step):
            total += product(slice(start, start + step))
    return total
