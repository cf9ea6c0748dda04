# cython: freethreading_compatible=True
"""What this processor can run. A module of its own, so that asking needs no kernel build."""

from libc.stdint cimport uint32_t

cdef extern from "base/cpu.hpp" namespace "mf":
    cdef struct CpuWords:
        uint32_t leaf1_ecx
        uint32_t leaf7_ebx
        uint32_t extended1_ecx
        uint32_t xcr0

    CpuWords read_cpu_words()


def words():
    return read_cpu_words()
