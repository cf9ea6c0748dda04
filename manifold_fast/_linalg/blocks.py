"""Runs dense algebra on blocks of rows, each centred and multiplied while it is in the cache."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from manifold_fast._threads import limit_blas, thread_count

Result = TypeVar("Result")

# A block of this many numbers fits a core's share of the cache, and dwarfs the cost of a call.
_BLOCK_ENTRIES = 2**18
# Starting threads costs as much as a few blocks.
_LEAST_THREADED_BLOCKS = 12
# LAPACK gains little from threads on matrices up to this size.
_ONE_THREAD_SIZE = 1500
# OpenBLAS starts no threads below this size.
_TINY_SIZE = 32
# One thread squares a matrix with this many multiplications in under a millisecond.
_ONE_THREAD_WORK = 2**26


def blas_for_scipy(size: int) -> AbstractContextManager[None]:
    """For SciPy's LAPACK on a matrix of this size, between NumPy's products.

    The two have a BLAS each, whose threads spin after a call. Waking SciPy's while NumPy's still
    spin stalls both for tens of milliseconds.
    """
    return limit_blas() if _TINY_SIZE < size <= _ONE_THREAD_SIZE else nullcontext()


def blas_for_eigenpairs(size: int, count: int) -> AbstractContextManager[None]:
    """As `blas_for_scipy`, around `lanczos`, which leaves whole spectra to NumPy."""
    return blas_for_scipy(size) if count <= size // 4 else nullcontext()


def blas_for_squaring(shape: tuple[int, ...]) -> AbstractContextManager[None]:
    """For the work on data of this shape. Waking a thread can take longer than all of it."""
    work = shape[0] * shape[1] * min(shape)
    return limit_blas() if _TINY_SIZE**3 < work <= _ONE_THREAD_WORK else nullcontext()


def block_rows(n_columns: int) -> int:
    return max(_BLOCK_ENTRIES // max(n_columns, 1), 64)


def map_blocks(function: Callable[[slice], Result], n_rows: int, size: int) -> Iterator[Result]:
    """Yield the function of each block of ``size`` rows, in order.

    Given enough blocks, each thread takes whole ones with a single-threaded BLAS. The blocks do
    not depend on the thread count, so under `limit_blas` neither do the results.
    """
    blocks = [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]
    n_threads = thread_count() if len(blocks) >= _LEAST_THREADED_BLOCKS else 1
    if n_threads == 1 or len(blocks) < 2 * n_threads:
        yield from map(function, blocks)
        return
    with limit_blas(), ThreadPoolExecutor(n_threads) as pool:
        # A short queue bounds the results that are held, and the wait after Ctrl-C.
        queue = deque(pool.submit(function, block) for block in blocks[: n_threads + 1])
        for block in blocks[n_threads + 1 :]:
            yield queue.popleft().result()
            queue.append(pool.submit(function, block))
        while queue:
            yield queue.popleft().result()


def for_each_block(function: Callable[[slice], object], n_rows: int, size: int) -> None:
    """As `map_blocks`, for a function that stores its own result."""
    deque(map_blocks(function, n_rows, size), maxlen=0)
