import re
import threading
import time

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


@pytest.fixture(scope="module")
def slow_rows():
    """Enough rows that an exact search spans many redraws, however fast the machine is."""
    mf.neighbor_graph(rows := X, 5, metric="canberra")  # The first call also imports.
    while True:
        start = time.perf_counter()
        mf.neighbor_graph(rows, 5, metric="canberra", exact=True)
        if time.perf_counter() - start > 0.3:
            return rows
        rows = np.random.default_rng(0).normal(size=(2 * len(rows), X.shape[1]))


def finished_lines(text):
    return [line.split("\r")[-1].split(":")[0] for line in text.split("\n") if line.strip()]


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


def test_the_bar_moves_within_one_native_search(capsys):
    # A short search can end between redraws, so longer ones follow. A still bar fails on all.
    for n_rows in 4000, 8000, 16_000, 32_000, 64_000:
        rows = np.random.default_rng(0).normal(size=(n_rows, 40))
        mf.neighbor_graph(rows, 5, metric="canberra", exact=True, verbose=True)
        shown = set(re.findall(r"Neighbour search: +(\d+)%", capsys.readouterr().err))
        if len(shown - {"0", "100"}) >= 3:
            return
    pytest.fail(f"The bar showed only {shown}.")


def test_a_fit_shows_its_stages_in_order_and_is_unchanged(capsys, slow_rows):
    model, rows = mf.UMAP(metric="canberra", n_epochs=20, recall=1, random_state=0), slow_rows
    expected = model.fit_transform(rows)
    assert np.array_equal(model.set_params(verbose=True).fit_transform(rows), expected)
    lines = finished_lines(capsys.readouterr().err)
    assert lines.index("Neighbour search") < lines.index("Epochs") < len(lines) - 1
    assert lines[-1] == "UMAP"


def test_no_long_work_is_silent(capsys):
    with show_progress(True, "Call"):
        with stage("Outer"), stage("Inner"):
            time.sleep(0.2)
        time.sleep(0.2)
        with progress("Steps", 1), stage("Inner"):
            time.sleep(0.2)
    text = capsys.readouterr().err
    assert finished_lines(text) == ["Outer", "Steps", "Call"]
    assert "Call" in text[text.rindex("Outer") : text.index("Steps")]
    assert text.count("Steps") > 3


def test_a_failure_ends_the_drawing_and_is_not_shown_as_done(capsys):
    with pytest.raises(KeyboardInterrupt), show_progress(True, "Call"), stage("Search"):  # noqa: PT012
        time.sleep(0.2)
        raise KeyboardInterrupt
    assert not [each for each in threading.enumerate() if "drawing" in each.name]
    text = capsys.readouterr().err
    assert "Search" in text
    assert "100%" not in text
