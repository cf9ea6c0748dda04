"""What this processor can run. A module of its own, so that asking needs no kernel build."""

cdef extern from "xsimd/xsimd.hpp":
    cdef struct Architectures "xsimd::detail::supported_arch":
        unsigned fma3_avx2
        unsigned avx512bw
        unsigned avx512dq

    Architectures available_architectures "xsimd::available_architectures"()


def supported_instruction_sets():
    cdef Architectures found = available_architectures()
    return {
        "baseline": True,
        "avx2": bool(found.fma3_avx2),
        "avx512": bool(found.avx512bw and found.avx512dq),
    }
