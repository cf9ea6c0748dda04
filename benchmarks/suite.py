"""The asv suite: the time, peak memory and quality of our side of every job."""

from typing import ClassVar

from benchmarks.job import ready
from benchmarks.jobs import all_jobs

_JOBS = {name: job for name, job in all_jobs().items() if not job.large}


class _Prepared:
    param_names: ClassVar = ["job"]
    timeout = 600

    def setup(self, name: str) -> None:
        self.data = _JOBS[name].data()
        self.call = ready(_JOBS[name].ours, self.data)


class Cost(_Prepared):
    params: ClassVar = list(_JOBS)
    number, repeat, rounds = 1, 3, 1

    def time_job(self, name: str) -> None:
        self.call()

    def peakmem_job(self, name: str) -> None:
        """The peak of the whole process, so loading the data sets a floor."""
        self.call()


class Quality(_Prepared):
    params: ClassVar = [name for name, job in _JOBS.items() if job.quality]

    def track_job(self, name: str) -> float:
        """The job's first quality figure."""
        return next(iter(_JOBS[name].quality(self.data, self.call()).values()))
