"""The one policy for threads.

A public call opens `use_threads`, which gives its threads to our kernels and blocks, and holds BLAS
to one. A BLAS on one thread gives the same bits every time, and leaves no idle threads spinning on
the cores that a kernel needs. Only dense algebra on a large matrix opens `threaded_blas`.

Apple's Accelerate is invisible to threadpoolctl, so it is left alone.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import lru_cache
from time import monotonic
from typing import Any

import joblib
import scipy.linalg  # noqa: F401  # SciPy has a BLAS of its own, which `_LIBRARIES` must hold.
from threadpoolctl import LibController, ThreadpoolController

from manifold_fast import _native
from manifold_fast._system import free_address_space

# The multiplications from which BLAS's threads pay. NumPy and SciPy have a BLAS each, and waking
# the threads of one while those of the other still spin stalls both for tens of milliseconds.
_THREADED_WORK = 1024**3
# Kernels keep some memory for each thread that they may get.
_MOST_THREADS = 1024
# Under a cap on the address space, each thread needs this much: its stack, its malloc arena and its
# BLAS buffer take about half, and the rest is left for the job.
_ADDRESSES_PER_THREAD = 256 * 2**20

_LIBRARIES = ThreadpoolController()
_EMPTY_LIMIT = _LIBRARIES.select(filepath=[]).limit()

_enclosing_count: ContextVar[int | None] = ContextVar("thread_count", default=None)


def thread_count(n_jobs: int | None = None) -> int:
    """Resolve ``n_jobs``. None inherits from an enclosing call, or takes the usable cores."""
    if n_jobs == 0:
        raise ValueError("n_jobs=0 has no meaning. Pass a thread count, or None for all cores.")
    if n_jobs is not None and n_jobs > 0:
        return min(n_jobs, _MOST_THREADS)
    if n_jobs is None and (inherited := _enclosing_count.get()):
        return inherited
    cores = _usable_cores(os.getpid(), int(monotonic()))
    if n_jobs is not None:
        return max(cores + 1 + n_jobs, 1)
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return (limit.isdigit() and min(int(limit), cores)) or cores


@contextmanager
def use_threads(n_jobs: int | None) -> Iterator[None]:
    """Run kernels on ``n_jobs`` threads, and BLAS on one. Outside it, kernels use one too."""
    count, kernels = thread_count(n_jobs), _native.kernels
    if (room := free_address_space()) is not None:
        count = min(count, 1 + room // _ADDRESSES_PER_THREAD)
    before, token = kernels.exchange_thread_count(count), _enclosing_count.set(count)
    try:
        with limit_blas():
            yield
    finally:
        _enclosing_count.reset(token)
        kernels.exchange_thread_count(before)


def is_large(shape: tuple[int, ...]) -> bool:
    """Whether BLAS's own threads pay on a matrix of this shape."""
    return shape[0] * shape[1] * min(shape) > _THREADED_WORK


def threaded_blas(shape: tuple[int, ...]) -> AbstractContextManager[None]:
    """Give BLAS the call's threads if a matrix of this shape is large, and otherwise one."""
    return limit_blas(thread_count() if is_large(shape) else 1)


@lru_cache(maxsize=1)
def _usable_cores(process: int, second: int) -> int:
    # Reading the affinity and the container's quota costs more than placing one row, so the
    # arguments cache the answer for a second.
    return joblib.cpu_count()


class _SharedLimit:
    """The limit on BLAS libraries that have one thread count for the whole process.

    Calls on several threads overlap in any order, so the libraries get the least request, and
    their own counts back when the last call ends.
    """

    def __init__(self, libraries: list[LibController]) -> None:
        # ThreadpoolController's own `info` and `limit` take longer than placing a few rows.
        self.libraries = libraries
        self.lock = threading.Lock()
        self.requests: dict[int, int] = {}
        self.unlimited: list[int] = []
        self.applied: list[int] = []

    def exchange(self, count: int | None) -> int | None:
        """Set or withdraw the calling thread's request, and return its previous one."""
        thread = threading.get_ident()
        if (previous := self.requests.get(thread)) == count:
            return previous
        with self.lock:
            if not self.requests:
                self.unlimited = self.applied = [one.get_num_threads() for one in self.libraries]
            if count:
                self.requests[thread] = count
            else:
                del self.requests[thread]
            self._apply()
        return previous

    def _apply(self) -> None:
        least = min(self.requests.values(), default=sys.maxsize)
        limits = [min(own, least) for own in self.unlimited]
        if limits != self.applied:
            self.applied = limits
            # threadpoolctl obeys only the thread that last set a limit, until that thread leaves
            # a context. Leaving an empty one lets whichever call ends last restore the counts.
            with _EMPTY_LIMIT:
                for library, limit in zip(self.libraries, limits, strict=True):
                    library.set_num_threads(limit)

    def reset_in_child(self) -> None:
        """Drop the requests of the threads that a fork leaves behind."""
        self.lock, survivor = threading.Lock(), threading.get_ident()
        self.requests = {key: count for key, count in self.requests.items() if key == survivor}
        self._apply()


class _ThreadLimit(_SharedLimit, threading.local):
    """The limit on BLAS libraries that have a count for each thread."""


def _counts_by_thread(info: dict[str, Any]) -> bool:
    match info["internal_api"]:
        case "openblas":  # Microsoft's OpenMP has one count for the process.
            return info["threading_layer"] == "openmp" and sys.platform != "win32"
        case "blis":
            return not (info["version"] or "0.").startswith("0.")
    return info["internal_api"] == "mkl"


def _find_blas() -> list[_SharedLimit]:
    blas = _LIBRARIES.select(user_api="blas").lib_controllers
    local = [library for library in blas if _counts_by_thread(library.info())]
    shared = _SharedLimit([library for library in blas if library not in local])
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=shared.reset_in_child)
    return [limit for limit in (shared, _ThreadLimit(local)) if limit.libraries]


_blas_limits = _find_blas()
#: Whether a limit on BLAS binds the threads of the kernels' pool too, so that they may call it.
POOL_IS_LIMITED = [type(limit) for limit in _blas_limits] == [_SharedLimit]


def limit_blas(count: int = 1) -> AbstractContextManager[None]:
    """Hold BLAS to at most ``count`` threads, in place of the calling thread's enclosing limit."""
    for limit in _blas_limits:
        if limit.requests.get(threading.get_ident()) != count:
            return _requesting(count)
    return nullcontext()


@contextmanager
def _requesting(count: int) -> Iterator[None]:
    previous = {limit: limit.exchange(count) for limit in _blas_limits}
    try:
        yield
    finally:
        for limit, request in previous.items():
            limit.exchange(request)
