"""Every module here lists the jobs of one family in ``JOBS``."""

from importlib import import_module
from pkgutil import iter_modules

from benchmarks.job import Job


def all_jobs() -> dict[str, Job]:
    families = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
    return {job.name: job for family in families for job in family.JOBS}
