"""Picks the kernel build for this processor. No other module imports compiled code.

Callers write ``_native.kernels.name(...)``, so that tests can swap in each build.
"""

import os
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np
import scipy.sparse as sp

from manifold_fast._source_digest import source_digest
from manifold_fast._system import REQUIRED_BITS, supported_instruction_sets
from manifold_fast._types import FloatArray, IndexArray

_COMPILED = "manifold_fast._compiled"
_INSTRUCTION_SETS = tuple(REQUIRED_BITS)


def load(name: str) -> ModuleType:
    return import_module(f"{_COMPILED}.{name}")


def runnable_instruction_sets() -> list[str]:
    """The builds that are installed and that this processor can run, slowest first."""
    supported = supported_instruction_sets(load("cpu").words())
    return [name for name in supported if find_spec(f"{_COMPILED}.{name}")]


def sparse_parts(matrix: sp.csr_array) -> tuple[IndexArray, IndexArray, FloatArray]:
    """The offsets, columns and values of a CSR matrix, in the widths that kernels take."""
    if matrix.shape[1] > np.iinfo(np.int32).max:
        raise ValueError(
            f"This method takes fewer than 2**31 columns; got {matrix.shape[1]}. Drop empty ones."
        )
    return (
        np.ascontiguousarray(matrix.indptr, np.int64),
        np.ascontiguousarray(matrix.indices, np.int32),
        np.ascontiguousarray(matrix.data),
    )


def _refuse_stale_build() -> None:
    sources = Path(__file__).parents[1] / "src"
    if not (sources / "bindings" / "kernels.pyx").exists():
        return
    if not find_spec(_COMPILED) or source_digest(sources) != load("source_digest").DIGEST:
        raise ImportError(
            f"No installed kernels were built from the sources in {sources}. "
            "Run `pip install .` in the checkout."
        )


def _choose_instruction_set() -> str:
    cap = os.environ.get("MANIFOLD_FAST_ISA") or _INSTRUCTION_SETS[-1]
    if cap not in _INSTRUCTION_SETS:
        raise ImportError(f"MANIFOLD_FAST_ISA must be one of {_INSTRUCTION_SETS}; got {cap!r}.")
    allowed = _INSTRUCTION_SETS[: _INSTRUCTION_SETS.index(cap) + 1]
    return [name for name in runnable_instruction_sets() if name in allowed][-1]


_refuse_stale_build()
instruction_set = _choose_instruction_set()

if TYPE_CHECKING:
    import bindings

    kernels = bindings
else:
    kernels = load(instruction_set)
