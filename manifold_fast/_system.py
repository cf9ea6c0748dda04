"""What the system allows this process: its processor's extensions, memory and address space."""

import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import psutil

if sys.platform == "linux":
    import resource

#: For each build, the bits of CPUID and XCR0 that it needs beyond the build before it. They are
#: the x86-64 levels v3 and v4, any of whose instructions the compiler may emit.
REQUIRED_BITS: dict[str, dict[str, dict[str, int]]] = {
    "baseline": {},
    "avx2": {
        "leaf1_ecx": {"sse3": 0, "ssse3": 9, "cx16": 13, "sse4_1": 19, "sse4_2": 20, "popcnt": 23}
        | {"fma": 12, "movbe": 22, "osxsave": 27, "avx": 28, "f16c": 29},
        "leaf7_ebx": {"bmi1": 3, "avx2": 5, "bmi2": 8},
        "extended1_ecx": {"lahf": 0, "lzcnt": 5},
        "xcr0": {"xmm": 1, "ymm": 2},
    },
    "avx512": {
        "leaf7_ebx": {"avx512f": 16, "avx512dq": 17, "avx512cd": 28, "avx512bw": 30}
        | {"avx512vl": 31},
        "xcr0": {"opmask": 5, "zmm_upper": 6, "zmm_16_to_31": 7},
    },
}

# By the type of the file system: the file of the limit, and the entries of memory.stat that count
# against it. They leave out cached and mapped files, which the kernel drops when it needs room.
_CGROUP_FILES = {
    "cgroup2": ("memory.max", ("anon", "shmem")),
    "cgroup": ("memory.limit_in_bytes", ("total_rss", "total_shmem")),
}
_PROCESS = Path("/proc/self")


def supported_instruction_sets(words: dict[str, int]) -> Iterator[str]:
    """The builds that a processor with these words of CPUID can run, slowest first."""
    for name, needs in REQUIRED_BITS.items():
        if not all(words[word] >> bit & 1 for word, bits in needs.items() for bit in bits.values()):
            return
        yield name


def available_memory() -> int:
    """The bytes left under the tightest limit: the machine, a control group or the process."""
    rooms = [psutil.virtual_memory().available, free_address_space(), *_cgroup_rooms()]
    return max(min(room for room in rooms if room is not None), 0)


def free_address_space() -> int | None:
    """The bytes left under Linux's ``ulimit -v``, or None without that limit."""
    if sys.platform != "linux":
        return None
    cap = resource.getrlimit(resource.RLIMIT_AS)[0]
    if cap == resource.RLIM_INFINITY:
        return None
    return max(cap - psutil.Process().memory_info().vms, 0)


def _cgroup_rooms() -> Iterator[int]:
    for kind, folder in _memory_cgroups():
        limit_file, counted = _CGROUP_FILES[kind]
        for limit in filter(str.isdigit, _lines(folder / limit_file)):
            usage = dict(line.split() for line in _lines(folder / "memory.stat"))
            yield int(limit) - sum(int(usage.get(name, 0)) for name in counted)


def _memory_cgroups() -> Iterator[tuple[str, Path]]:
    """The process's control group and all above it. Slurm and systemd set their limits there."""
    own = {}
    for line in _lines(_PROCESS / "cgroup"):
        _, controllers, path = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            own["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)
    for line in _lines(_PROCESS / "mountinfo"):
        mount, _, file_system = line.partition(" - ")
        if (kind := file_system.partition(" ")[0]) in own:
            root, mount_point = mount.split()[3:5]  # A container sees only the groups under a root.
            inside = own[kind].relative_to(root) if own[kind].is_relative_to(root) else Path()
            yield from ((kind, Path(mount_point, group)) for group in (inside, *inside.parents))


def _lines(path: Path) -> list[str]:
    """The lines of a file of the kernel's, or none where it is absent or hidden from us."""
    try:
        return path.read_text(errors="surrogateescape").splitlines()
    except OSError:
        return []
