"""Refuses a job that cannot fit in memory before it starts."""

from pathlib import Path

import psutil

# Jobs up to this size are never refused.
_ALWAYS_FITS = 64 * 2**20
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available_memory() -> int:
    """The bytes left under the tightest limit: the machine, the container or the process."""
    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    for path in filter(Path.exists, map(Path, _CONTAINER_LIMITS)):
        if (limit := path.read_text().strip()).isdigit():
            room.append(int(limit) - used.rss)
    if psutil.LINUX and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        room.append(cap - used.vms)
    return max(min(room), 0)


def affordable_bytes(wanted: int) -> int:
    """``wanted``, capped at the available memory."""
    return wanted if wanted <= _ALWAYS_FITS else min(wanted, max(available_memory(), _ALWAYS_FITS))


def require_memory(n_bytes: float, job: str, alternative: str) -> None:
    """Raise MemoryError with the estimate, and with ``alternative``: the option that scales."""
    if n_bytes > _ALWAYS_FITS and n_bytes > (available := available_memory()):
        raise MemoryError(
            f"{job} needs about {n_bytes / 1e9:,.1f} GB, and {available / 1e9:,.1f} GB is "
            f"available. {alternative}"
        )
