"""Time jobs beside their peers, and print the ratios and the quality as a Markdown table."""

import argparse
import math
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1]))

import manifold_fast as mf
from benchmarks.datasets import Dataset
from benchmarks.job import Figures, Job, ready
from benchmarks.jobs import all_jobs

_OURS = "manifold_fast"
# One run this long is as steady as the best of several.
_LONG_RUN = 10.0
# Lets the idle threads of the last side's BLAS or OpenMP stop spinning.
_SETTLING_TIME = 0.2
# A brief job has no pause. Each side runs for this long instead, which outlasts the spinning.
_BURST = 0.05
# A brief job is not repeated if it takes longer than this.
_LONG_BRIEF_RUN = 0.3


@dataclass
class Side:
    call: Callable[[], Any]
    seconds: float = math.inf
    result: Any = None

    def run(self) -> None:
        start = time.perf_counter()
        self.result = self.call()
        self.seconds = min(self.seconds, time.perf_counter() - start)

    def burst(self) -> "Side":
        self.run()
        end = time.perf_counter() + _BURST
        while self.seconds < _LONG_BRIEF_RUN and time.perf_counter() < end:
            self.run()
        return self


def race(job: Job, data: Dataset, peers: list[str], repeats: int) -> dict[str, Side]:
    """Alternate the sides, and keep the best time of each."""
    calls = {_OURS: job.ours} | {name: job.peers[name] for name in peers}
    if job.brief:  # No side's preparation may come just before another's run.
        return {name: Side(ready(call, data)).burst() for name, call in calls.items()}
    sides = {name: Side(ready(call, data)) for name, call in calls.items()}
    for repeat in range(1 if job.large else repeats):
        for side in sides.values():
            if repeat == 0 or side.seconds < _LONG_RUN:
                time.sleep(_SETTLING_TIME)
                side.run()
    return sides


@cache
def installed_version(peer: str) -> str | None:
    """A peer's name starts with that of its distribution."""
    try:
        return version(peer.split()[0])
    except PackageNotFoundError:
        return None


def report(job: Job, with_peers: bool, with_quality: bool, repeats: int) -> None:
    data = job.data()
    peers = [name for name in job.peers if with_peers and installed_version(name)]
    sides = race(job, data, peers, repeats)
    ours = sides[_OURS]
    for name, side in sides.items():
        figures: Figures = job.quality(data, side.result) if job.quality and with_quality else {}
        if side is ours:
            cells = [job.name, data.source, name]
            ratio = f"target {job.target:g}×" if job.target else ""
        else:
            cells = ["", "", f"{name} {installed_version(name)}"]
            ratio = f"**{side.seconds / ours.seconds:.1f}×**"
            figures |= job.difference(ours.result, side.result) if job.difference else {}
        quality = ", ".join(f"{measure} {value:.4g}" for measure, value in figures.items())
        print("|", " | ".join([*cells, f"{side.seconds:.3g}", ratio, quality]), "|", flush=True)
    for name in job.peers if with_peers else ():
        if name not in sides:
            print(f"| | | {name} | | | not installed |")


def main() -> None:
    jobs = all_jobs()
    names = ", ".join(name for name, job in jobs.items() if not job.brief)
    epilog = f"jobs: {names}, and sweep-METHOD-STEP-KIND-ROWS (see jobs/sweep.py)"
    parser = argparse.ArgumentParser(description=__doc__, epilog=epilog)
    parser.add_argument("patterns", nargs="*", metavar="job", help="names or wildcard patterns")
    parser.add_argument("--ours-only", action="store_true", help="skip the peers")
    parser.add_argument("--no-quality", action="store_true", help="skip the quality measures")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    chosen = [] if options.patterns else [job for job in jobs.values() if job.is_routine]
    for pattern in options.patterns:
        matches = [job for job in jobs.values() if fnmatch(job.name, pattern)]
        chosen += matches or parser.error(f"no job matches {pattern!r}")

    warnings.simplefilter("ignore")
    mf.show_config()
    print("\n| Job | Data | Library | Seconds | Ratio | Quality |\n|---|---|---|---|---|---|")
    for job in chosen:
        report(job, not options.ours_only, not options.no_quality, options.repeats)


if __name__ == "__main__":
    main()
