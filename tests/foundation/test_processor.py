"""A build is chosen only if the processor has every extension that the compiler may have used."""

import platform
import re
from pathlib import Path

import pytest
from support.processes import only_on_linux

from manifold_fast import _native
from manifold_fast._system import supported_instruction_sets

EVERYTHING = dict.fromkeys(("leaf1_ecx", "leaf7_ebx", "extended1_ecx", "xcr0"), 2**32 - 1)


@pytest.mark.parametrize(
    ("word", "bit", "best"),
    [
        pytest.param("leaf7_ebx", 8, "baseline", id="BMI2"),
        pytest.param("leaf1_ecx", 22, "baseline", id="MOVBE"),
        pytest.param("leaf1_ecx", 29, "baseline", id="F16C"),
        pytest.param("extended1_ecx", 5, "baseline", id="LZCNT"),
        pytest.param("xcr0", 2, "baseline", id="saved YMM"),
        pytest.param("leaf7_ebx", 31, "avx2", id="AVX512VL"),
        pytest.param("leaf7_ebx", 28, "avx2", id="AVX512CD"),
        pytest.param("xcr0", 7, "avx2", id="saved ZMM"),
        pytest.param("leaf7_ebx", 29, "avx512", id="SHA"),
    ],
)
def test_a_virtual_machine_that_hides_one_extension(word, bit, best):
    words = EVERYTHING | {word: EVERYTHING[word] ^ 1 << bit}
    assert list(supported_instruction_sets(words))[-1] == best


@only_on_linux
@pytest.mark.skipif(platform.machine() != "x86_64", reason="has one build")
def test_the_choice_agrees_with_linux():
    flags = set(re.search(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.M)[1].split())
    v3 = {"avx", "avx2", "bmi1", "bmi2", "f16c", "fma", "abm", "movbe", "xsave"}
    v4 = v3 | {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"}
    found = set(supported_instruction_sets(_native.load("cpu").words()))
    assert ("avx2" in found, "avx512" in found) == (v3 <= flags, v4 <= flags)
