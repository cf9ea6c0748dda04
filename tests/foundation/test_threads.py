import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from manifold_fast import _native
from manifold_fast._threads import limit_blas, thread_count, use_threads


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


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


def test_overlapping_blas_limits_restore_the_count():
    with limit_blas():
        pass
    before = blas_threads()
    first, second = limit_blas(), limit_blas()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert blas_threads() == {1}
    second.__exit__(None, None, None)
    assert blas_threads() == before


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


def test_the_instruction_set_can_be_capped():
    program = "import manifold_fast as mf; mf.show_config()"
    slowest = _native.runnable_instruction_sets()[0]
    assert f"instruction set: {slowest}\n" in python(program, MANIFOLD_FAST_ISA=slowest).stdout
    assert "MANIFOLD_FAST_ISA must be one of" in python(program, MANIFOLD_FAST_ISA="mmx").stderr
