"""Project the speed-up on many cores from the parallel loops of a fit on one thread.

    python -m benchmarks.cores [UMAP TSNE ...]

With p cores a loop takes a p-th of its time, or that of its longest task if that is more, and the
rest of the fit takes what it took. This is a bound: it leaves out the limits of memory bandwidth.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any, NamedTuple
from unittest.mock import patch

import pandas as pd

import manifold_fast as mf
from benchmarks.modern import cytometry
from manifold_fast import _native
from manifold_fast._linalg import blocks

_CORES = (16, 64)
_LISTED_SHARE = 0.005


class Loop(NamedTuple):
    caller: str
    tasks: int
    seconds: float
    longest: float


def record_loops(call: Callable[[], Any]) -> tuple[float, pd.DataFrame]:
    """The time of a call on one thread, and its outermost parallel loops."""
    loops: list[Loop] = []

    def note_kernel(tasks: int, seconds: float, longest: float) -> None:
        loops.append(Loop(sys._getframe(1).f_code.co_qualname, tasks, seconds, longest))

    def map_in_turn(function: Callable[[slice], Any], slices: list[slice]) -> Iterator[Any]:
        first, times = len(loops), []
        for block in slices:
            start = perf_counter()
            result = function(block)
            times.append(perf_counter() - start)
            yield result
        loops[first:] = [Loop(function.__qualname__, len(times), sum(times), max(times, default=0))]

    _native.kernels.observe_loops(note_kernel)
    # On one thread, `map_blocks` hands its blocks to the built-in `map`.
    with patch.object(blocks, "map", map_in_turn, create=True):
        start = perf_counter()
        call()
        seconds = perf_counter() - start
    _native.kernels.observe_loops(None)
    return seconds, pd.DataFrame(loops)


def report(method: str) -> list[str]:
    """Print the method's row, and return a row for each of its main loops."""
    X = cytometry().X
    model = getattr(mf, method)(random_state=0, n_jobs=1)
    model.fit(X[:30_000])
    seconds, loops = record_loops(lambda: model.fit(X))
    shared = loops[loops.tasks > 1]
    serial = seconds - shared.seconds.sum()
    start = perf_counter()
    model.set_params(n_jobs=2).fit(X)
    times = [perf_counter() - start]
    times += [serial + (shared.seconds / cores).clip(shared.longest).sum() for cores in _CORES]
    gains = " | ".join(f"{seconds / time:.3g}×" for time in times)
    print(
        f"| {method} of {cytometry().source} | {seconds:.1f} | {serial / seconds:.1%} | {gains} |"
    )

    rows = []
    for caller, own in loops.groupby("caller", sort=False):
        if (share := own.seconds.sum() / seconds) >= _LISTED_SHARE:
            tasks = (own.tasks * own.seconds).sum() / own.seconds.sum()
            shares = f"{share:.1%} | {own.longest.sum() / seconds:.2%}"
            rows.append(f"| {method} | `{caller}` | {len(own)} | {tasks:,.0f} | {shares} |")
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("methods", nargs="*", default=["UMAP", "TSNE"])
    parser.add_argument("--loops", action="store_true", help="list the loops and their tasks")
    options = parser.parse_args()
    projected = " | ".join(f"Projected on {cores}" for cores in _CORES)
    print(f"| Fit | Seconds on one thread | Outside parallel loops | Measured on 2 | {projected} |")
    print("|---" * (4 + len(_CORES)) + "|")
    rows = [row for method in options.methods for row in report(method)]
    if options.loops:
        print(
            "\n| Method | Caller | Loops | Mean tasks | Share of the fit | In the longest tasks |"
        )
        print("|---" * 6 + "|", *rows, sep="\n")


if __name__ == "__main__":
    main()
