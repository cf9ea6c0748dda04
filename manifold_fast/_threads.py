"""How many threads a call uses, in our kernels and in BLAS."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache, lru_cache
from time import monotonic

import joblib
from threadpoolctl import ThreadpoolController

from manifold_fast import _native

_enclosing_count: ContextVar[int | None] = ContextVar("thread_count", default=None)


def thread_count(n_jobs: int | None = None) -> int:
    """Resolve ``n_jobs``. None inherits from an enclosing call, or takes the usable cores."""
    if n_jobs == 0:
        raise ValueError("n_jobs=0 has no meaning. Pass a thread count, or None for all cores.")
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = _usable_cores(os.getpid(), int(monotonic()))
    if n_jobs is not None:
        return max(cores + 1 + n_jobs, 1)
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return _enclosing_count.get() or (limit.isdigit() and min(int(limit), cores)) or cores


@contextmanager
def use_threads(n_jobs: int | None) -> Iterator[None]:
    """Run kernels on ``n_jobs`` threads. Every public call opens this; outside it they use one."""
    count = thread_count(n_jobs)
    with limit_blas(count) if n_jobs is not None and count < thread_count() else nullcontext():
        kernels = _native.kernels
        before, token = kernels.exchange_thread_count(count), _enclosing_count.set(count)
        try:
            yield
        finally:
            _enclosing_count.reset(token)
            kernels.exchange_thread_count(before)


@lru_cache(maxsize=1)
def _usable_cores(process: int, second: int) -> int:
    # Reading the affinity and the container's quota costs more than placing one row, so the
    # arguments keep an answer for a second.
    return joblib.cpu_count()


class _BlasLimits:
    """BLAS has one thread count for the process, so overlapping requests get the least of them."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.requests: list[int] = []
        #: Each library's own count, for as long as any request stands.
        self.unlimited: list[int] = []

    def apply(self) -> None:
        if not (self.requests or self.unlimited):
            return
        libraries = _blas().lib_controllers  # Its own `limit` takes longer than a small product.
        self.unlimited = self.unlimited or [library.num_threads for library in libraries]
        for library, own in zip(libraries, self.unlimited, strict=True):
            library.set_num_threads(min(self.requests, default=own))
        if not self.requests:
            self.unlimited = []

    def reset_in_child(self) -> None:
        self.lock = threading.Lock()
        self.requests = []
        self.apply()


_blas_limits = _BlasLimits()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_blas_limits.reset_in_child)


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  # SciPy has a BLAS of its own, which must be loaded by now.

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def limit_blas(count: int = 1) -> Iterator[None]:
    """Hold BLAS to ``count`` threads.

    One thread gives the same bits every time, and leaves no idle threads spinning on the cores
    that a kernel is about to use.
    """
    requests = _blas_limits.requests
    with _blas_limits.lock:
        requests.append(count)
        _blas_limits.apply()
    try:
        yield
    finally:
        with _blas_limits.lock:
            requests.remove(count)
            _blas_limits.apply()
