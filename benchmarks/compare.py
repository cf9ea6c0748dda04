"""Time jobs beside their peers, and print the ratios and the quality as a Markdown table."""

import argparse
import math
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.datasets import Dataset
from benchmarks.job import Call, Figures, Job, Staged, ready
from benchmarks.jobs import all_jobs

_OURS = "manifold_fast"
# One run this long is as steady as the best of several.
_LONG_RUN = 10.0
# Lets the idle threads of the last side's BLAS or OpenMP stop spinning.
_SETTLING_TIME = 0.2
# A brief job has no pause. Each side runs for this long instead.
_BURST = 0.05
# Sides within this ratio run again for the settling time, which outlasts the spinning.
_CLOSE_RATIO = 2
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

    def burst(self, duration: float) -> "Side":
        self.run()
        end = time.perf_counter() + duration
        while self.seconds < _LONG_BRIEF_RUN and time.perf_counter() < end:
            self.run()
        return self


# Long runs of a peer, which later jobs with the same call and data need not repeat.
_long_runs: dict[tuple[Call | Staged, Dataset], Side] = {}


def race(job: Job, data: Dataset, peers: list[str], repeats: int) -> dict[str, Side]:
    """Alternate the sides, and keep the best time of each."""
    calls = {_OURS: job.ours} | {name: job.peers[name] for name in peers}
    if job.brief:  # No side's preparation may come just before another's run.
        sides = {name: Side(ready(call, data)).burst(_BURST) for name, call in calls.items()}
        ratios = [sides[name].seconds / sides[_OURS].seconds for name in peers]
        if any(1 / _CLOSE_RATIO < ratio < _CLOSE_RATIO for ratio in ratios):
            for side in sides.values():
                if side.seconds < _LONG_BRIEF_RUN:
                    side.burst(_SETTLING_TIME)
        return sides
    sides = {
        name: _long_runs.get((call, data)) or Side(ready(call, data))
        for name, call in calls.items()
    }
    for _ in range(1 if job.large else repeats):
        for name, side in sides.items():
            if not _LONG_RUN <= side.seconds < math.inf:
                if job.consumes and side.seconds < math.inf:
                    side.call = ready(calls[name], data)
                time.sleep(_SETTLING_TIME)
                side.run()
    _long_runs.update(
        {(calls[name], data): sides[name] for name in peers if sides[name].seconds >= _LONG_RUN}
    )
    return sides


@cache
def installed_version(peer: str) -> str | None:
    """A peer's name starts with that of its distribution."""
    try:
        return version(peer.split()[0])
    except PackageNotFoundError:
        return None


def _figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def report(job: Job, options: argparse.Namespace) -> Iterator[list[str]]:
    """The cells of a row for each peer, or of one row if there is none."""
    data = job.data()
    peers = [name for name in job.peers if installed_version(name)][: options.peers]
    sides = race(job, data, peers, options.repeats)
    figures: dict[str, Figures] = {
        name: job.quality(data, side.result) if job.quality and options.quality else {}
        for name, side in sides.items()
    }
    ours = sides[_OURS]
    own = [f"`{job.name}`", data.source, _figure(ours.seconds)]
    target = f" (target {job.target:g}×)" if job.target and options.targets else ""
    for name in peers or [None]:
        shown = [figures[_OURS], figures[name]] if name else [figures[_OURS]]
        quality = [
            f"{measure} " + " / ".join(f"{side[measure]:.4g}" for side in shown)
            for measure in figures[_OURS]
        ]
        if name is None:
            if options.below == math.inf:
                yield [*own, "", "", target, ", ".join(quality)]
            continue
        peer, (library, _, remark) = sides[name], name.partition(" ")
        gaps = job.difference(ours.result, peer.result) if job.difference else {}
        quality += [f"{measure} {value:.1g}" for measure, value in gaps.items()]
        ratio = peer.seconds / ours.seconds
        if ratio < options.below:
            label = f"{library} {installed_version(name)} {remark}".strip()
            cells = label, _figure(peer.seconds), f"**{ratio:.1f}×**{target}", ", ".join(quality)
            yield [*own, *cells]


def main() -> None:
    jobs = all_jobs()
    names = ", ".join(name for name, job in jobs.items() if not job.brief)
    epilog = f"jobs: {names}, and sweep-METHOD-STEP-KIND-ROWS (see jobs/sweep.py)"
    parser = argparse.ArgumentParser(description=__doc__, epilog=epilog)
    parser.add_argument("patterns", nargs="*", metavar="job", help="names or wildcard patterns")
    add = parser.add_argument
    add("--ours-only", dest="peers", action="store_const", const=0, help="skip the peers")
    add("--fastest-peer", dest="peers", action="store_const", const=1, help="skip the others")
    add("--no-quality", dest="quality", action="store_false", help="skip the quality measures")
    add("--targets", action="store_true", help="show the least ratio that each job should reach")
    add("--below", type=float, default=math.inf, help="list only ratios below this one")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    chosen = [] if options.patterns else [job for job in jobs.values() if job.is_routine]
    for pattern in options.patterns:
        matches = [job for job in jobs.values() if fnmatch(job.name, pattern)]
        chosen += matches or parser.error(f"no job matches {pattern!r}")

    warnings.simplefilter("ignore")
    print("| Job | Data | Seconds | Peer | Its seconds | Ratio | Quality, ours / its |")
    print("|---" * 7 + "|")
    for job in chosen:
        if job.peers or options.below == math.inf:
            for cells in report(job, options):
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
