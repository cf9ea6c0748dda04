"""No test here depends on how long anything takes: each waits for the frames that it needs."""

import _thread
import io
import re
import threading
from contextlib import redirect_stderr, suppress
from unittest.mock import MagicMock

import numpy as np
import pytest

import manifold_fast as mf
from manifold_fast import _native, _progress
from manifold_fast._input.duplicates import hash_rows
from manifold_fast._progress import progress, show_progress, stage

X = np.random.default_rng(0).normal(size=(4000, 40))


@pytest.fixture(autouse=True)
def quick_redraws(monkeypatch):
    monkeypatch.setattr(_progress, "_INTERVAL", 0.002)


class Screen(io.StringIO):
    def __init__(self):
        super().__init__()
        self.written = threading.Condition()

    def write(self, text):
        with self.written:
            self.written.notify_all()
            return super().write(text)

    def wait_for(self, pattern, count=1):
        """Wait for this many more frames that match."""
        with self.written:
            start = self.tell()
            assert self.written.wait_for(
                lambda: len(re.findall(pattern, self.getvalue()[start:])) >= count, timeout=300
            )

    def finished_lines(self):
        lines = self.getvalue().split("\n")
        return [line.split("\r")[-1].split(":")[0] for line in lines if line.strip()]


def test_the_meter_follows_only_its_own_thread_and_block(instruction_set):
    meter = _native.kernels.LoopMeter()
    with meter:
        other = threading.Thread(target=hash_rows, args=(X,))
        other.start(), other.join()
        assert meter.read() == (0, 0, 0)
        hash_rows(X)
    hash_rows(X[:1])
    n_loops, n_done, n_chunks = meter.read()
    assert n_loops == 1
    assert n_done == n_chunks > 1


@pytest.mark.parametrize("metric", ["canberra", "manhattan"])
def test_the_bar_advances_within_one_native_search(metric):
    """The search would take many seconds, and is interrupted once it has shown enough."""
    shown = {}

    class Impatient(io.StringIO):
        def write(self, text):
            frame = re.search(r"Neighbour search: +([1-9]\d?)%.*pass (\d+)", text)
            if frame and max(map(len, shown.values()), default=0) < 3:
                shown.setdefault(frame[2], set()).add(frame[1])
                if len(shown[frame[2]]) == 3:
                    _thread.interrupt_main()

    rows = np.random.default_rng(0).normal(size=(20_000, 40))
    with redirect_stderr(Impatient()), suppress(KeyboardInterrupt):
        mf.neighbor_graph(rows, 5, metric=metric, exact=True, n_jobs=1, verbose=True)
    assert max(map(len, shown.values())) == 3


def test_a_scan_of_many_queries_is_one_pass():
    with (meter := _native.kernels.LoopMeter()):
        mf.neighbor_graph(X[:2048, :3], 5, metric="canberra", exact=True, n_jobs=1)
    n_loops, _, n_chunks = meter.read()
    assert n_loops < 5
    assert n_chunks == 2048 // 64


def test_the_bar_goes_back_for_a_new_pass(monkeypatch):
    meter = MagicMock(**{"read.return_value": (0, 0, 0)})
    monkeypatch.setattr(_native.kernels, "LoopMeter", lambda: meter)
    with redirect_stderr(Screen()) as screen, show_progress(True, "Call"), stage("Search"):
        meter.read.return_value = 1, 9, 10
        screen.wait_for("90%.*pass 1")
        meter.read.return_value = 2, 1, 10
        screen.wait_for("10%.*pass 2")


def test_a_fit_shows_its_stages_in_order_and_is_unchanged(monkeypatch):
    screen, switch = Screen(), _progress._Display.switch

    def switch_after_a_frame(display, *arguments, **keywords):
        if isinstance(display.stage, str):
            screen.wait_for(display.stage)
        return switch(display, *arguments, **keywords)

    monkeypatch.setattr(_progress._Display, "switch", switch_after_a_frame)
    model = mf.UMAP(n_epochs=20, random_state=0)
    expected = model.fit_transform(X[:500])
    with redirect_stderr(screen):
        assert np.array_equal(model.set_params(verbose=True).fit_transform(X[:500]), expected)
    lines = screen.finished_lines()
    assert lines.index("Neighbour search") < lines.index("Epochs") < len(lines) - 1
    assert lines[-1] == "UMAP"


def test_no_long_work_is_silent():
    with redirect_stderr(Screen()) as screen, show_progress(True, "Call"):
        with stage("Outer"), stage("Inner"):
            screen.wait_for("Outer")
        screen.wait_for("Call")
        with progress("Steps", 1), stage("Inner"):
            screen.wait_for("Steps", 4)
    assert screen.finished_lines() == ["Outer", "Steps", "Call"]


def test_a_failure_ends_the_drawing_and_is_not_shown_as_done():
    with redirect_stderr(Screen()) as screen, pytest.raises(KeyboardInterrupt):  # noqa: PT012, SIM117
        with show_progress(True, "Call"), stage("Search"):
            screen.wait_for("Search")
            raise KeyboardInterrupt
    assert not [each for each in threading.enumerate() if "drawing" in each.name]
    assert "100%" not in screen.getvalue()
