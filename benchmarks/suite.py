"""The asv suite: the time, peak memory and quality of our side of every job.

asv starts a process for each job, so the hundreds of brief ones are listed only where the
environment variable MANIFOLD_FAST_SWEEP is set.
"""

import os
from typing import ClassVar

from benchmarks.job import ready
from benchmarks.jobs import all_jobs

_JOBS = all_jobs()


class _Prepared:
    param_names: ClassVar = ["job"]
    timeout = 600

    def setup(self, name: str) -> None:
        self.data = _JOBS[name].data()
        self.call = ready(_JOBS[name].ours, self.data)


class Cost(_Prepared):
    params: ClassVar = [name for name, job in _JOBS.items() if job.is_routine]
    number, repeat, rounds = 1, 3, 1

    def time_job(self, name: str) -> None:
        self.call()

    def peakmem_job(self, name: str) -> None:
        """The peak of the whole process, so loading the data sets a floor."""
        self.call()


class Quality(_Prepared):
    params: ClassVar = [name for name, job in _JOBS.items() if job.is_routine and job.quality]

    def track_job(self, name: str) -> float:
        """The job's first quality figure."""
        return next(iter(_JOBS[name].quality(self.data, self.call()).values()))


if os.environ.get("MANIFOLD_FAST_SWEEP"):

    class Sweep(_Prepared):
        params: ClassVar = [name for name, job in _JOBS.items() if job.brief]
        # Between one and ten samples, within half a second.
        number, repeat, rounds, warmup_time = 1, (1, 10, 0.5), 1, 0

        def time_job(self, name: str) -> None:
            self.call()
