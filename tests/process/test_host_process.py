"""The library lives with the threads, forks and exit of the program that calls it."""

import os
import sysconfig

import pytest
from support.processes import only_on_linux, output_of


def test_python_exits_while_a_daemon_thread_is_in_a_kernel():
    program = """
        rows = np.random.default_rng(0).standard_normal((300_000, 50), np.float32)
        search = mf.NearestNeighbors(n_jobs=1).fit(rows)
        search.kneighbors(rows[:1])
        threading.Thread(target=search.kneighbors, args=[rows], daemon=True).start()

        class SlowToGo:  # Keeps the interpreter finalising for several polls.
            def __del__(self, sleep=time.sleep):
                sleep(0.4)

        sys.modules["slow_to_go"] = SlowToGo()
        time.sleep(0.5)
        print("leaving")
    """
    assert output_of(program) == "leaving"


def test_a_thread_can_work_after_the_main_thread_has_returned():
    program = """
        rows = np.random.default_rng(0).normal(size=(8000, 300))
        model = mf.KernelPCA(2, kernel="rbf", n_jobs=2).fit(rows[:300])
        expected = model.transform(rows)

        def finish():
            threading.main_thread().join()
            time.sleep(0.2)  # Python shuts its executors down just after that.
            print(np.array_equal(model.transform(rows), expected))

        threading.Thread(target=finish).start()
    """
    assert output_of(program) == "True"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_that_another_thread_forked_hears_signals_in_a_kernel():
    program = """
        import signal
        rows = np.random.default_rng(0).standard_normal((400_000, 50), np.float32)
        search = mf.NearestNeighbors(n_jobs=1).fit(rows)
        search.kneighbors(rows[:1])

        def fork():
            if os.fork() == 0:
                start = time.process_time()
                signal.signal(signal.SIGPROF, lambda *_: os._exit(time.process_time() > start + 2))
                signal.setitimer(signal.ITIMER_PROF, 0.3)
                search.kneighbors(rows)
            print(os.wait()[1])

        (thread := threading.Thread(target=fork)).start()
        thread.join()
    """
    assert output_of(program, PYTHONWARNINGS="ignore") == "0"


SAME_ON_MANY_THREADS = """
    rows = np.random.default_rng(0).normal(size=(6000, 300))
    def results(n_jobs):
        model = mf.KernelPCA(2, kernel="rbf", n_jobs=1).fit(rows[:900]).set_params(n_jobs=n_jobs)
        graph = mf.neighbor_graph(rows[:, :5], 5, n_jobs=n_jobs)
        return np.c_[model.transform(rows), graph.indices]
    expected = results(1)
    {limit}
    print(np.array_equal(results(500), expected))
"""


@only_on_linux
def test_work_goes_on_when_the_system_refuses_every_thread():
    # A thread's stack takes its size from this limit, and none that large can be mapped.
    launcher = "sh", "-c", f'ulimit -s {2**26} && ulimit -v {2**25} && exec "$@"', "sh"
    program = (
        SAME_ON_MANY_THREADS.format(limit="import psutil")
        + "    print(psutil.Process().num_threads())"
    )
    # OpenBLAS and Arrow, which pandas imports, would complain of their own threads.
    quiet = {"OPENBLAS_NUM_THREADS": "1", "JE_ARROW_MALLOC_CONF": "background_thread:false"}
    assert output_of(program, launcher, **quiet).split() == ["True", "1"]


@only_on_linux
def test_threads_leave_room_under_a_cap_on_the_address_space():
    assert output_of(SAME_ON_MANY_THREADS.format(limit="cap_address_space(600)")) == "True"


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="has a GIL")
def test_free_threaded_python_stays_without_its_gil():
    assert output_of("mf.neighbor_graph(np.eye(5), 2); print(sys._is_gil_enabled())") == "False"
