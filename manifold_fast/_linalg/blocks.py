"""Runs dense algebra on blocks of rows, each centred and multiplied while it is in the cache."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp

from manifold_fast._input.rows import copy_into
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
_MANY_BLOCKS = 12
# Above this size, a square product for each thread would take too much memory.
_LARGEST_PRIVATE_SQUARE = 1024


def block_rows(n_columns: int) -> int:
    return max(_BLOCK_ENTRIES // max(n_columns, 1), 64)


def row_blocks(n_rows: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


def map_blocks(function: Callable[[slice], Result], n_rows: int, size: int) -> Iterator[Result]:
    """Yield the function of each block of ``size`` rows, in order.

    The call's threads take whole blocks. These do not depend on the thread count, so neither do
    the results.
    """
    blocks = row_blocks(n_rows, size)
    n_threads = min(thread_count(), len(blocks) // _BLOCKS_PER_THREAD)
    if n_threads < 2:
        yield from map(function, blocks)
        return
    # Opening `use_threads` again ends any `threaded_blas`.
    with use_threads(None), _workers(use_threads(1)(function), n_threads) as submit:
        # A short queue bounds the results that are held, and the wait after Ctrl-C.
        queue = deque(submit(block) for block in blocks[: n_threads + 1])
        for block in blocks[n_threads + 1 :]:
            yield queue.popleft().result()
            queue.append(submit(block))
        while queue:
            yield queue.popleft().result()


@contextmanager
def _workers(
    task: Callable[[slice], Result], n_threads: int
) -> Iterator[Callable[[slice], Future[Result]]]:
    """Yield a function that submits a block to as many threads as the system gives, or to none.

    `ThreadPoolExecutor` fails if one thread is refused, and after the main thread has returned.
    """
    pending: SimpleQueue[tuple[slice, Future[Result]] | None] = SimpleQueue()
    threads: list[Thread] = []

    def run(block: slice, future: Future[Result]) -> None:
        try:
            future.set_result(task(block))
        except BaseException as error:
            future.set_exception(error)

    def serve() -> None:
        while job := pending.get():
            run(*job)
        pending.put(None)

    def submit(block: slice) -> Future[Result]:
        future: Future[Result] = Future()
        if threads:
            pending.put((block, future))
        else:
            future.set_result(task(block))
        return future

    try:
        with suppress(RuntimeError):
            for _ in range(n_threads):
                (thread := Thread(target=serve)).start()
                threads.append(thread)
        yield submit
    finally:
        pending.put(None)
        for thread in threads:
            thread.join()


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


def stack_rows(parts: Sequence[Any]) -> Any:
    """The rows of dense or sparse parts of one type and width, copied on all threads."""
    if not isinstance(first := parts[0], np.ndarray):
        return sp.vstack(parts, format="csr")
    ends = np.cumsum([len(part) for part in parts])
    stacked = np.empty((ends[-1], first.shape[1]), first.dtype)
    for target, part in zip(np.split(stacked, ends[:-1]), parts, strict=True):
        copy_into(target, part)
    return stacked


def scatter_block_rows(n_columns: int) -> int:
    return max(block_rows(n_columns), _LEAST_SQUARED_ROWS)


def has_few_scatter_blocks(n_rows: int, n_columns: int) -> bool:
    """Whether `sum_square_products` would have too few blocks to start any threads."""
    return n_rows <= (2 * _BLOCKS_PER_THREAD - 1) * scatter_block_rows(n_columns)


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
