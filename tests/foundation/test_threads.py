import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from manifold_fast import _native, _threads
from manifold_fast._linalg.blocks import map_blocks
from manifold_fast._threads import thread_count, threaded_blas, use_threads

# Those of NumPy and SciPy. The solver that the tests of unfolding call loads another.
BLAS_FILES = {pool["filepath"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["filepath"] in BLAS_FILES}


def python(program, **environment):
    command = [sys.executable, "-c", program]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_omp_num_threads_limits_the_default_but_not_a_request(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert thread_count() == 1
    assert thread_count(3) == 3


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs affinity")
def test_the_default_honours_affinity():
    program = (
        "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]);"
        "import manifold_fast as mf; mf.show_config()"
    )
    assert "threads: 1\n" in python(program).stdout


def test_an_inner_call_inherits_the_count():
    with use_threads(5), use_threads(None):
        assert thread_count() == 5
    assert _native.kernels.exchange_thread_count(1) == 1


def test_zero_jobs_is_refused():
    with pytest.raises(ValueError, match="n_jobs=0"):
        thread_count(0)


LARGE, SMALL = (2000, 2000), (200, 200)


@pytest.fixture
def three_blas_threads():
    """Set without a context, which would keep other threads from changing OpenBLAS's count."""
    limiter = threadpool_limits(3, "blas")
    with threadpool_limits(None):
        pass
    yield
    limiter.restore_original_limits()
    with threadpool_limits(None):
        pass


@pytest.mark.usefixtures("three_blas_threads")
def test_blas_has_one_thread_in_a_call_except_on_a_large_matrix():
    with use_threads(2):
        assert blas_threads() == {1}
        with threaded_blas(LARGE):
            assert blas_threads() == {2}
            with threaded_blas(SMALL):
                assert blas_threads() == {1}
            assert set().union(*map_blocks(lambda block: blas_threads(), 8, 1)) == {1}
            assert blas_threads() == {2}
    assert blas_threads() == {3}


def test_the_callers_own_blas_limit_is_never_raised():
    with threadpool_limits(1, "blas"), use_threads(2), threaded_blas(LARGE):
        assert blas_threads() == {1}


@pytest.mark.usefixtures("three_blas_threads")
def test_calls_that_overlap_on_two_threads_give_blas_back():
    first, second = use_threads(2), use_threads(2)
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        one.submit(first.__enter__).result()
        other.submit(second.__enter__).result()
        one.submit(first.__exit__, None, None, None).result()
        assert other.submit(blas_threads).result() == {1}
        other.submit(second.__exit__, None, None, None).result()
        assert blas_threads() == {3}
        with threadpool_limits(2, "blas"):  # Neither thread, though alive, has kept control.
            assert blas_threads() == {2}


class PerThreadBlas(threading.local):
    """Stands in for threadpoolctl's view of MKL, whose count belongs to the calling thread."""

    count = 4

    def get_num_threads(self):
        return self.count

    def set_num_threads(self, count):
        self.count = count


def test_a_blas_with_a_count_for_each_thread_is_limited_on_each(monkeypatch):
    blas = PerThreadBlas()
    monkeypatch.setattr(_threads, "_blas_limits", [_threads._ThreadLimit([blas])])
    with ThreadPoolExecutor(1) as other:
        call = use_threads(2)
        other.submit(call.__enter__).result()
        with use_threads(2):
            assert set(map_blocks(lambda block: blas.count, 8, 1)) == {1}
        assert (blas.count, other.submit(lambda: blas.count).result()) == (4, 1)
        other.submit(call.__exit__, None, None, None).result()
        assert other.submit(lambda: blas.count).result() == 4


@pytest.mark.usefixtures("instruction_set")
def test_the_pool_serves_concurrent_callers_with_different_counts():
    def find(position):
        values = np.zeros(1_000_000, np.float32)
        values[position] = np.nan
        with use_threads(1 + position % 5):
            return {_native.kernels.first_nonfinite(values) for _ in range(5)}

    positions = range(1, 1_000_000, 62_501)
    with ThreadPoolExecutor(4) as callers:
        assert list(callers.map(find, positions)) == [{position} for position in positions]


@pytest.mark.parametrize(
    ("library", "version", "layer", "system", "expected"),
    [
        ("openblas", "0.3.30", "pthreads", "linux", False),
        ("openblas", "0.3.30", "openmp", "linux", True),
        ("openblas", "0.3.30", "openmp", "win32", False),
        ("blis", "0.9.0", "openmp", "linux", False),
        ("blis", "2.0", "pthreads", "linux", True),
        ("mkl", "2025.0", "intel", "win32", True),
        ("flexiblas", "3.4", None, "linux", False),
    ],
)
def test_which_blas_has_a_count_for_each_thread(library, version, layer, system, expected):
    info = {"internal_api": library, "version": version, "threading_layer": layer}
    with mock.patch.object(sys, "platform", system):
        assert _threads._counts_by_thread(info) is expected


def test_an_error_in_a_block_reaches_the_caller_and_leaves_no_thread():
    before = threading.active_count()
    with use_threads(3), pytest.raises(ZeroDivisionError):
        list(map_blocks(lambda block: 1 / (block.start - 5), 20, 1))
    assert threading.active_count() == before


def test_the_instruction_set_can_be_capped():
    program = "import manifold_fast as mf; mf.show_config()"
    slowest = _native.runnable_instruction_sets()[0]
    assert f"instruction set: {slowest}\n" in python(program, MANIFOLD_FAST_ISA=slowest).stdout
    assert "MANIFOLD_FAST_ISA must be one of" in python(program, MANIFOLD_FAST_ISA="mmx").stderr
